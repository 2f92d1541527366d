//! The parts of the answer that are wanted.

use crate::{Error, Result, grid::CellType, solver::coverage::request::Request};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Output {
    /// Never `Bit`.
    pub(crate) distances: Option<CellType>,
    pub(crate) nearest: bool,
    /// Whether a tile has a second grid beside each of those.
    pub(crate) backup: bool,
    /// Whether a tile has these beside its distances.
    pub(crate) served: bool,
    pub(crate) access: bool,
    pub(crate) station_loads: bool,
    /// As in the request.
    pub(crate) reads_rows: bool,
    pub(crate) reads_nearest: bool,
    pub(crate) destinations_only: bool,
    pub(crate) routes: bool,
    /// Whether a station's number may be sent as a double.
    pub(crate) has_wide_numbers: bool,
}

impl Output {
    pub(super) fn check(request: &Request) -> Result<Self> {
        check_distance_type(request)?;
        if request.destinations_only {
            check_no_other_cells(request)?;
        }
        let has_distances = !request.omit_distances && !request.destinations_only;
        Ok(Self {
            distances: has_distances.then_some(request.distance_type),
            nearest: request.include_nearest,
            backup: request.include_backup,
            served: has_distances && request.assignment.is_some(),
            access: has_distances && request.access.is_some(),
            station_loads: request.include_station_loads,
            reads_rows: request.reads_rows,
            reads_nearest: request.reads_nearest,
            destinations_only: request.destinations_only,
            routes: request.include_routes && !request.destinations.is_empty(),
            has_wide_numbers: request.distance_type == CellType::Float64,
        })
    }

    /// The bytes that one cell takes in a tile's distances.
    pub(crate) fn distance_bytes(self) -> usize {
        self.distances.map_or(0, |cell_type| cell_type.row_bytes(1))
    }

    /// The bytes that one cell takes in a tile's `nearest`.
    pub(crate) fn nearest_bytes(self) -> usize {
        usize::from(self.nearest) * size_of::<i32>()
    }

    /// The bytes that one cell takes in a tile's `served` and `access`.
    pub(crate) fn catchment_bytes(self) -> usize {
        (usize::from(self.served) + usize::from(self.access)) * size_of::<f64>()
    }

    pub(crate) fn has_tiles(self) -> bool {
        self.distances.is_some() || self.nearest
    }

    /// The stations that are found for each cell.
    pub(crate) fn layers(self) -> usize {
        1 + usize::from(self.backup)
    }

    /// Whether the window's cells must tell stations apart.
    pub(crate) fn is_numbered(self) -> bool {
        self.nearest || self.station_loads || self.reads_nearest
    }
}

fn check_distance_type(request: &Request) -> Result<()> {
    let rule = match (request.distance_type, request.fractional_cause()) {
        (CellType::Bit, _) => "a bit cannot hold a distance".to_owned(),
        (cell_type, Some(cause)) if !cell_type.is_real() => {
            format!("distances are not whole {cause}, so use FLOAT32 or FLOAT64")
        }
        _ => return Ok(()),
    };
    let name = request.distance_type.name();
    Err(Error::invalid("distance_type", format!("distance_type is {name}; {rule}")))
}

fn check_no_other_cells(request: &Request) -> Result<()> {
    let options = [
        ("features", request.reads_rows),
        ("window", request.window.is_some()),
        ("include_nearest", request.include_nearest),
        ("include_station_loads", request.include_station_loads),
        ("include_backup", request.include_backup),
        ("weights", request.weights.is_some()),
        ("thresholds", !request.thresholds.is_empty()),
        ("zones", request.zones.is_some()),
        ("siting", request.siting.is_some()),
        ("assignment", request.assignment.is_some()),
        ("access", request.access.is_some()),
    ];
    match options.into_iter().find(|&(_, is_set)| is_set) {
        Some((field, _)) => Err(Error::invalid(
            field,
            format!("{field} is about other cells, so it does not go with destinations_only"),
        )),
        None => Ok(()),
    }
}
