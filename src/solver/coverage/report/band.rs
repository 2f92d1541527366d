//! The one path from any engine's rows to a tile, the summary, the demand and the loads.

use bytemuck::cast_slice_mut;
use fearless_simd::dispatch;

use super::{
    demand::{DemandCounter, RowFacts},
    loads::{Load, add_loads},
    tally::{CellBits, ReachTally, Tally},
    tile::{TileCells, write_distances, write_numbers},
};
use crate::{
    Error, Result,
    grid::{Position, Sealed, Window, with_cell_type},
    solver::coverage::{
        lanes::{Distance, copy_into, fill_where},
        problem::Problem,
    },
};

/// Each push has a cost of its own, which so many cells hide.
const CELLS_AT_ONCE: usize = 1 << 12;

/// The most rows of `band` that the report takes as one. They must be consecutive cells of the city.
pub(crate) fn rows_at_once(problem: &Problem, band: &Window) -> usize {
    let is_whole = band.cols.len() == problem.shape().cols();
    if is_whole { (CELLS_AT_ONCE / band.cols.len()).clamp(1, band.rows.len()) } else { 1 }
}

/// Sees stretches of a band's rows, from the top down: the first cell, the distances and, with
/// `reads_nearest`, the stations' numbers. Cells that it is not shown are not reached.
pub(crate) type RowReader<'a> = &'a mut dyn FnMut(Position, &[f64], &[i32]);

/// Takes one band's rows, from the top down. A "row" may be up to [`rows_at_once`] of them.
pub(crate) struct BandReport<'a> {
    problem: &'a Problem,
    /// The index in the city of the next row's first cell.
    at: usize,
    /// The rows of the tile that are still to be written.
    cells: TileCells<'a>,
    loads: &'a [Load],
    reader: Option<RowReader<'a>>,
    tally: Tally,
    demand: Option<DemandCounter<'a>>,
    /// The next row's second distances, or empty.
    backup_distances: Vec<f64>,
    backup_reach: ReachTally,
    bits: CellBits,
    /// Room for copies of the row, as any [`Distance`].
    limited: Vec<u64>,
    masked: Vec<u64>,
    spare: Vec<u64>,
    scaled: Vec<f64>,
    numbers: Vec<i32>,
}

impl<'a> BandReport<'a> {
    pub(crate) fn new<'r: 'a>(
        problem: &'a Problem,
        band: &Window,
        cells: TileCells<'a>,
        loads: &'a [Load],
        reader: Option<RowReader<'r>>,
    ) -> Self {
        Self {
            problem,
            at: problem.shape().index(band.origin()),
            cells,
            demand: problem
                .population
                .as_ref()
                .map(|population| DemandCounter::new(population, problem.tuning.level)),
            backup_distances: Vec::new(),
            backup_reach: ReachTally::default(),
            loads,
            reader: reader.map(|reader| reader as RowReader),
            tally: Tally::default(),
            bits: CellBits::default(),
            limited: Vec::new(),
            masked: Vec::new(),
            spare: Vec::new(),
            scaled: Vec::new(),
            numbers: Vec::new(),
        }
    }

    /// Takes a row that counts steps, each as long as a cell is wide.
    pub(crate) fn push_steps<D: Distance>(&mut self, steps: &[D], numbers: &[i32]) {
        let size = self.problem.ground.cell_size.width;
        if size == 1.0 {
            return self.push(steps, numbers);
        }
        let mut scaled = std::mem::take(&mut self.scaled);
        scaled.resize(steps.len(), 0.0);
        dispatch!(self.problem.tuning.level, _ => for (length, &steps) in scaled.iter_mut().zip(steps) {
            *length = steps.length(size);
        });
        self.push(&scaled, numbers);
        self.scaled = scaled;
    }

    /// Takes the second labels of the row that comes next, none of them past the distance limit.
    pub(crate) fn push_backup<D: Distance>(&mut self, row: &[D], numbers: &[i32]) {
        let (problem, level) = (self.problem, self.problem.tuning.level);
        let size = if problem.counts_steps() { problem.ground.cell_size.width } else { 1.0 };
        let lengths = &mut self.backup_distances;
        lengths.clear();
        dispatch!(level, _ => lengths.extend(row.iter().map(|distance| distance.length(size))));
        self.backup_reach.add_reached(level, self.at, lengths, &mut self.spare);
        write_distances(problem, lengths, &mut self.cells.distances[1]);
        if let Some(backup) = self.cells.numbers[1].split_off_mut(..row.len()) {
            write_numbers(level, row, numbers, backup);
            problem.numbers.stations.renumber(backup);
        }
    }

    /// Takes a row of distances and, if stations are numbered, of their numbers. A distance too
    /// large for a double is `f64::MAX`. The number of a cell that is not reached is ignored.
    pub(crate) fn push<D: Distance>(&mut self, row: &[D], numbers: &[i32]) {
        let (level, width) = (self.problem.tuning.level, row.len());
        let limit =
            D::from_real(self.problem.distance_limit.min(f64::MAX)).bits().min(last_reached::<D>());
        self.classify(width);

        // Most rows are wholly reached, and are then neither copied nor counted cell by cell.
        let max = dispatch!(level, simd => D::largest(simd, row));
        let row = if max.bits() <= limit {
            let sum = dispatch!(level, simd => D::sum(simd, row));
            self.tally.cells.add_measured(level, self.at, row, (width, sum, max));
            row
        } else {
            let limited = copy_into(&mut self.limited, row);
            dispatch!(level, _ => for cell in cast_slice_mut::<D, D::Bits>(limited) {
                *cell = if *cell > limit { D::MARK.bits() } else { *cell };
            });
            self.tally.cells.add_reached(level, self.at, limited, &mut self.spare);
            &*limited
        };
        let CellBits { obstacles, buildings } = &self.bits;
        if !buildings.is_empty() {
            let masked = copy_into(&mut self.masked, row);
            dispatch!(level, simd => fill_where(simd, cast_slice_mut(masked), buildings, false, D::MARK.bits()));
            self.tally.buildings.add_reached(level, self.at, masked, &mut self.spare);
        }

        write_distances(self.problem, row, &mut self.cells.distances[0]);
        let mut nearest: &mut [i32] = &mut [];
        if self.problem.output.is_numbered() {
            nearest = self.cells.numbers[0].split_off_mut(..width).unwrap_or_else(|| {
                self.numbers.resize(width, 0);
                &mut self.numbers
            });
            write_numbers(level, row, numbers, nearest);
        }
        let loaded: &[i32] = if self.loads.is_empty() { &[] } else { nearest };
        add_loads(self.loads, loaded, buildings);
        if let Some(demand) = &mut self.demand {
            let (first_cell, backup_distances) = (self.at, &self.backup_distances[..]);
            demand
                .count(row, RowFacts { first_cell, obstacles, nearest: loaded, backup_distances });
        }
        self.problem.numbers.stations.renumber(nearest);

        let city = self.problem.shape();
        if let Some(reader) = &mut self.reader {
            self.spare.resize(width, 0);
            let lengths = cast_slice_mut::<u64, f64>(&mut self.spare);
            dispatch!(level, _ => for (length, distance) in lengths.iter_mut().zip(row) {
                *length = distance.to_cell();
            });
            for start in (0..width).step_by(city.cols()) {
                let cells = start..width.min(start + city.cols());
                let nearest = nearest.get(cells.clone()).unwrap_or_default();
                reader(city.position(self.at + start), &lengths[cells], nearest);
            }
        }
        self.at += width.next_multiple_of(city.cols());
    }

    /// Counts the row's cells and buildings, and leaves their bits.
    fn classify(&mut self, width: usize) {
        let [open, buildings] = self.bits.read(self.problem, self.at..self.at + width);
        self.tally.cells.count += open;
        self.tally.buildings.count += buildings;
    }

    /// The band's totals, unless one of its distances does not fit.
    pub(crate) fn finish(self) -> Result<Tally> {
        for farthest in [self.tally.cells.farthest, self.backup_reach.farthest] {
            farthest
                .get(self.problem.shape())
                .map_or(Ok(()), |(max, at)| self.check_fits(max, at))?;
        }
        Ok(Tally {
            demand: self.demand.map(|demand| demand.sums).unwrap_or_default(),
            ..self.tally
        })
    }

    fn check_fits(&self, max: f64, at: Position) -> Result<()> {
        if max * self.problem.window.cells() as f64 >= f64::MAX {
            return Err(Error::OutOfRange(format!(
                "the distance at {at} is too large to be summed in a double; use smaller costs or cell_size"
            )));
        }
        if let Some(cell_type) = self.problem.output.distances
            && with_cell_type!(cell_type, T => T::from_real(max) == T::MARK, Bit => true)
        {
            let (name, max) = (cell_type.name(), format!("{max:?}"));
            return Err(Error::OutOfRange(format!(
                "the distance at {at} is {}, which does not fit {name} beside its mark for not reached; \
                 use a wider distance_type or set distance_limit",
                max.trim_end_matches(".0")
            )));
        }
        Ok(())
    }
}

/// The largest distance that is not the mark.
fn last_reached<D: Distance>() -> D::Bits {
    D::MARK.bits() - D::Bits::from(true)
}
