//! The tags that put a TIFF on the map.

use anyhow::{Context, Result, ensure};
use tiff::tags::Tag;

use super::{DAMAGED, Tiff, text_tag};
use crate::formats::{
    Notes,
    crs::{Crs, GeoKeys},
    georeference::Georeference,
};

pub(super) fn read(tiff: &mut Tiff, notes: &mut Notes) -> Result<Option<Georeference>> {
    let matrix = doubles_tag(tiff, Tag::ModelTransformationTag)?;
    let scale = doubles_tag(tiff, Tag::ModelPixelScaleTag)?;
    let ties = doubles_tag(tiff, Tag::ModelTiepointTag)?;
    let (corner, step) = match (&matrix[..], &scale[..], &ties[..]) {
        (&[dx, skew_x, _, x, skew_y, dy, _, y, ..], ..) => {
            ensure!(
                skew_x.abs() <= dx.abs() * 1e-9 && skew_y.abs() <= dy.abs() * 1e-9,
                "the raster is rotated; warp it so that north is up"
            );
            ([x, y], [dx, dy])
        }
        (_, &[width, height, ..], &[col, row, _, x, y, ..]) => {
            ([x - col * width, y + row * height], [width, -height])
        }
        (_, _, []) => return Ok(None),
        _ => {
            notes.add("skipped its control points, which give no cell size");
            return Ok(None);
        }
    };
    let mut keys = GeoKeys {
        directory: tiff
            .find_tag_unsigned_vec(Tag::GeoKeyDirectoryTag)
            .context(DAMAGED)?
            .unwrap_or_default(),
        doubles: doubles_tag(tiff, Tag::GeoDoubleParamsTag)?,
        // Only citations are text, so text that cannot be read costs nothing that matters.
        ascii: text_tag(tiff, Tag::GeoAsciiParamsTag).ok().flatten().unwrap_or_default(),
    };
    let shift = if keys.anchor_at_corners() { 0.5 } else { 0.0 };
    let corner = [0, 1].map(|axis| corner[axis] - shift * step[axis]);
    let crs = if keys.directory.len() > 4 { Crs::Keys(keys) } else { Crs::Unknown };
    Georeference::new(corner, step, crs).map(Some)
}

fn doubles_tag(tiff: &mut Tiff, tag: Tag) -> Result<Vec<f64>> {
    tiff.find_tag(tag)
        .and_then(|value| value.map_or(Ok(Vec::new()), |value| value.into_f64_vec()))
        .context(DAMAGED)
}
