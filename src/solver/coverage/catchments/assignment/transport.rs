//! The assignment in whole numbers, and the network simplex on some of its pairs.

use crate::{
    Result,
    solver::{
        Control,
        coverage::catchments::sets::CoverSet,
        stones::simplex::{ARTIFICIAL, Arc, CEILING, Node, ROOT, Start, cheapest_flow},
    },
};

/// The cost of leaving a unit unserved.
pub(super) const UNSERVED: i64 = ARTIFICIAL / 4;
/// Costs are equal if they agree to so many bits of the greatest. Wherever two stations' routes
/// merge, all the cells beyond tie, and only the rounding of the search tells them apart.
const TOLERANCE_BITS: u32 = 42;

pub(super) struct Transport<'a> {
    /// By station, with distances as costs.
    pub(super) sets: Vec<CoverSet>,
    /// By client; 0 where it is in no set.
    pub(super) amounts: Vec<i64>,
    /// By station.
    pub(super) rooms: &'a [i64],
    pub(super) scale: Scale,
}

/// Turns distances into costs.
#[derive(Clone, Copy)]
pub(super) struct Scale {
    per_distance: f64,
    /// A cost that is lower by no more than this is no gain.
    pub(super) tolerance: i64,
}

impl Scale {
    /// An infinite distance stands for no station.
    #[inline(always)]
    pub(super) fn cost(self, distance: f64) -> i64 {
        ((distance * self.per_distance) as i64).min(UNSERVED)
    }
}

/// A client, a station that reaches it, and how much of it is served there.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub(super) client: u32,
    pub(super) station: u32,
    pub(super) distance: f64,
    pub(super) amount: i64,
}

impl<'a> Transport<'a> {
    /// The bytes that [`Self::optimize`] takes for each node, and for each pair.
    pub(super) const SIMPLEX_BYTES: (usize, usize) = (256, 32);

    pub(super) fn new(sets: Vec<CoverSet>, amounts: Vec<i64>, rooms: &'a [i64]) -> Self {
        let farthest = sets.iter().flat_map(CoverSet::costs).fold(0.0_f64, |a, &b| a.max(b));
        // A chain of moves enters no station twice, and moves no client twice.
        let dearest = UNSERVED / (2 * (sets.len().min(amounts.len()) as i64 + 1));
        let per_distance = (dearest as f64 / farthest).min(f64::MAX);
        let scale = Scale { per_distance, tolerance: dearest >> TOLERANCE_BITS };
        Self { sets, amounts, rooms, scale }
    }

    /// Distances that differ by less than this may be taken as equal.
    pub(super) fn resolution(&self) -> f64 {
        (self.scale.tolerance + 1) as f64 / self.scale.per_distance
    }

    /// Shares out the clients of `pairs`, which are sorted, among just those pairs. The stations
    /// have `loads` from other clients. It starts from the pairs' amounts and from `prices`, and
    /// replaces both. A station whose load is past its room gets a price above [`UNSERVED`].
    pub(super) fn optimize(
        &self,
        pairs: &mut [Pair],
        loads: &[i64],
        prices: &mut [i64],
        control: &Control,
    ) -> Result<()> {
        let stations = self.sets.len();
        let node = |surplus, room, remove| Node { surplus, room, add: CEILING, remove };
        let clients = pairs.chunk_by(|a, b| a.client == b.client);
        let mut nodes = Vec::with_capacity(stations + clients.clone().count());
        nodes.extend(self.rooms.iter().zip(loads).map(|(&room, &load)| node(load, room, CEILING)));
        let mut roots: Vec<_> =
            (0..stations as u32).filter(|&it| prices[it as usize] == 0).collect();
        let (mut arcs, mut forest) = (Vec::with_capacity(pairs.len()), Vec::new());
        for own in clients {
            let (from, amount) = (nodes.len() as u32, self.amounts[own[0].client as usize]);
            nodes.push(node(amount, 0, UNSERVED));
            for pair in own {
                let arc = Arc { from, to: pair.station, cost: self.scale.cost(pair.distance) };
                arcs.push(arc);
                forest.extend((pair.amount > 0).then_some(arc));
            }
            if own.iter().map(|pair| pair.amount).sum::<i64>() < amount {
                roots.push(from);
            }
        }
        let is_full = |node: usize| nodes[node].room > 0 && prices[node] > 0;
        let is_full = (0..nodes.len()).map(is_full).collect();
        let start = Start { forest: &forest, is_two_way: false, roots: &roots, is_full };
        let flow = cheapest_flow(&nodes, &arcs, self.scale.tolerance, start, control)?;

        pairs.iter_mut().for_each(|pair| pair.amount = 0);
        for carried in flow.arcs.iter().filter(|carried| carried.to != ROOT) {
            let ends = (carried.from, carried.to);
            if let Ok(index) = arcs.binary_search_by_key(&ends, |arc| (arc.from, arc.to)) {
                pairs[index].amount = carried.amount;
            }
        }
        // Only a station that serves nobody can be below 0, and raising it harms no pair.
        for (price, &potential) in prices[..stations].iter_mut().zip(&flow.potentials) {
            *price = potential.max(0);
        }
        Ok(())
    }
}
