//! A table of named points: by row and column, by x and y, or by latitude and longitude.

use anyhow::{Context, Result, bail, ensure};

use super::{Decimal, Separator, labels::is_total, number::is_number, table::Row};
use crate::formats::{Notes, counted, quoted, read::ReadOptions};

/// What a table's two coordinates are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axes {
    /// Column and row.
    Cells,
    /// x and y.
    Map,
    /// Longitude and latitude.
    Degrees,
}

impl Axes {
    /// The headings of the axis that runs across and of the one that runs up or down, as
    /// [`simplified`], best first.
    fn headings(self) -> [&'static [&'static str]; 2] {
        match self {
            Self::Cells => [&["col", "column", "c", "j"], &["row", "r", "i"]],
            Self::Map => [
                &["x", "easting", "xcoord", "xcoordinate", "pointx", "east"],
                &["y", "northing", "ycoord", "ycoordinate", "pointy", "north"],
            ],
            Self::Degrees => [&["longitude", "lon", "lng", "long"], &["latitude", "lat"]],
        }
    }
}

/// How to pick a table's columns.
#[derive(Clone, Debug)]
pub(crate) struct Columns<'a> {
    /// The coordinates to use if the table has several kinds, best first.
    pub(crate) preference: [Axes; 3],
    /// Headings to use in place of the table's own.
    pub(crate) headings: &'a [String],
    /// The heading of the names.
    pub(crate) name: Option<&'a str>,
}

impl Default for Columns<'_> {
    fn default() -> Self {
        Self { preference: [Axes::Cells, Axes::Map, Axes::Degrees], headings: &[], name: None }
    }
}

#[derive(Debug)]
pub(crate) struct Points {
    pub(crate) axes: Axes,
    pub(crate) list: Vec<Point>,
}

#[derive(Debug)]
pub(crate) struct Point {
    pub(crate) line: usize,
    /// Across, and then up or down.
    pub(crate) at: [f64; 2],
    /// Empty if it has none.
    pub(crate) name: String,
}

/// A heading in lower case, without punctuation or a unit in brackets.
fn simplified(heading: &str) -> String {
    let name = heading.split(['(', '[']).next().unwrap_or_default();
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The first kind of coordinates that `headings` have, and their columns.
fn find_axes(headings: &[String], preference: [Axes; 3]) -> Option<(Axes, [usize; 2])> {
    let find = |names: &[&str], axes| {
        let simple = || headings.iter().map(|heading| simplified(heading));
        names.iter().find_map(|name| simple().position(|heading| heading == *name)).or_else(|| {
            // Such as stop_lat and decimalLatitude, if there is only one.
            let ends = |heading: &str| names.iter().any(|name| heading.ends_with(name));
            let mut columns =
                simple().enumerate().filter(|(_, heading)| axes == Axes::Degrees && ends(heading));
            columns.next().filter(|_| columns.next().is_none()).map(|(column, _)| column)
        })
    };
    preference.into_iter().find_map(|axes| {
        let [across, down] = axes.headings().map(|names| find(names, axes));
        Some((axes, [across?, down?]))
    })
}

fn headings_of(row: &Row, separator: Separator) -> Vec<String> {
    let mark = usize::from(separator == Separator::Space && row.get(0) == "#");
    (mark..row.filled.end).map(|column| row.get(column).to_owned()).collect()
}

pub(crate) fn read(
    text: &str,
    columns: &Columns,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Points> {
    let header_in = |rows: &[Row], separator| {
        let is_header =
            |row: &Row| find_axes(&headings_of(row, separator), columns.preference).is_some();
        rows.iter()
            .take_while(|row| {
                row.numbers() < 2 || row.is_comment() || row.numbers() * 2 < row.filled.len()
            })
            .take(50)
            .position(is_header)
    };
    let top = text.lines().take(50).collect::<Vec<_>>().join("\n");
    let shows_header = |separator: &Separator| {
        separator.rows(&top, &mut Notes::default()).is_ok_and(|rows| {
            header_in(&rows, *separator)
                .is_some_and(|header| rows[header..].iter().any(|row| row.numbers() > 1))
        })
    };
    let separator = options.separator.or_else(|| Separator::found_in(&top).find(shows_header));
    let separator = separator.unwrap_or_else(|| Separator::detect(text));
    let mut rows = separator.rows(text, notes)?;

    let header = header_in(&rows, separator);
    let wordy = rows.iter().take_while(|row| row.numbers() == 0 || row.is_comment()).count();
    let above: Vec<_> = rows.drain(..header.map_or(wordy, |header| header + 1)).collect();
    for row in &above[..above.len() - usize::from(header.is_some())] {
        notes.skipped(&[row.line], &format!("the title {}", row.quoted()));
    }
    // "#1 Main Street" is a name, and so is a "#" in a column of its own.
    let comments: Vec<_> =
        rows.extract_if(.., |row| row.is_comment()).map(|row| row.line).collect();
    notes.skipped(&comments, "comment");
    let first = rows.first().context("it lists no stations")?;

    let headings = match above.last() {
        _ if !columns.headings.is_empty() => columns.headings.to_vec(),
        Some(row) if header.is_some() || row.filled.len() >= first.filled.len() => {
            headings_of(row, separator)
        }
        _ => assume_headings(first, columns.preference[0], notes)?,
    };
    let Some((axes, at)) = find_axes(&headings, columns.preference) else {
        bail!(
            "its columns, {}, include none of: row and col, x and y, lat and lon; name them with --station-columns",
            quoted(&headings.join(", "))
        );
    };
    for column in at {
        let same =
            headings.iter().filter(|other| simplified(other) == simplified(&headings[column]));
        ensure!(
            same.count() == 1,
            "two columns are called {}; name them with --station-columns",
            quoted(&headings[column])
        );
    }
    if at.iter().all(|&column| is_unit(first.get(column))) {
        notes.skipped(&[rows.remove(0).line], "units");
        ensure!(!rows.is_empty(), "it lists no stations");
    }
    let name = find_names(&headings, at, &rows, columns.name)?;

    let fields = rows.iter().flat_map(|row| at.map(|column| (row.line, row.get(column))));
    let decimal = match (options.decimal, axes) {
        (Some(decimal), _) => decimal,
        (_, Axes::Degrees) if fields.clone().any(|(_, field)| field.contains(',')) => {
            Decimal::Comma
        }
        _ => Decimal::detect(fields, separator == Separator::Semicolon && axes != Axes::Degrees)?,
    };
    let is_even = rows.iter().all(|row| row.len() == rows[0].len());
    let read_row = |row: &Row| {
        // A separator inside a name, or a field left out, shifts the coordinates to other columns.
        let (fewest, most) =
            (if separator == Separator::Space { headings.len() } else { 0 }, headings.len());
        ensure!(
            (fewest..=most).contains(&row.filled.end) && (row.len() >= most || is_even),
            "line {} has {}, but there are {}",
            row.line,
            counted(row.filled.end, "field"),
            counted(most, "column")
        );
        ensure!(!is_total(row.get(row.filled.start)), "line {} holds totals; remove it", row.line);
        let [across, down] = at.map(|column| coordinate(row, column, decimal, &headings[column]));
        let point = Point {
            line: row.line,
            at: [across?, down?],
            name: name.map_or("", |column| row.get(column)).to_owned(),
        };
        check_range(&point, axes).map(|()| point)
    };
    Ok(Points { axes, list: rows.iter().map(read_row).collect::<Result<_>>()? })
}

/// A table with no header has two coordinates, after a name if it has three columns.
fn assume_headings(first: &Row, preferred: Axes, notes: &mut Notes) -> Result<Vec<String>> {
    let pair = if preferred == Axes::Cells { ["row", "col"] } else { ["x", "y"] };
    let headings = match first.filled.end {
        2 => pair.to_vec(),
        3 if !is_number(first.get(2)) => vec![pair[0], pair[1], "name"],
        3 => vec!["name", pair[0], pair[1]],
        _ => bail!(
            "line {}: there is no header; name the columns with --station-columns",
            first.line
        ),
    };
    notes.add(format!(
        "there is no header, so the columns were taken as {}; --station-columns names them",
        headings.join(",")
    ));
    Ok(headings.into_iter().map(str::to_owned).collect())
}

fn is_unit(field: &str) -> bool {
    let unit = field.trim_matches(['(', ')', '[', ']']).to_lowercase();
    unit.starts_with("deg")
        || unit.starts_with('°')
        || ["-", "m", "metres", "meters", "ft", "feet", "cells"].contains(&unit.as_str())
}

/// The column of names: the one `asked` for, or else the likeliest.
fn find_names(
    headings: &[String],
    coordinates: [usize; 2],
    rows: &[Row],
    asked: Option<&str>,
) -> Result<Option<usize>> {
    let others = || (0..headings.len()).filter(|column| !coordinates.contains(column));
    let find =
        |test: &dyn Fn(&str) -> bool| others().find(|&column| test(&simplified(&headings[column])));
    if let Some(asked) = asked {
        let column = find(&|heading| heading == simplified(asked));
        return column.map(Some).with_context(|| format!("it has no column {}", quoted(asked)));
    }
    Ok(find(&|heading| heading == "name")
        .or_else(|| find(&|heading| heading.contains("name") && !heading.starts_with("unnamed")))
        .or_else(|| find(&|heading| ["station", "label", "title", "site"].contains(&heading)))
        .or_else(|| find(&|heading| heading == "id" || heading == "stationid"))
        .or_else(|| {
            others()
                .find(|&column| !rows[0].get(column).is_empty() && !is_number(rows[0].get(column)))
        }))
}

fn coordinate(row: &Row, column: usize, decimal: Decimal, heading: &str) -> Result<f64> {
    let (line, field) = (row.line, row.get(column));
    ensure!(!field.is_empty(), "line {line} has no {}", quoted(heading));
    let value = decimal.read(field, line, column + 1)?.real();
    ensure!(
        value.is_finite(),
        "line {line}: {} is {}, which is no place",
        quoted(heading),
        quoted(field)
    );
    Ok(value)
}

fn check_range(&Point { line, at: [across, down], .. }: &Point, axes: Axes) -> Result<()> {
    match axes {
        Axes::Cells => ensure!(
            [across, down].iter().all(|at| *at >= 0.0 && at.fract() == 0.0),
            "line {line}: row {down}, column {across} is no cell; both are whole numbers from 0 up"
        ),
        Axes::Degrees => ensure!(
            down.abs() <= 90.0 && (-180.0..=360.0).contains(&across),
            "line {line}: latitude {down}, longitude {across} is not on the globe"
        ),
        Axes::Map => {}
    }
    Ok(())
}
