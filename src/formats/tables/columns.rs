//! Tells what a table's columns are for, from their headings and their first fields.

use std::collections::HashSet;

use super::{places::Places, shapes::Location};
use crate::formats::text::{
    headings::{simplified, words},
    number::{is_blank, is_number},
};

/// So many of the first rows, and of the first columns, are looked at.
const SAMPLE: usize = 300;

#[rustfmt::skip]
const NAME: &[&str] = &[
    "name", "nom", "nombre", "nome", "naam", "navn", "namn", "nazwa", "nimi", "bezeichnung",
    "название",
];
#[rustfmt::skip]
const PLACE: &[&str] = &[
    "station", "label", "title", "site", "facility", "clinic", "hospital", "school", "stop", "dock",
    "depot", "place",
];
/// A place may be one of these, or only lie in one.
const SETTLEMENT: &[&str] = &["village", "town", "city", "settlement", "locality"];
#[rustfmt::skip]
const AREA: &[&str] = &[
    "adm", "admin", "district", "dist", "region", "province", "county", "state", "country", "borough",
    "boro", "ward", "commune", "municipality", "department", "departement", "zone", "lga", "parish",
    "subcounty", "division", "area", "neighborhood", "neighbourhood",
];
#[rustfmt::skip]
const OTHER_THING: &[&str] = &[
    "owner", "operator", "contact", "manager", "user", "username", "street", "road", "addr", "file",
    "filename", "type", "category", "source", "network", "brand", "agency", "enumerator",
];
#[rustfmt::skip]
const PEOPLE: &[&str] = &[
    "population", "pop", "popn", "totpop", "poptotal", "people", "persons", "inhabitants", "residents",
    "weight", "demand", "habitants", "poblacion", "habitantes", "populacao", "população", "popolazione",
    "abitanti", "einwohner", "bevolkerung", "inwoners", "befolkning", "население",
];

impl Places {
    /// The column that is likeliest to hold each place's own name, and not its district's.
    pub(crate) fn name_column(&self) -> Option<usize> {
        let rows = self.len().min(SAMPLE);
        let are_areas = (0..rows).all(|row| matches!(self.location(row), Location::Shape(_)));
        let score = |column: usize| {
            let heading = &self.headings()[column];
            let (simple, says) = (simplified(heading), |list| has_word(heading, list));
            let is_name = says(NAME) || (simple.contains("name") && !simple.starts_with("unnamed"));
            let is_text = self.sample(column).next().is_some_and(|field| !is_number(field));
            let rank = match () {
                () if simple == "name" => 8,
                () if says(OTHER_THING) => u8::from(is_text),
                () if says(AREA) && !are_areas => u8::from(is_text),
                () if is_name && !says(AREA) && !says(SETTLEMENT) => 7,
                () if PLACE.contains(&simple.as_str()) => 6,
                () if is_name => 5,
                () if is_text && (says(SETTLEMENT) || says(AREA)) => 4,
                () if ["id", "stationid"].contains(&simple.as_str()) => 3,
                () => 2 * u8::from(is_text),
            };
            let distinct = self.sample(column).collect::<HashSet<_>>().len();
            let tells_apart = rank == 8 || (rank > 1 && 2 * distinct > rows);
            (rank > 0 && distinct > 0).then_some((tells_apart, rank, distinct))
        };
        let scored = self.others().rev().filter_map(|column| Some((score(column)?, column)));
        scored.max_by_key(|&(score, _)| score).map(|(_, column)| column)
    }

    pub(crate) fn id_column(&self) -> Option<usize> {
        let find =
            |test: &dyn Fn(&str) -> bool| self.others().find(|&at| test(&self.headings()[at]));
        let called = |names: &[&str]| find(&|it| names.contains(&simplified(it).as_str()));
        let is_own = |it: &str| !has_word(it, AREA) && !has_word(it, OTHER_THING);
        called(&["id"])
            .or_else(|| called(&["stationid", "stopid", "siteid", "facilityid"]))
            .or_else(|| find(&|heading| has_word(heading, &["id"]) && is_own(heading)))
            .or_else(|| called(&["fid", "objectid", "gid", "uid", "uuid", "cat", "code", "ref"]))
    }

    /// The columns of numbers, other than the coordinates.
    pub(crate) fn number_columns(&self) -> Vec<usize> {
        let holds_numbers = |&column: &usize| {
            self.sample(column).next().is_some() && self.sample(column).all(is_number)
        };
        self.others().filter(holds_numbers).collect()
    }

    /// Those of them whose headings say that they count people.
    pub(crate) fn people_columns(&self) -> Vec<usize> {
        let columns = self.number_columns().into_iter();
        columns.filter(|&column| has_word(&self.headings()[column], PEOPLE)).collect()
    }

    fn others(&self) -> impl DoubleEndedIterator<Item = usize> {
        (0..self.headings().len().min(SAMPLE)).filter(|column| !self.coordinates.contains(column))
    }

    fn sample(&self, column: usize) -> impl Iterator<Item = &str> {
        self.fields(column).take(SAMPLE).map(|(_, field)| field).filter(|field| !is_blank(field))
    }
}

/// Whether one of the `list` is a word of the `heading`, perhaps with a number or "name" after it.
fn has_word(heading: &str, list: &[&str]) -> bool {
    words(heading).iter().any(|word| {
        let stem = word.strip_suffix("name").filter(|stem| !stem.is_empty()).unwrap_or(word);
        list.contains(&stem.trim_end_matches(|c: char| c.is_ascii_digit()))
    })
}
