//! A grid on the Earth.
//!
//! Within this module and those that use it, an *offset* is `[columns, rows]` from the grid's outer
//! corner, and a *place* is `[longitude, latitude]` on WGS 84.

use std::sync::Arc;

use geographiclib_rs::{Geodesic, InverseGeodesic};

use super::{
    crs::{Crs, wrapped},
    placement::Placement,
};
use crate::{
    Error, Result,
    grid::{Position, Shape},
    solver::{CellSize, Control, ground},
};

/// Degrees on WGS 84.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LatLon {
    /// From -90 to 90.
    pub lat: f64,
    /// From -180 to 360. A map gives them from -180 to 180.
    pub lon: f64,
}

impl LatLon {
    pub(crate) fn is_valid(self) -> bool {
        self.lat.abs() <= 90.0 && (-180.0..=360.0).contains(&self.lon)
    }
}

/// A grid's shape with a checked [`Placement`]. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Map {
    placement: Arc<Placement>,
    crs: Arc<Crs>,
    shape: Shape,
}

impl Map {
    /// Checks the placement, which must name a coordinate system.
    pub fn new(placement: &Placement, shape: Shape) -> Result<Self> {
        placement.check()?;
        let crs = Crs::new(&placement.crs)?;
        let map = Self { placement: placement.clone().into(), crs: crs.into(), shape };
        let [cols, rows] = map.extent();
        let refuse = |fault| Err(Error::invalid("placement", fault));
        if let Some(turn) = map.cols_in_turn() {
            // Some maps of the world repeat a column.
            if cols > turn + 2.0 {
                return refuse(format!(
                    "the map is {:?} degrees wide",
                    rounded(360.0 * cols / turn)
                ));
            }
            let middle = placement.point([cols / 2.0, rows / 2.0]);
            if map.crs.projection.inverse(middle).is_none_or(|[lon, _]| lon.abs() > 720.0) {
                let [x, y] = middle;
                return refuse(format!(
                    "the map's middle, at x {x:?} and y {y:?}, is off the Earth"
                ));
            }
        }
        Ok(map)
    }

    /// The grid's rows and columns.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Its coordinate system.
    pub fn crs(&self) -> &Crs {
        &self.crs
    }

    /// The cell that holds a place, or `None` off the map. A place on the line between two cells is
    /// in the lower or the right one, and the map's own edges are on it. This fails for numbers that
    /// are no latitude and longitude, and as [`Crs::check_datum`] does.
    pub fn cell_at(&self, place: LatLon) -> Result<Option<Position>> {
        self.crs.check_datum()?;
        let LatLon { lat, lon } = place;
        if !place.is_valid() {
            let rule = "lat must be from -90 to 90, and lon from -180 to 360";
            return Err(Error::invalid(
                "lat",
                format!("lat {lat:?}, lon {lon:?} is no place; {rule}"),
            ));
        }
        let Some(point) = self.crs.from_degrees([lon, lat]) else { return Ok(None) };
        let ([across, down], [cols, rows]) = (self.placement.offset(point), self.extent());
        let [left, top] = self.placement.offset([0.0, 0.0]).map(f64::abs);
        let along = |cells: f64, count: f64, origin: f64| {
            // A place on a line may have been rounded to either side of it.
            let slack = (8.0 * f64::EPSILON * (count + origin)).min(1e-3);
            let is_inside = (-slack..=count + slack).contains(&cells);
            is_inside.then(|| (cells + slack).min(count - 1.0) as usize)
        };
        let col = along(across, cols, left).or_else(|| {
            let turn = self.cols_in_turn()?;
            let across = across.rem_euclid(turn);
            // A header's rounding may leave a sliver between the edges of a map of the world.
            let is_round = cols > turn - 0.5;
            along(if is_round { across.min(cols) } else { across }, cols, left + turn)
                .or_else(|| along(across - turn, cols, left + turn))
        });
        Ok(along(down, rows, top).zip(col).map(|(row, col)| Position::new(row, col)))
    }

    /// The place at the centre of a cell. There is none off the Earth, or if [`Crs::check_datum`]
    /// fails.
    pub fn centre(&self, at: Position) -> Option<LatLon> {
        let point = self.placement.point([at.col as f64 + 0.5, at.row as f64 + 0.5]);
        let [lon, lat] = self.crs.to_degrees(point)?.map(rounded);
        Some(LatLon { lat, lon })
    }

    /// Its lengths on the ground, for the `map` of a solver's request. Measure a map once, and clone
    /// the result for each request.
    pub fn measure(&self, control: &Control) -> Result<ground::Map> {
        let own_size = self.crs.metres_per_unit().map(|metres| {
            let [width, height] = self.placement.sides().map(|side| side * metres);
            CellSize { width, height }
        });
        let map = self.clone();
        let locate = move |row, col| map.own_place([col + 0.5, row + 0.5]).map(|[x, y]| [y, x]);
        ground::Map::measure(self.shape, own_size, locate, control)
    }

    /// Whether its coordinate system and that of `other` put the grid in the same place, as two
    /// spellings of one system do.
    pub(crate) fn overlays(&self, other: &Self) -> bool {
        /// Spellings may differ by this much in their datum's shift.
        const SLACK_METRES: f64 = 25.0;
        let has_shifts = self.crs.check_datum().and(other.crs.check_datum()).is_ok();
        [[0.0, 0.0], [0.4, 0.4], [0.6, 0.7], [1.0, 1.0]].into_iter().all(|shares| {
            let offset = [0, 1].map(|axis| shares[axis] * self.extent()[axis]);
            let place = |map: &Self| match has_shifts {
                true => map.crs.to_wgs_84(map.own_place(offset)?),
                false => map.own_place(offset),
            };
            let slack = SLACK_METRES + self.cell_size().map_or(0.0, |[width, _]| width / 10.0);
            match [self, other].map(place) {
                [Some(mine), Some(theirs)] => metres_between(mine, theirs) < slack,
                [mine, theirs] => mine.is_none() && theirs.is_none(),
            }
        })
    }

    /// The width and height of the middle cell on the ground, in metres, if it is on the Earth.
    pub fn cell_size(&self) -> Option<[f64; 2]> {
        /// Of a cell, and so short that it is on the Earth if the middle is.
        const SHARE: f64 = 0.01;
        let [across, down] = self.extent().map(|side| side / 2.0);
        let middle = self.own_place([across, down])?;
        let side = |offset| Some(metres_between(middle, self.own_place(offset)?) / SHARE);
        Some([side([across + SHARE, down])?, side([across, down + SHARE])?])
    }

    /// West, south, east and north in degrees, as in GeoJSON: west is above east across the
    /// antimeridian. A map that shows the Earth's rim has the whole Earth's. There are none if
    /// [`Crs::check_datum`] fails.
    pub fn bbox(&self) -> Option<[f64; 4]> {
        self.crs.check_datum().ok()?;
        let [[west, east], [south, north]] = self.bounds().map(|range| range.map(rounded));
        let [west, east] = match east - west < 360.0 {
            true => [(west + 180.0).rem_euclid(360.0) - 180.0, wrapped(east)].map(rounded),
            false => [-180.0, 180.0],
        };
        Some([west, south, east, north])
    }

    /// The ranges of its longitudes, which may go on past 180, and of its latitudes.
    pub(super) fn bounds(&self) -> [[f64; 2]; 2] {
        const SAMPLES: usize = 64;
        const ALL: [[f64; 2]; 2] = [[-180.0, 180.0], [-90.0, 90.0]];
        let ([cols, rows], is_cylindrical) = (self.extent(), self.cols_in_turn().is_some());
        let corners = [[0.0, 0.0], [cols, 0.0], [cols, rows], [0.0, rows], [0.0, 0.0]];
        let mut ranges = [[f64::INFINITY, f64::NEG_INFINITY]; 2];
        let mut last_lon = None;
        for step in 0..4 * SAMPLES {
            let (side, share) = (step / SAMPLES, (step % SAMPLES) as f64 / SAMPLES as f64);
            let Some([mut lon, lat]) = self.place(between(corners[side], corners[side + 1], share))
            else {
                return ALL;
            };
            if let Some(last) = last_lon.filter(|_| !is_cylindrical) {
                lon = last + wrapped(lon - last);
            }
            last_lon = Some(lon);
            for (range, angle) in ranges.iter_mut().zip([lon, lat]) {
                *range = [range[0].min(angle), range[1].max(angle)];
            }
        }
        for (end, lat) in ALL[1].into_iter().enumerate().filter(|_| !is_cylindrical) {
            let pole = self.crs.from_degrees([0.0, lat]).map(|point| self.placement.offset(point));
            if pole.is_some_and(|[x, y]| (0.0..=cols).contains(&x) && (0.0..=rows).contains(&y)) {
                (ranges[0], ranges[1][end]) = (ALL[0], lat);
            }
        }
        ranges
    }

    /// The offset of the far corner.
    pub(super) fn extent(&self) -> [f64; 2] {
        [self.shape.cols() as f64, self.shape.rows() as f64]
    }

    /// How many columns go once round the Earth, if each lies along a meridian.
    pub(super) fn cols_in_turn(&self) -> Option<f64> {
        Some(self.crs.projection.turn()? / self.placement.cell_width)
    }

    /// Longitude and latitude on the map's own datum, which serve for lengths.
    pub(crate) fn own_place(&self, offset: [f64; 2]) -> Option<[f64; 2]> {
        self.crs.projection.inverse(self.placement.point(offset))
    }

    /// Where columns lie along meridians, longitudes go on past 180, and all beyond a pole is at it.
    pub(super) fn place(&self, offset: [f64; 2]) -> Option<[f64; 2]> {
        let at_pole = || {
            let middle = self.shape.rows() as f64 / 2.0;
            let [lon, _] = self.cols_in_turn().and(self.own_place([offset[0], middle]))?;
            Some([lon, 90_f64.copysign(middle - offset[1])])
        };
        self.crs.to_wgs_84(self.own_place(offset).or_else(at_pole)?)
    }

    /// The reverse of [`Self::place`], for a place on or near the map.
    pub(super) fn offset(&self, place: [f64; 2]) -> Option<[f64; 2]> {
        /// Some projections put a pole at infinity.
        const LAST_LATITUDE: f64 = 89.9999;
        let [lon, lat] = self.crs.to_own_datum(place)?;
        let forward = |lat| self.crs.projection.forward([lon, lat]);
        let point = forward(lat).or_else(|| forward(lat.clamp(-LAST_LATITUDE, LAST_LATITUDE)))?;
        Some(self.placement.offset(point)).filter(|offset| offset.iter().all(|it| it.is_finite()))
    }
}

fn metres_between(from: [f64; 2], to: [f64; 2]) -> f64 {
    Geodesic::wgs84().inverse(from[1], from[0], to[1], to[0])
}

/// The point that is a `share` of the way between two.
pub(super) fn between(from: [f64; 2], to: [f64; 2], share: f64) -> [f64; 2] {
    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]))
}

/// How far a `point` is from the segment between two others.
pub(super) fn off_chord(from: [f64; 2], to: [f64; 2], point: [f64; 2]) -> f64 {
    let [chord, way] = [to, point].map(|end| [end[0] - from[0], end[1] - from[1]]);
    let share = (chord[0] * way[0] + chord[1] * way[1]) / (chord[0].powi(2) + chord[1].powi(2));
    let nearest = between(from, to, if share > 0.0 { share.min(1.0) } else { 0.0 });
    (point[0] - nearest[0]).hypot(point[1] - nearest[1])
}

/// An angle to a tenth of a millimetre on the ground, so that it prints short, and the same on
/// every processor.
pub(super) fn rounded(degrees: f64) -> f64 {
    (degrees * 1e9).round() / 1e9 + 0.0
}
