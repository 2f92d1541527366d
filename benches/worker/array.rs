//! The inputs that `benches/peers` passes as files.

use std::{fs, path::PathBuf};

use anyhow::{Result, bail};
use gridsolve::grid::{CellType, Grid};
use serde::Deserialize;

/// A file of bare cells.
#[derive(Deserialize)]
pub(crate) struct Array {
    path: PathBuf,
    shape: (usize, usize),
    dtype: String,
}

impl Array {
    pub(crate) fn read(&self) -> Result<Grid> {
        let cell_type = match self.dtype.as_str() {
            "uint8" => CellType::Uint8,
            "int32" => CellType::Int32,
            "int64" => CellType::Int64,
            "float32" => CellType::Float32,
            "float64" => CellType::Float64,
            other => bail!("no task uses {other}"),
        };
        Ok(Grid::packed(self.shape.0, self.shape.1, cell_type, fs::read(&self.path)?.into())?)
    }
}

/// Reads an array that a task may leave out.
pub(crate) fn read_any(array: &Option<Array>) -> Result<Option<Grid>> {
    array.as_ref().map(Array::read).transpose()
}
