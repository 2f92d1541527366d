//! How large the cells are: one size, a size for each row, or a map's.

use std::sync::Arc;

use super::map::Map;
use crate::{
    Error, Result,
    grid::{Position, Shape},
    solver::{CellSize, Metric},
};

#[derive(Clone, Debug)]
pub(super) enum Lengths {
    Even(CellSize),
    ByRow(Arc<[CellSize]>),
    /// One that is not flat.
    Curved(Map),
}

impl Lengths {
    /// Either kind of size takes the place of the map.
    pub(super) fn check(
        cell_size: Option<CellSize>,
        row_sizes: Vec<CellSize>,
        map: Option<Map>,
        shape: Shape,
        metric: Metric,
    ) -> Result<Self> {
        let cell_size = cell_size.map(|size| size.check("cell_size", metric)).transpose()?;
        let (given, rows) = (row_sizes.len(), shape.rows());
        let fault = match (cell_size, map) {
            (Some(size), _) if given == 0 => return Ok(Self::Even(size)),
            (None, Some(map)) if given == 0 => return Self::of_map(map, shape, metric),
            _ if given == 0 => return Ok(Self::Even(CellSize::UNIT)),
            _ if given != rows => format!("has {given} sizes, but the city has {rows} rows"),
            (Some(_), _) => "takes the place of cell_size, so set only one".into(),
            _ if metric == Metric::Chessboard => {
                "does not go with METRIC_CHESSBOARD; use METRIC_OCTILE".into()
            }
            _ => {
                for (row, size) in row_sizes.iter().enumerate() {
                    size.check(format_args!("row_sizes[{row}]"), metric)?;
                }
                return Ok(Self::ByRow(row_sizes.into()));
            }
        };
        Err(Error::invalid("row_sizes", format!("row_sizes {fault}")))
    }

    fn of_map(map: Map, shape: Shape, metric: Metric) -> Result<Self> {
        if map.shape() != shape {
            let message =
                format!("map was measured for {}, but the grids are {shape}", map.shape());
            return Err(Error::invalid("map", message));
        }
        match map.cell_size() {
            Some(size) => size.check("placement", metric).map(Self::Even),
            None if metric == Metric::Chessboard => {
                let message = "METRIC_CHESSBOARD needs square cells of one size, and this map's \
                               are not so on the ground; use METRIC_OCTILE";
                Err(Error::invalid("metric", message))
            }
            None => Ok(Self::Curved(map)),
        }
    }

    /// A row past the last has the last one's size.
    pub(super) fn size_at(&self, at: Position) -> CellSize {
        match self {
            Self::Even(size) => *size,
            Self::ByRow(sizes) => sizes[at.row.min(sizes.len() - 1)],
            Self::Curved(map) => map.size_at(at),
        }
    }

    /// No move of one cell is shorter.
    pub(super) fn least_side(&self) -> f64 {
        match self {
            Self::Even(size) => size.shorter_side(),
            Self::ByRow(sizes) => {
                sizes.iter().map(|size| size.shorter_side()).fold(f64::MAX, f64::min)
            }
            Self::Curved(map) => map.least_side(),
        }
    }
}
