//! Lengths on open ground, and the scale at which costs become integers.

use super::numbers::{Power, exponent};
use crate::{
    Error, Result,
    grid::Shape,
    solver::{
        CellSize, Metric,
        stones::{
            request::Request,
            simplex::{ARTIFICIAL, CEILING, Point, Ruler},
        },
    },
};

#[derive(Clone, Copy)]
pub(super) struct Geometry {
    pub(super) shape: Shape,
    pub(super) metric: Metric,
    pub(super) is_squared: bool,
    pub(super) size: CellSize,
}

impl Geometry {
    pub(super) fn new(request: &Request) -> Self {
        let (shape, is_squared) = (request.stones.shape(), request.squared);
        let (mut metric, mut size) = (request.metric, request.cell_size.unwrap_or(CellSize::UNIT));
        // Along one row or column, every metric is the same.
        if shape.rows() == 1 || shape.cols() == 1 {
            let side = if shape.rows() == 1 { size.width } else { size.height };
            size = CellSize { width: side, height: side };
            metric = if is_squared { metric } else { Metric::Manhattan };
        }
        Self { shape, metric, is_squared, size }
    }

    pub(super) fn point(self, cell: usize) -> Point {
        let at = self.shape.position(cell);
        [at.row as f64, at.col as f64]
    }

    pub(super) fn sides(self) -> [f64; 2] {
        [self.size.height, self.size.width]
    }

    /// The true cost of going so many rows and columns.
    pub(super) fn cost(self, offset: Point) -> f64 {
        // A side that is not used must not set the unit.
        let [height, width] = [0, 1].map(|i| if offset[i] == 0.0 { 0.0 } else { self.sides()[i] });
        Self { size: CellSize { width, height }, ..self }.ruler().cost(offset)
    }

    pub(super) fn between(self, from: Point, to: Point) -> f64 {
        self.cost([to[0] - from[0], to[1] - from[1]])
    }

    /// The ruler of true costs.
    pub(super) fn ruler(self) -> Ruler {
        let sides = self.sides();
        match self.metric {
            Metric::Euclidean if self.is_squared => Ruler::Squared { sides },
            Metric::Euclidean => {
                // In this unit, squares neither overflow nor vanish.
                let unit = exponent(sides[0].max(sides[1])) - 1;
                let sides = sides.map(|side| Power::new(-unit).times(side));
                Ruler::Straight { sides, unit: Power::new(unit).times(1.0) }
            }
            metric => Ruler::Steps { sides, diagonal: self.size.diagonal(metric) },
        }
    }

    /// The ruler in `ticks`. It is right for every cost that is below the ceiling.
    pub(super) fn ruler_in(self, ticks: Ticks) -> Ruler {
        let scaled = |power: Power, length: f64| power.times(length).min(CEILING as f64);
        let sides = self.sides().map(|side| scaled(ticks.per_cost, side));
        match self.ruler() {
            Ruler::Steps { diagonal, .. } => {
                // Cutting the sides must not make the ruler concave.
                let diagonal = ticks.per_cost.times(diagonal).min(sides[0] + sides[1]);
                Ruler::Steps { sides, diagonal }
            }
            Ruler::Straight { .. } => Ruler::Straight { sides, unit: 1.0 },
            Ruler::Squared { sides } => Ruler::Squared {
                sides: sides.map(|side| scaled(Power::new(ticks.exponent / 2), side)),
            },
        }
    }

    /// The cost across the smallest rectangle that holds the `cells`.
    pub(super) fn span(self, cells: impl Iterator<Item = usize>) -> f64 {
        let corners = cells.map(|cell| [self.point(cell); 2]).reduce(|[low, high], [at, _]| {
            [[0, 1].map(|i| low[i].min(at[i])), [0, 1].map(|i| high[i].max(at[i]))]
        });
        corners.map_or(0.0, |[low, high]| self.between(low, high))
    }
}

/// The most that the optimum can pay for a unit. It is never more than a few times a cost that the
/// contract's error bound is relative to, so a price that is not paid costs no precision.
#[derive(Clone, Copy, Default)]
pub(super) struct Reach {
    /// At least the cost between any two sites of a region in which stones have somewhere to end.
    pub(super) travel: f64,
    /// Where the totals force some stones to be added or removed, the most that a site would pay
    /// for that, with the way there. Any dearer trade can be undone, or replaced by a move.
    pub(super) trade: f64,
}

/// The unit of integer costs.
#[derive(Clone, Copy)]
pub(super) struct Ticks {
    /// Of the ticks in a cost of 1. It is even, so that squared costs stay whole.
    exponent: i32,
    per_cost: Power,
    cost: Power,
}

impl Ticks {
    /// The finest in which `reach` is well under the artificial price.
    pub(super) fn new(reach: Reach) -> Result<Self> {
        let most = reach.travel.max(reach.trade);
        if !most.is_finite() {
            return Err(Error::OutOfRange("the cost of a unit does not fit a double".into()));
        }
        let exponent = (ARTIFICIAL.ilog2() as i32 - 2 - exponent(most)) & !1;
        Ok(Self { exponent, per_cost: Power::new(exponent), cost: Power::new(-exponent) })
    }

    /// Rounds down, and cuts at the ceiling.
    #[inline]
    pub(super) fn whole(self, cost: f64) -> i64 {
        (self.real(cost) as i64).min(CEILING)
    }

    #[inline]
    pub(super) fn real(self, cost: f64) -> f64 {
        self.per_cost.times(cost)
    }

    #[inline]
    pub(super) fn cost(self, ticks: f64) -> f64 {
        self.cost.times(ticks)
    }
}
