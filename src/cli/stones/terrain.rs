//! What the stones move over: the grid, its obstacles, its costs and the size of its cells.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Result, bail, ensure};

use super::{flags::Flags, problem::Problem};
use crate::{
    api::v1,
    cli::{
        console,
        failure::Failure,
        input::{Reader, check_line_up},
        measure::Metric,
        service::named,
    },
    formats::{
        Notes, counted,
        options::{Band, ReadOptions},
        raster::Raster,
        rounded,
    },
};

pub(super) struct Terrain<'a> {
    /// The raster that all others must line up with. A served grid stands here as zeros.
    pub(super) base: Raster,
    pub(super) path: &'a Path,
    /// Whether `base` holds the stones, and not the costs or the obstacles.
    holds_stones: bool,
}

impl<'a> Terrain<'a> {
    pub(super) async fn of_stones(flags: &'a Flags, reader: &Reader<'_>) -> Result<Self, Failure> {
        let mut this = Self::open(flags.main_file(), flags, reader).await?;
        this.base = this.base.into_amounts().map_err(Failure::bad_input)?;
        Ok(Self { holds_stones: true, ..this })
    }

    /// `None` if a grid is to be laid over the places.
    pub(super) async fn for_places(
        flags: &'a Flags,
        reader: &Reader<'_>,
    ) -> Result<Option<Self>, Failure> {
        let Some(path) = flags.cost.costs.as_ref().or(flags.obstacles.as_ref()) else {
            return Ok(None);
        };
        Ok(Some(Self::open(path, flags, reader).await?))
    }

    async fn open(path: &'a Path, flags: &Flags, reader: &Reader<'_>) -> Result<Self, Failure> {
        let base = match flags.service.served(path) {
            Some(name) => Ok(Raster::zeros(flags.service.shape_of(name).await?)),
            None => reader.raster(path, &reader.options),
        };
        Ok(Self { base: base.map_err(Failure::bad_input)?, path, holds_stones: false })
    }

    /// Reads a raster that must line up with the base, unless it is the base.
    pub(super) fn read(&self, path: &Path, band: Band, reader: &Reader) -> Result<Raster> {
        if !self.holds_stones && path == self.path {
            return Ok(self.base.clone());
        }
        let raster = reader.raster(path, &ReadOptions { band, ..reader.options })?;
        check_line_up((self.path, &self.base), (path, &raster)).map(|()| raster)
    }

    /// A problem that lacks only the stones, what is wanted, and the prices.
    pub(super) fn problem(&self, flags: &Flags, reader: &Reader) -> Result<Problem> {
        let mut problem = empty_problem(&self.base, flags);
        if self.holds_stones {
            self.close_gaps(&mut problem, flags);
        }
        if let Some(path) = &flags.obstacles {
            self.add_obstacles(&mut problem, path, flags, reader)?;
        }
        if !problem.is_closed.is_empty() && flags.cost.metric != Some(Metric::Euclidean) {
            ensure!(
                problem.request.obstacles.is_none(),
                "{}: its cells with no data cannot be added to obstacles that the server holds",
                console::name(self.path)
            );
            let cells = problem.is_closed.iter().copied().map(u8::from).collect();
            problem.request.obstacles = Some(Raster::new(problem.shape, cells)?.grid.into());
        }
        let mut measured = self.path;
        if let Some(path) = &flags.cost.costs {
            measured = if problem.georeference.is_none() { path } else { self.path };
            self.add_costs(&mut problem, path, flags, reader)?;
        }
        console::about(measured, |notes| measure_cells(&mut problem, flags, notes))?;
        Ok(problem)
    }

    fn close_gaps(&self, problem: &mut Problem, flags: &Flags) {
        let Some(first) = self.base.first_gap() else { return };
        let gaps = counted(close(problem, &self.base, |value| value.is_none()), "cell");
        let role = match flags.cost.metric {
            Some(Metric::Euclidean) => "left empty, though straight lines may cross them",
            _ => "taken as obstacles",
        };
        let file = console::name(self.path);
        console::tell(&format!("{file}: {gaps} with no data {role}, the first at {first}"));
    }

    fn add_obstacles(
        &self,
        problem: &mut Problem,
        path: &Path,
        flags: &Flags,
        reader: &Reader,
    ) -> Result<()> {
        if let Some(name) = flags.service.served(path) {
            if flags.obstacle_values.is_some() {
                bail!("--obstacle-values needs a file, not a grid that the server holds");
            }
            problem.request.obstacles = Some(named(name));
            return Ok(());
        }
        let mask = self.read(path, Band::default(), reader)?;
        match flags.obstacle_values.as_ref().map(|values| values.in_raster(&mask)) {
            Some(picked) => close(problem, &mask, |value| picked.contains(value)),
            None => close(problem, &mask, |value| value.is_some_and(|value| value != 0.0)),
        };
        Ok(())
    }

    fn add_costs(
        &self,
        problem: &mut Problem,
        path: &Path,
        flags: &Flags,
        reader: &Reader,
    ) -> Result<()> {
        if let Some(name) = flags.service.served(path) {
            problem.request.costs = Some(named(name));
            return Ok(());
        }
        let costs = self.read(path, Band::default(), reader)?.into_amounts()?;
        close(problem, &costs, |cost| cost.is_none_or(|cost| cost == f64::INFINITY));
        if let free @ 1.. = costs.count(|cost| cost == Some(0.0)) {
            let (file, free) = (console::name(path), counted(free, "cell"));
            console::tell(&format!("{file}: {free} with a cost of 0 can be crossed for nothing"));
        }
        problem.request.costs = Some(costs.filled_compactly(f32::INFINITY)?.into());
        problem.georeference = problem.georeference.take().or(costs.georeference);
        Ok(())
    }
}

/// A problem with the cells of `base`, all open.
pub(super) fn empty_problem(base: &Raster, flags: &Flags) -> Problem {
    Problem {
        shape: base.shape(),
        georeference: base.georeference.clone(),
        unit: None,
        is_closed: Vec::new(),
        places: BTreeMap::new(),
        request: flags.request(),
    }
}

/// Closes the cells of `raster` that pass the `test`, and says how many those are.
fn close(
    problem: &mut Problem,
    raster: &Raster,
    test: impl Fn(Option<f64>) -> bool + Sync,
) -> usize {
    let count = raster.count(&test);
    if count > 0 {
        problem.is_closed.resize(problem.shape.cells(), false);
        let passed = raster.map(|value| u8::from(test(value)));
        problem.is_closed.iter_mut().zip(passed).for_each(|(cell, passed)| *cell |= passed == 1);
    }
    count
}

/// Sets the size of a cell, unless the answer is to be a number of moves.
fn measure_cells(problem: &mut Problem, flags: &Flags, notes: &mut Notes) -> Result<()> {
    let size = match (flags.cost.cell_size, &problem.georeference) {
        (Some(size), _) => size,
        (None, Some(place)) if flags.measures() => {
            let scale = place.cell_sizes(problem.shape, false, notes)?.scale;
            problem.unit = scale.unit;
            [scale.width, scale.height]
        }
        (None, Some(place)) => {
            let sizes = place.cell_sizes(problem.shape, false, &mut Notes::default());
            let size = sizes.map(|sizes| [sizes.scale.width, sizes.scale.height]);
            if let Some([width, height]) = size.ok().filter(|[w, h]| (w / h - 1.0).abs() > 0.01) {
                notes.add(format!(
                    "its cells are oblong, {} by {}, but a move counts as 1 either way, as if they \
                     were square; --metric manhattan measures lengths",
                    rounded(width),
                    rounded(height),
                ));
            }
            return Ok(());
        }
        (None, None) => return Ok(()),
    };
    problem.request.cell_size = Some(v1::CellSize { width: size[0], height: size[1] });
    Ok(())
}
