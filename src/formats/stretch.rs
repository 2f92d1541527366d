//! How large a map's cells are on the ground.
//!
//! No projection is known by name. A cell's two sides are taken to the ellipsoid at points spread
//! over the grid, which gives Tissot's indicatrix at each, and sizes are judged against those.

use anyhow::{Result, ensure};

use super::{
    Notes,
    crs::{Crs, WAY_OUT},
    rounded,
};
use crate::{geo::crs::definition::EQUATORIAL_RADIUS, grid::Shape};

/// A size is true if no distance is off by more than this share.
const TOLERANCE: f64 = 0.01;
/// Along each side of the grid.
const SAMPLES: usize = 33;

/// The size of a cell, in the unit that distances will have.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub(crate) width: f64,
    pub(crate) height: f64,
    /// The unit's symbol, if it is known.
    pub(crate) unit: Option<&'static str>,
}

#[derive(Clone, Debug)]
pub(crate) struct CellSizes {
    /// The best size for the whole grid.
    pub(crate) scale: Scale,
    /// Each row's width and height, in the same unit, if no one size is true and these are.
    pub(crate) rows: Option<Vec<[f64; 2]>>,
}

/// A grid in a map's coordinates.
pub(super) struct Map {
    pub(super) corner: [f64; 2],
    pub(super) step: [f64; 2],
    pub(super) shape: Shape,
}

pub(super) fn in_degrees(
    map: &Map,
    crs: &Crs,
    by_row: bool,
    notes: &mut Notes,
) -> Result<CellSizes> {
    /// A row that is centred on a pole still has some width.
    const LAST_LATITUDE: f64 = 89.99;
    let unit = crs.degrees_per_unit();
    let latitude = (map.corner[1] + map.step[1] * map.shape.rows() as f64 / 2.0) * unit;
    ensure!(latitude.abs() < 90.0, "it is in degrees, but its middle latitude is {latitude}");
    let place =
        |[x, y]: [f64; 2]| Some([x * unit, (y * unit).clamp(-LAST_LATITUDE, LAST_LATITUDE)]);
    let nearby = |[x, y]: [f64; 2], [dx, dy]: [f64; 2]| {
        place([x, y]).map_or([f64::NAN; 2], |[east, north]| [east + dx * unit, north + dy * unit])
    };
    let survey = Survey::new(map, &place, &nearby, 1e-3, 1.0);
    let Some((size, error)) = survey.best_size(false) else {
        anyhow::bail!("it is in degrees, but its cells have no size on the globe");
    };
    let evidence = match crs.is_geographic() {
        Some(_) => "is in degrees",
        None => "names no coordinate system but seems to be in degrees",
    };
    let rows = survey.row_sizes(by_row && error > TOLERANCE);
    notes.add(match rows {
        Some(_) => format!(
            "the raster {evidence}, so each row's cells have their own size on the ground, in m. \
             --cell-size overrides this"
        ),
        None => format!(
            "warning: the raster {evidence}, so distances are approximate: a cell is taken as {} \
             by {} m, and they may be off by {}. --cell-size overrides this",
            rounded(size[0]),
            rounded(size[1]),
            survey.describe(error),
        ),
    });
    survey.note_seam(notes);
    Ok(CellSizes { scale: Scale { width: size[0], height: size[1], unit: Some("m") }, rows })
}

/// For a map whose cells have the size `own` in its coordinates.
pub(super) fn projected(
    map: &Map,
    crs: &Crs,
    own: Scale,
    by_row: bool,
    notes: &mut Notes,
) -> CellSizes {
    let unchecked = |cause: String, notes: &mut Notes| {
        if crs.is_on_globe() {
            notes.add(format!(
                "warning: {cause}, so distances are the map's, which may be stretched; {WAY_OUT}"
            ));
        }
        CellSizes { scale: own, rows: None }
    };
    let transform = match crs.transform() {
        Ok(transform) => transform,
        Err(error) => return unchecked(error.to_string(), notes),
    };
    let metres = crs.metres_per_unit().unwrap_or(1.0);
    let place = |point| Some(transform.to_degrees(point)).filter(|[east, _]| east.is_finite());
    let nearby = |[x, y]: [f64; 2], [dx, dy]: [f64; 2]| transform.to_degrees([x + dx, y + dy]);
    // Ground distances keep the map's unit, if that has a symbol.
    let (unit, unit_metres) = own.unit.map_or(("m", 1.0), |unit| (unit, metres));
    let survey = Survey::new(map, &place, &nearby, 250.0 / metres, unit_metres);
    let Some((size, error)) = survey.best_size(own.width == own.height) else {
        return unchecked(format!("the raster lies off the globe in {}", crs.name()), notes);
    };
    let stretch = survey.error([own.width, own.height].map(|side| side * metres / unit_metres));
    survey.note_seam(notes);
    if stretch <= TOLERANCE {
        return CellSizes { scale: own, rows: None };
    }
    let rows = survey.row_sizes(by_row && error > TOLERANCE);
    let cause = format!("{} stretches distances here by up to {}", crs.name(), percent(stretch));
    let taken = format!("a cell is taken as {} by {} {unit}", rounded(size[0]), rounded(size[1]));
    notes.add(match rows {
        Some(_) => format!("{cause}, so each row's cells have their own size on the ground"),
        None if error <= TOLERANCE => format!("{cause}, so {taken}, its size on the ground"),
        None => format!(
            "warning: {cause}; {taken} on the ground, but distances may still be off by {}",
            survey.describe(error)
        ),
    });
    CellSizes { scale: Scale { width: size[0], height: size[1], unit: Some(unit) }, rows }
}

/// A share as a percentage, rounded up.
fn percent(share: f64) -> String {
    let decimals = if share < 0.1 { 10.0 } else { 1.0 };
    format!("{}%", rounded((share * 100.0 * decimals).ceil() / decimals))
}

/// One cell on the ground.
#[derive(Clone, Copy)]
struct Sample {
    longitude: f64,
    /// Its width and height.
    size: [f64; 2],
    /// Of the angle between its sides.
    cosine: f64,
}

impl Sample {
    /// The largest share by which a distance in any direction is off, if the cell is taken as a
    /// rectangle of this `size`.
    fn error(&self, size: [f64; 2]) -> f64 {
        let [across, down] = [0, 1].map(|axis| self.size[axis] / size[axis]);
        // The semi-axes of the indicatrix, from their sum and difference.
        let squares = across * across + down * down;
        let area = across * down * (1.0 - self.cosine * self.cosine).max(0.0).sqrt();
        let [sum, difference] = [2.0, -2.0].map(|sign| (squares + sign * area).max(0.0).sqrt());
        let off = |semi_axis: f64| (1.0 / semi_axis - 1.0).abs();
        off((sum + difference) / 2.0).max(off((sum - difference) / 2.0))
    }
}

/// The longitude and latitude of a point of the map, if it is on the globe.
type Place<'a> = &'a dyn Fn([f64; 2]) -> Option<[f64; 2]>;
/// The same for the point at a small offset from one that is.
type Nearby<'a> = &'a dyn Fn([f64; 2], [f64; 2]) -> [f64; 2];

/// Cells that were measured all over a map.
struct Survey<'a> {
    map: &'a Map,
    place: Place<'a>,
    nearby: Nearby<'a>,
    /// How far to look to each side of a point, in the map's units.
    reach: f64,
    /// The unit of sizes.
    metres: f64,
    /// By rows, without those that are off the globe.
    samples: Vec<Vec<Sample>>,
}

impl<'a> Survey<'a> {
    fn new(map: &'a Map, place: Place<'a>, nearby: Nearby<'a>, reach: f64, metres: f64) -> Self {
        let mut survey = Self { map, place, nearby, reach, metres, samples: Vec::new() };
        let spread = |cells: usize| {
            (0..SAMPLES).map(move |at| 0.5 + (cells - 1) as f64 * at as f64 / (SAMPLES - 1) as f64)
        };
        let along = |row| spread(map.shape.cols()).filter_map(|col| survey.at(row, col)).collect();
        survey.samples = spread(map.shape.rows()).map(along).collect();
        survey
    }

    /// The cell whose centre is so many rows and columns from the corner.
    fn at(&self, row: f64, col: f64) -> Option<Sample> {
        let Map { corner, step, .. } = *self.map;
        let point = [corner[0] + col * step[0], corner[1] + row * step[1]];
        let [longitude, _] = (self.place)(point)?;
        let [across, down] = [[self.reach, 0.0], [0.0, self.reach]].map(|[dx, dy]| {
            chord((self.nearby)(point, [-dx, -dy]), (self.nearby)(point, [dx, dy]))
        });
        let lengths = [across, down].map(|side| dot(side, side).sqrt());
        let size =
            [0, 1].map(|axis| lengths[axis] * step[axis].abs() / (2.0 * self.reach * self.metres));
        let cosine = dot(across, down) / (lengths[0] * lengths[1]);
        (size.iter().all(|side| side.is_normal()) && cosine.abs() < 1.0).then_some(Sample {
            longitude,
            size,
            cosine,
        })
    }

    fn all(&self) -> impl Iterator<Item = &Sample> {
        self.samples.iter().flatten()
    }

    fn error(&self, size: [f64; 2]) -> f64 {
        self.all().map(|sample| sample.error(size)).fold(0.0, f64::max)
    }

    /// The size in the middle, unless only one halfway between the extremes is true, and its error.
    /// Sides that nearly agree are made equal for a map whose cells `are_square`.
    fn best_size(&self, are_square: bool) -> Option<([f64; 2], f64)> {
        let shape = self.map.shape;
        let middle = self.at(shape.rows() as f64 / 2.0, shape.cols() as f64 / 2.0);
        let middle = middle.or(self.all().nth(self.all().count() / 2).copied())?;
        // A leaning cell is taken as a rectangle of its area, which shares the error out evenly.
        let middle = middle.size.map(|side| side * (1.0 - middle.cosine.powi(2)).powf(0.25));
        let halfway = [0, 1].map(|axis| {
            let sides = || self.all().map(|sample| sample.size[axis]).chain([middle[axis]]);
            (sides().fold(f64::INFINITY, f64::min) * sides().fold(0.0, f64::max)).sqrt()
        });
        let [middle, halfway] = [middle, halfway].map(|[width, height]| {
            let is_square = are_square && (width / height - 1.0).abs() < TOLERANCE;
            let size = if is_square { [(width * height).sqrt(); 2] } else { [width, height] };
            (size, self.error(size))
        });
        Some(if middle.1 > TOLERANCE && halfway.1 <= TOLERANCE { halfway } else { middle })
    }

    /// Whether a rectangle for each row would be true.
    fn depends_on_row_alone(&self) -> bool {
        self.samples.iter().all(|row| {
            let is_true =
                |middle: &Sample| row.iter().all(|sample| sample.error(middle.size) <= TOLERANCE);
            row.get(row.len() / 2).is_some_and(is_true)
        })
    }

    fn row_sizes(&self, are_wanted: bool) -> Option<Vec<[f64; 2]>> {
        let shape = self.map.shape;
        let size = |row| Some(self.at(row as f64 + 0.5, shape.cols() as f64 / 2.0)?.size);
        (are_wanted && self.depends_on_row_alone())
            .then(|| (0..shape.rows()).map(size).collect())?
    }

    /// An `error` in words, with the way out if it is not small.
    fn describe(&self, error: f64) -> String {
        let share = format!("up to {}", percent(error));
        if error <= TOLERANCE { share } else { format!("{share}; {WAY_OUT}") }
    }

    /// Says if the grid goes round the globe, since no path joins its two ends.
    fn note_seam(&self, notes: &mut Notes) {
        /// In degrees. The ends of a map of the world may lie between two samples.
        const NEARLY_ROUND: f64 = 330.0;
        let turn = |row: &Vec<Sample>| {
            let steps = row.windows(2).map(|pair| pair[1].longitude - pair[0].longitude);
            let between: f64 = steps.map(|step| (step + 180.0).rem_euclid(360.0) - 180.0).sum();
            let cols = self.map.shape.cols() as f64;
            between.abs() * cols / (cols - 1.0).max(1.0)
        };
        if let Some(row) = self.samples.iter().find(|row| turn(row) >= NEARLY_ROUND) {
            let seam = if row[0].longitude.abs() > 150.0 {
                "the 180th meridian"
            } else {
                "its east and west edges, as on other maps they do not cross the 180th meridian"
            };
            notes.add(format!("the raster goes round the globe, but paths do not cross {seam}"));
        }
    }
}

fn dot(a: [f64; 3], b: [f64; 3]) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// The straight line between two places on the WGS 84 ellipsoid, in metres.
fn chord(from: [f64; 2], to: [f64; 2]) -> [f64; 3] {
    const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;
    let [from, to] = [from, to].map(|place| {
        let [(sin_east, cos_east), (sin, cos)] = place.map(|angle| angle.to_radians().sin_cos());
        let normal = EQUATORIAL_RADIUS / (1.0 - ECCENTRICITY_SQUARED * sin * sin).sqrt();
        [cos * cos_east, cos * sin_east, (1.0 - ECCENTRICITY_SQUARED) * sin].map(|at| at * normal)
    });
    [0, 1, 2].map(|axis| to[axis] - from[axis])
}

/// The length of the [`chord`] between two places.
pub(super) fn distance(from: [f64; 2], to: [f64; 2]) -> f64 {
    let line = chord(from, to);
    dot(line, line).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_degree_has_its_tabulated_length() {
        for (latitude, lengths) in [(0.0, [111_319.0, 110_574.0]), (45.0, [78_847.0, 111_132.0])] {
            let shape = Shape::new(1, 1).unwrap();
            let map = Map { corner: [0.0, latitude + 0.5], step: [1.0, -1.0], shape };
            let sizes = in_degrees(&map, &Crs::wgs_84(), true, &mut Notes::default()).unwrap();
            assert_eq!([sizes.scale.width, sizes.scale.height].map(f64::round), lengths);
        }
    }
}
