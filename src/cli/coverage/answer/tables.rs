//! The answer's lists as records: for CSV, JSON and GeoJSON.

use std::{fmt::Display, io::Write, path::Path};

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    report::{Report, Site},
    shapes::Shapes,
    wanted::is_geojson,
};
use crate::{
    api::v1::{self, Demand},
    cli::{
        output::Label,
        reply::{position, position_json},
    },
    formats::write::{
        Format, Staging,
        geojson::{self, Geometry},
        records::{self, Column, text_or_null},
    },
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

type PositionOf<T> = fn(&T) -> Option<v1::Position>;
type DemandOf<T> = fn(&T) -> Option<&Demand>;

impl<'a, T> Table<'a, T> {
    fn new(report: &'a Report<'a>, form: Form, items: &'a [T]) -> Self {
        Self { report, form, items, columns: Vec::new() }
    }

    fn add<V: Into<Value>>(&mut self, heading: &str, value: impl Fn(&T) -> V + 'a) {
        self.columns.push(Column::new(heading, value));
    }

    fn add_cell(&mut self, at: PositionOf<T>) {
        let place = self.report.question.extent.georeference.as_ref();
        if self.form == Form::Nested {
            return self.add("position", move |item| position_json(at(item), place));
        }
        self.add("row", move |item| at(item).map(|at| at.row()));
        self.add("col", move |item| at(item).map(|at| at.col()));
    }

    /// A nested position has its coordinates in it.
    fn add_coordinates(&mut self, at: PositionOf<T>) {
        if let (Some(place), Form::Flat) = (&self.report.question.extent.georeference, self.form) {
            self.add("x", move |item| Some(place.centre(position(Some(at(item)?)))[0]));
            self.add("y", move |item| Some(place.centre(position(Some(at(item)?)))[1]));
            self.add_degrees("", at);
        }
    }

    fn add_degrees(&mut self, prefix: &str, at: impl Fn(&T) -> Option<v1::Position> + Copy + 'a) {
        if self.items.iter().any(|item| at(item).is_some_and(|at| at.lat.is_some())) {
            self.add(&format!("{prefix}lon"), move |item| at(item)?.lon);
            self.add(&format!("{prefix}lat"), move |item| at(item)?.lat);
        }
    }

    /// What joins a record to its row in the input, as far as any has it.
    fn add_origin(&mut self, label: impl Fn(&T) -> Option<Label<&'a str>> + Copy + 'a) {
        let mut labels = self.items.iter().filter_map(label);
        if labels.clone().any(|label| !label.id.is_empty()) {
            self.add("id", move |item| label(item).map(|label| text_or_null(label.id)));
        }
        if labels.any(|label| label.line.is_some()) {
            self.add("line", move |item| label(item)?.line);
        }
    }

    /// Flat headings start with `prefix`.
    fn add_demand(&mut self, key: &str, prefix: &str, demand: DemandOf<T>) {
        let report = self.report;
        if self.form == Form::Nested {
            return self
                .add(key, move |item| demand(item).map(|demand| demand_json(demand, report)));
        }
        let thresholds = report.request().thresholds.iter().enumerate();
        let within = move |item: &T, index: usize| demand(item)?.within.get(index).copied();
        for (name, field) in DEMAND_FIELDS {
            self.add(&format!("{prefix}{name}"), move |item| field(demand(item)?));
        }
        for (index, threshold) in thresholds.clone() {
            self.add(&format!("{prefix}within_{threshold}"), move |item| within(item, index));
        }
        self.add(&format!("{prefix}reached_share"), move |item| {
            share_of(demand(item)?.reached(), demand(item)?)
        });
        for (index, threshold) in thresholds {
            let share = move |item: &T| share_of(within(item, index)?, demand(item)?);
            self.add(&format!("{prefix}within_{threshold}_share"), share);
        }
        self.add(&format!("{prefix}max_distance"), move |item| demand(item)?.max_distance);
        self.add_degrees(&format!("{prefix}farthest_"), move |item| demand(item)?.farthest);
    }

    /// `whole` is what the served weight is a share of, in the column `share_heading`.
    fn add_served(
        &mut self,
        served: fn(&T) -> Option<v1::Served>,
        share_heading: &str,
        whole: impl Fn(&T) -> Option<f64> + 'a,
    ) {
        if self.form == Form::Nested {
            self.add("served", move |item| served(item).map(served_json));
        } else {
            self.add("served", move |item| served(item).map(|served| served.weight()));
            self.add("served_mean_distance", move |item| served(item)?.mean_distance);
        }
        self.add(share_heading, move |item| {
            Some(served(item)?.weight() / whole(item).filter(|&whole| whole > 0.0)?)
        });
    }

    pub(super) fn write_json(&self, out: &mut impl Write) -> Result<()> {
        records::write_json(out, &self.columns, self.items)
    }

    /// `geometry` is for GeoJSON.
    fn write_file<G: Display>(
        self,
        path: &Path,
        files: &Staging,
        geometry: impl Fn(&T) -> G,
    ) -> Result<()> {
        match is_geojson(path) {
            true => geojson::write(&mut files.create(path)?, &self.columns, self.items, geometry),
            false => records::write_file(path, files, self.columns, self.items),
        }
    }

    /// Writes GeoJSON of the items that have one of `geometries`, which are in their order.
    fn write_shapes(self, path: &Path, files: &Staging, geometries: &[Option<&str>]) -> Result<()> {
        let of_item = |column: Column<'a, T>| {
            Column::new(&column.heading.clone(), move |(item, _): &(&T, &str)| column.of(item))
        };
        let columns: Vec<_> = self.columns.into_iter().map(of_item).collect();
        let features = self
            .items
            .iter()
            .zip(geometries)
            .filter_map(|(item, geometry)| Some((item, (*geometry)?)));
        geojson::write(&mut files.create(path)?, &columns, features, |feature: &(&T, &str)| {
            feature.1.to_owned()
        })
    }
}

type DemandField = fn(&Demand) -> Option<f64>;

const DEMAND_FIELDS: [(&str, DemandField); 4] = [
    ("total", |demand| Some(demand.total())),
    ("on_obstacles", |demand| Some(demand.on_obstacles())),
    ("reached", |demand| Some(demand.reached())),
    ("mean_distance", |demand| demand.mean_distance),
];

/// Sums of the same weights differ by their rounding, which must not take a share past 1.
fn share_of(part: f64, demand: &Demand) -> Option<f64> {
    (demand.total() > 0.0).then(|| (part / demand.total()).min(1.0))
}

pub(super) fn demand_json(demand: &Demand, report: &Report) -> Value {
    let fields = DEMAND_FIELDS.iter().map(|&(name, field)| (name, json!(field(demand))));
    let more = [
        ("within", json!(demand.within)),
        ("reached_share", json!(share_of(demand.reached(), demand))),
        ("within_shares", demand.within.iter().map(|&part| share_of(part, demand)).collect()),
        ("max_distance", json!(demand.max_distance)),
        ("farthest", position_json(demand.farthest, report.question.extent.georeference.as_ref())),
    ];
    fields.chain(more).collect()
}

pub(super) fn served_json(served: v1::Served) -> Value {
    json!({"weight": served.weight(), "mean_distance": served.mean_distance})
}

pub(super) fn loads<'a>(report: &'a Report<'a>, form: Form) -> Table<'a, v1::StationLoad> {
    let mut table = Table::new(report, form, &report.totals.loads);
    table.add("number", |load| load.number());
    table.add("name", |load| text_or_null(report.name(load.number())));
    table.add_cell(|load| load.position);
    if report.counts_cells() {
        table.add("cells", |load| load.cells());
        table.add("buildings", |load| load.buildings());
    }
    table.add_coordinates(|load| load.position);
    table.add_origin(|load| report.station(load.number()));
    if report.sites.is_some() {
        let new = report.request().stations.len()..report.listed();
        table.add("new", move |load| new.contains(&(load.number() as usize)));
    }
    if let Some(all) = &report.totals.summary.demand {
        table.add_demand("demand", "", |load| load.demand.as_ref());
        table.add("share_of_all", |load| share_of(load.demand.as_ref()?.total(), all));
    }
    if report.wanted.has_backup {
        table.add_demand("if_closed", "if_closed_", |load| load.if_closed.as_ref());
    }
    if report.question.has_capacities() {
        table.add("capacity", |load| report.capacity(load.number()));
    }
    if report.request().assignment.is_some() {
        table.add_served(
            |load| load.served,
            "capacity_used",
            |load| report.capacity(load.number()),
        );
    }
    if report.request().access.is_some() {
        table.add("ratio", |load| load.ratio);
    }
    table
}

pub(super) fn trips<'a>(report: &'a Report<'a>, form: Form) -> Table<'a, v1::Trip> {
    let mut table = Table::new(report, form, &report.totals.trips);
    table.add("number", |trip| trip.number());
    table.add("name", |trip| report.destination(trip).map(|label| text_or_null(label.name)));
    table.add_cell(|trip| trip.position);
    table.add("station", |trip| trip.station.filter(|&number| number >= 0));
    table.add("station_name", |trip| text_or_null(report.name(trip.station.unwrap_or(-1))));
    table.add("distance", |trip| trip.distance);
    table.add_coordinates(|trip| trip.position);
    table.add_origin(|trip| report.destination(trip));
    let (stations, candidates) = (&report.question.stations, &report.question.candidates);
    if stations.iter().chain(candidates.iter()).any(|label| !label.id.is_empty()) {
        table.add("station_id", |trip| Some(text_or_null(report.station(trip.station?)?.id)));
    }
    if form == Form::Nested && table.items.iter().any(|trip| !trip.leg_rows.is_empty()) {
        table.add("leg_rows", |trip| trip.leg_rows.clone());
        table.add("leg_cols", |trip| trip.leg_cols.clone());
    } else if form == Form::Nested {
        table.add("route_rows", |trip| trip.route_rows.clone());
        table.add("route_cols", |trip| trip.route_cols.clone());
    }
    table
}

pub(super) fn zones<'a>(report: &'a Report<'a>, form: Form) -> Table<'a, v1::ZoneReport> {
    let mut table = Table::new(report, form, &report.totals.zones);
    table.add("zone", |zone| zone.zone());
    if !report.question.zone_names.is_empty() {
        table.add("name", |zone| text_or_null(report.zone_name(zone)));
    }
    table.add_demand("demand", "", |zone| zone.demand.as_ref());
    if report.request().assignment.is_some() {
        table.add_served(|zone| zone.served, "served_share", |zone| zone.demand.as_ref()?.total);
    }
    if report.request().access.is_some() {
        table.add("mean_access", |zone| zone.mean_access);
    }
    table
}

fn sites<'a>(report: &'a Report<'a>, form: Form, sites: &'a [Site<'a>]) -> Table<'a, Site<'a>> {
    let mut table = Table::new(report, form, sites);
    table.add("number", |site| site.number);
    table.add("name", |site| text_or_null(report.name(site.number)));
    table.add_cell(|site| Some(site.position));
    table.add_coordinates(|site| Some(site.position));
    table.add("candidate_index", |site| site.candidate_index);
    table.add_origin(|site| report.station(site.number));
    table.add("gain", |site| site.gain);
    table.add_demand("demand", "", |site| site.load?.demand.as_ref());
    table
}

/// Each threshold, and the weight within it.
fn isochrones<'a>(
    report: &'a Report<'a>,
    items: &'a [(f64, f64)],
    all: &'a Demand,
) -> Table<'a, (f64, f64)> {
    let mut table = Table::new(report, Form::Flat, items);
    table.add("kind", |_| "isochrone");
    table.add("threshold", |&(threshold, _)| threshold);
    table.add("name", |&(threshold, _)| format!("within {}", report.distance(threshold)));
    table.add("within", |&(_, within)| within);
    table.add("within_share", |&(_, within)| share_of(within, all));
    table
}

fn point(at: Option<v1::Position>) -> Geometry {
    let degrees = at.and_then(|at| Some([at.lon?, at.lat?]));
    Geometry::Point(degrees.unwrap_or([f64::NAN; 2]))
}

/// Writes each list that has a file of its own.
pub(super) fn write_files(report: &Report, files: &Staging) -> Result<()> {
    let (wanted, totals) = (&report.wanted.lists, &report.totals);
    let shapes = Shapes::parse(&totals.geojson)?;
    let form =
        |path| if Format::of(path) == Some(Format::Json) { Form::Nested } else { Form::Flat };
    if let Some(path) = wanted.station_loads_file.as_deref() {
        loads(report, form(path)).write_file(path, files, |load| point(load.position))?;
    }
    if let Some(path) = wanted.trips_file.as_deref() {
        let routes = shapes.routes(totals.trips.len());
        let route = |trip: &v1::Trip| {
            routes.get(trip.number() as usize).copied().flatten().unwrap_or("null")
        };
        trips(report, form(path)).write_file(path, files, route)?;
    }
    if let Some(path) = wanted.zones_file.as_deref() {
        records::write_file(path, files, zones(report, form(path)).columns, &totals.zones)?;
    }
    if let Some(path) = wanted.sites_file.as_deref() {
        sites(report, form(path), &report.sites())
            .write_file(path, files, |site| point(Some(site.position)))?;
    }
    if let Some(path) = wanted.service_areas_file.as_deref() {
        let mut areas = loads(report, Form::Flat);
        areas.add("kind", |_| "service_area");
        areas.add("station", |load| load.number());
        areas.write_shapes(path, files, &shapes.service_areas(totals.loads.len()))?;
    }
    if let Some((path, all)) = wanted.isochrones_file.as_deref().zip(totals.summary.demand.as_ref())
    {
        let items: Vec<_> =
            report.request().thresholds.iter().copied().zip(all.within.iter().copied()).collect();
        isochrones(report, &items, all).write_shapes(
            path,
            files,
            &shapes.isochrones(&report.request().thresholds),
        )?;
    }
    Ok(())
}
