//! Writes grids as their cells arrive, so that none is ever held whole.

mod cell_deflate;
mod draft;
mod format;
pub(crate) mod geojson;
mod geotiff;
mod layer;
mod npy;
pub(crate) mod records;
mod side_files;
mod staging;
mod strips;
pub(crate) mod text;

use std::path::Path;

use anyhow::{Result, bail};

pub(crate) use format::Format;
pub(crate) use layer::{Layer, Sink};
pub(crate) use staging::{Clash, Staging};

use super::{Notes, crs::Crs};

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
        Some(Format::Png | Format::GeoJson) | None => {
            bail!("a grid cannot be written to {}", path.display())
        }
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
    Ok(())
}
