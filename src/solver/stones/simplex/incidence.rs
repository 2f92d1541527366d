//! Some of a pool's arcs, listed by each of their ends.

use super::{cost::Cost, network::Arc};
use crate::{Result, solver::Control};

/// An arc, as one of its ends sees it.
#[derive(Clone, Copy)]
pub(super) struct Neighbour<C> {
    pub(super) node: u32,
    /// Its number in the pool.
    pub(super) arc: u32,
    pub(super) cost: C,
}

pub(super) struct Incidence<C> {
    /// For each node, where its arcs out start, and then its arcs in.
    starts: Vec<u32>,
    neighbours: Vec<Neighbour<C>>,
}

impl<C: Cost> Incidence<C> {
    /// Of those `arcs` whose numbers are `chosen`.
    pub(super) fn new(
        nodes: usize,
        arcs: &[Arc<C>],
        chosen: &[u32],
        control: &Control,
    ) -> Result<Self> {
        let lists = |arc: Arc<C>| [2 * arc.from as usize, 2 * arc.to as usize + 1];
        let mut starts = vec![0_u32; 2 * nodes + 1];
        for &arc in chosen {
            control.check()?;
            lists(arcs[arc as usize]).into_iter().for_each(|list| starts[list] += 1);
        }
        (0..2 * nodes).for_each(|list| starts[list + 1] += starts[list]);
        let mut neighbours = vec![Neighbour { node: 0, arc: 0, cost: C::ZERO }; 2 * chosen.len()];
        for &arc in chosen {
            control.check()?;
            let whole @ Arc { from, to, cost } = arcs[arc as usize];
            for (list, node) in lists(whole).into_iter().zip([to, from]) {
                starts[list] -= 1;
                neighbours[starts[list] as usize] = Neighbour { node, arc, cost };
            }
        }
        Ok(Self { starts, neighbours })
    }

    /// The arcs out of `node`, or else those into it.
    #[inline(always)]
    pub(super) fn at(&self, node: u32, is_out: bool) -> &[Neighbour<C>] {
        let list = 2 * node as usize + usize::from(!is_out);
        &self.neighbours[self.starts[list] as usize..self.starts[list + 1] as usize]
    }
}
