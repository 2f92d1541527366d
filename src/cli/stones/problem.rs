//! Gathers the stones, the obstacles and what is wanted from the files that the flags name.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::Flags;
use crate::{
    api::current,
    cli::{console, input::Reader},
    formats::{counted, georeference::Georeference, raster::Raster, read::Band},
    grid::{Grid, Shape},
};

pub(super) struct Problem {
    pub(super) shape: Shape,
    pub(super) georeference: Option<Georeference>,
    /// For each cell, row by row.
    pub(super) is_obstacle: Vec<bool>,
    pub(super) request: current::SpreadStonesRequest,
}

impl Problem {
    pub(super) fn load(flags: &Flags) -> Result<Self> {
        let reader = Reader::new(&flags.input, flags.answer.files());
        let stones = reader.raster(&flags.file, &reader.options)?;
        let shape = stones.shape();
        let read = |path: &Path| reader.raster_over(path, Band::default(), &stones, &flags.file);

        let mask = flags.obstacles.as_deref().map(read).transpose()?;
        let is_obstacle = find_obstacles(&stones, mask.as_ref(), flags);
        let wanted = |file_or_count: &Option<PathBuf>| -> Result<Option<current::Grid>> {
            let Some(path) = file_or_count else { return Ok(None) };
            let grid = match path.to_str().and_then(|text| text.parse().ok()) {
                Some(count) => in_each_open_cell(count, shape, &is_obstacle)?,
                None => counts(&read(path)?, path, &is_obstacle)?,
            };
            Ok(Some(grid.into()))
        };
        let obstacles = || Raster::new(shape, is_obstacle.iter().copied().map(u8::from).collect());
        let request = current::SpreadStonesRequest {
            stones: Some(counts(&stones, &flags.file, &is_obstacle)?.into()),
            target: wanted(&flags.target)?,
            at_least: wanted(&flags.at_least)?,
            at_most: wanted(&flags.at_most)?,
            obstacles: if is_obstacle.contains(&true) {
                Some(obstacles()?.grid.into())
            } else {
                None
            },
            include_transfers: !flags.answer.omit_transfers,
            include_potentials: flags.answer.potentials || flags.answer.potentials_file.is_some(),
            ..Default::default()
        };
        Ok(Self { shape, georeference: stones.georeference, is_obstacle, request })
    }
}

/// The cells where `stones` has no data, and those that `mask` blocks.
fn find_obstacles(stones: &Raster, mask: Option<&Raster>, flags: &Flags) -> Vec<bool> {
    let mut is_obstacle: Vec<_> = stones.values().map(|value| value.is_none()).collect();
    if let Some(first) = stones.first_gap() {
        let file = console::name(&flags.file);
        let gaps = counted(is_obstacle.iter().filter(|&&is_gap| is_gap).count(), "cell");
        console::tell(&format!(
            "{file}: {gaps} with no data taken as obstacles, the first at {first}"
        ));
    }
    if let Some(mask) = mask {
        let picked = flags.obstacle_values.as_ref().map(|values| values.in_raster(mask));
        for (cell, value) in is_obstacle.iter_mut().zip(mask.values()) {
            *cell |= match &picked {
                Some(picked) => picked.contains(value),
                None => value.is_some_and(|value| value != 0.0),
            };
        }
    }
    is_obstacle
}

fn in_each_open_cell(count: i64, shape: Shape, is_obstacle: &[bool]) -> Result<Grid> {
    let cells = is_obstacle.iter().map(|&is_obstacle| if is_obstacle { 0 } else { count });
    Ok(Raster::new(shape, cells.collect())?.grid)
}

/// The cells of `raster`, which was read from `path`. Only obstacles may lack data, and hold 0.
fn counts(raster: &Raster, path: &Path, is_obstacle: &[bool]) -> Result<Grid> {
    if raster.first_gap().is_none() {
        return Ok(raster.grid.clone());
    }
    let mut cells = raster.values().zip(is_obstacle);
    if let Some(index) = cells.position(|(value, &is_obstacle)| value.is_none() && !is_obstacle) {
        let at = raster.shape().position(index);
        bail!("{}: {at} has no data, but is not an obstacle", console::name(path));
    }
    if raster.cell_type().is_real() { raster.filled(0.0_f64) } else { raster.filled(0_i64) }
}
