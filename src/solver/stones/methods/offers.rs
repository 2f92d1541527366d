//! Where on open ground a cell's stones are best added or removed, and at what price.

use super::{geometry::Geometry, model::Price};
use crate::{
    Result,
    grid::{Cells, Grid, Position},
    solver::{
        Control,
        ground::Ground,
        stones::{
            simplex::{KdTree, arrange},
            sites::{RUN, runs},
        },
    },
};

/// One grid of prices.
pub(super) struct Offers<'a> {
    grid: &'a Grid,
    geometry: Geometry<'a>,
    /// The cells at which a site might trade instead of its own, in the order of the tree.
    cells: Vec<usize>,
    /// Weighted by each price's part above the least.
    tree: KdTree,
    pub(super) least: f64,
}

impl<'a> Offers<'a> {
    /// The most offers that a grid of prices makes.
    pub(super) fn most(grid: &Grid) -> usize {
        match grid.cells() {
            Cells::Sparse { listed, .. } => 5 * listed.len(),
            _ => grid.shape().cells(),
        }
    }

    pub(super) fn read(
        grid: &'a Grid,
        ground: &Ground,
        geometry: Geometry<'a>,
        control: &Control,
    ) -> Result<Self> {
        let (shape, mut least) = (grid.shape(), f64::INFINITY);
        let mut offers = Vec::with_capacity(Self::most(grid));
        let mut offer = |cell: usize, price: f64| {
            if price.is_finite() && !ground.obstacles.contains(cell) {
                offers.push((geometry.point(cell), (cell, price)));
            }
        };
        if let &Cells::Sparse { ref listed, fill } = grid.cells() {
            least = if listed.len() < shape.cells() { fill } else { least };
            // The nearest cell that has the fill is a site's own, or beside a listed one.
            for &(cell, price) in listed {
                control.check()?;
                offer(cell, price);
                let beside = neighbours(ground, shape.position(cell)).filter(|_| price > fill);
                let unlisted = beside.filter(|&cell| grid.listed_in(cell..cell + 1).is_empty());
                unlisted.for_each(|cell| offer(cell, fill));
            }
        } else {
            let mut prices = vec![0.0; shape.cells().min(RUN)];
            for run in runs(shape.cells(), [grid].into_iter(), true) {
                control.check()?;
                grid.read(run.start, &mut prices[..run.len()]);
                run.zip(&prices).for_each(|(cell, &price)| offer(cell, price));
            }
        }
        let least = offers.iter().map(|&(_, (_, price))| price).fold(least, f64::min);
        arrange(&mut offers, geometry.sides(), control)?;
        let points: Vec<_> = offers.iter().map(|offer| offer.0).collect();
        let above_least = |offer: usize| offers[offer].1.1 - least;
        let tree = KdTree::new(geometry.unit_cost(), &points, above_least, false, control)?;
        drop(points);
        let cells = offers.iter().map(|&(_, (cell, _))| cell).collect();
        Ok(Self { grid, geometry, cells, tree, least })
    }

    fn price_at(&self, cell: usize) -> f64 {
        let mut price = [0.0];
        self.grid.read(cell, &mut price);
        price[0]
    }

    /// The least sum of a price and the way between `cell` and there.
    pub(super) fn best(&self, cell: usize) -> Price {
        if self.least.is_infinite() {
            return Price::NONE;
        }
        let from = self.geometry.point(cell);
        let better = self.tree.nearest::<1>(from, self.price_at(cell) - self.least).next();
        let cell = better.map_or(cell, |(offer, _)| self.cells[offer]);
        let (price, way) =
            (self.price_at(cell), self.geometry.between(from, self.geometry.point(cell)));
        Price { total: price + way, above_least: price - self.least + way, cell }
    }
}

/// The cells that share a side with the one `at`.
fn neighbours(ground: &Ground, Position { row, col }: Position) -> impl Iterator<Item = usize> {
    let (shape, cols) = (ground.shape, ground.shape.cols());
    let [left, right] = match ground.wraps() {
        true => [(col + cols - 1) % cols, (col + 1) % cols],
        false => [col.wrapping_sub(1), col + 1],
    };
    let beside = [(row.wrapping_sub(1), col), (row, left), (row, right), (row + 1, col)];
    let beside = beside.into_iter().map(|(row, col)| Position::new(row, col));
    beside.filter(move |&at| shape.contains(at)).map(move |at| shape.index(at))
}
