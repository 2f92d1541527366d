//! The answer of ComputeCoverage: its tiles, band by band, between the sites and the reports.

use std::{
    mem,
    sync::{Arc, Mutex},
};

use bytes::Bytes;

use super::{
    buffers::{Buffer, Buffers},
    narrow::narrowed,
    reports::{Reply, Reports, reply},
};
use crate::{
    Result,
    api::{
        grid,
        jobs::features::Areas,
        v1::{self, compute_coverage_response::Event},
    },
    grid::{CellType, Grid, Position},
    solver::{
        Control,
        coverage::{Coverage, RowReader, Tally, TileCells, Totals},
    },
    sync::lock,
};

/// How a tile's grids are sent.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Values,
    Packed,
    /// Packed, with whole distances in a narrower type where they fit one.
    Narrow,
}

/// The window, cut into bands that any thread may compute in any order, each once.
pub(crate) struct Bands {
    coverage: Arc<Coverage>,
    form: Form,
    reports: Reports,
    /// What the GeoJSON is to outline. Each band adds its own on the pool, where it may wait for memory.
    areas: Arc<Mutex<Areas>>,
    distance_buffers: Buffers,
    narrow_buffers: Buffers,
    nearest_buffers: Buffers,
    catchment_buffers: Buffers,
}

/// One band's tile, if it has one, and its share of the summary.
pub(crate) struct Band {
    tile: Option<Reply>,
    tally: Tally,
}

/// Gathers bands into the end of the stream.
pub(crate) struct BandTotals {
    totals: Totals,
    reports: Reports,
    areas: Arc<Mutex<Areas>>,
}

impl Bands {
    pub(super) fn new(coverage: Arc<Coverage>, form: Form, reports: Reports) -> Self {
        let [distance_buffers, narrow_buffers, nearest_buffers, catchment_buffers] =
            Default::default();
        Self {
            coverage,
            form,
            reports,
            areas: Arc::default(),
            distance_buffers,
            narrow_buffers,
            nearest_buffers,
            catchment_buffers,
        }
    }

    /// What goes ahead of the tiles.
    pub(crate) fn sites(&self) -> Option<Reply> {
        self.coverage.sites().map(|sites| reply(self.reports.sites(sites)))
    }

    pub(crate) fn count(&self) -> usize {
        self.coverage.banding().count()
    }

    /// Whether what follows the tiles may take long to make.
    pub(crate) fn is_slow_to_end(&self) -> bool {
        self.coverage.destination_count() > 0 || self.reports.features.is_some()
    }

    pub(crate) fn compute(&self, index: usize, control: &Control) -> Result<Band> {
        let (band, output) = (self.coverage.banding().band(index), self.coverage.output());
        let take = |pool: &Buffers, cell_bytes: usize| {
            [true, output.backup].map(|is_wanted| {
                (is_wanted && cell_bytes > 0).then(|| pool.take(band.cells() * cell_bytes))
            })
        };
        let mut distances = take(&self.distance_buffers, output.distance_bytes());
        let mut numbers = take(&self.nearest_buffers, output.nearest_bytes());
        let mut catchments = [output.served, output.access].map(|is_wanted| {
            is_wanted.then(|| self.catchment_buffers.take(band.cells() * size_of::<f64>()))
        });
        let cells = TileCells {
            distances: distances.each_mut().map(cells_in),
            numbers: numbers.each_mut().map(cells_in),
            catchments: catchments.each_mut().map(cells_in),
        };
        let tally = self.compute_cells(index, cells, control)?;

        let message = |cell_type: Option<CellType>,
                       buffer: Option<Buffer>,
                       narrow_to: Option<f64>|
         -> Result<_> {
            let Some((cell_type, buffer)) = cell_type.zip(buffer) else { return Ok(None) };
            let data = Bytes::from_owner(buffer);
            let mut cells = Grid::packed(band.rows.len(), band.cols.len(), cell_type, data)?;
            if let Some(max) = narrow_to {
                cells = narrowed(cells, cell_type, max, &self.narrow_buffers)?;
            }
            Ok(Some(grid::answer(cells, self.form != Form::Values)))
        };
        let max = tally.max_if_all_reached(band.cells()).filter(|_| self.form == Form::Narrow);
        let ([distances, backup_distances], [nearest, backup]) = (distances, numbers);
        let [served, access] = catchments;
        let tile = v1::Tile {
            origin: Some(self.reports.position(band.origin())),
            distances: message(output.distances, distances, max)?,
            nearest: message(Some(CellType::Int32), nearest, None)?,
            backup_distances: message(output.distances, backup_distances, None)?,
            backup: message(Some(CellType::Int32), backup, None)?,
            served: message(Some(CellType::Float64), served, None)?,
            access: message(Some(CellType::Float64), access, None)?,
        };
        let has_cells = tile.distances.is_some() || tile.nearest.is_some();
        Ok(Band { tile: has_cells.then(|| reply(Event::Tile(tile))), tally })
    }

    fn compute_cells(&self, index: usize, cells: TileCells, control: &Control) -> Result<Tally> {
        let features = self.reports.features.as_ref();
        let Some(features) = features.filter(|_| self.coverage.output().reads_rows) else {
            return self.coverage.compute(index, cells, None, control);
        };
        let mut areas = Areas::default();
        let reader: RowReader = &mut |start: Position, distances: &[f64], nearest: &[i32]| {
            features.add(&mut areas, start, distances, nearest)
        };
        let tally = self.coverage.compute(index, cells, Some(reader), control)?;
        lock(&self.areas).append(areas, control)?;
        Ok(tally)
    }

    pub(crate) fn totals(&self) -> BandTotals {
        let totals = Totals::new(self.coverage.clone());
        BandTotals { totals, reports: self.reports.clone(), areas: self.areas.clone() }
    }
}

fn cells_in<T: bytemuck::Pod>(buffer: &mut Option<Buffer>) -> &mut [T] {
    buffer.as_mut().map(|buffer| bytemuck::cast_slice_mut(buffer.as_mut())).unwrap_or_default()
}

impl BandTotals {
    /// Counts a band and gives back its tile. Bands must come in order, which fixes the sums.
    pub(crate) fn add(&mut self, band: Band) -> Option<Reply> {
        self.totals.add(&band.tally);
        band.tile
    }

    /// All that follows the tiles, up to the summary or an error.
    pub(crate) fn finish(self, control: Control) -> impl Iterator<Item = Result<Reply>> + Send {
        let areas = mem::take(&mut *lock(&self.areas));
        self.reports.ending(self.totals, areas, control)
    }
}
