//! The answer's lists as records: for CSV, JSON and GeoJSON.

use std::{io::Write, path::Path};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{
    places::Placed,
    report::{Report, Site},
};
use crate::{
    api::v1::{self, Demand},
    cli::reply::{position, position_json},
    formats::write::{
        Format, Staging,
        geojson::{self, Geometry},
        records::{self, Column, text_or_null},
    },
    grid::Position,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// With objects and arrays as values, as the contract has them.
    Nested,
    /// With a column for each number.
    Flat,
}

/// A record for each of `items`.
pub(super) struct Table<'a, T> {
    report: &'a Report<'a>,
    form: Form,
    items: &'a [T],

    columns: Vec<Column<'a, T>>,
}

impl<'a, T> Table<'a, T> {
    fn new(report: &'a Report<'a>, form: Form, items: &'a [T]) -> Self {
        Self { report, form, items, columns: Vec::new() }
    }

    fn add<V: Into<Value>>(&mut self, heading: &str, value: impl Fn(&T) -> V + 'a) {
        self.columns.push(Column::new(heading, value));
    }

    fn add_cell(&mut self, at: fn(&T) -> Position) {
        let place = self.report.problem.ground.city.georeference.as_ref();
        if self.form == Form::Nested {
            return self.add("position", move |item| position_json(Some(at(item).into()), place));
        }
        self.add("row", move |item| at(item).row);
        self.add("col", move |item| at(item).col);
    }

    /// A nested position has its coordinates in it.
    fn add_coordinates(&mut self, at: fn(&T) -> Position) {
        let place = self.report.problem.ground.city.georeference.as_ref();
        if let (Some(place), Form::Flat) = (place, self.form) {
            self.add("x", move |item| place.centre(at(item))[0]);
            self.add("y", move |item| place.centre(at(item))[1]);
        }
    }

    /// What joins a record to its row in the input, as far as any of `all` has it.
    fn add_origin(&mut self, all: &[Placed], place: impl Fn(&T) -> Option<&'a Placed> + Copy + 'a) {
        if all.iter().any(|place| !place.id.is_empty()) {
            self.add("id", move |item| place(item).map(|place| text_or_null(&place.id)));
        }
        if all.iter().any(|place| place.line.is_some()) {
            self.add("line", move |item| place(item).and_then(|place| place.line));
        }
    }

    /// Flat headings start with `prefix`.
    fn add_demand(&mut self, key: &str, prefix: &str, demand: fn(&T) -> Option<&Demand>) {
        if self.form == Form::Nested {
            return self.add(key, move |item| demand(item).map(demand_json));
        }
        for (name, field) in DEMAND_FIELDS {
            self.add(&format!("{prefix}{name}"), move |item| field(demand(item)?));
        }
        for (index, threshold) in self.report.flags.demand.thresholds.iter().enumerate() {
            let within = move |item: &T| demand(item)?.within.get(index).copied();
            self.add(&format!("{prefix}within_{threshold}"), within);
        }
    }

    pub(super) fn write_json(&self, out: &mut impl Write) -> Result<()> {
        records::write_json(out, &self.columns, self.items)
    }

    /// `geometry` is for GeoJSON, and is given the way from a cell to its degrees.
    fn write_file(
        &self,
        path: &Path,
        files: &Staging,
        geometry: impl Fn(&T, &dyn Fn(Position) -> [f64; 2]) -> Geometry,
    ) -> Result<()> {
        if Format::of(path) != Some(Format::GeoJson) {
            return records::write_file(path, files, &self.columns, self.items);
        }
        let to_degrees = self.report.problem.to_degrees.as_deref();
        let to_degrees = to_degrees.context("the coordinate system is not known")?;
        let geometry = |item: &T| geometry(item, to_degrees);
        geojson::write(&mut files.create(path)?, &self.columns, self.items, geometry)
    }
}

type DemandField = fn(&Demand) -> Option<f64>;

const DEMAND_FIELDS: [(&str, DemandField); 4] = [
    ("total", |demand| Some(demand.total())),
    ("on_obstacles", |demand| Some(demand.on_obstacles())),
    ("reached", |demand| Some(demand.reached())),
    ("mean_distance", |demand| demand.mean_distance),
];

pub(super) fn demand_json(demand: &Demand) -> Value {
    let fields = DEMAND_FIELDS.iter().map(|&(name, field)| (name, json!(field(demand))));
    fields.chain([("within", json!(demand.within))]).collect()
}

pub(super) fn loads<'a>(report: &'a Report<'a>, form: Form) -> Table<'a, v1::StationLoad> {
    let mut table = Table::new(report, form, &report.lists.loads);
    table.add("number", |load| load.number());
    table.add("name", |load| text_or_null(report.name(load.number())));
    table.add_cell(|load| position(load.position));
    table.add("cells", |load| load.cells());
    table.add("buildings", |load| load.buildings());
    table.add_coordinates(|load| position(load.position));
    table.add_origin(&report.stations, |load| report.station(load.number()));
    if report.lists.sites.is_some() {
        let new = report.problem.stations.len()..report.stations.len();
        table.add("new", move |load| new.contains(&(load.number() as usize)));
    }
    if report.flags.reports_demand() {
        table.add_demand("demand", "", |load| load.demand.as_ref());
    }
    if report.flags.answer.needs_backup() {
        table.add_demand("if_closed", "if_closed_", |load| load.if_closed.as_ref());
    }
    table
}

pub(super) fn trips<'a>(report: &'a Report<'a>, form: Form) -> Table<'a, v1::Trip> {
    let mut table = Table::new(report, form, &report.lists.trips);
    table.add("number", |trip| trip.number());
    table.add("name", |trip| report.destination(trip).map(|place| text_or_null(&place.name)));
    table.add_cell(|trip| position(trip.position));
    table.add("station", |trip| trip.station.filter(|&number| number >= 0));
    table.add("station_name", |trip| text_or_null(report.name(trip.station.unwrap_or(-1))));
    table.add("distance", |trip| trip.distance);
    table.add_coordinates(|trip| position(trip.position));
    table.add_origin(&report.problem.destinations, |trip| report.destination(trip));
    if report.stations.iter().any(|station| !station.id.is_empty()) {
        table.add("station_id", |trip| Some(text_or_null(&report.station(trip.station?)?.id)));
    }
    if form == Form::Nested {
        table.add("route_rows", |trip| trip.route_rows.clone());
        table.add("route_cols", |trip| trip.route_cols.clone());
    }
    table
}

pub(super) fn zones<'a>(report: &'a Report<'a>, form: Form) -> Table<'a, v1::ZoneReport> {
    let mut table = Table::new(report, form, &report.lists.zones);
    table.add("zone", |zone| zone.zone());
    table.add_demand("demand", "", |zone| zone.demand.as_ref());
    table
}

fn sites<'a>(report: &'a Report<'a>, form: Form, sites: &'a [Site<'a>]) -> Table<'a, Site<'a>> {
    let mut table = Table::new(report, form, sites);
    table.add("number", |site| site.number);
    table.add("name", |site| text_or_null(&site.place.name));
    table.add_cell(|site| site.place.at);
    table.add_coordinates(|site| site.place.at);
    if let Some(to_degrees) = &report.problem.to_degrees {
        for (axis, heading) in ["lon", "lat"].into_iter().enumerate() {
            table.add(heading, move |site| (to_degrees(site.place.at)[axis] * 1e8).round() / 1e8);
        }
    }
    table.add("candidate_index", |site| site.candidate_index);
    table.add_origin(&report.problem.candidates, |site| Some(site.place));
    table.add_demand("demand", "", |site| site.load?.demand.as_ref());
    table
}

/// The cells at which a trip's route starts, turns and ends.
pub(super) fn route(trip: &v1::Trip) -> impl Iterator<Item = Position> {
    let turns = trip.route_rows.iter().zip(&trip.route_cols);
    turns.map(|(&row, &col)| Position::new(row.max(0) as usize, col.max(0) as usize))
}

/// Writes each list that has a file of its own.
pub(super) fn write_files(report: &Report, files: &Staging) -> Result<()> {
    let wanted = &report.flags.answer;
    let form =
        |path| if Format::of(path) == Some(Format::Json) { Form::Nested } else { Form::Flat };
    if let Some(path) = wanted.station_loads_file.as_deref() {
        loads(report, form(path)).write_file(path, files, |load, to_degrees| {
            Geometry::Point(to_degrees(position(load.position)))
        })?;
    }
    if let Some(path) = wanted.trips_file.as_deref() {
        trips(report, form(path)).write_file(path, files, |trip, to_degrees| {
            Geometry::Line(route(trip).map(to_degrees).collect())
        })?;
    }
    if let Some(path) = wanted.zones_file.as_deref() {
        let zones = zones(report, form(path));
        records::write_file(path, files, &zones.columns, zones.items)?;
    }
    if let Some(path) = wanted.sites_file.as_deref() {
        sites(report, form(path), &report.sites()).write_file(
            path,
            files,
            |site, to_degrees| Geometry::Point(to_degrees(site.place.at)),
        )?;
    }
    Ok(())
}
