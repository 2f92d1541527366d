//! The values that the flags take.

use std::str::FromStr;

use clap::ValueEnum;

use crate::{
    api::v1,
    cli::measure::{numbers, parse_distance},
    geo::LatLon,
    grid::{Position, Shape},
};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(in crate::cli::coverage) enum Goal {
    /// The most weight within the radius
    MostCovered,
    /// The least mean distance, counting no cell as farther than the radius
    LeastDistance,
    /// The fewest sites that bring --share of the weight within the radius
    FewestSites,
    /// The least distance, up to the radius, that --share of the weight is within
    LeastRadius,
}

impl From<Goal> for v1::Goal {
    fn from(goal: Goal) -> Self {
        match goal {
            Goal::MostCovered => Self::MostCovered,
            Goal::LeastDistance => Self::LeastDistance,
            Goal::FewestSites => Self::FewestSites,
            Goal::LeastRadius => Self::LeastRadius,
        }
    }
}

/// Where one station is.
#[derive(Clone, Copy)]
pub(in crate::cli::coverage) enum Spot {
    Cell(Position),
    Place(LatLon),
}

impl FromStr for Spot {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        if let [row, col] = numbers(text, &[','])[..] {
            return Ok(Self::Cell(Position::new(row, col)));
        }
        let text = text.to_lowercase().replace([' ', '°'], "");
        let angle = |key: &str, [plus, minus]: [char; 2]| {
            text.split(',').find_map(|part| {
                let unsigned =
                    |end| part.strip_suffix(end)?.parse().ok().filter(|&it: &f64| it >= 0.0);
                let named = part.strip_prefix(key).and_then(|angle| angle.parse().ok());
                named.or(unsigned(plus)).or(unsigned(minus).map(|angle| -angle))
            })
        };
        match angle("lat=", ['n', 's']).zip(angle("lon=", ['e', 'w'])) {
            Some((lat, lon)) if text.split(',').count() == 2 => Some(LatLon { lat, lon })
                .filter(|place| place.is_valid())
                .map(Self::Place)
                .ok_or("a latitude is from -90 to 90, and a longitude from -180 to 360"),
            _ => Err("expected a row and a column from 0 up, such as 12,30, \
                      or a place, such as 14.15N,16.07W or lat=14.15,lon=-16.07"),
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

pub(super) fn parse_share(text: &str) -> Result<f64, &'static str> {
    let share = match text.strip_suffix('%') {
        Some(percent) => parse_distance(percent).map(|percent| percent / 100.0),
        None => parse_distance(text),
    };
    share.or(Err("expected a share from 0 up, such as 0.01 or 1%"))
}

pub(super) fn parse_factor(text: &str) -> Result<f64, &'static str> {
    parse_distance(text).ok().filter(|&factor| factor > 0.0).ok_or("expected a factor above 0")
}
