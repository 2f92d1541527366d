//! A request as plain arrays.

use std::ops::Deref;

use super::cells::Lattice;
use crate::{
    Result,
    grid::{Grid, Shape},
    solver::{
        Control,
        blocks::{BLOCK, blocks},
        counts,
        stones::{request::Request, sites::read_open},
    },
};

/// How many stones each node may end with beyond its fewest.
#[derive(Clone, Copy)]
pub(crate) enum Room<T = Vec<i64>> {
    None,
    Unbounded,
    Each(T),
}

impl<T: Deref<Target = [i64]>> Room<T> {
    /// The rooms of the nodes from `first` on.
    pub(super) fn from(&self, first: usize) -> Room<&[i64]> {
        match self {
            Self::None => Room::None,
            Self::Unbounded => Room::Unbounded,
            Self::Each(room) => Room::Each(&room[first..]),
        }
    }

    /// No bound is given as more than all the stones.
    #[inline(always)]
    pub(super) fn at(&self, node: usize) -> i64 {
        match self {
            Self::None => 0,
            Self::Unbounded => counts::TOTAL_LIMIT,
            Self::Each(room) => room[node],
        }
    }
}

/// Every way of saying what is wanted, reduced to one: each node is to keep from none of its
/// surplus up to its room.
pub(crate) struct Supplies {
    /// A node's stones, less the fewest that it may end with.
    pub(crate) surplus: Vec<i64>,
    pub(crate) room: Room,
}

impl Supplies {
    /// The supplies of another network, given a way to `gather` counts onto its nodes.
    pub(super) fn gathered(&self, gather: impl Fn(&[i64]) -> Result<Vec<i64>>) -> Result<Self> {
        let room = match &self.room {
            Room::None => Room::None,
            Room::Unbounded => Room::Unbounded,
            Room::Each(room) => Room::Each(gather(room)?),
        };
        Ok(Self { surplus: gather(&self.surplus)?, room })
    }
}

/// An obstacle is a cell with no edges and no surplus.
pub(super) struct Board {
    pub(super) lattice: Lattice,
    pub(super) supplies: Supplies,
}

impl Board {
    /// Both `is_open` and `supplies` go by cell, row by row.
    pub(super) fn new(
        shape: Shape,
        is_open: impl Fn(usize) -> bool,
        supplies: &Supplies,
        control: &Control,
    ) -> Result<Self> {
        let lattice = Lattice::new(shape, is_open, control)?;
        let supplies = supplies.gathered(|counts| lattice.by_node(counts, control))?;
        Ok(Self { lattice, supplies })
    }

    /// Expands a request that has been checked.
    pub(super) fn read(request: &Request, control: &Control) -> Result<Self> {
        let shape = request.stones.shape();
        let cells = shape.cells();
        let (mut open, mut surplus) = (vec![false; cells], vec![0; cells]);
        let mut room = match (&request.at_least, &request.at_most) {
            (_, Some(_)) => Room::Each(vec![0; cells]),
            (Some(_), None) => Room::Unbounded,
            (None, None) => Room::None,
        };
        let mut fewest = vec![0; cells.min(BLOCK)];
        for block in blocks(cells) {
            control.check()?;
            let (open, fewest) = (&mut open[block.clone()], &mut fewest[..block.len()]);
            read_open(request, block.clone(), open);
            if let Some(target) = &request.target {
                target.read_counts("target", block.start, fewest)?;
            } else if let Some(at_least) = &request.at_least {
                at_least.read_counts("at_least", block.start, fewest)?;
            } else if request.at_most.is_none() {
                fewest.iter_mut().zip(&*open).for_each(|(fewest, &open)| *fewest = open.into());
            }
            let beyond_fewest = |grid: &Grid, field, counts: &mut [i64]| {
                grid.read_counts(field, block.start, counts).map(|()| {
                    counts.iter_mut().zip(&*fewest).for_each(|(count, fewest)| *count -= fewest);
                })
            };
            beyond_fewest(&request.stones, "stones", &mut surplus[block.clone()])?;
            if let (Some(at_most), Room::Each(room)) = (&request.at_most, &mut room) {
                beyond_fewest(at_most, "at_most", &mut room[block.clone()])?;
            }
        }
        Self::new(shape, |cell| open[cell], &Supplies { surplus, room }, control)
    }
}
