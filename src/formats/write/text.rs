//! Grids as text: CSV, JSON's nested arrays and Esri ASCII.

use std::io::Write;

use anyhow::{Result, ensure};

use super::layer::{Layer, Sink, USUAL_NODATA};
use crate::{formats::georeference::Georeference, grid::CellType};

/// Rows of numbers, with a format's punctuation.
pub(crate) struct Rows<W> {
    out: W,
    cols: usize,
    is_single_precision: bool,
    written: usize,
    marks: Punctuation,
    /// What stands for a cell with no value.
    absent: String,
}

#[derive(Clone, Copy)]
struct Punctuation {
    opening: &'static str,
    between_cells: &'static str,
    between_rows: &'static str,
    closing: &'static str,
}

impl Punctuation {
    const JSON: Self =
        Self { opening: "[[", between_cells: ",", between_rows: "],\n[", closing: "]]" };

    fn lines(between_cells: &'static str) -> Self {
        Self { opening: "", between_cells, between_rows: "\n", closing: "\n" }
    }
}

impl<W: Write> Rows<W> {
    fn new(out: W, layer: &Layer, marks: Punctuation, absent: String) -> Self {
        let is_single_precision = layer.cell_type == CellType::Float32;
        Self { out, cols: layer.shape.cols(), is_single_precision, written: 0, marks, absent }
    }

    pub(super) fn delimited(out: W, layer: &Layer, separator: u8) -> Self {
        let between = if separator == b'\t' { "\t" } else { "," };
        Self::new(out, layer, Punctuation::lines(between), spelled(layer.blank))
    }

    pub(crate) fn json(out: W, layer: &Layer) -> Self {
        Self::new(out, layer, Punctuation::JSON, "null".into())
    }

    pub(super) fn esri(mut out: W, layer: &Layer) -> Result<Self> {
        let (rows, cols) = (layer.shape.rows(), layer.shape.cols());
        let ([west, south], [width, down]) = match &layer.georeference {
            Some(place) => (place.point(rows as f64, 0.0), place.step),
            None => ([0.0, 0.0], [1.0, -1.0]),
        };
        ensure!(
            width > 0.0 && down < 0.0,
            "an Esri ASCII grid has north up, and this raster does not; write a GeoTIFF"
        );
        writeln!(out, "ncols {cols}\nnrows {rows}\nxllcorner {west}\nyllcorner {south}")?;
        if layer.georeference.as_ref().is_none_or(Georeference::has_square_cells) {
            writeln!(out, "cellsize {width}")?;
        } else {
            writeln!(out, "dx {width}\ndy {}", -down)?;
        }
        let nodata = spelled(if layer.nodata.is_finite() { layer.nodata } else { USUAL_NODATA });
        writeln!(out, "NODATA_value {nodata}")?;
        Ok(Self::new(out, layer, Punctuation::lines(" "), nodata))
    }

    pub(crate) fn out(&mut self) -> &mut W {
        &mut self.out
    }
}

/// The shortest text that reads back as `value`.
pub(super) fn spelled(value: f64) -> String {
    if value.abs() < 1e15 && value.fract() == 0.0 {
        value.to_string()
    } else {
        format!("{value:?}")
    }
}

impl<W: Write> Sink for Rows<W> {
    fn write(&mut self, cells: &[f64]) -> Result<()> {
        let Punctuation { opening, between_cells, between_rows, .. } = self.marks;
        let mut text = Vec::with_capacity(cells.len() * 8);
        for &cell in cells {
            text.extend(match self.written {
                0 => opening.as_bytes(),
                index if index % self.cols == 0 => between_rows.as_bytes(),
                _ => between_cells.as_bytes(),
            });
            self.written += 1;
            // JSON's numbers suit every format here, and its writer is fast.
            if !cell.is_finite() {
                text.extend(self.absent.as_bytes());
            } else if cell.abs() < 1e15 && cell as i64 as f64 == cell {
                serde_json::to_writer(&mut text, &(cell as i64))?;
            } else if self.is_single_precision {
                serde_json::to_writer(&mut text, &(cell as f32))?;
            } else {
                serde_json::to_writer(&mut text, &cell)?;
            }
        }
        Ok(self.out.write_all(&text)?)
    }

    fn finish(&mut self) -> Result<()> {
        self.out.write_all(self.marks.closing.as_bytes())?;
        Ok(self.out.flush()?)
    }
}
