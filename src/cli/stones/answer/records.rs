//! Transfers and places as records, for tables, JSON and GeoJSON.

use serde_json::{Map, Value};

use super::{
    plan::{Plan, Transfer},
    question::Question,
};
use crate::{
    formats::write::records::{Column, text_or_null},
    grid::{Grid, Position},
};

/// What is known of a cell, in groups: its row and column, its centre on the map, and then the
/// table's own facts about the place in it.
fn cell_groups(question: &Question) -> Vec<Vec<Column<'_, Position>>> {
    let row = Column::new("row", |at: &Position| at.row);
    let mut groups = vec![vec![row, Column::new("col", |at: &Position| at.col)]];
    if let Some(map) = &question.extent.georeference {
        let along = |heading, axis: usize| Column::new(heading, move |&at| map.centre(at)[axis]);
        groups.push(vec![along("x", 0), along("y", 1)]);
    }
    let listed = || question.places.values();
    let place = move |&at: &Position| question.place(at);
    if listed().any(|place| place.degrees.is_some()) {
        let degrees = move |at: &Position| place(at)?.degrees;
        let along = |heading, axis: usize| {
            Column::new(heading, move |at| degrees(at).map(|degrees| degrees[axis]))
        };
        groups.push(vec![along("lon", 0), along("lat", 1)]);
    }
    if listed().any(|place| !place.name.is_empty()) {
        groups.push(vec![Column::new("name", move |at| {
            place(at).map(|place| text_or_null(&place.name))
        })]);
    }
    if listed().any(|place| !place.id.is_empty()) {
        groups.push(vec![Column::new("id", move |at| {
            place(at).map(|place| text_or_null(&place.id))
        })]);
    }
    if !question.places.is_empty() {
        groups.push(vec![Column::new("line", move |at| place(at).map(|place| place.line))]);
    }
    groups
}

/// What travels, and at what cost.
fn loads<'a>(question: &Question) -> Vec<Column<'a, Transfer>> {
    let is_plain = question.is_plain();
    let all: [(bool, Column<Transfer>); 6] = [
        (question.counts_whole_stones(), Column::new("stones", |it: &Transfer| it.stones)),
        (is_plain, Column::new("steps", |it: &Transfer| it.unit_cost as i64)),
        (!is_plain, Column::new("amount", |it: &Transfer| it.amount)),
        (!is_plain, Column::new("unit_cost", |it: &Transfer| it.unit_cost)),
        (question.has_prices(), Column::new("added", |it: &Transfer| it.added)),
        (question.has_prices(), Column::new("removed", |it: &Transfer| it.removed)),
    ];
    all.into_iter().filter_map(|(applies, column)| applies.then_some(column)).collect()
}

type End = (&'static str, fn(&Transfer) -> Position);
const ENDS: [End; 2] = [("source", |it| it.source), ("destination", |it| it.destination)];

/// The columns of a table of transfers.
pub(super) fn flat<'a>(question: &'a Question) -> Vec<Column<'a, Transfer>> {
    let [sources, destinations] = ENDS.map(|(name, end)| {
        let at_end = move |of_cell: Column<'a, Position>| {
            Column::new(&format!("{name}_{}", of_cell.heading), move |it| of_cell.of(&end(it)))
        };
        let mut groups = Vec::new();
        for group in cell_groups(question) {
            groups.push(group.into_iter().map(at_end).collect::<Vec<_>>());
        }
        groups
    });
    let mut groups = sources.into_iter().zip(destinations).flat_map(|(one, other)| [one, other]);
    let mut columns: Vec<_> = groups.by_ref().take(2).flatten().collect();
    columns.extend(loads(question).into_iter().chain(groups.flatten()));
    columns
}

/// The members of a transfer in JSON, where each end is an object.
pub(super) fn nested(question: &Question) -> Vec<Column<'_, Transfer>> {
    let ends = ENDS.map(|(name, end)| {
        let facts: Vec<_> = cell_groups(question).into_iter().flatten().collect();
        Column::new(name, move |it| {
            let members = facts.iter().map(|fact| (fact.heading.clone(), fact.of(&end(it))));
            Value::Object(Map::from_iter(members))
        })
    });
    ends.into_iter().chain(loads(question)).collect()
}

/// The columns of a table of the places' potentials.
pub(super) fn potentials<'a>(question: &'a Question, plan: &'a Plan) -> Vec<Column<'a, Position>> {
    let of_grid = |(heading, grid): (_, &'a Grid)| Column::new(heading, move |&at| grid.get(at));
    let grids = ["potential", "target_potential"].into_iter().zip(&plan.potentials);
    cell_groups(question).into_iter().flatten().chain(grids.map(of_grid)).collect()
}
