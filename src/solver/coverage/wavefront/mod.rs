//! Obstacles or costs: one search outward from all stations, over the whole city.
//!
//! Where all steps are equally long the search is breadth-first. Stations start in the order of
//! their numbers and each level keeps that order, so a tie goes to the lowest number. Otherwise it
//! is Dijkstra's, with a radix queue. Either stops at the distance limit, or once the window is
//! settled; what it has settled by then does not depend on the window.

mod moves;
mod queue;

use std::{iter::Peekable, mem};

use self::{
    moves::{DIRECTIONS, Moves},
    queue::Queue,
};
use super::{Problem, cell_set::set_bits, sink::Sink};
use crate::{
    Result,
    grid::{Cell, CellType, Cells, Shape, Window, with_cell_type},
    solver::Control,
};

/// Searching a cell takes about this many times as long as reporting it.
const WORK_PER_CELL: u64 = 8;
/// The cells that are settled between looks at the [`Control`].
const BATCH: usize = 1 << 14;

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
    let distance = if problem.counts_steps() { size_of::<u32>() } else { size_of::<f64>() };
    let number = usize::from(problem.output.is_numbered()) * size_of::<i32>();
    let costs = problem.costs.as_ref().map_or(0, |costs| match costs.grid.cells() {
        Cells::Packed { cell_type: CellType::Bit, .. } | Cells::Sparse { .. } => size_of::<f64>(),
        Cells::Packed { .. } => 0,
    });
    // The front is usually thin, but among dense stations it can hold every cell at once.
    let front = 2 * size_of::<u32>();
    problem.shape().cells() * (distance + number + costs + moves::BYTES_PER_CELL + front)
        + queue::BASE_BYTES
}

impl Wavefront {
    /// Cells of infinite cost join the city's obstacles on the way.
    pub(super) fn search(problem: &mut Problem, control: &Control) -> Result<Self> {
        moves::add_costly_obstacles(problem, control)?;
        let mut search = Search::new(problem, control)?;
        let distances = match &problem.costs {
            None if problem.counts_steps() => Distances::Steps(search.breadth_first()?),
            None => Distances::Lengths(search.dijkstra(|_| 1.0, 1.0, 1.0)?),
            Some(costs) => {
                let (lowest, highest) = (costs.lowest, costs.highest);
                let expanded = |search: &mut Search| {
                    let costs: Vec<f64> =
                        filled(problem.shape().cells(), control, |start, run| {
                            costs.grid.read(start, run)
                        })?;
                    search.dijkstra(cost_at::<f64>(bytemuck::cast_slice(&costs)), lowest, highest)
                };
                Distances::Lengths(match costs.grid.cells() {
                    Cells::Packed { cell_type, data } => with_cell_type!(*cell_type,
                        T => search.dijkstra(cost_at::<T>(data), lowest, highest)?,
                        Bit => expanded(&mut search)?,
                    ),
                    Cells::Sparse { .. } => expanded(&mut search)?,
                })
            }
        };
        control.advance(search.unreported_work);
        Ok(Self { distances, numbers: search.numbers })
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

fn cost_at<T: Cell>(data: &[u8]) -> impl Fn(usize) -> f64 {
    |cell| {
        bytemuck::pod_read_unaligned::<T>(&data[cell * size_of::<T>()..][..size_of::<T>()]).real()
    }
}

/// A vector that `fill` writes a run at a time, so that touching gigabytes can be stopped.
fn filled<T: Cell>(
    len: usize,
    control: &Control,
    mut fill: impl FnMut(usize, &mut [T]),
) -> Result<Vec<T>> {
    let mut cells = vec![T::zeroed(); len];
    for (start, run) in (0..).step_by(BATCH).zip(cells.chunks_mut(BATCH)) {
        control.check()?;
        fill(start, run);
    }
    Ok(cells)
}

struct Search<'a> {
    problem: &'a Problem,
    control: &'a Control,
    /// A cell's moves are taken from it when it is settled.
    moves: Moves,
    numbers: Vec<i32>,
    /// The window's cells, from the first that may not be settled.
    unsettled: Peekable<WindowCells>,
    unreported_work: u64,
}

struct WindowCells {
    city_cols: usize,
    window: Window,
    col: usize,
}

impl Iterator for WindowCells {
    type Item = usize;

    fn next(&mut self) -> Option<usize> {
        if self.col == self.window.cols.end {
            (self.window.rows.start, self.col) =
                (self.window.rows.start + 1, self.window.cols.start);
        }
        self.col += 1;
        (!self.window.rows.is_empty())
            .then(|| self.window.rows.start * self.city_cols + self.col - 1)
    }
}

impl<'a> Search<'a> {
    fn new(problem: &'a Problem, control: &'a Control) -> Result<Self> {
        let (shape, window) = (problem.shape(), problem.window().clone());
        Ok(Self {
            problem,
            control,
            moves: Moves::new(problem, control)?,
            numbers: vec![0; if problem.output.is_numbered() { shape.cells() } else { 0 }],
            unsettled: WindowCells { city_cols: shape.cols(), col: window.cols.start, window }
                .peekable(),
            unreported_work: work(shape),
        })
    }

    /// Distances with 0 at the stations, and the stations' cells in the order of their numbers.
    fn start<T: Cell>(&mut self) -> Result<(Vec<T>, Vec<u32>)> {
        let (problem, shape) = (self.problem, self.problem.shape());
        let mut distances = filled(shape.cells(), self.control, |_, run| run.fill(T::MARK))?;
        let mut front = Vec::with_capacity(problem.station_count().min(shape.cells()));
        let stations = problem
            .stations
            .iter()
            .map(|&at| shape.index(at))
            .chain(problem.city.stations.iter(true));
        for (number, cell) in stations.enumerate() {
            self.control.check()?;
            if mem::replace(&mut distances[cell], T::zeroed()) == T::MARK {
                front.push(cell as u32);
                if let Some(slot) = self.numbers.get_mut(cell) {
                    *slot = number as i32;
                }
            }
        }
        Ok((distances, front))
    }

    fn breadth_first(&mut self) -> Result<Vec<u32>> {
        let (mut steps, mut front) = self.start::<u32>()?;
        let (offsets, mut next) = (self.moves.offsets, Vec::new());
        for level in 1.. {
            let beyond_limit =
                f64::from(level) * self.problem.cell_size.width > self.problem.distance_limit;
            if front.is_empty() || beyond_limit || self.is_window_settled() {
                break;
            }
            for batch in front.chunks(BATCH) {
                for &cell in batch {
                    let cell = cell as usize;
                    for direction in set_bits(self.moves.take(cell)) {
                        let neighbour = cell.wrapping_add_signed(offsets[direction % DIRECTIONS]);
                        if steps[neighbour] == u32::MAX {
                            steps[neighbour] = level;
                            self.pass_number(cell, neighbour);
                            next.push(neighbour as u32);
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

    /// `lowest` and `highest` bound the `cost` of every open cell.
    fn dijkstra(
        &mut self,
        cost: impl Fn(usize) -> f64,
        lowest: f64,
        highest: f64,
    ) -> Result<Vec<f64>> {
        let (mut distances, mut front) = self.start::<f64>()?;
        let (offsets, lengths) = (self.moves.offsets, self.moves.lengths);
        let (shortest, longest) = self.moves.length_range();
        let mut queue = Queue::new(lowest * shortest, highest * longest * distances.len() as f64);
        let limit = self.problem.distance_limit;
        loop {
            for batch in front.chunks(BATCH) {
                let mut settled = 0;
                for &cell in batch {
                    let cell = cell as usize;
                    let moves = self.moves.take(cell);
                    let (distance, half_cost) = (distances[cell], cost(cell) / 2.0);
                    settled += usize::from(moves != 0);
                    for direction in set_bits(moves) {
                        let neighbour = cell.wrapping_add_signed(offsets[direction % DIRECTIONS]);
                        let step =
                            lengths[direction % DIRECTIONS] * (half_cost + cost(neighbour) / 2.0);
                        let reached = (distance + step).min(f64::MAX);
                        if reached < distances[neighbour] && reached <= limit {
                            distances[neighbour] = reached;
                            self.pass_number(cell, neighbour);
                            queue.push(neighbour as u32, reached);
                        }
                    }
                }
                self.advance(settled)?;
            }
            let waiting =
                |cell: u32| (!self.moves.is_spent(cell as usize)).then(|| distances[cell as usize]);
            if !queue.pop_nearest(&mut front, waiting) || self.is_window_settled() {
                return Ok(distances);
            }
        }
    }

    #[inline(always)]
    fn pass_number(&mut self, from: usize, to: usize) {
        if let Some(&number) = self.numbers.get(from) {
            self.numbers[to] = number;
        }
    }

    /// An obstacle, or a cell that is walled in, has no moves from the start.
    fn is_window_settled(&mut self) -> bool {
        while self.unsettled.next_if(|&cell| self.moves.is_spent(cell)).is_some() {}
        self.unsettled.peek().is_none()
    }

    fn advance(&mut self, settled: usize) -> Result<()> {
        let work = WORK_PER_CELL * settled as u64;
        self.unreported_work -= work;
        self.control.advance(work);
        self.control.check()
    }
}
