//! Sends each tile to every output that wants it, as it arrives.

use std::path::Path;

use anyhow::Result;

use super::{
    json::JsonAnswer,
    question::Question,
    wanted::{Kind, Wanted, WantedGrid},
};
use crate::{
    api::v1,
    cli::{output::Output, reply},
    formats::{
        picture::Reduced,
        write::{Format, Layer, Sink},
    },
    grid::{CellType, Grid},
};

/// The contract's `nearest` where no station is reached.
const NO_STATION: f64 = -1.0;

/// One of the answer's grids, and the outputs that it goes to.
pub(super) struct AnswerGrid<'a> {
    pub(super) wanted: &'a WantedGrid,
    /// The grid as the server sends it.
    pub(super) layer: Layer,
    pub(super) file: Option<Box<dyn Sink>>,
    pub(super) picture: Option<Reduced>,
    /// The cells, if they are to be printed as a table.
    pub(super) table: Option<Vec<f64>>,
}

impl<'a> AnswerGrid<'a> {
    pub(super) fn open(
        grid: &'a WantedGrid,
        wanted: &Wanted,
        question: &Question,
        output: &Output,
    ) -> Result<Self> {
        let place = question.georeference().map(|place| place.starting_at(wanted.window.origin()));
        let layer =
            |cell_type| Layer::new(wanted.shape, cell_type, place.clone(), question.extent.nodata);
        let is_distance = matches!(grid.kind, Kind::Distances | Kind::BackupDistances);
        let sent = match grid.kind.holds_stations() {
            true => Layer { blank: NO_STATION, ..layer(CellType::Int32) },
            false => layer(if is_distance { wanted.distance_type } else { CellType::Float64 }),
        };
        let open = |path: &Path| match Format::of(path) {
            // With no nodata to declare, these are safest as real numbers, which have an infinity.
            Some(Format::Npy | Format::Delimited(_)) if is_distance && !wanted.is_type_chosen => {
                output.grid(path, layer(CellType::Float64))
            }
            _ => output.grid(path, sent.clone()),
        };
        let frame = wanted.pictures.frame(wanted.shape, wanted.orientation.aspect());
        let reduce = if grid.kind.holds_stations() { Reduced::labels } else { Reduced::means };
        Ok(Self {
            wanted: grid,
            file: grid.file.as_deref().map(open).transpose()?,
            picture: grid.picture.as_ref().map(|_| reduce(frame)).transpose()?,
            table: (grid.is_printed && !wanted.prints_json).then(Vec::new),
            layer: sent,
        })
    }

    /// Takes its own part of `tile`.
    pub(super) fn write(&mut self, tile: &mut v1::Tile, json: &mut [JsonAnswer]) -> Result<()> {
        let kind = self.wanted.kind;
        let part: Grid = reply::grid(match kind {
            Kind::Distances => tile.distances.take(),
            Kind::Nearest => tile.nearest.take(),
            Kind::BackupDistances => tile.backup_distances.take(),
            Kind::Backup => tile.backup.take(),
            Kind::Served => tile.served.take(),
            Kind::Access => tile.access.take(),
        })?;
        self.file.iter_mut().try_for_each(|file| file.write_grid(&part))?;
        if !(self.picture.is_some() || self.wanted.is_printed || self.wanted.is_in_json_file) {
            return Ok(());
        }
        let (mut cells, mark) = (part.to_vec::<f64>(), self.layer.blank);
        cells.iter_mut().filter(|cell| **cell == mark).for_each(|cell| *cell = f64::INFINITY);
        self.table.iter_mut().for_each(|table| table.extend(&cells));
        self.picture.iter_mut().try_for_each(|picture| picture.write(&cells))?;
        json.iter_mut().try_for_each(|json| json.write(kind.key(), &cells))
    }
}
