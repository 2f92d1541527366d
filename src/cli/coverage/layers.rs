//! Reads rasters that must lie on one another.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::{
    cli::input::{Reader, check_line_up},
    formats::{
        crs::Crs,
        options::{Band, ReadOptions},
        raster::Raster,
    },
    grid::Shape,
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
    pub(super) fn new(reader: &'a Reader<'a>, shape: Option<Shape>) -> Self {
        let raster = shape.map(Raster::zeros);
        let extent = raster.map(|raster| Extent { raster, path: "the grid".into() });
        Self { reader, extent, has_read: false }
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
        check_line_up((&extent.path, &extent.raster), (path, raster))?;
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
