//! What a named grid learns once, so that no call has to scan it.

use fearless_simd::Level;

use super::city::classes;
use crate::solver::ground::Survey;
use crate::{
    Result,
    grid::{
        Grid,
        cell_set::CellSet,
        facts::{Facts, RecentSets},
    },
    solver::{Control, Metric, coverage::tuning::Tuning},
};

/// `grid` with all that checking a coverage request asks of it, whatever field it comes to fill.
/// A cell that holds `nodata` or NaN has no data.
pub(crate) fn learn(grid: Grid, nodata: f64) -> Result<Grid> {
    let survey = Survey { level: Level::new(), control: &Control::new() };
    let (as_heights, as_city) =
        (grid.clone().with_gaps(nodata, f64::NAN), grid.clone().with_gaps(nodata, 0.0));
    let extremes = survey.extremes(&as_heights)?;
    let not_finite = survey.not_finite(&as_heights, extremes)?.shared();
    let most_listed = Tuning::default().most_listed(grid.shape(), Metric::Manhattan);
    let classes = classes(&as_city, most_listed, survey.level, survey.control).ok();
    let classes = classes.map(|sets| sets.map(CellSet::shared));
    let (values, sets) = (survey.values(&as_heights)?, RecentSets::default());
    Ok(grid.with_facts(Facts { extremes, not_finite, classes, values, sets }))
}
