//! Geometries as GeoJSON, Esri and Overpass write them.

use geo::{LineString, Polygon};
use serde_json::value::RawValue;

use super::value::{Object, objects, spelled};
use crate::formats::tables::shapes::{Location, Shape};

/// How deep collections may nest.
const MAX_DEPTH: usize = 8;

/// Two numbers, and perhaps a height. Some APIs write them as text.
type Vertex<'a> = Vec<&'a RawValue>;

/// The location that an `object` is, if it is a geometry.
pub(super) fn location(object: &Object) -> Option<Location> {
    const KINDS: [&str; 4] = ["Point", "LineString", "Polygon", "GeometryCollection"];
    let is_geojson = object.get("coordinates").or(object.get("geometries")).is_some()
        && object
            .text("type")
            .is_some_and(|kind| KINDS.contains(&kind.trim_start_matches("Multi")));
    let mut shape = Shape::default();
    if is_geojson {
        let is_sound = add_geojson(&mut shape, object, 0).is_some();
        return Some(if is_sound {
            shape.into()
        } else {
            Location::missing("has a damaged geometry")
        });
    }
    if let Some(rings) = object.parsed("rings") {
        shape.add_rings(lines(rings)?);
    } else if let Some(paths) = object.parsed("paths") {
        shape.lines = lines(paths)?;
    } else {
        shape.points = vertices(object.parsed("points")?)?;
    }
    Some(shape.into())
}

fn add_geojson(shape: &mut Shape, object: &Object, depth: usize) -> Option<()> {
    const FIELD: &str = "coordinates";
    let polygon = |rings| {
        let mut rings = lines(rings)?.into_iter();
        Some(rings.next().map(|outer| Polygon::new(outer, rings.collect())))
    };
    match &*object.text("type")? {
        "Point" => shape.points.extend(vertex(&object.parsed(FIELD)?)),
        "MultiPoint" => shape.points.extend(vertices(object.parsed(FIELD)?)?),
        "LineString" => shape.lines.extend(lines(vec![object.parsed(FIELD)?])?),
        "MultiLineString" => shape.lines.extend(lines(object.parsed(FIELD)?)?),
        "Polygon" => shape.polygons.extend(polygon(object.parsed(FIELD)?)?),
        "MultiPolygon" => {
            for rings in object.parsed::<Vec<_>>(FIELD)? {
                shape.polygons.extend(polygon(rings)?);
            }
        }
        "GeometryCollection" if depth < MAX_DEPTH => {
            for part in object.parsed::<Vec<Object>>("geometries")? {
                add_geojson(shape, &part, depth + 1)?;
            }
        }
        _ => return None,
    }
    Some(())
}

fn vertex(numbers: &Vertex) -> Option<[f64; 2]> {
    let number = |index: usize| spelled(numbers.get(index)?).trim().parse().ok();
    Some([number(0)?, number(1)?])
}

/// Each is parsed on its own, so that only its two numbers are held.
fn vertices(list: Vec<&RawValue>) -> Option<Vec<[f64; 2]>> {
    list.into_iter().map(|item| vertex(&serde_json::from_str(item.get()).ok()?)).collect()
}

fn lines(lists: Vec<Vec<&RawValue>>) -> Option<Vec<LineString>> {
    let filled = lists.into_iter().filter(|list| !list.is_empty());
    filled.map(|list| vertices(list).map(Into::into)).collect()
}

/// Overpass gives a way's geometry as a list of latitudes and longitudes.
pub(super) fn way(path: &str, value: &RawValue) -> Option<Location> {
    let vertex = |item| {
        let vertex = Object::of(item);
        Some([vertex.parsed::<f64>("lon")?, vertex.parsed("lat")?])
    };
    let items = (path == "geometry").then(|| objects(value))??;
    let mut shape = Shape::default();
    shape.lines.push(items.into_iter().map(vertex).collect::<Option<_>>()?);
    Some(shape.into())
}
