//! The cost of a unit between two cells of open ground.

use super::scale::Ticks;
use crate::{
    grid::Shape,
    solver::{
        CellSize, Metric,
        ground::{Ground, Map},
        stones::{
            numbers::{Power, exponent},
            request::Request,
            simplex::{CEILING, Point, UnitCost, bounding_box, offset},
            sites::Site,
        },
    },
};

#[derive(Clone, Copy)]
pub(super) struct Geometry<'a> {
    pub(super) shape: Shape,
    pub(super) is_squared: bool,
    metric: Metric,
    size: CellSize,
    /// On a map that is not flat, points are in space, and `size` is not used.
    globe: Option<&'a Map>,
}

impl<'a> Geometry<'a> {
    pub(super) fn new(request: &Request, ground: &'a Ground) -> Self {
        let (shape, globe) = (ground.shape, ground.globe());
        let size = if globe.is_some() { CellSize::UNIT } else { ground.cell_size };
        Self { shape, is_squared: request.squared, metric: ground.metric, size, globe }
    }

    pub(super) fn point(self, cell: usize) -> Point {
        let at = self.shape.position(cell);
        self.globe.map_or([at.row as f64, at.col as f64, 0.0], |globe| globe.centre(at))
    }

    /// The length of a unit along each axis.
    pub(super) fn sides(self) -> Point {
        [self.size.height, self.size.width, 1.0]
    }

    /// The true cost of going so far along each axis.
    pub(super) fn cost(self, offset: Point) -> f64 {
        // A side that is not used must not set the unit.
        let [height, width] = [0, 1].map(|i| if offset[i] == 0.0 { 0.0 } else { self.sides()[i] });
        Self { size: CellSize { width, height }, ..self }.unit_cost().of(offset)
    }

    pub(super) fn between(self, from: Point, to: Point) -> f64 {
        self.cost(offset(from, to))
    }

    /// In true costs.
    pub(super) fn unit_cost(self) -> UnitCost {
        let sides = [self.size.height, self.size.width];
        match self.metric {
            _ if self.globe.is_some() => {
                UnitCost::Geodesic { unit: 1.0, is_squared: self.is_squared }
            }
            Metric::Euclidean if self.is_squared => UnitCost::Squared { sides },
            Metric::Euclidean => {
                // In this unit, squares neither overflow nor vanish.
                let unit = exponent(sides[0].max(sides[1])) - 1;
                let sides = sides.map(|side| Power::new(-unit).times(side));
                UnitCost::Straight { sides, unit: Power::new(unit).times(1.0) }
            }
            metric => UnitCost::Steps { sides, diagonal: self.size.diagonal(metric) },
        }
    }

    /// In `ticks`. It is right for every cost that is below the ceiling.
    pub(super) fn unit_cost_in(self, ticks: Ticks) -> UnitCost {
        let (sides, ceiling) = ([self.size.height, self.size.width], CEILING as f64);
        let cut = sides.map(|side| ticks.real(side).min(ceiling));
        match self.unit_cost() {
            UnitCost::Steps { diagonal, .. } => {
                // Cutting the sides must not make the cost concave.
                UnitCost::Steps { sides: cut, diagonal: ticks.real(diagonal).min(cut[0] + cut[1]) }
            }
            UnitCost::Straight { .. } => UnitCost::Straight { sides: cut, unit: 1.0 },
            UnitCost::Squared { .. } => {
                let root = Power::new(ticks.exponent / 2);
                UnitCost::Squared { sides: sides.map(|side| root.times(side).min(ceiling.sqrt())) }
            }
            UnitCost::Geodesic { is_squared, .. } => {
                UnitCost::Geodesic { unit: ticks.real(1.0).min(ceiling * ceiling), is_squared }
            }
        }
    }

    /// The cost across the smallest box that holds the `sites`, or 0 if no stone can move.
    pub(super) fn span(self, sites: &[Site<i64>]) -> f64 {
        if !(sites.iter().any(|site| site.stones > 0) && sites.iter().any(|site| site.most > 0)) {
            return 0.0;
        }
        let [_, half] = bounding_box(sites.iter().map(|site| self.point(site.cell)));
        self.cost(half.map(|half| 2.0 * half))
    }

    /// The axis along which a cell is shorter, if a step along the other costs vastly more.
    pub(super) fn faint_axis(self) -> Option<usize> {
        let [down, across] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]].map(|step| self.cost(step));
        (down.max(across) > 1e6 * down.min(across)).then_some(usize::from(across < down))
    }
}
