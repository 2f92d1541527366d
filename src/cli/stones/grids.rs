//! Gathers the stones, what is wanted and the prices from the grids that the flags name.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::{flags::Flags, problem::Problem, terrain::Terrain};
use crate::{
    api::v1,
    cli::{console, input::Reader, service::named},
    formats::raster::Raster,
    grid::{Cell, Grid},
};

pub(super) fn load(flags: &Flags, terrain: Terrain, reader: &Reader) -> Result<Problem> {
    let mut problem = terrain.problem(flags, reader)?;
    let grids = Grids { flags, terrain, reader, problem: &problem };
    let first = match flags.service.served(grids.terrain.path) {
        Some(name) => named(name),
        None => grids.counts(&grids.terrain.base, grids.terrain.path)?,
    };
    let wanted = |flag, value: &Option<PathBuf>| {
        value.as_deref().map(|value| grids.wanted(flag, value)).transpose()
    };
    let prices = |flag, value: &Option<PathBuf>| {
        value.as_deref().map(|value| grids.prices(flag, value)).transpose()
    };
    let mut request = v1::SpreadStonesRequest {
        target: wanted("--target", &flags.target)?,
        at_least: wanted("--at-least", &flags.at_least)?,
        at_most: wanted("--at-most", &flags.at_most)?,
        add_prices: prices("--add-prices", &flags.cost.add_prices)?,
        remove_prices: prices("--remove-prices", &flags.cost.remove_prices)?,
        ..problem.request.clone()
    };
    if let [_, others @ ..] = &flags.batch[..] {
        let stones = [Ok(first)].into_iter().chain(others.iter().map(|path| grids.stones(path)));
        let targets = flags.batch_targets.iter().map(|path| grids.stones(path));
        let (stones, targets) = (stones.collect::<Result<_>>()?, targets.collect::<Result<_>>()?);
        request.batch = Some(v1::Batch { stones, targets });
    } else {
        request.stones = Some(first);
    }
    // Under straight lines, closed cells are no obstacles, so the service would want stones there.
    let has_empty_cells = !problem.is_closed.is_empty() && request.obstacles.is_none();
    if flags.wants_one_each() && has_empty_cells {
        request.target = Some(grids.in_each_open_cell(1_u8, 0)?);
    }
    problem.request = request;
    Ok(problem)
}

struct Grids<'a> {
    flags: &'a Flags,
    terrain: Terrain<'a>,
    reader: &'a Reader<'a>,
    problem: &'a Problem,
}

impl Grids<'_> {
    fn read(&self, path: &Path) -> Result<Raster> {
        let band = self.reader.options.band.if_present();
        self.terrain.read(path, band, self.reader)?.into_amounts()
    }

    fn stones(&self, path: &Path) -> Result<v1::Grid> {
        match self.flags.service.served(path) {
            Some(name) => Ok(named(name)),
            None => self.counts(&self.read(path)?, path),
        }
    }

    /// A target or a bound, from a file or a number.
    fn wanted(&self, flag: &str, value: &Path) -> Result<v1::Grid> {
        match (value.to_str().and_then(|text| text.parse::<i64>().ok()), number(flag, value)?) {
            (Some(count), _) => self.in_each_open_cell(count, 0),
            (None, Some(amount)) => self.in_each_open_cell(amount, 0.0),
            (None, None) => self.stones(value),
        }
    }

    fn prices(&self, flag: &str, value: &Path) -> Result<v1::Grid> {
        match (number(flag, value)?, self.flags.service.served(value)) {
            (Some(price), _) => self.in_each_open_cell(price, f64::INFINITY),
            (None, Some(name)) => Ok(named(name)),
            (None, None) => Ok(self.read(value)?.filled_compactly(f32::INFINITY)?.into()),
        }
    }

    fn in_each_open_cell<T: Cell>(&self, value: T, elsewhere: T) -> Result<v1::Grid> {
        let Problem { shape, is_closed, .. } = self.problem;
        // A sparse grid holds doubles, which would round a count past 2^53.
        if is_closed.is_empty() && value.real() < 2_f64.powi(53) {
            return Ok(Grid::sparse(shape.rows(), shape.cols(), value.real(), [])?.into());
        }
        let cell = |index| if self.problem.is_open(index) { value } else { elsewhere };
        Ok(Raster::new(*shape, (0..shape.cells()).map(cell).collect())?.grid.into())
    }

    /// The cells of `raster`, which was read from `path`. Only closed ones may lack data, and hold 0.
    fn counts(&self, raster: &Raster, path: &Path) -> Result<v1::Grid> {
        if raster.first_gap().is_none() {
            return Ok(raster.grid.clone().into());
        }
        let is_open = |index| self.problem.is_open(index);
        let mut cells = raster.values().enumerate();
        if let Some((index, _)) = cells.find(|&(index, value)| value.is_none() && is_open(index)) {
            let at = raster.shape().position(index);
            bail!("{}: {at} has no data, but is not an obstacle", console::name(path));
        }
        let is_real = raster.cell_type().is_real();
        Ok(if is_real { raster.filled(0.0_f64) } else { raster.filled(0_i64) }?.into())
    }
}

/// The number that a flag gives in place of a file. A file named "1.5" is still a file.
fn number(flag: &str, value: &Path) -> Result<Option<f64>> {
    let Some(text) = value.to_str() else { return Ok(None) };
    let number =
        text.parse::<f64>().ok().filter(|_| text.parse::<i64>().is_ok() || !value.exists());
    ensure!(number.is_none_or(|number| number >= 0.0), "{flag} is {text}, but must be from 0 up");
    Ok(number)
}
