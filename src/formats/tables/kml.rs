//! The placemarks of KML, and the waypoints or else the tracks of GPX.

use anyhow::Result;
use geo::{LineString, Polygon};

use super::{
    places::Places,
    shapes::{Location, Shape},
};
use crate::formats::{crs::Crs, text::headings::Axes, xml::Element};

pub(super) fn recognises(text: &str) -> bool {
    let marks = ["<kml", "Placemark", "<gpx"];
    text.trim_start().starts_with('<') && marks.iter().any(|mark| text.contains(mark))
}

pub(super) fn read(text: &str) -> Result<Places> {
    let mut places = Places::new("feature", Crs::wgs_84());
    for names in [&["Placemark", "wpt"], &["trk", "rte"]] {
        if places.len() == 0 {
            Element::parse_each(text, names, |element| add(&mut places, &element))?;
        }
    }
    Ok(places.with_axes(Axes::Degrees))
}

fn add(places: &mut Places, element: &Element) -> Result<()> {
    let location = match element.name.as_str() {
        "Placemark" => placemark(element),
        "wpt" => waypoint(element).map(Location::Point),
        _ => track(element),
    };
    let damaged = || Location::missing("has coordinates that are not numbers");
    places.add_row(places.len() + 1, location.unwrap_or_else(damaged));

    let own = ["name", "type", "desc", "cmt", "sym", "ele"].into_iter();
    let own = own.filter_map(|name| Some((name, element.child(name)?.text())));
    let data = element.descendants("Data").into_iter();
    let data = data.filter_map(|data| Some((data.attribute("name")?, data.child("value")?.text())));
    let typed = element.descendants("SimpleData").into_iter();
    let typed = typed.filter_map(|data| Some((data.attribute("name")?, data.text())));
    let extensions = element.child("extensions").into_iter().flat_map(|it| &it.children);
    let extensions = extensions.map(|extension| (extension.name.as_str(), extension.text()));
    let id = element.attribute("id").map(|id| ("id", id));
    let mut fields = own.chain(data).chain(typed).chain(extensions).chain(id);
    fields.try_for_each(|(heading, text)| places.add_named(heading, text))
}

fn placemark(placemark: &Element) -> Option<Location> {
    let lines = |within: &Element, name: &str| -> Option<Vec<LineString>> {
        within.descendants(name).into_iter().map(|it| vertices(it).map(Into::into)).collect()
    };
    let mut shape = Shape::default();
    for point in placemark.descendants("Point") {
        shape.points.extend(vertices(point)?);
    }
    shape.lines = lines(placemark, "LineString")?;
    for polygon in placemark.descendants("Polygon") {
        let outer = lines(polygon.child("outerBoundaryIs")?, "LinearRing")?.pop()?;
        let inner = polygon.descendants("innerBoundaryIs").into_iter();
        let holes = inner.map(|inner| lines(inner, "LinearRing")).collect::<Option<Vec<_>>>()?;
        shape.polygons.push(Polygon::new(outer, holes.concat()));
    }
    Some(shape.into())
}

/// Tuples of longitude, latitude and perhaps height. Some have spaces after their commas.
fn vertices(element: &Element) -> Option<Vec<[f64; 2]>> {
    let text = element.child("coordinates").map_or("", Element::text);
    let text = text.split(',').map(str::trim).collect::<Vec<_>>().join(",");
    let vertex = |tuple: &str| {
        let mut numbers = tuple.split(',').map(|number| number.parse().ok());
        Some([numbers.next()??, numbers.next()??])
    };
    text.split_whitespace().map(vertex).collect()
}

fn waypoint(point: &Element) -> Option<[f64; 2]> {
    let degrees = |name| point.attribute(name)?.trim().parse().ok();
    Some([degrees("lon")?, degrees("lat")?])
}

fn track(track: &Element) -> Option<Location> {
    let mut shape = Shape::default();
    for segment in track.descendants("trkseg").into_iter().chain([track]) {
        let points = segment.children.iter().filter(|it| ["trkpt", "rtept"].contains(&&*it.name));
        let line: LineString = points.map(waypoint).collect::<Option<_>>()?;
        shape.lines.extend(Some(line).filter(|line| !line.0.is_empty()));
    }
    Some(shape.into())
}
