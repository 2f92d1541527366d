//! Refuses the fields of the contract that this build does not have, which would change the answer.

use crate::{Error, Result, api::v1};

pub(super) fn in_coverage(message: &v1::ComputeCoverageRequest) -> Result<()> {
    let siting = message.siting.as_ref();
    let slope = message.slope.iter().flat_map(|slope| [&slope.elevations, &slope.exempt]);
    let grids = [&message.city, &message.costs, &message.weights, &message.zones];
    let mut stations = message.stations.iter().chain(siting.iter().flat_map(|it| &it.candidates));
    refuse([
        ("lats", grids.into_iter().chain(slope).flatten().any(has_lats)),
        ("capacity", stations.clone().any(|station| station.capacity.is_some())),
        ("stations", stations.any(|at| at.lat.or(at.lon).is_some())),
        ("destinations", message.destinations.iter().any(|at| at.lat.or(at.lon).is_some())),
        ("placement", message.placement.is_some()),
        ("land_cover", message.land_cover.is_some()),
        ("changes", !message.changes.is_empty()),
        ("skip_misplaced", message.skip_misplaced),
        ("features", message.features.is_some()),
        ("list_grids", message.list_grids),
        ("matrix", message.matrix.is_some()),
        ("destinations_only", message.destinations_only),
        ("assignment", message.assignment.is_some()),
        ("access", message.access.is_some()),
        ("siting.share", siting.is_some_and(|siting| siting.share.is_some())),
    ])
}

pub(super) fn in_stones(message: &v1::SpreadStonesRequest) -> Result<()> {
    let batch = message.batch.iter().flat_map(|batch| batch.stones.iter().chain(&batch.targets));
    let grids =
        [&message.stones, &message.target, &message.at_least, &message.at_most, &message.obstacles];
    refuse([
        ("lats", grids.into_iter().flatten().chain(batch).any(has_lats)),
        ("placement", message.placement.is_some()),
        ("land_cover", message.land_cover.is_some()),
        ("changes", !message.changes.is_empty()),
    ])
}

fn has_lats(grid: &v1::Grid) -> bool {
    grid.sparse.as_ref().is_some_and(|cells| !cells.lats.is_empty() || !cells.lons.is_empty())
}

fn refuse<const N: usize>(fields: [(&str, bool); N]) -> Result<()> {
    match fields.into_iter().find(|&(_, is_set)| is_set) {
        Some((field, _)) => {
            Err(Error::invalid(field, format!("this server does not have {field}")))
        }
        None => Ok(()),
    }
}
