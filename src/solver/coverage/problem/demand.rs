//! The weights, thresholds and zones, checked.

use std::ops::Range;

use crate::{
    Error, Result,
    grid::{Cells, Grid, Shape, Window},
    solver::{
        Limit, Limits,
        blocks::sort_by_key,
        coverage::request::Request,
        ground::{RUN, Survey},
    },
};

const MAX_THRESHOLDS: usize = 256;

/// How far a threshold or a radius reaches, so that fifty steps of 1.2 are within 60.
pub(crate) fn with_slack(distance: f64) -> f64 {
    (distance.abs() * (1.0 + 1e-12)).min(f64::MAX)
}

/// What demand is counted from.
#[derive(Clone, Debug)]
pub(crate) struct Population {
    /// Finite and from 0 up.
    pub(crate) weights: Option<Grid>,
    /// With their slack.
    pub(crate) thresholds: Vec<f64>,
    /// Whole numbers throughout the window.
    pub(crate) zones: Option<Grid>,
    /// The zones that have a cell in the window, rising.
    pub(crate) zone_numbers: Vec<i64>,
}

impl Population {
    /// Takes its parts out of `request`. `None` if no demand is to be reported.
    pub(super) fn check(
        request: &mut Request,
        window: &Window,
        survey: Survey,
    ) -> Result<Option<Self>> {
        let (weights, zones) = (request.weights.take(), request.zones.take());
        let thresholds = check_thresholds(&request.thresholds)?;
        if let Some(weights) = &weights {
            let extremes = survey.extremes(weights)?;
            if !extremes.are_finite() || extremes.least < 0.0 {
                let bad =
                    survey.cells_where(weights, |weight| !(0.0..=f64::MAX).contains(&weight))?;
                let cell = bad.next(0, true).unwrap_or_default();
                return Err(weights.bad_cell("weights", cell, "weights are finite and start at 0"));
            }
        }
        let zone_numbers = match &zones {
            Some(zones) => list_zones(zones, window, request.limits, survey)?,
            None => Vec::new(),
        };
        let is_wanted = weights.is_some()
            || zones.is_some()
            || !thresholds.is_empty()
            || request.include_backup
            || request.siting.is_some()
            || request.assignment.is_some()
            || request.access.is_some();
        Ok(is_wanted.then_some(Self { weights, thresholds, zones, zone_numbers }))
    }

    /// Where a cell's zone is among `zone_numbers`, unless it is in none.
    #[inline(always)]
    pub(crate) fn zone_index(&self, zone: i64) -> Option<usize> {
        self.zone_numbers.binary_search(&zone).ok()
    }
}

fn check_thresholds(thresholds: &[f64]) -> Result<Vec<f64>> {
    if thresholds.len() > MAX_THRESHOLDS {
        let message = format!("thresholds has {}; the most is {MAX_THRESHOLDS}", thresholds.len());
        return Err(Error::invalid("thresholds", message));
    }
    let check = |(index, &threshold): (usize, &f64)| {
        let rule = if !(0.0..=f64::MAX).contains(&threshold) {
            "thresholds are finite and start at 0"
        } else if index > 0 && threshold <= thresholds[index - 1] {
            "thresholds must rise strictly"
        } else {
            return Ok(with_slack(threshold));
        };
        Err(Error::invalid("thresholds", format!("thresholds[{index}] is {threshold:?}; {rule}")))
    };
    thresholds.iter().enumerate().map(check).collect()
}

/// In time that follows the window's cells, or a sparse grid's listed ones.
fn list_zones(zones: &Grid, window: &Window, limits: Limits, survey: Survey) -> Result<Vec<i64>> {
    let (mut found, mut run, mut room) = (Vec::new(), Vec::new(), 2 * RUN);
    let distinct = |found: &mut Vec<i64>| {
        sort_by_key(found, |&zone| zone, survey.control)?;
        found.dedup();
        limits.check(Limit::Zones, found.len() as u64)
    };
    let mut look = |start: usize, len: usize| {
        survey.control.check()?;
        run.resize(len, 0);
        zones.read_whole("zones", start, &mut run)?;
        if found.len() + len > room {
            distinct(&mut found)?;
            if found.len() > room / 2 {
                // The old list and the new are both held for a moment.
                survey.control.reserve((2 * room * size_of::<i64>()) as u64)?;
                room *= 2;
            }
            found.reserve_exact(room - found.len());
        }
        found.extend(run.chunk_by(|a, b| a == b).map(|same| same[0]).filter(|&zone| zone >= 0));
        Ok::<_, Error>(())
    };
    let shape = zones.shape();
    if let Cells::Sparse { listed, .. } = zones.cells() {
        let inside = listed.iter().map(|cell| cell.0);
        let inside = inside.filter(|&cell| window.contains(shape.position(cell)));
        inside.clone().try_for_each(|cell| look(cell, 1))?;
        // The first cell that is not listed has the fill.
        let mut inside = inside.peekable();
        let mut cells = runs(shape, window, 1).map(|run| run.start);
        cells
            .find(|cell| inside.next_if_eq(cell).is_none())
            .map_or(Ok(()), |cell| look(cell, 1))?;
    } else {
        runs(shape, window, RUN).try_for_each(|run| look(run.start, run.len()))?;
    }
    distinct(&mut found)?;
    found.shrink_to_fit();
    Ok(found)
}

/// The window's cells in order, in runs of at most `most`.
pub(crate) fn runs(
    city: Shape,
    window: &Window,
    most: usize,
) -> impl Iterator<Item = Range<usize>> {
    let Window { rows, cols } = window.clone();
    rows.flat_map(move |row| {
        let (first, end) = (row * city.cols(), cols.end);
        cols.clone().step_by(most).map(move |col| first + col..first + end.min(col + most))
    })
}
