//! The cheapest flow of stones, by a multiscale primal-dual method.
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
//!
//! The same problem at half the scale ([`coarse`]) gives a start that obeys the rules and is wrong
//! only locally. Two methods then take turns to mend it, with budgets that double. [`forest`]
//! works from small patches up, and usually finishes in its first turn. [`waves`] searches the
//! whole network again and again, which is quicker on noise, where most edges carry little.

mod coarse;
mod forest;
mod queue;
mod waves;

use self::coarse::Coarse;
use super::{
    board::{Room, Stock},
    network::{Link, Network},
};
use crate::{Result, solver::Control};

/// A network of at most this many nodes is solved without a coarser one.
const COARSEST: usize = 36;

/// The stones on each edge, and the potentials that they run down.
pub(super) struct Flow {
    pub(super) potentials: Vec<i32>,
    /// By edge, and never negative: the potentials give the direction.
    pub(super) moving: Vec<i64>,
}

impl Flow {
    fn still(network: &impl Network) -> Self {
        Self { potentials: vec![0; network.nodes()], moving: vec![0; network.edges()] }
    }

    /// The stones that leave `node` by `link`; negative if they arrive.
    #[inline(always)]
    pub(super) fn leaving(&self, node: usize, link: Link) -> i64 {
        let fall = self.potentials[node] - self.potentials[link.to as usize];
        self.moving[link.edge as usize] * i64::from(fall.signum())
    }
}

/// The cheapest flow for a `stock` that has a plan.
pub(super) fn cheapest(network: &impl Network, stock: &Stock, control: &Control) -> Result<Flow> {
    let start = if network.nodes() > COARSEST {
        let coarse = Coarse::new(network, stock, control)?;
        let flow = cheapest(&coarse.graph, &coarse.stock, control)?;
        coarse.refine(network, &flow, control)?
    } else {
        Flow::still(network)
    };
    let mut draft = Draft::new(network, stock, start, control)?;
    let mut effort = 1;
    while !forest::mend(&mut draft, effort)? && !waves::mend(&mut draft, effort)? {
        effort *= 2;
    }
    Ok(draft.flow)
}

/// Which kind of imbalance is being moved: 1 for excess and -1 for shortfall. Moving a shortfall
/// is moving an excess with every potential and every flow reversed, so the methods are written
/// for excess alone, and multiply by this.
type Sign = i32;

/// A flow that obeys the two rules, but may leave nodes unbalanced.
struct Draft<'a, N> {
    network: &'a N,
    room: &'a Room,
    control: &'a Control,
    flow: Flow,
    /// Each node's surplus, less what the flow takes from it.
    held: Vec<i64>,
}

impl<'a, N: Network> Draft<'a, N> {
    fn new(network: &'a N, stock: &'a Stock, flow: Flow, control: &'a Control) -> Result<Self> {
        let held = super::tabulate(network.nodes(), control, |node| {
            stock.surplus[node]
                - network.links(node).map(|link| flow.leaving(node, link)).sum::<i64>()
        })?;
        let mut draft = Self { network, room: &stock.room, control, flow, held };

        // No count can pass the stones plus the shortfall, and the shortfall only falls. If a poor
        // start puts that sum at risk of wrapping, keep only its potentials.
        let mut shortfall = 0_i64;
        for node in 0..network.nodes() {
            control.check()?;
            shortfall = shortfall.saturating_add(draft.excess(node, -1).max(0));
        }
        if shortfall >= crate::solver::counts::TOTAL_LIMIT {
            draft.flow.moving = vec![0; network.edges()];
            draft.held = super::tabulate(network.nodes(), control, |node| stock.surplus[node])?;
        }
        Ok(draft)
    }

    /// What `node` must pass on; if negative, what it can take in.
    #[inline(always)]
    fn excess(&self, node: usize, sign: Sign) -> i64 {
        let (held, potential) = (self.held[node], self.flow.potentials[node]);
        let room = self.room.at(node);
        if sign > 0 {
            held - if potential >= 0 { room } else { 0 }
        } else {
            (if potential > 0 { room } else { 0 }).saturating_sub(held)
        }
    }

    /// The sign of the imbalance at `node`, if it has one.
    #[inline(always)]
    fn imbalance(&self, node: usize) -> Option<Sign> {
        let sign = Sign::from(self.excess(node, 1) > 0) - Sign::from(self.excess(node, -1) > 0);
        (sign != 0).then_some(sign)
    }

    /// How far `node` can rise before its room opens, if it ever does.
    #[inline(always)]
    fn rise_to_room(&self, node: usize, sign: Sign) -> Option<i32> {
        let rise = -sign * self.flow.potentials[node];
        (self.room.at(node) > 0 && rise > 0).then_some(rise)
    }

    /// How far the potential falls from one node to the other.
    #[inline(always)]
    fn fall(&self, from: usize, to: usize, sign: Sign) -> i32 {
        sign * (self.flow.potentials[from] - self.flow.potentials[to])
    }

    /// The most that `node` can send by `link`: any amount down a tight edge, and otherwise as
    /// much as now comes the other way.
    #[inline(always)]
    fn capacity(&self, node: usize, link: Link, sign: Sign) -> i64 {
        let is_downhill = self.fall(node, link.to as usize, sign) == link.length;
        self.flow.moving[link.edge as usize] | if is_downhill { i64::MAX } else { 0 }
    }
}
