//! A stream of coverage that outlives the connections that carry it.
//!
//! After a break, the tiles and the matrix's rows go on from where they stopped, each by a call of
//! its own. One more call then fetches the lists and totals, which cover the whole window. That
//! repeats the server's work, but not the transfer.

use anyhow::{Context, ensure};
use tonic::{Status, Streaming};

use super::{
    call::{Client, Service},
    retries::Retries,
};
use crate::{
    api::v1::{self, ComputeCoverageRequest, compute_coverage_response::Event},
    cli::{console::Progress, failure::Failure, reply},
    grid::{Position, Shape, Window},
};

/// The answer, in the contract's order. Each piece comes once.
pub(in crate::cli) enum Piece {
    Sites(v1::Sites),
    Tile(Box<v1::Tile>),
    /// Whole rows.
    MatrixRows(Vec<v1::MatrixRow>),
    /// The last.
    Totals(Box<Totals>),
}

/// All that is held until the stream ends.
#[derive(Default)]
pub(in crate::cli) struct Totals {
    /// With whole routes.
    pub(in crate::cli) trips: Vec<v1::Trip>,
    /// Empty unless they were to be kept, since they can be millions.
    pub(in crate::cli) loads: Vec<v1::StationLoad>,
    /// From the loads, the row and column of each listed station that was not left out.
    pub(in crate::cli) cells: Vec<Option<[u32; 2]>>,
    /// The first station that reaches the most weight, and that weight.
    pub(in crate::cli) busiest: Option<(v1::StationLoad, f64)>,
    pub(in crate::cli) zones: Vec<v1::ZoneReport>,
    pub(in crate::cli) geojson: String,
    pub(in crate::cli) summary: v1::CoverageSummary,
}

/// What one call asks for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    /// All that has not been delivered, the totals included.
    Rest,
    /// The tiles from this cell of the window on.
    Tiles(usize),
    /// The rows from this destination on.
    Matrix(usize),
}

pub(in crate::cli) struct CoverageStream<'a> {
    service: Service,
    /// Its `stations` are only those that come after the `listed` ones.
    request: ComputeCoverageRequest,
    listed: &'a [v1::Station],
    shape: Shape,
    window: Window,
    keeps_loads: bool,
    retries: Retries,
    progress: Progress,
    call: Option<(Part, Streaming<v1::ComputeCoverageResponse>)>,
    /// The window's cells and the matrix's rows that have been delivered.
    cells: usize,
    rows: usize,
    /// The start of a matrix's row that `continues`.
    open_row: Vec<v1::MatrixRow>,
    totals: Totals,
}

impl<'a> CoverageStream<'a> {
    /// The request's grids have `shape`, of which it reports `window`. Its stations are the `listed`
    /// ones, which can be too many to hold twice.
    pub(in crate::cli) fn new(
        service: Service,
        request: ComputeCoverageRequest,
        listed: &'a [v1::Station],
        shape: Shape,
        window: Window,
        keeps_loads: bool,
    ) -> Self {
        let (retries, open_row, totals) = Default::default();
        let (progress, call, cells, rows) = (Progress::start(), None, 0, 0);
        Self {
            service,
            request: ComputeCoverageRequest { stations: Vec::new(), ..request },
            listed,
            shape,
            window,
            keeps_loads,
            retries,
            progress,
            call,
            cells,
            rows,
            open_row,
            totals,
        }
    }

    pub(in crate::cli) async fn next(&mut self) -> Result<Piece, Failure> {
        loop {
            let Some((part, stream)) = &mut self.call else {
                let (part, mut retries) = (self.next_part(), std::mem::take(&mut self.retries));
                let call = self.service.call(
                    || self.request_for(part),
                    Client::compute_coverage,
                    &mut retries,
                );
                (self.call, self.retries) = (Some((part, call.await?)), retries);
                (self.open_row, self.totals) = Default::default();
                continue;
            };
            let ended = || Status::unavailable("its answer ended before the summary");
            let part = *part;
            match stream.message().await.and_then(|message| message.ok_or_else(ended)) {
                Ok(message) => {
                    self.retries.end_outage();
                    let Some(event) = message.event else { continue };
                    if let Some(piece) = self.take(event, part)? {
                        self.retries = Retries::default();
                        return Ok(piece);
                    }
                }
                Err(failure) => {
                    self.call = None;
                    self.retries.wait(failure).await?;
                }
            }
        }
    }

    fn lacks_tiles(&self) -> bool {
        let request = &self.request;
        let has_tiles = !request.omit_distances || request.include_nearest;
        has_tiles && !request.destinations_only && self.cells < self.window.cells()
    }

    fn lacks_rows(&self) -> bool {
        self.request.matrix.is_some() && self.rows < self.request.destinations.len()
    }

    fn next_cell(&self) -> Position {
        let (origin, cols) = (self.window.origin(), self.window.cols.len());
        Position::new(origin.row + self.cells / cols, origin.col + self.cells % cols)
    }

    fn next_part(&self) -> Part {
        match (self.lacks_tiles(), self.lacks_rows()) {
            (true, _) if self.cells > 0 => Part::Tiles(self.cells),
            (false, true) if self.rows > 0 => Part::Matrix(self.rows),
            _ => Part::Rest,
        }
    }

    fn request_for(&self, part: Part) -> ComputeCoverageRequest {
        let mut request = self.request.clone();
        request.stations = [self.listed, &self.request.stations].concat();
        if !self.lacks_tiles() {
            (request.omit_distances, request.include_nearest) = (true, false);
        }
        if !self.lacks_rows() || matches!(part, Part::Tiles(_)) {
            request.matrix = None;
        }
        if part != Part::Rest {
            (request.include_routes, request.include_station_loads) = (false, false);
            (request.features, request.zones) = (None, None);
        }
        match part {
            Part::Rest => {}
            Part::Tiles(_) => {
                // The rest of a row that came in pieces is a window of its own.
                let Position { row, col } = self.next_cell();
                let rows =
                    if col > self.window.cols.start { 1 } else { self.window.rows.end - row };
                let [rows, cols] = [rows, self.window.cols.end - col].map(|side| Some(side as i32));
                request.window = Some(v1::Window { row: row as i32, col: col as i32, rows, cols });
                request.destinations.clear();
            }
            Part::Matrix(first) => drop(request.destinations.drain(..first)),
        }
        request
    }

    /// Takes in an event of the call for `part`, and gives what it completes.
    fn take(&mut self, event: Event, part: Part) -> anyhow::Result<Option<Piece>> {
        let totals = &mut self.totals;
        match event {
            Event::Progress(at) => self.progress.set(at.done() as u64, at.total as u64),
            Event::Sites(sites) => {
                self.fix_sites(&sites);
                return Ok(Some(Piece::Sites(sites)));
            }
            Event::Tile(tile) => {
                let cells = tile.distances.as_ref().or(tile.nearest.as_ref());
                let cells = cells.filter(|_| reply::position(tile.origin) == self.next_cell());
                let cells = cells.context("the server sent a tile out of order")?;
                self.cells += cells.rows as usize * cells.cols as usize;
                return Ok(Some(Piece::Tile(tile.into())));
            }
            Event::MatrixRows(list) => return self.add_rows(list.rows, part),
            Event::Trips(list) => list.trips.into_iter().for_each(|trip| totals.add_trip(trip)),
            Event::StationLoads(list) => {
                list.stations.iter().for_each(|load| totals.weigh(load));
                let listed = self.listed.len() + self.request.stations.len();
                let cell = |at: v1::Position| [at.row() as u32, at.col() as u32];
                let cells = list.stations.iter().map(|load| load.position.map(cell));
                totals.cells.extend(cells.take(listed - totals.cells.len()));
                totals.loads.extend(list.stations.into_iter().filter(|_| self.keeps_loads));
            }
            Event::ZoneReports(list) => totals.zones.extend(list.zones),
            Event::Geojson(text) => totals.geojson += &text,
            Event::Catalog(_) => {}
            Event::Summary(summary) => {
                totals.summary = summary;
                return self.end(part);
            }
        }
        Ok(None)
    }

    /// Puts the chosen among the stations, since another server might choose others.
    fn fix_sites(&mut self, sites: &v1::Sites) {
        let candidates = self.request.siting.take().unwrap_or_default().candidates;
        for (at, &index) in sites.positions.iter().zip(&sites.candidate_indices) {
            let candidate = candidates.get(index as usize).copied().unwrap_or_default();
            let (row, col) = (at.row(), at.col());
            self.request.stations.push(v1::Station { row, col, lat: None, lon: None, ..candidate });
        }
        // Siting reports the demand. So do zones, and these add nothing else.
        self.request.zones.get_or_insert_with(|| v1::Grid {
            rows: self.shape.rows() as i32,
            cols: self.shape.cols() as i32,
            sparse: Some(v1::SparseCells { fill: Some(-1.0), ..Default::default() }),
            ..Default::default()
        });
    }

    fn add_rows(
        &mut self,
        pieces: Vec<v1::MatrixRow>,
        part: Part,
    ) -> anyhow::Result<Option<Piece>> {
        let first = if let Part::Matrix(first) = part { first as i32 } else { 0 };
        let mut rows = std::mem::take(&mut self.open_row);
        for piece in pieces {
            match rows.last_mut().filter(|last| last.continues) {
                Some(last) => {
                    last.stations.extend(piece.stations);
                    last.distances.extend(piece.distances);
                    last.continues = piece.continues;
                }
                None => rows.push(v1::MatrixRow {
                    destination: Some(first + piece.destination()),
                    ..piece
                }),
            }
        }
        self.open_row.extend(rows.pop_if(|last| last.continues));
        let is_in_order =
            (self.rows..).zip(&rows).all(|(due, row)| row.destination() as usize == due);
        ensure!(is_in_order, "the server sent a row of the matrix out of order");
        self.rows += rows.len();
        Ok((!rows.is_empty()).then_some(Piece::MatrixRows(rows)))
    }

    /// Ends the call for `part`, which must have brought all that it asked for.
    fn end(&mut self, part: Part) -> anyhow::Result<Option<Piece>> {
        self.call = None;
        let is_whole = match part {
            Part::Rest => !self.lacks_tiles() && !self.lacks_rows(),
            Part::Tiles(first) => self.cells > first,
            Part::Matrix(_) => !self.lacks_rows(),
        };
        ensure!(is_whole, "the server's answer lacks tiles or rows");
        Ok((part == Part::Rest).then(|| Piece::Totals(std::mem::take(&mut self.totals).into())))
    }
}

impl Totals {
    fn weigh(&mut self, load: &v1::StationLoad) {
        let weight = load.demand.as_ref().map_or(load.cells() as f64, v1::Demand::reached);
        if weight > self.busiest.as_ref().map_or(0.0, |&(_, most)| most) {
            self.busiest = Some((load.clone(), weight));
        }
    }

    /// Joins the pieces of a route that was too long for one message.
    fn add_trip(&mut self, trip: v1::Trip) {
        match self.trips.last_mut().filter(|last| last.continues) {
            Some(last) => {
                last.route_rows.extend(trip.route_rows);
                last.route_cols.extend(trip.route_cols);
                last.leg_rows.extend(trip.leg_rows);
                last.leg_cols.extend(trip.leg_cols);
                last.continues = trip.continues;
            }
            None => self.trips.push(trip),
        }
    }
}
