//! A flow of stones with its potentials, and a partial one that is being repaired.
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

use rayon::prelude::*;

use super::{
    network::{Link, Network},
    supplies::{Room, Supplies},
};
use crate::{
    Result,
    solver::{
        Control,
        blocks::{BLOCK, in_blocks, zeroed},
        counts::TOTAL_LIMIT,
    },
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
pub(super) struct PartialFlow<'a, N> {
    pub(super) network: &'a N,
    pub(super) room: Room<&'a [i64]>,
    pub(super) control: &'a Control,
    pub(super) potentials: &'a mut [i32],
    pub(super) moving: &'a mut [i64],
    /// Each node's surplus, less what the flow takes from it.
    pub(super) held: &'a mut [i64],
}

impl<N: Network> PartialFlow<'_, N> {
    /// Lends `flow` as a partial one for as long as `repair` takes.
    pub(super) fn with<T>(
        network: &N,
        supplies: &Supplies,
        flow: &mut Flow,
        control: &Control,
        repair: impl FnOnce(&mut PartialFlow<N>) -> Result<T>,
    ) -> Result<T> {
        let (held, room) = (&mut zeroed(network.nodes())?, supplies.room.from(0));
        let shortfalls = in_blocks(held.par_chunks_mut(BLOCK), control, |first, held| {
            (first..).zip(held).fold(0, |shortfall, (node, held)| {
                let mut left = i128::from(supplies.surplus[node]);
                network.for_each_link(
                    node,
                    #[inline(always)]
                    |link| left -= i128::from(flow.leaving(node, link)),
                );
                *held = left.clamp((-TOTAL_LIMIT).into(), i64::MAX.into()) as i64;
                let due = if flow.potentials[node] > 0 { room.at(node) } else { 0 };
                shortfall + (i128::from(due) - left).max(0)
            })
        })?;
        let Flow { potentials, moving } = flow;
        let mut partial = PartialFlow { network, room, control, potentials, moving, held };

        // No count can pass the stones plus the shortfall, and the shortfall only falls. If a poor
        // start puts that sum at risk of wrapping, keep only its potentials.
        if shortfalls.into_iter().sum::<i128>() >= TOTAL_LIMIT.into() {
            partial.moving.fill(0);
            partial.held.copy_from_slice(&supplies.surplus);
        }
        repair(&mut partial)
    }

    /// The flows of the two `parts` that the network splits into.
    pub(super) fn split<'b>(&'b mut self, parts: &'b [N; 2]) -> [PartialFlow<'b, N>; 2] {
        let (nodes, control) = (parts[0].nodes(), self.control);
        let (potentials, held) =
            (self.potentials.split_at_mut(nodes), self.held.split_at_mut(nodes));
        let moving = self.moving.split_at_mut(parts[0].edges());
        [(0, 0, potentials.0, moving.0, held.0), (1, nodes, potentials.1, moving.1, held.1)].map(
            |(part, first, potentials, moving, held)| {
                let (network, room) = (&parts[part], self.room.from(first));
                PartialFlow { network, room, control, potentials, moving, held }
            },
        )
    }

    /// What `node` must pass on; if negative, what it can take in.
    #[inline(always)]
    pub(super) fn excess(&self, node: usize, sign: Sign) -> i64 {
        let (held, potential) = (self.held[node], self.potentials[node]);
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
        let rise = -sign * self.potentials[node];
        (self.room.at(node) > 0 && rise > 0).then_some(rise)
    }

    /// How far the potential falls from one node to the other.
    #[inline(always)]
    pub(super) fn fall(&self, from: usize, to: usize, sign: Sign) -> i32 {
        sign * (self.potentials[from] - self.potentials[to])
    }

    /// How good a way `link` is for the `excess` at `node`; 0 if no stone can take it. Downhill
    /// it is what the edge would then carry, and uphill what it carries now, which is the most
    /// that can be sent back. A wide edge is the least likely to run dry later.
    #[inline(always)]
    pub(super) fn width(&self, node: usize, link: Link, excess: i64, sign: Sign) -> i64 {
        let is_downhill = self.fall(node, link.to as usize, sign) == link.length;
        let added = std::hint::select_unpredictable(is_downhill, excess, 0);
        self.moving[link.edge as usize].saturating_add(added)
    }
}
