//! Reads a grid from a file of any format, which is told by its content and not by its name.

mod geotiff;
mod image;
mod npy;
mod pgm;
mod png;
mod ros;
mod sidecars;

use anyhow::{Result, bail};

use super::{
    Notes, memory,
    options::ReadOptions,
    raster::Raster,
    source::{Sidecars, Source},
    text,
};

/// Reads the grid in `source`, with what the files beside it say.
pub(crate) fn read(
    source: Source,
    sidecars: Sidecars,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Raster> {
    /// A ROS map's YAML is no longer than this.
    const HEAD: usize = 1 << 13;
    let head = source.head(HEAD)?;
    let image: image::Image = if geotiff::recognises(&head) {
        geotiff::read(&source.into_bytes()?.into(), options, notes)?
    } else if png::recognises(&head) {
        png::read(&source.into_bytes()?, options, notes)?
    } else {
        options.band.among(1, notes)?;
        let short_text =
            text::decode(&head, &mut Notes::default()).ok().filter(|_| head.len() < HEAD);
        match head[..] {
            [0x93, b'N', b'U', b'M', b'P', b'Y', ..] => {
                npy::read(source.into_bytes()?.into(), options)?
            }
            _ if pgm::recognises(&head) => pgm::read(&source.into_bytes()?, options, notes)?,
            [b'P', b'1' | b'3' | b'4' | b'6', b'\n', ..] => {
                bail!("it is a PBM or PPM image; save it as PGM or PNG")
            }
            _ => match short_text.filter(|text| ros::recognises(text)) {
                Some(yaml) => ros::read(&yaml, sidecars, options, notes)?,
                None => text::read_grid(source, sidecars.extension() == "xyz", options, notes)?,
            },
        }
        .into()
    };
    // Every command makes a copy of about this size, in ways that cannot fail gently.
    memory::check(image.raster.cell_type().grid_bytes(image.raster.shape()), None)?;
    sidecars::apply(image, sidecars, notes)
}
