//! What is travelled over: costs or land cover, changes to them, and the size of the cells.

use std::{
    collections::HashMap,
    num::NonZeroUsize,
    ops::Range,
    path::{Path, PathBuf},
};

use anyhow::{Result, bail, ensure};
use clap::Args;

use super::{
    base::{Base, Lengths},
    changes::{self, ChangeFlags, Effect},
    fills,
    layers::{Layer, Layers, unconverted},
    speeds::Speeds,
    units::{Distance, Friction, Speed, Unit},
};
use crate::{
    api::v1::{self, TravelMode, change},
    cli::{console, input::Reader, measure::parse_cell_size, output::Extent},
    formats::{
        memory,
        options::{Band, Holds},
        raster::Raster,
    },
    grid::Position,
    solver::Control,
};

#[derive(Args)]
#[command(next_help_heading = "Ground")]
#[group(skip)]
pub(in crate::cli) struct GroundFlags {
    /// The cost of crossing each cell, per unit of length; no data is an obstacle
    #[arg(long, value_name = "FILE")]
    pub(in crate::cli) costs: Option<PathBuf>,
    /// The band of --costs to read
    #[arg(long, value_name = "N", requires = "costs")]
    costs_band: Option<NonZeroUsize>,
    /// The unit of --costs, such as min/m, h/km, min/cell or km/h [default: the file's]
    #[arg(long, value_name = "UNIT", requires = "costs")]
    cost_unit: Option<String>,
    /// Each cell's class, for --speeds; distances are then minutes
    #[arg(long, value_name = "FILE", requires = "speeds", conflicts_with = "costs")]
    pub(in crate::cli) land_cover: Option<PathBuf>,
    /// A table of class, speed and perhaps mode; a speed of 0 is an obstacle
    #[arg(long, value_name = "TABLE", requires = "land_cover")]
    speeds: Option<PathBuf>,
    /// The unit of the speeds, such as mph or m/s [default: the heading's, or km/h]
    #[arg(long, value_name = "UNIT", requires = "speeds")]
    speed_unit: Option<String>,
    /// A cell's side, or WIDTHxHEIGHT, in metres wherever the unit matters [default: the raster's]
    #[arg(long, value_name = "SIZE", value_parser = parse_cell_size)]
    pub(in crate::cli) cell_size: Option<[f64; 2]>,
    #[command(flatten)]
    changes: ChangeFlags,
}

impl GroundFlags {
    /// The raster that says what a cell costs.
    pub(in crate::cli) fn raster(&self) -> Option<&Path> {
        self.costs.as_deref().or(self.land_cover.as_deref())
    }

    /// Whether a step may cost anything but its length.
    pub(in crate::cli) fn has_costs(&self) -> bool {
        self.raster().is_some() || !self.changes.0.is_empty()
    }

    /// Reads the raster. If its zeros `are_picked` as obstacles elsewhere, they raise no doubt.
    pub(in crate::cli) fn read(
        &self,
        layers: &mut Layers,
        are_picked: bool,
    ) -> Result<Surface<'_>> {
        if let Some((path, speeds)) = self.land_cover.as_ref().zip(self.speeds.as_ref()) {
            let classes = layers.classes(path, Holds::Numbers)?;
            let speeds = Speeds::read(speeds, self.speed_unit.as_deref(), layers.reader)?;
            return Ok(Surface(Some((classes, Meaning::Classes(speeds)))));
        }
        let Some(path) = &self.costs else { return Ok(Surface(None)) };
        if self.costs_band.is_some() {
            layers.band = Band { number: self.costs_band, is_shared: false };
        }
        let costs = layers.amounts(path, Holds::Numbers)?;
        let unit = || Friction::of(self.cost_unit.as_deref(), costs.unit(), "--cost-unit");
        let unit = console::about(path, |_| unit())?;
        if let Some(costs) = costs.read().filter(|it| it.georeference.is_some() && !are_picked)
            && let Some(at) = costs.position(|cost| cost.is_some_and(|cost| cost < 0.0))
        {
            let (name, cost) = (console::name(path), costs.value(at).unwrap_or_default());
            bail!(
                "{name}: {at} is {cost}, but costs are from 0 up; \
                 if that marks no data, give it as --nodata"
            );
        }
        let may_be_padded = !(are_picked
            || layers.reader.has_nodata(path)
            || matches!(unit, Some(Friction::Speed(_))));
        if let Some(costs) = costs.read().filter(|_| may_be_padded) {
            fills::check_border(costs, path)?;
        }
        Ok(Surface(Some((costs, Meaning::Costs(unit)))))
    }
}

/// The costs or the land cover as read, if there are any.
pub(in crate::cli) struct Surface<'a>(Option<(Layer, Meaning<'a>)>);

enum Meaning<'a> {
    Costs(Option<Friction>),
    Classes(Speeds<'a>),
}

/// The ground of a request.
pub(in crate::cli) struct Ground<'a> {
    /// With costs for each unit of `lengths`.
    surface: Surface<'a>,
    pub(in crate::cli) lengths: Lengths,
    pub(in crate::cli) changes: Vec<v1::Change>,
    pub(in crate::cli) change_names: Vec<String>,
    /// For each row, the columns that changes close or open, in order.
    changed: HashMap<usize, Vec<(Range<usize>, bool)>>,
}

impl<'a> Ground<'a> {
    /// A ground that `counts_cells` has no lengths.
    pub(in crate::cli) fn new(
        flags: &GroundFlags,
        surface: Surface<'a>,
        base: &Base,
        counts_cells: bool,
        reader: &Reader,
    ) -> Result<Self> {
        let in_metres = !matches!(surface.0, None | Some((_, Meaning::Costs(None))));
        let mut lengths = match counts_cells {
            true => Lengths::default(),
            false => base.lengths(flags.cell_size, in_metres)?,
        };
        let unit = surface.friction();
        if let Some(Friction::PerCell { .. }) = unit {
            // A step along a row or a column is then one cell long, whatever their shape.
            let size = lengths.cell_size.or_else(|| base.map().ok()?.cell_size());
            lengths.cell_size =
                Some([size.map_or(1.0, |[width, height]| (width * height).sqrt()); 2]);
            lengths.placement =
                base.placement().unwrap_or_default().filter(|it| !it.crs.is_empty());
        }
        if let Some(path) = flags.raster().filter(|_| in_metres) {
            let (name, has_size) =
                (console::name(path), lengths.cell_size.is_some() || base.is_on_globe());
            ensure!(has_size, "{name} has cells of no known size; give --cell-size in metres");
        }
        let per_length = to_cost_per_length(unit, lengths.cell_size.map_or(1.0, |[side, _]| side));
        let is_ready = matches!(unit, None | Some(Friction::PerLength { metres: 1.0, .. }));
        let surface = Surface(match surface.0 {
            Some((Layer::Read(costs), meaning)) if !is_ready => {
                Some((Layer::Read(costs.with_values(&per_length)?), meaning))
            }
            Some((Layer::Served(grid), _)) if !is_ready => return Err(unconverted(&grid)),
            surface => surface,
        });
        let (changes, change_names, changed) = Default::default();
        let mut ground = Self { surface, lengths, changes, change_names, changed };
        for change in &flags.changes.0 {
            let geojson = changes::geojson(&change.path, &change.filters, base, reader)?;
            console::about(&change.path, |_| {
                ground.add_change(geojson, change.effect, base, &per_length)
            })?;
            ground.change_names.push(change.name());
        }
        Ok(ground)
    }

    fn add_change(
        &mut self,
        geojson: String,
        effect: Effect,
        base: &Base,
        per_length: impl Fn(f64) -> f64,
    ) -> Result<()> {
        let runs = base.map()?.cells_of(&geojson, &Control::new())?;
        ensure!(!runs.is_empty(), "none of its shapes lies on {}", console::name(&base.path));
        let (effect, closes) = match (effect, &self.surface.0) {
            (Effect::Close, _) => (change::Effect::Close(true), Some(true)),
            (Effect::Slow(factor), _) => (change::Effect::CostFactor(factor), None),
            (Effect::Add(class), Some((_, Meaning::Classes(speeds)))) => {
                ensure!(speeds.speed(class).is_some(), "--speeds has no class {class}");
                (change::Effect::LandClass(class as i64), Some(speeds.blocks(Some(class))))
            }
            (Effect::Add(cost), _) => (change::Effect::Cost(per_length(cost)), Some(false)),
        };
        for (run, closes) in runs.into_iter().filter_map(|run| Some((run, closes?))) {
            self.changed.entry(run.row).or_default().push((run.cols, closes));
        }
        self.changes.push(v1::Change { geojson, effect: Some(effect) });
        Ok(())
    }

    /// The costs or the land cover, unless there are none or they are the server's.
    pub(in crate::cli) fn raster(&self) -> Option<&Raster> {
        self.surface.0.as_ref()?.0.read()
    }

    /// Whether a cell of the raster that holds `value` is an obstacle.
    fn blocks(&self, value: Option<f64>) -> bool {
        match &self.surface.0 {
            Some((_, Meaning::Classes(speeds))) => speeds.blocks(value),
            _ => value.is_none_or(|cost| cost == f64::INFINITY),
        }
    }

    /// Whether a cell is known to be an obstacle, where something else may have closed it `before`
    /// the changes. The cells of a server's grid are not known.
    pub(in crate::cli) fn is_closed(&self, at: Position, before: bool) -> bool {
        let mut changes = self.changed.get(&at.row).into_iter().flatten();
        match changes.rfind(|(cols, _)| cols.contains(&at.col)) {
            Some(&(_, closes)) => closes,
            None => before || self.raster().is_some_and(|raster| self.blocks(raster.value(at))),
        }
    }

    /// The same for all cells, row by row. Empty stands for all open.
    pub(in crate::cli) fn closed_cells(&self, base: &Base, mut cells: Vec<u8>) -> Result<Vec<u8>> {
        let blocked = self.raster().filter(|it| it.position(|value| self.blocks(value)).is_some());
        if cells.is_empty() && (blocked.is_some() || !self.changed.is_empty()) {
            cells = memory::zeroed(base.shape.cells())?;
        }
        if let Some(raster) = blocked {
            let blocked = raster.map(|value| u8::from(self.blocks(value)))?;
            cells.iter_mut().zip(blocked).for_each(|(cell, blocked)| *cell |= blocked);
        }
        for (&row, changes) in &self.changed {
            let row = &mut cells[base.shape.index(Position::new(row, 0))..];
            changes.iter().for_each(|(cols, closes)| row[cols.clone()].fill(u8::from(*closes)));
        }
        Ok(cells)
    }

    /// What distances are in, if that is known.
    pub(in crate::cli) fn unit(&self) -> Option<Distance> {
        match &self.surface.0 {
            None => self.lengths.metres.map(Distance::Metres),
            Some((_, Meaning::Costs(unit))) => unit.and_then(Friction::time),
            Some((_, Meaning::Classes(_))) => Some(Distance::MINUTES),
        }
    }

    pub(in crate::cli) fn extent(&self, base: &Base) -> Extent {
        Extent {
            shape: base.shape,
            georeference: base.georeference.clone(),
            nodata: base.nodata,
            length_unit: self.lengths.metres.and_then(|metres| Distance::Metres(metres).symbol()),
        }
    }

    pub(in crate::cli) fn cell_size(&self) -> Option<v1::CellSize> {
        self.lengths.cell_size.map(|[width, height]| v1::CellSize { width, height })
    }

    pub(in crate::cli) fn placement(&self) -> Option<v1::Placement> {
        self.lengths.placement.clone().map(Into::into)
    }

    pub(in crate::cli) fn costs(&self) -> Result<Option<v1::Grid>> {
        let Some((costs, Meaning::Costs(_))) = &self.surface.0 else { return Ok(None) };
        costs.message(|costs| costs.filled_compactly(f32::INFINITY)).map(Some)
    }

    /// With `slope`, each class needs a mode: its own, or else the one inside.
    pub(in crate::cli) fn land_cover(
        &self,
        slope: Option<Option<TravelMode>>,
    ) -> Result<Option<v1::LandCover>> {
        let Some((cover, Meaning::Classes(speeds))) = &self.surface.0 else { return Ok(None) };
        speeds.message(cover, slope).map(Some)
    }
}

impl Surface<'_> {
    fn friction(&self) -> Option<Friction> {
        if let Some((_, Meaning::Costs(unit))) = self.0 { unit } else { None }
    }
}

/// The way from a cost in some `unit` to one for each metre, where a cell has this `side`.
pub(super) fn to_cost_per_length(unit: Option<Friction>, side: f64) -> impl Fn(f64) -> f64 + Sync {
    move |cost| match unit {
        None => cost,
        Some(Friction::PerLength { metres, .. }) => cost / metres,
        Some(Friction::PerCell { .. }) => cost / side,
        // Adding 0 makes a speed of -0 an obstacle too.
        Some(Friction::Speed(Speed(km_per_hour))) => 0.06 / (cost * km_per_hour + 0.0),
    }
}
