//! A flow of stones with its potentials, and a draft of one that is being mended.
//!
//! Each node has a whole-number potential, and the ends of an edge differ by at most its length.
//! An edge is *tight* if they differ by exactly that. Two rules hold throughout:
//!
//! 1. Stones move only down tight edges.
//! 2. A node is due to be full where its potential is positive and to keep nothing where it is
//!    negative. At 0 anything between will do.
//!
//! A node that holds more than its due has an *excess*, and one that holds less a *shortfall*.
//! When no node has either, the flow is the cheapest and the potentials prove it (complementary
//! slackness; Ahuja, Magnanti and Orlin, *Network Flows*, chapter 9).

use super::{
    board::{Room, Stock},
    network::{Link, Network},
};
use crate::{
    Result,
    solver::{Control, blocks::tabulate, counts::TOTAL_LIMIT},
};

/// The stones on each edge, and the potentials that they run down.
pub(super) struct Flow {
    pub(super) potentials: Vec<i32>,
    /// By edge, and never negative: the potentials give the direction.
    pub(super) moving: Vec<i64>,
}

impl Flow {
    pub(super) fn still(network: &impl Network) -> Self {
        Self { potentials: vec![0; network.nodes()], moving: vec![0; network.edges()] }
    }

    /// The stones that leave `node` by `link`; negative if they arrive.
    #[inline(always)]
    pub(super) fn leaving(&self, node: usize, link: Link) -> i64 {
        let fall = self.potentials[node] - self.potentials[link.to as usize];
        self.moving[link.edge as usize] * i64::from(fall.signum())
    }
}

/// Which kind of imbalance is being moved: 1 for excess and -1 for shortfall. Moving a shortfall
/// is moving an excess with every potential and every flow reversed, so the methods are written
/// for excess alone, and multiply by this.
pub(super) type Sign = i32;

/// A flow that obeys the two rules, but may leave nodes unbalanced.
pub(super) struct Draft<'a, N> {
    pub(super) network: &'a N,
    pub(super) room: &'a Room,
    pub(super) control: &'a Control,
    pub(super) flow: Flow,
    /// Each node's surplus, less what the flow takes from it.
    pub(super) held: Vec<i64>,
}

impl<'a, N: Network> Draft<'a, N> {
    pub(super) fn new(
        network: &'a N,
        stock: &'a Stock,
        flow: Flow,
        control: &'a Control,
    ) -> Result<Self> {
        let held = tabulate(network.nodes(), control, |node| {
            let leaving = network.links(node).map(|link| i128::from(flow.leaving(node, link)));
            let held = i128::from(stock.surplus[node]) - leaving.sum::<i128>();
            held.clamp((-TOTAL_LIMIT).into(), i64::MAX.into()) as i64
        })?;
        let mut draft = Self { network, room: &stock.room, control, flow, held };

        // No count can pass the stones plus the shortfall, and the shortfall only falls. If a poor
        // start puts that sum at risk of wrapping, keep only its potentials.
        let mut shortfall = 0_i64;
        for node in 0..network.nodes() {
            control.check()?;
            shortfall = shortfall.saturating_add(draft.excess(node, -1).max(0));
        }
        if shortfall >= TOTAL_LIMIT {
            draft.flow.moving = vec![0; network.edges()];
            draft.held = tabulate(network.nodes(), control, |node| stock.surplus[node])?;
        }
        Ok(draft)
    }

    /// What `node` must pass on; if negative, what it can take in.
    #[inline(always)]
    pub(super) fn excess(&self, node: usize, sign: Sign) -> i64 {
        let (held, potential) = (self.held[node], self.flow.potentials[node]);
        let room = self.room.at(node);
        if sign > 0 {
            held - if potential >= 0 { room } else { 0 }
        } else {
            (if potential > 0 { room } else { 0 }) - held
        }
    }

    /// The sign of the imbalance at `node`, if it has one.
    #[inline(always)]
    pub(super) fn imbalance(&self, node: usize) -> Option<Sign> {
        let sign = Sign::from(self.excess(node, 1) > 0) - Sign::from(self.excess(node, -1) > 0);
        (sign != 0).then_some(sign)
    }

    /// How far `node` can rise before its room opens, if it ever does.
    #[inline(always)]
    pub(super) fn rise_to_room(&self, node: usize, sign: Sign) -> Option<i32> {
        let rise = -sign * self.flow.potentials[node];
        (self.room.at(node) > 0 && rise > 0).then_some(rise)
    }

    /// How far the potential falls from one node to the other.
    #[inline(always)]
    pub(super) fn fall(&self, from: usize, to: usize, sign: Sign) -> i32 {
        sign * (self.flow.potentials[from] - self.flow.potentials[to])
    }

    /// How good a way `link` is for the `excess` at `node`; 0 if no stone can take it. Downhill
    /// it is what the edge would then carry, and uphill what it carries now, which is the most
    /// that can be sent back. A wide edge is the least likely to run dry later.
    #[inline(always)]
    pub(super) fn width(&self, node: usize, link: Link, excess: i64, sign: Sign) -> i64 {
        let is_downhill = self.fall(node, link.to as usize, sign) == link.length;
        let added = std::hint::select_unpredictable(is_downhill, excess, 0);
        self.flow.moving[link.edge as usize].saturating_add(added)
    }
}
