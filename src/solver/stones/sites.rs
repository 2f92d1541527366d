//! Reading a request's *sites*: the cells that hold stones, want them or have room in `at_most`.
//! Sparse grids are read in the time of what they list, however large they are.

use std::ops::{ControlFlow, Range};

use super::request::Request;
use crate::{
    Result,
    grid::{Cell, Cells, Convert, Grid},
    solver::{Control, blocks::BLOCK},
};

/// How much of a cell's stones there is: a count or a real amount.
pub(super) trait Mass: Cell + From<u8> {
    /// Reads cells that have been checked.
    fn read(grid: &Grid, start: usize, out: &mut [Self]) -> Result<()>;
}

impl Mass for i64 {
    fn read(grid: &Grid, start: usize, out: &mut [Self]) -> Result<()> {
        grid.read_counts("stones", start, out)
    }
}

impl Mass for f64 {
    fn read(grid: &Grid, start: usize, out: &mut [Self]) -> Result<()> {
        grid.read(start, out);
        Ok(())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Site<T> {
    pub(super) cell: usize,
    pub(super) stones: T,
    pub(super) fewest: T,
    /// The largest value of `T` if there is no most.
    pub(super) most: T,
}

/// One comparison: the request's own, or a pair of its batch.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub(super) request: &'a Request,
    pub(super) stones: &'a Grid,
    pub(super) target: Option<&'a Grid>,
}

impl<'a> Comparison<'a> {
    pub(super) fn of(request: &'a Request) -> Self {
        Self { request, stones: &request.stones, target: request.target.as_ref() }
    }

    /// Gives `visit` each site, row by row, until it breaks.
    pub(super) fn visit_sites<T: Mass>(
        self,
        control: &Control,
        mut visit: impl FnMut(Site<T>) -> ControlFlow<()>,
    ) -> Result<()> {
        let Self { request, stones, target } = self;
        let grids = [Some(stones), target.or(request.at_least.as_ref()), request.at_most.as_ref()];
        let (cells, zero) = (stones.shape().cells(), T::from(0));
        let (wants_one_each, has_no_most) = (request.wants_one_each(), request.has_no_most());
        let mut values = [0, wants_one_each.into(), 0].map(|n| vec![T::from(n); cells.min(RUN)]);
        let mut open = vec![true; cells.min(RUN)];
        for run in runs(cells, grids.into_iter().flatten(), wants_one_each) {
            control.check()?;
            for (grid, values) in grids.iter().zip(&mut values) {
                grid.map_or(Ok(()), |grid| T::read(grid, run.start, &mut values[..run.len()]))?;
            }
            read_open(request, run.clone(), &mut open[..run.len()]);
            for (offset, cell) in run.enumerate() {
                let [stones, fewest, most] = values.each_ref().map(|values| values[offset]);
                if !open[offset] || (stones == zero && fewest == zero && most == zero) {
                    continue;
                }
                let most = match request.at_most {
                    Some(_) => most,
                    None if has_no_most => T::MARK,
                    None => fewest,
                };
                if visit(Site { cell, stones, fewest, most }).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// The number of sites, or `enough` if there are more.
    pub(super) fn count_sites(self, enough: usize, control: &Control) -> Result<usize> {
        let mut count = 0;
        self.visit_sites::<f64>(control, |_| {
            count += 1;
            if count < enough { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(count)
    }
}

/// The most cells in one of [`runs`].
pub(super) const RUN: usize = BLOCK / 16;

/// Runs of the `cells`, in order. Unless `all` are wanted, they may skip those that are 0 in every
/// one of the `grids`.
pub(super) fn runs<'a>(
    cells: usize,
    grids: impl Iterator<Item = &'a Grid> + Clone,
    all: bool,
) -> impl Iterator<Item = Range<usize>> {
    let is_listed = |grid: &Grid| matches!(grid.cells(), Cells::Sparse { fill: 0.0, .. });
    let skips = !all && grids.clone().all(is_listed);
    let mut next = 0;
    std::iter::from_fn(move || {
        let run = if skips {
            let listed = grids.clone().filter_map(|grid| grid.listed_in(next..cells).first());
            listed.map(|&(cell, _)| cell).min().map(|cell| cell..cell + 1)?
        } else {
            next..cells.min(next + RUN)
        };
        next = run.end;
        (!run.is_empty()).then_some(run)
    })
}

/// Gives `visit` the index and value of each cell of `grid`, except perhaps those that are 0.
pub(super) fn visit_cells(
    grid: &Grid,
    control: &Control,
    mut visit: impl FnMut(usize, f64) -> Result<()>,
) -> Result<()> {
    let cells = grid.shape().cells();
    let mut values = vec![0.0; cells.min(RUN)];
    for run in runs(cells, [grid].into_iter(), false) {
        control.check()?;
        grid.read(run.start, &mut values[..run.len()]);
        run.zip(&values).try_for_each(|(cell, &value)| visit(cell, value))?;
    }
    Ok(())
}

/// The number of cells that are not 0.
pub(super) fn count_nonzero(grid: &Grid, control: &Control) -> Result<usize> {
    if let Cells::Sparse { listed, fill } = grid.cells() {
        let filled = if *fill == 0.0 { 0 } else { grid.shape().cells() - listed.len() };
        return Ok(filled + listed.iter().filter(|&&(_, value)| value != 0.0).count());
    }
    let mut count = 0;
    visit_cells(grid, control, |_, value| {
        count += usize::from(value != 0.0);
        Ok(())
    })?;
    Ok(count)
}

/// Marks which of the `cells` are not obstacles, by `obstacles` or by an infinite cost.
pub(super) fn read_open(request: &Request, cells: Range<usize>, open: &mut [bool]) {
    #[derive(Clone, Copy)]
    struct IsZero;

    impl Convert<bool> for IsZero {
        fn convert<T: Cell>(self, cell: T) -> bool {
            cell == T::zeroed()
        }
    }

    match &request.obstacles {
        Some(obstacles) => obstacles.convert(cells.start, open, IsZero),
        None => open.fill(true),
    }
    if let Some(grid) = &request.costs {
        let mut costs = vec![0.0; open.len()];
        grid.read(cells.start, &mut costs);
        open.iter_mut().zip(costs).for_each(|(open, cost)| *open &= cost != f64::INFINITY);
    }
}
