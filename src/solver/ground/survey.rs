//! Scans of a request's grids, which a named grid answers from what it has learned once.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::{
    Result,
    grid::{
        Cells, Grid,
        cell_set::{CellSet, count_bits},
        facts::Extremes,
    },
    solver::Control,
};

/// The cells that are read at a time, and those that one task reads.
pub(crate) const RUN: usize = 1 << 12;
const TASK: usize = 1 << 18;
/// The most classes of land cover.
pub(crate) const MAX_VALUES: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(crate) struct Survey<'a> {
    pub(crate) level: Level,
    pub(crate) control: &'a Control,
}

impl Survey<'_> {
    pub(crate) fn extremes(self, grid: &Grid) -> Result<Extremes> {
        let cells = grid.shape().cells();
        match (grid.facts(), grid.cells()) {
            (Some(facts), Cells::Gapped { fill, .. }) => {
                Ok(Extremes { has_nan: false, ..facts.extremes }.with(*fill))
            }
            (Some(facts), _) => Ok(facts.extremes),
            (_, Cells::Sparse { listed, fill }) => {
                let values = listed.iter().map(|cell| cell.1);
                let fill = (listed.len() < cells).then_some(*fill);
                Ok(values.chain(fill).fold(Extremes::NONE, Extremes::with))
            }
            _ => (0..cells.div_ceil(TASK))
                .into_par_iter()
                .map(|task| {
                    let mut found = Extremes::NONE;
                    self.runs(grid, task, |run| {
                        found = found.join(dispatch!(self.level, _ => extremes_of(run)));
                    })?;
                    Ok(found)
                })
                .try_reduce(|| Extremes::NONE, |a, b| Ok(a.join(b))),
        }
    }

    /// The cells that are NaN or infinite, in a grid with these `extremes`.
    pub(crate) fn not_finite(self, grid: &Grid, extremes: Extremes) -> Result<CellSet> {
        let fills_gaps = matches!(grid.cells(), Cells::Gapped { fill, .. } if fill.is_finite());
        match grid.facts() {
            _ if extremes.are_finite() => Ok(CellSet::empty(grid.shape().cells())),
            Some(facts) if !fills_gaps => Ok(facts.not_finite.clone()),
            _ => self.cells_where(grid, |cell| !cell.is_finite()),
        }
    }

    /// The values that the cells hold, in order. Past [`MAX_VALUES`], only the first that are met.
    pub(crate) fn values(self, grid: &Grid) -> Result<Vec<f64>> {
        let (cells, mut found) = (grid.shape().cells(), Values::default());
        match (grid.facts(), grid.cells()) {
            (Some(facts), _) if grid.has_gaps() || !facts.extremes.has_nan => {
                return Ok(facts.values.clone());
            }
            (_, Cells::Sparse { listed, fill }) => {
                let fill = (listed.len() < cells).then_some(*fill);
                listed.iter().map(|cell| cell.1).chain(fill).for_each(|cell| found.add(cell));
            }
            _ => {
                let tasks = (0..cells.div_ceil(TASK)).into_par_iter().map(|task| {
                    let mut found = Values::default();
                    self.runs(grid, task, |run| run.iter().for_each(|&cell| found.add(cell)))?;
                    Ok(found.sorted)
                });
                let tasks: Vec<_> = tasks.collect::<Result<_>>()?;
                tasks.into_iter().flatten().for_each(|cell| found.add(cell));
            }
        }
        Ok(found.sorted)
    }

    /// The cells that hold one of `values`, which are those that pass `test`. A named grid keeps the
    /// last few such sets.
    pub(crate) fn cells_among(
        self,
        grid: &Grid,
        values: &[f64],
        test: impl Fn(f64) -> bool + Sync,
    ) -> Result<CellSet> {
        match (values, grid.facts()) {
            ([], _) => Ok(CellSet::empty(grid.shape().cells())),
            ([gap], Some(facts)) if gap.is_nan() => Ok(facts.not_finite.clone()),
            (_, Some(facts)) => facts.sets.get_or_make(values, || self.cells_where(grid, test)),
            (_, None) => self.cells_where(grid, test),
        }
    }

    /// The cells whose value passes `test`.
    pub(crate) fn cells_where(
        self,
        grid: &Grid,
        test: impl Fn(f64) -> bool + Sync,
    ) -> Result<CellSet> {
        let cells = grid.shape().cells();
        if let Cells::Sparse { listed, fill } = grid.cells() {
            let differing = listed.iter().filter(|cell| test(cell.1) != test(*fill));
            return Ok(CellSet::listed(cells, differing.map(|cell| cell.0).collect(), test(*fill)));
        }
        let mut words = vec![0_u64; cells.div_ceil(64)];
        words.par_chunks_mut(TASK / 64).enumerate().try_for_each(|(task, words)| {
            let mut words = words.iter_mut();
            self.runs(grid, task, |run| {
                dispatch!(self.level, _ => for (cells, word) in run.chunks(64).zip(&mut words) {
                    *word = (0..).zip(cells).fold(0, |word, (bit, &cell)| word | u64::from(test(cell)) << bit);
                })
            })
        })?;
        let count = count_bits(&words);
        Ok(CellSet::bits(cells, words, count))
    }

    /// Visits one task's cells, a run at a time.
    fn runs(self, grid: &Grid, task: usize, mut visit: impl FnMut(&[f64])) -> Result<()> {
        self.control.check()?;
        let end = grid.shape().cells().min((task + 1) * TASK);
        let mut run = vec![0.0; RUN.min(end)];
        for start in (task * TASK..end).step_by(RUN) {
            let run = &mut run[..RUN.min(end - start)];
            dispatch!(self.level, _ => grid.read(start, run));
            visit(run);
        }
        Ok(())
    }
}

/// Up to one more than [`MAX_VALUES`] different numbers.
struct Values {
    sorted: Vec<f64>,
    /// By a hash, the bits of a number that needs no adding.
    seen: [Option<u64>; 256],
}

impl Default for Values {
    fn default() -> Self {
        Self { sorted: Vec::new(), seen: [None; 256] }
    }
}

impl Values {
    #[inline(always)]
    fn add(&mut self, cell: f64) {
        let bits = cell.to_bits();
        let seen =
            &mut self.seen[((bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 56) as usize];
        if *seen == Some(bits) || self.sorted.len() > MAX_VALUES {
            return;
        }
        *seen = Some(bits);
        // Adding 0 makes -0 the same as 0.
        let cell = if cell.is_nan() { f64::NAN } else { cell + 0.0 };
        if let Err(index) = self.sorted.binary_search_by(|value| value.total_cmp(&cell)) {
            self.sorted.insert(index, cell);
        }
    }
}

#[inline(always)]
fn extremes_of(run: &[f64]) -> Extremes {
    // From 0 up to infinity, doubles are ordered as their bits are, and integers vectorise.
    let bits = run.iter().map(|cell| cell.to_bits());
    let (least, most) =
        bits.fold((u64::MAX, 0), |(least, most), bits| (least.min(bits), most.max(bits)));
    if most <= f64::INFINITY.to_bits() {
        return Extremes {
            least: f64::from_bits(least),
            most: f64::from_bits(most),
            has_nan: false,
        };
    }
    run.iter().copied().fold(Extremes::NONE, Extremes::with)
}
