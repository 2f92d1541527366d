//! Two-step floating catchment scores (Luo and Wang 2003), with bands (Luo and Qi 2009).

use super::{
    clients::Clients,
    cover::{self, Cover},
    growth::Growth,
    set_maker::{Catchments, Source},
    sets::CoverSet,
};
use crate::{
    Error, Result,
    solver::{
        Control,
        blocks::zeroed,
        coverage::{problem::Problem, request::AccessBand},
    },
};

/// The catchments that are held at a time: so many for each thread, and at least the second.
const BATCH: (usize, usize) = (16, 64);
/// The progress for each cell of the city, where a search of it counts 8.
const WORK_PER_CELL: u64 = 64;

/// The answer to `access`.
pub(crate) struct Scores {
    /// For the whole city, with 0 on obstacles.
    pub(crate) of_cells: Vec<f64>,
    /// By station.
    pub(crate) ratios: Vec<f64>,
}

fn bands(problem: &Problem) -> &[AccessBand] {
    problem.access.as_ref().map_or(&[], |access| &access.bands)
}

pub(super) fn work(problem: &Problem) -> u64 {
    bands(problem).last().map_or(0, |_| WORK_PER_CELL * problem.shape().cells() as u64)
}

pub(super) fn memory(problem: &Problem) -> u64 {
    bands(problem).last().map_or(0, |_| {
        let (cells, stations) = (problem.shape().cells(), problem.station_count());
        cover::memory(problem, stations) + 8 * (2 * cells + stations) as u64
    })
}

/// Every station has a capacity.
pub(crate) fn score(problem: &Problem, control: &Control) -> Result<Scores> {
    let bands = bands(problem);
    let clients = Clients::find(problem, control, |_, _| true)?;
    let radius = bands.last().map_or(0.0, |band| band.radius);
    let has_distances = bands.len() > 1;
    let catchments = &Catchments::new(problem, &clients, radius, has_distances, control)?;
    let band = |distance: f64| bands.partition_point(|band| band.radius < distance);
    let factors = |set: CoverSet| set.map_costs(|_, distance| bands[band(distance)].factor);
    // With one band, the sets have no costs.
    let factor = |cost: f64| if has_distances { cost } else { bands[0].factor };

    let (stations, growth) = (Source::stations(problem), Growth::new(control));
    let (mut scores, mut ratios) = (zeroed::<f64>(clients.cells.len())?, Vec::new());
    ratios.reserve_exact(stations.len());
    let units = work(problem) / stations.len().max(1) as u64;
    for sources in stations.chunks(BATCH.1.max(BATCH.0 * rayon::current_num_threads())) {
        let units = units * sources.len() as u64;
        let cover = Cover { catchments, sources, limit: None, units, growth: &growth };
        for set in cover.sets(factors, control)? {
            control.check()?;
            let mut demand = 0.0;
            set.for_each(&clients.weights, |_, weight, cost| demand += weight * factor(cost));
            let ratio = if demand > 0.0 { problem.capacity(ratios.len()) / demand } else { 0.0 };
            if !(demand.is_finite() && ratio.is_finite()) {
                return Err(too_large());
            }
            set.update(&mut scores, set.span(), |score, cost| *score += ratio * factor(cost));
            ratios.push(ratio);
        }
        growth.clear();
    }
    control.advance(work(problem) - units * stations.len() as u64);

    if !scores.iter().all(|score| score.is_finite()) {
        return Err(too_large());
    }
    let mut of_cells = zeroed(problem.shape().cells())?;
    clients.cells.iter().zip(scores).for_each(|(&cell, score)| of_cells[cell as usize] = score);
    Ok(Scores { of_cells, ratios })
}

fn too_large() -> Error {
    let remedy = "use smaller capacities, or weights and factors nearer to 1";
    Error::OutOfRange(format!("the access scores do not fit a double; {remedy}"))
}
