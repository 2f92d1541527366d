//! Reads a grid from a file of any format, which is told by its content and not by its name.

mod foreign;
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
use foreign::Foreign;
pub(crate) use foreign::shell_word;
use image::Image;

/// Reads the grid in `source`, with what the files beside it say.
pub(crate) fn read(
    source: Source,
    sidecars: Sidecars,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Raster> {
    let raster = read_image(source, sidecars, options, notes).and_then(|image| {
        // Every command makes a copy of about this size, in ways that cannot fail gently.
        memory::check(image.raster.cell_type().grid_bytes(image.raster.shape()), None)?;
        sidecars::apply(image, sidecars, options)
    });
    raster.map_err(|error| match error.downcast_ref::<Foreign>() {
        Some(foreign) => foreign.refusal(sidecars.path),
        None => error,
    })
}

fn read_image(
    source: Source,
    sidecars: Sidecars,
    options: &ReadOptions,
    notes: &mut Notes,
) -> Result<Image> {
    /// A ROS map's YAML is no longer than this.
    const HEAD: usize = 1 << 13;
    let (head, extension) = (source.head(HEAD)?, sidecars.extension());
    if geotiff::recognises(&head) {
        return geotiff::read(&source.into_bytes()?.into(), options);
    }
    if png::recognises(&head) {
        return png::read(&source.into_bytes()?, options);
    }
    options.band.among(1)?;
    if head.starts_with(b"\x93NUMPY") {
        return npy::read(source.into_bytes()?.into(), options).map(Image::from);
    }
    if pgm::recognises(&head) {
        return pgm::read(&source.into_bytes()?, options).map(Image::from);
    }
    if let Some(foreign) = Foreign::of(&head, &extension) {
        bail!(foreign);
    }
    let raster = match text::decode(&head, &mut Notes::default()) {
        Ok(yaml) if head.len() < HEAD && ros::recognises(&yaml) => {
            ros::read(&yaml, sidecars, options, notes)?
        }
        // Half of the bytes of UTF-16 are zeros too, but never two together.
        Err(_) if head.array_windows().any(|pair| pair == &[0, 0]) => bail!(Foreign::unknown()),
        _ => text::read_grid(source, extension == "xyz", options, notes)?,
    };
    Ok(raster.into())
}
