//! Gathers the stones, what is wanted and the prices from the columns of a table of places.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::PathBuf,
};

use anyhow::{Result, bail, ensure};

use super::{
    answer::{Listed, Question},
    flags::Flags,
    request::{GroundFiles, is_open},
};
use crate::{
    api::v1,
    cli::{
        console,
        map::{Layers, Placed, Spread, Table, TableFlags},
        measure::Metric,
        output::Label,
    },
    formats::{counted, quoted, tables::Axes},
    grid::{Grid, Shape},
};

/// The most names that a place keeps of those that share its cell.
const MOST_NAMES: usize = 3;

pub(super) fn load(flags: &Flags, count: &str, mut layers: Layers) -> Result<Question> {
    let (files, asked) = (GroundFiles::read(flags, &mut layers)?, &flags.places);
    let table = TableFlags {
        headings: (&asked.place_columns, "--place-columns"),
        name: asked.name_column.as_deref(),
        id: asked.id_column.as_deref(),
        skip_misplaced: asked.skip_misplaced,
        ..TableFlags::new(flags.main_file(), "place", &asked.filters)
    };
    let table = Table::read(table, layers.reader, layers.base.as_ref())?;
    let tables = vec![(table.flags.path, &table.places)];
    let spread = Spread { tables, points: Vec::new(), size: flags.ground.cell_size, margin: 0.0 };
    let base = layers.base.map_or_else(|| spread.lay(), Ok)?;
    let default =
        if table.places.axes == Axes::Cells { Metric::Manhattan } else { Metric::Euclidean };
    let mut question =
        files.question(&base, None, flags.cost.metric.unwrap_or(default), layers.reader)?;
    let placed = table.place(&base, |at| !is_open(&question, base.shape.index(at)), "")?;
    question.places = list(&table, &placed, base.shape);

    let columns = Columns { table: &table, placed: &placed, is_whole: flags.counts_whole_stones() };
    let stones = columns.read("--count", count)?;
    let [target, at_least, at_most, add_prices, remove_prices] =
        flags.quantities().map(|(flag, text)| {
            text.map(|text| columns.read(flag, &text.to_string_lossy())).transpose()
        });
    let target = target?.or_else(|| flags.wants_one_each().then(|| vec![1.0; placed.len()]));
    let (mut at_least, mut at_most) = (at_least?, at_most?);
    if let Some(at_most) = &mut at_most {
        let is_number = |flag: &Option<PathBuf>| {
            flag.as_ref().is_some_and(|it| !columns.has(&it.to_string_lossy()))
        };
        let at_least = at_least.as_deref_mut().unwrap_or_default();
        // A place that is smaller than the least for all places is to be filled.
        if is_number(&flags.at_least) && !is_number(&flags.at_most) {
            at_least.iter_mut().zip(&*at_most).for_each(|(least, most)| *least = least.min(*most));
        }
        columns.check_bounds(at_least, at_most)?;
        let all = stones.iter().chain(&*at_least).sum();
        at_most.iter_mut().filter(|most| most.is_infinite()).for_each(|most| *most = all);
    }

    let grid = |values: Option<Vec<f64>>, is_price| {
        values.map(|it| columns.grid(base.shape, it, is_price)).transpose()
    };
    let request = &mut question.request;
    (request.stones, request.target) = (grid(Some(stones), false)?, grid(target, false)?);
    (request.at_least, request.at_most) = (grid(at_least, false)?, grid(at_most, false)?);
    (request.add_prices, request.remove_prices) =
        (grid(add_prices?, true)?, grid(remove_prices?, true)?);
    Ok(question)
}

/// The places by their cells' indices, where those that share a cell are merged.
fn list(table: &Table, placed: &[Placed], shape: Shape) -> BTreeMap<usize, Listed> {
    let (places, mut listed) = (&table.places, BTreeMap::new());
    let (mut merged, mut example) = (0, None);
    for &(index, at) in placed {
        let (Label { name, id, .. }, line) = (table.label(index), places.line(index));
        match listed.entry(shape.index(at)) {
            Entry::Vacant(slot) => {
                let citation = match table.id_heading() {
                    Some(heading) if !id.is_empty() => format!("{heading} {id}"),
                    _ => places.cite(index),
                };
                slot.insert(Listed { line, name, id, citation, degrees: table.degrees(index) });
            }
            Entry::Occupied(first) => {
                let first = first.into_mut();
                merged += 1;
                example.get_or_insert([line, first.line]);
                let names: Vec<_> = first.name.split(" + ").filter(|it| !it.is_empty()).collect();
                if names.len() < MOST_NAMES && !name.is_empty() && !names.contains(&&*name) {
                    first.name = [names, vec![&name]].concat().join(" + ");
                }
            }
        }
    }
    if let Some([later, first]) = example {
        let (file, merged, row) =
            (console::name(table.flags.path), counted(merged, "place"), places.counted_in);
        console::tell(&format!(
            "{file}: merged {merged} with others in the same cell, \
             first {row} {later} with {row} {first}"
        ));
    }
    listed
}

/// Reads a number for each place.
struct Columns<'a> {
    table: &'a Table<'a>,
    placed: &'a [Placed],
    is_whole: bool,
}

impl Columns<'_> {
    /// Whether a flag's `text` stands for a column. A heading can be a number, as a year is.
    fn has(&self, text: &str) -> bool {
        text.parse::<f64>().is_err() || self.table.places.headings().iter().any(|it| it == text)
    }

    fn check_bounds(&self, at_least: &[f64], at_most: &[f64]) -> Result<()> {
        for (&(index, _), (least, most)) in self.placed.iter().zip(at_least.iter().zip(at_most)) {
            ensure!(
                least <= most,
                "{}: {}: --at-least is {least}, which is more than the {most} of --at-most",
                console::name(self.table.flags.path),
                self.table.places.cite(index)
            );
        }
        Ok(())
    }

    /// From a `flag` whose `text` is a column's name or the number itself. A blank price is no
    /// offer and a blank most is no limit, so both are +Infinity.
    fn read(&self, flag: &str, text: &str) -> Result<Vec<f64>> {
        const NOT_WHOLE: &str = "must be a whole number; --masses amounts takes real amounts";
        let (is_price, file) = (flag.ends_with("prices"), console::name(self.table.flags.path));
        let blank = (is_price || flag == "--at-most").then_some(f64::INFINITY);
        let is_split =
            |value: f64| self.is_whole && !is_price && value.is_finite() && value.fract() != 0.0;
        match text.parse::<f64>() {
            Ok(_) if self.has(text) => console::tell(&format!(
                "{file}: {flag} {text} was taken as the column of that name"
            )),
            Ok(value) => {
                let is_valid = value >= 0.0 && (value.is_finite() || blank.is_some());
                ensure!(is_valid, "{flag} is {text}, but must be from 0 up, and finite");
                ensure!(!is_split(value), "{flag} is {text}, but {NOT_WHOLE}");
                return Ok(vec![value; self.placed.len()]);
            }
            Err(_) => {}
        }
        let values = self.table.numbers(self.table.column(text)?, self.placed, blank, !is_price)?;
        if let Some((&(index, _), value)) =
            self.placed.iter().zip(&values).find(|(_, value)| is_split(**value))
        {
            bail!(
                "{file}: {}: {} is {value}, but {NOT_WHOLE}",
                self.table.places.cite(index),
                quoted(text)
            );
        }
        Ok(values)
    }

    /// In a cell that places share, stones add up and the lowest price holds.
    fn grid(&self, shape: Shape, values: Vec<f64>, is_price: bool) -> Result<v1::Grid> {
        let (fill, mut cells) = (if is_price { f64::INFINITY } else { 0.0 }, BTreeMap::new());
        for (&(_, at), value) in self.placed.iter().zip(values) {
            let cell = cells.entry(at).or_insert(fill);
            *cell = if is_price { value.min(*cell) } else { value + *cell };
        }
        Ok(Grid::sparse(shape.rows(), shape.cols(), fill, cells)?.into())
    }
}
