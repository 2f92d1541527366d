//! The values that the flags take.

use clap::ValueEnum;

use crate::{
    api::v1,
    cli::measure::{numbers, parse_distance, sides},
    grid::{CellType, Position, Shape},
};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(in crate::cli::coverage) enum Goal {
    /// The most weight within the radius
    MostCovered,
    /// The least mean distance, counting no cell as farther than the radius
    LeastDistance,
}

impl From<Goal> for v1::Goal {
    fn from(goal: Goal) -> Self {
        match goal {
            Goal::MostCovered => Self::MostCovered,
            Goal::LeastDistance => Self::LeastDistance,
        }
    }
}

#[derive(Clone, Copy, ValueEnum)]
pub(in crate::cli::coverage) enum DistanceType {
    Uint8,
    Uint16,
    Uint32,
    Int16,
    Int32,
    Int64,
    Float32,
    Float64,
}

impl From<DistanceType> for CellType {
    fn from(distance_type: DistanceType) -> Self {
        match distance_type {
            DistanceType::Uint8 => Self::Uint8,
            DistanceType::Uint16 => Self::Uint16,
            DistanceType::Uint32 => Self::Uint32,
            DistanceType::Int16 => Self::Int16,
            DistanceType::Int32 => Self::Int32,
            DistanceType::Int64 => Self::Int64,
            DistanceType::Float32 => Self::Float32,
            DistanceType::Float64 => Self::Float64,
        }
    }
}

pub(super) fn parse_window(text: &str) -> Result<v1::Window, &'static str> {
    match numbers(text, &[','])[..] {
        [row @ 0..=i32::MAX, col @ 0..=i32::MAX] => {
            Ok(v1::Window { row, col, rows: None, cols: None })
        }
        [row @ 0..=i32::MAX, col @ 0..=i32::MAX, rows, cols] => {
            Ok(v1::Window { row, col, rows: Some(rows), cols: Some(cols) })
        }
        _ => Err("expected two or four whole numbers, such as 100,200,50,50"),
    }
}

pub(super) fn parse_shape(text: &str) -> Result<Shape, String> {
    match numbers(text, &['x', ','])[..] {
        [rows, cols] => Shape::new(rows, cols).map_err(|error| error.to_string()),
        _ => Err("expected rows and columns, such as 2000x3000".into()),
    }
}

pub(super) fn parse_position(text: &str) -> Result<Position, &'static str> {
    match numbers(text, &[','])[..] {
        [row, col] => Ok(Position::new(row, col)),
        _ => Err("expected a row and a column from 0 up, such as 12,30"),
    }
}

pub(super) fn parse_share(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => parse_distance(percent).map(|percent| percent / 100.0),
        None => parse_distance(text),
    };
    share.or(Err("expected a share from 0 up, such as 0.01 or 1%"))
}

pub(super) fn parse_picture_size(text: &str) -> Result<[usize; 2], &'static str> {
    sides(text)
        .filter(|size| size.iter().all(|side| (100..=4000).contains(side)))
        .ok_or("expected pixels from 100 to 4000, such as 1600 or 1600x1200")
}
