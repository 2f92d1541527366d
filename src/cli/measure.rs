//! The flags' values that say how distance is measured, for every command that has them.

use std::str::FromStr;

use clap::ValueEnum;

use crate::api::v1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(super) enum Metric {
    /// Steps up, down, left and right
    Manhattan,
    /// Diagonal steps too, as long as straight ones; needs square cells
    Chessboard,
    /// Diagonal steps too, as long as the cell's diagonal
    Octile,
    /// Travel in any direction; on open ground, the straight line
    Euclidean,
}

impl From<Metric> for v1::Metric {
    fn from(metric: Metric) -> Self {
        match metric {
            Metric::Manhattan => Self::Manhattan,
            Metric::Chessboard => Self::Chessboard,
            Metric::Octile => Self::Octile,
            Metric::Euclidean => Self::Euclidean,
        }
    }
}

/// The numbers in `text`, or none if any is not one.
pub(super) fn numbers<T: FromStr>(text: &str, separators: &[char]) -> Vec<T> {
    text.split(separators)
        .map(|number| number.trim().parse().ok())
        .collect::<Option<_>>()
        .unwrap_or_default()
}

/// One side for both, or `WIDTHxHEIGHT`. A comma is no separator, since 0,5 may be meant as a half.
pub(super) fn sides<T: FromStr + Copy>(text: &str) -> Option<[T; 2]> {
    match numbers(text, &['x'])[..] {
        [side] => Some([side; 2]),
        [width, height] => Some([width, height]),
        _ => None,
    }
}

pub(super) fn parse_cell_size(text: &str) -> Result<[f64; 2], &'static str> {
    sides::<f64>(text)
        .filter(|size| size.iter().all(|side| side.is_finite() && *side > 0.0))
        .ok_or("expected a size above 0, such as 100, 0.05 or 30x20")
}

pub(super) fn parse_distance(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|distance| (0.0..f64::INFINITY).contains(distance))
        .ok_or("expected a distance from 0 up")
}
