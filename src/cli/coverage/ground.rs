//! What the stations stand on: a city, its costs, its heights and the size of its cells.

use anyhow::{Result, bail, ensure};

use super::{city, flags::Flags, served::Input, slope::Slope, speeds::Speeds, terrain::Terrain};
use crate::{
    api::v1,
    cli::{console, input::Reader},
    formats::{
        Notes, counted,
        crs::FOOT,
        georeference::{CellSizes, Scale},
        legend::{BUILDING, EMPTY, OBSTACLE, STATION},
        raster::{Raster, cells_of},
    },
    grid::{Cells, Grid, Position},
};

pub(super) struct Ground {
    /// In the legend's values, with the place and the nodata value of the files it came from.
    /// It is all empty land if the city is served.
    pub(super) city: Raster,
    served_city: Option<String>,
    costs: Option<Input>,
    pub(super) slope: Option<Slope>,
    /// The costs or the land cover as read, whose cells with no data are outside the study.
    pub(super) surface: Option<Raster>,
    /// `None` if distances are counted in cells.
    pub(super) scale: Option<Scale>,
    /// The width and height in each row, where one size will not do.
    pub(super) row_sizes: Option<Vec<[f64; 2]>>,
}

impl Ground {
    /// Puts the `terrain` on `extent`, a raster of zeros.
    pub(super) fn new(
        terrain: Terrain,
        extent: Raster,
        sizes: Option<CellSizes>,
        flags: &Flags,
        reader: &Reader,
    ) -> Result<Self> {
        let Terrain { city, costs, speeds, heights } = terrain;
        let (scale, row_sizes) =
            sizes.map_or((None, None), |sizes| (Some(sizes.scale), sizes.rows));
        let surface = speeds.as_ref().map(|speeds| &speeds.cover);
        let surface = surface.or(costs.as_ref().and_then(Input::read)).cloned();
        let costs = match &speeds {
            Some(speeds) => Some(Input::Read(speeds.costs(metres_per_unit(scale, flags)?)?)),
            None => costs
                .map(|costs| costs.try_map(|costs| costs.filled_compactly(f32::INFINITY)))
                .transpose()?,
        };
        let mut ground =
            Self { city: extent, served_city: None, costs, slope: None, surface, scale, row_sizes };
        let read_heights = heights.as_ref().and_then(Input::read);
        match city {
            Some(Input::Served(name)) => ground.served_city = Some(name),
            Some(Input::Read(kinds)) => ground.settle_city(kinds, read_heights, flags)?,
            None if read_heights.and_then(Raster::first_gap).is_some() => {
                let kinds = vec![EMPTY; ground.city.shape().cells()];
                ground.settle_city(kinds, read_heights, flags)?;
            }
            None => {}
        }

        if let Some(heights) = heights {
            let exempt = speeds.as_ref().map(Speeds::exempt).transpose()?.flatten();
            let heights = heights.try_map(|heights| match ground.served_city {
                // Only the server can tell whether a cell with no height is under an obstacle.
                Some(_) => heights.filled_compactly(f32::NAN),
                None => Ok(heights.grid),
            })?;
            ground.slope = Some(Slope::new(heights, exempt, &flags.travel, reader)?);
        }
        Ok(ground)
    }

    /// Makes `kinds` the city, once the cells with no height are obstacles and no station or
    /// building is left where nothing can stand.
    fn settle_city(
        &mut self,
        mut kinds: Vec<u8>,
        heights: Option<&Raster>,
        flags: &Flags,
    ) -> Result<()> {
        let shape = self.city.shape();
        let mut blocked = Blocked::default();
        if let Some(costs) = self.costs() {
            for (index, kind) in kinds.iter_mut().enumerate() {
                let is_wall = || costs.get(shape.position(index)) == Some(f64::INFINITY);
                if matches!(*kind, STATION | BUILDING) && is_wall() {
                    blocked.add(kind, || shape.position(index));
                }
            }
        }
        let heights = heights.zip(flags.travel.elevations.as_ref());
        if let Some((heights, path)) = heights.filter(|(heights, _)| heights.first_gap().is_some())
        {
            let mut gaps = 0;
            for (index, _) in heights.values().enumerate().filter(|(_, height)| height.is_none()) {
                blocked.add(&mut kinds[index], || shape.position(index));
                gaps += 1;
            }
            let gaps = counted(gaps, "cell");
            console::tell(&format!(
                "{}: {gaps} with no height taken as obstacles",
                console::name(path)
            ));
        }
        if let Some(path) = &flags.file {
            console::about(path, |notes| blocked.report(flags.listed.skip_misplaced, notes))?;
        }
        self.city.grid = Raster::new(shape, kinds)?.grid;
        Ok(())
    }

    /// The costs, unless there are none or they are the server's.
    pub(super) fn costs(&self) -> Option<&Grid> {
        self.costs.as_ref()?.read()
    }

    /// Whether a cell is known to be an obstacle. Those of served grids are not known.
    pub(super) fn is_obstacle(&self, at: Position) -> bool {
        self.city.grid.get(at) == Some(OBSTACLE.into())
            || self.costs().is_some_and(|costs| costs.get(at) == Some(f64::INFINITY))
    }

    /// The width and height of the cells in a row.
    pub(super) fn cell_size(&self, row: usize) -> [f64; 2] {
        let size = self.row_sizes.as_ref().and_then(|sizes| sizes.get(row).copied());
        size.or(self.scale.map(|scale| [scale.width, scale.height])).unwrap_or([1.0; 2])
    }

    /// The straight line between two cells, by the size of the first.
    pub(super) fn length(&self, from: Position, to: Position) -> f64 {
        let [width, height] = self.cell_size(from.row);
        (from.col.abs_diff(to.col) as f64 * width).hypot(from.row.abs_diff(to.row) as f64 * height)
    }

    /// The grid's cells that are at most `rows` and `cols` away from one.
    pub(super) fn around(
        &self,
        at: Position,
        rows: usize,
        cols: usize,
    ) -> impl Iterator<Item = Position> {
        let span = |at: usize, reach, all: usize| at.saturating_sub(reach)..all.min(at + reach + 1);
        let cols = span(at.col, cols, self.city.shape().cols());
        span(at.row, rows, self.city.shape().rows())
            .flat_map(move |row| cols.clone().map(move |col| Position::new(row, col)))
    }

    /// The city's cells that are of one `kind`, other than empty land.
    pub(super) fn cells_of_kind(&self, kind: u8) -> impl Iterator<Item = Position> {
        let cells = self.kinds().iter().enumerate().filter(move |&(_, &cell)| cell == kind);
        cells.map(|(index, _)| self.city.shape().position(index))
    }

    /// Each obstacle once, whether it is the city's or has an infinite cost.
    pub(super) fn obstacles(&self) -> impl Iterator<Item = Position> {
        let costs = self.costs().into_iter().flat_map(cells_of).enumerate();
        let walls = costs.filter(|&(index, cost)| {
            cost == f64::INFINITY && self.kinds().get(index) != Some(&OBSTACLE)
        });
        let walls = walls.map(|(index, _)| self.city.shape().position(index));
        self.cells_of_kind(OBSTACLE).chain(walls)
    }

    /// The kind of each cell, or nothing for a city that came from no file. That is all empty
    /// land, and may be too large to walk through.
    pub(super) fn kinds(&self) -> &[u8] {
        match self.city.grid.cells() {
            Cells::Packed { data, .. } => data,
            _ => &[],
        }
    }

    /// The size that all cells have, unless that is 1 by 1: leaving it out keeps distances whole.
    pub(super) fn common_size(&self) -> Option<[f64; 2]> {
        Some(self.cell_size(0)).filter(|&size| size != [1.0; 2] && self.row_sizes.is_none())
    }

    /// The fields of a request that tell of the ground.
    pub(super) fn request(&self) -> v1::ComputeCoverageRequest {
        let size = |[width, height]: [f64; 2]| v1::CellSize { width, height };
        let city = match &self.served_city {
            Some(name) => Input::Served(name.clone()),
            None => Input::Read(city::compact(&self.city.grid)),
        };
        v1::ComputeCoverageRequest {
            city: Some(city.message()),
            costs: self.costs.as_ref().map(Input::message),
            slope: self.slope.as_ref().map(Slope::message),
            cell_size: self.common_size().map(size),
            row_sizes: self.row_sizes.iter().flatten().copied().map(size).collect(),
            ..Default::default()
        }
    }
}

/// The metres in the unit of the cell size, which speeds need.
fn metres_per_unit(scale: Option<Scale>, flags: &Flags) -> Result<f64> {
    match scale.map(|scale| scale.unit) {
        None => {
            bail!("--speeds needs the size of the land cover's cells; give --cell-size in metres")
        }
        Some(Some("ft")) => return Ok(FOOT),
        Some(None) if flags.cell_size.is_none() => console::tell(
            "warning: the land cover's unit of length is not known, and is taken to be the metre; \
             if it is not, give --cell-size in metres",
        ),
        Some(_) => {}
    }
    Ok(1.0)
}

/// The city's stations and buildings in cells that another raster makes obstacles.
#[derive(Default)]
struct Blocked {
    first_station: Option<Position>,
    stations: usize,
    buildings: usize,
}

impl Blocked {
    /// Makes a cell an obstacle, and counts what it was.
    fn add(&mut self, kind: &mut u8, at: impl FnOnce() -> Position) {
        match std::mem::replace(kind, OBSTACLE) {
            STATION => {
                self.first_station.get_or_insert_with(at);
                self.stations += 1;
            }
            BUILDING => self.buildings += 1,
            _ => {}
        }
    }

    fn report(&self, skip_misplaced: bool, notes: &mut Notes) -> Result<()> {
        const WHERE: &str = "on cells with no data or no way across";
        if let Some(at) = self.first_station {
            let stations = counted(self.stations, "station");
            ensure!(
                skip_misplaced,
                "it has {stations} {WHERE}, which are obstacles, the first at {at}; \
                 --skip-misplaced leaves such stations out"
            );
            notes.add(format!("skipped {stations} {WHERE}, the first at {at}"));
        }
        if self.buildings > 0 {
            let buildings = counted(self.buildings, "building");
            notes.add(format!("warning: {buildings} {WHERE} taken as obstacles, and not counted"));
        }
        Ok(())
    }
}
