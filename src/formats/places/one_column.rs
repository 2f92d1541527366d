//! Places in CSV and its like, with both coordinates in one column: as well-known text, or as
//! "latitude, longitude".

use anyhow::{Context, Result, bail};

use super::{
    features::{Feature, Features, Fields, Geometry, NO_GEOMETRY, NOT_A_POINT},
    list::Columns,
    table::{check_lengths, is_blank},
};
use crate::formats::{
    Notes,
    crs::Crs,
    options::{ReadOptions, Separator},
    quoted,
    text::{
        headings::{TOP_LINES, of_row, simplified, top_rows},
        table::{Row, note_titles, skip_comments},
    },
};

/// Where a table has its first place.
pub(super) struct Found {
    separator: Separator,
    /// Among the rows that are not blank.
    row: usize,
    column: usize,
    /// The place is well-known text, or one of several fields.
    is_set_off: bool,
}

impl Found {
    /// Whether it could not as well be a row of a grid.
    pub(super) fn is_plain(&self) -> bool {
        self.row > 0 && self.is_set_off
    }
}

pub(super) fn find(text: &str, options: &ReadOptions) -> Option<Found> {
    let top = top_rows(text);
    let in_row = |row: &Row| {
        let is_place = |&at: &usize| well_known(row.get(at)).is_some();
        let is_pair = |&at: &usize| pair(row.get(at)).is_some();
        row.filled.clone().find(is_place).or_else(|| row.filled.clone().find(is_pair))
    };
    // A tab is tried last even if there is none, for a table of one column.
    let found = Separator::found_in(&top).filter(|&separator| separator != Separator::Space);
    let separators: Vec<_> = match options.separator {
        Some(separator) => vec![separator],
        None => found.chain([Separator::Tab]).collect(),
    };
    separators.into_iter().find_map(|separator| {
        let rows = separator.rows(&top, &mut Notes::default()).ok()?;
        let mut top = rows.iter().take(TOP_LINES).enumerate();
        let (row, column) = top.find_map(|(index, row)| Some((index, in_row(row)?)))?;
        // The semicolon after an SRID parts no fields.
        if rows[row].fields().any(|field| field.contains("SRID=") && !field.contains(';')) {
            return None;
        }
        let is_set_off = rows[row].len() > 1 || well_known(rows[row].get(column)).is_some();
        Some(Found { separator, row, column, is_set_off })
    })
}

pub(super) fn read(
    text: &str,
    Found { separator, row: first, column, .. }: Found,
    columns: &Columns,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Features> {
    let mut rows = separator.rows(text, notes)?;
    let width = rows.get(first).context("its rows cannot be told apart")?.len();
    let is_header = |row: &Row| {
        row.filled.end >= rows[first].filled.end && !is_blank(row.get(column)) && !row.is_comment()
    };
    let header = match width {
        1 => first.checked_sub(1),
        _ => rows[..first].iter().position(is_header),
    };
    let headings = match header {
        _ if !columns.headings.is_empty() => columns.headings.to_vec(),
        Some(header) => of_row(&rows[header], separator),
        None => (1..=width).map(|number| format!("column {number}")).collect(),
    };
    let mut above: Vec<_> = rows.drain(..header.map_or(first, |header| header + 1)).collect();
    above.truncate(header.unwrap_or(first));
    note_titles(&above, notes);
    skip_comments(&mut rows, notes);
    check_lengths(&rows, headings.len(), separator)?;

    let heading = headings.get(column).context("it has more columns than were named")?;
    let simple = simplified(&heading.replace(['(', '['], ""));
    let at = |words: &[&str]| words.iter().filter_map(|word| simple.find(word)).min();
    let is_longitude_first =
        at(&["lon", "lng", "xy"]).is_some_and(|lon| at(&["lat"]).is_none_or(|lat| lon < lat));
    let (mut list, mut system, mut has_pairs) = (Vec::new(), None, false);
    for row in rows {
        let (line, field) = (row.line, row.get(column));
        let geometry = if let Some((srid, geometry)) = well_known(field) {
            if let Some(srid) = srid.filter(|srid| system.get_or_insert(srid.to_string()) != srid) {
                bail!("line {line} has the SRID {}, unlike the lines above", quoted(srid));
            }
            geometry
        } else if let Some([first, second]) = pair(field).or_else(|| two_numbers(field)) {
            has_pairs = true;
            Ok(vec![if is_longitude_first { [first, second] } else { [second, first] }])
        } else if is_blank(field) {
            Err(NO_GEOMETRY.into())
        } else {
            Err(format!("has no coordinates in {}", quoted(field)))
        };
        list.push(Feature { line, geometry, fields: Fields::Row(row) });
    }
    if has_pairs {
        let order = if is_longitude_first { "longitude, latitude" } else { "latitude, longitude" };
        notes.add(format!("read the column {} as {order}", quoted(heading)));
    }
    let named = |srid: String| {
        Crs::named(&format!("EPSG:{srid}"))
            .with_context(|| format!("its SRID, {}, is not known", quoted(&srid)))
    };
    let crs = system.filter(|srid| srid != "0").map_or(Ok(Crs::Unknown), named)?;
    let features = Features {
        coordinates: vec![column],
        counted_in: "line",
        decimal: options.decimal,
        points_may_group: separator == Separator::Semicolon,
        ..Features::new(headings, list, crs)
    };
    Ok(if has_pairs && !simple.contains("xy") { features } else { features.guess_axes(columns) })
}

fn number(text: &str) -> Option<f64> {
    let text = text.trim().trim_end_matches('°').replace('\u{2212}', "-");
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// Two numbers with a comma and perhaps spaces between them, or spaces alone.
fn two_numbers(text: &str) -> Option<[f64; 2]> {
    let (first, second) = text.split_once(',').or_else(|| text.trim().split_once(' '))?;
    Some([number(first)?, number(second)?])
}

/// Two numbers in brackets at the end of a `field`, or with decimal points and nothing else. One
/// number with a decimal comma is neither.
fn pair(field: &str) -> Option<[f64; 2]> {
    match field.strip_suffix([')', ']']) {
        Some(rest) => two_numbers(rest.rsplit_once(['(', '['])?.1),
        None => two_numbers(field).filter(|_| field.matches('.').count() == 2),
    }
}

/// The SRID and the geometry in a `field` of well-known text. An address may come before a point.
fn well_known(field: &str) -> Option<(Option<&str>, Geometry)> {
    let (srid, text) = match field.strip_prefix("SRID=").and_then(|rest| rest.split_once(';')) {
        Some((srid, text)) => (Some(srid), text),
        None => (None, field.lines().last()?),
    };
    let (kind, body) = text.split_once('(').unwrap_or((text, ""));
    let kind = kind.to_uppercase();
    let is_empty = kind.ends_with(" EMPTY");
    let kind = kind.trim_end_matches(" EMPTY").trim().trim_end_matches(['Z', 'M', ' ']);
    let geometry = match kind.strip_prefix("MULTI").unwrap_or(kind) {
        "POINT" if is_empty => Ok(Vec::new()),
        _ if !body.ends_with(')') => return None,
        "POINT" => {
            let point = |text: &str| {
                let mut numbers = text.trim_matches(['(', ')', ' ']).split_whitespace().map(number);
                Some([numbers.next()??, numbers.next()??])
            };
            Ok(body.split(',').map(point).collect::<Option<_>>()?)
        }
        "LINESTRING" | "POLYGON" | "GEOMETRYCOLLECTION" => Err(NOT_A_POINT.into()),
        _ => return None,
    };
    Some((srid, geometry))
}
