//! The grid that all of a command's rasters and places stand on, and the size of its cells.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    api::v1,
    cli::console,
    formats::{crs::Crs, georeference::Georeference, read::shell_word},
    geo::{self, Placement},
    grid::Shape,
    solver::Control,
};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Origin {
    File,
    Server,
    /// It was laid over places. This is added to their x and y, to move them off cells' edges.
    Laid([f64; 2]),
}

pub(in crate::cli) struct Base {
    pub(in crate::cli) shape: Shape,
    pub(in crate::cli) georeference: Option<Georeference>,
    /// The first mark for no data among the rasters.
    pub(in crate::cli) nodata: Option<f64>,
    /// What gave the place, or else the shape.
    pub(super) path: PathBuf,
    pub(super) origin: Origin,
}

/// How a request is to measure lengths.
#[derive(Default)]
pub(in crate::cli) struct Lengths {
    pub(in crate::cli) cell_size: Option<[f64; 2]>,
    pub(in crate::cli) placement: Option<Placement>,
    /// The unit of length in metres, if that is known.
    pub(in crate::cli) metres: Option<f64>,
}

impl Base {
    pub(in crate::cli) fn new(
        shape: Shape,
        georeference: Option<Georeference>,
        path: &Path,
    ) -> Self {
        Self { shape, georeference, nodata: None, path: path.into(), origin: Origin::File }
    }

    pub(super) fn of_served(grid: &v1::NamedGrid, path: &Path) -> Result<Self> {
        let place = grid.placement.clone().map(|it| Georeference::from_placement(&it.into()));
        let shape = Shape::from_signed(grid.rows.into(), grid.cols.into())?;
        Ok(Self { origin: Origin::Server, ..Self::new(shape, place.transpose()?, path) })
    }

    pub(in crate::cli) fn is_served(&self) -> bool {
        self.origin == Origin::Server
    }

    pub(in crate::cli) fn is_on_globe(&self) -> bool {
        self.georeference.as_ref().is_some_and(|place| place.crs.is_on_globe())
    }

    /// The grid on the Earth.
    pub(in crate::cli) fn map(&self) -> Result<geo::Map> {
        let (name, file) = (console::name(&self.path), shell_word(&self.path));
        ensure!(self.georeference.is_some(), "{name} has no place on the map");
        ensure!(self.is_on_globe(), "{name} has no coordinate system; give --crs {file}=EPSG:CODE");
        Ok(geo::Map::new(&self.placement()?.context("it has no place")?, self.shape)?)
    }

    /// Refuses a place whose lengths could only be guessed.
    pub(in crate::cli) fn placement(&self) -> Result<Option<Placement>> {
        let Some(place) = &self.georeference else { return Ok(None) };
        let (name, file) = (console::name(&self.path), shell_word(&self.path));
        if self.origin == Origin::File && place.crs == Crs::Unknown && self.fits_globe(place) {
            bail!(
                "{name} names no coordinate system, and could be in degrees or in metres; \
                 give --crs degrees or --crs metres"
            );
        }
        if !place.crs.is_on_globe() {
            return Ok(Some(Placement::new("", place.corner, place.step.map(f64::abs))));
        }
        place.placement(self.shape).map(Some).map_err(|cause| {
            anyhow::anyhow!(
                "{name}: {cause:#}; give --crs {file}=metres to take its own lengths, \
                 or convert it with: gdalwarp -t_srs EPSG:4326 {file} degrees.tif"
            )
        })
    }

    /// Whether its cells are small or go round the globe, and it is no drawing, with a corner at
    /// 0, 0.
    fn fits_globe(&self, place: &Georeference) -> bool {
        let ([west, north], [east, south]) = (place.corner, place.far_corner(self.shape));
        (place.step.iter().all(|step| step.abs() < 1.0) || (east - west).round() == 360.0)
            && [west, east].iter().all(|x| (-181.0..=361.0).contains(x))
            && [north, south].iter().all(|y| y.abs() <= 91.0)
            && !(west == 0.0 && north.abs().min(south.abs()) < 1e-9)
    }

    /// Whether the service takes the map's own cell size for true.
    fn keeps_own_size(&self, place: &Georeference) -> Result<bool> {
        let own = place.step[0] * place.crs.metres_per_unit().unwrap_or(1.0);
        let size = self.map()?.measure(&Control::new())?.cell_size();
        Ok(size.is_some_and(|size| (size.width / own - 1.0).abs() < 1e-5))
    }

    /// The lengths, where the user may have `given` a cell size. A map in feet keeps that unit,
    /// unless they must be `in_metres`.
    pub(super) fn lengths(&self, given: Option<[f64; 2]>, in_metres: bool) -> Result<Lengths> {
        let is_laid = matches!(self.origin, Origin::Laid(_)) && self.georeference.is_some();
        let on_globe = |placement: Option<Placement>| placement.filter(|it| !it.crs.is_empty());
        if given.is_some() && !is_laid {
            let placement = on_globe(self.placement().unwrap_or_default());
            return Ok(Lengths { cell_size: given, placement, metres: None });
        }
        let Some((placement, place)) = self.placement()?.zip(self.georeference.as_ref()) else {
            return Ok(Lengths::default());
        };
        let (own, metres) = (placement.sides(), place.crs.metres_per_unit());
        if placement.crs.is_empty() {
            let scale = metres.filter(|_| in_metres).unwrap_or(1.0);
            let (cell_size, metres) =
                (Some(own.map(|side| side * scale)), metres.map(|it| it / scale));
            return Ok(Lengths { cell_size, placement: None, metres });
        }
        if !in_metres && place.crs.unit() == Some("ft") && self.keeps_own_size(place)? {
            return Ok(Lengths { cell_size: Some(own), placement: Some(placement), metres });
        }
        // The server has measured its own maps already.
        let placement = Some(placement).filter(|_| !self.is_served());
        Ok(Lengths { cell_size: None, placement, metres: Some(1.0) })
    }
}
