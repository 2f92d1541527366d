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
