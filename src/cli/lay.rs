//! Lays an empty grid over tables of places that have none to stand on.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::console::{self, name};
use crate::{
    formats::{
        Notes,
        crs::Crs,
        georeference::Georeference,
        places::{Axes, Place, Places},
        raster::Raster,
    },
    grid::Shape,
};

/// A share of a cell that is above rounding, and below any difference that is meant.
const NUDGE: f64 = 1e-6;

/// A file, and its places.
type Table<'a> = (&'a Path, &'a Places);
/// A place, and the table that lists it.
type Point<'a> = (Table<'a>, &'a Place);

/// Zeros that reach `margin` past the places of `tables`, in cells of a width and height of `size`.
/// The grid has the coordinates of the first table, and passes over tables that have others.
/// Messages call the places by the plural `noun`. Places in x and y are [nudged](nudge).
pub(super) fn lay_grid(
    mut tables: Vec<(&Path, &mut Places)>,
    size: [f64; 2],
    margin: f64,
    noun: &str,
) -> Result<Raster> {
    let &(path, &mut Places { axes, .. }) =
        tables.first().context("there is no table of places")?;
    tables.retain(|(_, places)| places.axes == axes);
    let listed = tables.iter().map(|(path, places)| (*path, &**places));
    let points: Vec<Point> =
        listed.flat_map(|table| table.1.list.iter().map(move |place| (table, place))).collect();
    let grid = console::about(path, |notes| {
        ensure!(!points.is_empty(), "it lists no {noun} to lay a grid over");
        if axes != Axes::Cells {
            return lay_on_map(&points, size, margin, noun, notes);
        }
        ensure!(margin == 0.0, "--margin needs coordinates; for rows and columns, give --shape");
        let [_, [col, row]] = bounds(points.iter().map(|(_, place)| place.at));
        Ok(Raster::zeros(Shape::from_signed((row + 1.0) as i128, (col + 1.0) as i128)?))
    })?;
    if let (Axes::Map, Some(map)) = (axes, &grid.georeference) {
        let places = tables.into_iter().flat_map(|(_, places)| &mut places.list);
        nudge(places.map(|place| &mut place.at).collect(), size, map.far_corner(grid.shape())[1]);
    }
    Ok(grid)
}

/// Round coordinates lie on cells' edges. All of them must fall the same way, or distances between
/// them would be off by a cell. That is east and south, as on any raster, unless a point is on the
/// grid's `south` edge.
fn nudge(points: Vec<&mut [f64; 2]>, size: [f64; 2], south: f64) {
    let [east, north] = size.map(|side| NUDGE * side);
    let north = if points.iter().any(|[_, y]| y - north < south) { north } else { -north };
    for [x, y] in points {
        (*x, *y) = (*x + east, *y + north);
    }
}

/// Cells' edges are at multiples of their size. Latitudes and longitudes are projected to the UTM
/// zone of their middle.
fn lay_on_map(
    points: &[Point],
    size: [f64; 2],
    margin: f64,
    noun: &str,
    notes: &mut Notes,
) -> Result<Raster> {
    let ((_, first), _) = points[0];
    let places = points.iter().map(|(_, place)| place.at);
    let (crs, [low, high]) = if first.axes == Axes::Degrees {
        let crs = Crs::utm(middle_of(points, noun, notes)?);
        let transform = crs.transform()?;
        let bounds = bounds(places.map(|at| transform.to_map(at)));
        (crs, bounds)
    } else {
        let [low, high] = bounds(places);
        let could_be_degrees = low.iter().chain(&high).all(|at| at.abs() <= 180.0);
        let flag = first.headings_flag;
        let share_a_cell = (0..2).all(|axis| high[axis] - low[axis] < (1.0 - NUDGE) * size[axis]);
        ensure!(
            !(could_be_degrees && share_a_cell),
            "all the {noun} fall in one cell; \
             if x and y are degrees, name them lon and lat with {flag}"
        );
        (Crs::Unknown, [low, high])
    };

    // The grid's edges, in cells from the origin of the coordinates.
    let cell_of = |at: f64, axis: usize| (at / size[axis] + NUDGE).floor();
    let [west, south] = [0, 1].map(|axis| cell_of(low[axis] - margin, axis));
    let [east, north] = [0, 1].map(|axis| cell_of(high[axis] + margin, axis) + 1.0);
    let shape = Shape::from_signed((north - south) as i128, (east - west) as i128)
        .context("--cell-size is too small")?;
    let zone = crs.epsg().map(|code| format!(", in EPSG:{code}")).unwrap_or_default();
    notes.add(format!("laid a grid of {shape} cells over the {noun}{zone}"));
    let [width, height] = size;
    let place = Georeference::new([west * width, north * height], [width, -height], crs)?;
    Ok(Raster { georeference: Some(place), ..Raster::zeros(shape) })
}

/// The least x and y of `places`, and the greatest.
fn bounds(places: impl Iterator<Item = [f64; 2]>) -> [[f64; 2]; 2] {
    places.fold([[f64::NAN; 2]; 2], |[low, high], [x, y]| {
        [[x.min(low[0]), y.min(low[1])], [x.max(high[0]), y.max(high[1])]]
    })
}

/// The middle of points in degrees, if a flat grid can hold them.
fn middle_of(points: &[Point], noun: &str, notes: &mut Notes) -> Result<[f64; 2]> {
    /// How far from the middle, in degrees of arc, lengths grow by about 1% and by 15%.
    const NOTICEABLE: f64 = 8.0;
    const TOO_FAR: f64 = 30.0;
    // Averaging directions works across the 180th meridian too.
    let sum = |part: fn(f64) -> f64| {
        points.iter().map(|(_, place)| part(place.at[0].to_radians())).sum::<f64>()
    };
    let longitude = sum(f64::sin).atan2(sum(f64::cos)).to_degrees();
    let latitude = points.iter().map(|(_, place)| place.at[1]).sum::<f64>() / points.len() as f64;

    // How far a point is east or west of the middle, in degrees of arc.
    let offset = |(_, point): &Point| {
        ((point.at[0] - longitude + 180.0).rem_euclid(360.0) - 180.0).abs()
            * point.at[1].to_radians().cos()
    };
    let farthest = points
        .iter()
        .max_by(|a, b| offset(a).total_cmp(&offset(b)))
        .context("it lists no places")?;
    let ((path, places), &Place { line, at: [east, north], .. }) = *farthest;
    let mut line = places.cite(line);
    if path != points[0].0.0 {
        line += &format!(" of {}", name(path));
    }
    ensure!(
        offset(farthest) < TOO_FAR,
        "{line}: latitude {north}, longitude {east} is too far from the other {noun} \
         to share a flat grid"
    );
    if offset(farthest) > NOTICEABLE {
        let stretch = 100.0 / offset(farthest).to_radians().cos() - 100.0;
        notes.add(format!(
            "warning: the {noun} spread so far that distances near the one on {line} \
             are about {stretch:.0}% too long"
        ));
    }
    Ok([longitude, latitude])
}
