//! Puts a request on a map: placements, places, land cover, changes and features.

use gridsolve::{
    api::v1::{self as api, change::Effect},
    geo::Crs,
};
use libfuzzer_sys::arbitrary::Result;

use crate::parts::{Shape, Source, grid, index, list, maybe, message, number};

/// Each with a corner, and the width of a map from there.
const SYSTEMS: &[(&str, [f64; 2], f64)] = &[
    ("EPSG:4326", [-17.0, 15.0], 1.0),
    ("EPSG:4326", [-180.0, 90.0], 360.0),
    ("EPSG:4326", [0.0, 91.0], 360.0),
    ("EPSG:4326", [175.0, -10.0], 10.0),
    ("EPSG:4277", [-3.0, 55.0], 2.0),
    ("EPSG:3857", [1.9e7, 9e6], 4e6),
    ("EPSG:32736", [6e5, 8.3e6], 20.0),
    ("EPSG:32760", [6e5, 8.3e6], 5e5),
    ("EPSG:3031", [-2e6, 2e6], 4e6),
    ("EPSG:3303", [0.0, 0.0], 1e4),
    ("EPSG:5070", [-9e6, 1.5e7], 1.8e7),
    ("ESRI:54009", [-1.82e7, 9.1e6], 3.64e7),
    ("+proj=sinu +R=6371007 +lon_0=150", [-2.1e7, 1.1e7], 4.2e7),
    ("+proj=ortho +lat_0=40 +lon_0=10 +datum=WGS84", [-7e6, 7e6], 1.4e7),
    ("", [0.0, 0.0], 30.0),
];
const PROJECTIONS: &[&str] = &[
    "longlat", "lcc", "tmerc", "utm", "aea", "stere", "sterea", "merc", "somerc", "laea", "moll",
    "geos", "eqc", "aeqd", "krovak", "mill", "cea", "poly", "ortho", "gnom", "sinu", "omerc",
    "cass", "eqdc", "robin", "eqearth",
];
const PARAMETERS: &[&str] = &[
    "lat_0", "lon_0", "lat_1", "lat_2", "lat_ts", "alpha", "k", "x_0", "zone", "h", "pm",
    "to_meter",
];

/// A placement, which places are drawn about.
struct Map {
    placement: api::Placement,
    crs: Option<Crs>,
    shape: Shape,
}

pub(crate) fn place_coverage(
    source: Source,
    shape: Shape,
    request: &mut api::ComputeCoverageRequest,
) -> Result<()> {
    let map = Map::new(source, shape)?;
    let candidates = request.siting.iter_mut().flat_map(|siting| &mut siting.candidates);
    for station in request.stations.iter_mut().chain(candidates) {
        (station.lon, station.lat) = maybe(source, |source| map.place(source))?.unzip();
    }
    for at in &mut request.destinations {
        (at.lon, at.lat) = maybe(source, |source| map.place(source))?.unzip();
    }
    if request.weights.is_some() && source.arbitrary()? {
        request.weights = Some(map.amounts(source)?);
    }
    request.land_cover = maybe(source, |source| land_cover(source, shape))?;
    request.costs = request.costs.take().filter(|_| request.land_cover.is_none());
    request.changes = map.changes(source, request.land_cover.is_some())?;
    let has_cells = !request.destinations_only;
    if source.arbitrary()? {
        request.features = Some(message!(Features {
            isochrones: has_cells && !request.thresholds.is_empty(),
            service_areas: has_cells && source.arbitrary()?,
            routes: source.arbitrary()?,
        }));
    }
    // On a map, distances are not whole.
    request.distance_type = *source.choose(&[0, 8, 9])?;
    request.placement = source.ratio(15, 16)?.then_some(map.placement);
    Ok(())
}

pub(crate) fn place_stones(
    source: Source,
    shape: Shape,
    request: &mut api::SpreadStonesRequest,
) -> Result<()> {
    let map = Map::new(source, shape)?;
    if source.arbitrary()? {
        *request = message!(SpreadStonesRequest {
            stones: Some(map.amounts(source)?),
            target: Some(map.amounts(source)?),
            masses: api::Masses::Shares.into(),
            include_transfers: request.include_transfers,
            include_potentials: request.include_potentials,
            squared: request.squared,
        });
        // With no shape and no placement, the map is the whole Earth.
        if source.arbitrary()? {
            return Ok(());
        }
        request.stones.iter_mut().for_each(|grid| (grid.rows, grid.cols) = shape);
    }
    request.land_cover = maybe(source, |source| land_cover(source, shape))?;
    request.costs = request.costs.take().filter(|_| request.land_cover.is_none());
    request.changes = map.changes(source, request.land_cover.is_some())?;
    request.placement = Some(map.placement);
    Ok(())
}

fn land_cover(source: Source, shape: Shape) -> Result<api::LandCover> {
    let classes = grid(source, shape, 3)?;
    let speed = |value| {
        let km_per_hour = Some(number(source, 9)?);
        let mode = source.int_in_range(1..=3)?;
        Ok(message!(ClassSpeed { value: value, km_per_hour: km_per_hour, mode: mode }))
    };
    Ok(message!(LandCover {
        classes: Some(classes),
        speeds: (0..4).map(speed).collect::<Result<_>>()?
    }))
}

impl Map {
    fn new(source: Source, shape: Shape) -> Result<Self> {
        let &(crs, [left, top], width) = source.choose(SYSTEMS)?;
        let crs = match source.int_in_range(0..=7)? {
            0 => format!("EPSG:{}", source.int_in_range(2000..=10_000)?),
            1 => {
                let words = list(source, 4, |source| {
                    Ok(format!("+{}={}", source.choose(PARAMETERS)?, number(source, 180)? - 90.0))
                })?;
                format!("+proj={} +ellps=GRS80 {}", source.choose(PROJECTIONS)?, words.join(" "))
            }
            _ => crs.to_owned(),
        };
        let cell_width = width / f64::from(shape.1);
        let cell_height = match source.int_in_range(0..=7)? {
            0 => number(source, 9)?,
            1 | 2 => cell_width,
            _ => width / f64::from(shape.0) / 2.0,
        };
        let system = Crs::new(&crs).ok();
        let placement = api::Placement { crs, left, top, cell_width, cell_height };
        Ok(Self { placement, crs: system, shape })
    }

    /// A longitude and a latitude, most often on the map, and often on a line between cells.
    fn place(&self, source: Source) -> Result<(f64, f64)> {
        let mut along = |cells: i32| -> Result<f64> {
            Ok(f64::from(index(source, cells)?) + f64::from(source.int_in_range(-1..=8)?) / 4.0)
        };
        let x = self.placement.left + along(self.shape.1)? * self.placement.cell_width;
        let y = self.placement.top - along(self.shape.0)? * self.placement.cell_height;
        match self.crs.as_ref().and_then(|crs| crs.to_degrees([x, y])) {
            Some([lon, lat]) if source.ratio(15, 16)? => Ok((lon, lat)),
            _ => Ok((2.0 * number(source, 180)? - 180.0, number(source, 180)? - 90.0)),
        }
    }

    fn amounts(&self, source: Source) -> Result<api::Grid> {
        let (lons, lats): (Vec<_>, Vec<_>) =
            list(source, 8, |source| self.place(source))?.into_iter().unzip();
        let values = lons.iter().map(|_| number(source, 9)).collect::<Result<_>>()?;
        let cells = message!(SparseCells { lats: lats, lons: lons, values: values });
        Ok(message!(Grid { sparse: Some(cells) }))
    }

    fn changes(&self, source: Source, has_classes: bool) -> Result<Vec<api::Change>> {
        if source.arbitrary()? {
            return Ok(Vec::new());
        }
        list(source, 3, |source| {
            let effect = match source.int_in_range(0..=2)? {
                0 => Effect::Close(true),
                1 => Effect::CostFactor(number(source, 4)? + 0.5),
                _ if has_classes => Effect::LandClass(index(source, 4)?.into()),
                _ => Effect::Cost(number(source, 4)?),
            };
            Ok(api::Change { geojson: self.geojson(source, 0)?, effect: Some(effect) })
        })
    }

    fn geojson(&self, source: Source, depth: u8) -> Result<String> {
        let line = |source: Source| -> Result<String> {
            let mut places = vec![self.place(source)?, self.place(source)?];
            places.extend(list(source, 4, |source| self.place(source))?);
            let places: Vec<_> = places.iter().map(|(lon, lat)| format!("[{lon},{lat}]")).collect();
            Ok(format!("[{}]", places.join(",")))
        };
        let (kind, member, value) = match source.int_in_range(0..=if depth < 9 { 5 } else { 3 })? {
            0 => ("LineString", "coordinates", line(source)?),
            1 => ("MultiPoint", "coordinates", line(source)?),
            2 => ("Polygon", "coordinates", format!("[{}]", line(source)?)),
            3 => {
                ("MultiPolygon", "coordinates", format!("[[{},{}]]", line(source)?, line(source)?))
            }
            4 => ("Feature", "geometry", self.geojson(source, depth + 1)?),
            _ => {
                let members = list(source, 2, |source| self.geojson(source, depth + 1))?;
                ("GeometryCollection", "geometries", format!("[{}]", members.join(",")))
            }
        };
        Ok(format!(r#"{{"type":"{kind}","{member}":{value}}}"#))
    }
}
