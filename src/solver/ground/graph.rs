//! The whole ground as a graph, for methods that go from place to place in any order.

use super::{
    lattice::{Lattice, Spot},
    model::Ground,
    patch::{Patch, crossing_cost},
};
use crate::{
    Result,
    grid::Position,
    solver::{Control, Metric},
};

/// Its places are the cells, by index, and then under Euclid each cell's lower right corner.
pub(crate) struct Graph<'a> {
    ground: &'a Ground,
    patch: Patch<'a>,
}

fn lattice(ground: &Ground) -> Lattice {
    Lattice::around(ground.shape.rows(), ground.shape.cols(), ground.has_corners())
}

impl<'a> Graph<'a> {
    pub(crate) fn new(ground: &'a Ground, control: &Control) -> Result<Self> {
        control.check()?;
        let mut patch = Patch::new(ground, lattice(ground));
        patch.load(Position::default(), true);
        Ok(Self { ground, patch })
    }

    pub(crate) fn memory(ground: &Ground) -> usize {
        Patch::memory(ground, lattice(ground))
    }

    /// The most steps out of one place.
    pub(crate) fn steps_per_place(metric: Metric) -> usize {
        match metric {
            Metric::Manhattan => 4,
            Metric::Chessboard | Metric::Octile => 8,
            Metric::Euclidean => 16,
        }
    }

    pub(crate) fn places(&self) -> usize {
        self.ground.shape.cells() << u8::from(self.ground.has_corners())
    }

    #[inline(always)]
    fn spot(&self, place: usize) -> Spot {
        let (shape, is_corner) = (self.ground.shape, place >= self.ground.shape.cells());
        let at = shape.position(place - usize::from(is_corner) * shape.cells());
        [at.row, at.col].map(|whole| 2 * whole as isize + isize::from(is_corner))
    }

    /// A place's row and column, which are halves at a corner.
    pub(crate) fn point(&self, place: usize) -> [f64; 2] {
        self.spot(place).map(|halves| halves as f64 / 2.0)
    }

    /// Gives `visit` the place that each step from `place` leads to, and its cost. With
    /// `only_forward`, each pair of opposite steps is given from just one of its ends.
    #[inline(always)]
    pub(crate) fn visit_steps(
        &self,
        place: usize,
        only_forward: bool,
        mut visit: impl FnMut(usize, f64),
    ) {
        let (Self { ground, patch }, spot) = (self, self.spot(place));
        let (lattice, from) = (patch.lattice, patch.lattice.place(spot));
        let moved = |step: Spot| from.wrapping_add_signed(lattice.offset(step));
        let is_clear = |step: Spot| patch.half_costs[moved(step)] < f64::INFINITY;
        if ground.inside(spot).is_none() || !is_clear([0, 0]) {
            return;
        }
        if !ground.crossings.is_empty() && place < ground.shape.cells() {
            let at = ground.shape.position(place);
            if let Some(far) = ground.crossings.beyond(at).filter(|far| !only_forward || *far < at)
                && let Some(cost) = crossing_cost(ground, [at, far])
            {
                visit(ground.shape.index(far), cost);
            }
        }
        for (direction, &[down, right]) in lattice.steps().iter().enumerate() {
            let is_diagonal = down != 0 && right != 0;
            if only_forward && [down, right] < [0, 0]
                || is_diagonal && ground.metric == Metric::Manhattan
            {
                continue;
            }
            let Some([row, col]) = ground.inside([spot[0] + down, spot[1] + right]) else {
                continue;
            };
            let to = moved([down, right]);
            let cost = if lattice.has_corners {
                patch.leg_cost(from, to, direction)
            } else if is_clear([down, right])
                && (ground.cut_corners || is_clear([down, 0]) && is_clear([0, right]))
            {
                patch.step_cost(from, to, direction)
            } else {
                None
            };
            if let Some(cost) = cost {
                let cell = ground.shape.index(Position::new(row / 2, col / 2));
                visit(cell + row % 2 * ground.shape.cells(), cost);
            }
        }
    }
}
