//! A map whose rows are parallels and whose columns are evenly spaced meridians, as in degrees and
//! Mercator. Nothing is measured until it is asked for, so it may be of any size.

use std::{ops::Range, sync::OnceLock};

use super::earth::{self, Locate};
use crate::{grid::Shape, solver::CellSize};

/// The rows and the columns at which a map is sampled.
const SAMPLES: usize = 9;
/// A taller map's sizes are computed each time.
const MAX_KEPT_ROWS: usize = 1 << 18;

/// Coordinates from just outside the first of so many cells' centres to just outside the last.
pub(super) fn samples(cells: usize) -> [f64; SAMPLES] {
    std::array::from_fn(|at| (cells as f64 - 0.5) * at as f64 / (SAMPLES - 1) as f64 - 0.25)
}

/// Where the meridians are, and which rows are on the Earth.
#[derive(Clone, Debug)]
pub(super) struct Graticule {
    pub(super) rows: Range<usize>,
    first_longitude: f64,
    degrees_per_col: f64,
}

/// An angle in degrees, brought to between -180 and 180.
fn turn(degrees: f64) -> f64 {
    (degrees + 180.0).rem_euclid(360.0) - 180.0
}

impl Graticule {
    /// `None` unless the map is cylindrical.
    pub(super) fn find(shape: Shape, locate: &Locate) -> Option<Self> {
        let (rows, cols) = (samples(shape.rows()), samples(shape.cols()));
        let is_on_earth = |row: usize| locate(row as f64, 0.0).is_some();
        let anchor = rows.iter().map(|row| row.round() as usize).filter(|&row| is_on_earth(row));
        let anchor = anchor.min_by_key(|row| row.abs_diff(shape.rows() / 2))?;
        let longitude = |col: f64| Some(locate(anchor as f64, col)?[1]);
        let (first_longitude, last) = (longitude(0.0)?, cols[SAMPLES - 1]);
        // A part of a cell tells how many turns the map makes, and its whole width gives the digits.
        let rough = turn(longitude(0.25)? - first_longitude) * 4.0 * last;
        let degrees_per_col = (rough + turn(longitude(last)? - first_longitude - rough)) / last;

        let tolerance = (degrees_per_col.abs() * 1e-4).max(1e-10);
        let fits = |row: f64, col: f64| match (locate(row, 0.0), locate(row, col)) {
            (Some([first, _]), Some([latitude, longitude])) => {
                let off = turn(longitude - first_longitude - col * degrees_per_col);
                (latitude - first).abs() <= tolerance && off.abs() <= tolerance
            }
            (first, other) => first.is_none() && other.is_none(),
        };
        let all_fit = rows.iter().all(|&row| cols.iter().all(|&col| fits(row, col)));
        (all_fit && degrees_per_col.is_normal()).then(|| Self {
            rows: first_where(0..anchor, is_on_earth)..first_where(anchor..shape.rows(), |row| {
                !is_on_earth(row)
            }),
            first_longitude,
            degrees_per_col,
        })
    }

    /// Whether so many columns go round the Earth, perhaps with the first repeated as the last.
    pub(super) fn wraps(&self, cols: usize) -> bool {
        cols > 2 && (-0.5..1.5).contains(&(cols as f64 - 360.0 / self.degrees_per_col.abs()))
    }
}

/// By bisection, the first of `range` that passes `test`, or its end.
fn first_where(mut range: Range<usize>, test: impl Fn(usize) -> bool) -> usize {
    while !range.is_empty() {
        let middle = range.start.midpoint(range.end);
        range = if test(middle) { range.start..middle } else { middle + 1..range.end };
    }
    range.start
}

pub(super) struct Cylinder {
    pub(super) graticule: Graticule,
    locate: Box<Locate>,
    /// Of the rows that are on the Earth, once a search has asked for one.
    sizes: OnceLock<Vec<CellSize>>,
}

impl Cylinder {
    pub(super) fn new(graticule: Graticule, locate: Box<Locate>) -> Self {
        Self { graticule, locate, sizes: OnceLock::new() }
    }

    fn kept_rows(&self) -> Range<usize> {
        let rows = self.graticule.rows.clone();
        if rows.len() <= MAX_KEPT_ROWS { rows } else { 0..0 }
    }

    pub(super) fn bytes(&self) -> usize {
        self.kept_rows().len() * size_of::<CellSize>()
    }

    pub(super) fn parallel(&self, row: f64) -> Option<[f64; 2]> {
        (self.locate)(row, 0.0).map(|[latitude, _]| earth::parallel(latitude))
    }

    pub(super) fn meridian(&self, col: usize) -> [f64; 2] {
        let Graticule { first_longitude, degrees_per_col, .. } = self.graticule;
        earth::meridian(first_longitude + col as f64 * degrees_per_col)
    }

    /// The size of the cells in `row`, or in the nearest row that is on the Earth.
    pub(super) fn size(&self, row: usize) -> CellSize {
        let rows = &self.graticule.rows;
        let row = row.clamp(rows.start, rows.end - 1);
        let kept =
            self.sizes.get_or_init(|| self.kept_rows().map(|row| self.measure(row)).collect());
        kept.get(row - rows.start).copied().unwrap_or_else(|| self.measure(row))
    }

    fn measure(&self, row: usize) -> CellSize {
        let at = |offset: f64| Some((offset, self.parallel(row as f64 + offset)?));
        let middle = at(0.0).unwrap_or_default();
        let [(top, above), (bottom, below)] =
            [-0.25, 0.25].map(|offset| at(offset).unwrap_or(middle));
        let [above, below] = [above, below].map(|parallel| earth::crossing(parallel, [1.0, 0.0]));
        let height = (earth::geodesic(above, below) / (bottom - top)).max(f64::MIN_POSITIVE);
        // A row that is centred on a pole still has some width.
        let radius = middle.1[0].max(height / 4.0);
        CellSize { width: radius * self.graticule.degrees_per_col.abs().to_radians(), height }
    }

    /// The shortest side among some rows, the first and the last included.
    pub(super) fn least_side(&self) -> f64 {
        let rows = &self.graticule.rows;
        let sizes = samples(rows.len()).map(|row| self.measure(rows.start + row.round() as usize));
        sizes.into_iter().map(CellSize::shorter_side).fold(f64::MAX, f64::min)
    }
}
