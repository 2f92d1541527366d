//! Geometries to and from GeoJSON. Reading passes over all but the shapes, without keeping it.

use std::fmt::Write;

use ::geo::{
    Coord, Geometry, LineString, MultiLineString, MultiPoint, MultiPolygon, Point, Polygon,
};
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use super::{
    crs::registry::{self, Named, WGS_84},
    meter::Meter,
};
use crate::{Error, Result};

/// A collection of features whose geometries are collections is 4 deep.
const MOST_DEPTH: usize = 8;
/// The most that a position takes to write, with the room that a string leaves.
const BYTES_PER_POSITION: usize = 96;

/// A geometry, a feature or a collection. Its members are read one at a time.
#[derive(Deserialize)]
struct Object<'a> {
    r#type: String,
    #[serde(borrow)]
    coordinates: Option<&'a RawValue>,
    #[serde(borrow)]
    geometry: Option<&'a RawValue>,
    #[serde(borrow, default, alias = "geometries")]
    features: Vec<&'a RawValue>,
    /// From before RFC 7946.
    crs: Option<System>,
}

#[derive(Deserialize)]
struct System {
    properties: SystemProperties,
}

#[derive(Deserialize)]
struct SystemProperties {
    name: String,
}

/// A height and a measure may follow the longitude and the latitude.
#[derive(Deserialize)]
struct Vertex(f64, f64, #[serde(default)] IgnoredAny, #[serde(default)] IgnoredAny);

/// The most bytes that [`read`] takes: some for each list and each item, and a copy of a string.
pub(super) fn memory(text: &str) -> usize {
    64 * text.bytes().filter(|byte| b"[,".contains(byte)).count() + 2 * text.len()
}

/// Calls `visit` with each geometry in `text` that is not a collection.
pub(super) fn read(text: &str, visit: &mut impl FnMut(Geometry) -> Result<()>) -> Result<()> {
    read_object(text.trim_start_matches('\u{feff}'), 1, visit)
}

fn read_object(
    text: &str,
    depth: usize,
    visit: &mut impl FnMut(Geometry) -> Result<()>,
) -> Result<()> {
    if depth > MOST_DEPTH {
        return Err(invalid(format!("its objects nest past the limit of {MOST_DEPTH} deep")));
    }
    let object: Object<'_> = serde_json::from_str(text).map_err(|error| malformed("it", &error))?;
    let system = object.crs.map(|crs| registry::named(&crs.properties.name));
    if !matches!(system, None | Some(Some(Named::Code(WGS_84)))) {
        return Err(invalid("its crs is not longitude and latitude on WGS 84"));
    }
    let members = match object.r#type.as_str() {
        "FeatureCollection" | "GeometryCollection" => object.features,
        "Feature" => Vec::from_iter(object.geometry),
        kind => return visit(geometry(kind, object.coordinates)?),
    };
    members.into_iter().try_for_each(|member| read_object(member.get(), depth + 1, visit))
}

fn geometry(kind: &str, coordinates: Option<&RawValue>) -> Result<Geometry> {
    fn parse<'a, T: Deserialize<'a>>(kind: &str, coordinates: Option<&'a RawValue>) -> Result<T> {
        let text = coordinates.ok_or_else(|| invalid(format!("a {kind} has no coordinates")))?;
        serde_json::from_str(text.get()).map_err(|error| malformed(&format!("a {kind}"), &error))
    }
    fn all<T, U>(list: Vec<T>, convert: impl Fn(T) -> U) -> Vec<U> {
        list.into_iter().map(convert).collect()
    }
    let point = |Vertex(x, y, ..)| Coord { x, y };
    let line = |vertices| LineString(all(vertices, point));
    let polygon = |rings: Vec<_>| {
        let mut rings = rings.into_iter().map(line);
        Polygon::new(rings.next().unwrap_or_else(LineString::empty), rings.collect())
    };
    Ok(match kind {
        "Point" => Point(point(parse(kind, coordinates)?)).into(),
        "MultiPoint" => MultiPoint(all(parse(kind, coordinates)?, |it| Point(point(it)))).into(),
        "LineString" => line(parse(kind, coordinates)?).into(),
        "MultiLineString" => MultiLineString(all(parse(kind, coordinates)?, line)).into(),
        "Polygon" => polygon(parse(kind, coordinates)?).into(),
        "MultiPolygon" => MultiPolygon(all(parse(kind, coordinates)?, polygon)).into(),
        _ => return Err(invalid(format!("{:?} is no type of GeoJSON", format!("{kind:.40}")))),
    })
}

/// The cause may quote any length of the text.
fn malformed(subject: &str, cause: &serde_json::Error) -> Error {
    invalid(format!("{subject} is not well-formed GeoJSON: {:.160}", cause.to_string()))
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::invalid("geojson", message)
}

/// A MultiPolygon, unless there are no `polygons`.
pub(super) fn of_polygons(polygons: &MultiPolygon, meter: &mut Meter) -> Result<Option<String>> {
    let mut text = String::from(r#"{"type":"MultiPolygon","coordinates":"#);
    write_list(polygons, &mut text, |polygon, text| {
        let rings = [polygon.exterior()].into_iter().chain(polygon.interiors());
        write_list(rings, text, |ring, text| write_line(ring, text, meter))
    })?;
    Ok((!polygons.0.is_empty()).then(|| text + "}"))
}

/// A LineString or a MultiLineString, unless there are no `lines`.
pub(super) fn of_lines(lines: &MultiLineString, meter: &mut Meter) -> Result<Option<String>> {
    let kind = if lines.0.len() == 1 { "LineString" } else { "MultiLineString" };
    let mut text = format!(r#"{{"type":"{kind}","coordinates":"#);
    match &lines.0[..] {
        [] => return Ok(None),
        [line] => write_line(line, &mut text, meter)?,
        lines => write_list(lines, &mut text, |line, text| write_line(line, text, meter))?,
    }
    Ok(Some(text + "}"))
}

fn write_line(line: &LineString, text: &mut String, meter: &mut Meter) -> Result<()> {
    write_list(line, text, |at, text| {
        meter.take(BYTES_PER_POSITION)?;
        write!(text, "[{},{}]", at.x, at.y).map_err(|error| Error::Internal(error.to_string()))
    })
}

fn write_list<T>(
    items: impl IntoIterator<Item = T>,
    text: &mut String,
    mut write: impl FnMut(T, &mut String) -> Result<()>,
) -> Result<()> {
    text.push('[');
    for (index, item) in items.into_iter().enumerate() {
        if index > 0 {
            text.push(',');
        }
        write(item, text)?;
    }
    text.push(']');
    Ok(())
}
