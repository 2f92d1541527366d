//! The header of a GRASS ASCII raster.

use anyhow::{Context, Result, ensure};

use super::{
    encoding::filled_lines,
    spaced::{Head, read_header},
};
use crate::formats::{Notes, crs::Crs, georeference::Georeference, options::ReadOptions};

const EDGES: [&str; 4] = ["north", "south", "east", "west"];
const OTHER_KEYS: [&str; 7] = ["rows", "cols", "null", "type", "multiplier", "proj", "zone"];

fn header_field(line: &str) -> Option<(&'static str, &str)> {
    let (key, value) = line.split_once(':')?;
    let mut keys = EDGES.into_iter().chain(OTHER_KEYS);
    Some((keys.find(|known| key.trim().eq_ignore_ascii_case(known))?, value.trim()))
}

pub(super) fn recognises(text: &str) -> bool {
    let keys = filled_lines(text).take(12).filter_map(|(_, line)| header_field(line));
    keys.clone().any(|(key, _)| key == "rows" || key == "cols")
        && keys.filter(|(key, _)| EDGES.contains(key)).count() > 2
}

pub(super) fn head(text: &str, options: &ReadOptions, notes: &mut Notes) -> Result<Head> {
    let (header, first_line) = read_header(text, header_field, |value, _| Ok(value), notes)?;
    let count = |key: &str| {
        let count = header.get(key).and_then(|value| value.parse().ok());
        count.with_context(|| format!("its header needs {key}, a whole number"))
    };
    let number = |key: &str| {
        let number = header.get(key).and_then(|value| coordinate(value));
        number.with_context(|| format!("its header needs {key}, a number"))
    };
    let shape = options.shape(count("rows")?, count("cols")?)?;
    let [north, south, east, west] = EDGES.map(number);
    let (north, south, mut east, west) = (north?, south?, east?, west?);
    let is_in_degrees = header["north"].ends_with(['N', 'S', 'n', 's']);
    if is_in_degrees && east <= west {
        east += 360.0;
    }
    ensure!(north > south && east > west, "its north and east must be past its south and west");
    let step = [(east - west) / shape.cols() as f64, (south - north) / shape.rows() as f64];
    let crs = if is_in_degrees { Crs::wgs_84() } else { Crs::Unknown };
    let null = header.get("null").copied().unwrap_or("*");
    let multiplier = header.contains_key("multiplier").then(|| number("multiplier")).transpose()?;
    Ok(Head {
        shape,
        place: Georeference::new([west, north], step, crs)?,
        nodata: null.parse().ok(),
        null: Some(null.to_owned()),
        multiplier: multiplier.filter(|&multiplier| multiplier != 1.0),
        cols_key: "cols",
        first_line,
    })
}

/// A number, or degrees as GRASS writes them: `45:30:15N`.
fn coordinate(text: &str) -> Option<f64> {
    let size = text.trim_end_matches(['N', 'S', 'E', 'W', 'n', 's', 'e', 'w']).replace(',', ".");
    let sign =
        if text.ends_with(['S', 'W', 's', 'w']) || size.starts_with('-') { -1.0 } else { 1.0 };
    let parts = size.splitn(3, ':').zip([1.0, 60.0, 3600.0]);
    let parts = parts.map(|(part, per_degree)| Some(part.parse::<f64>().ok()?.abs() / per_degree));
    Some(sign * parts.sum::<Option<f64>>()?).filter(|number| number.is_finite())
}
