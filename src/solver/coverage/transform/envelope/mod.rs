//! Any metric along a row: the lower envelope of the columns' nearest stations.
//!
//! Of two stations, the one on the right takes the lead at most once as a cell moves right. So the
//! winners come in the order of their columns. They are found in vectors, by `bisection`: in floats
//! that are exact under Euclid on square cells, and otherwise in floats that are `rounded`. A `stack`
//! is faster where candidates are few, and serves wherever floats do not.

mod bisection;
mod rounded;
mod row;
mod score;
mod stack;

use fearless_simd::dispatch;

pub(super) use self::row::Row;
use self::{bisection::Bisection, rounded::Rounded, row::Out, stack::Stack};
use super::{list::StationList, method::rows_within, packing::Packing};
use crate::{
    grid::Window,
    solver::{
        Metric,
        coverage::{
            lanes::{Distance, Key},
            problem::Problem,
            report::{BandReport, rows_at_once},
            ruler::Ruler,
        },
    },
};

/// The most memory that one column or one station at a side takes, with room for vectors to grow.
pub(super) const BYTES_PER_COLUMN: usize = 36;
/// The memory for each cell that is reported at once.
pub(super) const BYTES_PER_CELL: usize = size_of::<f64>() + size_of::<i32>();
/// The shortest stretch of a row that bounds the first row's distances.
const STRETCH: usize = 64;

/// From the fastest to the most general. A band goes on to the next when one cannot be exact.
enum Solver {
    Single(Bisection<f32>),
    Double(Bisection<f64>),
    Rounded(Rounded),
    Stack,
}

pub(super) struct Envelope<'a> {
    packing: Packing,
    cells: &'a Window,
    solver: Solver,
    stack: Stack<'a>,
    /// The greatest distance in the row above, unless this is the first.
    farthest_above: Option<f64>,
    /// The rows that the report takes at once, of which `filled` cells are done.
    distances: Vec<f64>,
    numbers: Vec<i32>,
    filled: usize,
}

impl<'a> Envelope<'a> {
    pub(super) fn new(
        problem: &Problem,
        packing: Packing,
        ruler: Ruler,
        list: &'a StationList,
        cells: &'a Window,
    ) -> Self {
        let (ground, is_numbered) = (&problem.ground, problem.output.is_numbered());
        let solver = match ground.metric == Metric::Euclidean && ground.cell_size.is_square() {
            true if is_numbered => Solver::Double(Bisection::new(problem, packing, cells)),
            true => Solver::Single(Bisection::new(problem, packing, cells)),
            false => Rounded::new(problem, packing, ruler).map_or(Solver::Stack, Solver::Rounded),
        };
        let room = rows_at_once(problem, cells) * cells.cols.len() + Out::SPARE;
        Self {
            packing,
            cells,
            solver,
            stack: Stack::new(problem.tuning.level, packing, ruler, list),
            farthest_above: None,
            distances: vec![0.0; room],
            numbers: vec![0; if is_numbered { room } else { 0 }],
            filled: 0,
        }
    }

    /// Takes the band's rows from the top down.
    pub(super) fn report<K: Key>(
        &mut self,
        problem: &Problem,
        row: &Row<K>,
        report: &mut BandReport,
    ) {
        let (level, width) = (problem.tuning.level, self.cells.cols.len());
        // No cell is more than one row farther from its station than the cell above was.
        let farthest = (self.farthest_above)
            .unwrap_or_else(|| dispatch!(level, _ => self.rough_bound(problem, row.keys)));
        let rows = rows_within(problem, farthest.min(problem.distance_limit)) + 1;
        self.solve(problem, row, self.packing.key(rows + 1, 0));

        let done = &self.distances[self.filled..][..width];
        self.farthest_above = Some(dispatch!(level, simd => f64::largest(simd, done)));
        self.filled += width;
        if self.filled + Out::SPARE == self.distances.len() || row.index + 1 == self.cells.rows.end
        {
            let cells = std::mem::take(&mut self.filled);
            report.push(&self.distances[..cells], self.numbers.get(..cells).unwrap_or_default());
        }
    }

    /// Writes the next row, by the columns whose keys are below `too_far`.
    fn solve<K: Key>(&mut self, problem: &Problem, row: &Row<K>, too_far: K) {
        let mut out = Out {
            distances: &mut self.distances[self.filled..],
            numbers: self.numbers.get_mut(self.filled..).unwrap_or_default(),
        };
        if let Solver::Single(bisection) = &mut self.solver
            && !bisection.solve(row, too_far, &mut out)
        {
            self.solver = Solver::Double(Bisection::new(problem, self.packing, self.cells));
        }
        if let Solver::Double(bisection) = &mut self.solver
            && !bisection.solve(row, too_far, &mut out)
        {
            self.solver = Solver::Stack;
        }
        let is_done = match &mut self.solver {
            Solver::Single(_) | Solver::Double(_) => true,
            Solver::Rounded(rounded) => rounded.solve(row, too_far, &self.cells.cols, &mut out),
            Solver::Stack => false,
        };
        if !is_done {
            self.stack.solve(row, too_far, &self.cells.cols, &mut out);
        }
    }

    /// A distance that no cell's passes, where there is no row above to go by. Without one, every
    /// column would be a candidate. Any cell can go along a stretch of the row to its best column.
    #[inline(always)]
    fn rough_bound<K: Key>(&self, problem: &Problem, keys: &[K]) -> f64 {
        let lowest = |keys: &[K]| keys.iter().fold(K::FAR, |lowest, &key| Ord::min(lowest, key));
        let mut best = vec![K::FAR; keys.len().div_ceil(STRETCH)];
        for (best, keys) in best.iter_mut().zip(keys.chunks(STRETCH)) {
            *best = lowest(keys);
        }
        let (size, mut bound) = (problem.ground.cell_size, f64::INFINITY);
        for length in (0..=best.len().ilog2()).map(|doublings| 1 << doublings) {
            let stretches = best.chunks_exact(length).chain(best.rchunks(length).take(1));
            if let Some(worst) = stretches.map(lowest).max().filter(|&worst| worst != K::FAR) {
                let (rows, cols) = (worst.into() >> self.packing.number_bits, STRETCH * length);
                bound = bound.min(rows as f64 * size.height + cols as f64 * size.width);
            }
        }
        bound
    }
}
