//! The edges at each node.

use crate::{
    Result,
    solver::{
        Control,
        stones::simplex::{cost::Cost, network::Arc},
    },
};

pub(super) struct Incidence<'a, C> {
    pub(super) edges: &'a [Arc<C>],
    /// Where each node's `numbers` start, and where the last one's end.
    starts: Vec<u32>,
    numbers: Vec<u32>,
}

impl<'a, C: Cost> Incidence<'a, C> {
    pub(super) fn new(nodes: usize, edges: &'a [Arc<C>], control: &Control) -> Result<Self> {
        let (mut starts, mut numbers) = (vec![0; nodes + 1], vec![0; 2 * edges.len()]);
        for edge in edges {
            control.check()?;
            [edge.from, edge.to].iter().for_each(|&end| starts[end as usize] += 1);
        }
        for node in 0..nodes {
            control.check()?;
            starts[node + 1] += starts[node];
        }
        for (number, edge) in edges.iter().enumerate().rev() {
            control.check()?;
            for end in [edge.from, edge.to] {
                starts[end as usize] -= 1;
                numbers[starts[end as usize] as usize] = number as u32;
            }
        }
        Ok(Self { edges, starts, numbers })
    }

    /// Each edge's number, and the edge as an arc from `node`.
    #[inline(always)]
    pub(super) fn around(&self, node: u32) -> impl Iterator<Item = (u32, Arc<C>)> {
        let span = self.starts[node as usize] as usize..self.starts[node as usize + 1] as usize;
        self.numbers[span].iter().map(move |&number| {
            let Arc { from, to, cost } = self.edges[number as usize];
            (number, Arc { from: node, to: from ^ to ^ node, cost })
        })
    }
}
