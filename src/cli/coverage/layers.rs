//! Reads rasters that must lie on one another.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::{
    cli::{console::name, input::Reader},
    formats::{
        crs::Crs,
        raster::Raster,
        read::{Band, ReadOptions},
    },
    grid::{CellType, Grid, Shape},
};

/// What the rasters have in common.
pub(super) struct Extent {
    /// All zeros, with their shape, the best of their places and the first nodata value.
    pub(super) raster: Raster,
    /// The file that gave the place, or else the first.
    pub(super) path: PathBuf,
}

pub(super) struct Layers<'a> {
    pub(super) reader: &'a Reader<'a>,
    pub(super) extent: Option<Extent>,
    has_read: bool,
}

impl<'a> Layers<'a> {
    /// `shape` is the one that is known beforehand, if any.
    pub(super) fn new(reader: &'a Reader<'a>, shape: Option<Shape>) -> Result<Self> {
        let raster = shape.map(Raster::zeros);
        let extent = raster.map(|raster| Extent { raster, path: "the grid".into() });
        Ok(Self { reader, extent, has_read: false })
    }

    pub(super) fn raster(&self) -> Option<&Raster> {
        self.extent.as_ref().map(|extent| &extent.raster)
    }

    /// How to read the next raster. `--band` is for the first.
    pub(super) fn options(&self) -> ReadOptions {
        let options = self.reader.options;
        if self.has_read { ReadOptions { band: Band::default(), ..options } } else { options }
    }

    pub(super) fn read(&mut self, path: &Path) -> Result<Raster> {
        self.read_with(path, &self.options())
    }

    pub(super) fn read_with(&mut self, path: &Path, options: &ReadOptions) -> Result<Raster> {
        let raster = self.reader.raster(path, options)?;
        self.add(path, &raster).map(|()| raster)
    }

    /// Takes in a raster that was read from `path`, unless it does not line up with the others.
    pub(super) fn add(&mut self, path: &Path, raster: &Raster) -> Result<()> {
        self.has_read = true;
        let first = Extent { raster: Raster::zeros(raster.shape()), path: path.into() };
        let extent = self.extent.get_or_insert(first);
        (extent.raster.check_lines_up(raster))
            .with_context(|| format!("{} and {} do not line up", name(&extent.path), name(path)))?;
        extent.raster.nodata = extent.raster.nodata.or(raster.nodata);
        // Of two places that line up, the one that names its system says more.
        let says = |raster: &Raster| raster.georeference.as_ref().map(|at| at.crs != Crs::Unknown);
        if says(raster) > says(&extent.raster) {
            extent.raster.georeference = raster.georeference.clone();
            extent.path = path.into();
        }
        Ok(())
    }
}

/// The cells of `raster` with `filler` where it has no data, in single precision if that is exact.
pub(super) fn fill_gaps(raster: &Raster, filler: f32) -> Result<Grid> {
    if raster.first_gap().is_none() {
        return Ok(raster.grid.clone());
    }
    // The contract takes no whole number past 2^24 in single precision.
    let is_single = |value: f64| f64::from(value as f32) == value && value.abs() <= 16_777_216.0;
    let needs_double = raster.cell_type() != CellType::Float32
        && raster.position(|value| value.is_some_and(|value| !is_single(value))).is_some();
    let filled = if needs_double {
        Raster::new(raster.shape(), raster.map(|value| value.unwrap_or(filler.into())))
    } else {
        Raster::new(raster.shape(), raster.map(|value| value.map_or(filler, |value| value as f32)))
    };
    Ok(filled?.grid)
}
