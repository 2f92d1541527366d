//! All that the cost of a step depends on, checked.

mod obstacles;
mod slope;
mod survey;

pub(crate) use self::{
    obstacles::Obstacles,
    slope::Relief,
    survey::{RUN, Survey},
};
use crate::{
    Error, Result,
    grid::{Grid, Shape, cell_set::CellSet},
    solver::{CellSize, Metric, coverage::Request},
};

#[derive(Clone, Debug)]
pub(crate) struct Ground {
    pub(crate) shape: Shape,
    pub(crate) metric: Metric,
    /// 1 by 1 if there are row sizes.
    pub(crate) cell_size: CellSize,
    /// Empty, or one for each row.
    pub(crate) row_sizes: Vec<CellSize>,
    pub(crate) cut_corners: bool,
    pub(crate) obstacles: Obstacles,
    /// Finite and from 0 up in every open cell.
    pub(crate) costs: Option<Grid>,
    pub(crate) relief: Option<Relief>,
    /// No step costs less than this, to rounding. It may be 0.
    least_step: f64,
}

impl Ground {
    /// Takes its parts out of `request`, whose grids have the city's shape.
    pub(crate) fn check(request: &mut Request, of_city: CellSet, survey: Survey) -> Result<Self> {
        let (shape, metric) = (request.city.shape(), request.metric);
        let cell_size = request.cell_size.unwrap_or(CellSize::UNIT).check("cell_size", metric)?;
        check_row_sizes(request)?;
        let mut obstacles = Obstacles { of_city, by_cost: CellSet::empty(shape.cells()) };
        let costs = request.costs.take();
        let least_cost = match &costs {
            Some(costs) => check_costs(costs, &mut obstacles, survey)?,
            None => 1.0,
        };
        let relief = request.slope.take().map(|slope| Relief::check(slope, &obstacles, survey));
        let relief = relief.transpose()?;
        let least_factor = relief.as_ref().map_or(1.0, |relief| relief.least_factor().min(1.0));

        let row_sizes = std::mem::take(&mut request.row_sizes);
        let shorter = |size: &CellSize| size.width.min(size.height);
        let least_length = row_sizes.iter().map(shorter).reduce(f64::min);
        let least_step = least_length.unwrap_or(shorter(&cell_size)) * (least_cost * least_factor);
        let cut_corners = request.cut_corners;
        Ok(Self {
            shape,
            metric,
            cell_size,
            row_sizes,
            cut_corners,
            obstacles,
            costs,
            relief,
            least_step,
        })
    }

    /// The size of the cells in `row`, or in the nearest row of the city.
    pub(crate) fn size_in(&self, row: usize) -> CellSize {
        self.row_sizes.get(row).or(self.row_sizes.last()).copied().unwrap_or(self.cell_size)
    }

    /// The most steps on a path of this length. One more than it allows is a margin for rounding.
    pub(crate) fn steps_within(&self, length: f64) -> f64 {
        if self.least_step > 0.0 { length / self.least_step + 1.0 } else { f64::MAX }
    }

    /// Whether every step is equally long, so that a distance is a count of steps times that.
    pub(crate) fn has_equal_steps(&self) -> bool {
        matches!(self.metric, Metric::Manhattan | Metric::Chessboard)
            && self.costs.is_none()
            && self.relief.is_none()
            && self.row_sizes.is_empty()
            && self.cell_size.is_square()
    }
}

fn check_row_sizes(request: &Request) -> Result<()> {
    let (given, rows) = (request.row_sizes.len(), request.city.shape().rows());
    let fault = match request.metric {
        _ if given == 0 => return Ok(()),
        _ if given != rows => format!("has {given} sizes, but the city has {rows} rows"),
        _ if request.cell_size.is_some() => "takes the place of cell_size, so set only one".into(),
        Metric::Chessboard => "does not go with METRIC_CHESSBOARD; use METRIC_OCTILE".into(),
        metric => {
            return request.row_sizes.iter().enumerate().try_for_each(|(row, size)| {
                size.check(format_args!("row_sizes[{row}]"), metric).map(drop)
            });
        }
    };
    Err(Error::invalid("row_sizes", format!("row_sizes {fault}")))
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
    // Any that are not +Infinity are under the city's obstacles.
    if extremes.most == f64::INFINITY {
        obstacles.by_cost = survey.not_finite(costs, extremes)?;
    }
    Ok(extremes.least.clamp(0.0, f64::MAX))
}
