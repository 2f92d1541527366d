//! The maps of the Moving AI pathfinding benchmarks, read as a city of empty land and obstacles.

use anyhow::{Context, Result, bail, ensure};

use super::encoding::filled_lines;
use crate::formats::{
    counted,
    legend::{EMPTY, OBSTACLE},
    options::{ReadOptions, check_holds},
    raster::Raster,
};

const TERRAINS: &str = "the terrains . G S @ O T W";

pub(super) fn recognises(text: &str) -> bool {
    let mut words = text.split_whitespace();
    words.next() == Some("type") && matches!(words.nth(1), Some("height" | "width"))
}

pub(super) fn read(text: &str, options: &ReadOptions) -> Result<Raster> {
    let side = |name: &str| {
        let value = filled_lines(text)
            .take(3)
            .find_map(|(_, line)| line.strip_prefix(name)?.trim().parse().ok());
        value.with_context(|| format!("its header needs a {name}"))
    };
    let shape = options.shape(side("height")?, side("width")?)?;
    check_holds(shape, shape.cells() as u64, text.len())?;
    let mut lines = filled_lines(text).skip(3);
    ensure!(
        lines.next().is_some_and(|(_, line)| line == "map"),
        "its header must end with \"map\""
    );

    let mut cells = Vec::with_capacity(shape.cells());
    for (line, row) in lines {
        for (column, terrain) in (1..).zip(row.chars()) {
            cells.push(match terrain {
                // Ground and swamp; then out of bounds, trees and water.
                '.' | 'G' | 'S' => EMPTY,
                '@' | 'O' | 'T' | 'W' => OBSTACLE,
                _ => bail!("line {line}, column {column}: {terrain:?} is none of {TERRAINS}"),
            });
        }
        ensure!(
            row.len() == shape.cols(),
            "line {line} has {}, but the width is {}",
            counted(row.len(), "cell"),
            shape.cols()
        );
    }
    let rows = cells.len() / shape.cols();
    ensure!(
        rows == shape.rows(),
        "it has {}, but the height is {}",
        counted(rows, "row"),
        shape.rows()
    );
    Raster::new(shape, cells)
}
