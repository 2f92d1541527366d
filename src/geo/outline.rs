//! From cells to their outline in longitude and latitude, as RFC 7946 wants it.
//!
//! The rings round the cells are taken to the Earth one by one. That is all, unless they cross the
//! antimeridian or meet a pole or the Earth's rim.

use ::geo::{BoundingRect, Coord, LineString, MultiPolygon, Polygon, Winding};

use super::{
    antimeridian,
    crs::wrapped,
    geojson,
    map::{Map, rounded},
    meter::Meter,
    path::Path,
    rings::{self, Ring},
    runs::{self, Run},
};
use crate::{Error, Result, solver::Control};

impl Map {
    /// The outline of some cells as a GeoJSON MultiPolygon, or `None` if there are none. It is
    /// valid, is cut at the antimeridian, and holds the centres of those cells and of no others.
    pub fn outline(&self, cells: Vec<Run>, control: &Control) -> Result<Option<String>> {
        self.crs().check_datum()?;
        let shape = self.shape();
        match cells.iter().find(|run| run.row >= shape.rows() || run.cols.end > shape.cols()) {
            Some(run) => {
                Err(Error::invalid("cells", format!("{run:?} is outside the {shape} map")))
            }
            None => self.polygons(cells, &mut Meter::new(control)),
        }
    }

    /// As [`Self::outline`], for cells that are on the grid.
    pub(crate) fn polygons(
        &self,
        mut cells: Vec<Run>,
        meter: &mut Meter,
    ) -> Result<Option<String>> {
        runs::merge(&mut cells);
        meter.take(cells.len() * rings::BYTES_PER_RUN)?;
        let mut is_singular = false;
        let mut to_earth = |rings: Vec<Ring>| -> Result<Vec<_>> {
            rings.iter().map(|ring| self.ring(ring, &mut is_singular, meter)).collect()
        };
        let polygons: Vec<_> =
            rings::trace(&cells).into_iter().map(&mut to_earth).collect::<Result<_>>()?;
        let extents = polygons.iter().flatten().filter_map(LineString::bounding_rect);
        let [west, east] = extents.fold([f64::INFINITY, f64::NEG_INFINITY], |[west, east], it| {
            [west.min(it.min().x), east.max(it.max().x)]
        });
        let shift = 360.0 * ((west + 180.0) / 360.0).floor();
        let mut polygons = if is_singular || east - shift > 180.0 {
            antimeridian::cut(polygons.into_iter().flatten(), self.place_inside(&cells), meter)?
        } else {
            let polygon = |mut rings: Vec<LineString>| {
                rings
                    .iter_mut()
                    .flat_map(LineString::coords_mut)
                    .for_each(|at| at.x = rounded(at.x - shift));
                Polygon::new(rings.remove(0), rings)
            };
            MultiPolygon(polygons.into_iter().map(polygon).collect())
        };
        for polygon in &mut polygons {
            polygon.exterior_mut(Winding::make_ccw_winding);
            polygon.interiors_mut(|holes| holes.iter_mut().for_each(Winding::make_cw_winding));
        }
        geojson::of_polygons(&polygons, meter)
    }

    /// A place in one of the `cells`, if a ring round them may go round a pole.
    fn place_inside(&self, cells: &[Run]) -> Option<Coord> {
        // A cell's centre may be a pole, and its other parts may be off the Earth.
        let near_middle = |run: &Run| {
            let col = run.cols.start.midpoint(run.cols.end - 1);
            self.place([col as f64 + 0.6, run.row as f64 + 0.55])
        };
        let longest = cells.iter().max_by_key(|run| run.cols.len());
        let [lon, lat] = longest.into_iter().chain(cells).find_map(near_middle)?;
        self.cols_in_turn().is_none().then(|| Coord { x: wrapped(lon), y: lat })
    }

    fn ring(&self, ring: &Ring, is_singular: &mut bool, meter: &mut Meter) -> Result<LineString> {
        let mut path = Path::new(self, meter);
        let corners = ring.iter().chain(ring.first()).map(|corner| corner.map(f64::from));
        if let Some(turn) = self.cols_in_turn() {
            // A map that goes more than once round the Earth would cover some of it twice.
            let turn = if turn < self.extent()[0] - 1e-9 { turn } else { f64::INFINITY };
            for [across, down] in corners {
                *is_singular |= across > turn;
                path.go_to([across.min(turn), down], None)?;
            }
        } else {
            // With a place at every cell's corner, neighbouring outlines meet exactly.
            for (mut at, end) in corners.clone().zip(corners.skip(1)) {
                let step = [0, 1].map(|axis| (end[axis] - at[axis]).clamp(-1.0, 1.0));
                while at != end {
                    let inside =
                        [at[0] + (step[0] + step[1]) / 2.0, at[1] + (step[1] - step[0]) / 2.0];
                    if !path.is_at_its_point() {
                        path.go_to(at, Some(inside))?;
                    }
                    at = [at[0] + step[0], at[1] + step[1]];
                    path.go_to(at, Some(inside))?;
                }
            }
        }
        *is_singular |= path.is_singular;
        let ring = path.finish();
        // One that goes round a pole ends a turn from where it began.
        *is_singular |= !ring.is_closed();
        Ok(ring)
    }
}
