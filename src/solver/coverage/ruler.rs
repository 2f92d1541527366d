//! The metrics on open ground.
//!
//! Stations are compared in integers, so the nearest is the same whatever the window or the order
//! of the comparisons. Only the winner's distance is then computed in doubles.

use std::{cmp::Ordering, f64::consts::SQRT_2};

use crate::{
    grid::Position,
    solver::{
        CellSize, Metric,
        reals::{greatest, least},
    },
};

/// The columns and rows between a cell and a station, each at most 2^30.
#[derive(Clone, Copy)]
pub(super) struct Offset {
    pub(super) cols: u32,
    pub(super) rows: u32,
}

impl Offset {
    pub(super) fn between(a: Position, b: Position) -> Self {
        Self { cols: a.col.abs_diff(b.col) as u32, rows: a.row.abs_diff(b.row) as u32 }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ruler {
    metric: Metric,
    size: CellSize,
    weights: Weights,
}

/// Whole numbers in the ratio of the lengths that they stand for.
#[derive(Clone, Copy)]
enum Weights {
    /// Euclid with square cells.
    Circle,
    /// Euclid otherwise: the squares of the width and the height.
    Ellipse { across: i128, down: i128 },
    /// Chessboard.
    Square,
    /// The three kinds of step.
    Steps { across: u128, down: u128, diagonal: u128 },
}

impl Ruler {
    pub(super) fn new(metric: Metric, size: CellSize) -> Self {
        let long = size.width.max(size.height);
        let unit = CellSize { width: size.width / long, height: size.height / long };
        let weights = match metric {
            Metric::Chessboard => Weights::Square,
            Metric::Euclidean if size.is_square() => Weights::Circle,
            Metric::Euclidean => {
                // The smaller weight keeps its 53 bits, so its products never saturate. A ratio
                // past the cap makes no difference across 2^30 cells.
                let smaller = (unit.width * unit.height) * (unit.width * unit.height);
                let scale = (0..=120)
                    .map(|power| (1_u128 << power) as f64)
                    .find(|scale| smaller * scale >= (1_u64 << 53) as f64);
                let weight = |side: f64| {
                    ((side * side * scale.unwrap_or((1_u128 << 120) as f64)) as i128).max(1)
                };
                Weights::Ellipse { across: weight(unit.width), down: weight(unit.height) }
            }
            _ => {
                let weight = |length: f64| ((length * (1_u128 << 95) as f64) as u128).max(1);
                let (across, down) = (weight(unit.width), weight(unit.height));
                let diagonal = match metric {
                    Metric::Manhattan => across + down,
                    _ => weight(unit.diagonal(metric)).clamp(across.max(down) + 1, across + down),
                };
                Weights::Steps { across, down, diagonal }
            }
        };
        Self { metric, size, weights }
    }

    #[inline(always)]
    pub(super) fn compare(&self, a: Offset, b: Offset) -> Ordering {
        let square = |count: u32| i64::from(count) * i64::from(count);
        match self.weights {
            Weights::Circle => {
                (square(a.cols) + square(a.rows)).cmp(&(square(b.cols) + square(b.rows)))
            }
            Weights::Square => a.cols.max(a.rows).cmp(&b.cols.max(b.rows)),
            Weights::Ellipse { across, down } => {
                let wider = across.saturating_mul((square(a.cols) - square(b.cols)).into());
                wider.cmp(&down.saturating_mul((square(b.rows) - square(a.rows)).into()))
            }
            Weights::Steps { across, down, diagonal } => {
                let length = |Offset { cols, rows }: Offset| {
                    let straight = if cols > rows { across } else { down };
                    diagonal * u128::from(cols.min(rows))
                        + straight * u128::from(cols.abs_diff(rows))
                };
                length(a).cmp(&length(b))
            }
        }
    }

    /// Roughly how far right of the middle between two stations, `gap` columns apart and so many
    /// rows from a row, they are equally near. Only speed depends on it.
    #[inline(always)]
    pub(super) fn guess_crossing(&self, gap: f64, left_rows: f64, right_rows: f64) -> f64 {
        let aspect = self.size.height / self.size.width;
        let (rise, both) = (aspect * (right_rows - left_rows), aspect * (right_rows + left_rows));
        match self.metric {
            Metric::Euclidean => rise * both / (2.0 * gap),
            Metric::Manhattan => rise / 2.0,
            Metric::Chessboard if rise >= 0.0 => greatest(right_rows - gap / 2.0, 0.0),
            Metric::Chessboard => least(gap / 2.0 - left_rows, 0.0),
            // The lesser of the rows and the columns to a station counts for sqrt(2) - 1.
            Metric::Octile if gap > both => rise * (SQRT_2 - 1.0) / 2.0,
            Metric::Octile => rise / (2.0 * (SQRT_2 - 1.0)),
        }
    }

    /// The cell size over a power of two, and that power. This changes no digit, and keeps squares
    /// in range.
    #[inline(always)]
    pub(super) fn scaled_size(&self) -> (CellSize, f64) {
        let CellSize { width, height } = self.size;
        let exponent = f64::from_bits(width.max(height).to_bits() & f64::INFINITY.to_bits());
        let scale = exponent.max(f64::MIN_POSITIVE);
        (CellSize { width: width / scale, height: height / scale }, scale)
    }

    /// One distance, as [`Self::measure`] gives it.
    pub(super) fn length(&self, Offset { cols, rows }: Offset) -> f64 {
        let mut run = [[0.0; 8]];
        self.measure(cols.into(), rows.into(), &mut run);
        run[0][0]
    }

    /// Writes the distances from a station `rows` rows away to consecutive cells, the first of
    /// them `first` columns to its right. `out` is whole runs of 8.
    #[inline(always)]
    pub(super) fn measure(&self, first: f64, rows: f64, out: &mut [[f64; 8]]) {
        let CellSize { width, height } = self.size;
        match (self.metric, self.weights) {
            (_, Weights::Circle) => {
                fill(first, out, |cols| (cols * cols + rows * rows).sqrt() * width)
            }
            (Metric::Euclidean, _) => {
                let (unit, scale) = self.scaled_size();
                let (across, down) = (unit.width, rows * unit.height);
                fill(first, out, |cols| {
                    let length = ((cols * across) * (cols * across) + down * down).sqrt() * scale;
                    greatest(length, greatest(cols * width, rows * height))
                });
            }
            (Metric::Manhattan, _) => fill(first, out, |cols| cols * width + rows * height),
            (Metric::Chessboard, _) => fill(first, out, |cols| greatest(cols, rows) * width),
            (Metric::Octile, _) => {
                let diagonal = self.size.diagonal(self.metric);
                fill(first, out, |cols| {
                    let both = least(cols, rows);
                    both * diagonal + (cols - both) * width + (rows - both) * height
                });
            }
        }
    }
}

#[inline(always)]
fn fill(mut first: f64, out: &mut [[f64; 8]], length: impl Fn(f64) -> f64) {
    for run in out {
        for (lane, cell) in run.iter_mut().enumerate() {
            *cell = least(length((first + lane as f64).abs()), f64::MAX);
        }
        first += 8.0;
    }
}
