//! Where a request lies: its placement, and the cells of all that it gives by latitude and
//! longitude. Coverage and stones share this step.

mod changes;
mod sparse;

use std::sync::{Arc, LazyLock};

use tonic::Status;

use super::{
    context::{Context, missing},
    placed::Placed,
};
use crate::{
    Error, Result,
    api::v1,
    geo::{self, LatLon, Placement},
    grid::{Position, Shape},
    solver::{CellSize, Control, ground},
};

/// What [`Job::cells_to_check`](super::Job::cells_to_check) counts for a placement or a change,
/// which may take milliseconds.
const CELLS_PER_MAP: u64 = 1 << 20;

/// Its cells are centred on the millionths of a degree.
static WHOLE_EARTH: LazyLock<Result<(Shape, Arc<Placed>)>> = LazyLock::new(|| {
    let shape = Shape::new(180_000_001, 360_000_000)?;
    let placement = Placement::new("EPSG:4326", [-180.000_000_5, 90.000_000_5], [1e-6; 2]);
    Ok((shape, Placed::new(placement, shape)?.measured(&Control::new())?.into()))
});

/// The fields of a request that say where it lies.
pub(super) struct Placing<'a> {
    pub(super) placement: Option<v1::Placement>,
    /// Whether `cell_size` or `row_sizes` is set.
    pub(super) has_sizes: bool,
    pub(super) skip_misplaced: bool,
    /// Each grid with its field, the main one first.
    pub(super) grids: &'a [(&'a str, Option<&'a v1::Grid>)],
    /// Whether a named grid in this field brings its placement.
    pub(super) placed_by: fn(&str) -> bool,
    /// Whether the map is the whole Earth if nothing gives a shape or a placement.
    pub(super) whole_earth: bool,
}

/// Finds a request's places on its grid, and an answer's cells on the Earth. Clones are cheap.
#[derive(Clone, Debug)]
pub(super) struct Locator {
    shape: Option<Shape>,
    placed: Option<Arc<Placed>>,
    has_sizes: bool,
    skip_misplaced: bool,
    skipped: u64,
}

impl Locator {
    /// The work of locating, as cells to check.
    pub(super) fn work(placement: Option<&v1::Placement>, changes: &[v1::Change]) -> u64 {
        let is_map = placement.is_some_and(|placement| !placement.crs.is_empty());
        if is_map || !changes.is_empty() { CELLS_PER_MAP } else { 0 }
    }

    pub(super) fn new(
        context: &Context,
        placing: Placing<'_>,
        control: &Control,
    ) -> Result<Self, Status> {
        let Placing { placement, has_sizes, skip_misplaced, grids, placed_by, whole_earth } =
            placing;
        let (mut main, mut named) = (None, Vec::new());
        for (field, grid) in grids.iter().filter_map(|&(field, grid)| Some((field, grid?))) {
            let Some(shape) = context.shape(field, grid)? else { continue };
            let (main_field, main_shape) = *main.get_or_insert((field, shape));
            if shape != main_shape {
                let message = format!("{field} is {shape}, but {main_field} is {main_shape}");
                return Err(Error::invalid(field, message).into());
            }
            named.extend(context.grids.placed(&grid.name).map(|placed| (field, placed)));
        }
        let (shape, placed) = match (main.map(|(_, shape)| shape), placement.map(Placement::from)) {
            (Some(shape), Some(placement)) => {
                let placed = match named.iter().find(|(_, known)| known.placement == placement) {
                    Some(&(_, known)) => known.clone(),
                    None if has_sizes => Placed::new(placement, shape)?.into(),
                    None => Placed::new(placement, shape)?.measured(control)?.into(),
                };
                (Some(shape), Some(placed))
            }
            (Some(shape), None) => {
                named.retain(|(field, _)| !has_sizes && placed_by(field));
                (Some(shape), shared_placement(&named, shape)?)
            }
            (None, None) if whole_earth => Some(WHOLE_EARTH.clone()?).unzip(),
            (None, None) => (None, None),
            (None, Some(_)) => {
                let message = "placement needs a grid that gives its rows and cols";
                return Err(Error::invalid("placement", message).into());
            }
        };
        Ok(Self { shape, placed, has_sizes, skip_misplaced, skipped: 0 })
    }

    /// The shape of all the request's grids, if any gives it.
    pub(super) fn shape(&self) -> Option<Shape> {
        self.shape
    }

    /// Whether there is a placement, with a coordinate system or without.
    pub(super) fn is_placed(&self) -> bool {
        self.placed.is_some()
    }

    /// The cell size of a placement that is not a map's, unless the request has its own.
    pub(super) fn cell_size(&self) -> Option<CellSize> {
        self.placed.as_ref().filter(|_| !self.has_sizes)?.cell_size()
    }

    /// The lengths on the map, unless the request has its own.
    pub(super) fn lengths(&self) -> Option<ground::Map> {
        self.placed.as_ref().filter(|_| !self.has_sizes)?.lengths.clone()
    }

    /// The map, for a `field` that needs places on it.
    pub(super) fn map(&self, field: &str) -> Result<&geo::Map> {
        let refuse = |fault: String| Error::invalid(field, format!("{field} {fault}"));
        let map = self.placed.as_ref().and_then(|placed| placed.map.as_ref()).ok_or_else(|| {
            refuse(
                match self.has_sizes {
                    true => {
                        "needs a map: beside cell_size or row_sizes, set a placement with a crs"
                    }
                    false => "needs a map: set a placement with a crs, or name a grid that has one",
                }
                .into(),
            )
        })?;
        map.crs().check_datum().map_err(|cause| refuse(format!("cannot be used: {cause}")))?;
        Ok(map)
    }

    /// The cells of `stations` or `siting.candidates`, as `field` says. One that is off the grid is
    /// refused, or with `skip_misplaced` is `None`.
    pub(super) fn stations(
        &self,
        field: &str,
        stations: &[v1::Station],
        control: &Control,
    ) -> Result<Vec<Option<Position>>> {
        let noun = if field == "stations" { "station" } else { "candidate" };
        let places = stations.iter().map(|at| ([at.row, at.col], [at.lat, at.lon]));
        self.cells(field, noun, places, control)
    }

    /// The same for `destinations`.
    pub(super) fn destinations(
        &self,
        destinations: &[v1::Position],
        control: &Control,
    ) -> Result<Vec<Option<Position>>> {
        let places = destinations.iter().map(|at| ([at.row(), at.col()], [at.lat, at.lon]));
        self.cells("destinations", "destination", places, control)
    }

    fn cells(
        &self,
        field: &str,
        noun: &str,
        places: impl Iterator<Item = ([i32; 2], [Option<f64>; 2])>,
        control: &Control,
    ) -> Result<Vec<Option<Position>>> {
        let cell = |(number, ([row, col], degrees)): (usize, ([i32; 2], [Option<f64>; 2]))| {
            control.check()?;
            let refuse = |fault: String| {
                Err(Error::invalid(
                    format!("{field}[{number}]"),
                    format!("{noun} {number} {fault}"),
                ))
            };
            match (degrees, self.shape) {
                ([Some(lat), Some(lon)], _) => match self.find(field, LatLon { lat, lon })? {
                    Err(Miss::OffTheMap(_)) if self.skip_misplaced => Ok(None),
                    Err(miss) => refuse(miss.to_string()),
                    Ok(at) => Ok(Some(at)),
                },
                ([None, None], Some(shape)) => {
                    // A number below 0 becomes too large.
                    let at = Position::new(row as usize, col as usize);
                    if shape.contains(at) || self.skip_misplaced {
                        return Ok(shape.contains(at).then_some(at));
                    }
                    refuse(format!("at row {row}, column {col} is outside the {shape} city"))
                }
                ([None, None], None) => Err(missing("city")),
                _ => refuse("has only one of lat and lon".into()),
            }
        };
        places.enumerate().map(cell).collect()
    }

    /// The cell that holds a place of this `field`.
    fn find(&self, field: &str, place: LatLon) -> Result<Result<Position, Miss<'_>>> {
        let map = self.map(field)?;
        if !place.is_valid() {
            return Ok(Err(Miss::NoPlace(place)));
        }
        Ok(map.cell_at(place)?.ok_or(Miss::OffTheMap((place, map))))
    }

    /// A cell of an answer, with its latitude and longitude on a map.
    pub(super) fn position(&self, at: Position) -> v1::Position {
        let centre = self.placed.as_ref().and_then(|placed| placed.map.as_ref()?.centre(at));
        let (lat, lon) = centre.map(|centre| (centre.lat, centre.lon)).unzip();
        v1::Position { lat, lon, ..at.into() }
    }
}

/// Why a latitude and longitude have no cell.
enum Miss<'a> {
    NoPlace(LatLon),
    OffTheMap((LatLon, &'a geo::Map)),
}

impl std::fmt::Display for Miss<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (Self::NoPlace(LatLon { lat, lon }) | Self::OffTheMap((LatLon { lat, lon }, _))) = self;
        write!(f, "at lat {lat:?}, lon {lon:?} is ")?;
        let Self::OffTheMap((_, map)) = self else {
            return f.write_str("no place: lat is from -90 to 90, and lon from -180 to 360");
        };
        let [west, south, east, north] = map.bbox().unwrap_or_default();
        write!(
            f,
            "off the map, which is within lat {south:.4} to {north:.4}, lon {west:.4} to {east:.4}"
        )
    }
}

/// The one placement of the `named` grids, by field. One with a coordinate system is preferred.
fn shared_placement(named: &[(&str, &Arc<Placed>)], shape: Shape) -> Result<Option<Arc<Placed>>> {
    let Some(&(main, placed)) = named.iter().find(|(_, it)| it.map.is_some()).or(named.first())
    else {
        return Ok(None);
    };
    match named.iter().find(|(_, other)| !placed.agrees_with(other, shape)) {
        None => Ok(Some(placed.clone())),
        Some((field, _)) => Err(Error::invalid(
            *field,
            format!("{field} and {main} name grids whose placements differ"),
        )),
    }
}
