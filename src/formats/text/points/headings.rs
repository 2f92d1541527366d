//! What the headings of a table of points say that its columns hold.

use anyhow::{Context, Result, bail, ensure};

use super::{Axes, Columns};
use crate::formats::{
    Notes, quoted,
    text::{Separator, number::is_number, table::Row},
};

/// A table's headings, and which of its columns are read.
pub(super) struct Headings {
    pub(super) all: Vec<String>,
    pub(super) axes: Axes,
    /// The columns of the coordinates: across, and then up or down.
    pub(super) coordinates: [usize; 2],
}

impl Headings {
    /// Finds the coordinates among `all` the headings.
    pub(super) fn new(all: Vec<String>, preference: [Axes; 3]) -> Result<Self> {
        let Some((axes, coordinates)) = find_axes(&all, preference) else {
            bail!(
                "its columns, {}, include none of: row and col, x and y, lat and lon; \
                 name them with --station-columns",
                quoted(&all.join(", "))
            );
        };
        for heading in coordinates.map(|column| &all[column]) {
            ensure!(
                all.iter().filter(|other| simplified(other) == simplified(heading)).count() == 1,
                "two columns are called {}; name them with --station-columns",
                quoted(heading)
            );
        }
        Ok(Self { all, axes, coordinates })
    }

    /// The column of names: the one `asked` for, or else the likeliest, given the `first` row.
    pub(super) fn names(&self, asked: Option<&str>, first: &Row) -> Result<Option<usize>> {
        let others = || (0..self.all.len()).filter(|column| !self.coordinates.contains(column));
        let find = |test: &dyn Fn(&str) -> bool| {
            others().find(|&column| test(&simplified(&self.all[column])))
        };
        if let Some(asked) = asked {
            let column = find(&|heading| heading == simplified(asked));
            return column.map(Some).with_context(|| format!("it has no column {}", quoted(asked)));
        }
        let is_text = |field: &str| !field.is_empty() && !is_number(field);
        Ok(find(&|heading| heading == "name")
            .or_else(|| {
                find(&|heading| heading.contains("name") && !heading.starts_with("unnamed"))
            })
            .or_else(|| find(&|heading| ["station", "label", "title", "site"].contains(&heading)))
            .or_else(|| find(&|heading| heading == "id" || heading == "stationid"))
            .or_else(|| others().find(|&column| is_text(first.get(column)))))
    }
}

/// Which of the first `rows` is a header that names coordinates.
pub(super) fn find_header(rows: &[Row], separator: Separator, columns: &Columns) -> Option<usize> {
    let is_wordy =
        |row: &&Row| row.numbers() < 2 || 2 * row.numbers() < row.filled.len() || row.is_comment();
    let is_header = |row| find_axes(&of_row(row, separator), columns.preference).is_some();
    rows.iter().take(super::TOP_LINES).take_while(is_wordy).position(is_header)
}

/// The headings in a header. In spaced text it may start with the mark of a comment.
pub(super) fn of_row(row: &Row, separator: Separator) -> Vec<String> {
    let mark = usize::from(separator == Separator::Space && row.get(0) == "#");
    (mark..row.filled.end).map(|column| row.get(column).to_owned()).collect()
}

/// A table with no header has two coordinates, after a name if it has three columns.
pub(super) fn assume(first: &Row, preferred: Axes, notes: &mut Notes) -> Result<Vec<String>> {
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

/// The headings of the axis that runs across and of the one that runs up or down, as
/// [`simplified`], best first.
fn spellings(axes: Axes) -> [&'static [&'static str]; 2] {
    match axes {
        Axes::Cells => [&["col", "column", "c", "j"], &["row", "r", "i"]],
        Axes::Map => [
            &["x", "easting", "xcoord", "xcoordinate", "pointx", "east"],
            &["y", "northing", "ycoord", "ycoordinate", "pointy", "north"],
        ],
        Axes::Degrees => [&["longitude", "lon", "lng", "long"], &["latitude", "lat"]],
    }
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
        let [across, down] = spellings(axes).map(|names| find(names, axes));
        Some((axes, [across?, down?]))
    })
}
