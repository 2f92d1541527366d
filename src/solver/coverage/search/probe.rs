//! Many small searches on one thread, each from one cell, for the cells that it would serve better.

use super::{
    rounds::{MAX_LOADED, Search},
    steps::{self, Sloped, StepCost, Weighted},
    tiling::Tiling,
    visit,
};
use crate::{
    Result,
    grid::Position,
    solver::{Control, coverage::problem::Problem},
};

/// Between searches at most this many blocks are kept, since the next is usually near the last.
const MAX_KEPT: usize = 64;

pub(crate) struct Probe<'a> {
    search: Kind<'a>,
    old: &'a [f64],
}

enum Kind<'a> {
    Weighted(Search<'a, Weighted<'a>, 0>),
    Sloped(Search<'a, Sloped<'a>, 0>),
}

impl<'a> Probe<'a> {
    /// `old` has each cell's distance from the stations that there are.
    pub(crate) fn new(problem: &'a Problem, old: &'a [f64], radius: f64) -> Result<Self> {
        let Problem { ground, tuning, .. } = problem;
        let search = match ground.relief {
            None => Kind::Weighted(Search::new(ground, *tuning, radius, Some(old))?),
            Some(_) => Kind::Sloped(Search::new(ground, *tuning, radius, Some(old))?),
        };
        Ok(Self { search, old })
    }

    /// The most bytes that one takes.
    pub(crate) fn memory(problem: &Problem, radius: f64) -> usize {
        let tiling = Tiling::new(problem.shape(), problem.tuning.block_side);
        let blocks = super::memory::blocks_within(&problem.ground, tiling, 1, radius);
        let scratch =
            MAX_LOADED.min(tiling.blocks()) * steps::BYTES_PER_PLACE + visit::BYTES_PER_PLACE;
        super::memory::of_blocks(tiling, blocks + MAX_KEPT, size_of::<f64>(), 0)
            + scratch * tiling.places()
    }

    /// Visits once each cell, with its distance, that a station at `at` reaches within the radius
    /// and sooner than the old ones. The cells of a block come row by row. After an error the probe
    /// is of no more use.
    pub(crate) fn run(
        &mut self,
        at: Position,
        delay: f64,
        control: &Control,
        visit: impl FnMut(usize, f64),
    ) -> Result<()> {
        match &mut self.search {
            Kind::Weighted(search) => run(search, self.old, (at, delay), control, visit),
            Kind::Sloped(search) => run(search, self.old, (at, delay), control, visit),
        }
    }
}

fn run<'a, S: StepCost<'a, Distance = f64>>(
    search: &mut Search<'a, S, 0>,
    old: &[f64],
    (at, delay): (Position, f64),
    control: &Control,
    mut visit: impl FnMut(usize, f64),
) -> Result<()> {
    search.seed(at, delay, 0);
    while search.nearest_waiting().is_some() {
        search.take_round(control)?;
    }
    let tiling = search.blocks.tiling;
    for slot in search.blocks.slots.iter_mut().filter(|slot| slot.is_touched) {
        slot.is_touched = false;
        let own = tiling.area(slot.block, 0);
        for (first, places) in tiling.rows(slot.block, 1) {
            let (old, new) = (&old[first..][..places.len()], &mut slot.cells.distances[places]);
            if bytemuck::cast_slice::<f64, u64>(old) == bytemuck::cast_slice::<f64, u64>(new) {
                continue;
            }
            let Position { row, col } = tiling.city.position(first);
            if own.rows.contains(&row) {
                for offset in own.cols.start - col..own.cols.end - col {
                    if new[offset] < old[offset] {
                        visit(first + offset, new[offset]);
                    }
                }
            }
            new.copy_from_slice(old);
        }
    }
    if search.blocks.slots.len() > MAX_KEPT {
        search.blocks.clear();
    }
    Ok(())
}
