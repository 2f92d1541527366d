//! Reads rasters that must lie on one another, or finds them among a server's.

use std::path::Path;

use anyhow::{Result, anyhow, bail, ensure};

use super::{
    base::{Base, Origin},
    fills,
};
use crate::{
    api::v1,
    cli::{
        console::{self, name},
        failure::Failure,
        input::{Reader, named_grid},
        service::{ServiceFlags, named},
    },
    formats::{
        crs::Crs,
        options::{Band, Holds, ReadOptions},
        raster::Raster,
        read::shell_word,
    },
    grid::Grid,
};

/// One of a request's grids.
pub(in crate::cli) enum Layer<T = Raster> {
    Read(T),
    Served(v1::NamedGrid),
}

impl<T> Layer<T> {
    pub(in crate::cli) fn read(&self) -> Option<&T> {
        match self {
            Self::Read(cells) => Some(cells),
            Self::Served(_) => None,
        }
    }

    /// The grid as a request has it, after `convert` if it was read.
    pub(in crate::cli) fn message(
        &self,
        convert: impl FnOnce(&T) -> Result<Grid>,
    ) -> Result<v1::Grid> {
        match self {
            Self::Read(cells) => convert(cells).map(Into::into),
            Self::Served(grid) => Ok(named(&grid.name)),
        }
    }
}

impl Layer {
    /// The unit that its file states.
    pub(in crate::cli) fn unit(&self) -> Option<&str> {
        match self {
            Self::Read(raster) => raster.unit.as_deref(),
            Self::Served(grid) => Some(&grid.unit),
        }
    }

    /// With each value times a `factor`, which only 1 can be for a server's grid.
    pub(in crate::cli) fn scaled(self, factor: f64) -> Result<Self> {
        match self {
            _ if factor == 1.0 => Ok(self),
            Self::Read(raster) => raster.with_values(|value| value * factor).map(Self::Read),
            Self::Served(grid) => Err(unconverted(&grid)),
        }
    }
}

/// The refusal of a server's `grid` whose numbers would have to change.
pub(in crate::cli) fn unconverted(grid: &v1::NamedGrid) -> anyhow::Error {
    let name = &grid.name;
    anyhow!(
        "the server's grid cannot be converted for a call; serve it with --grid-unit {name}=UNIT"
    )
}

pub(in crate::cli) struct Layers<'a> {
    pub(in crate::cli) reader: &'a Reader<'a>,
    /// `None` until a raster gives the shape.
    pub(in crate::cli) base: Option<Base>,
    served: Vec<v1::NamedGrid>,
    /// For the next raster. `--band` is for the first, unless this is set again.
    pub(in crate::cli) band: Band,
    /// A raster that was stored another way up, and one that does not say which way is up.
    turned: Option<String>,
    unplaced: Option<String>,
}

impl<'a> Layers<'a> {
    pub(in crate::cli) fn new(reader: &'a Reader<'a>) -> Self {
        let band = reader.options.band;
        Self { reader, base: None, served: Vec::new(), band, turned: None, unplaced: None }
    }

    /// Asks the server about those of `paths` that name its grids.
    pub(in crate::cli) async fn with_served(
        mut self,
        paths: impl IntoIterator<Item = &Path>,
        service: &ServiceFlags,
    ) -> Result<Self, Failure> {
        for name in paths.into_iter().filter_map(named_grid) {
            if !service.is_remote() {
                let refusal = anyhow!("name:{name} is a served grid, and needs --server");
                return Err(Failure::bad_input(refusal));
            }
            self.served.push(service.grid(name).await?);
        }
        Ok(self)
    }

    /// How to read the next raster.
    pub(in crate::cli) fn options(&mut self, holds: Holds) -> ReadOptions {
        ReadOptions { band: std::mem::take(&mut self.band), holds, ..self.reader.options }
    }

    /// Classes, as they are stored.
    pub(in crate::cli) fn classes(&mut self, path: &Path, holds: Holds) -> Result<Layer> {
        let served = self.served.iter().find(|grid| Some(&*grid.name) == named_grid(path));
        if let Some(grid) = served.cloned() {
            return self.add(Base::of_served(&grid, path)?).map(|()| Layer::Served(grid));
        }
        let raster = self.reader.raster(path, &self.options(holds))?;
        let raster = self.turn(raster, path)?;
        self.line_up(&raster, path).map(|()| Layer::Read(raster))
    }

    /// Amounts, with their scale applied and their fill values settled.
    pub(in crate::cli) fn amounts(&mut self, path: &Path, holds: Holds) -> Result<Layer> {
        match self.classes(path, holds)? {
            Layer::Read(raster) => {
                self.without_fills(raster, path)?.into_amounts().map(Layer::Read)
            }
            served => Ok(served),
        }
    }

    /// With its fill values settled, unless the user has said which there are.
    pub(in crate::cli) fn without_fills(&self, raster: Raster, path: &Path) -> Result<Raster> {
        if self.reader.has_nodata(path) { Ok(raster) } else { fills::settle(raster, path) }
    }

    /// With north up and east to the right, unless its coordinates are only an image's own.
    pub(in crate::cli) fn turn(&mut self, raster: Raster, path: &Path) -> Result<Raster> {
        let Some(place) = &raster.georeference else {
            self.unplaced.get_or_insert_with(|| name(path));
            return Ok(raster);
        };
        let is_image = place.crs == Crs::Unknown && place.corner == [0.0; 2];
        if is_image || (place.step[0] > 0.0 && place.step[1] < 0.0) {
            return Ok(raster);
        }
        let name = self.turned.insert(name(path));
        console::tell(&format!("{name}: turned north up, so its rows count from the north"));
        raster.turned_north_up()
    }

    pub(in crate::cli) fn line_up(&mut self, raster: &Raster, path: &Path) -> Result<()> {
        let base = Base::new(raster.shape(), raster.georeference.clone(), path);
        self.add(Base { nodata: raster.nodata, ..base })
    }

    /// Takes in a grid, unless its cells are not those of the others.
    fn add(&mut self, new: Base) -> Result<()> {
        if let Some((turned, unplaced)) = self.turned.as_ref().zip(self.unplaced.as_ref()) {
            bail!("{turned} is not stored north up, and {unplaced} does not say which way it is");
        }
        let Some(base) = &mut self.base else {
            self.base = Some(new);
            return Ok(());
        };
        check_lines_up(base, &new).map_err(|cause| {
            let (one, other) = (name(&base.path), name(&new.path));
            let advice = warp_command(base, &new).map(|it| format!("; resample it with: {it}"));
            anyhow!("{one} and {other} do not line up: {cause:#}{}", advice.unwrap_or_default())
        })?;
        // Of two places that line up, one that names its system says more, and the server's most.
        let says = |it: &Base| {
            let place = it.georeference.as_ref();
            place.map(|place| (place.crs != Crs::Unknown, it.origin == Origin::Server))
        };
        let nodata = base.nodata.or(new.nodata);
        if says(&new) > says(base) {
            *base = new;
        }
        base.nodata = nodata;
        Ok(())
    }
}

pub(super) fn check_lines_up(base: &Base, new: &Base) -> Result<()> {
    let shape = new.shape;
    ensure!(base.shape == shape, "one has {} cells and the other {shape}", base.shape);
    let places = base.georeference.as_ref().zip(new.georeference.as_ref());
    places.map_or(Ok(()), |(place, other)| place.check_lines_up(other, shape))
}

/// The command that brings the file of `new` to the cells of `base`.
fn warp_command(base: &Base, new: &Base) -> Option<String> {
    let place = base.georeference.as_ref().filter(|_| new.georeference.is_some())?;
    let ([west, north], [east, south]) = (place.corner, place.far_corner(base.shape));
    let system = base.placement().ok()??.crs;
    let system =
        if system.is_empty() { system } else { format!("-t_srs {} ", shell_word(system.as_ref())) };
    let (rows, cols, file) = (base.shape.rows(), base.shape.cols(), shell_word(&new.path));
    (new.origin == Origin::File).then(|| {
        format!(
            "gdalwarp {system}-te {west} {south} {east} {north} -ts {cols} {rows} \
             {file} lined-up.tif"
        )
    })
}
