//! Writes grids as their cells arrive, so that none is ever held whole.

pub(crate) mod geojson;
mod geotiff;
mod npy;
pub(crate) mod records;
mod staging;
pub(crate) mod text;

use std::path::Path;

use anyhow::{Result, bail};

pub(crate) use staging::Staging;

use super::{Notes, crs::Crs, georeference::Georeference};
use crate::grid::{CellType, Grid, Sealed, Shape, with_cell_type};

const USUAL_NODATA: f64 = -9999.0;

/// Takes a grid's cells row by row, in runs of any length. A cell with no value is infinite.
pub(crate) trait Sink {
    fn write(&mut self, cells: &[f64]) -> Result<()>;
    /// Completes the file, after the last cell.
    fn finish(&mut self) -> Result<()>;

    /// Writes a grid that is held whole, and completes the file.
    fn write_whole(&mut self, grid: &Grid) -> Result<()> {
        self.write(&grid.to_vec())?;
        self.finish()
    }
}

/// A grid that is about to be written.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) shape: Shape,
    pub(crate) cell_type: CellType,
    /// What stands for no value in CSV and `.npy`, which cannot declare one.
    pub(crate) blank: f64,
    /// What stands for no value in rasters, which declare it.
    pub(crate) nodata: f64,
    pub(crate) georeference: Option<Georeference>,
}

impl Layer {
    /// A layer of values from 0 up. It keeps the input's nodata if no value can equal that.
    pub(crate) fn new(
        shape: Shape,
        cell_type: CellType,
        georeference: Option<Georeference>,
        input_nodata: Option<f64>,
    ) -> Self {
        // What a value becomes in this type, and the contract's mark for "not reached".
        let (stored, blank): (fn(f64) -> f64, f64) = with_cell_type!(cell_type,
            T => (|value| T::from_real(value).real(), T::MARK.real()),
            Bit => unreachable!("no answer is packed in bits"),
        );
        let is_free = |nodata: &f64| {
            (*nodata < 0.0 && stored(*nodata) == *nodata) || stored(*nodata).is_nan()
        };
        let nodata = input_nodata.into_iter().chain([USUAL_NODATA]).find(is_free).unwrap_or(blank);
        Self { shape, cell_type, blank, nodata, georeference }
    }

    /// `cells` as little-endian bytes, with `absent` where they have no value.
    fn pack(&self, cells: &[f64], absent: f64) -> Vec<u8> {
        let cells = cells.iter().map(|&cell| if cell.is_finite() { cell } else { absent });
        with_cell_type!(self.cell_type,
            T => bytemuck::pod_collect_to_vec(&cells.map(T::from_real).collect::<Vec<_>>()),
            Bit => unreachable!("no answer is packed in bits"),
        )
    }
}

/// The format of a file to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// With this separator.
    Delimited(u8),
    Json,
    Npy,
    Esri,
    GeoTiff,
    Png,
}

impl Format {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        Some(match path.extension()?.to_str()?.to_lowercase().as_str() {
            "csv" => Self::Delimited(b','),
            "tsv" => Self::Delimited(b'\t'),
            "json" => Self::Json,
            "npy" => Self::Npy,
            "asc" => Self::Esri,
            "tif" | "tiff" => Self::GeoTiff,
            "png" => Self::Png,
            _ => return None,
        })
    }
}

/// Starts the file `path`, in the format that its extension names.
pub(crate) fn create(
    path: &Path,
    layer: Layer,
    staging: &Staging,
    notes: &mut Notes,
) -> Result<Box<dyn Sink>> {
    let out = staging.create(path)?;
    Ok(match Format::of(path) {
        Some(Format::Delimited(separator)) => {
            Box::new(text::Rows::delimited(out, &layer, separator))
        }
        Some(Format::Json) => Box::new(text::Rows::json(out, &layer)),
        Some(Format::Npy) => Box::new(npy::Writer::new(out, layer)?),
        Some(Format::GeoTiff) => Box::new(geotiff::Writer::new(out, layer)?),
        Some(Format::Esri) => {
            write_prj(&path.with_extension("prj"), &layer, staging, notes)?;
            Box::new(text::Rows::esri(out, &layer)?)
        }
        Some(Format::Png) | None => bail!("a grid cannot be written to {}", path.display()),
    })
}

/// Writes the coordinate system that goes beside an Esri ASCII grid, if there is text for it.
fn write_prj(path: &Path, layer: &Layer, staging: &Staging, notes: &mut Notes) -> Result<()> {
    let crs = layer.georeference.as_ref().map_or(&Crs::Unknown, |place| &place.crs);
    if let Some(wkt) = crs.wkt() {
        return staging.write(path, wkt.as_bytes());
    }
    if *crs != Crs::Unknown {
        notes.add(
            "an Esri ASCII grid keeps the place but not the coordinate system; \
             a GeoTIFF keeps both",
        );
    }
    if path.exists() {
        notes.add(format!(
            "warning: {} was there before, and will be taken for this grid's coordinate system",
            path.display()
        ));
    }
    Ok(())
}
