//! Gathers a city, its costs and its stations from the files that the flags name.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::{
    Flags,
    city::{self, EMPTY, OBSTACLE},
    flags::Metric,
    stations,
};
use crate::{
    api::v1,
    cli::{
        console::noting,
        input::{self, Reader},
    },
    formats::{
        Notes,
        crs::Crs,
        georeference::{Georeference, Scale},
        raster::{Raster, cells_of},
        read::ReadOptions,
        text::{
            self,
            points::{self, Columns, Points},
        },
    },
    grid::{Cells, Grid, Position, Shape},
};

pub(super) struct Station {
    pub(super) at: Position,
    /// Empty if it has none.
    pub(super) name: String,
}

pub(super) struct Problem {
    /// In the legend's values, with the place and the nodata value of the files it came from.
    pub(super) city: Raster,
    costs: Option<Grid>,
    /// Those that are not in `city`, in the order of their numbers.
    pub(super) stations: Vec<Station>,
    /// `None` if distances are counted in cells.
    pub(super) scale: Option<Scale>,
    /// The first cell and the size of the part that is reported.
    pub(super) origin: Position,
    pub(super) shape: Shape,
}

impl Problem {
    pub(super) fn load(flags: &Flags) -> Result<Self> {
        let outputs = [
            &flags.output,
            &flags.picture,
            &flags.nearest_file,
            &flags.nearest_picture,
            &flags.loads_file,
        ];
        let reader = Reader::new(&flags.input, &outputs);
        let (city, costs) = read_ground(flags, &reader)?;
        let points = flags
            .stations
            .as_deref()
            .map(|path| read_points(path, city.as_ref(), flags, &reader))
            .transpose()?;
        let table = flags.stations.as_deref().map(input::name).unwrap_or_default();

        let is_laid = city.is_none();
        let city = match (city, &points, flags.cell_size) {
            (Some(city), ..) => city,
            (None, Some(points), Some(size)) => noting(&table, |notes| {
                stations::lay_grid(points, size, flags.margin.unwrap_or(0.0), notes)
            })
            .context(table.clone())?,
            _ => bail!(
                "--stations needs a city, --costs or --shape to stand on, or --cell-size to lay a grid over them"
            ),
        };
        let scale = match (flags.cell_size, &city.georeference) {
            (Some([width, height]), place) => Some(Scale {
                width,
                height,
                unit: place.as_ref().filter(|_| is_laid).and_then(|place| place.crs.unit()),
            }),
            (None, Some(place)) => {
                let name = flags
                    .file
                    .as_deref()
                    .or(flags.costs.as_deref())
                    .map(input::name)
                    .unwrap_or_default();
                Some(noting(&name, |notes| place.scale(city.shape(), notes)).context(name)?)
            }
            (None, None) => None,
        };
        if let Some(Scale { width, height, .. }) =
            scale.filter(|_| flags.metric == Metric::Chessboard)
        {
            ensure!(
                width == height,
                "chessboard needs square cells, but these are {width} by {height}; give --cell-size, or use octile"
            );
        }

        let (origin, shape) = window(flags.window, city.shape())?;
        let mut problem = Self { city, costs, stations: Vec::new(), scale, origin, shape };
        if let Some(points) = points {
            noting(&table, |notes| problem.add_table(points, flags.skip_misplaced, notes))
                .context(table)?;
        }
        for &at in &flags.station {
            ensure!(
                problem.city.shape().contains(at),
                "--station: {at} is off the grid, which has {} cells",
                problem.city.shape()
            );
            ensure!(!problem.is_obstacle(at), "--station: {at} is an obstacle");
            problem.stations.push(Station { at, name: String::new() });
        }
        Ok(problem)
    }

    fn is_obstacle(&self, at: Position) -> bool {
        self.city.grid.get(at) == Some(OBSTACLE.into())
            || self.costs.as_ref().is_some_and(|costs| costs.get(at) == Some(f64::INFINITY))
    }

    fn add_table(&mut self, points: Points, skip_misplaced: bool, notes: &mut Notes) -> Result<()> {
        let cells = stations::locate(&points, &self.city, notes)?;
        let mut skipped = Vec::new();
        for (point, cell) in points.list.into_iter().zip(cells) {
            let fault = match cell {
                Some(at) if !self.is_obstacle(at) => {
                    self.stations.push(Station { at, name: point.name });
                    continue;
                }
                Some(at) => format!("the station falls on an obstacle, at {at}"),
                None => stations::describe_outside(&point, points.axes, &self.city),
            };
            ensure!(
                skip_misplaced,
                "line {}: {fault}; --skip-misplaced leaves such stations out",
                point.line
            );
            skipped.push(point.line);
        }
        notes.skipped(&skipped, "off the grid or on an obstacle");
        Ok(())
    }

    /// The cells that are not empty land, with their kinds, row by row. Infinite costs follow, as
    /// obstacles.
    pub(super) fn features(&self) -> impl Iterator<Item = (Position, u8)> {
        // A sparse city is empty, and may be too large to walk through.
        let city =
            Some(&self.city.grid).filter(|grid| matches!(grid.cells(), Cells::Packed { .. }));
        let kinds = city.into_iter().flat_map(cells_of).map(|kind| kind as u8).enumerate();
        let shape = self.city.shape();
        let walls =
            self.costs.iter().flat_map(cells_of).enumerate().filter(move |&(index, cost)| {
                cost == f64::INFINITY
                    && city
                        .is_none_or(|city| city.get(shape.position(index)) != Some(OBSTACLE.into()))
            });
        let features = kinds
            .filter(|&(_, kind)| kind != EMPTY)
            .chain(walls.map(|(index, _)| (index, OBSTACLE)));
        features.map(move |(index, kind)| (shape.position(index), kind))
    }

    /// A cell's place in the window, if it is there.
    pub(super) fn in_window(&self, at: Position) -> Option<Position> {
        let at = Position::new(
            at.row.checked_sub(self.origin.row)?,
            at.col.checked_sub(self.origin.col)?,
        );
        self.shape.contains(at).then_some(at)
    }

    /// The cell size to ask for. Leaving out 1 by 1 keeps distances whole.
    fn cell_size(&self) -> Option<v1::CellSize> {
        let scale = self.scale.filter(|scale| [scale.width, scale.height] != [1.0; 2])?;
        Some(v1::CellSize { width: scale.width, height: scale.height })
    }

    pub(super) fn has_whole_distances(&self, metric: Metric) -> bool {
        matches!(metric, Metric::Manhattan | Metric::Chessboard)
            && self.costs.is_none()
            && self.cell_size().is_none()
    }

    /// Where the window lies. A grid that has only a cell size starts at 0, 0.
    pub(super) fn georeference(&self) -> Option<Georeference> {
        let plain = |Scale { width, height, .. }| Georeference {
            corner: [0.0, height * self.city.shape().rows() as f64],
            step: [width, -height],
            crs: Crs::Unknown,
        };
        self.city
            .georeference
            .clone()
            .or(self.scale.map(plain))
            .map(|place| place.starting_at(self.origin))
    }

    /// The request, less the choice of what to report.
    pub(super) fn request(&self, flags: &Flags) -> v1::ComputeCoverageRequest {
        let station = |station: &Station| v1::Station {
            row: station.at.row as i32,
            col: station.at.col as i32,
        };
        v1::ComputeCoverageRequest {
            city: Some(self.compact_city().into()),
            stations: self.stations.iter().map(station).collect(),
            metric: v1::Metric::from(flags.metric).into(),
            costs: self.costs.clone().map(Into::into),
            cell_size: self.cell_size(),
            cut_corners: flags.cut_corners,
            distance_limit: flags.distance_limit,
            window: flags.window,
            ..Default::default()
        }
    }

    /// The city as a list of cells, if that is much smaller than a byte for each.
    fn compact_city(&self) -> Grid {
        const BYTES_PER_LISTED_CELL: usize = 16;
        let (grid, shape) = (&self.city.grid, self.city.shape());
        let Cells::Packed { data, .. } = grid.cells() else { return grid.clone() };
        let listed = data.iter().enumerate().filter(|&(_, &kind)| kind != EMPTY);
        if listed.clone().count() * BYTES_PER_LISTED_CELL * 4 > shape.cells() {
            return grid.clone();
        }
        let listed = listed.map(|(index, &kind)| (shape.position(index), kind.into()));
        Grid::sparse(shape.rows(), shape.cols(), 0.0, listed).unwrap_or_else(|_| grid.clone())
    }
}

/// The city, unless a grid is to be laid over the stations, and the costs.
fn read_ground(flags: &Flags, reader: &Reader) -> Result<(Option<Raster>, Option<Grid>)> {
    let (grid, source, costs) = match (&flags.file, &flags.costs) {
        (Some(path), costs) => {
            let legend = city::uses_legend(flags)
                && flags.obstacle_values.is_none()
                && flags.building_values.is_none();
            let mut raster = reader.raster(path, &ReadOptions { legend, ..reader.options })?;
            let costs = costs
                .as_ref()
                .map(|costs| reader.raster_over(costs, flags.costs_band, &raster, path))
                .transpose()?;
            let name = input::name(path);
            let grid =
                noting(&name, |notes| city::classify(&raster, flags, notes)).context(name)?;
            if let Some(costs) = &costs {
                raster.nodata = raster.nodata.or(costs.nodata);
                // Of two places that line up, the one that names its system says more.
                let places =
                    [costs.georeference.clone(), raster.georeference.take()].into_iter().flatten();
                raster.georeference = places.max_by_key(|place| place.crs != Crs::Unknown);
            }
            (grid, raster, costs)
        }
        (None, Some(path)) => {
            let band = flags.costs_band.or(flags.input.band).map(usize::from);
            let costs = reader.raster(path, &ReadOptions { band, ..reader.options })?;
            (stations::empty_ground(costs.shape())?.grid, costs.clone(), Some(costs))
        }
        (None, None) => return Ok((flags.shape.map(stations::empty_ground).transpose()?, None)),
    };
    Ok((Some(Raster { grid, ..source }), costs.as_ref().map(city::costs).transpose()?))
}

fn read_points(
    path: &Path,
    ground: Option<&Raster>,
    flags: &Flags,
    reader: &Reader,
) -> Result<Points> {
    let columns = Columns {
        preference: stations::preferred_axes(ground),
        headings: &flags.station_columns,
        name: flags.name_column.as_deref(),
    };
    reader.open(path, |bytes, notes| {
        points::read(&text::decode(&bytes, notes)?, &columns, &reader.options, notes)
    })
}

fn window(window: Option<v1::Window>, city: Shape) -> Result<(Position, Shape)> {
    let v1::Window { row, col, rows, cols } = window.unwrap_or_default();
    let side = |start: i32, length: Option<i32>, whole: usize| {
        let room = whole as i64 - i64::from(start);
        let length = length.map_or(room, i64::from);
        (1..=room).contains(&length).then_some(length as usize)
    };
    let sides = side(row, rows, city.rows()).zip(side(col, cols, city.cols()));
    let (rows, cols) = sides.with_context(|| {
        format!("--window must hold a cell or more, all within the grid's {city}")
    })?;
    Ok((Position::new(row as usize, col as usize), Shape::new(rows, cols)?))
}
