//! Reads the fields that the methods share, in the light of what a server knows.

use tonic::Status;

use super::named::NamedGrids;
use crate::{
    Error, Result,
    api::v1,
    grid::{Grid, Shape},
    solver::{Limits, Metric},
};

/// A grid field of a request.
type Field = Option<v1::Grid>;

/// What a request is checked against. Clones share the grids.
#[derive(Clone, Debug, Default)]
pub(crate) struct Context {
    pub(crate) limits: Limits,
    pub(crate) grids: NamedGrids,
}

impl Context {
    pub(super) fn required(&self, field: &str, grid: Field) -> Result<Grid, Status> {
        Ok(self.optional(field, grid)?.ok_or_else(|| missing(field))?)
    }

    /// A grid in which a named grid's cell with no data is 0.
    pub(super) fn optional(&self, field: &str, grid: Field) -> Result<Option<Grid>, Status> {
        self.with_gaps(field, grid, 0.0)
    }

    /// A grid in which a named grid's cell with no data is `gap`.
    pub(super) fn with_gaps(
        &self,
        field: &str,
        grid: Field,
        gap: f64,
    ) -> Result<Option<Grid>, Status> {
        let read = |grid: v1::Grid| match grid.name.is_empty() {
            true => Ok(Grid::try_from(grid).map_err(|error| error.in_field(field))?),
            false => self.grids.get(field, &grid, gap),
        };
        grid.map(read).transpose()
    }

    /// As [`Self::with_gaps`], for a field where 0 is no safe default, so a sparse grid needs `fill`.
    /// Each of its cells holds a `noun`.
    pub(super) fn filled(
        &self,
        field: &str,
        noun: &str,
        grid: Field,
        gap: f64,
    ) -> Result<Option<Grid>, Status> {
        let sparse = grid.as_ref().and_then(|grid| grid.sparse.as_ref());
        if sparse.is_some_and(|sparse| sparse.fill.is_none()) {
            let message = format!(
                "{field} is sparse, so it must set fill: the {noun} of the cells not listed"
            );
            return Err(Error::invalid(field, message).into());
        }
        self.with_gaps(field, grid, gap)
    }

    /// The shape of the grid in a `field`, unless it leaves that to the others.
    pub(super) fn shape(&self, field: &str, grid: &v1::Grid) -> Result<Option<Shape>, Status> {
        if !grid.name.is_empty() {
            return Ok(Some(self.grids.get(field, grid, 0.0)?.shape()));
        }
        if grid.sparse.is_some() && [grid.rows, grid.cols] == [0; 2] {
            return Ok(None);
        }
        let shape = Shape::from_signed(grid.rows.into(), grid.cols.into());
        Ok(Some(shape.map_err(|error| error.in_field(field))?))
    }

    /// The cells that a grid says it has, before it is checked.
    pub(super) fn claimed_cells(&self, grid: Option<&v1::Grid>) -> u64 {
        let side = |count: i32| u64::from(count.unsigned_abs());
        grid.map_or(0, |grid| match self.grids.shape(&grid.name) {
            Some(shape) => shape.cells() as u64,
            None => side(grid.rows) * side(grid.cols),
        })
    }
}

pub(super) fn missing(field: &str) -> Error {
    Error::invalid(field, format!("{field} is required"))
}

pub(super) fn unknown(field: &str, number: i32) -> Error {
    Error::invalid(field, format!("{field} has the unknown value {number}"))
}

pub(super) fn metric(number: i32) -> Result<Metric> {
    Ok(match v1::Metric::try_from(number).map_err(|_| unknown("metric", number))? {
        v1::Metric::Unspecified | v1::Metric::Manhattan => Metric::Manhattan,
        v1::Metric::Chessboard => Metric::Chessboard,
        v1::Metric::Octile => Metric::Octile,
        v1::Metric::Euclidean => Metric::Euclidean,
    })
}
