//! The running totals behind the summary.

use bytemuck::{cast, cast_slice_mut};
use fearless_simd::{Level, Simd, dispatch};

use super::ledger::Entries;
use crate::{
    grid::Shape,
    solver::coverage::{
        lanes::{Distance, copy_into, run_len},
        solution::Reach,
    },
};

/// The totals of some cells of the window.
#[derive(Clone, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) cells: ReachTally,
    pub(crate) buildings: ReachTally,
    pub(crate) demand: Entries,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ReachTally {
    pub(crate) count: u64,
    pub(crate) reached: u64,
    pub(crate) sum: f64,
    /// The largest distance, and the index of the first cell that has it.
    pub(crate) farthest: Option<(f64, usize)>,
}

impl Tally {
    /// The largest distance, unless one of the tally's `cells` is an obstacle or is not reached.
    pub(crate) fn max_if_all_reached(&self, cells: usize) -> Option<f64> {
        self.cells.farthest.filter(|_| self.cells.reached == cells as u64).map(|(max, _)| max)
    }

    /// Adds a later band's cells, their demand aside.
    pub(crate) fn add(&mut self, later: &Self) {
        for (reach, later) in
            [(&mut self.cells, &later.cells), (&mut self.buildings, &later.buildings)]
        {
            reach.count += later.count;
            reach.reached += later.reached;
            reach.sum += later.sum;
            if later.farthest.is_some_and(|(distance, cell)| reach.is_passed_by(distance, cell)) {
                reach.farthest = later.farthest;
            }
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
        if self.is_passed_by(max.real(), at) {
            self.farthest =
                Some((max.real(), at + dispatch!(level, _ => run_len(row, |cell| cell != max))));
        }
    }

    fn is_passed_by(&self, distance: f64, cell: usize) -> bool {
        self.farthest.is_none_or(|(max, first)| distance > max || (distance == max && cell < first))
    }

    pub(crate) fn reach(&self, city: Shape) -> Reach {
        Reach {
            count: self.count,
            reached: self.reached,
            mean_distance: self.farthest.map(|_| self.sum / self.reached as f64),
            max_distance: self.farthest.map(|(distance, _)| distance),
            farthest: self.farthest.map(|(_, cell)| city.position(cell)),
        }
    }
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
