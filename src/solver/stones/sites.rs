//! Reading a request's *sites*: the cells that hold stones, want them or have room in `at_most`.
//! Sparse grids are read in the time of what they list, however large they are.

use std::ops::{ControlFlow, Range};

use super::{request::Request, simplex::UNBOUNDED};
use crate::{
    Error, Result,
    grid::{Cell, Cells, Grid, cell_set::members},
    solver::{
        Control,
        blocks::{BLOCK, blocks, zeroed},
        ground::Ground,
    },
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

impl Site<i64> {
    /// Its stones, less the fewest that it may end with.
    pub(super) fn surplus(&self) -> i64 {
        self.stones - self.fewest
    }

    /// How many more than the fewest it may end with.
    pub(super) fn room(&self) -> i64 {
        (self.most - self.fewest).min(UNBOUNDED)
    }
}

/// One comparison: the request's own, or a pair of its batch.
#[derive(Clone, Copy)]
pub(super) struct Comparison<'a> {
    pub(super) request: &'a Request,
    pub(super) ground: &'a Ground,
    pub(super) stones: &'a Grid,
    pub(super) target: Option<&'a Grid>,
}

impl<'a> Comparison<'a> {
    pub(super) fn of(request: &'a Request, ground: &'a Ground) -> Self {
        Self { request, ground, stones: &request.stones, target: request.target.as_ref() }
    }

    /// Gives `visit` each site, row by row, until it breaks.
    fn visit_sites<T: Mass>(
        self,
        control: &Control,
        mut visit: impl FnMut(Site<T>) -> ControlFlow<()>,
    ) -> Result<()> {
        let Self { request, ground, stones, target } = self;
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
            read_open(ground, run.start, &mut open[..run.len()]);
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

    /// The sites, row by row, of which there are at most `capacity`.
    pub(super) fn sites<T: Mass>(self, capacity: usize, control: &Control) -> Result<Vec<Site<T>>> {
        let mut sites = Vec::with_capacity(capacity);
        self.visit_sites(control, |site| {
            sites.push(site);
            ControlFlow::Continue(())
        })?;
        Ok(sites)
    }

    /// The sites if the stones are sparse, and otherwise every open cell; row by row.
    pub(super) fn cells_with_potentials(self, control: &Control) -> Result<Vec<usize>> {
        if is_sparse(self.stones) {
            let mut cells = Vec::new();
            self.visit_sites::<f64>(control, |site| {
                cells.push(site.cell);
                ControlFlow::Continue(())
            })?;
            return Ok(cells);
        }
        let all = self.ground.shape.cells();
        let (mut cells, mut open) = (Vec::with_capacity(all), vec![true; all.min(BLOCK)]);
        for block in blocks(all) {
            control.check()?;
            read_open(self.ground, block.start, &mut open[..block.len()]);
            cells.extend(block.zip(&open).filter_map(|(cell, open)| open.then_some(cell)));
        }
        Ok(cells)
    }

    /// A grid in the form of the stones, in which `cells[i]` holds `potential(i)` and the rest 0.
    pub(super) fn grid_of(
        self,
        cells: &[usize],
        potential: impl Fn(usize) -> f64,
        control: &Control,
    ) -> Result<Grid> {
        let (shape, is_sparse) = (self.ground.shape, is_sparse(self.stones));
        let mut values = zeroed::<f64>(if is_sparse { cells.len() } else { shape.cells() })?;
        for (i, &cell) in cells.iter().enumerate() {
            control.check()?;
            // Adding 0 drops the sign of a zero.
            values[if is_sparse { i } else { cell }] = potential(i) + 0.0;
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Error::OutOfRange("a potential does not fit a double".into()));
        }
        if !is_sparse {
            return Ok(Grid::new(shape.rows(), shape.cols(), values)?);
        }
        let listed = cells.iter().map(|&cell| shape.position(cell)).zip(values);
        Ok(Grid::sparse(shape.rows(), shape.cols(), 0.0, listed)?)
    }

    /// The potentials and the target potentials, where a cell has one `potential` for both.
    pub(super) fn same_potentials(
        self,
        potential: impl Fn(usize) -> f64,
        control: &Control,
    ) -> Result<[Option<Grid>; 2]> {
        let cells = self.cells_with_potentials(control)?;
        let grid = self.grid_of(&cells, |i| potential(cells[i]), control)?;
        Ok([Some(grid.clone()), Some(grid)])
    }
}

pub(super) fn is_sparse(grid: &Grid) -> bool {
    matches!(grid.cells(), Cells::Sparse { .. })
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

/// Marks which of the cells from `start` on are not obstacles.
pub(super) fn read_open(ground: &Ground, start: usize, open: &mut [bool]) {
    open.fill(true);
    if !ground.obstacles.is_empty() {
        let mut words = Vec::new();
        ground.obstacles.read(start..start + open.len(), &mut words);
        members(0, &words).for_each(|cell| open[cell] = false);
    }
}
