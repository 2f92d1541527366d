//! Lays an empty city over a table of stations that has none to stand on.

use anyhow::{Context, Result, ensure};

use super::ground::Ground;
use crate::{
    formats::{
        Notes,
        crs::Crs,
        georeference::{Georeference, Scale},
        raster::Raster,
        text::points::{Axes, Point, Points},
    },
    grid::Shape,
};

/// Ground that reaches `margin` past all the points, in cells of a width and height of `size`.
pub(super) fn lay_ground(
    points: &Points,
    size: [f64; 2],
    margin: f64,
    notes: &mut Notes,
) -> Result<Ground> {
    let city = if points.axes == Axes::Cells {
        ensure!(margin == 0.0, "--margin needs coordinates; for rows and columns, give --shape");
        let [_, [col, row]] = bounds(points.list.iter().map(|point| point.at));
        Raster::zeros(Shape::from_signed((row + 1.0) as i128, (col + 1.0) as i128)?)?
    } else {
        lay_on_map(points, size, margin, notes)?
    };
    let unit = city.georeference.as_ref().and_then(|place| place.crs.unit());
    Ok(Ground { city, costs: None, scale: Some(Scale { width: size[0], height: size[1], unit }) })
}

/// Cells' edges are at multiples of their size. Latitudes and longitudes are projected to the UTM
/// zone of their middle.
fn lay_on_map(points: &Points, size: [f64; 2], margin: f64, notes: &mut Notes) -> Result<Raster> {
    let places = points.list.iter().map(|point| point.at);
    let (crs, [low, high]) = if points.axes == Axes::Degrees {
        let crs = Crs::utm(middle_of(&points.list, notes)?);
        let bounds = bounds(places.map(crs.projection()?));
        (crs, bounds)
    } else {
        let [low, high] = bounds(places);
        let could_be_degrees = low.iter().chain(&high).all(|at| at.abs() <= 180.0);
        let share_a_cell = (0..2).all(|axis| high[axis] - low[axis] < size[axis]);
        ensure!(
            !(could_be_degrees && share_a_cell),
            "all the stations fall in one cell; \
             if x and y are degrees, name them lon and lat with --station-columns"
        );
        (Crs::Unknown, [low, high])
    };

    // The grid's edges, in cells from the origin of the coordinates.
    let [west, south] = [0, 1].map(|axis| ((low[axis] - margin) / size[axis]).floor());
    let [east, north] = [0, 1].map(|axis| ((high[axis] + margin) / size[axis]).floor() + 1.0);
    let shape = Shape::from_signed((north - south) as i128, (east - west) as i128)
        .context("--cell-size is too small")?;
    let zone = crs.epsg().map(|code| format!(", in EPSG:{code}")).unwrap_or_default();
    notes.add(format!("laid a grid of {shape} cells over the stations{zone}"));
    let [width, height] = size;
    let place = Georeference::new([west * width, north * height], [width, -height], crs)?;
    Ok(Raster { georeference: Some(place), ..Raster::zeros(shape)? })
}

/// The least x and y of `places`, and the greatest.
fn bounds(places: impl Iterator<Item = [f64; 2]>) -> [[f64; 2]; 2] {
    places.fold([[f64::NAN; 2]; 2], |[low, high], [x, y]| {
        [[x.min(low[0]), y.min(low[1])], [x.max(high[0]), y.max(high[1])]]
    })
}

/// The middle of points in degrees, if a flat grid can hold them.
fn middle_of(points: &[Point], notes: &mut Notes) -> Result<[f64; 2]> {
    /// How far from the middle, in degrees of arc, lengths grow by about 1% and by 15%.
    const NOTICEABLE: f64 = 8.0;
    const TOO_FAR: f64 = 30.0;
    // Averaging directions works across the 180th meridian too.
    let sum = |part: fn(f64) -> f64| {
        points.iter().map(|point| part(point.at[0].to_radians())).sum::<f64>()
    };
    let longitude = sum(f64::sin).atan2(sum(f64::cos)).to_degrees();
    let latitude = points.iter().map(|point| point.at[1]).sum::<f64>() / points.len() as f64;

    // How far a point is east or west of the middle, in degrees of arc.
    let offset = |point: &Point| {
        ((point.at[0] - longitude + 180.0).rem_euclid(360.0) - 180.0).abs()
            * point.at[1].to_radians().cos()
    };
    let farthest = points
        .iter()
        .max_by(|a, b| offset(a).total_cmp(&offset(b)))
        .context("it lists no stations")?;
    let (line, [east, north]) = (farthest.line, farthest.at);
    ensure!(
        offset(farthest) < TOO_FAR,
        "line {line}: latitude {north}, longitude {east} is too far from the other stations \
         to share a flat grid"
    );
    if offset(farthest) > NOTICEABLE {
        let stretch = 100.0 / offset(farthest).to_radians().cos() - 100.0;
        notes.add(format!(
            "warning: the stations spread so far that distances near the one on line {line} \
             are about {stretch:.0}% too long"
        ));
    }
    Ok([longitude, latitude])
}
