//! Places in JSON: GeoJSON, a GBFS feed of stations, or any list of objects with coordinates.

use anyhow::{Context, Result, bail};
use serde_json::{Deserializer, Map, Value};

use super::{
    features::{Attributes, Feature, Features, Geometry, NO_GEOMETRY, NO_PLACES, NOT_A_POINT},
    list::Columns,
};
use crate::formats::{crs::Crs, quoted, text::headings::Headings};

/// Whether `text` starts as an object does, or as a list of them.
pub(super) fn recognises(text: &str) -> bool {
    // JSON has no comments, and its parser says so best.
    let text =
        text.strip_prefix("//").and_then(|rest| rest.split_once('\n')).map_or(text, |it| it.1);
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '[' || c == '\u{1e}');
    text.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with(['"', '}']))
}

pub(super) fn read(text: &str, columns: &Columns) -> Result<Features> {
    // There may be a value on each line, with or without a record separator before it.
    let values = text.split('\u{1e}').flat_map(|part| Deserializer::from_str(part).into_iter());
    let mut values: Vec<Value> = values.collect::<Result<_, _>>().context("its JSON is damaged")?;
    let root = if values.len() == 1 { values.remove(0) } else { Value::Array(values) };
    let lists =
        [&root["features"], &root["data"]["stations"], &root["stations"], &root["data"], &root];
    let items = lists
        .into_iter()
        .find_map(Value::as_array)
        .map_or(std::slice::from_ref(&root), Vec::as_slice);
    let first = items.first().context(NO_PLACES)?;

    let is_geojson =
        items.iter().any(|item| item.get("geometry").or(item.get("coordinates")).is_some())
            && first["type"].is_string();
    let mut attributes = Attributes::default();
    // The parser sorts an object's members, but the likeliest names are the first in the file.
    let top = &text[..text.floor_char_boundary(1 << 14)];
    let mut names: Vec<_> = members(first, is_geojson).map(|(name, _)| name).take(1000).collect();
    names.sort_by_cached_key(|name| top.find(&format!("\"{name}\"")).unwrap_or(usize::MAX));
    attributes.fields(names.into_iter().map(|name| (name, String::new())));
    let feature = |(index, item): (usize, &Value)| Feature {
        line: index + 1,
        geometry: geometry(item.get("geometry").unwrap_or(item)),
        fields: attributes.fields(members(item, is_geojson).map(|(name, it)| (name, spelled(it)))),
    };
    let mut list: Vec<_> = items.iter().enumerate().map(feature).collect();
    let headings = attributes.into_headings();
    if is_geojson {
        return Ok(match crs(&root, items)? {
            Some(crs) => Features::new(headings, list, crs),
            None => Features::new(headings, list, Crs::Unknown).guess_axes(columns),
        });
    }

    let Some(Headings { axes, coordinates, .. }) = Headings::find(&headings, columns.preference())
    else {
        bail!(
            "its objects have no geometry, lat and lon, x and y or row and col; \
             of a GBFS feed, give station_information.json"
        );
    };
    for (feature, item) in list.iter_mut().zip(items) {
        let [across, down] = coordinates.map(|column| {
            let heading = &headings[column];
            number(&item[heading]).ok_or_else(|| format!("has no {}", quoted(heading)))
        });
        feature.geometry = across.and_then(|across| Ok(vec![[across, down?]]));
    }
    Ok(Features {
        axes,
        coordinates: coordinates.to_vec(),
        ..Features::new(headings, list, Crs::Unknown)
    })
}

/// An item's attributes. A feature's own id is one of them, unless a property has that name.
fn members(item: &Value, is_geojson: bool) -> impl Iterator<Item = (&str, &Value)> {
    let object = if is_geojson { &item["properties"] } else { item };
    let id = item.get("id").filter(|_| object.get("id").is_none()).map(|id| ("id", id));
    let members = object.as_object().into_iter().flat_map(Map::iter);
    members.map(|(name, value)| (name.as_str(), value)).chain(id)
}

fn spelled(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(_) | Value::Bool(_) => value.to_string(),
        // GBFS gives a name in each of several languages.
        _ => value[0]["text"].as_str().unwrap_or_default().to_owned(),
    }
}

fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}

fn geometry(value: &Value) -> Geometry {
    let point = |position: &Value| Some([number(&position[0])?, number(&position[1])?]);
    let each = |member: &str| value[member].as_array().into_iter().flatten();
    match value["type"].as_str() {
        Some("Point") => Ok(point(&value["coordinates"]).into_iter().collect()),
        Some("MultiPoint") => Ok(each("coordinates").filter_map(point).collect()),
        Some("GeometryCollection") => {
            Ok(each("geometries").map(geometry).collect::<Result<Vec<_>, _>>()?.concat())
        }
        Some("LineString" | "MultiLineString" | "Polygon" | "MultiPolygon") => {
            Err(NOT_A_POINT.into())
        }
        _ => Err(NO_GEOMETRY.into()),
    }
}

/// The system in the `crs` members of GeoJSON from before RFC 7946, which must all agree.
fn crs(root: &Value, items: &[Value]) -> Result<Option<Crs>> {
    let of_items = items.iter().flat_map(|item| [&item["crs"], &item["geometry"]["crs"]]);
    let mut members = [&root["crs"]].into_iter().chain(of_items).filter(|crs| !crs.is_null());
    let Some(member) = members.next() else { return Ok(None) };
    let name = match (&member["properties"], member) {
        (_, Value::String(name)) => name.clone(),
        (it, _) if !it["code"].is_null() => {
            format!("{}:{}", spelled(&member["type"]), spelled(&it["code"]))
        }
        (it, _) => spelled(it.get("name").or(it.get("urn")).unwrap_or(&it["href"])),
    };
    let crs = Crs::named(&name).filter(|_| members.all(|other| other == member));
    crs.map(Some).with_context(|| {
        format!(
            "its crs, {}, is not known or is not its only one; \
             convert it with ogr2ogr -t_srs EPSG:4326, or use gridsolve.gis in Python",
            quoted(&name)
        )
    })
}
