//! Obstacles or costs: one search outward from all stations, over the whole city.
//!
//! Where all steps are equally long the search is breadth-first. Stations start in the order of
//! their numbers and each level keeps that order, so a tie goes to the lowest number. Otherwise it
//! is `weighted`. Either stops at the distance limit, or once the window is settled; what it has
//! settled by then does not depend on the window.

mod block;
mod moves;
mod weighted;

use std::mem;

use self::moves::{DIRECTIONS, Moves};
use super::{Problem, cell_set::set_bits, sink::Sink};
use crate::{
    Result,
    grid::{Cell, Shape, Window},
    solver::{
        Control,
        blocks::{BLOCK, tabulate, zeroed},
    },
};

/// Searching a cell takes about this many times as long as reporting it.
const WORK_PER_CELL: u64 = 8;

/// Every cell's distance, final within the window.
pub(super) struct Wavefront {
    distances: Distances,
    /// Empty if stations are not numbered.
    numbers: Vec<i32>,
}

enum Distances {
    Steps(Vec<u32>),
    Lengths(Vec<f64>),
}

/// The search's share of the progress.
pub(super) fn work(city: Shape) -> u64 {
    WORK_PER_CELL * city.cells() as u64
}

pub(super) fn memory(problem: &Problem) -> usize {
    let (shape, cells) = (problem.shape(), problem.shape().cells());
    let numbers = usize::from(problem.output.is_numbered()) * size_of::<i32>() * cells;
    let search = match problem.counts_steps() {
        // A front is usually thin, but among dense stations each of two can hold most cells.
        true => 3 * size_of::<u32>() * cells,
        false => size_of::<f64>() * cells + weighted::memory(shape),
    };
    numbers + search + moves::BYTES_PER_CELL * cells
}

impl Wavefront {
    /// Cells of infinite cost join the city's obstacles on the way.
    pub(super) fn search(problem: &mut Problem, control: &Control) -> Result<Self> {
        moves::add_costly_obstacles(problem, control)?;
        let mut search = Search::new(problem, control)?;
        let distances = match problem.counts_steps() {
            true => Distances::Steps(search.breadth_first()?),
            false => Distances::Lengths(weighted::search(&mut search)?),
        };
        control.advance(search.unreported_work);
        Ok(Self { distances, numbers: search.numbers })
    }

    #[cfg(test)]
    pub(super) fn reached(&self) -> usize {
        match &self.distances {
            Distances::Steps(steps) => steps.iter().filter(|&&steps| steps != u32::MAX).count(),
            Distances::Lengths(lengths) => {
                lengths.iter().filter(|length| length.is_finite()).count()
            }
        }
    }

    pub(super) fn report(&self, city: Shape, band: &Window, sink: &mut Sink) {
        for row in band.rows.clone() {
            let cells = row * city.cols() + band.cols.start..row * city.cols() + band.cols.end;
            let numbers = self.numbers.get(cells.clone()).unwrap_or_default();
            match &self.distances {
                Distances::Steps(steps) => sink.push_steps(&steps[cells], numbers),
                Distances::Lengths(lengths) => sink.push(&lengths[cells], numbers),
            }
        }
    }
}

/// What both kinds of search share.
struct Search<'a> {
    problem: &'a Problem,
    control: &'a Control,
    moves: Moves,
    numbers: Vec<i32>,
    /// The rows of the window that may not be settled, and the first such column of the top one.
    unsettled: Window,
    unsettled_col: usize,
    unreported_work: u64,
}

impl<'a> Search<'a> {
    fn new(problem: &'a Problem, control: &'a Control) -> Result<Self> {
        let shape = problem.shape();
        Ok(Self {
            problem,
            control,
            moves: Moves::new(problem, control)?,
            numbers: zeroed(if problem.output.is_numbered() { shape.cells() } else { 0 })?,
            unsettled: problem.window().clone(),
            unsettled_col: problem.window().cols.start,
            unreported_work: work(shape),
        })
    }

    /// Distances with 0 at the stations, whose cells are visited in the order of their numbers.
    fn start<T: Cell>(&mut self, mut visit: impl FnMut(usize)) -> Result<Vec<T>> {
        let (problem, shape) = (self.problem, self.problem.shape());
        let mut distances = tabulate(shape.cells(), self.control, |_| T::MARK)?;
        let listed = problem.stations.iter().map(|&at| shape.index(at));
        for (number, cell) in listed.chain(problem.city.stations.iter(true)).enumerate() {
            self.control.check()?;
            if mem::replace(&mut distances[cell], T::zeroed()) == T::MARK {
                visit(cell);
                if let Some(slot) = self.numbers.get_mut(cell) {
                    *slot = number as i32;
                }
            }
        }
        Ok(distances)
    }

    fn breadth_first(&mut self) -> Result<Vec<u32>> {
        let (mut front, mut next) = (Vec::new(), Vec::new());
        let mut steps = self.start::<u32>(|cell| front.push(cell as u32))?;
        let offsets = moves::offsets(self.problem.shape().cols());
        for level in 1.. {
            let beyond_limit =
                f64::from(level) * self.problem.cell_size.width > self.problem.distance_limit;
            if front.is_empty() || beyond_limit || self.is_window_settled(&steps, level - 1) {
                break;
            }
            for batch in front.chunks(BLOCK) {
                for cell in batch.iter().map(|&cell| cell as usize) {
                    for direction in set_bits(self.moves.allowed[cell].into()) {
                        let neighbour = cell.wrapping_add_signed(offsets[direction % DIRECTIONS]);
                        if steps[neighbour] == u32::MAX {
                            steps[neighbour] = level;
                            next.push(neighbour as u32);
                            if let Some(&number) = self.numbers.get(cell) {
                                self.numbers[neighbour] = number;
                            }
                        }
                    }
                }
                self.advance(batch.len())?;
            }
            mem::swap(&mut front, &mut next);
            next.clear();
        }
        Ok(steps)
    }

    /// Whether the window is settled, given that no distance up to `settled` can change. A cell
    /// with no moves is an obstacle or walled in, and is settled from the start.
    fn is_window_settled<T: Cell>(&mut self, distances: &[T], settled: T) -> bool {
        let Window { rows, cols } = &mut self.unsettled;
        while rows.start < rows.end {
            let start = rows.start * self.problem.shape().cols();
            let may_change = |&col: &usize| {
                distances[start + col] > settled && self.moves.allowed[start + col] != 0
            };
            if let Some(col) = (self.unsettled_col..cols.end).find(may_change) {
                self.unsettled_col = col;
                return false;
            }
            (rows.start, self.unsettled_col) = (rows.start + 1, cols.start);
        }
        true
    }

    /// Reports cells that were reached for the first time.
    fn advance(&mut self, cells: usize) -> Result<()> {
        let work = WORK_PER_CELL * cells as u64;
        self.unreported_work -= work;
        self.control.advance(work);
        self.control.check()
    }
}
