//! Any network, as adjacency lists.

use super::network::{Link, Network, Side};
use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

/// An edge of a [`Graph`], from its left or upper end.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) ends: [u32; 2],
    pub(super) length: i32,
    pub(super) side: Side,
}

pub(super) struct Graph {
    places: Vec<[u32; 2]>,
    /// Where each node's links start, and where the last one's end.
    starts: Vec<u32>,
    links: Vec<Link>,
}

impl Graph {
    pub(super) fn new(places: Vec<[u32; 2]>, edges: &[Edge], control: &Control) -> Result<Self> {
        let mut starts = vec![0_u32; places.len() + 1];
        for edge in edges {
            control.check()?;
            edge.ends.iter().for_each(|&end| starts[end as usize] += 1);
        }
        for node in 0..places.len() {
            control.check()?;
            starts[node + 1] += starts[node];
        }
        let mut links = tabulate(2 * edges.len(), control, |_| Link::default())?;
        for (edge, &Edge { ends: [one, other], length, side }) in edges.iter().enumerate().rev() {
            control.check()?;
            for (from, to, side) in [(one, other, side), (other, one, 3 - side)] {
                starts[from as usize] -= 1;
                links[starts[from as usize] as usize] =
                    Link { to, edge: edge as u32, length, side };
            }
        }
        Ok(Self { places, starts, links })
    }
}

impl Network for Graph {
    fn nodes(&self) -> usize {
        self.places.len()
    }

    fn edges(&self) -> usize {
        self.links.len() / 2
    }

    #[inline(always)]
    fn place(&self, node: usize) -> [u32; 2] {
        self.places[node]
    }

    #[inline(always)]
    fn links(&self, node: usize) -> impl Iterator<Item = Link> {
        self.links[self.starts[node] as usize..self.starts[node + 1] as usize].iter().copied()
    }

    #[inline(always)]
    fn is_isolated(&self, node: usize) -> bool {
        self.starts[node] == self.starts[node + 1]
    }
}
