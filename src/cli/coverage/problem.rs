//! Gathers the ground, the stations and the window from the flags and the files that they name.

use anyhow::{Context, Result, bail, ensure};

use super::{
    Flags,
    flags::Metric,
    ground::Ground,
    lay::lay_ground,
    stations::{Station, StationTable},
};
use crate::{
    api::current,
    cli::{console, input::Reader},
    formats::{
        crs::Crs,
        georeference::{Georeference, Scale},
    },
    grid::{Position, Shape},
};

pub(super) struct Problem {
    pub(super) ground: Ground,
    /// Those that are not in the city, in the order of their numbers.
    pub(super) stations: Vec<Station>,
    /// The window's first cell.
    origin: Position,
    /// The window's size.
    pub(super) shape: Shape,
}

impl Problem {
    pub(super) fn load(flags: &Flags) -> Result<Self> {
        let reader = Reader::new(&flags.input, flags.answer.files());
        let ground = Ground::read(flags, &reader)?;
        let table = StationTable::read(&flags.listed, ground.as_ref(), &reader)?;
        let ground = match (ground, &table, flags.cell_size) {
            (Some(ground), ..) => ground,
            (None, Some(table), Some(size)) => console::about(table.path, |notes| {
                lay_ground(&table.points, size, flags.listed.margin.unwrap_or(0.0), notes)
            })?,
            _ => bail!(
                "--stations needs a city, --costs or --shape to stand on, \
                 or --cell-size to lay a grid over them"
            ),
        };
        if let (Metric::Chessboard, Some(Scale { width, height, .. })) =
            (flags.metric, ground.scale)
        {
            ensure!(
                width == height,
                "chessboard needs square cells, but these are {width} by {height}; \
                 give --cell-size, or use octile"
            );
        }
        let (origin, shape) = window(flags.window, ground.city.shape())?;

        let mut stations = match table {
            Some(table) => table.place(&ground, flags.listed.skip_misplaced)?,
            None => Vec::new(),
        };
        for &at in &flags.listed.station {
            let city = ground.city.shape();
            ensure!(city.contains(at), "--station: {at} is off the grid, which has {city} cells");
            ensure!(!ground.is_obstacle(at), "--station: {at} is an obstacle");
            stations.push(Station { at, name: String::new() });
        }
        Ok(Self { ground, stations, origin, shape })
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
    fn cell_size(&self) -> Option<current::CellSize> {
        let scale = self.ground.scale.filter(|scale| [scale.width, scale.height] != [1.0; 2])?;
        Some(current::CellSize { width: scale.width, height: scale.height })
    }

    pub(super) fn has_whole_distances(&self, metric: Metric) -> bool {
        matches!(metric, Metric::Manhattan | Metric::Chessboard)
            && self.ground.costs.is_none()
            && self.cell_size().is_none()
    }

    /// Where the window lies. A grid that has only a cell size starts at 0, 0.
    pub(super) fn georeference(&self) -> Option<Georeference> {
        let plain = |Scale { width, height, .. }| Georeference {
            corner: [0.0, height * self.ground.city.shape().rows() as f64],
            step: [width, -height],
            crs: Crs::Unknown,
        };
        let place = self.ground.city.georeference.clone().or(self.ground.scale.map(plain))?;
        Some(place.starting_at(self.origin))
    }

    /// The request, less the choice of what to report.
    pub(super) fn request(&self, flags: &Flags) -> current::ComputeCoverageRequest {
        let station = |station: &Station| current::Station {
            row: station.at.row as i32,
            col: station.at.col as i32,
            delay: 0.0,
        };
        current::ComputeCoverageRequest {
            city: Some(self.ground.compact_city().into()),
            stations: self.stations.iter().map(station).collect(),
            metric: current::Metric::from(flags.metric).into(),
            costs: self.ground.costs.clone().map(Into::into),
            cell_size: self.cell_size(),
            cut_corners: flags.cut_corners,
            distance_limit: flags.distance_limit,
            window: flags.window,
            ..Default::default()
        }
    }
}

/// The first cell and the size of a `window`, which is all of the `city` by default.
fn window(window: Option<current::Window>, city: Shape) -> Result<(Position, Shape)> {
    let current::Window { row, col, rows, cols } = window.unwrap_or_default();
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
