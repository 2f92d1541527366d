//! Cuts polygons to the range of longitudes, with the poles as its upper and lower sides.
//!
//! A ring's longitudes go on past 180, so one that goes round a pole ends a turn from where it began.
//! Each ring is repeated every 360 degrees, one round a pole is closed along the North Pole, and a
//! polygon overlay finds what they enclose by the even-odd rule.

use ::geo::{BooleanOps, BoundingRect, Coord, LineString, MultiPolygon, Polygon, Rect};

use super::{map::rounded, meter::Meter, path::WIDEST_SEGMENT};
use crate::{Error, Result, solver::Limit};

/// The overlay cannot be stopped, and takes a few seconds for this many.
const MOST_CORNERS: u64 = 1 << 22;
const BYTES_PER_CORNER: usize = 400;
/// A segment that enters the range has no end farther east or west than this.
const FAR_EAST: f64 = 180.0 + WIDEST_SEGMENT;

/// What `rings` enclose. A ring on a sphere has two sides, so give a place that is `inside` if any
/// may go round a pole.
pub(super) fn cut(
    rings: impl Iterator<Item = LineString>,
    inside: Option<Coord>,
    meter: &mut Meter,
) -> Result<MultiPolygon> {
    let (mut copies, mut corners) = (Vec::new(), 0);
    for ring in rings {
        let Some(extent) = ring.bounding_rect() else { continue };
        let turns = ((ring.0[ring.0.len() - 1].x - ring.0[0].x) / 360.0).round();
        // Those round a pole are joined into one, which must begin and end outside the range.
        let reach = if turns == 0.0 { 180.0 } else { FAR_EAST + 360.0 };
        let first = ((-reach - extent.max().x) / 360.0).ceil() as i32;
        let shifts = first..=((reach - extent.min().x) / 360.0).floor() as i32;
        let copy = |shift: i32| {
            let shift = 360.0 * f64::from(shift);
            ring.0.iter().map(move |at| Coord { x: rounded(at.x + shift), y: at.y })
        };
        let count = ring.0.len() * if turns == 0.0 { shifts.clone().count() } else { 2 };
        corners += count as u64;
        if corners > MOST_CORNERS {
            let (asked, allowed) = (corners, MOST_CORNERS);
            return Err(Error::TooLarge { limit: Limit::CutCorners, asked, allowed });
        }
        meter.take(count * BYTES_PER_CORNER)?;
        let pole = |x: f64| Coord { x, y: 90.0 };
        let [west, east] = [pole(-FAR_EAST), pole(FAR_EAST)];
        match turns {
            0.0 => copies.extend(shifts.map(|shift| trimmed(copy(shift)))),
            0.0.. => copies.push(trimmed(shifts.flat_map(copy).chain([east, west]))),
            _ => copies.push(trimmed(shifts.rev().flat_map(copy).chain([west, east]))),
        }
    }
    // The overlay rounds to a lattice about the middle of all that it is given. With a frame that
    // holds it all, that lattice has the antimeridian and the poles on it.
    let frame = Rect::new((-FAR_EAST, -90.0), (FAR_EAST, 90.0)).to_polygon();
    let is_reversed = inside.is_some_and(|place| !encloses(&copies, place));
    copies.extend(std::iter::repeat_n(frame, if is_reversed { 1 } else { 2 }));
    let range = Rect::new((-180.0, -90.0), (180.0, 90.0)).to_polygon();
    Ok(MultiPolygon(copies).intersection(&range))
}

/// A ring, with all that is far outside the range drawn straight.
fn trimmed(places: impl Iterator<Item = Coord>) -> Polygon {
    let mut kept: Vec<Coord> = Vec::new();
    for at in places {
        let x = at.x.clamp(-FAR_EAST, FAR_EAST);
        if x.abs() == FAR_EAST && matches!(kept[..], [.., a, b] if a.x == x && b.x == x) {
            kept.pop();
        }
        kept.push(Coord { x, y: at.y });
    }
    Polygon::new(LineString(kept), Vec::new())
}

/// By the even-odd rule.
fn encloses(rings: &[Polygon], place: Coord) -> bool {
    let segments = rings.iter().flat_map(|ring| ring.exterior().lines());
    let crossings = segments.filter(|it| {
        (it.start.y > place.y) != (it.end.y > place.y)
            && place.x < it.start.x + (place.y - it.start.y) / it.dy() * it.dx()
    });
    crossings.count() % 2 == 1
}
