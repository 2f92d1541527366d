//! Places in CSV and its like.

use anyhow::{Context, Result, bail, ensure};

use super::{
    coordinates::{TwoColumns, find_column, from_one_column, plainness},
    places::{NONE_LISTED, Places},
    reading::Reading,
    shapes::Location,
};
use crate::formats::{
    Notes, counted,
    crs::Crs,
    options::{ReadOptions, Separator, Setting},
    quoted,
    text::{
        headings::{Axes, Headings, TOP_LINES, find_header, find_separator, of_row, top_rows},
        labels::is_total,
        number::{is_blank, is_number},
        table::{Row, note_titles},
    },
};

/// How a table begins.
struct Top {
    separator: Separator,
    headings: Vec<String>,
    /// The line of the header, or else of the last title; 0 if there is neither.
    last_line: usize,
}

/// Whether `text` shows that it holds places, and could not as well be a grid.
pub(super) fn recognises(text: &str, options: &ReadOptions) -> bool {
    let is_plain = |(_, rows, first, column): (_, Vec<Row>, usize, usize)| {
        first > 0 && (rows[first].len() > 1 || plainness(rows[first].get(column), false) > 1)
    };
    Headings::at_top_of(text, options).is_some()
        || first_location(&top_rows(text), options).is_some_and(is_plain)
}

pub(super) fn read(
    text: &str,
    reading: &Reading,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Places> {
    let (top, setting) = (top_rows(text), Setting::Headings);
    let names_two = match reading.headings {
        [] => Headings::at_top_of(text, options).is_some(),
        given => Headings::find(given, reading.preference).is_some(),
    };
    if let Some(found) = first_location(&top, options).filter(|_| !names_two) {
        let top = top_with_one_column(found, reading, notes);
        let places = read_rows(text, &top, None, options, notes)?;
        let column = find_column(&places, setting)?.context("its rows cannot be told apart")?;
        return from_one_column(places, column, false);
    }

    let top = top_with_two_columns(text, &top, reading, options, notes)?;
    let Some(headings) = Headings::find(&top.headings, reading.preference) else {
        bail!(
            "its columns, {}, include none of: row and col, x and y, lat and lon; \
             name them with {setting}",
            quoted(&top.headings.join(", "))
        );
    };
    headings.check_distinct(&setting.to_string())?;
    let mut places = read_rows(text, &top, Some(headings.coordinates), options, notes)?;
    let columns = TwoColumns::find(&mut places, headings.axes, headings.coordinates)?;
    let mut sums: Option<[f64; 2]> = None;
    for index in 0..places.len() {
        let mut location = columns.locate(&places, index)?;
        if let Location::Point([across, down]) = location {
            let [x, y] = sums.unwrap_or_default();
            let is_sum = sums.is_some() && (x - across).hypot(y - down) <= 1e-5 * x.hypot(y);
            sums = Some([x + across, y + down]);
            // Without the sums, "Total" is a name like any other.
            if is_sum && (0..top.headings.len()).any(|at| is_total(places.text(index, at))) {
                location = Location::missing("holds totals");
            }
        }
        places.set_location(index, location);
    }
    Ok(places)
}

fn top_with_two_columns(
    text: &str,
    top: &str,
    reading: &Reading,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Top> {
    let found = || find_separator(text).unwrap_or_else(|| Separator::detect(text));
    let separator = options.separator.unwrap_or_else(found);
    let rows = separator.rows(top, &mut Notes::default())?;
    let header = find_header(&rows, separator);
    let wordy = rows.iter().take_while(|row| !row.has_coordinates() || row.is_comment()).count();
    let (above, below) = rows.split_at(header.map_or(wordy, |header| header + 1));
    note_titles(&above[..above.len() - usize::from(header.is_some())], notes);
    let first = || below.iter().find(|row| !row.is_comment()).context(NONE_LISTED);
    let headings = match above.last() {
        _ if !reading.headings.is_empty() => reading.headings.to_vec(),
        Some(row) if header.is_some() || row.filled.len() >= first()?.filled.len() => {
            of_row(row, separator)
        }
        _ => assume(first()?, reading, notes)?,
    };
    Ok(Top { separator, headings, last_line: above.last().map_or(0, |row| row.line) })
}

/// A table with no header has two coordinates, with a name if it has three columns.
fn assume(first: &Row, reading: &Reading, notes: &mut Notes) -> Result<Vec<String>> {
    let pair = if reading.preference[0] == Axes::Cells { ["row", "col"] } else { ["x", "y"] };
    let setting = Setting::Headings;
    let headings = match first.filled.end {
        2 => pair.to_vec(),
        3 if !is_number(first.get(2)) => vec![pair[0], pair[1], "name"],
        3 => vec!["name", pair[0], pair[1]],
        _ => bail!("line {}: there is no header; name the columns with {setting}", first.line),
    };
    notes.add(format!(
        "there is no header, so the columns were taken as {}; {setting} names them",
        headings.join(",")
    ));
    Ok(headings.into_iter().map(str::to_owned).collect())
}

/// A separator, the top rows under it, and the row and the column of the first whole location.
type Found = (Separator, Vec<Row>, usize, usize);

fn first_location(top: &str, options: &ReadOptions) -> Option<Found> {
    // A tab is tried last even if there is none, for a table of one column.
    let found = Separator::found_in(top).filter(|&separator| separator != Separator::Space);
    let separators: Vec<_> = match options.separator {
        Some(separator) => vec![separator],
        None => found.chain([Separator::Tab]).collect(),
    };
    separators.into_iter().find_map(|separator| {
        let rows = separator.rows(top, &mut Notes::default()).ok()?;
        let in_row = |(index, row): (usize, &Row)| {
            // A bare pair with no header above it is a row of two columns.
            let least = if index == 0 && row.len() == 1 { 2 } else { 1 };
            let is_location = |&at: &usize| plainness(row.get(at), row.len() > 1) >= least;
            Some((index, row.filled.clone().find(is_location)?))
        };
        let (first, column) = rows.iter().take(TOP_LINES).enumerate().find_map(in_row)?;
        // The semicolon after an SRID parts no fields.
        let is_cut = rows[first].fields().any(|it| it.contains("SRID=") && !it.contains(';'));
        let is_spread = |row: &Row| row.len() == 1 && row.get(0).contains(',');
        let is_two_columns = rows[first].len() == 1 && rows[..first].last().is_some_and(is_spread);
        (!is_cut && !is_two_columns).then_some((separator, rows, first, column))
    })
}

fn top_with_one_column(
    (separator, rows, first, column): Found,
    reading: &Reading,
    notes: &mut Notes,
) -> Top {
    let is_header = |row: &Row| {
        row.filled.end >= rows[first].filled.end && !is_blank(row.get(column)) && !row.is_comment()
    };
    let header = match rows[first].len() {
        1 => first.checked_sub(1),
        _ => rows[..first].iter().position(is_header),
    };
    let headings = match header {
        _ if !reading.headings.is_empty() => reading.headings.to_vec(),
        Some(header) => of_row(&rows[header], separator),
        None => (1..=rows[first].len()).map(|number| format!("column {number}")).collect(),
    };
    note_titles(&rows[..header.unwrap_or(first)], notes);
    let last = header.or(first.checked_sub(1));
    Top { separator, headings, last_line: last.map_or(0, |last| rows[last].line) }
}

/// The fields of all rows below the top, as yet with no locations.
///
/// A separator inside a name, or a field left out, would shift the coordinates to other columns. So
/// a row may be short only if all rows are, and never in spaced text.
fn read_rows(
    text: &str,
    top: &Top,
    coordinates: Option<[usize; 2]>,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Places> {
    let mut places = Places::new("line", Crs::Unknown);
    places.decimal = options.decimal;
    places.points_may_group = top.separator == Separator::Semicolon;
    let mut headings = top.headings.clone();
    let columns = top.headings.len();
    let rows = text.lines().filter(|line| !line.is_empty()).count();
    places.reserve(rows, (rows * columns).min(text.len() / 2), text.len())?;
    let fewest = if top.separator == Separator::Space { columns } else { 0 };
    let (mut comments, mut labels, mut first) = (Vec::new(), Vec::new(), None);
    top.separator.for_each_row(text, notes, |row| {
        let has_units = || coordinates.is_some_and(|at| at.iter().all(|&at| is_unit(row.get(at))));
        if row.line <= top.last_line {
            return Ok(());
        } else if first.is_none() && (row.has_only_tags() || has_units()) {
            labels.push(row.line);
            row.add_units_to(&mut headings);
            return Ok(());
        } else if row.is_comment() {
            comments.push(row.line);
            return Ok(());
        }
        for heading in headings.drain(..) {
            places.add_column(&heading)?;
        }
        let this = (row.len(), row.line, row.filled.end);
        let first = *first.get_or_insert(this);
        let shorter = if this.0 <= first.0 { this } else { first };
        let is_even = this.0 == first.0 || shorter.0 >= columns;
        let (_, line, filled) = if is_even { this } else { shorter };
        ensure!(
            is_even && (fewest..=columns).contains(&filled),
            "line {line} has {}, but there are {}",
            counted(filled, "field"),
            counted(columns, "column")
        );
        places.add_row(row.line, Location::Point([f64::NAN; 2]));
        row.filled.clone().try_for_each(|column| places.add_field(column, row.get(column)))
    })?;
    notes.skipped(&labels, "units or tags");
    notes.skipped(&comments, "comment");
    ensure!(places.len() > 0, NONE_LISTED);
    Ok(places)
}

fn is_unit(field: &str) -> bool {
    let unit = field.trim_matches(['(', ')', '[', ']']).to_lowercase();
    unit.starts_with("deg")
        || unit.starts_with('°')
        || ["-", "m", "metres", "meters", "ft", "feet", "cells"].contains(&unit.as_str())
}
