//! The cells of polygons: zones, a study area, and people who are counted by the district.

use std::{collections::BTreeMap, path::Path};

use anyhow::{Context, Result, bail, ensure};
use geo::{Area, Coord, Densify, Euclidean, Geometry, MapCoords, MultiPolygon};

use super::{base::Base, coordinates::Coordinates, strays::nearest_turn};
use crate::{
    cli::console,
    formats::{Notes, counted, georeference::Georeference, memory, raster::Raster, tables::Places},
    geo::{Placement, Run, centres_in},
    grid::{Grid, Position},
};

/// The contract's zone of a cell that is in none.
pub(in crate::cli) const NO_ZONE: i32 = -1;

/// A table's polygons on the base.
pub(in crate::cli) struct Areas<'a> {
    places: &'a Places,
    base: &'a Base,
    place: &'a Georeference,
    coordinates: Coordinates<'a>,
}

impl<'a> Areas<'a> {
    pub(in crate::cli) fn new(
        places: &'a Places,
        base: &'a Base,
        notes: &mut Notes,
    ) -> Result<Self> {
        let place = base.georeference.as_ref().filter(|place| place.step[1] < 0.0);
        let place = place.context("polygons need a raster with coordinates")?;
        Ok(Self { places, base, place, coordinates: Coordinates::of(places, base, notes)? })
    }

    /// The cells whose centres are in a row's polygons, and the share of those that is on the grid.
    /// `None` if it has none.
    pub(in crate::cli) fn cells(&self, index: usize) -> Result<Option<(Vec<Run>, f64)>> {
        let mut polygons = MultiPolygon::empty();
        self.places.shape(index).into_iter().for_each(|shape| add_polygons(shape, &mut polygons));
        if polygons.0.is_empty() {
            return Ok(None);
        }
        let (Georeference { corner, step, .. }, shape) = (self.place, self.base.shape);
        if let Coordinates::Other(system, map) = &self.coordinates {
            let middle = self.place.point(0.0, shape.cols() as f64 / 2.0)[0];
            let convert =
                |at: Coord| system.convert(map.crs(), at.into()).map(Coord::from).ok_or(());
            let on_map = polygons.iter().filter_map(|polygon| {
                // What the projection does not reach is not on the map.
                let polygon = Euclidean
                    .densify(polygon, piece_length(system))
                    .try_map_coords(convert)
                    .ok()?;
                let first = polygon.exterior().0.first()?.x;
                let turn = if map.crs().is_geographic() {
                    nearest_turn(first, middle) - first
                } else {
                    0.0
                };
                Some(polygon.map_coords(|at| Coord { x: at.x + turn, ..at }))
            });
            polygons = on_map.collect();
        }
        let runs = centres_in(&Placement::new("", *corner, step.map(f64::abs)), shape, &polygons)?;
        let covered = runs.iter().map(|run| run.cols.len()).sum::<usize>() as f64;
        let mut corners = polygons.iter().flat_map(|polygon| polygon.exterior());
        let share = match corners.all(|&at| self.place.locate(at.into(), shape).is_some()) {
            true => 1.0,
            false => (covered * (step[0] * step[1]).abs() / polygons.unsigned_area()).min(1.0),
        };
        Ok(Some((runs, share)))
    }

    /// Each cell's number, by `number_of` its row, or else [`NO_ZONE`]; and how many cells two rows
    /// with different numbers have both. The first keeps those.
    fn paint(&self, number_of: impl Fn(usize) -> i32) -> Result<(Vec<i32>, usize)> {
        let shape = self.base.shape;
        let (mut cells, mut shared) = (memory::zeroed::<i32>(shape.cells())?, 0);
        cells.fill(NO_ZONE);
        for index in 0..self.places.len() {
            let Some((runs, _)) = self.cells(index)? else {
                bail!("{} is not a polygon", self.places.cite(index));
            };
            let number = number_of(index);
            for Run { row, cols } in runs {
                for cell in &mut cells[shape.index(Position::new(row, 0))..][cols] {
                    shared += usize::from(![NO_ZONE, number].contains(cell));
                    *cell = if *cell == NO_ZONE { number } else { *cell };
                }
            }
        }
        let grid = console::name(&self.base.path);
        ensure!(cells.iter().any(|&cell| cell != NO_ZONE), "its polygons hold no cell of {grid}");
        Ok((cells, shared))
    }
}

/// So short a piece of a segment is straight in any other system too.
pub(super) fn piece_length(system: &crate::geo::Crs) -> f64 {
    system.metres_per_unit().map_or(0.02, |metres| 2000.0 / metres)
}

fn add_polygons(shape: Geometry, all: &mut MultiPolygon) {
    match shape {
        Geometry::Polygon(polygon) => all.0.push(polygon),
        Geometry::MultiPolygon(polygons) => all.0.extend(polygons),
        Geometry::GeometryCollection(shapes) => {
            shapes.into_iter().for_each(|it| add_polygons(it, all))
        }
        _ => {}
    }
}

/// 1 in the cells of any of the polygons, and 0 elsewhere.
pub(in crate::cli) fn inside(path: &Path, places: &Places, base: &Base) -> Result<Vec<u8>> {
    console::about(path, |notes| {
        let (cells, _) = Areas::new(places, base, notes)?.paint(|_| 1)?;
        Ok(cells.into_iter().map(|cell| u8::from(cell == 1)).collect())
    })
}

/// Each cell's zone, and the zones' names. Rows with one value in the `column` are one zone.
pub(in crate::cli) fn zones(
    (path, places): (&Path, &Places),
    column: Option<&str>,
    base: &Base,
) -> Result<(Grid, BTreeMap<i64, String>)> {
    console::about(path, |notes| {
        let (numbers, name) = number_zones(places, column)?;
        let (cells, shared) = Areas::new(places, base, notes)?.paint(|index| numbers[index])?;
        // Neighbours that were drawn apart overlap in slivers.
        ensure!(
            100 * shared <= cells.iter().filter(|&&cell| cell != NO_ZONE).count(),
            "its polygons overlap in {}; pick those of one level with --zones-where",
            counted(shared, "cell")
        );
        let named =
            |index: usize| Some((numbers[index].into(), places.text(index, name?).to_owned()));
        let names = (0..places.len()).rev().filter_map(named).collect();
        Ok((Raster::new(base.shape, cells)?.grid, names))
    })
}

/// Each row's zone, and the column of their names. Without numbers of their own, they count from 1.
fn number_zones(places: &Places, column: Option<&str>) -> Result<(Vec<i32>, Option<usize>)> {
    let own = |column| -> Option<Vec<i32>> {
        let whole = |it: Option<f64>| it.filter(|&it| it >= 0.0 && it == f64::from(it as i32));
        places.numbers(column).ok()?.into_iter().map(|it| whole(it).map(|it| it as i32)).collect()
    };
    let asked = column.map(|heading| places.column(heading)).transpose()?;
    let column = asked.or(places.column("zone").ok());
    if let Some(numbers) = column.or(places.id_column()).and_then(own) {
        let name = places.name_column().filter(|&name| own(name).is_none());
        return Ok((numbers, name));
    }
    let Some(column) = column else {
        return Ok(((1..=places.len() as i32).collect(), places.name_column()));
    };
    let mut known = BTreeMap::new();
    let number = |index| {
        let next = known.len() as i32 + 1;
        *known.entry(places.text(index, column)).or_insert(next)
    };
    Ok(((0..places.len()).map(number).collect(), Some(column)))
}
