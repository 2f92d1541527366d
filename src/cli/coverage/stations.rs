//! Puts a table's points on a grid, or lays a grid over them.

use anyhow::{Context, Result, bail, ensure};

use crate::{
    formats::{
        Notes,
        crs::Crs,
        georeference::Georeference,
        raster::Raster,
        rounded,
        text::points::{Axes, Point, Points},
    },
    grid::{Grid, Position, Shape},
};

/// The coordinates that suit a grid, best first. `ground` is `None` if it is yet to be laid.
pub(super) fn preferred_axes(ground: Option<&Raster>) -> [Axes; 3] {
    match ground.map(|ground| (ground.shape(), &ground.georeference)) {
        Some((_, None)) => [Axes::Cells, Axes::Map, Axes::Degrees],
        Some((shape, Some(place)))
            if !place.in_degrees(shape) && place.crs.projection().is_err() =>
        {
            [Axes::Map, Axes::Cells, Axes::Degrees]
        }
        _ => [Axes::Degrees, Axes::Map, Axes::Cells],
    }
}

/// The cell of each point, or `None` for one that is off the grid.
pub(super) fn locate(
    points: &Points,
    ground: &Raster,
    notes: &mut Notes,
) -> Result<Vec<Option<Position>>> {
    let shape = ground.shape();
    let each = |cell: &dyn Fn([f64; 2]) -> Option<Position>| {
        points.list.iter().map(|point| cell(point.at)).collect()
    };
    Ok(match (points.axes, &ground.georeference) {
        (Axes::Map, Some(place)) => each(&|point| place.locate(point, shape)),
        (Axes::Degrees, Some(place)) if place.in_degrees(shape) => {
            each(&|[longitude, latitude]| {
                [0.0, 360.0, -360.0]
                    .into_iter()
                    .find_map(|turn| place.locate([longitude + turn, latitude], shape))
            })
        }
        (Axes::Degrees, Some(place)) => {
            let project = place.crs.projection().context(
                "latitude and longitude cannot be placed; give x and y in the raster's coordinates",
            )?;
            each(&|point| place.locate(project(point), shape))
        }
        (Axes::Degrees, None) => bail!(
            "latitude and longitude need a raster that has a place on the map, or no raster and --cell-size"
        ),
        (axes, _) => {
            if axes == Axes::Map {
                notes.add("the grid has no coordinates, so x was taken as the column and y as the row, from the top");
            }
            let cell = |[col, row]: [f64; 2]| {
                (col >= 0.0 && row >= 0.0).then(|| Position::new(row as usize, col as usize))
            };
            each(&|point| cell(point).filter(|&at| shape.contains(at)))
        }
    })
}

/// Says where a point that is off the grid lies, and where the grid does.
pub(super) fn describe_outside(
    &Point { at: [across, down], .. }: &Point,
    axes: Axes,
    ground: &Raster,
) -> String {
    let point = match axes {
        Axes::Cells => format!("row {down}, column {across}"),
        Axes::Map => format!("x {across}, y {down}"),
        Axes::Degrees => format!("latitude {down}, longitude {across}"),
    };
    match ground.georeference.as_ref().filter(|_| axes != Axes::Cells) {
        Some(place) => {
            let [[left, top], [right, bottom]] =
                [place.corner, place.far_corner(ground.shape())].map(|corner| corner.map(rounded));
            format!(
                "{point} is off the grid, which has x from {left} to {right} and y from {bottom} to {top}"
            )
        }
        None => {
            format!("{point} is off the grid, which has {} cells counted from 0", ground.shape())
        }
    }
}

/// An empty city.
pub(super) fn empty_ground(shape: Shape) -> Result<Raster> {
    Ok(Grid::sparse(shape.rows(), shape.cols(), 0.0, [])?.into())
}

/// An empty city that holds all the points. Its cells' edges are at multiples of their size, and
/// latitudes and longitudes are projected to the UTM zone of their middle.
pub(super) fn lay_grid(
    points: &Points,
    size: [f64; 2],
    margin: f64,
    notes: &mut Notes,
) -> Result<Raster> {
    let mut places: Vec<_> = points.list.iter().map(|point| point.at).collect();
    let mut crs = Crs::Unknown;
    if points.axes == Axes::Degrees {
        crs = Crs::utm(middle_of(&points.list, notes)?);
        places = places.into_iter().map(crs.projection()?).collect();
    }
    let extreme = |pick: fn(f64, f64) -> f64| {
        [0, 1].map(|axis| places.iter().map(|place| place[axis]).fold(f64::NAN, pick))
    };
    let (low, high) = (extreme(f64::min), extreme(f64::max));
    if points.axes == Axes::Cells {
        return empty_ground(Shape::from_signed(high[1] as i128 + 1, high[0] as i128 + 1)?);
    }
    let fits_globe = places.iter().all(|[x, y]| x.abs() <= 180.0 && y.abs() <= 180.0);
    ensure!(
        !(points.axes == Axes::Map
            && fits_globe
            && (0..2).all(|axis| high[axis] - low[axis] < size[axis])),
        "all the stations fall in one cell; if x and y are degrees, name them lon and lat with --station-columns"
    );

    let first = [0, 1].map(|axis| ((low[axis] - margin) / size[axis]).floor());
    let past = [0, 1].map(|axis| ((high[axis] + margin) / size[axis]).floor() + 1.0);
    let shape = Shape::from_signed((past[1] - first[1]) as i128, (past[0] - first[0]) as i128)
        .context("--cell-size is too small")?;
    let zone = crs.epsg().map(|code| format!(", in EPSG:{code}")).unwrap_or_default();
    notes.add(format!("laid a grid of {shape} cells over the stations{zone}"));
    let place =
        Georeference::new([first[0] * size[0], past[1] * size[1]], [size[0], -size[1]], crs)?;
    Ok(Raster { georeference: Some(place), ..empty_ground(shape)? })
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
        "line {line}: latitude {north}, longitude {east} is too far from the other stations to share a flat grid"
    );
    if offset(farthest) > NOTICEABLE {
        let stretch = 100.0 / offset(farthest).to_radians().cos() - 100.0;
        notes.add(format!("warning: the stations spread so far that distances near the one on line {line} are about {stretch:.0}% too long"));
    }
    Ok([longitude, latitude])
}
