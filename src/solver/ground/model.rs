//! All that the cost of a step depends on: as a request gives it, and checked.

use super::{
    changes::{Change, Overlay},
    land_cover::{Cover, LandCover},
    lattice::{Lattice, Spot, Stretch},
    lengths::Lengths,
    map::{Crossings, Map},
    obstacles::Obstacles,
    slope::{Mode, Relief, Slope},
    survey::Survey,
};
use crate::{
    Error, Result,
    grid::{Grid, Position, Shape, cell_set::CellSet},
    solver::{CellSize, Metric},
};

/// The fields of a request that make its ground.
pub(crate) struct Parts {
    pub(crate) shape: Shape,
    pub(crate) metric: Metric,
    pub(crate) cut_corners: bool,
    pub(crate) obstacles: CellSet,
    pub(crate) costs: Option<Grid>,
    pub(crate) land_cover: Option<LandCover>,
    pub(crate) slope: Option<Slope>,
    pub(crate) changes: Vec<Change>,
    pub(crate) cell_size: Option<CellSize>,
    pub(crate) row_sizes: Vec<CellSize>,
    /// Of no account beside either kind of size.
    pub(crate) map: Option<Map>,
}

impl Parts {
    /// Open ground, with cells of 1 by 1.
    pub(crate) fn new(shape: Shape, metric: Metric) -> Self {
        Self {
            shape,
            metric,
            cut_corners: false,
            obstacles: CellSet::empty(shape.cells()),
            costs: None,
            land_cover: None,
            slope: None,
            changes: Vec::new(),
            cell_size: None,
            row_sizes: Vec::new(),
            map: None,
        }
    }

    /// Checks what it can without reading a cell.
    fn check_fields(&self) -> Result<()> {
        let slope = self.slope.as_ref();
        let grids = [
            ("costs", self.costs.as_ref()),
            ("land_cover.classes", self.land_cover.as_ref().map(|cover| &cover.classes)),
            ("slope.elevations", slope.map(|slope| &slope.elevations)),
            ("slope.exempt", slope.and_then(|slope| slope.exempt.as_ref())),
        ];
        for (field, grid) in grids {
            grid.map(|grid| grid.check_shape(field, "the main grid", self.shape)).transpose()?;
        }
        let has_lengths =
            self.cell_size.is_some() || !self.row_sizes.is_empty() || self.map.is_some();
        let fault = match self.land_cover {
            Some(_) if self.costs.is_some() => "takes the place of costs, so set only one",
            Some(_) if !has_lengths => "needs a placement or a cell_size, in metres",
            _ => return Ok(()),
        };
        Err(Error::invalid("land_cover", format!("land_cover {fault}")))
    }
}

/// The cost of each cell for a unit of length, before changes: finite and from 0 up if it is open.
#[derive(Clone, Debug)]
pub(super) enum Costs {
    Even,
    ByCell(Grid),
    ByClass(Cover),
}

/// Clones share all that is large.
#[derive(Clone, Debug)]
pub(crate) struct Ground {
    pub(crate) shape: Shape,
    pub(crate) metric: Metric,
    /// 1 by 1 unless all cells have one size.
    pub(crate) cell_size: CellSize,
    pub(crate) cut_corners: bool,
    pub(crate) obstacles: Obstacles,
    pub(super) costs: Costs,
    pub(crate) relief: Option<Relief>,
    /// Where the grid does not wrap, but the Earth's edge in it does.
    pub(crate) crossings: Crossings,
    lengths: Lengths,
    wraps: bool,
    is_open: bool,
    /// No move of one cell costs less than this, to rounding. It may be 0.
    least_step: f64,
}

impl Ground {
    pub(crate) fn new(parts: Parts, survey: Survey) -> Result<Self> {
        parts.check_fields()?;
        let Parts { shape, metric, cut_corners, costs, land_cover, slope, changes, .. } = parts;
        let lengths = Lengths::check(parts.cell_size, parts.row_sizes, parts.map, shape, metric)?;
        let (cell_size, wraps, off_earth, crossings) = match &lengths {
            Lengths::Even(size) => (*size, false, [].into(), Crossings::default()),
            Lengths::ByRow(_) => (CellSize::UNIT, false, [].into(), Crossings::default()),
            Lengths::Curved(map) => (CellSize::UNIT, map.wraps(), map.off_earth(), map.crossings()),
        };
        let is_open = parts.obstacles.is_empty()
            && (costs.is_none() && land_cover.is_none() && slope.is_none() && changes.is_empty())
            && !matches!(lengths, Lengths::ByRow(_));

        let mut obstacles = Obstacles::new(parts.obstacles, off_earth);
        let (costs, least_cost) = match (costs, land_cover) {
            (Some(costs), _) => {
                let least_cost = check_costs(&costs, &mut obstacles, survey)?;
                (Costs::ByCell(costs), least_cost)
            }
            (None, Some(land_cover)) => {
                let (cover, closed) = Cover::check(land_cover, slope.is_some(), survey)?;
                obstacles.add(closed, ", since its land cover has no speed");
                let least_cost = cover.least_cost;
                (Costs::ByClass(cover), least_cost)
            }
            (None, None) => (Costs::Even, 1.0),
        };
        let relief = slope.map(|slope| Relief::check(slope, &mut obstacles, survey)).transpose()?;
        let speeds = if let Costs::ByClass(cover) = &costs { Some(&*cover.speeds) } else { None };
        obstacles.changes = Overlay::check(&changes, shape, speeds, survey.control)?;

        let least_factor = relief.as_ref().map_or(1.0, |relief| {
            let other = if speeds.is_some() { Mode::Bicycling(0.0) } else { Mode::Exempt };
            relief.least_factor_in(Mode::Walking).min(relief.least_factor_in(other))
        });
        let least_cost = obstacles.changes.least_cost(least_cost) * least_factor;
        Ok(Self {
            shape,
            metric,
            cell_size,
            cut_corners,
            obstacles,
            costs,
            relief,
            crossings,
            least_step: lengths.least_side() * least_cost,
            lengths,
            wraps,
            is_open,
        })
    }

    /// The same ground, with travel the other way.
    pub(crate) fn reversed(&self) -> Self {
        let mut reversed = self.clone();
        reversed.relief.iter_mut().for_each(|relief| relief.toward_stations ^= true);
        reversed
    }

    /// Whether it has no costs, land cover, changes, row sizes or slope, and no obstacles but the
    /// cells that are off the Earth.
    pub(crate) fn is_open(&self) -> bool {
        self.is_open
    }

    /// Its map, unless that is flat.
    pub(crate) fn globe(&self) -> Option<&Map> {
        if let Lengths::Curved(map) = &self.lengths { Some(map) } else { None }
    }

    /// Whether its left and right edges join.
    pub(crate) fn wraps(&self) -> bool {
        self.wraps
    }

    pub(crate) fn has_one_size(&self) -> bool {
        matches!(self.lengths, Lengths::Even(_))
    }

    /// Whether paths go by legs between centres and corners.
    pub(crate) fn has_corners(&self) -> bool {
        self.metric == Metric::Euclidean
    }

    /// Whether every step is equally long, so that a distance is a count of steps times that.
    pub(crate) fn has_equal_steps(&self) -> bool {
        matches!(self.metric, Metric::Manhattan | Metric::Chessboard)
            && matches!(self.costs, Costs::Even)
            && self.obstacles.changes.runs().is_empty()
            && self.relief.is_none()
            && self.has_one_size()
            && self.cell_size.is_square()
    }

    pub(crate) fn size_at(&self, at: Position) -> CellSize {
        self.lengths.size_at(at)
    }

    /// The most rows or columns that a path of this length spans, with one more for rounding.
    pub(crate) fn steps_within(&self, length: f64) -> f64 {
        if self.least_step > 0.0 { length / self.least_step + 1.0 } else { f64::MAX }
    }

    /// What follows "stands on an obstacle" in a sentence about `at`: nothing, or ", since ...".
    pub(crate) fn why_closed(&self, at: Position) -> &'static str {
        self.obstacles.cause(self.shape.index(at)).unwrap_or_default()
    }

    /// The memory that it costs a call, beyond the request's grids and map.
    pub(crate) fn bytes(&self) -> usize {
        self.obstacles.bytes()
    }

    /// The cells of `lattice` and its rim, where the first cell inside the rim is `origin`.
    #[inline(always)]
    pub(crate) fn stretches(
        &self,
        lattice: Lattice,
        origin: Position,
    ) -> impl Iterator<Item = Stretch> + use<> {
        lattice.stretches(origin, self.shape, self.wraps)
    }

    /// A spot that is at most a step outside, as it is inside the grid, unless it is no place. Paths
    /// gain nothing by the corners on the grid's edge, so those are none.
    #[inline(always)]
    pub(crate) fn inside(&self, [row, mut col]: Spot) -> Option<[usize; 2]> {
        let [rows, cols] = [self.shape.rows(), self.shape.cols()].map(|side| 2 * side as isize);
        if self.wraps {
            col += cols * (isize::from(col < 0) - isize::from(col >= cols));
        }
        let is_inside =
            (0..rows - 1).contains(&row) && (self.wraps || (0..cols - 1).contains(&col));
        is_inside.then_some([row as usize, col as usize])
    }
}

/// Adds the cells of infinite cost to `obstacles`, and gives a finite bound below the other costs.
fn check_costs(costs: &Grid, obstacles: &mut Obstacles, survey: Survey) -> Result<f64> {
    let extremes = survey.extremes(costs)?;
    if extremes.has_nan || extremes.least < 0.0 {
        let bad = survey.cells_where(costs, |cost| cost < 0.0 || cost.is_nan())?;
        if let Some(cell) = obstacles.first_among(&bad, false, survey.control)? {
            let rule = "costs start at 0, and +Infinity makes an obstacle";
            return Err(costs.bad_cell("costs", cell, rule));
        }
    }
    // Any that are not +Infinity are under other obstacles.
    if extremes.most == f64::INFINITY {
        obstacles.add(survey.not_finite(costs, extremes)?, ", since its cost is infinite");
    }
    Ok(extremes.least.clamp(0.0, f64::MAX))
}
