//! The matrix, the assignment and the access scores, checked.

use super::{city::City, demand::with_slack, places::PlaceList};
use crate::{
    Error, Result,
    solver::coverage::request::{Access, Request},
};

const MAX_BANDS: usize = 256;

/// Gives the radii their slack.
pub(super) fn check(request: &mut Request, city: &City) -> Result<()> {
    if request.matrix.is_some_and(|matrix| matrix.nearest == Some(0)) {
        return Err(refuse("matrix.nearest", "is 0; it must be at least 1"));
    }
    if let Some(assignment) = &mut request.assignment {
        assignment.radius = check_radius("assignment.radius", assignment.radius)?;
    }
    let Some(access) = &mut request.access else { return Ok(()) };
    check_bands(access)?;
    if !city.stations.is_empty() {
        let fault = "has stations, which have no capacity; access needs them listed, each with one";
        return Err(refuse("city", fault));
    }
    require_capacities(PlaceList::Stations, request.stations.len(), &request.capacities)?;
    match &request.siting {
        Some(siting) if siting.candidates.is_empty() => {
            Err(refuse("siting.candidates", "is empty; access needs a capacity for each candidate"))
        }
        Some(siting) => {
            require_capacities(PlaceList::Candidates, siting.candidates.len(), &siting.capacities)
        }
        None => Ok(()),
    }
}

fn refuse(field: &str, fault: impl std::fmt::Display) -> Error {
    Error::invalid(field, format!("{field} {fault}"))
}

fn check_radius(field: &str, radius: f64) -> Result<f64> {
    match (0.0..=f64::MAX).contains(&radius) {
        true => Ok(with_slack(radius)),
        false => Err(refuse(field, format_args!("is {radius:?}; it must be finite and from 0 up"))),
    }
}

fn check_bands(Access { bands }: &mut Access) -> Result<()> {
    if !(1..=MAX_BANDS).contains(&bands.len()) {
        let fault = format!("has {}; it must have from 1 to {MAX_BANDS}", bands.len());
        return Err(refuse("access.bands", fault));
    }
    let mut last = f64::NEG_INFINITY;
    for (index, band) in bands.iter_mut().enumerate() {
        let [radius, factor] = ["radius", "factor"].map(|it| format!("access.bands[{index}].{it}"));
        if band.radius <= std::mem::replace(&mut last, band.radius) {
            return Err(refuse(&radius, format!("is {last:?}; radii must rise strictly")));
        }
        band.radius = check_radius(&radius, band.radius)?;
        if !(band.factor > 0.0 && band.factor.is_finite()) {
            let fault = format!("is {:?}; it must be finite and above 0", band.factor);
            return Err(refuse(&factor, fault));
        }
    }
    Ok(())
}

fn require_capacities(list: PlaceList, count: usize, capacities: &[f64]) -> Result<()> {
    match (0..count).find(|&number| capacities.get(number).is_none_or(|it| it.is_infinite())) {
        Some(number) => Err(list.refuse(number, "has no capacity, which access needs")),
        None => Ok(()),
    }
}
