//! Gathers the stones, what is wanted and the prices from the columns of a table of places.

use std::{
    collections::{BTreeMap, btree_map::Entry},
    path::PathBuf,
};

use anyhow::{Result, bail, ensure};

use super::{
    flags::Flags,
    problem::{Listed, Problem},
    terrain::{Terrain, empty_problem},
};
use crate::{
    api::v1,
    cli::{console, input::Reader, lay::lay_grid},
    formats::{
        Notes, counted,
        places::{Axes, Columns, Place, Places, Placing},
        quoted,
        raster::Raster,
    },
    grid::{Grid, Position},
};

/// The most names that a place keeps of those that share its cell.
const MOST_NAMES: usize = 3;

/// A flag that gives a number for each place: a column's name, or the number itself.
struct Quantity {
    flag: &'static str,
    text: String,
    is_price: bool,
}

/// A place that is on the grid, and its cell.
type Placed<'a> = (&'a Place, Position);

pub(super) fn load(
    flags: &Flags,
    count: &str,
    terrain: Option<Terrain>,
    reader: &Reader,
) -> Result<Problem> {
    let text = |value: &Option<PathBuf>| Some(value.as_ref()?.to_string_lossy().into_owned());
    let quantities = [
        ("--count", Some(count.to_owned())),
        ("--target", text(&flags.target).or(flags.wants_one_each().then(|| "1".into()))),
        ("--at-least", text(&flags.at_least)),
        ("--at-most", text(&flags.at_most)),
        ("--add-prices", text(&flags.cost.add_prices)),
        ("--remove-prices", text(&flags.cost.remove_prices)),
    ]
    .map(|(flag, text)| Some(Quantity { flag, text: text?, is_price: flag.ends_with("prices") }));

    // A heading can be a number, as a year is.
    let texts = quantities.iter().flatten().map(|quantity| quantity.text.as_str());
    let (optional, required): (Vec<_>, Vec<_>) =
        texts.partition(|text| text.parse::<f64>().is_ok());
    let columns = Columns {
        grid: terrain.as_ref().map(|terrain| &terrain.base),
        headings: &flags.places.place_columns,
        headings_flag: "--place-columns",
        name: flags.places.name_column.as_deref(),
        id: flags.places.id_column.as_deref(),
        numbers: &required,
        optional_numbers: &optional,
    };
    let path = flags.main_file();
    let mut places = reader.places(path, &columns)?;
    let on_terrain = terrain.as_ref().map(|terrain| terrain.problem(flags, reader)).transpose()?;

    console::about(path, |notes| places.settle_unplaced(flags.places.skip_misplaced, notes))?;
    let (base, mut problem) = match terrain.map(|terrain| terrain.base).zip(on_terrain) {
        Some(given) => given,
        None => lay(&mut places, flags)?,
    };
    console::about(path, |notes| {
        let placed = locate(&places, &base, &problem, flags.places.skip_misplaced, notes)?;
        list(&mut problem, &placed, &places, notes);

        let mut values = [const { None }; 6];
        for (quantity, values) in quantities.iter().zip(&mut values) {
            let Some(quantity) = quantity else { continue };
            let column = required.iter().chain(&optional).position(|&text| text == quantity.text);
            let column = column.filter(|&column| places.has_number(column));
            *values = Some(quantity.read(column, &placed, &places, flags, notes)?);
        }
        if let [_, _, Some(least), Some(most), ..] = &values
            && let Some(index) = least.iter().zip(most).position(|(least, most)| least > most)
        {
            let (line, least, most) =
                (places.cite(placed[index].0.line), least[index], most[index]);
            bail!("{line}: --at-least is {least}, which is more than the {most} of --at-most");
        }
        let mut grids = [const { None }; 6];
        for ((quantity, values), grid) in quantities.iter().zip(values).zip(&mut grids) {
            let given = quantity.as_ref().zip(values);
            *grid = given.map(|(it, values)| it.grid(&problem, &placed, values)).transpose()?;
        }
        let request = &mut problem.request;
        let [stones, target, at_least, at_most, add_prices, remove_prices] = grids;
        (request.stones, request.target) = (stones, target);
        (request.at_least, request.at_most) = (at_least, at_most);
        (request.add_prices, request.remove_prices) = (add_prices, remove_prices);
        Ok(problem)
    })
}

/// An empty grid over the places, and a problem on it.
fn lay(places: &mut Places, flags: &Flags) -> Result<(Raster, Problem)> {
    let [width, height] = flags.cost.cell_size.unwrap_or([1.0; 2]);
    let base = lay_grid(vec![(flags.main_file(), places)], [width, height], 0.0, "places")?;
    let mut problem = empty_problem(&base, flags);
    problem.unit = base.georeference.as_ref().and_then(|place| place.crs.unit());
    if places.axes != Axes::Cells || flags.cost.cell_size.is_some() {
        problem.request.cell_size = Some(v1::CellSize { width, height });
    }
    Ok((base, problem))
}

fn locate<'a>(
    places: &'a Places,
    base: &Raster,
    problem: &Problem,
    skip_misplaced: bool,
    notes: &mut Notes,
) -> Result<Vec<Placed<'a>>> {
    let obstruction = |at| {
        (!problem.is_open(problem.shape.index(at)))
            .then(|| format!("falls on an obstacle, at {at}"))
    };
    let placing =
        Placing { noun: "place", skip_misplaced, obstruction: Some(&obstruction), advice: "" };
    let placed = places.place_on(base, &placing, notes)?;
    ensure!(!placed.is_empty(), "none of its places is on the grid");
    Ok(placed)
}

/// Gives `problem` its places, and merges those that share a cell.
fn list(problem: &mut Problem, placed: &[Placed], places: &Places, notes: &mut Notes) {
    let (mut merged, mut example) = (0, None);
    for &(place, at) in placed {
        match problem.places.entry(problem.shape.index(at)) {
            Entry::Vacant(slot) => {
                let citation = match &places.id_heading {
                    Some(heading) if !place.id.is_empty() => format!("{heading} {}", place.id),
                    _ => places.cite(place.line),
                };
                let (line, name, id) = (place.line, place.name.clone(), place.id.clone());
                let degrees = (places.axes == Axes::Degrees).then_some(place.at);
                slot.insert(Listed { line, name, id, citation, degrees });
            }
            Entry::Occupied(first) => {
                let first = first.into_mut();
                merged += 1;
                example.get_or_insert([place.line, first.line]);
                let names: Vec<_> = first.name.split(" + ").filter(|it| !it.is_empty()).collect();
                if names.len() < MOST_NAMES
                    && !place.name.is_empty()
                    && !names.contains(&&*place.name)
                {
                    first.name = [names, vec![&place.name]].concat().join(" + ");
                }
            }
        }
    }
    if let Some([later, first]) = example.map(|lines| lines.map(|line| places.cite(line))) {
        let merged = counted(merged, "place");
        notes.add(format!(
            "merged {merged} with others in the same cell, first {later} with {first}"
        ));
    }
}

impl Quantity {
    /// Each place's value, from `column` if the table has that. A blank price is +Infinity.
    fn read(
        &self,
        column: Option<usize>,
        placed: &[Placed],
        places: &Places,
        flags: &Flags,
        notes: &mut Notes,
    ) -> Result<Vec<f64>> {
        let Self { flag, text, is_price } = self;
        let fault = |value: f64| match value {
            _ if value.is_nan() || value < 0.0 => Some("must be from 0 up"),
            _ if *is_price => None,
            f64::INFINITY => Some("must be finite"),
            _ if flags.counts_whole_stones() && value.fract() != 0.0 => {
                Some("must be a whole number; --masses amounts takes real amounts")
            }
            _ => None,
        };
        let Some(column) = column else {
            let value = text.parse()?;
            if let Some(fault) = fault(value) {
                bail!("{flag} is {text}, but {fault}");
            }
            return Ok(vec![value; placed.len()]);
        };
        if text.parse::<f64>().is_ok() {
            notes.add(format!("{flag} {text} was taken as the column of that name"));
        }
        let value = |&(place, _): &Placed| {
            let value = match place.numbers[column] {
                None if *is_price => f64::INFINITY,
                _ => places.number(place, column)?,
            };
            match fault(value) {
                Some(fault) => {
                    bail!("{}: {} is {value}, but {fault}", places.cite(place.line), quoted(text))
                }
                None => Ok(value),
            }
        };
        placed.iter().map(value).collect()
    }

    /// In a cell that places share, stones add up and the lowest price holds.
    fn grid(&self, problem: &Problem, placed: &[Placed], values: Vec<f64>) -> Result<v1::Grid> {
        let (shape, fill) = (problem.shape, if self.is_price { f64::INFINITY } else { 0.0 });
        let mut cells = BTreeMap::new();
        for (&(_, at), value) in placed.iter().zip(values) {
            let cell = cells.entry(shape.index(at)).or_insert(fill);
            *cell = if self.is_price { value.min(*cell) } else { value + *cell };
        }
        let listed = cells.into_iter().map(|(index, value)| (shape.position(index), value));
        Ok(Grid::sparse(shape.rows(), shape.cols(), fill, listed)?.into())
    }
}
