//! Locations from a table's own fields: from two columns, or from one that holds both coordinates.

use std::fmt::Display;

use anyhow::{Context, Result, bail, ensure};

use super::{
    degrees::{Angle, angle, lettered_pair},
    places::Places,
    shapes::{Location, well_known},
};
use crate::formats::{
    crs::Crs,
    options::Decimal,
    quoted,
    text::{
        headings::{Axes, simplified},
        number::{is_blank, is_number},
    },
};

/// Two columns: across, and then up or down.
pub(super) struct TwoColumns {
    columns: [usize; 2],
    decimal: Decimal,
    /// Each is followed by a column of hemispheres.
    has_letters: bool,
}

impl TwoColumns {
    /// Tells `places` what its coordinates are, and what they show of its decimal mark.
    pub(super) fn find(places: &mut Places, axes: Axes, columns: [usize; 2]) -> Result<Self> {
        let table = &*places;
        let fields = columns.iter().flat_map(|&column| table.fields(column));
        let is_angle = |(_, field): (_, &str)| {
            !is_number(field)
                && angle(field).is_some_and(|it| it.axis.is_some() || field.contains('°'))
        };
        let is_lettered = axes == Axes::Map && fields.clone().take(100).any(is_angle);
        let axes = if is_lettered { Axes::Degrees } else { axes };
        let numbers = fields.filter(|(_, field)| field.contains(['.', ',']) && is_number(field));
        let first = numbers.clone().next();
        let shown = match first {
            _ if places.decimal.is_some() => places.decimal,
            None => None,
            // Degrees are too small to have their thousands grouped.
            Some((_, field)) if axes == Axes::Degrees => {
                Some(if field.contains(',') { Decimal::Comma } else { Decimal::Point })
            }
            Some(_) => Some(Decimal::detect(numbers.clone(), places.points_may_group)?),
        };
        drop(numbers);
        let is_followed_by = |axis: usize, letters: [&str; 2]| {
            let next = places.fields(columns[axis] + 1).map(|(_, field)| field);
            let mut next = next.filter(|field| !field.is_empty()).peekable();
            next.peek().is_some() && next.all(|field| letters.contains(&field))
        };
        let has_letters =
            axes == Axes::Degrees && is_followed_by(0, ["E", "W"]) && is_followed_by(1, ["N", "S"]);
        (places.axes, places.decimal) = (axes, shown);
        places.coordinates.extend(columns);
        Ok(Self { columns, decimal: shown.unwrap_or(Decimal::Point), has_letters })
    }

    pub(super) fn locate(&self, places: &Places, index: usize) -> Result<Location> {
        let mut angles = [Angle { degrees: 0.0, axis: None }; 2];
        for (column, found) in self.columns.into_iter().zip(&mut angles) {
            let (field, heading) = (places.text(index, column), &places.headings()[column]);
            if is_blank(field) {
                return Ok(Location::missing(format!("has no {}", quoted(heading))));
            }
            let read = match self.decimal.parse(field) {
                _ if self.has_letters => angle(&[field, places.text(index, column + 1)].concat()),
                Some(number) => Some(Angle { degrees: number.real(), axis: None }),
                None if is_number(field) => {
                    return Err(self
                        .decimal
                        .read(field, places.line(index), column + 1)
                        .unwrap_err());
                }
                None => angle(field).filter(|_| places.axes == Axes::Degrees),
            };
            let Some(read) = read else {
                let (field, heading) = (quoted(field), quoted(heading));
                return Ok(Location::missing(format!("has {field} for {heading}, not a number")));
            };
            *found = read;
        }
        let [across, down] = angles;
        Ok(match [across.axis, down.axis] {
            [None | Some(0), None | Some(1)] => Location::Point([across.degrees, down.degrees]),
            [Some(1), Some(0)] => Location::Point([down.degrees, across.degrees]),
            _ => Location::missing("has a hemisphere that does not fit its column"),
        })
    }
}

/// How plainly a `field` holds a whole location, if it does: 2 for a geometry, and 1 for a pair.
/// One number with a decimal comma is no pair. A survey's point is taken only `among_others`,
/// since on its own it could be a row of a grid.
pub(super) fn plainness(field: &str, among_others: bool) -> u8 {
    let has_points = || {
        let parts: Vec<_> = field.split([',', ' ']).filter(|part| !part.is_empty()).collect();
        parts.iter().take(2).all(|part| part.contains('.')) && (parts.len() == 2 || among_others)
    };
    let is_pair = || pair(field).is_some() && (field.ends_with([')', ']']) || has_points());
    match well_known(field) {
        Some(_) => 2,
        None => u8::from(is_pair() || lettered_pair(field).is_some()),
    }
}

/// Two numbers, bare or in brackets at the end. A survey's point adds a height and an accuracy.
fn pair(field: &str) -> Option<[f64; 2]> {
    let text = match field.strip_suffix([')', ']']) {
        Some(rest) => rest.rsplit_once(['(', '['])?.1,
        None => field,
    };
    let number = |text: &str| {
        let text = text.trim().trim_end_matches('°').replace('\u{2212}', "-");
        text.parse().ok().filter(|number: &f64| number.is_finite())
    };
    let numbers: Option<Vec<_>> = match text.split_once(',') {
        Some((first, second)) => [first, second].into_iter().map(number).collect(),
        None => text.split_whitespace().take(5).map(number).collect(),
    };
    numbers.filter(|numbers| numbers.len() <= 4)?.first_chunk().copied()
}

/// The column whose first fields are whole locations, if there is one. `setting` names columns.
pub(super) fn find_column(places: &Places, setting: impl Display) -> Result<Option<usize>> {
    const USUAL: [&str; 5] = ["geometry", "geom", "thegeom", "wkt", "location"];
    let headings = places.headings();
    let first = |column| places.fields(column).take(50).map(|it| it.1).find(|it| !is_blank(it));
    let score = |column: usize| {
        let plainness = first(column).map_or(0, |field| plainness(field, headings.len() > 1));
        (plainness, USUAL.contains(&simplified(&headings[column]).as_str()))
    };
    let scores: Vec<_> = (0..headings.len().min(300)).map(score).collect();
    let Some(best) = scores.iter().max().filter(|score| score.0 > 0) else { return Ok(None) };
    let mut columns = (0..scores.len()).filter(|&column| scores[column] == *best);
    let column = columns.next();
    if let Some((column, other)) =
        column.zip(columns.find(|&it| first(it) != column.and_then(first)))
    {
        let [column, other] = [column, other].map(|column| quoted(&headings[column]));
        bail!("both {column} and {other} hold places; call one \"geometry\" with {setting}");
    }
    Ok(column)
}

/// Reads every row's location from one `column`. The heading may say which of a pair is first, or
/// else `is_longitude_first` does.
pub(super) fn from_one_column(
    mut places: Places,
    column: usize,
    is_longitude_first: bool,
) -> Result<Places> {
    let heading = simplified(&places.headings()[column].replace(['(', '['], ""));
    let at = |words: &[&str]| words.iter().filter_map(|word| heading.find(word)).min();
    let is_longitude_first = match (at(&["lon", "lng", "xy"]), at(&["lat"])) {
        (None, None) => is_longitude_first,
        (lon, lat) => lon.unwrap_or(usize::MAX) < lat.unwrap_or(usize::MAX),
    };
    let (mut system, mut are_degrees) = (None, false);
    for index in 0..places.len() {
        let field = places.text(index, column);
        let location = if let Some((srid, location)) = well_known(field) {
            if let Some(srid) = srid {
                let is_same = *system.get_or_insert(srid) == srid;
                ensure!(is_same, "{} has the SRID {srid}, unlike those above", places.cite(index));
            }
            location
        } else if let Some([first, second]) = pair(field) {
            are_degrees |= !heading.contains("xy");
            Location::Point(if is_longitude_first { [first, second] } else { [second, first] })
        } else if let Some(at) = lettered_pair(field) {
            Location::Point(at)
        } else if is_blank(field) {
            Location::blank()
        } else {
            Location::missing(format!("has no coordinates in {}", quoted(field)))
        };
        places.set_location(index, location);
    }
    places.coordinates.push(column);
    if let Some(srid) = system.filter(|&srid| srid > 0) {
        let crs = Crs::named(&format!("EPSG:{srid}"));
        places.crs = crs.with_context(|| format!("its SRID, {srid}, is not known"))?;
    }
    let mut places = places.with_axes(Axes::Degrees);
    if are_degrees {
        places.axes = Axes::Degrees;
    }
    Ok(places)
}
