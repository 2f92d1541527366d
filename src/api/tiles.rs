//! The answer of ComputeCoverage: tiles, then station loads, then the summary.

use std::{iter, sync::Arc};

use bytes::Bytes;

use super::{
    buffers::{Buffer, Buffers},
    current::{self, ComputeCoverageResponse, compute_coverage_response::Event},
    grid,
    narrow::narrowed,
};
use crate::{
    Result,
    grid::{CellType, Grid},
    solver::{
        Control,
        coverage::{Coverage, Reach, StationLoad, Tally},
    },
};

/// A load takes at most 44 bytes, so this many stay within the contract's 2 MiB.
const LOADS_PER_MESSAGE: usize = 1 << 14;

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
}

/// One band's tile, if it has one, and its share of the summary.
pub(crate) struct Band {
    tile: Option<current::Tile>,
    tally: Tally,
}

/// Gathers bands into the end of the stream.
pub(crate) struct Totals {
    coverage: Arc<Coverage>,
    tally: Tally,
}

impl Bands {
    pub(super) fn new(coverage: Coverage, form: Form) -> Self {
        Self {
            coverage: Arc::new(coverage),
            form,
            distance_buffers: Buffers::default(),
            narrow_buffers: Buffers::default(),
            nearest_buffers: Buffers::default(),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.coverage.layout().count()
    }

    pub(crate) fn compute(&self, index: usize, control: &Control) -> Result<Band> {
        let band = self.coverage.layout().band(index);
        let output = self.coverage.output();
        let mut distances = self.distance_buffers.take(band.cells() * output.distance_bytes());
        let mut nearest = self.nearest_buffers.take(band.cells() * output.nearest_bytes());
        let numbers = bytemuck::cast_slice_mut(nearest.as_mut());
        let tally = self.coverage.compute(index, distances.as_mut(), numbers, control)?;

        let message = |cell_type: CellType, buffer: Buffer, narrow_to: Option<f64>| -> Result<_> {
            let data = Bytes::from_owner(buffer);
            let mut cells = Grid::packed(band.rows.len(), band.cols.len(), cell_type, data)?;
            if let Some(max) = narrow_to {
                cells = narrowed(cells, cell_type, max, &self.narrow_buffers)?;
            }
            Ok(grid::answer(cells, self.form != Form::Values))
        };
        let max = tally.max_if_all_reached(band.cells()).filter(|_| self.form == Form::Narrow);
        let distances =
            output.distances.map(|cell_type| message(cell_type, distances, max)).transpose()?;
        let nearest =
            output.nearest.then(|| message(CellType::Int32, nearest, None)).transpose()?;
        let origin = Some(band.origin().into());
        let has_cells = distances.is_some() || nearest.is_some();
        Ok(Band {
            tile: has_cells.then_some(current::Tile {
                origin,
                distances,
                nearest,
                ..Default::default()
            }),
            tally,
        })
    }

    pub(crate) fn totals(&self) -> Totals {
        Totals { coverage: Arc::clone(&self.coverage), tally: Tally::default() }
    }
}

impl Totals {
    /// Counts a band and gives back its tile. Bands must come in order, which fixes the sums.
    pub(crate) fn add(&mut self, band: Band) -> Option<ComputeCoverageResponse> {
        self.tally.add(&band.tally);
        band.tile.map(|tile| response(Event::Tile(tile)))
    }

    /// The station loads, made as they are asked for, and then the summary.
    pub(crate) fn finish(self) -> impl Iterator<Item = ComputeCoverageResponse> + Send + 'static {
        let summary = self.coverage.summary(&self.tally);
        let summary = current::CoverageSummary {
            stations: Some(summary.stations as i64),
            cells: Some(reach(&summary.cells)),
            buildings: Some(reach(&summary.buildings)),
            demand: None,
        };
        let mut loads = self.coverage.station_loads().map(station_load);
        let batches = iter::from_fn(move || {
            let stations: Vec<_> = loads.by_ref().take(LOADS_PER_MESSAGE).collect();
            (!stations.is_empty())
                .then_some(Event::StationLoads(current::StationLoads { stations }))
        });
        batches.chain([Event::Summary(summary)]).map(response)
    }
}

fn response(event: Event) -> ComputeCoverageResponse {
    ComputeCoverageResponse { event: Some(event) }
}

fn station_load(load: StationLoad) -> current::StationLoad {
    current::StationLoad {
        number: Some(load.number as i32),
        position: Some(load.position.into()),
        cells: Some(load.cells as i64),
        buildings: Some(load.buildings as i64),
        ..Default::default()
    }
}

fn reach(reach: &Reach) -> current::Reach {
    current::Reach {
        count: Some(reach.count as i64),
        reached: Some(reach.reached as i64),
        mean_distance: reach.mean_distance,
        max_distance: reach.max_distance,
        farthest: reach.farthest.map(Into::into),
    }
}
