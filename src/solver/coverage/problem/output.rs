//! The parts of the answer that are wanted.

use crate::{Error, Result, grid::CellType, solver::coverage::request::Request};

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Output {
    /// Never `Bit`.
    pub(crate) distances: Option<CellType>,
    pub(crate) nearest: bool,
    /// Whether a tile has a second grid beside each of those.
    pub(crate) backup: bool,
    pub(crate) station_loads: bool,
    pub(crate) routes: bool,
    /// Whether a station's number may be sent as a double.
    pub(crate) has_wide_numbers: bool,
}

impl Output {
    pub(super) fn check(request: &Request) -> Result<Self> {
        let rule = match request.distance_type {
            CellType::Bit => "a bit cannot hold a distance",
            cell_type if cell_type.is_real() || request.has_whole_distances() => {
                return Ok(Self {
                    distances: (!request.omit_distances).then_some(cell_type),
                    nearest: request.include_nearest,
                    backup: request.include_backup,
                    station_loads: request.include_station_loads,
                    routes: request.include_routes && !request.destinations.is_empty(),
                    has_wide_numbers: cell_type == CellType::Float64,
                });
            }
            _ if request.has_delays()
                || request.slope.is_some()
                || !request.row_sizes.is_empty() =>
            {
                "distances are not whole with row_sizes, slope or delays, so use FLOAT32 or FLOAT64"
            }
            _ => {
                "distances are whole only under Manhattan or chessboard with neither costs nor cell_size, so use FLOAT32 or FLOAT64"
            }
        };
        let name = request.distance_type.name();
        Err(Error::invalid("distance_type", format!("distance_type is {name}; {rule}")))
    }

    /// The bytes that one cell takes in a tile's distances.
    pub(crate) fn distance_bytes(self) -> usize {
        self.distances.map_or(0, |cell_type| cell_type.row_bytes(1))
    }

    /// The bytes that one cell takes in a tile's `nearest`.
    pub(crate) fn nearest_bytes(self) -> usize {
        usize::from(self.nearest) * size_of::<i32>()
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
        self.nearest || self.station_loads
    }
}
