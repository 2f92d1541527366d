//! Reads the parts that the service's replies have in common.

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::{
    api::v1,
    formats::georeference::Georeference,
    grid::{Grid, Position},
};

pub(super) fn grid(grid: Option<v1::Grid>) -> Result<Grid> {
    grid.and_then(|grid| Grid::try_from(grid).ok())
        .context("the server's answer lacks a grid that was asked for")
}

pub(super) fn position(at: Option<v1::Position>) -> Position {
    let at = at.unwrap_or_default();
    Position::new(at.row().max(0) as usize, at.col().max(0) as usize)
}

/// A cell's `row` and `col`, the `x` and `y` of its centre if the grid has a `place`, and its `lat`
/// and `lon` on a map.
pub(super) fn position_json(at: Option<v1::Position>, place: Option<&Georeference>) -> Value {
    let Some(at) = at else { return Value::Null };
    let mut object = json!({"row": at.row(), "col": at.col()});
    if let Some([x, y]) = place.map(|place| place.centre(position(Some(at)))) {
        (object["x"], object["y"]) = (x.into(), y.into());
    }
    if let Some((lat, lon)) = at.lat.zip(at.lon) {
        (object["lat"], object["lon"]) = (lat.into(), lon.into());
    }
    object
}

/// A cell in words, with its degrees on a map.
pub(super) fn describe_position(at: Option<v1::Position>) -> String {
    match at.and_then(|at| at.lat.zip(at.lon)) {
        Some((lat, lon)) => format!("{} (lat {lat:.5}, lon {lon:.5})", position(at)),
        None => position(at).to_string(),
    }
}

/// As `--metric` spells it.
pub(super) fn metric_name(metric: v1::Metric) -> String {
    metric.as_str_name().trim_start_matches("METRIC_").to_lowercase()
}
