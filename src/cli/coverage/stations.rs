//! Reads a table of stations, and finds the cell of each.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{flags::StationFlags, ground::Ground};
use crate::{
    cli::{console, input::Reader},
    formats::{
        Notes,
        raster::Raster,
        rounded,
        text::{
            self,
            points::{self, Axes, Columns, Point, Points},
        },
    },
    grid::Position,
};

pub(super) struct Station {
    pub(super) at: Position,
    /// Empty if it has none.
    pub(super) name: String,
}

/// The file that `--stations` names.
pub(super) struct StationTable<'a> {
    pub(super) path: &'a Path,
    pub(super) points: Points,
}

impl<'a> StationTable<'a> {
    /// Reads the table, if there is one. `ground` is `None` if it is yet to be laid.
    pub(super) fn read(
        flags: &'a StationFlags,
        ground: Option<&Ground>,
        reader: &Reader,
    ) -> Result<Option<Self>> {
        let Some(path) = &flags.stations else { return Ok(None) };
        let columns = Columns {
            preference: preferred_axes(ground.map(|ground| &ground.city)),
            headings: &flags.station_columns,
            name: flags.name_column.as_deref(),
        };
        let points = reader.open(path, |bytes, notes| {
            points::read(&text::decode(&bytes, notes)?, &columns, &reader.options, notes)
        })?;
        Ok(Some(Self { path, points }))
    }

    /// The stations in their cells, in the table's order.
    pub(super) fn place(self, ground: &Ground, skip_misplaced: bool) -> Result<Vec<Station>> {
        let Self { path, points } = self;
        console::about(path, |notes| {
            let cells = locate(&points, &ground.city, notes)?;
            let (mut stations, mut skipped) = (Vec::new(), Vec::new());
            for (point, cell) in points.list.into_iter().zip(cells) {
                let fault = match cell {
                    Some(at) if !ground.is_obstacle(at) => {
                        stations.push(Station { at, name: point.name });
                        continue;
                    }
                    Some(at) => format!("the station falls on an obstacle, at {at}"),
                    None => describe_outside(&point, points.axes, &ground.city),
                };
                let line = point.line;
                ensure!(
                    skip_misplaced,
                    "line {line}: {fault}; --skip-misplaced leaves such stations out"
                );
                skipped.push(line);
            }
            notes.skipped(&skipped, "off the grid or on an obstacle");
            Ok(stations)
        })
    }
}

/// The coordinates that suit a city, best first.
fn preferred_axes(city: Option<&Raster>) -> [Axes; 3] {
    const ON_THE_GLOBE: [Axes; 3] = [Axes::Degrees, Axes::Map, Axes::Cells];
    let Some(city) = city else { return ON_THE_GLOBE };
    match &city.georeference {
        None => [Axes::Cells, Axes::Map, Axes::Degrees],
        Some(place) if place.in_degrees(city.shape()) || place.crs.projection().is_ok() => {
            ON_THE_GLOBE
        }
        Some(_) => [Axes::Map, Axes::Cells, Axes::Degrees],
    }
}

/// The cell of each point, or `None` for one that is off the grid.
fn locate(points: &Points, city: &Raster, notes: &mut Notes) -> Result<Vec<Option<Position>>> {
    let shape = city.shape();
    let each = |cell: &dyn Fn([f64; 2]) -> Option<Position>| {
        points.list.iter().map(|point| cell(point.at)).collect()
    };
    Ok(match (points.axes, &city.georeference) {
        (Axes::Map, Some(place)) => each(&|point| place.locate(point, shape)),
        (Axes::Degrees, Some(place)) if place.in_degrees(shape) => {
            // A raster's longitudes may run from 0 or from -180.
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
            "latitude and longitude need a raster that has a place on the map, \
             or no raster and --cell-size"
        ),
        (axes, _) => {
            if axes == Axes::Map {
                notes.add(
                    "the grid has no coordinates, \
                     so x was taken as the column and y as the row, from the top",
                );
            }
            let cell = |[col, row]: [f64; 2]| {
                (col >= 0.0 && row >= 0.0).then(|| Position::new(row as usize, col as usize))
            };
            each(&|point| cell(point).filter(|&at| shape.contains(at)))
        }
    })
}

/// Says where a point that is off the grid lies, and where the grid does.
fn describe_outside(
    &Point { at: [across, down], .. }: &Point,
    axes: Axes,
    city: &Raster,
) -> String {
    let point = match axes {
        Axes::Cells => format!("row {down}, column {across}"),
        Axes::Map => format!("x {across}, y {down}"),
        Axes::Degrees => format!("latitude {down}, longitude {across}"),
    };
    match city.georeference.as_ref().filter(|_| axes != Axes::Cells) {
        Some(place) => {
            let [[left, top], [right, bottom]] =
                [place.corner, place.far_corner(city.shape())].map(|corner| corner.map(rounded));
            format!(
                "{point} is off the grid, \
                 which has x from {left} to {right} and y from {bottom} to {top}"
            )
        }
        None => {
            format!("{point} is off the grid, which has {} cells counted from 0", city.shape())
        }
    }
}
