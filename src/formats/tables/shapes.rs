//! Where a row is: at a point, in a shape, or nowhere. And shapes in well-known text and binary.

use std::{borrow::Cow, mem::take, slice, sync::OnceLock};

use geo::{
    Area, BoundingRect, Centroid, Coord, CoordsIter, Geometry, GeometryCollection, Intersects,
    LineString, MultiLineString, MultiPoint, MultiPolygon, Polygon, Winding,
};
use geozero::{
    GeomProcessor, GeozeroGeometry,
    error::{GeozeroError, Result},
    wkb::{Ewkb, Wkb},
    wkt::Wkt,
};

/// How deep collections may nest, since their readers recurse.
const MAX_DEPTH: usize = 16;
const IS_A_LINE: &str = "is a line, and not a point or an area";

#[derive(Debug)]
pub(super) enum Location {
    Point([f64; 2]),
    Shape(Box<Shape>),
    /// What follows "line 5" to say why.
    Missing(Box<Cow<'static, str>>),
}

impl Location {
    pub(super) fn missing(cause: impl Into<Cow<'static, str>>) -> Self {
        Self::Missing(Box::new(cause.into()))
    }

    pub(super) fn blank() -> Self {
        Self::missing("has no coordinates")
    }

    pub(super) fn points(&self) -> std::result::Result<&[[f64; 2]], &str> {
        match self {
            Self::Point(at) => Ok(slice::from_ref(at)),
            Self::Shape(shape) if !shape.points.is_empty() => Ok(&shape.points),
            Self::Shape(shape) => shape.inner_point().map(slice::from_ref).ok_or(IS_A_LINE),
            Self::Missing(cause) => Err(cause),
        }
    }

    pub(super) fn first(&self) -> Option<[f64; 2]> {
        self.find_map(Some)
    }

    /// The first thing that `test` finds among all of its vertices.
    pub(super) fn find_map<T>(&self, test: impl Fn([f64; 2]) -> Option<T>) -> Option<T> {
        match self {
            Self::Point(at) => test(*at),
            Self::Shape(shape) => {
                let lines = shape.lines.iter().flat_map(CoordsIter::coords_iter);
                let rings = shape.polygons.iter().flat_map(CoordsIter::coords_iter);
                shape
                    .points
                    .iter()
                    .copied()
                    .chain(lines.chain(rings).map(Into::into))
                    .find_map(test)
            }
            Self::Missing(_) => None,
        }
    }
}

/// Any geometry, as its parts.
#[derive(Debug, Default)]
pub(super) struct Shape {
    pub(super) points: Vec<[f64; 2]>,
    pub(super) lines: Vec<LineString>,
    pub(super) polygons: Vec<Polygon>,
    inner_point: OnceLock<Option<[f64; 2]>>,
}

impl From<Shape> for Location {
    fn from(shape: Shape) -> Self {
        match (&shape.points[..], shape.lines.is_empty() && shape.polygons.is_empty()) {
            ([], true) => Self::blank(),
            (&[at], true) => Self::Point(at),
            _ => Self::Shape(Box::new(shape)),
        }
    }
}

impl Shape {
    /// Esri's rings: an outer one runs clockwise, and a hole belongs to the smallest that holds it.
    pub(super) fn add_rings(&mut self, rings: Vec<LineString>) {
        let closed = rings.into_iter().map(|ring| Polygon::new(ring, Vec::new()));
        let (mut outers, holes): (Vec<_>, Vec<_>) = closed.partition(|it| it.exterior().is_cw());
        outers.sort_by_cached_key(|outer| outer.unsigned_area().to_bits());
        let bounds: Vec<_> = outers.iter().map(BoundingRect::bounding_rect).collect();
        let mut interiors = vec![Vec::new(); outers.len()];
        for hole in holes {
            let holds = |&outer: &usize| {
                hole.exterior().0.first().is_some_and(|vertex| {
                    bounds[outer].is_some_and(|bounds| bounds.intersects(vertex))
                        && outers[outer].intersects(vertex)
                })
            };
            match (0..outers.len()).find(holds) {
                Some(outer) => interiors[outer].push(hole.into_inner().0),
                // Some programs wind every ring the other way.
                None => self.polygons.push(hole),
            }
        }
        let join = |(outer, holes): (Polygon, _)| Polygon::new(outer.into_inner().0, holes);
        self.polygons.extend(outers.into_iter().zip(interiors).map(join));
    }

    pub(super) fn geometry(&self) -> Geometry {
        let points = MultiPoint::from(self.points.clone());
        let parts: [(usize, Geometry); 3] = [
            (self.points.len(), points.into()),
            (self.lines.len(), MultiLineString(self.lines.clone()).into()),
            (self.polygons.len(), MultiPolygon(self.polygons.clone()).into()),
        ];
        let parts = parts.into_iter().filter(|&(count, _)| count > 0).map(|(_, part)| part);
        match <[_; 1]>::try_from(parts.collect::<Vec<_>>()) {
            Ok([only]) => only,
            Err(parts) => Geometry::GeometryCollection(GeometryCollection(parts)),
        }
    }

    /// A point inside the largest part. OpenStreetMap gives a building as a closed line.
    fn inner_point(&self) -> Option<&[f64; 2]> {
        let find = || {
            let closed = self.lines.iter().filter(|line| line.is_closed());
            let outlines = closed.map(|line| Cow::Owned(Polygon::new(line.clone(), Vec::new())));
            let parts = self.polygons.iter().map(Cow::Borrowed).chain(outlines);
            inside(&*parts.max_by(|a, b| a.unsigned_area().total_cmp(&b.unsigned_area()))?)
        };
        self.inner_point.get_or_init(find).as_ref()
    }
}

/// The centroid, or if that is outside, the middle of the widest stretch at its height.
fn inside(polygon: &Polygon) -> Option<[f64; 2]> {
    let Coord { x, y } = polygon.centroid()?.0;
    let rings = polygon.interiors().iter().chain([polygon.exterior()]);
    let sides = rings.flat_map(LineString::lines).filter(|it| (it.start.y > y) != (it.end.y > y));
    let mut crossings: Vec<_> =
        sides.map(|side| side.start.x + (y - side.start.y) * side.dx() / side.dy()).collect();
    crossings.sort_by(f64::total_cmp);
    let stretches = crossings.as_chunks::<2>().0;
    let is_inside = stretches.iter().any(|&[left, right]| (left..=right).contains(&x));
    let widest = stretches.iter().max_by(|a, b| (a[1] - a[0]).total_cmp(&(b[1] - b[0])));
    Some([widest.filter(|_| !is_inside).map_or(x, |&[left, right]| left.midpoint(right)), y])
}

/// Gathers a [`Shape`]. Unlike geozero's own writer, it trusts no count that a file claims.
#[derive(Default)]
struct Gatherer {
    shape: Shape,
    vertices: Vec<Coord>,
    rings: Option<Vec<LineString>>,
    depth: usize,
}

impl GeomProcessor for Gatherer {
    fn xy(&mut self, x: f64, y: f64, _: usize) -> Result<()> {
        self.vertices.push(Coord { x, y });
        Ok(())
    }

    fn empty_point(&mut self, _: usize) -> Result<()> {
        Ok(())
    }

    fn point_end(&mut self, _: usize) -> Result<()> {
        self.shape.points.extend(self.vertices.drain(..).map(<[f64; 2]>::from));
        Ok(())
    }

    fn multipoint_end(&mut self, index: usize) -> Result<()> {
        self.point_end(index)
    }

    fn linestring_end(&mut self, _: bool, _: usize) -> Result<()> {
        let lines = self.rings.as_mut().unwrap_or(&mut self.shape.lines);
        lines.extend(Some(LineString(take(&mut self.vertices))).filter(|line| !line.0.is_empty()));
        Ok(())
    }

    fn polygon_begin(&mut self, _: bool, _: usize, _: usize) -> Result<()> {
        self.rings = Some(Vec::new());
        Ok(())
    }

    fn polygon_end(&mut self, _: bool, _: usize) -> Result<()> {
        let mut rings = self.rings.take().into_iter().flatten();
        self.shape.polygons.extend(rings.next().map(|outer| Polygon::new(outer, rings.collect())));
        Ok(())
    }

    fn curvepolygon_begin(&mut self, size: usize, index: usize) -> Result<()> {
        self.polygon_begin(true, size, index)
    }

    fn curvepolygon_end(&mut self, index: usize) -> Result<()> {
        self.polygon_end(true, index)
    }

    fn circularstring_begin(&mut self, _: usize, _: usize) -> Result<()> {
        Err(GeozeroError::GeometryFormat)
    }

    fn geometrycollection_begin(&mut self, _: usize, _: usize) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH { Err(GeozeroError::GeometryFormat) } else { Ok(()) }
    }

    fn geometrycollection_end(&mut self, _: usize) -> Result<()> {
        self.depth -= 1;
        Ok(())
    }
}

/// `None` if it is damaged, or has arcs.
pub(super) fn gather(geometry: &impl GeozeroGeometry) -> Option<Location> {
    let mut gatherer = Gatherer::default();
    geometry.process_geom(&mut gatherer).ok().map(|()| gatherer.shape.into())
}

/// The SRID and the location in a `field` of well-known text or hexadecimal binary.
pub(super) fn well_known(field: &str) -> Option<(Option<i64>, Location)> {
    from_hex(field).or_else(|| from_text(field))
}

/// An address may come before it, on lines of its own.
fn from_text(field: &str) -> Option<(Option<i64>, Location)> {
    let (srid, text) = match field.strip_prefix("SRID=").and_then(|rest| rest.split_once(';')) {
        Some((srid, text)) => (Some(srid.parse().ok()?), text),
        None => (None, field.lines().last()?),
    };
    let mut depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(byte == b'(')).saturating_sub(usize::from(byte == b')'));
        Some(*depth)
    });
    if depths.any(|depth| depth > MAX_DEPTH) || !text.starts_with(char::is_alphabetic) {
        return None;
    }
    // PostGIS and Esri write heights without saying so.
    let with_heights = || gather(&Wkt(text.replacen('(', " Z (", 1)));
    Some((srid, gather(&Wkt(text)).or_else(with_heights)?))
}

fn from_hex(field: &str) -> Option<(Option<i64>, Location)> {
    const HAS_SRID: u32 = 1 << 29;
    let digits = field.strip_prefix("\\x").or(field.strip_prefix("0x")).unwrap_or(field);
    let (pairs, []) = digits.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    let bytes: Vec<_> = pairs
        .iter()
        .map(|&[a, b]| Some((16 * digit(a)? + digit(b)?) as u8))
        .collect::<Option<_>>()?;
    let word = |at: usize| match (bytes.first()?, *bytes.get(at..)?.first_chunk()?) {
        (0, word) => Some(u32::from_be_bytes(word)),
        (1, word) => Some(u32::from_le_bytes(word)),
        _ => None,
    };
    // PostGIS keeps its flags in the type's highest bits.
    let (kind, is_long_enough) = (word(1)?, bytes.len() >= 21);
    let location = if kind >= HAS_SRID { gather(&Ewkb(&bytes)) } else { gather(&Wkb(&bytes)) };
    let srid = word(5).filter(|_| kind & HAS_SRID != 0);
    Some((srid.map(i64::from), location.filter(|_| is_long_enough)?))
}
