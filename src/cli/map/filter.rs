//! Picks a table's rows by a column's value.

use std::{cmp::Ordering, collections::BTreeSet, str::FromStr};

use anyhow::{Result, bail, ensure};

use crate::formats::{quoted, shortened, tables::Places};

/// Such as `type=Hospital,Clinic`, `type!=Post` or `beds>=20`.
#[derive(Clone, Debug)]
pub(in crate::cli) struct Filter {
    column: String,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    OneOf { values: String, passes: bool },
    Compares { limit: f64, passes: fn(Ordering) -> bool },
}

impl FromStr for Filter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const EXPECTED: &str = "expected COLUMN=VALUES, COLUMN!=VALUES, or the like of beds>=20";
        let at = text.find(['=', '!', '<', '>']).filter(|&at| at > 0).ok_or(EXPECTED)?;
        let (column, rest) = text.split_at(at);
        let (sign, value) = rest.split_at(if rest[1..].starts_with('=') { 2 } else { 1 });
        let compares = |passes: fn(Ordering) -> bool| -> Result<_, Self::Err> {
            Ok(Test::Compares { limit: value.trim().parse().or(Err(EXPECTED))?, passes })
        };
        let test = match sign {
            "=" | "==" | "!=" => {
                Test::OneOf { values: value.trim().to_lowercase(), passes: sign != "!=" }
            }
            "<" => compares(Ordering::is_lt)?,
            "<=" => compares(Ordering::is_le)?,
            ">" => compares(Ordering::is_gt)?,
            ">=" => compares(Ordering::is_ge)?,
            _ => return Err(EXPECTED),
        };
        Ok(Self { column: column.trim().into(), test })
    }
}

impl Filter {
    /// Keeps the rows of `places` that pass, of which there must be some.
    pub(super) fn apply(&self, places: &mut Places) -> Result<()> {
        let column = places.column(&self.column)?;
        let fields = || (0..places.len()).map(|index| places.text(index, column));
        let kept: Vec<bool> = match &self.test {
            Test::OneOf { values, passes } => {
                let is_there = |value: &str| fields().any(|field| is_same(field, value));
                // A value may have a comma in it.
                let wanted = match is_there(values) {
                    true => vec![&**values],
                    false => values.split(',').map(str::trim).collect(),
                };
                if let Some(value) = wanted.iter().find(|value| !is_there(value)) {
                    let all = Vec::from_iter(fields().collect::<BTreeSet<_>>()).join(", ");
                    let (value, column) = (quoted(value), quoted(&self.column));
                    bail!("no row has {value} as its {column}, only: {}", shortened(&all, 300));
                }
                let is_wanted = |field: &str| wanted.iter().any(|value| is_same(field, value));
                fields().map(|field| is_wanted(field) == *passes).collect()
            }
            Test::Compares { limit, passes } => {
                let order = |number: Option<f64>| number?.partial_cmp(limit);
                places
                    .numbers(column)?
                    .into_iter()
                    .map(|it| order(it).is_some_and(passes))
                    .collect()
            }
        };
        ensure!(kept.contains(&true), "the filter on {} leaves no row", quoted(&self.column));
        places.retain(|_, index| kept[index]);
        Ok(())
    }
}

/// Whether a `field` is the same number as `value`, or the same text in any case.
fn is_same(field: &str, value: &str) -> bool {
    field.to_lowercase() == value || field.parse::<f64>().is_ok_and(|it| value.parse() == Ok(it))
}
