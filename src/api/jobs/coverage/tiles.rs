//! The answer of ComputeCoverage: its tiles, band by band, between the sites and the reports.

use std::sync::Arc;

use bytes::Bytes;

use super::{
    buffers::{Buffer, Buffers},
    narrow::narrowed,
    reports::Reports,
};
use crate::{
    Result,
    api::{
        grid,
        v1::{self, ComputeCoverageResponse, compute_coverage_response::Event},
    },
    grid::{CellType, Grid},
    solver::{
        Control,
        coverage::{Coverage, Tally, TileCells, Totals},
    },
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
    distance_buffers: Buffers,
    narrow_buffers: Buffers,
    nearest_buffers: Buffers,
    service_buffers: Buffers,
}

/// One band's tile, if it has one, and its share of the summary.
pub(crate) struct Band {
    tile: Option<v1::Tile>,
    tally: Tally,
}

/// Gathers bands into the end of the stream.
pub(crate) struct BandTotals(Totals);

impl Bands {
    pub(super) fn new(coverage: Arc<Coverage>, form: Form) -> Self {
        let [distance_buffers, narrow_buffers, nearest_buffers, service_buffers] =
            Default::default();
        Self { coverage, form, distance_buffers, narrow_buffers, nearest_buffers, service_buffers }
    }

    /// What goes ahead of the tiles.
    pub(crate) fn sites(&self) -> Option<ComputeCoverageResponse> {
        self.coverage.sites().map(|sites| response(Reports {}.sites(sites)))
    }

    pub(crate) fn count(&self) -> usize {
        self.coverage.banding().count()
    }

    /// Whether what follows the tiles has trips, which may take long to make.
    pub(crate) fn has_trips(&self) -> bool {
        self.coverage.destination_count() > 0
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
        let mut service = [output.served, output.access].map(|is_wanted| {
            is_wanted.then(|| self.service_buffers.take(band.cells() * size_of::<f64>()))
        });
        let cells = TileCells {
            distances: distances.each_mut().map(cells_in),
            numbers: numbers.each_mut().map(cells_in),
            service: service.each_mut().map(cells_in),
        };
        let tally = self.coverage.compute(index, cells, None, control)?;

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
        let [served, access] = service;
        let tile = v1::Tile {
            origin: Some(band.origin().into()),
            distances: message(output.distances, distances, max)?,
            nearest: message(Some(CellType::Int32), nearest, None)?,
            backup_distances: message(output.distances, backup_distances, None)?,
            backup: message(Some(CellType::Int32), backup, None)?,
            served: message(Some(CellType::Float64), served, None)?,
            access: message(Some(CellType::Float64), access, None)?,
        };
        let has_cells = tile.distances.is_some() || tile.nearest.is_some();
        Ok(Band { tile: has_cells.then_some(tile), tally })
    }

    pub(crate) fn totals(&self) -> BandTotals {
        BandTotals(Totals::new(self.coverage.clone()))
    }
}

fn cells_in<T: bytemuck::Pod>(buffer: &mut Option<Buffer>) -> &mut [T] {
    buffer.as_mut().map(|buffer| bytemuck::cast_slice_mut(buffer.as_mut())).unwrap_or_default()
}

impl BandTotals {
    /// Counts a band and gives back its tile. Bands must come in order, which fixes the sums.
    pub(crate) fn add(&mut self, band: Band) -> Option<ComputeCoverageResponse> {
        self.0.add(&band.tally);
        band.tile.map(|tile| response(Event::Tile(tile)))
    }

    /// All that follows the tiles, up to the summary or an error.
    pub(crate) fn finish(
        self,
        control: Control,
    ) -> impl Iterator<Item = Result<ComputeCoverageResponse>> + Send {
        Reports {}.ending(self.0, control).map(|event| event.map(response))
    }
}

fn response(event: Event) -> ComputeCoverageResponse {
    ComputeCoverageResponse { event: Some(event) }
}
