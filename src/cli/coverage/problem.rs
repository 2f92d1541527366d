//! Gathers the ground, the places and the window from the flags and the files that they name.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::{
    demand::{Weights, read_zones},
    flags::Flags,
    ground::Ground,
    layers::Layers,
    places::{PlaceFile, Placed, Role, can_stand},
    served::{self, Input},
    terrain::Terrain,
};
use crate::{
    api::v1,
    cli::{console, input::Reader, lay::lay_grid, measure::Metric, output::degrees_for_geojson},
    formats::{
        crs::Crs,
        georeference::{CellSizes, Georeference, Scale, ToDegrees},
        printable,
        raster::Raster,
        write::Format,
    },
    grid::{Position, Shape},
};

pub(super) struct Problem {
    pub(super) ground: Ground,
    /// Those that are not in the city, in the order of their numbers.
    pub(super) stations: Vec<Placed>,
    pub(super) candidates: Vec<Placed>,
    pub(super) destinations: Vec<Placed>,
    weights: Option<Input>,
    /// What the weights count, in the plural.
    pub(super) weight_unit: String,
    pub(super) zones: Option<Input>,
    /// There if a file needs it, or has a use for it and the coordinate system is known.
    pub(super) to_degrees: Option<ToDegrees>,
    /// The window's first cell.
    pub(super) origin: Position,
    /// The window's size.
    pub(super) shape: Shape,
}

impl Problem {
    pub(super) fn load(flags: &Flags, served_shape: Option<Shape>) -> Result<Self> {
        check_flags(flags)?;
        let reader = Reader::new(&flags.input, flags.answer.files());
        let mut layers = Layers::new(&reader, flags.shape.or(served_shape));
        let terrain = Terrain::read(flags, &mut layers)?;
        let (listed, demand) = (&flags.listed, &flags.demand);
        let zones = demand.zones.as_ref().map(|path| read_zones(path, &mut layers)).transpose()?;
        let weights = demand.weights.as_ref().map(|path| Weights::read(path, flags, &mut layers));
        let mut weights = weights.transpose()?;

        let tables = [
            (&listed.stations, Role::Station),
            (&flags.siting.candidates, Role::Candidate),
            (&listed.destinations, Role::Destination),
        ];
        let read = |(path, role)| {
            let path = Option::<PathBuf>::as_deref(path)?;
            Some(PlaceFile::read(path, role, layers.raster(), flags, &reader))
        };
        let mut tables = tables.into_iter().filter_map(read).collect::<Result<Vec<_>>>()?;
        let weights_table = weights.as_mut().and_then(Weights::table);
        let weight_unit = weight_unit(flags, weights_table.is_some());
        let (extent, sizes) = match layers.extent {
            Some(extent) => {
                ensure!(listed.margin.is_none(), "--margin is for a grid laid over places");
                let sizes = terrain.measure(&extent, flags)?;
                (extent.raster, sizes)
            }
            None => lay(tables.iter_mut().chain(weights_table).collect(), flags)?,
        };
        let ground = Ground::new(terrain, extent, sizes, flags, &reader)?;
        check_metric(flags.metric(), ground.scale)?;
        let (origin, shape) = window(flags.window, ground.city.shape())?;

        let place = |role| {
            let table = tables.iter().find(|table| table.role == role);
            table.map_or(Ok(Vec::new()), |table| table.place(&ground, flags))
        };
        let mut stations = place(Role::Station)?;
        for &at in &listed.station {
            let city = ground.city.shape();
            ensure!(city.contains(at), "--station: {at} is off the grid, which has {city} cells");
            ensure!(can_stand(at, &ground, listed.snap_distance), "--station: {at} is an obstacle");
            stations.push(Placed::unnamed(at));
        }
        Ok(Self {
            stations,
            candidates: place(Role::Candidate)?,
            destinations: place(Role::Destination)?,
            weight_unit,
            weights: weights.map(|weights| weights.into_cells(&ground, flags)).transpose()?,
            zones,
            to_degrees: to_degrees(&ground.city, flags)?,
            ground,
            origin,
            shape,
        })
    }

    /// A cell's place in the window, if it is there.
    pub(super) fn in_window(&self, at: Position) -> Option<Position> {
        let at = Position::new(
            at.row.checked_sub(self.origin.row)?,
            at.col.checked_sub(self.origin.col)?,
        );
        self.shape.contains(at).then_some(at)
    }

    fn has_delays(&self) -> bool {
        let mut places = self.stations.iter().chain(&self.candidates);
        places.any(|place| place.number.is_some_and(|delay| delay > 0.0))
    }

    pub(super) fn has_whole_distances(&self, flags: &Flags) -> bool {
        matches!(flags.metric(), Metric::Manhattan | Metric::Chessboard)
            && !flags.has_costs()
            && self.ground.common_size().is_none()
            && self.ground.row_sizes.is_none()
            && !self.has_delays()
    }

    /// Whether the request has a field that a server of release 0.1 would ignore.
    pub(super) fn is_new(&self, flags: &Flags) -> bool {
        served::any(flags)
            || flags.reports_demand()
            || flags.listed.snap_distance.is_some()
            || self.ground.slope.is_some()
            || self.ground.row_sizes.is_some()
            || !self.destinations.is_empty()
            || self.has_delays()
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
    pub(super) fn request(&self, flags: &Flags) -> v1::ComputeCoverageRequest {
        let station = |place: &Placed| v1::Station {
            row: place.at.row as i32,
            col: place.at.col as i32,
            delay: place.number.unwrap_or(0.0),
            ..Default::default()
        };
        let siting = flags.siting.new_stations.map(|count| v1::Siting {
            count,
            goal: v1::Goal::from(flags.siting.goal).into(),
            radius: flags.siting.radius,
            candidates: self.candidates.iter().map(station).collect(),
            spacing: flags.siting.spacing.unwrap_or_default(),
            max_gap: flags.siting.max_gap.unwrap_or_default(),
            ..Default::default()
        });
        v1::ComputeCoverageRequest {
            stations: self.stations.iter().map(station).collect(),
            metric: v1::Metric::from(flags.metric()).into(),
            cut_corners: flags.cut_corners,
            distance_limit: flags.distance_limit,
            window: flags.window,
            weights: self.weights.as_ref().map(Input::message),
            thresholds: flags.demand.thresholds.clone(),
            zones: self.zones.as_ref().map(Input::message),
            destinations: self.destinations.iter().map(|place| place.at.into()).collect(),
            snap_distance: flags.listed.snap_distance,
            siting,
            ..self.ground.request()
        }
    }
}

/// Refuses, before any file is read, what `clap` cannot.
fn check_flags(flags: &Flags) -> Result<()> {
    let has_stations = flags.listed.stations.is_some() || flags.siting.candidates.is_some();
    ensure!(
        has_stations || flags.listed.delay_column.is_none(),
        "--delay-column needs --stations or --candidates"
    );
    ensure!(
        flags.demand.thresholds.is_sorted_by(|a, b| a < b),
        "--thresholds must rise, as in 30,60,120, with a point for decimals"
    );
    Ok(())
}

fn check_metric(metric: Metric, scale: Option<Scale>) -> Result<()> {
    if let (Metric::Chessboard, Some(Scale { width, height, .. })) = (metric, scale) {
        ensure!(
            width == height,
            "chessboard needs square cells, but these are {width} by {height}; \
             give --cell-size, or use octile"
        );
    }
    Ok(())
}

/// An empty city over the places of `tables`, and the size of its cells.
fn lay(tables: Vec<&mut PlaceFile>, flags: &Flags) -> Result<(Raster, Option<CellSizes>)> {
    let Some([width, height]) = flags.cell_size else {
        bail!(
            "{} needs a city, --costs or --shape to stand on, or --cell-size to lay a grid over them",
            if flags.listed.stations.is_some() { "--stations" } else { "a table of places" }
        );
    };
    let are_stations = tables.iter().all(|table| table.role == Role::Station);
    let noun = if are_stations { "stations" } else { "places" };
    let tables = tables.into_iter().map(|table| (table.path, &mut table.places)).collect();
    let city = lay_grid(tables, [width, height], flags.listed.margin.unwrap_or(0.0), noun)?;
    let unit = city.georeference.as_ref().and_then(|place| place.crs.unit());
    Ok((city, Some(CellSizes { scale: Scale { width, height, unit }, rows: None })))
}

fn weight_unit(flags: &Flags, is_table: bool) -> String {
    let demand = &flags.demand;
    printable(match &demand.weight_unit {
        Some(name) => name,
        None if demand.weights.is_none() => "cells",
        None if is_table && demand.weight_column.is_none() => "places",
        None => "people",
    })
}

/// GeoJSON cannot do without degrees, and a table of sites is the better for them.
fn to_degrees(city: &Raster, flags: &Flags) -> Result<Option<ToDegrees>> {
    let (place, shape) = (city.georeference.as_ref(), city.shape());
    let is_geojson = |path: &&Path| Format::of(path) == Some(Format::GeoJson);
    if let Some(path) = flags.answer.files().into_iter().find(is_geojson) {
        return degrees_for_geojson(path, place, shape).map(Some);
    }
    let Some((path, place)) = flags.answer.sites_file.as_ref().zip(place) else { return Ok(None) };
    console::about(path, |notes| Ok(place.cell_to_degrees(shape, notes).ok()))
}

/// The first cell and the size of a `window`, which is all of the `city` by default.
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
