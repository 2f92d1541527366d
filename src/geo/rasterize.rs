//! From shapes to the cells that they take.
//!
//! A segment of GeoJSON is straight in longitude and latitude, and so is a curve on most maps. It
//! is cut to a box round the map, since a projection may mean nothing far away, and then halved
//! until its pieces are straight on the grid. Outside the box, a polygon's edge is pressed onto the
//! box's sides, which keeps what is inside it.

use ::geo::{BoundingRect, CoordsIter, Geometry, LineString, Polygon, Rect};

use super::{
    geojson::{self, invalid},
    map::{LatLon, Map, between, off_chord},
    meter::Meter,
    runs::Run,
    scan::Scan,
};
use crate::{
    Error, Result,
    solver::{Control, Limit},
};

const MOST_GEOJSON_BYTES: u64 = 64 << 20;
/// How far from a curve its pieces may be, in cells.
const TOLERANCE: f64 = 1e-4;
/// A longer piece, in degrees, could bend one way and then the other.
const LONGEST_PIECE: f64 = 1.0;
const MOST_HALVINGS: u32 = 32;

impl Map {
    /// The cells of a GeoJSON geometry, feature or collection, in order. A shape takes each cell
    /// that it has a point inside, and each cell of a line shares a side with the one before.
    pub fn cells_of(&self, geojson: &str, control: &Control) -> Result<Vec<Run>> {
        Rasterizer::new(self, control)?.geojson(geojson)
    }
}

/// What a segment is part of.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Line,
    Ring,
    /// A ring, where it has been pressed onto the box.
    PressedRing,
}

/// A place with its offset.
#[derive(Clone, Copy)]
struct End {
    place: [f64; 2],
    offset: [f64; 2],
}

/// Finds the cells of one request's shapes, which share the limits.
pub(crate) struct Rasterizer<'a> {
    map: &'a Map,
    /// The ranges of longitude and of latitude that hold the map.
    bounds: [[f64; 2]; 2],
    scan: Scan,
    /// Of all the GeoJSON so far, and of the longest.
    bytes: u64,
    longest: usize,
}

impl<'a> Rasterizer<'a> {
    pub(crate) fn new(map: &'a Map, control: &Control) -> Result<Self> {
        map.crs().check_datum()?;
        // The map's bounds are from samples.
        let [mut lons, lats] = map.bounds().map(|[low, high]| {
            let margin = (high - low) / 16.0;
            [low - margin, high + margin]
        });
        if map.cols_in_turn().is_none() {
            // The projection may be cut opposite its central meridian.
            let [west, east] = [-180.0, 180.0].map(|half| map.crs().meridian + half);
            let turns = 360.0 * ((lons[0] - west) / 360.0).floor();
            lons = if lons[1] - turns < east { lons.map(|lon| lon - turns) } else { [west, east] };
        }
        let bounds = [lons, lats.map(|lat| lat.clamp(-90.0, 90.0))];
        let scan = Scan::new(map.shape(), Meter::new(control));
        Ok(Self { map, bounds, scan, bytes: 0, longest: 0 })
    }

    /// See [`Map::cells_of`].
    pub(crate) fn geojson(&mut self, text: &str) -> Result<Vec<Run>> {
        self.bytes += text.len() as u64;
        if self.bytes > MOST_GEOJSON_BYTES {
            let (asked, allowed) = (self.bytes, MOST_GEOJSON_BYTES);
            return Err(Error::TooLarge { limit: Limit::GeoJsonBytes, asked, allowed });
        }
        // What reading one text takes is free again for the next.
        let bytes = geojson::memory(text);
        self.scan.meter.take(bytes.saturating_sub(self.longest))?;
        self.longest = self.longest.max(bytes);
        geojson::read(text, &mut |geometry| self.add(&geometry))?;
        Ok(self.scan.finish())
    }

    fn add(&mut self, geometry: &Geometry) -> Result<()> {
        let is_place = |lon: f64, lat: f64| lon.abs() <= 360.0 && lat.abs() <= 90.0;
        if let Some(at) = geometry.coords_iter().find(|at| !is_place(at.x, at.y)) {
            return Err(invalid(format!("[{:?}, {:?}] is no longitude and latitude", at.x, at.y)));
        }
        match geometry {
            Geometry::LineString(line) => self.line(line),
            Geometry::MultiLineString(lines) => lines.iter().try_for_each(|line| self.line(line)),
            Geometry::Polygon(polygon) => self.polygon(polygon),
            Geometry::MultiPolygon(all) => all.iter().try_for_each(|polygon| self.polygon(polygon)),
            points => points.coords_iter().try_for_each(|at| {
                let lon = if at.x < -180.0 { at.x + 360.0 } else { at.x };
                let cell = self.map.cell_at(LatLon { lat: at.y, lon })?;
                cell.map_or(Ok(()), |cell| self.scan.cell(cell.row, cell.col))
            }),
        }
    }

    fn line(&mut self, line: &LineString) -> Result<()> {
        if line.0.len() == 1 {
            return Err(invalid("a line has only one position"));
        }
        self.shifts(line.bounding_rect()).try_for_each(|shift| self.path(line, shift, Part::Line))
    }

    fn polygon(&mut self, polygon: &Polygon) -> Result<()> {
        for shift in self.shifts(polygon.bounding_rect()) {
            for ring in [polygon.exterior()].into_iter().chain(polygon.interiors()) {
                self.path(ring, shift, Part::Ring)?;
            }
            self.scan.fill();
        }
        Ok(())
    }

    /// The whole turns round the Earth, in degrees, that bring a shape's `extent` into the box.
    fn shifts(&self, extent: Option<Rect>) -> impl Iterator<Item = f64> + use<> {
        let [[west, east], [south, north]] = self.bounds;
        (-3..=3).map(|turns| 360.0 * f64::from(turns)).filter(move |shift| {
            extent.is_some_and(|extent| {
                let (low, high) = (extent.min(), extent.max());
                let is_inside = low.x + shift >= west && high.x + shift <= east;
                let overlaps = low.x + shift < east && high.x + shift > west;
                (is_inside || overlaps) && low.y <= north && high.y >= south
            })
        })
    }

    /// Cuts each segment where it passes the line of one of the box's sides.
    fn path(&mut self, path: &LineString, shift: f64, part: Part) -> Result<()> {
        let mut last: Option<End> = None;
        for segment in path.lines() {
            let [from, to] = [segment.start, segment.end].map(|at| [at.x + shift, at.y]);
            let share = |(axis, end): (usize, usize)| {
                let share = (self.bounds[axis][end] - from[axis]) / (to[axis] - from[axis]);
                if share > 0.0 && share < 1.0 { share } else { 1.0 }
            };
            let mut cuts = [(0, 0), (0, 1), (1, 0), (1, 1)].map(share);
            cuts.sort_by(f64::total_cmp);
            let mut start = last.map_or_else(|| self.end(from), Ok)?;
            let mut done = 0.0;
            for cut in cuts.into_iter().chain([1.0]) {
                if cut == done {
                    continue;
                }
                let end = self.end(if cut == 1.0 { to } else { between(from, to, cut) })?;
                let middle = between(from, to, (done + cut) / 2.0);
                match part {
                    _ if self.pressed(middle) == middle => self.curve(start, end, part, 0)?,
                    Part::Line => {}
                    _ => self.curve(start, end, Part::PressedRing, 0)?,
                }
                (start, done) = (end, cut);
            }
            last = Some(start);
        }
        Ok(())
    }

    /// The nearest place in the box.
    fn pressed(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| place[axis].max(self.bounds[axis][0]).min(self.bounds[axis][1]))
    }

    fn end(&mut self, place: [f64; 2]) -> Result<End> {
        /// In degrees. It keeps a place on its own side of a projection's cut.
        const INSET: f64 = 1e-10;
        self.scan.step()?;
        let (place @ [lon, lat], [west, east]) = (self.pressed(place), self.bounds[0]);
        let offset = self.map.offset([lon.max(west + INSET).min(east - INSET), lat]);
        let beyond = || invalid(format!("the map's projection does not reach [{lon:?}, {lat:?}]"));
        Ok(End { place, offset: offset.ok_or_else(beyond)? })
    }

    fn curve(&mut self, from: End, to: End, part: Part, halvings: u32) -> Result<()> {
        if !self.map.crs().keeps_lines_straight() && halvings < MOST_HALVINGS {
            let middle = self.end(between(from.place, to.place, 0.5))?;
            // Away from the grid, a piece need only stay off it.
            let gap = |axis: usize| {
                let (a, b) = (from.offset[axis], to.offset[axis]);
                (-a.max(b)).max(a.min(b) - self.map.extent()[axis])
            };
            let tolerance = TOLERANCE.max(gap(0).max(gap(1)) / 4.0);
            let is_long =
                (0..2).any(|axis| (to.place[axis] - from.place[axis]).abs() > LONGEST_PIECE);
            if is_long || off_chord(from.offset, to.offset, middle.offset) > tolerance {
                self.curve(from, middle, part, halvings + 1)?;
                return self.curve(middle, to, part, halvings + 1);
            }
        }
        match part {
            Part::Line => return self.scan.line(from.offset, to.offset),
            Part::Ring => self.scan.edge(from.offset, to.offset)?,
            Part::PressedRing => {}
        }
        self.scan.bound(from.offset, to.offset)
    }
}
