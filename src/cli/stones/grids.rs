//! Gathers the stones, what is wanted and the prices from the grids that the flags name.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{
    answer::Question,
    flags::{Flags, Masses},
    request::{GroundFiles, is_open},
};
use crate::{
    api::v1,
    cli::{
        console,
        map::{Layer, Layers},
        measure::Metric,
    },
    formats::{
        memory,
        options::{Band, Holds},
        raster::Raster,
    },
    grid::{Cell, Grid},
};

/// What a flag gives for each cell.
enum Given<'a> {
    Count(i64),
    Amount(f64),
    File(&'a Path, Box<Layer>),
}

pub(super) fn load(flags: &Flags, mut layers: Layers) -> Result<Question> {
    let holds = if flags.masses == Some(Masses::Shares) { Holds::Shades } else { Holds::Numbers };
    let first = layers.amounts(flags.main_file(), holds)?;
    let files = GroundFiles::read(flags, &mut layers)?;
    let band = Band { is_shared: true, ..layers.reader.options.band };
    let mut read = |path| {
        layers.band = band;
        layers.amounts(path, holds).map(|layer| Given::File(path, layer.into()))
    };
    let [target, at_least, at_most, add_prices, remove_prices] =
        flags.quantities().map(|(flag, value)| {
            let given = |path| number(flag, path)?.map_or_else(|| read(path), Ok);
            value.map(given).transpose()
        });
    let others = flags.batch.iter().skip(1).chain(&flags.batch_targets);
    let others = others.map(|path| read(path)).collect::<Result<Vec<_>>>()?;
    let [target, at_least, at_most, add_prices, remove_prices] =
        [target?, at_least?, at_most?, add_prices?, remove_prices?];

    let base = layers.base.context("there are no stones")?;
    let metric = flags.cost.metric.unwrap_or(Metric::Manhattan);
    let mut question = files.question(&base, first.read(), metric, layers.reader)?;
    let grids = Grids(&question);
    let stones = [Given::File(flags.main_file(), first.into())].into_iter().chain(others);
    let mut stones = stones.map(|it| grids.counts(&it)).collect::<Result<Vec<_>>>()?;
    // Under straight lines, closed cells are no obstacles, so the service would want stones there.
    let has_empty_cells = !question.is_closed.is_empty() && question.request.obstacles.is_none();
    let target = target.or((flags.wants_one_each() && has_empty_cells).then_some(Given::Count(1)));
    let counts = |given: Option<Given>| given.map(|it| grids.counts(&it)).transpose();
    let prices = |given: Option<Given>| given.map(|it| grids.prices(&it)).transpose();
    let wanted = (counts(target)?, counts(at_least)?, counts(at_most)?);
    let offers = (prices(add_prices)?, prices(remove_prices)?);

    let request = &mut question.request;
    (request.target, request.at_least, request.at_most) = wanted;
    (request.add_prices, request.remove_prices) = offers;
    match flags.batch.len() {
        0 => request.stones = stones.pop(),
        count => request.batch = Some(v1::Batch { targets: stones.split_off(count), stones }),
    }
    Ok(question)
}

/// Makes a request's grids, on the cells of a question.
struct Grids<'a>(&'a Question);

impl Grids<'_> {
    /// Stones, a target or a bound.
    fn counts(&self, given: &Given) -> Result<v1::Grid> {
        match given {
            Given::Count(count) => self.in_each_open_cell(*count, 0),
            Given::Amount(amount) => self.in_each_open_cell(*amount, 0.0),
            Given::File(path, layer) => layer.message(|raster| self.without_gaps(raster, path)),
        }
    }

    fn prices(&self, given: &Given) -> Result<v1::Grid> {
        match given {
            Given::Count(price) => self.in_each_open_cell(*price as f64, f64::INFINITY),
            Given::Amount(price) => self.in_each_open_cell(*price, f64::INFINITY),
            Given::File(_, layer) => layer.message(|prices| prices.filled_compactly(f32::INFINITY)),
        }
    }

    fn in_each_open_cell<T: Cell>(&self, value: T, elsewhere: T) -> Result<v1::Grid> {
        let shape = self.0.extent.shape;
        // A sparse grid holds doubles, which would round a count past 2^53.
        if self.0.is_closed.is_empty() && value.real() < 2_f64.powi(53) {
            return Ok(Grid::sparse(shape.rows(), shape.cols(), value.real(), [])?.into());
        }
        let mut cells = memory::zeroed(shape.cells())?;
        for (index, cell) in cells.iter_mut().enumerate() {
            *cell = if is_open(self.0, index) { value } else { elsewhere };
        }
        Ok(Raster::new(shape, cells)?.grid.into())
    }

    /// The cells of `raster`, which was read from `path`. Only closed ones may lack data, and
    /// hold 0.
    fn without_gaps(&self, raster: &Raster, path: &Path) -> Result<Grid> {
        if raster.first_gap().is_none() {
            return Ok(raster.grid.clone());
        }
        let mut cells = raster.values().enumerate();
        if let Some((index, _)) =
            cells.find(|&(index, value)| value.is_none() && is_open(self.0, index))
        {
            let at = raster.shape().position(index);
            bail!("{}: {at} has no data, but is not an obstacle", console::name(path));
        }
        if raster.cell_type().is_real() { raster.filled(0.0_f64) } else { raster.filled(0_i64) }
    }
}

/// The number that a flag gives in place of a file. A file named "1.5" is still a file.
fn number(flag: &str, path: &Path) -> Result<Option<Given<'static>>> {
    let Some(text) = path.to_str() else { return Ok(None) };
    let count = text.parse().ok();
    let amount = text.parse::<f64>().ok().filter(|_| count.is_some() || !path.exists());
    ensure!(amount.is_none_or(|amount| amount >= 0.0), "{flag} is {text}, but must be from 0 up");
    Ok(count.map(Given::Count).or(amount.map(Given::Amount)))
}
