//! A raster as a list of x, y and value, one cell to a line.

use anyhow::Result;

use super::headings::{Axes, Headings};
use crate::formats::{
    Notes, counted,
    crs::Crs,
    georeference::Georeference,
    memory,
    options::{ReadOptions, Setting},
    raster::Raster,
};

/// Evenly spaced positions along one axis.
struct Lattice {
    first: f64,
    step: f64,
    count: u64,
}

impl Lattice {
    /// The one that `positions` lie on, if there is one of two or more.
    fn through(positions: impl Iterator<Item = f64>) -> Option<Self> {
        /// Text rounds coordinates.
        const SLACK_IN_CELLS: f64 = 0.05;
        let mut sorted: Vec<_> = positions.collect();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup();
        let gaps = || sorted.windows(2).map(|pair| pair[1] - pair[0]);
        let least = gaps().reduce(f64::min)?;
        let steps: f64 = gaps().map(|gap| (gap / least).round()).sum();
        let (first, step) = (sorted[0], (sorted.last()? - sorted[0]) / steps);
        let is_on = |at: &f64| {
            let cells = (at - first) / step;
            (cells - cells.round()).abs() <= SLACK_IN_CELLS
        };
        let count = steps as u64;
        (steps < 1e9 && sorted.iter().all(is_on)).then(|| Self { first, step, count: count + 1 })
    }

    fn index(&self, at: f64) -> usize {
        ((at - self.first) / self.step).round() as usize
    }
}

/// The raster that a `matrix` of three columns lists, unless it is likelier a grid itself. Where
/// the file's name says that it `is_list`, it may leave out nearly all cells.
pub(super) fn gridded(
    matrix: &Raster,
    headings: Option<&Headings>,
    is_list: bool,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Option<Raster>> {
    let names_others =
        headings.is_some_and(|found| found.axes == Axes::Cells || found.all.len() != 3);
    if matrix.shape().cols() != 3 || options.index.is_some() || names_others {
        return Ok(None);
    }
    let [x, y] = headings.map_or([0, 1], |headings| headings.coordinates);
    memory::check(matrix.shape().cells() * 2 * size_of::<f64>(), None)?;
    let cells = matrix.grid.to_vec::<f64>();
    let lines = cells.as_chunks::<3>().0;
    let along = |axis: usize| lines.iter().map(move |line| line[axis]);
    let (Some(across), Some(up)) = (Lattice::through(along(x)), Lattice::through(along(y))) else {
        return Ok(None);
    };
    let is_scanned = |axis| along(axis).is_sorted() || along(axis).rev().is_sorted();
    let is_too_regular_for_chance = (is_scanned(x) || is_scanned(y))
        && (lines.len() >= 12 || along(x).chain(along(y)).any(|at| at > 1e3 || at.fract() != 0.0));
    let cells_per_line = (across.count * up.count).div_ceil(lines.len() as u64);
    let is_likely = lines.len() >= 4 && (headings.is_some() || is_too_regular_for_chance);
    if cells_per_line > if is_list { 1000 } else { 2 } || !(is_list || is_likely) {
        return Ok(None);
    }

    let shape = options.shape(up.count, across.count)?;
    let (mut values, mut is_listed) =
        (memory::zeroed::<f64>(shape.cells())?, memory::zeroed::<bool>(shape.cells())?);
    values.fill(f64::NAN);
    for line in lines {
        let index = (shape.rows() - 1 - up.index(line[y])) * shape.cols() + across.index(line[x]);
        if std::mem::replace(&mut is_listed[index], true) {
            return Ok(None);
        }
        values[index] = line[3 - x - y];
    }
    let missing = match shape.cells() - lines.len() {
        0 => String::new(),
        missing => format!(", with no data in {}", counted(missing, "cell")),
    };
    notes.add(format!(
        "read it as a list of x, y and value: {shape} cells, north up{missing}; \
         {} no reads it as a grid of three columns",
        Setting::Index
    ));
    let corner = [across.first - across.step / 2.0, up.first + up.step * (up.count as f64 - 0.5)];
    let is_in_degrees = headings.is_some_and(|headings| headings.axes == Axes::Degrees);
    let crs = if is_in_degrees { Crs::wgs_84() } else { Crs::Unknown };
    let place = Georeference::new(corner, [across.step, -up.step], crs)?;
    Ok(Some(Raster { georeference: Some(place), ..Raster::new(shape, values)? }))
}
