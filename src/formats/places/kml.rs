//! The placemarks of a KML file.

use anyhow::Result;

use super::features::{Attributes, Feature, Features, Geometry, NOT_A_POINT};
use crate::formats::{crs::Crs, xml::Element};

pub(super) fn recognises(text: &str) -> bool {
    text.trim_start().starts_with('<') && (text.contains("<kml") || text.contains("Placemark"))
}

pub(super) fn read(text: &str) -> Result<Features> {
    let (root, mut attributes) = (Element::parse(text)?, Attributes::default());
    let feature = |(index, placemark): (usize, &Element)| Feature {
        line: index + 1,
        geometry: geometry(placemark),
        fields: attributes.fields(members(placemark).map(|(name, value)| (name, value.to_owned()))),
    };
    let list = root.descendants("Placemark").into_iter().enumerate().map(feature).collect();
    Ok(Features::new(attributes.into_headings(), list, Crs::wgs_84()))
}

/// A placemark's name, its extended data in both forms, and its id.
fn members(placemark: &Element) -> impl Iterator<Item = (&str, &str)> {
    let data = placemark.descendants("Data").into_iter();
    let data = data.filter_map(|data| Some((data.attribute("name")?, data.child("value")?.text())));
    let typed = placemark.descendants("SimpleData").into_iter();
    let typed = typed.filter_map(|data| Some((data.attribute("name")?, data.text())));
    let name = placemark.child("name").map(|name| ("name", name.text()));
    name.into_iter().chain(data).chain(typed).chain(placemark.attribute("id").map(|id| ("id", id)))
}

fn geometry(placemark: &Element) -> Geometry {
    let point = |point: &Element| {
        let mut numbers = point.child("coordinates")?.text().split(',');
        let mut next = || numbers.next()?.trim().parse().ok();
        Some([next()?, next()?])
    };
    let points: Vec<_> = placemark.descendants("Point").into_iter().filter_map(point).collect();
    let has = |shape: &&str| !placemark.descendants(shape).is_empty();
    if points.is_empty() && ["LineString", "LinearRing", "Track"].iter().any(has) {
        return Err(NOT_A_POINT.into());
    }
    Ok(points)
}
