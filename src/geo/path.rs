//! From paths on the grid to paths in longitude and latitude.

use ::geo::{Coord, LineString, MultiLineString};
use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic};

use super::{
    crs::wrapped,
    geojson,
    map::{Map, between, off_chord, rounded},
    meter::Meter,
};
use crate::Result;

/// How far a path may stray, in cells.
const TOLERANCE: f64 = 0.02;
/// In degrees. Some programs take a segment of 180 or more the other way round the Earth.
pub(super) const WIDEST_SEGMENT: f64 = 90.0;
/// A cell's side that spans fewer degrees than this is straight enough.
const SHORT_SIDE: f64 = 1.0;
/// With the room that a vector leaves, and a copy.
const BYTES_PER_PLACE: usize = 3 * size_of::<Coord>();

/// A point of a path.
#[derive(Clone, Copy)]
struct Vertex {
    offset: [f64; 2],
    place: [f64; 2],
    /// It stands for a point off the Earth, and `place` is on the rim.
    is_on_rim: bool,
}

/// Follows a path on the grid. Its longitudes go on past 180, so that they never jump.
pub(super) struct Path<'a> {
    map: &'a Map,
    meter: &'a mut Meter,
    places: Vec<Coord>,
    last: Option<Vertex>,
    /// It has met a pole or the Earth's rim, where it may touch or cross itself.
    pub(super) is_singular: bool,
}

impl<'a> Path<'a> {
    pub(super) fn new(map: &'a Map, meter: &'a mut Meter) -> Self {
        Self { map, meter, places: Vec::new(), last: None, is_singular: false }
    }

    /// Goes on in a straight line to `offset`. A point off the Earth is moved to its rim, toward
    /// the point `inside`, or is left out if there is none.
    pub(super) fn go_to(&mut self, offset: [f64; 2], inside: Option<[f64; 2]>) -> Result<()> {
        match (self.last, self.vertex(offset, inside)) {
            (Some(from), Some(to)) => self.follow(from, to, inside),
            (None, Some(to)) => self.push(to),
            (_, None) => Ok(()),
        }
    }

    /// Whether it has begun, and its last point did not have to be moved.
    pub(super) fn is_at_its_point(&self) -> bool {
        self.last.is_some_and(|last| !last.is_on_rim)
    }

    pub(super) fn finish(self) -> LineString {
        LineString(self.places)
    }

    fn vertex(&mut self, offset: [f64; 2], inside: Option<[f64; 2]>) -> Option<Vertex> {
        const HALVINGS: usize = 40;
        if let Some(place) = self.place(offset) {
            self.is_singular |= place[1].abs() == 90.0 && self.map.cols_in_turn().is_none();
            return Some(Vertex { offset, place, is_on_rim: false });
        }
        self.is_singular = true;
        let (mut on, mut off, mut place) = (inside?, offset, self.place(inside?)?);
        for _ in 0..HALVINGS {
            let middle = between(on, off, 0.5);
            match self.place(middle) {
                Some(nearer) => (on, place) = (middle, nearer),
                None => off = middle,
            }
        }
        Some(Vertex { offset, place, is_on_rim: true })
    }

    /// A route's columns go on past a map's seam.
    fn place(&self, [across, down]: [f64; 2]) -> Option<[f64; 2]> {
        let cols = self.map.extent()[0];
        let is_past = !(0.0..=cols).contains(&across) && self.map.cols_in_turn().is_none();
        self.map.place([if is_past { across.rem_euclid(cols) } else { across }, down])
    }

    fn follow(&mut self, from: Vertex, to: Vertex, inside: Option<[f64; 2]>) -> Result<()> {
        let length = (0..2).map(|axis| (to.offset[axis] - from.offset[axis]).abs()).sum();
        if self.is_straight(from, to, length) {
            return self.push(to);
        }
        self.is_singular |= length <= 1.0;
        let Some(middle) = self.vertex(between(from.offset, to.offset, 0.5), inside) else {
            return self.push(to);
        };
        self.follow(from, middle, inside)?;
        self.follow(middle, to, inside)
    }

    /// Whether the straight line between two places stays near that on the grid, of this `length`.
    fn is_straight(&self, from: Vertex, to: Vertex, length: f64) -> bool {
        let east = self.eastward(from.place[0], to.place[0]);
        let span = east.abs().max((to.place[1] - from.place[1]).abs());
        if length < TOLERANCE / 16.0
            || (length <= 1.0 && span < SHORT_SIDE && from.is_on_rim == to.is_on_rim)
        {
            return true;
        }
        if east.abs() > WIDEST_SEGMENT || from.is_on_rim || to.is_on_rim {
            // Both may be on one side of a map of the world, along a meridian.
            return from.is_on_rim && to.is_on_rim && (to.place[0] - from.place[0]).abs() < 1e-6;
        }
        let middle = [from.place[0] + east / 2.0, (from.place[1] + to.place[1]) / 2.0];
        self.map.offset(middle).is_none_or(|[across, down]| {
            let cols = self.map.extent()[0];
            let turns = ((across - (from.offset[0] + to.offset[0]) / 2.0) / cols).round();
            off_chord(from.offset, to.offset, [across - turns * cols, down]) <= TOLERANCE
        })
    }

    fn eastward(&self, from: f64, to: f64) -> f64 {
        if self.map.cols_in_turn().is_some() { to - from } else { wrapped(to - from) }
    }

    fn push(&mut self, vertex: Vertex) -> Result<()> {
        self.meter.take(BYTES_PER_PLACE)?;
        let [lon, lat] = vertex.place;
        let turns = |last: &Coord| ((last.x + self.eastward(last.x, lon) - lon) / 360.0).round();
        let lon = lon + 360.0 * self.places.last().map_or(0.0, turns);
        self.places.push(Coord { x: rounded(lon), y: rounded(lat) });
        self.last = Some(vertex);
        Ok(())
    }
}

impl Map {
    /// The GeoJSON line through `points`, cut at the antimeridian. Each is a row and a column, with cells'
    /// centres at whole numbers. They are joined by geodesics, or else straight on the grid.
    pub(crate) fn line(
        &self,
        points: &[[f64; 2]],
        is_geodesic: bool,
        meter: &mut Meter,
    ) -> Result<Option<String>> {
        let mut path = Path::new(self, meter);
        for &[row, col] in points {
            let offset = [col + 0.5, row + 0.5];
            match (path.last, path.vertex(offset, None)) {
                (Some(from), Some(to)) if is_geodesic => path.follow_geodesic(from, to)?,
                _ => path.go_to(offset, None)?,
            }
        }
        let lines = cut_at_antimeridian(&path.places);
        geojson::of_lines(&lines, meter)
    }
}

impl Path<'_> {
    fn follow_geodesic(&mut self, from: Vertex, to: Vertex) -> Result<()> {
        /// In metres. Below 80 degrees, such a piece strays by less than a five-hundredth of itself.
        const PIECE: f64 = 10e3;
        let (earth, [lon, lat]) = (Geodesic::wgs84(), from.place);
        let (length, azimuth, _, _): (f64, f64, f64, f64) =
            earth.inverse(lat, lon, to.place[1], to.place[0]);
        let pieces = (length / PIECE).ceil();
        let along = (1..pieces as usize).map(|piece| {
            let (lat, lon) = earth.direct(lat, lon, azimuth, length * piece as f64 / pieces);
            [lon, lat]
        });
        for [lon, lat] in along.chain([to.place]) {
            let lon = self.places.last().map_or(lon, |last| last.x + wrapped(lon - last.x));
            self.push(Vertex { place: [lon, lat], ..to })?;
        }
        Ok(())
    }
}

/// A line of one place becomes that place twice, since GeoJSON wants two.
fn cut_at_antimeridian(places: &[Coord]) -> MultiLineString {
    let turn_of = |lon: f64| ((lon + 180.0) / 360.0).floor();
    let (mut lines, mut last_turn) = (Vec::<LineString>::new(), None);
    let mut add = |from: Coord, to: Coord| {
        let turn = turn_of((from.x + to.x) / 2.0);
        let [from, to] = [from, to].map(|at| Coord { x: rounded(at.x - 360.0 * turn), ..at });
        match (last_turn.replace(turn) == Some(turn), lines.last_mut()) {
            (true, Some(line)) => line.0.push(to),
            _ => lines.push(LineString(vec![from, to])),
        }
    };
    if let [only] = places {
        add(*only, *only);
    }
    for pair in places.windows(2) {
        let (from, to) = (pair[0], pair[1]);
        let x = 360.0 * turn_of(from.x.max(to.x)) - 180.0;
        if from.x.min(to.x) < x && x < from.x.max(to.x) {
            let y = rounded(from.y + (x - from.x) / (to.x - from.x) * (to.y - from.y));
            add(from, Coord { x, y });
            add(Coord { x, y }, to);
        } else {
            add(from, to);
        }
    }
    MultiLineString(lines)
}
