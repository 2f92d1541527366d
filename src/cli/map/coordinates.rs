//! What a table's coordinates mean, and so where they fall on the base.

use anyhow::{Result, anyhow, bail, ensure};

use super::base::{Base, Origin};
use crate::{
    formats::{
        Notes,
        crs::Crs,
        rounded,
        tables::{Axes, Places},
    },
    geo::{self, LatLon},
    grid::Position,
};

/// The coordinates that suit the `base`, best first.
pub(super) fn preference(base: Option<&Base>) -> [Axes; 3] {
    let Some(base) = base else { return Axes::ON_THE_GLOBE };
    match base.map() {
        _ if base.georeference.is_none() => [Axes::Cells, Axes::Map, Axes::Degrees],
        Ok(map) if map.crs().check_datum().is_ok() => Axes::ON_THE_GLOBE,
        // The map's own coordinates need no shift between datums.
        Ok(_) => [Axes::Map, Axes::Degrees, Axes::Cells],
        Err(_) => [Axes::Map, Axes::Cells, Axes::Degrees],
    }
}

/// The system on the globe that `places` are said to be in.
pub(super) fn stated_system(places: &Places) -> Option<Crs> {
    match places.axes {
        _ if places.crs.is_on_globe() => Some(places.crs.clone()),
        Axes::Degrees => Some(Crs::wgs_84()),
        _ => None,
    }
}

pub(super) fn all_points(places: &Places) -> impl Iterator<Item = [f64; 2]> + Clone {
    (0..places.len()).flat_map(|index| places.points(index).unwrap_or_default()).copied()
}

pub(super) fn fits_globe([longitude, latitude]: [f64; 2]) -> bool {
    latitude.abs() <= 90.0 && (-180.0..=360.0).contains(&longitude)
}

/// The way from a table's coordinates to the base.
pub(super) enum Coordinates<'a> {
    /// Columns and rows.
    Cells(&'a Base),
    /// The base's own.
    Own(&'a Base),
    /// Those of a system on the globe.
    Other(geo::Crs, geo::Map),
}

impl<'a> Coordinates<'a> {
    pub(super) fn of(places: &Places, base: &'a Base, notes: &mut Notes) -> Result<Self> {
        let place = base.georeference.as_ref().filter(|_| places.axes != Axes::Cells);
        let (Some(place), stated) = (place, stated_system(places)) else {
            ensure!(
                stated_system(places).is_none(),
                "places on the globe need a raster that has a place on the map, \
                 or no raster and --cell-size"
            );
            if places.axes == Axes::Map {
                notes.add(
                    "the grid has no coordinates, \
                     so x was taken as the column and y as the row, from the top",
                );
            }
            return Ok(Self::Cells(base));
        };
        let Some(stated) = stated else { return Self::of_bare(places, base, notes) };
        let is_projected = stated.is_geographic() != Some(true);
        if is_projected && place.crs == Crs::Unknown {
            notes.add(format!("took the raster to be in the places' system, {}", stated.name()));
            return Ok(Self::Own(base));
        }
        let is_same =
            stated == place.crs || stated.epsg().is_some_and(|it| place.crs.epsg() == Some(it));
        match Self::converting(&stated, base) {
            Ok(other) if !(is_same && is_projected) => Ok(other),
            Err(_) | Ok(_) if is_same || is_equal(&stated, base) => Ok(Self::Own(base)),
            outcome => outcome.map_err(|cause| match stated.system() {
                Ok(system) if system.check_datum().is_ok() => cause.context(
                    "its places cannot be put on the grid, \
                     unless they are in the grid's own x and y",
                ),
                _ => anyhow!("{cause:#}; {}", places.conversion),
            }),
        }
    }

    pub(super) fn converting(from: &Crs, base: &Base) -> Result<Self> {
        let (system, map) = (from.system()?, base.map()?);
        system.check_datum().and(map.crs().check_datum())?;
        Ok(Self::Other(system, map))
    }

    /// An x and y in no stated system are the base's own, unless they fall on it only as degrees
    /// or as a web map's. No projection puts a whole table within 180 m of its origin.
    fn of_bare(places: &Places, base: &'a Base, notes: &mut Notes) -> Result<Self> {
        let sample = || all_points(places).step_by(places.len().div_ceil(1000).max(1));
        let hits = |way: &Self| sample().filter(|&point| way.cell(point).is_some()).count();
        let (own, is_stated) = (Self::Own(base), places.crs != Crs::Unknown);
        let own_hits = hits(&own);
        let could_be_degrees = 2 * sample().filter(|&it| fits_globe(it)).count() > sample().count();
        let (crs, name) = match could_be_degrees {
            _ if is_stated || !base.is_on_globe() => return Ok(own),
            true => (Crs::wgs_84(), "longitude and latitude"),
            false if own_hits > 0 => return Ok(own),
            false => (Crs::parse("EPSG:3857")?, "Web Mercator"),
        };
        let is_geographic = base.map().is_ok_and(|map| map.crs().is_geographic());
        match Self::converting(&crs, base) {
            Ok(other) if could_be_degrees && is_geographic && own_hits >= hits(&other) => Ok(own),
            Ok(other) if hits(&other) > 0 => {
                notes.add(format!("its x and y fall on the grid as {name}, and were read so"));
                Ok(other)
            }
            _ => Ok(own),
        }
    }

    /// The cell that holds a point, if it is on the grid.
    pub(super) fn cell(&self, point @ [x, y]: [f64; 2]) -> Option<Position> {
        match self {
            Self::Cells(base) => (x >= 0.0 && y >= 0.0)
                .then(|| Position::new(y as usize, x as usize))
                .filter(|&at| base.shape.contains(at)),
            Self::Own(base) => {
                let [east, north] =
                    if let Origin::Laid(nudge) = base.origin { nudge } else { [0.0; 2] };
                base.georeference.as_ref()?.locate([x + east, y + north], base.shape)
            }
            Self::Other(system, map) => {
                let [lon, lat] = system.to_degrees(point)?;
                map.cell_at(LatLon { lat, lon }).ok()?
            }
        }
    }

    /// Says where a point that is off the grid lies, and where the grid does.
    pub(super) fn describe_outside(&self, [across, down]: [f64; 2]) -> String {
        let (point, extent) = match self {
            Self::Cells(base) => (
                format!("row {down}, column {across}"),
                format!("{} cells counted from 0", base.shape),
            ),
            Self::Own(base) => {
                let corners =
                    base.georeference.iter().flat_map(|it| [it.corner, it.far_corner(base.shape)]);
                let [[left, bottom], [right, top]] = bounds(corners).map(|it| it.map(rounded));
                let extent = format!("x from {left} to {right} and y from {bottom} to {top}");
                (format!("x {across}, y {down}"), extent + " (--crs names another system)")
            }
            Self::Other(system, map) => {
                let [west, south, east, north] = map.bbox().unwrap_or_default().map(rounded);
                let point = match system.is_geographic() {
                    true => format!("latitude {down}, longitude {across}"),
                    false => format!("x {across}, y {down}"),
                };
                (
                    point,
                    format!(
                        "latitudes from {south} to {north} and longitudes from {west} to {east}"
                    ),
                )
            }
        };
        format!("{point} is off the grid, which has {extent}")
    }

    /// Their system, if it has a known way to WGS 84.
    pub(super) fn system(self) -> Result<geo::Crs> {
        let system = match self {
            Self::Cells(_) => bail!("shapes need a raster that has a place on the map"),
            Self::Own(base) => base.map()?.crs().clone(),
            Self::Other(system, _) => system,
        };
        Ok(system.check_datum().map(|()| system)?)
    }
}

/// Whether the base's system is this one under another name.
fn is_equal(crs: &Crs, base: &Base) -> bool {
    let (Ok(system), Ok(map), Some(place)) = (crs.system(), base.map(), &base.georeference) else {
        return false;
    };
    system.convert(map.crs(), place.corner) == Some(place.corner)
}

/// The least x and y of `points`, and the greatest.
pub(super) fn bounds(points: impl Iterator<Item = [f64; 2]>) -> [[f64; 2]; 2] {
    points.fold([[f64::NAN; 2]; 2], |[low, high], [x, y]| {
        [[x.min(low[0]), y.min(low[1])], [x.max(high[0]), y.max(high[1])]]
    })
}
