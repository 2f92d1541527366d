//! What each node has to give, and has room for.

use std::ops::Deref;

use super::{cells::Lattice, network::Network};
use crate::{
    Result,
    grid::Shape,
    solver::{Control, counts, stones::sites::Site},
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
pub(super) struct Supplies {
    /// A node's stones, less the fewest that it may end with.
    pub(super) surplus: Vec<i64>,
    pub(super) room: Room,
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
pub(crate) struct Instance {
    pub(super) lattice: Lattice,
    pub(super) supplies: Supplies,
}

impl Instance {
    /// `is_open` and the `sites` go by cell, row by row. `None` if the rooms total too much.
    pub(crate) fn new(
        shape: Shape,
        is_open: impl Fn(usize) -> bool,
        sites: Vec<Site<i64>>,
        room: Room<()>,
        control: &Control,
    ) -> Result<Option<Self>> {
        let lattice = Lattice::new(shape, is_open, control)?;
        let by_node = |count: &dyn Fn(&Site<i64>) -> i64| {
            let (mut counts, mut sites) = (vec![0; lattice.nodes()], sites.iter().peekable());
            let fill = |cell, node: usize, _| {
                counts[node] = sites.next_if(|site| site.cell == cell).map_or(0, count);
            };
            lattice.for_each_cell(control, fill).map(|()| counts)
        };
        let room = match room {
            Room::None => Room::None,
            Room::Unbounded => Room::Unbounded,
            Room::Each(()) => {
                // Room for more than all that is kept is as good as any more.
                let enough = 1 + sites.iter().map(Site::surplus).sum::<i64>();
                let rooms = by_node(&|site| site.room().min(enough))?;
                if rooms.iter().copied().fold(0, i64::saturating_add) >= counts::TOTAL_LIMIT {
                    return Ok(None);
                }
                Room::Each(rooms)
            }
        };
        let supplies = Supplies { surplus: by_node(&Site::surplus)?, room };
        Ok(Some(Self { lattice, supplies }))
    }
}
