//! The GeoJSON of ComputeCoverage: isochrones, service areas and routes.
//!
//! Bands keep only the runs of their cells, so an outline costs what is reached. Features are then
//! made one at a time, as the reader takes their text.

use std::{iter, sync::Arc};

use serde_json::{Value, json};

use super::locate::Locator;
use crate::{
    Error, Result,
    api::v1,
    geo::{self, Meter, Run},
    grid::Position,
    solver::Control,
};

/// Well within the contract's 2 MiB.
const PIECE_BYTES: usize = 1 << 20;
/// The contract's share of itself by which a threshold reaches farther.
const THRESHOLD_SLACK: f64 = 1e-12;

/// What a request wants drawn. Clones are cheap.
#[derive(Clone)]
pub(super) struct Features {
    map: geo::Map,
    wanted: v1::Features,
    /// Empty without isochrones.
    thresholds: Arc<[f64]>,
}

/// Neighbouring cells of a row that have one `label`.
#[derive(Clone, Copy)]
struct LabelledRun {
    label: u32,
    row: u32,
    cols: [u32; 2],
}

/// The reached cells of a band, or of all the bands so far.
#[derive(Default)]
pub(super) struct Areas {
    /// Labelled by the first threshold that they are within.
    by_threshold: Vec<LabelledRun>,
    by_station: Vec<LabelledRun>,
    meter: Option<Meter>,
}

/// The way to a destination that is reached.
pub(super) struct Route {
    pub(super) destination: usize,
    pub(super) station: u32,
    pub(super) distance: f64,
    /// Rows and columns as in `leg_rows` and `leg_cols`, in the direction of travel.
    pub(super) points: Vec<[f64; 2]>,
    /// Whether geodesics join the points, and not lines that are straight on the grid.
    pub(super) is_geodesic: bool,
}

impl Features {
    pub(super) fn new(
        message: Option<v1::Features>,
        locator: &Locator,
        thresholds: &[f64],
    ) -> Result<Option<Self>> {
        let Some(wanted) = message else { return Ok(None) };
        let map = locator.map("features")?.clone();
        if wanted.isochrones && thresholds.is_empty() {
            let field = "features.isochrones";
            return Err(Error::invalid(field, format!("{field} needs thresholds")));
        }
        let thresholds = if wanted.isochrones { thresholds } else { &[] };
        Ok(Some(Self { map, wanted, thresholds: thresholds.into() }))
    }

    pub(super) fn wants_distances(&self) -> bool {
        self.wanted.isochrones
    }

    pub(super) fn wants_nearest(&self) -> bool {
        self.wanted.service_areas
    }

    pub(super) fn wants_routes(&self) -> bool {
        self.wanted.routes
    }

    /// The most bytes that [`Self::add`] takes for each cell of a band, until it is appended.
    pub(super) fn bytes_per_cell(&self) -> u64 {
        let lists = u64::from(self.wants_distances()) + u64::from(self.wants_nearest());
        lists * 2 * size_of::<LabelledRun>() as u64
    }

    /// Adds a stretch of a row, from `start` on. Stretches that are not reached may be left out.
    pub(super) fn add(
        &self,
        areas: &mut Areas,
        start: Position,
        distances: &[f64],
        nearest: &[i32],
    ) {
        let is_past =
            |distance: f64, threshold: f64| distance > threshold * (1.0 + THRESHOLD_SLACK);
        if let Some(&last) = self.thresholds.last() {
            let label = |&distance: &f64| {
                let first = || self.thresholds.partition_point(|&it| is_past(distance, it)) as u32;
                (distance.is_finite() && !is_past(distance, last)).then(first)
            };
            extend(&mut areas.by_threshold, start, distances.iter().map(label));
        }
        if self.wants_nearest() {
            extend(&mut areas.by_station, start, nearest.iter().map(|&it| it.try_into().ok()));
        }
    }

    /// The pieces of the FeatureCollection.
    pub(super) fn text<R: Iterator<Item = Result<Route>> + Send>(
        &self,
        areas: Areas,
        routes: R,
        control: Control,
    ) -> impl Iterator<Item = Result<String>> + Send + use<R> {
        let mut collection = Collection {
            features: self.clone(),
            meter: Meter::new(&control),
            areas,
            routes: routes.fuse(),
            next_threshold: 0,
            next_run: 0,
            text: r#"{"type":"FeatureCollection","features":["#.into(),
            sent: 0,
            count: 0,
            is_complete: false,
        };
        iter::from_fn(move || collection.piece().transpose())
    }
}

fn extend(runs: &mut Vec<LabelledRun>, start: Position, labels: impl Iterator<Item = Option<u32>>) {
    let row = start.row as u32;
    for (label, col) in labels.zip(start.col as u32..) {
        let Some(label) = label else { continue };
        match runs.last_mut() {
            Some(run) if (run.cols[1], run.label, run.row) == (col, label, row) => run.cols[1] += 1,
            _ => runs.push(LabelledRun { label, row, cols: [col, col + 1] }),
        }
    }
}

impl Areas {
    /// Adds a band's, and reserves their memory.
    pub(super) fn append(&mut self, band: Self, control: &Control) -> Result<()> {
        // A vector may have twice its length, and one feature's runs are then copied.
        const BYTES: usize = 2 * size_of::<LabelledRun>() + 2 * size_of::<Run>();
        let count = band.by_threshold.len() + band.by_station.len();
        self.meter.get_or_insert_with(|| Meter::new(control)).take(count * BYTES)?;
        self.by_threshold.extend(band.by_threshold);
        self.by_station.extend(band.by_station);
        Ok(())
    }
}

/// A FeatureCollection that is being sent.
struct Collection<R> {
    features: Features,
    meter: Meter,
    areas: Areas,
    routes: R,
    next_threshold: usize,
    /// The first of `areas.by_station` that is in no feature yet.
    next_run: usize,
    /// All of it is ASCII, so it may be cut anywhere. The first `sent` bytes have gone.
    text: String,
    sent: usize,
    /// Of the features so far.
    count: usize,
    is_complete: bool,
}

impl<R: Iterator<Item = Result<Route>>> Collection<R> {
    fn piece(&mut self) -> Result<Option<String>> {
        if self.text.len() - self.sent < PIECE_BYTES {
            self.text = self.text.split_off(std::mem::take(&mut self.sent));
        }
        while self.text.len() < PIECE_BYTES && !self.is_complete {
            // What the last feature took is free, but for less than a piece of text. That is held
            // three times over while it grows, and again as it is sent.
            self.meter.restart(3 * self.text.capacity())?;
            let Some((properties, geometry)) = self.next_feature()? else {
                self.text += "\n]}\n";
                self.is_complete = true;
                break;
            };
            if let Some(geometry) = geometry {
                let comma = if self.count > 0 { "," } else { "" };
                let start = r#"{"type":"Feature","properties":"#;
                self.text += &format!("{comma}\n{start}{properties},\"geometry\":");
                self.meter.take(3 * geometry.len())?;
                self.text.extend([&geometry, "}"]);
                self.count += 1;
            }
        }
        let piece = &self.text[self.sent..self.text.len().min(self.sent + PIECE_BYTES)];
        self.sent += piece.len();
        Ok((!piece.is_empty()).then(|| piece.into()))
    }

    /// Its properties, and its geometry unless it has no cells.
    fn next_feature(&mut self) -> Result<Option<(Value, Option<String>)>> {
        let Self { features: Features { map, thresholds, .. }, areas, meter, .. } = self;
        let cells = |run: &LabelledRun| Run {
            row: run.row as usize,
            cols: run.cols[0] as usize..run.cols[1] as usize,
        };
        if let Some(threshold) = thresholds.get(self.next_threshold) {
            self.next_threshold += 1;
            let is_within = |run: &&LabelledRun| (run.label as usize) < self.next_threshold;
            let within = areas.by_threshold.iter().filter(is_within).map(cells).collect();
            let properties = json!({"kind": "isochrone", "threshold": threshold});
            return Ok(Some((properties, map.polygons(within, meter)?)));
        }
        if self.next_run == 0 {
            areas.by_station.sort_unstable_by_key(|run| (run.label, run.row, run.cols));
        }
        let mut stations = areas.by_station[self.next_run..].chunk_by(|a, b| a.label == b.label);
        if let Some(runs) = stations.next() {
            self.next_run += runs.len();
            let properties = json!({"kind": "service_area", "station": runs[0].label});
            return Ok(Some((properties, map.polygons(runs.iter().map(cells).collect(), meter)?)));
        }
        let Some(route) = self.routes.next().transpose()? else { return Ok(None) };
        let Route { destination, station, distance, points, is_geodesic } = route;
        let properties = json!({
            "kind": "route", "destination": destination, "station": station, "distance": distance
        });
        Ok(Some((properties, map.line(&points, is_geodesic, meter)?)))
    }
}
