//! The running totals behind the summary.

use std::ops::Range;

use bytemuck::{cast, cast_slice_mut};
use fearless_simd::{Level, Simd, dispatch};

use super::{farthest::Farthest, sums::BandDemand};
use crate::{
    Result,
    grid::{Shape, cell_set::count_bits},
    solver::{
        Control,
        coverage::{
            lanes::{Distance, copy_into, run_len},
            problem::{Problem, runs},
            solution::Reach,
        },
    },
};

/// The totals of some cells of the window.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) cells: ReachTally,
    pub(crate) buildings: ReachTally,
    pub(crate) demand: BandDemand,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ReachTally {
    pub(crate) count: u64,
    pub(crate) reached: u64,
    pub(crate) sum: f64,
    pub(super) farthest: Farthest,
}

impl Tally {
    /// The largest distance, unless one of the tally's `cells` is an obstacle or is not reached.
    pub(crate) fn max_if_all_reached(&self, cells: usize) -> Option<f64> {
        (self.cells.reached == cells as u64).then_some(self.cells.farthest.distance)
    }

    /// Adds a later band's cells, their demand aside.
    pub(crate) fn add(&mut self, later: &Self) {
        for (reach, later) in
            [(&mut self.cells, &later.cells), (&mut self.buildings, &later.buildings)]
        {
            reach.count += later.count;
            reach.reached += later.reached;
            reach.sum += later.sum;
            reach.farthest.add(later.farthest);
        }
    }
}

impl ReachTally {
    /// Adds those cells of `row` that are reached. It starts at cell `at`, and `spare` is room for a
    /// copy of it.
    pub(super) fn add_reached<D: Distance>(
        &mut self,
        level: Level,
        at: usize,
        row: &[D],
        spare: &mut Vec<u64>,
    ) {
        let zeroed = copy_into(spare, row);
        let (reached, sum, max) = dispatch!(level, simd => measure_reached(simd, zeroed));
        if reached > 0 {
            self.add_measured(level, at, row, (reached, sum, max));
        }
    }

    /// The same, given the count, the sum and the maximum of those cells.
    pub(super) fn add_measured<D: Distance>(
        &mut self,
        level: Level,
        at: usize,
        row: &[D],
        (reached, sum, max): (usize, f64, D),
    ) {
        self.reached += reached as u64;
        self.sum += sum;
        let distance = max.real();
        if self.farthest.is_passed_by(Farthest { distance, cell: at }) {
            let offset = dispatch!(level, _ => run_len(row, |cell| cell != max));
            self.farthest.add(Farthest { distance, cell: at + offset });
        }
    }

    pub(crate) fn reach(&self, city: Shape) -> Reach {
        let (max_distance, farthest) = self.farthest.get(city).unzip();
        Reach {
            count: self.count,
            reached: self.reached,
            mean_distance: max_distance.map(|_| self.sum / self.reached as f64),
            max_distance,
            farthest,
        }
    }
}

/// One bit for each of some consecutive cells. Either list may be empty if it would have none set.
#[derive(Default)]
pub(super) struct CellBits {
    pub(super) obstacles: Vec<u64>,
    pub(super) buildings: Vec<u64>,
}

impl CellBits {
    /// Reads those of `cells`, and counts the open cells and the buildings.
    pub(super) fn read(&mut self, problem: &Problem, cells: Range<usize>) -> [u64; 2] {
        let Problem { city, ground, tuning, .. } = problem;
        if ground.obstacles.is_empty() && city.buildings.is_empty() {
            return [cells.len() as u64, 0];
        }
        let (obstacles, buildings) = dispatch!(tuning.level, _ => {
            ground.obstacles.read(cells.clone(), &mut self.obstacles);
            city.buildings.read(cells.clone(), &mut self.buildings);
            // An infinite cost makes an obstacle of a building too.
            for (building, obstacle) in self.buildings.iter_mut().zip(&self.obstacles) {
                *building &= !obstacle;
            }
            (count_bits(&self.obstacles), count_bits(&self.buildings))
        });
        if buildings == 0 {
            self.buildings.clear();
        }
        [(cells.len() - obstacles) as u64, buildings as u64]
    }
}

/// The window's open cells, and the buildings among them.
pub(crate) fn count_open(problem: &Problem, control: &Control) -> Result<[u64; 2]> {
    const RUN: usize = 1 << 16;
    let (shape, window) = (problem.shape(), &problem.window);
    if window.cells() == shape.cells() && problem.city.buildings.is_empty() {
        return Ok([(shape.cells() - problem.ground.obstacles.count()) as u64, 0]);
    }
    let (mut bits, mut counts) = (CellBits::default(), [0; 2]);
    for cells in runs(shape, window, RUN) {
        control.check()?;
        let [open, buildings] = bits.read(problem, cells);
        counts = [counts[0] + open, counts[1] + buildings];
    }
    Ok(counts)
}

/// The count, sum and maximum of the reached cells. The others are left as 0.
#[inline(always)]
fn measure_reached<S: Simd, D: Distance>(simd: S, row: &mut [D]) -> (usize, f64, D) {
    let zero = D::zeroed().bits();
    let (mut reached, mut max) = (0_u32, zero);
    for cell in cast_slice_mut::<D, D::Bits>(row) {
        let is_reached = *cell != D::MARK.bits();
        reached += u32::from(is_reached);
        *cell = if is_reached { *cell } else { zero };
        max = Ord::max(max, *cell);
    }
    (reached as usize, D::sum(simd, row), cast(max))
}
