//! The grids that a server is started with, which requests refer to by name.

use std::{collections::BTreeMap, sync::Arc};

use tonic::Status;

use super::placed::Placed;
use crate::{
    Error, Result,
    api::{status::wrong_shape, v1},
    geo::Placement,
    grid::{Cells, Grid, Shape, facts::Facts},
    solver::{Control, coverage::learn},
};

/// The most characters of a caller's name, and the most known names, that a refusal repeats.
const MAX_QUOTED: usize = 64;
const MAX_LISTED: usize = 8;

/// Grids by name. Clones share them.
#[derive(Clone, Debug, Default)]
pub(crate) struct NamedGrids(Arc<BTreeMap<String, Named>>);

#[derive(Clone, Debug)]
struct Named {
    /// Packed.
    grid: Grid,
    /// What marks a cell with no data, besides NaN. `None` if every cell has data.
    nodata: Option<f64>,
    placed: Option<Arc<Placed>>,
    unit: String,
}

impl NamedGrids {
    /// Adds a grid, or replaces the one of that name. A cell that holds `nodata` or NaN has no data.
    pub(crate) fn insert(&mut self, name: String, grid: Grid, nodata: Option<f64>) -> Result<()> {
        let shape = grid.shape();
        let grid = match grid.cells() {
            Cells::Packed { .. } => grid,
            _ => Grid::new(shape.rows(), shape.cols(), grid.to_vec::<f64>())?,
        };
        let nodata = nodata.unwrap_or(f64::NAN);
        let grid = learn(grid, nodata)?;
        let nodata = grid.facts().is_some_and(|facts| facts.extremes.has_nan).then_some(nodata);
        Arc::make_mut(&mut self.0)
            .insert(name, Named { grid, nodata, placed: None, unit: String::new() });
        Ok(())
    }

    /// Gives the grid of this `name` its placement, which is measured now, and its numbers' unit.
    pub(crate) fn describe(
        &mut self,
        name: &str,
        placement: Option<Placement>,
        unit: String,
    ) -> Result<()> {
        if let Some(named) = Arc::make_mut(&mut self.0).get_mut(name) {
            let measure =
                |placement| Placed::new(placement, named.grid.shape())?.measured(&Control::new());
            named.placed = placement.map(measure).transpose()?.map(Arc::new);
            named.unit = unit;
        }
        Ok(())
    }

    /// The memory that all of them hold.
    pub(crate) fn bytes(&self) -> u64 {
        let bytes = |named: &Named| match named.grid.cells() {
            Cells::Packed { data, .. } => {
                (data.len() + named.grid.facts().map_or(0, Facts::bytes)) as u64
            }
            _ => 0,
        };
        let lengths = self.0.values().filter_map(|named| named.placed.as_ref()?.lengths.as_ref());
        self.0.values().map(bytes).chain(lengths.map(|lengths| lengths.bytes() as u64)).sum()
    }

    pub(super) fn shape(&self, name: &str) -> Option<Shape> {
        self.0.get(name).map(|named| named.grid.shape())
    }

    pub(super) fn placed(&self, name: &str) -> Option<&Arc<Placed>> {
        self.0.get(name)?.placed.as_ref()
    }

    /// The catalog's entries by name, after the first so many.
    pub(super) fn entries(&self, after: usize) -> impl Iterator<Item = v1::NamedGrid> {
        self.0.iter().skip(after).map(|(name, Named { grid, placed, unit, .. })| v1::NamedGrid {
            name: name.clone(),
            rows: grid.shape().rows() as i32,
            cols: grid.shape().cols() as i32,
            placement: placed.as_ref().map(|placed| placed.placement.clone().into()),
            bbox: placed
                .iter()
                .filter_map(|placed| placed.map.as_ref()?.bbox())
                .flatten()
                .collect(),
            unit: unit.clone(),
        })
    }

    /// The grid that the `message` in a `field` names, with `gap` in the cells that have no data.
    pub(super) fn get(&self, field: &str, message: &v1::Grid, gap: f64) -> Result<Grid, Status> {
        let refuse = |fault: String| Err(Error::invalid(field, format!("{field} {fault}")).into());
        if !message.values.is_empty() || message.packed.is_some() || message.sparse.is_some() {
            return refuse("sets more than one of values, packed, sparse and name".into());
        }
        let name: String = message.name.chars().take(MAX_QUOTED).collect();
        let Some(Named { grid, nodata, .. }) = self.0.get(&message.name) else {
            let known = match self.0.keys().take(MAX_LISTED).collect::<Vec<_>>() {
                known if known.is_empty() => "none; see serve --grid".to_owned(),
                known if known.len() == self.0.len() => format!("only {known:?}"),
                known => format!("only {known:?} and {} more", self.0.len() - known.len()),
            };
            return refuse(format!("names the grid {name:?}, but this server has {known}"));
        };
        let shape = grid.shape();
        let fits = |given: i32, side: usize| given == 0 || usize::try_from(given) == Ok(side);
        if !fits(message.rows, shape.rows()) || !fits(message.cols, shape.cols()) {
            let (rows, cols) = (message.rows, message.cols);
            let message = format!("{field} is {rows} x {cols}, but the grid {name:?} is {shape}");
            return Err(wrong_shape(field, message, shape));
        }
        Ok(nodata.map_or_else(|| grid.clone(), |nodata| grid.clone().with_gaps(nodata, gap)))
    }
}
