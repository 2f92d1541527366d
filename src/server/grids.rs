//! The grids that a server is given, for requests to name.

use tracing::info;

use super::{error::ServeError, telemetry::shape_name};
use crate::{
    api::jobs::NamedGrids,
    geo::Placement,
    grid::{Cells, Grid},
};

const MAX_GRIDS: usize = 1024;
const MAX_NAME_LEN: usize = 64;
const MAX_UNIT_CHARS: usize = 256;

/// A grid that requests can use by its name, so that it need not travel with each of them.
///
/// ```
/// use gridsolve::{geo::Placement, grid::Grid, server::{NamedGrid, Server, Settings}};
///
/// # #[tokio::main]
/// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// # let mut settings = Settings::default();
/// # settings.listen = vec!["127.0.0.1:0".parse()?];
/// let land = NamedGrid::new("land", Grid::new(2, 2, vec![1_u8, 4, 255, 2])?)
///     .with_nodata(255.0)
///     .with_placement(Placement::new("EPSG:4326", [-16.0, 14.0], [0.01, 0.01]));
/// let server = Server::bind_with_grids(settings, vec![land]).await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug)]
pub struct NamedGrid {
    name: String,
    grid: Grid,
    nodata: Option<f64>,
    placement: Option<Placement>,
    unit: String,
}

impl NamedGrid {
    /// A name is 1 to 64 ASCII letters, digits, `_`, `-` and `.`. A cell that holds NaN has no data.
    pub fn new(name: impl Into<String>, grid: Grid) -> Self {
        Self { name: name.into(), grid, nodata: None, placement: None, unit: String::new() }
    }

    /// Has the cells that hold `value` count as having no data too.
    pub fn with_nodata(self, value: f64) -> Self {
        Self { nodata: Some(value), ..self }
    }

    /// Puts it on the Earth, or gives it a cell size. Requests that name it have this placement.
    pub fn with_placement(self, placement: Placement) -> Self {
        Self { placement: Some(placement), ..self }
    }

    /// Says what its numbers are, such as `min/m`. The catalog gives the first 256 characters.
    pub fn with_unit(self, unit: impl AsRef<str>) -> Self {
        Self { unit: unit.as_ref().chars().take(MAX_UNIT_CHARS).collect(), ..self }
    }
}

/// Refuses a list of names that a server cannot have.
pub(crate) fn check_names(names: &[&str]) -> Result<(), ServeError> {
    let refuse = |message| Err(ServeError::setting(message));
    if names.len() > MAX_GRIDS {
        return refuse(format!("{} named grids are past the limit of {MAX_GRIDS}", names.len()));
    }
    for (index, name) in names.iter().enumerate() {
        if !is_name(name) {
            return refuse(format!(
                "{name:?} cannot name a grid: use 1 to {MAX_NAME_LEN} ASCII letters, digits, \
                 '_', '-' and '.'"
            ));
        }
        if names[..index].contains(name) {
            return refuse(format!("two grids have the name {name:?}"));
        }
    }
    Ok(())
}

pub(crate) fn is_name(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte);
    (1..=MAX_NAME_LEN).contains(&text.len()) && text.bytes().all(is_allowed)
}

/// Checks the grids and logs each. A sparse one is expanded, unless that would pass `budget`.
pub(super) fn load(grids: Vec<NamedGrid>, budget: u64) -> Result<NamedGrids, ServeError> {
    check_names(&grids.iter().map(|named| named.name.as_str()).collect::<Vec<_>>())?;
    let mut all = NamedGrids::default();
    for NamedGrid { name, grid, nodata, placement, unit } in grids {
        let (shape, before) = (grid.shape(), all.bytes());
        let is_sparse = matches!(grid.cells(), Cells::Sparse { .. });
        if is_sparse && shape.cells() as u64 > budget.saturating_sub(before) / 8 {
            let message = format!("the grid {name:?} has {shape} cells; raise --memory-budget");
            return Err(ServeError::setting(message));
        }
        all.insert(name.clone(), grid, nodata)
            .and_then(|()| all.describe(&name, placement, unit))
            .map_err(|cause| ServeError::new(format!("cannot serve the grid {name:?}"), cause))?;
        info!(%name, shape = %shape_name(shape), bytes = all.bytes() - before, "named grid");
    }
    Ok(all)
}
