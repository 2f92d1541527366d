//! Where on open ground a site's stones are best added or removed, and at what price.

use super::geometry::Geometry;
use crate::{
    Result,
    grid::{Cells, Grid, Position},
    solver::{
        Control,
        stones::{
            simplex::{KdTree, Point, arrange},
            sites::{RUN, runs},
        },
    },
};

/// The cells at which a site might trade instead of its own, arranged for a [`KdTree`].
pub(super) struct Offers {
    points: Vec<Point>,
    prices: Vec<f64>,
}

impl Offers {
    /// The most offers that a grid of prices makes.
    pub(super) fn most(grid: &Grid) -> usize {
        match grid.cells() {
            Cells::Sparse { listed, .. } => 5 * listed.len(),
            _ => grid.shape().cells(),
        }
    }

    pub(super) fn read(grid: &Grid, geometry: Geometry, control: &Control) -> Result<Self> {
        let shape = grid.shape();
        let mut offers = Vec::with_capacity(Self::most(grid));
        let mut offer = |cell: usize, price: f64| {
            offers.extend(price.is_finite().then(|| (geometry.point(cell), price)));
        };
        if let Cells::Sparse { listed, fill } = grid.cells() {
            // The nearest cell that has the fill is a site's own, or beside a listed one.
            for &(cell, price) in listed {
                control.check()?;
                offer(cell, price);
                let Position { row, col } = shape.position(cell);
                let beside = [
                    (row.wrapping_sub(1), col),
                    (row, col.wrapping_sub(1)),
                    (row, col + 1),
                    (row + 1, col),
                ];
                let beside = beside.map(|(row, col)| Position::new(row, col)).into_iter();
                for cell in beside
                    .filter(|&at| price > *fill && shape.contains(at))
                    .map(|at| shape.index(at))
                {
                    if grid.listed_in(cell..cell + 1).is_empty() {
                        offer(cell, *fill);
                    }
                }
            }
        } else {
            let mut prices = vec![0.0; shape.cells().min(RUN)];
            for run in runs(shape.cells(), [grid].into_iter(), true) {
                control.check()?;
                grid.read(run.start, &mut prices[..run.len()]);
                run.zip(&prices).for_each(|(cell, &price)| offer(cell, price));
            }
        }
        arrange(&mut offers, geometry.sides(), control)?;
        let (points, prices) = offers.into_iter().unzip();
        Ok(Self { points, prices })
    }
}

/// One grid of prices.
pub(super) struct Market<'a> {
    grid: &'a Grid,
    geometry: Geometry,
    offers: &'a Offers,
    tree: KdTree,
}

impl<'a> Market<'a> {
    pub(super) fn new(
        grid: &'a Grid,
        geometry: Geometry,
        offers: &'a Offers,
        control: &Control,
    ) -> Result<Self> {
        let price = |offer: usize| offers.prices[offer];
        let tree = KdTree::new(geometry.ruler(), &offers.points, price, false, control)?;
        Ok(Self { grid, geometry, offers, tree })
    }

    /// Whether any price is finite. If a listed cell's is not, an offer beside it has the fill.
    pub(super) fn is_open(&self) -> bool {
        !self.offers.points.is_empty() || self.price_at(0).is_finite()
    }

    fn price_at(&self, cell: usize) -> f64 {
        let mut price = [0.0];
        self.grid.read(cell, &mut price);
        price[0]
    }

    /// The least sum of a price and the way between `cell` and there, and the cell that has it.
    pub(super) fn best(&self, cell: usize) -> (f64, usize) {
        let (from, own) = (self.geometry.point(cell), self.price_at(cell));
        self.tree.nearest::<1>(from, own).next().map_or((own, cell), |(offer, _)| {
            let at = self.offers.points[offer];
            let cell = self.geometry.shape.index(Position::new(at[0] as usize, at[1] as usize));
            (self.offers.prices[offer] + self.geometry.between(from, at), cell)
        })
    }
}
