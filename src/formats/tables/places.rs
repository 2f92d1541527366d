//! A table of places as it was read. All fields share one string, so it is hardly larger than its
//! file.

use std::{collections::HashMap, ops::Range};

use anyhow::{Context, Result, bail, ensure};
use geo::{Geometry, Point};

use super::shapes::Location;
use crate::formats::{
    crs::Crs,
    memory,
    options::Decimal,
    quoted, shortened,
    text::{
        headings::{Axes, simplified},
        number::{is_blank, is_number},
    },
};

pub(super) const NONE_LISTED: &str = "it lists no stations or other places";
const MAX_COLUMNS: usize = 10_000;

#[derive(Debug)]
pub(crate) struct Places {
    pub(crate) axes: Axes,
    /// As the file states it. Where that is unknown, x and y may be anything.
    pub(crate) crs: Crs,
    /// What a row's number counts: "line", "row" or "feature".
    pub(crate) counted_in: &'static str,
    /// Advice on how to get the file in latitudes and longitudes.
    pub(crate) conversion: String,
    /// The columns that the locations were read from.
    pub(super) coordinates: Vec<usize>,
    /// The decimal mark, if the user or the coordinates have told it.
    pub(super) decimal: Option<Decimal>,
    /// Whether 1.234 could be over a thousand.
    pub(super) points_may_group: bool,
    headings: Vec<String>,
    by_heading: HashMap<String, usize>,
    rows: Vec<Row>,
    /// Every field that is not empty, row by row, and for each its column and its end.
    text: String,
    columns: Vec<u16>,
    ends: Vec<u32>,
}

#[derive(Debug)]
struct Row {
    line: u32,
    fields: Range<u32>,
    location: Location,
}

/// Filling a table.
impl Places {
    pub(super) fn new(counted_in: &'static str, crs: Crs) -> Self {
        Self {
            axes: Axes::Map,
            crs,
            counted_in,
            conversion: String::new(),
            coordinates: Vec::new(),
            decimal: None,
            points_may_group: false,
            headings: Vec::new(),
            by_heading: HashMap::new(),
            rows: Vec::new(),
            text: String::new(),
            columns: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// Makes room at once, since lists that double would take up to three times as much.
    pub(super) fn reserve(&mut self, rows: usize, fields: usize, bytes: usize) -> Result<()> {
        memory::reserve(&mut self.rows, rows, None)?;
        memory::reserve(&mut self.columns, fields, None)?;
        memory::reserve(&mut self.ends, fields, None)?;
        Ok(self.text.try_reserve_exact(bytes)?)
    }

    /// Adds a column, even if another has its heading.
    pub(super) fn add_column(&mut self, heading: &str) -> Result<usize> {
        let column = self.headings.len();
        ensure!(column < MAX_COLUMNS, "it has over {MAX_COLUMNS} columns");
        self.by_heading.entry(heading.into()).or_insert(column);
        self.headings.push(heading.into());
        Ok(column)
    }

    pub(super) fn add_row(&mut self, line: usize, location: Location) {
        let first = self.ends.len() as u32;
        self.rows.push(Row { line: line as u32, fields: first..first, location });
    }

    /// Gives the last row a field.
    pub(super) fn add_field(&mut self, column: usize, text: &str) -> Result<()> {
        let text = text.trim();
        if let Some(row) = self.rows.last_mut().filter(|_| !text.is_empty()) {
            self.text += text;
            self.ends.push(self.text.len().try_into().context("it holds over 4 GiB of text")?);
            self.columns.push(column as u16);
            row.fields.end += 1;
        }
        Ok(())
    }

    /// The same, for a format in which each row names its own fields.
    pub(super) fn add_named(&mut self, heading: &str, text: &str) -> Result<()> {
        let known = self.by_heading.get(heading).copied();
        let column = known.map_or_else(|| self.add_column(heading), Ok)?;
        self.add_field(column, text)
    }

    pub(super) fn location(&self, index: usize) -> &Location {
        &self.rows[index].location
    }

    pub(super) fn set_location(&mut self, index: usize, location: Location) {
        self.rows[index].location = location;
    }

    /// For a format whose coordinates have no headings. If it names no system either, they are
    /// `assumed`, unless they cannot be degrees.
    pub(super) fn with_axes(mut self, assumed: Axes) -> Self {
        let on_globe = self.rows.iter().filter_map(|row| row.location.first().map(is_on_globe));
        let (count, fitting) =
            on_globe.fold((0, 0), |(all, fit), is| (all + 1, fit + i64::from(is)));
        self.axes = match self.crs.is_geographic() {
            Some(true) => Axes::Degrees,
            None if self.crs == Crs::Unknown && 2 * fitting > count => assumed,
            _ => Axes::Map,
        };
        self
    }

    /// Takes the locations that are nowhere, such as a latitude of 999, for missing ones.
    pub(super) fn set_aside_impossible(&mut self) {
        let axes = self.axes;
        let fault = |at @ [across, down]: [f64; 2]| match axes {
            _ if !across.is_finite() || !down.is_finite() => Some("has no coordinates".into()),
            Axes::Cells if at.iter().any(|at| *at < 0.0 || at.fract() != 0.0) => Some(format!(
                "is at row {down}, column {across}, which is no cell; both are whole numbers from 0 up"
            )),
            Axes::Degrees if !is_on_globe(at) => Some(format!(
                "is at latitude {down}, longitude {across}, which is not on the globe"
            )),
            _ => None,
        };
        for row in &mut self.rows {
            if let Some(cause) = row.location.find_map(fault) {
                row.location = Location::missing(cause);
            }
        }
        self.rows.shrink_to_fit();
        self.text.shrink_to_fit();
    }
}

impl Places {
    pub(crate) fn len(&self) -> usize {
        self.rows.len()
    }

    pub(crate) fn headings(&self) -> &[String] {
        &self.headings
    }

    /// Counted from 1.
    pub(crate) fn line(&self, index: usize) -> usize {
        self.rows[index].line as usize
    }

    /// "line 5".
    pub(crate) fn cite(&self, index: usize) -> String {
        format!("{} {}", self.counted_in, self.line(index))
    }

    /// A row's points, across and then up; an area has one inside it. The error follows "line 5".
    pub(crate) fn points(&self, index: usize) -> Result<&[[f64; 2]], &str> {
        self.location(index).points()
    }

    /// All of a row's geometry.
    pub(crate) fn shape(&self, index: usize) -> Option<Geometry> {
        match self.location(index) {
            Location::Point(at) => Some(Point::from(*at).into()),
            Location::Shape(shape) => Some(shape.geometry()),
            Location::Missing(_) => None,
        }
    }

    /// Keeps the rows whose indices pass the `test`.
    pub(crate) fn retain(&mut self, test: impl Fn(&Self, usize) -> bool) {
        let mut kept =
            (0..self.len()).map(|index| test(self, index)).collect::<Vec<_>>().into_iter();
        self.rows.retain(|_| kept.next() == Some(true));
    }

    /// A field, which is empty if the row lacks it.
    pub(crate) fn text(&self, index: usize, column: usize) -> &str {
        let mut fields = self.rows[index].fields.clone().map(|field| field as usize);
        fields.find(|&field| usize::from(self.columns[field]) == column).map_or("", |field| {
            let start = field.checked_sub(1).map_or(0, |before| self.ends[before]);
            &self.text[start as usize..self.ends[field] as usize]
        })
    }

    /// The column with this heading, or else with one that differs only in case, marks or a unit.
    /// A nested member of JSON also answers to its last name.
    pub(crate) fn column(&self, asked: &str) -> Result<usize> {
        let simple = simplified(asked);
        let is_alike = |heading: &str| simplified(heading) == simple;
        let ends_alike = |heading: &str| heading.rsplit('.').next().is_some_and(is_alike);
        if let Some(&column) = self.by_heading.get(asked) {
            let is_repeated = self.headings[column + 1..].iter().any(|other| other == asked);
            ensure!(!is_repeated, "two columns are called {}", quoted(asked));
            return Ok(column);
        }
        for test in [&is_alike as &dyn Fn(&str) -> bool, &ends_alike] {
            let mut found = (0..self.headings.len()).filter(|&at| test(&self.headings[at]));
            match (found.next(), found.next()) {
                (Some(column), None) => return Ok(column),
                (Some(first), Some(second)) => {
                    let [first, second] = [first, second].map(|at| quoted(&self.headings[at]));
                    bail!("{} could be its column {first} or {second}", quoted(asked));
                }
                _ => {}
            }
        }
        let all = shortened(&self.headings.join(", "), 200);
        bail!("it has no column {}, only: {all}", quoted(asked))
    }

    /// Each row's number in a `column`, or `None` where it is left out.
    pub(crate) fn numbers(&self, column: usize) -> Result<Vec<Option<f64>>> {
        let detect = || Decimal::detect(self.fields(column), self.points_may_group);
        let decimal = self.decimal.map_or_else(detect, Ok)?;
        let read = |index| match self.text(index, column) {
            field if is_blank(field) => Ok(None),
            field => decimal.parse(field).map(|number| Some(number.real())).with_context(|| {
                let like = if is_number(field) { " with this file's decimal mark" } else { "" };
                let (row, heading) = (self.cite(index), quoted(&self.headings[column]));
                format!("{row}: {heading} is {}, not a number{like}", quoted(field))
            }),
        };
        (0..self.len()).map(read).collect()
    }

    /// Each row's line and its field in a `column`.
    pub(super) fn fields(&self, column: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
        (0..self.len()).map(move |index| (self.line(index), self.text(index, column)))
    }
}

fn is_on_globe([longitude, latitude]: [f64; 2]) -> bool {
    latitude.abs() <= 90.0 && (-180.0..=360.0).contains(&longitude)
}
