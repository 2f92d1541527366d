//! A pool's arcs, listed by each of their ends.

use super::{cost::Cost, network::Arc};
use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

pub(super) struct Incidence<C> {
    is_two_way: bool,
    /// For each node, where its arcs out start, and then its arcs in.
    starts: Vec<u32>,
    /// For each of those, the other end and the cost.
    others: Vec<u32>,
    costs: Vec<C>,
}

impl<C: Cost> Incidence<C> {
    pub(super) fn new(
        nodes: usize,
        arcs: &[Arc<C>],
        is_two_way: bool,
        control: &Control,
    ) -> Result<Self> {
        let lists = |arc: &Arc<C>| [2 * arc.from as usize, 2 * arc.to as usize + 1];
        let mut starts = vec![0_u32; 2 * nodes + 1];
        for arc in arcs {
            control.check()?;
            lists(arc).into_iter().for_each(|list| starts[list] += 1);
        }
        (0..2 * nodes).for_each(|list| starts[list + 1] += starts[list]);
        let mut others = vec![0; 2 * arcs.len()];
        let mut costs = tabulate(others.len(), control, |_| C::ZERO)?;
        for arc in arcs {
            control.check()?;
            for (list, other) in lists(arc).into_iter().zip([arc.to, arc.from]) {
                starts[list] -= 1;
                (others[starts[list] as usize], costs[starts[list] as usize]) = (other, arc.cost);
            }
        }
        Ok(Self { is_two_way, starts, others, costs })
    }

    /// The other end and the cost of each arc that leads out of `node`, or else into it.
    #[inline(always)]
    pub(super) fn at(&self, node: u32, is_out: bool) -> impl Iterator<Item = (u32, C)> {
        let first = 2 * node as usize + usize::from(!is_out && !self.is_two_way);
        let end = first + 1 + usize::from(self.is_two_way);
        let span = self.starts[first] as usize..self.starts[end] as usize;
        self.others[span.clone()].iter().copied().zip(self.costs[span].iter().copied())
    }
}
