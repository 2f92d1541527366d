//! Geometries with properties, as GeoJSON (RFC 7946): always in longitude and latitude.

use std::{
    borrow::Borrow,
    fmt::{self, Display},
    io::Write,
};

use anyhow::Result;
use serde_json::{Value, json};

use super::records::{Column, write_object};

/// Where a feature lies, in WGS 84 longitude and latitude.
#[derive(Clone)]
pub(crate) enum Geometry {
    Point([f64; 2]),
    /// With no points, or one that is not finite, the feature has no geometry.
    Line(Vec<[f64; 2]>),
}

impl Display for Geometry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.to_json().fmt(f)
    }
}

impl Geometry {
    fn to_json(&self) -> Value {
        let points = match self {
            Self::Point(point) => std::slice::from_ref(point),
            Self::Line(points) => points,
        };
        if points.is_empty() || !points.as_flattened().iter().all(|degrees| degrees.is_finite()) {
            return Value::Null;
        }
        match (self, &coordinates(points)[..]) {
            (Self::Point(_), [point]) => json!({"type": "Point", "coordinates": point}),
            // A line needs two positions, even if it goes nowhere.
            (_, [point]) => json!({"type": "LineString", "coordinates": [point, point]}),
            (_, points) => json!({"type": "LineString", "coordinates": points}),
        }
    }
}

/// `points` to a tenth of a millimetre. The first longitude is from -180 to 180, and each other is
/// within half a turn of the one before, so that no line is drawn the long way round the globe.
fn coordinates(points: &[[f64; 2]]) -> Vec<[f64; 2]> {
    let mut before = 0.0;
    let next = |&[longitude, latitude]: &[f64; 2]| {
        before = longitude - 360.0 * ((longitude - before) / 360.0_f64).round_ties_even();
        [before, latitude].map(|degrees| (degrees * 1e9).round() / 1e9)
    };
    points.iter().map(next).collect()
}

/// Writes a whole file, with a feature for each item on a line of its own. The `columns` are its
/// properties, and its `geometry` displays as JSON.
pub(crate) fn write<T, G: Display>(
    out: &mut impl Write,
    columns: &[Column<T>],
    items: impl IntoIterator<Item: Borrow<T>>,
    geometry: impl Fn(&T) -> G,
) -> Result<()> {
    write!(out, r#"{{"type":"FeatureCollection","features":["#)?;
    for (index, item) in items.into_iter().enumerate() {
        let item = item.borrow();
        writeln!(out, "{}", if index == 0 { "" } else { "," })?;
        write!(out, r#"{{"type":"Feature","geometry":{},"properties":"#, geometry(item))?;
        write_object(out, columns, item)?;
        write!(out, "}}")?;
    }
    writeln!(out, "\n]}}")?;
    Ok(out.flush()?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_geometry_is_valid_and_text_stays_text() {
        let geometries = [
            Geometry::Point([350.0, 1.000_000_000_1]),
            Geometry::Line(vec![[179.5, 0.0], [-179.5, 1.0]]),
            Geometry::Line(vec![[1.0, 2.0]]),
            Geometry::Line(vec![]),
            Geometry::Point([f64::NAN, 0.0]),
        ];
        let (mut out, text) = (Vec::new(), "\"},\n\\");
        write(&mut out, &[Column::new(text, |_| text)], &geometries, Geometry::clone).unwrap();
        let file: Value = serde_json::from_slice(&out).unwrap();
        let features = file["features"].as_array().unwrap();
        assert_eq!(
            features.iter().map(|feature| &feature["geometry"]["coordinates"]).collect::<Vec<_>>(),
            [
                &json!([-10.0, 1.0]),
                &json!([[179.5, 0.0], [180.5, 1.0]]),
                &json!([[1.0, 2.0], [1.0, 2.0]]),
                &Value::Null,
                &Value::Null,
            ]
        );
        assert_eq!(features[0]["properties"], json!({text: text}));
    }
}
