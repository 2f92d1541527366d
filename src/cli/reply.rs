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

/// A cell's `row` and `col`, and the `x` and `y` of its centre if the grid has a `place`.
pub(super) fn position_json(at: Option<v1::Position>, place: Option<&Georeference>) -> Value {
    let at = position(at);
    match place.map(|place| place.centre(at)) {
        Some([x, y]) => json!({"row": at.row, "col": at.col, "x": x, "y": y}),
        None => json!({"row": at.row, "col": at.col}),
    }
}
