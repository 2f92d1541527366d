//! Brings a raster of people to counts in the base's cells, from any grid and from densities.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use geo::{GeodesicArea, Polygon};

use super::{base::Base, layers::check_lines_up, strays::nearest_turn};
use crate::{
    cli::console,
    formats::{Notes, crs::Crs, georeference::Georeference, memory, raster::Raster, rounded},
    grid::{Grid, Position},
};

/// The most cells of a row that are taken to be alike, and the most metres that they may span.
const RUN: (usize, f64) = (64, 10_000.0);

/// Whether `people` must be moved to other cells than their own, and can be.
pub(in crate::cli) fn are_on_other_grid(people: &Raster, base: &Base) -> bool {
    let own = Base::new(people.shape(), people.georeference.clone(), Path::new(""));
    base.georeference.is_some() && own.georeference.is_some() && check_lines_up(base, &own).is_err()
}

/// Calls `visit` with the first cell and the values of each run that holds anyone. No data is 0.
fn for_each_run(
    people: &Raster,
    place: &Georeference,
    mut visit: impl FnMut(Position, &mut [f64]),
) -> Result<()> {
    let unit = if place.crs.is_geographic() == Some(true) { 111_000.0 } else { 1.0 };
    let length = ((RUN.1 / (place.step[0].abs() * unit)) as usize).clamp(1, RUN.0);
    let (shape, mut values) = (people.shape(), people.values());
    let mut cells = memory::zeroed::<f64>(shape.cols())?;
    for row in 0..shape.rows() {
        cells.iter_mut().zip(&mut values).for_each(|(cell, value)| *cell = value.unwrap_or(0.0));
        for (index, run) in cells.chunks_mut(length).enumerate() {
            if run.iter().any(|&people| people != 0.0) {
                visit(Position::new(row, index * length), run);
            }
        }
    }
    Ok(())
}

/// From people for each `area`, in square metres, to people in each cell. The user may have
/// given the cells a `size`.
pub(in crate::cli) fn from_density(
    density: &Raster,
    area: f64,
    size: Option<[f64; 2]>,
    path: &Path,
) -> Result<Raster> {
    if let Some([width, height]) = size {
        return density.clone().with_values(|density| density * width * height / area);
    }
    let own = Base::new(density.shape(), density.georeference.clone(), path);
    own.placement()?;
    let place = own
        .georeference
        .as_ref()
        .context("it holds densities, but its cells have no size; give --cell-size in metres")?;
    let map = own.is_on_globe().then(|| own.map()).transpose()?;
    let flat =
        (place.step[0] * place.step[1]).abs() * place.crs.metres_per_unit().unwrap_or(1.0).powi(2);
    let cell_area = |row: f64, col: f64| {
        /// Of a cell's side, and so little that its sides are straight on the Earth.
        const PART: f64 = 0.1;
        let Some(map) = &map else { return Some(flat) };
        let corners = [[-0.5, -0.5], [-0.5, 0.5], [0.5, 0.5], [0.5, -0.5]].into_iter();
        let ring =
            corners.map(|[across, down]| map.own_place([col + PART * across, row + PART * down]));
        let part = Polygon::new(ring.collect::<Option<Vec<_>>>()?.into(), Vec::new());
        Some(part.geodesic_area_signed().abs() / (PART * PART))
    };
    let mut counts = memory::zeroed::<f64>(own.shape.cells())?;
    for_each_run(density, place, |at, run| {
        let middle = at.col as f64 + run.len() as f64 / 2.0;
        let share = cell_area(at.row as f64 + 0.5, middle).unwrap_or(flat) / area;
        let cells = counts[own.shape.index(at)..].iter_mut().zip(run);
        cells.for_each(|(count, density)| *count = *density * share);
    })?;
    Ok(Raster { georeference: own.georeference.clone(), ..Raster::new(own.shape, counts)? })
}

/// Shares each cell's people among the cells of `base` that it overlaps, by area.
pub(in crate::cli) fn regrid(people: &Raster, base: &Base, notes: &mut Notes) -> Result<Grid> {
    let places = people.georeference.as_ref().zip(base.georeference.as_ref());
    let (from, to) = places.context("it has no place on the map")?;
    let offset = offsets(from, to, base)?;
    let mut counts = memory::zeroed::<f64>(base.shape.cells())?;
    let (mut total, mut kept) = (0.0, 0.0);
    for_each_run(people, from, |at, run| {
        total += run.iter().sum::<f64>();
        let (row, half) = (at.row as f64 + 0.5, run.len() as f64 / 2.0);
        let Some(Patch { middle, per_col, size }) =
            Patch::around(row, at.col as f64 + half, &offset)
        else {
            return;
        };
        for (index, &count) in run.iter().enumerate().filter(|(_, count)| **count != 0.0) {
            let centre = |axis: usize| middle[axis] + (index as f64 + 0.5 - half) * per_col[axis];
            for (row, down) in overlaps(centre(1), size[1], base.shape.rows()) {
                for (col, across) in overlaps(centre(0), size[0], base.shape.cols()) {
                    counts[base.shape.index(Position::new(row, col))] += count * down * across;
                    kept += count * down * across;
                }
            }
        }
    })?;
    let grid = console::name(&base.path);
    ensure!(kept > 0.0, "none of its weight lies on {grid}; if a system is missing, give --crs");
    let outside = match total - kept {
        outside if outside > 1e-9 * total => format!("; {} more lie off it", rounded(outside)),
        _ => String::new(),
    };
    notes.add(format!(
        "shared its {} out by area among the cells of {grid}{outside}",
        rounded(kept)
    ));
    Ok(Raster::new(base.shape, counts)?.grid)
}

/// The way from a row and column of one grid to the columns and rows from the corner of the base.
fn offsets(
    from: &Georeference,
    to: &Georeference,
    base: &Base,
) -> Result<impl Fn(f64, f64) -> Option<[f64; 2]>> {
    let is_same = from.crs == to.crs || [from, to].iter().any(|it| it.crs == Crs::Unknown);
    let systems = if is_same { None } else { Some((from.crs.system()?, to.crs.system()?)) };
    if let Some((from_system, to_system)) = &systems
        && from_system.convert(to_system, from.corner).is_none()
    {
        from_system.check_datum().and(to_system.check_datum())?;
    }
    let in_degrees = to.crs.is_geographic() == Some(true);
    let middle = to.point(0.0, base.shape.cols() as f64 / 2.0)[0];
    Ok(move |row, col| {
        let point = from.point(row, col);
        let [x, y] = systems.as_ref().map_or(Some(point), |(from, to)| from.convert(to, point))?;
        let x = if in_degrees { nearest_turn(x, middle) } else { x };
        Some([(x - to.corner[0]) / to.step[0], (y - to.corner[1]) / to.step[1]])
    })
}

/// How the cells about a point lie on the base, in its columns and rows.
struct Patch {
    middle: [f64; 2],
    per_col: [f64; 2],
    /// Of an upright box that spreads as far as a cell does.
    size: [f64; 2],
}

impl Patch {
    fn around(row: f64, col: f64, offset: impl Fn(f64, f64) -> Option<[f64; 2]>) -> Option<Self> {
        const STEP: f64 = 1.0 / 128.0;
        let middle = offset(row, col)?;
        let change = |to: [f64; 2]| [0, 1].map(|axis| (to[axis] - middle[axis]) / STEP);
        let (per_col, per_row) =
            (change(offset(row, col + STEP)?), change(offset(row + STEP, col)?));
        Some(Self { middle, per_col, size: [0, 1].map(|axis| per_col[axis].hypot(per_row[axis])) })
    }
}

/// Which of `count` cells a stretch of some `length` overlaps, and what share of it each takes.
fn overlaps(centre: f64, length: f64, count: usize) -> impl Iterator<Item = (usize, f64)> {
    // Edges that are meant to meet leave no sliver of a person in the next cell.
    let snapped =
        |at: f64| if (at - at.round()).abs() < 1e-3 * length.min(1.0) { at.round() } else { at };
    let [start, end] = [centre - length / 2.0, centre + length / 2.0].map(snapped);
    (start as usize..count.min(end.ceil() as usize)).map(move |cell| {
        (cell, (end.min(cell as f64 + 1.0) - start.max(cell as f64)) / (end - start))
    })
}
