//! The tags that put a TIFF on the map.

use anyhow::{Context, Result, bail};
use tiff::tags::Tag;

use super::tags::{DAMAGED, Tiff, doubles_tag, text_tag};
use crate::formats::{
    crs::{Crs, GeoKeys},
    georeference::Georeference,
    read::{foreign::Foreign, image::place_by_affine},
};

pub(super) fn read(tiff: &mut Tiff) -> Result<Option<Georeference>> {
    let matrix = doubles_tag(tiff, Tag::ModelTransformationTag)?;
    let scale = doubles_tag(tiff, Tag::ModelPixelScaleTag)?;
    let ties = doubles_tag(tiff, Tag::ModelTiepointTag)?;
    let affine = match (&matrix[..], &scale[..], &ties[..]) {
        (&[dx, skew_x, _, x, skew_y, dy, _, y, ..], ..) => [x, dx, skew_x, y, skew_y, dy],
        // By the standard a negative height puts south up, but GDAL and its writers mean north up.
        (_, &[width, height, ..], &[col, row, _, x, y, ..]) => {
            [x - col * width, width, 0.0, y + row * height.abs(), 0.0, -height.abs()]
        }
        (_, _, []) => return Ok(None),
        _ => bail!(Foreign::new("only control points give its place").by("gdalwarp ")),
    };
    let mut keys = keys(tiff)?;
    let shift = if keys.anchor_at_corners() { 0.5 } else { 0.0 };
    let Georeference { corner, step, .. } = place_by_affine(affine)?;
    let corner = [0, 1].map(|axis| corner[axis] - shift * step[axis]);
    Georeference::new(corner, step, system(keys)).map(Some)
}

/// The coordinate system alone, for a file whose place is given beside it.
pub(super) fn crs(tiff: &mut Tiff) -> Crs {
    let mut keys = keys(tiff).unwrap_or_default();
    keys.anchor_at_corners();
    system(keys)
}

fn system(keys: GeoKeys) -> Crs {
    if keys.directory.len() > 4 { Crs::Keys(keys) } else { Crs::Unknown }
}

fn keys(tiff: &mut Tiff) -> Result<GeoKeys> {
    Ok(GeoKeys {
        directory: tiff
            .find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)
            .context(DAMAGED)?
            .unwrap_or_default(),
        doubles: doubles_tag(tiff, Tag::GeoDoubleParamsTag)?,
        // Only citations are text, so text that cannot be read costs nothing that matters.
        ascii: text_tag(tiff, Tag::GeoAsciiParamsTag).ok().flatten().unwrap_or_default(),
    })
}
