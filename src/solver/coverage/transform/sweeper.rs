//! Sweeps one band, in keys of one width.

use std::{ops::Range, sync::Mutex};

use fearless_simd::dispatch;

use super::{
    band::Band,
    bit_scan::BitScan,
    checkpoints::Checkpoints,
    envelope::{Envelope, Row},
    list::{Station, StationList},
    method::{Kernel, Method, number_bits},
    neighbours::Neighbours,
    packing::{Packing, Sweep},
    reporter::Reporter,
    scan::smooth,
    sides::{Sides, Visit},
};
use crate::{
    Result,
    grid::Window,
    solver::{
        Control,
        coverage::{
            banding::Banding,
            lanes::{CacheLine, Key, MAX_LANES},
            problem::Problem,
            report::{BandReport, rows_at_once},
            ruler::Ruler,
        },
    },
    sync::lock,
};

/// What one band computes in, and leaves to the next, since fresh pages cost more than the sweeps.
#[derive(Default)]
struct Scratch {
    band: [Vec<CacheLine>; 2],
    neighbours: Neighbours,
}

pub(crate) struct Sweeper<K> {
    packing: Packing,
    ruler: Ruler,
    list: StationList,
    method: Method,
    source: Source<K>,
    spare: Mutex<Vec<Scratch>>,
}

/// Where a band finds the stations outside it.
enum Source<K> {
    Bits(Checkpoints<K>),
    List(Sides),
}

impl<K: Key> Sweeper<K> {
    pub(super) fn new(
        problem: &Problem,
        method: Method,
        banding: &Banding,
        list: StationList,
        control: &Control,
    ) -> Result<Self> {
        let packing = Packing { number_bits: number_bits(problem), chamfer: method.chamfer() };
        let ruler = Ruler::new(problem.ground.metric, problem.ground.cell_size);
        let source = match method.has_checkpoints {
            true => Source::Bits(Checkpoints::new(problem, method, banding, packing, control)?),
            false => Source::List(Sides::new(&list, banding, ruler, control)?),
        };
        Ok(Self { packing, ruler, list, method, source, spare: Mutex::default() })
    }

    pub(super) fn compute(
        &self,
        problem: &Problem,
        cells: &Window,
        report: &mut BandReport,
        control: &Control,
    ) -> Result<()> {
        let cols = self.method.swept_cols(problem.shape(), cells);
        let swept = Window { rows: cells.rows.clone(), cols };
        let mut scratch = self.take_spare(cells);
        let mut band = Band::new(swept, problem.output.is_numbered(), &mut scratch.band);
        match &self.source {
            Source::Bits(checkpoints) => checkpoints.place(problem, &mut band),
            Source::List(_) => {
                scratch.neighbours.place(problem, &self.list, self.packing, &mut band)
            }
        }
        match self.method.kernel {
            Kernel::Scan(_) => self.count_steps(problem, cells, band, report, control)?,
            Kernel::Envelope => self.measure_lengths(problem, cells, band, report, control)?,
        }
        lock(&self.spare).push(scratch);
        Ok(())
    }

    /// The memory of the nearest finished band, whose neighbours are the least out of date.
    fn take_spare(&self, cells: &Window) -> Scratch {
        let mut spare = lock(&self.spare);
        let nearest = (0..spare.len())
            .min_by_key(|&at| spare[at].neighbours.next_row.abs_diff(cells.rows.start));
        nearest.map(|at| spare.swap_remove(at)).unwrap_or_default()
    }

    /// The sweep up scans each row, which settles it for the stations in it and below. A path from
    /// a station above can end with a step down, so the sweep down needs no scans.
    fn count_steps(
        &self,
        problem: &Problem,
        cells: &Window,
        mut band: Band<K>,
        report: &mut BandReport,
        control: &Control,
    ) -> Result<()> {
        let (level, packing, cols) = (problem.tuning.level, self.packing, band.swept.cols.clone());
        let (height, width, stride) = (cells.rows.len(), cols.len(), band.stride);
        let sides = self.keys_from_the_sides(problem, cells, &cols, control)?;
        let entering = |row: usize| sides.get(row).copied().unwrap_or([K::FAR; 2]);
        let smooth = |keys: &mut [K], entering: K, rough_from: usize| {
            dispatch!(level, simd => smooth(simd, packing, keys, entering, rough_from));
        };
        let [above, _, below] = band.split_keys();
        smooth(above, K::FAR, 0);
        smooth(below, K::FAR, 0);
        if band.is_numbered() {
            for row in (0..height).rev() {
                let ((keys, below), [left, right]) = (band.row_and_below(row), entering(row));
                dispatch!(level, simd => Sweep::new(simd, packing).lower(keys, below));
                keys[width - 1] = Ord::min(keys[width - 1], right);
                smooth(keys, left, width - 1);
            }
        } else {
            dispatch!(level, simd => band.sweep(#[inline(always)] |mut band| {
                let scan = BitScan::new(simd, packing, width);
                let mut room = vec![0; band.stride / MAX_LANES];
                for row in (0..height).rev() {
                    let (keys, stations, below) = band.row_with_bits(row);
                    scan.sweep(stations, entering(row), (keys, below), &mut room);
                }
            }));
        }

        let reported = cells.cols.start - cols.start..cells.cols.end - cols.start;
        let mut reporter = Reporter::new(packing, stride, reported);
        let at_once = rows_at_once(problem, cells);
        for first in (0..height).step_by(at_once) {
            let end = height.min(first + at_once);
            dispatch!(level, simd => band.sweep(#[inline(always)] |mut band| {
                let sweep = Sweep::new(simd, packing);
                for row in first..end {
                    let (keys, above) = band.row_and_above(row);
                    sweep.lower(keys, above);
                }
            }));
            reporter.report(problem, &band.keys[(first + 1) * stride..(end + 1) * stride], report);
        }
        Ok(())
    }

    /// For each row, the keys that the stations at the sides give the column left of the `swept` ones
    /// and the last of those; or none if there are no sides. Diagonal steps have a margin, which puts
    /// more columns than rows between those stations and the band.
    fn keys_from_the_sides(
        &self,
        problem: &Problem,
        cells: &Window,
        swept: &Range<usize>,
        control: &Control,
    ) -> Result<Vec<[K; 2]>> {
        if swept.len() == problem.shape().cols() {
            return Ok(Vec::new());
        }
        let nearest = |stations: &[Station], row: usize, col: usize| {
            let key = |station: &Station| {
                let (cols, rows) =
                    (col.abs_diff(station.col as usize), row.abs_diff(station.row as usize));
                self.packing.key_of_sum(self.packing.chamfer.sum(cols, rows), station.number)
            };
            stations.iter().map(key).fold(K::FAR, Ord::min)
        };
        let mut keys = Vec::with_capacity(cells.rows.len());
        self.for_each_row(cells, control, &mut |row, left, right| {
            keys.push([
                nearest(left, row, swept.start.saturating_sub(1)),
                nearest(right, row, swept.end - 1),
            ]);
        })?;
        Ok(keys)
    }

    /// Both sweeps stay in their columns, and each row then takes its envelope.
    fn measure_lengths(
        &self,
        problem: &Problem,
        cells: &Window,
        mut band: Band<K>,
        report: &mut BandReport,
        control: &Control,
    ) -> Result<()> {
        let (level, packing, first_col) =
            (problem.tuning.level, self.packing, band.swept.cols.start);
        dispatch!(level, simd => band.sweep(#[inline(always)] |mut band| {
            let sweep = Sweep::new(simd, packing);
            for row in (0..cells.rows.len()).rev() {
                if band.is_numbered() {
                    let (keys, below) = band.row_and_below(row);
                    sweep.lower(keys, below);
                } else {
                    let (keys, stations, below) = band.row_with_bits(row);
                    sweep.overwrite(keys, stations, below);
                }
            }
        }));
        let mut envelope = Envelope::new(problem, packing, self.ruler, &self.list, cells);
        self.for_each_row(cells, control, &mut |index, left, right| {
            let (keys, above) = band.row_and_above(index - cells.rows.start);
            dispatch!(level, simd => Sweep::new(simd, packing).lower(keys, above));
            envelope.report(problem, &Row { index, first_col, keys, left, right }, report);
        })
    }

    /// Visits the rows of `cells` from the top, with the stations beside the swept columns.
    fn for_each_row(&self, cells: &Window, control: &Control, visit: &mut Visit) -> Result<()> {
        match &self.source {
            Source::List(sides) => {
                sides.for_each_row(&self.list, cells, self.ruler, control, visit)
            }
            Source::Bits(checkpoints) => {
                let [left, right] = checkpoints.beside(cells);
                let mut rows = cells.rows.clone();
                rows.try_for_each(|row| control.check().map(|()| visit(row, left, right)))
            }
        }
    }
}
