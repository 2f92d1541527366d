//! Reads the files of the ground: the city, the costs or the land cover, and the heights.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{
    city,
    flags::Flags,
    layers::{Extent, Layers},
    served::Input,
    speeds::Speeds,
};
use crate::{
    cli::{console, measure::Metric},
    formats::{
        georeference::{CellSizes, Scale},
        legend::OBSTACLE,
        options::{Band, ReadOptions},
        raster::Raster,
    },
};

/// The files of the ground, as they were read.
pub(super) struct Terrain<'a> {
    /// The kind of each cell.
    pub(super) city: Option<Input<Vec<u8>>>,
    pub(super) costs: Option<Input<Raster>>,
    pub(super) speeds: Option<Speeds<'a>>,
    pub(super) heights: Option<Input<Raster>>,
}

impl<'a> Terrain<'a> {
    pub(super) fn read(flags: &'a Flags, layers: &mut Layers) -> Result<Self> {
        let city = flags.file.as_ref().map(|path| read_city(path, flags, layers)).transpose()?;
        let read_costs = |path: &Path| {
            let mut options = layers.options();
            if flags.costs_band.is_some() || flags.file.is_some() {
                options.band = Band { number: flags.costs_band, flag: Some("--costs-band") };
            }
            layers.read_with(path, &options)?.into_amounts()
        };
        let costs = flags.costs.as_ref().map(|path| Input::of(path, read_costs)).transpose()?;
        let travel = &flags.travel;
        let speeds = (travel.land_cover.as_ref().zip(travel.speeds.as_ref()))
            .map(|(cover, speeds)| Speeds::read(speeds, layers.read(cover)?, layers.reader))
            .transpose()?;
        let heights = (travel.elevations.as_ref())
            .map(|path| Input::of(path, |path| layers.read(path)?.into_amounts()))
            .transpose()?;
        Ok(Self { city, costs, speeds, heights })
    }

    /// The size of the cells of `extent`: `--cell-size`, or else their size on the ground.
    pub(super) fn measure(&self, extent: &Extent, flags: &Flags) -> Result<Option<CellSizes>> {
        if let Some([width, height]) = flags.cell_size {
            return Ok(Some(CellSizes { scale: Scale { width, height, unit: None }, rows: None }));
        }
        let Some(place) = &extent.raster.georeference else { return Ok(None) };
        let kinds = self.city.as_ref().and_then(Input::read);
        let needs_search = flags.has_costs()
            || flags.listed.delay_column.is_some()
            || flags.answer.needs_backup()
            || kinds.is_some_and(|kinds| kinds.contains(&OBSTACLE));
        let by_row = needs_search && matches!(flags.metric(), Metric::Manhattan | Metric::Octile);
        console::about(&extent.path, |notes| place.cell_sizes(extent.raster.shape(), by_row, notes))
            .map(Some)
    }
}

fn read_city(path: &Path, flags: &Flags, layers: &mut Layers) -> Result<Input<Vec<u8>>> {
    let holds_legend = !city::picks_classes(flags);
    let city = Input::of(path, |path| {
        let options = ReadOptions { holds_legend, picks_values: !holds_legend, ..layers.options() };
        let raster = layers.read_with(path, &options)?;
        console::about(path, |notes| city::classify(&raster, flags, notes))
    })?;
    ensure!(
        holds_legend || city.read().is_some(),
        "classes cannot be picked from a served grid, which must hold 0 to 3"
    );
    Ok(city)
}
