//! Many searches on one thread, each from one cell, that share their memory.

use super::{
    memory,
    rounds::{MAX_LOADED, Search},
    steps::{Legs, Weighted},
    tiling::Tiling,
};
use crate::{
    Result,
    grid::Position,
    solver::{
        Control,
        coverage::tuning::Tuning,
        ground::{Ground, Stretch},
    },
};

/// Between searches at most this many blocks are kept, since the next is usually near the last.
const MAX_KEPT: usize = 64;

/// After an error it is of no more use.
pub(crate) struct Probe<'a> {
    search: Kind<'a>,
}

enum Kind<'a> {
    Weighted(Search<'a, Weighted<'a>, 0>),
    Legs(Search<'a, Legs<'a>, 0>),
}

/// Evaluates `$body` with `$search` as the search of either kind.
macro_rules! with_search {
    ($kind:expr, $search:ident => $body:expr) => {
        match $kind {
            Kind::Weighted($search) => $body,
            Kind::Legs($search) => $body,
        }
    };
}

impl<'a> Probe<'a> {
    /// A `ceiling` has each cell's distance from the stations that there are. A search then goes
    /// only where it would serve better.
    pub(crate) fn on(
        ground: &'a Ground,
        tuning: Tuning,
        ceiling: Option<&'a [f64]>,
    ) -> Result<Self> {
        let search = match ground.has_corners() {
            false => Kind::Weighted(Search::alone(ground, tuning, ceiling)?),
            true => Kind::Legs(Search::alone(ground, tuning, ceiling)?),
        };
        Ok(Self { search })
    }

    /// The most bytes that one takes.
    pub(crate) fn memory_on(ground: &Ground, tuning: Tuning, radius: f64) -> usize {
        let tiling = Tiling::new(ground, tuning.block_side);
        let blocks = memory::blocks_within(ground, tiling, 1, radius);
        // A block holds its ceilings beside its distances.
        memory::of_blocks(tiling, blocks + MAX_KEPT, 2 * size_of::<f64>(), 0)
            + memory::of_scratch(ground, tiling, MAX_LOADED.min(tiling.blocks()))
    }

    /// The most bytes in the blocks that it holds now.
    pub(crate) fn bytes(&self) -> usize {
        let blocks = with_search!(&self.search, search => &search.blocks);
        memory::of_blocks(blocks.tiling, blocks.slots.len(), 2 * size_of::<f64>(), 0)
    }

    /// Forgets the last search, whether or not it was finished, and begins one that reaches `radius`.
    pub(crate) fn start(&mut self, at: Position, delay: f64, radius: f64) {
        with_search!(&mut self.search, search => {
            search.restart(radius.min(f64::MAX), MAX_KEPT);
            search.seed(at, delay, 0);
        });
    }

    /// Searches one block, and gives a distance up to which all are final, or `None` if all are.
    pub(crate) fn advance(&mut self, control: &Control) -> Result<Option<f64>> {
        with_search!(&mut self.search, search => {
            search.take_round(control)?;
            Ok(search.nearest_waiting().map(f64::next_down))
        })
    }

    /// A cell's distance so far, which is infinite, or its ceiling, if it has not been reached.
    pub(crate) fn distance(&self, at: Position) -> f64 {
        with_search!(&self.search, search => search.blocks.label(at, 0).0)
    }

    /// Visits once each cell that has been reached, below its ceiling, with its distance. The cells
    /// of a block come row by row.
    pub(crate) fn visit_cells(&self, mut visit: impl FnMut(usize, f64)) {
        let blocks = with_search!(&self.search, search => &search.blocks);
        for slot in blocks.slots.iter().filter(|slot| slot.is_touched && slot.is_made()) {
            for Stretch { cells, places, .. } in blocks.tiling.rows(slot.block) {
                let unreached = [f64::INFINITY; 64];
                let old = slot.ceilings.get(places.clone()).unwrap_or(&unreached[..places.len()]);
                let new = &slot.cells.distances[places];
                if bytemuck::cast_slice::<f64, u64>(old) != bytemuck::cast_slice::<f64, u64>(new) {
                    let reached = cells.zip(new).zip(old).filter(|((_, new), old)| new < old);
                    reached.for_each(|((cell, &distance), _)| visit(cell, distance));
                }
            }
        }
    }
}
