//! What the stations stand on: a city, its costs and the size of its cells.

use std::path::Path;

use anyhow::Result;

use super::{
    Flags,
    city::{self, EMPTY, OBSTACLE},
};
use crate::{
    cli::{console, input::Reader},
    formats::{
        crs::Crs,
        georeference::Scale,
        raster::{Raster, cells_of},
        read::{Band, ReadOptions},
    },
    grid::{Cells, Grid, Position},
};

pub(super) struct Ground {
    /// In the legend's values, with the place and the nodata value of the files it came from.
    pub(super) city: Raster,
    pub(super) costs: Option<Grid>,
    /// `None` if distances are counted in cells.
    pub(super) scale: Option<Scale>,
}

impl Ground {
    /// The ground that FILE, `--costs` or `--shape` gives, if any of them is there.
    pub(super) fn read(flags: &Flags, reader: &Reader) -> Result<Option<Self>> {
        let (city, costs) = match (&flags.file, &flags.costs, flags.shape) {
            (Some(path), ..) => read_city(path, flags, reader)?,
            (None, Some(path), _) => {
                let band = reader.options.band;
                let band = Band { number: flags.costs_band.or(band.number), ..band };
                let costs = reader.raster(path, &ReadOptions { band, ..reader.options })?;
                let empty = Raster::zeros(costs.shape())?.grid;
                (Raster { grid: empty, ..costs.clone() }, Some(costs))
            }
            (None, None, Some(shape)) => (Raster::zeros(shape)?, None),
            (None, None, None) => return Ok(None),
        };
        let file = flags.file.as_ref().or(flags.costs.as_ref());
        let scale = match (flags.cell_size, city.georeference.as_ref().zip(file)) {
            (Some([width, height]), _) => Some(Scale { width, height, unit: None }),
            (None, Some((place, file))) => {
                Some(console::about(file, |notes| place.scale(city.shape(), notes))?)
            }
            (None, None) => None,
        };
        Ok(Some(Self { city, costs: costs.as_ref().map(block_gaps).transpose()?, scale }))
    }

    pub(super) fn is_obstacle(&self, at: Position) -> bool {
        self.city.grid.get(at) == Some(OBSTACLE.into())
            || self.costs.as_ref().is_some_and(|costs| costs.get(at) == Some(f64::INFINITY))
    }

    /// The city's cells that are of one `kind`, other than empty land.
    pub(super) fn cells_of_kind(&self, kind: u8) -> impl Iterator<Item = Position> {
        let cells = self.kinds().iter().enumerate().filter(move |&(_, &cell)| cell == kind);
        cells.map(|(index, _)| self.city.shape().position(index))
    }

    /// Each obstacle once, whether it is the city's or has an infinite cost.
    pub(super) fn obstacles(&self) -> impl Iterator<Item = Position> {
        let costs = self.costs.iter().flat_map(cells_of).enumerate();
        let walls = costs.filter(|&(index, cost)| {
            cost == f64::INFINITY && self.kinds().get(index) != Some(&OBSTACLE)
        });
        let walls = walls.map(|(index, _)| self.city.shape().position(index));
        self.cells_of_kind(OBSTACLE).chain(walls)
    }

    /// The kind of each cell, or nothing for a city that came from no file. That is all empty
    /// land, and may be too large to walk through.
    fn kinds(&self) -> &[u8] {
        match self.city.grid.cells() {
            Cells::Packed { data, .. } => data,
            _ => &[],
        }
    }

    /// The city as a list of cells, if that is at most a quarter the size of a byte for each.
    pub(super) fn compact_city(&self) -> Grid {
        const BYTES_PER_LISTED_CELL: usize = 16;
        let (grid, shape) = (&self.city.grid, self.city.shape());
        let listed = self.kinds().iter().enumerate().filter(|&(_, &kind)| kind != EMPTY);
        if listed.clone().count() * BYTES_PER_LISTED_CELL * 4 > shape.cells() {
            return grid.clone();
        }
        let listed = listed.map(|(index, &kind)| (shape.position(index), kind.into()));
        Grid::sparse(shape.rows(), shape.cols(), 0.0, listed).unwrap_or_else(|_| grid.clone())
    }
}

/// The city in the file `path`, and the costs that lie over it.
fn read_city(path: &Path, flags: &Flags, reader: &Reader) -> Result<(Raster, Option<Raster>)> {
    let holds_legend = !city::picks_classes(flags);
    let mut city = reader.raster(path, &ReadOptions { holds_legend, ..reader.options })?;
    let band = Band { number: flags.costs_band, flag: Some("--costs-band") };
    let costs = flags.costs.as_ref().map(|costs| reader.raster_over(costs, band, &city, path));
    let costs = costs.transpose()?;
    city.grid = console::about(path, |notes| city::classify(&city, flags, notes))?;
    if let Some(costs) = &costs {
        city.nodata = city.nodata.or(costs.nodata);
        // Of two places that line up, the one that names its system says more.
        let places = [costs.georeference.clone(), city.georeference.take()].into_iter().flatten();
        city.georeference = places.max_by_key(|place| place.crs != Crs::Unknown);
    }
    Ok((city, costs))
}

/// `costs` with +Infinity where it has no data, in single precision if that changes no cost.
fn block_gaps(costs: &Raster) -> Result<Grid> {
    if costs.first_gap().is_none() {
        Ok(costs.grid.clone())
    } else if cells_of(&costs.grid).all(|cost| cost.is_nan() || f64::from(cost as f32) == cost) {
        costs.filled(f32::INFINITY)
    } else {
        costs.filled(f64::INFINITY)
    }
}
