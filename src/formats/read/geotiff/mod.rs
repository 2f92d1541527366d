//! TIFF and GeoTIFF: one band of the first image, as stored.

mod layout;
mod place;
mod tags;

use std::io::Cursor;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use tiff::{decoder::Decoder, tags::Tag};

use super::image::{Image, note_depth, note_palette};
use crate::{
    formats::{Notes, options::ReadOptions, quoted, raster::Raster, xml::Element},
    grid::{CellType, Grid, Shape},
};
use layout::Layout;
use tags::{DAMAGED, Tiff, shorts_tag, text_tag};

const GDAL_METADATA: Tag = Tag::Unknown(42112);

pub(super) fn recognises(bytes: &[u8]) -> bool {
    matches!(bytes, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub(super) fn read(bytes: &Bytes, options: &ReadOptions, notes: &mut Notes) -> Result<Image> {
    let mut tiff = Decoder::new(Cursor::new(&bytes[..])).context(DAMAGED)?;
    let layout = Layout::read(&mut tiff, bytes, options)?;
    // The last of two or four bands may be alpha, premultiplied or not.
    let has_alpha = matches!(layout.bands(), 2 | 4)
        && matches!(shorts_tag(&mut tiff, Tag::ExtraSamples).last(), Some(1 | 2));
    let band = match options.band.number {
        None if has_alpha && layout.bands() == 2 => 0,
        _ => options.band.among(layout.bands(), notes)?,
    };
    let nodata = nodata(&mut tiff)?;
    let (georeference, crs) = (place::read(&mut tiff, notes)?, place::crs(&mut tiff));
    let rescale = rescale(&mut tiff, band, notes);
    let colours = shorts_tag(&mut tiff, Tag::ColorMap);
    let entries = colours.len() / 3;
    let entry = |at: usize| [0, 1, 2].map(|part| (colours[part * entries + at] >> 8) as u8);
    note_palette(&(0..entries).map(entry).collect::<Vec<_>>(), notes);
    note_depth(layout.bits(), options, notes);

    let raster = Raster::from(layout.read_band(band, nodata)?).with_nodata(nodata);
    let last = layout.bands() - 1;
    let alpha_counts = matches!(raster.cell_type(), CellType::Uint8 | CellType::Uint16);
    let alpha = (has_alpha && alpha_counts && band != last).then(|| layout.read_band(last, None));
    Ok(Image {
        mask: find_mask(&mut tiff, bytes, band, layout.shape(), notes)?,
        raster: Raster { georeference, rescale, ..raster },
        band,
        alpha: alpha.transpose()?,
        crs,
    })
}

/// The mask for a `band` of an image of this `shape`, in the `bytes` of a `.msk` file.
pub(super) fn read_mask(bytes: &Bytes, band: usize, shape: Shape) -> Result<Grid> {
    ensure!(recognises(bytes), "it is not a TIFF");
    mask_here(&mut Decoder::new(Cursor::new(&bytes[..])).context(DAMAGED)?, bytes, band, shape)
}

/// A mask has one band for all of the image's, or one for each.
fn mask_here(tiff: &mut Tiff, bytes: &Bytes, band: usize, shape: Shape) -> Result<Grid> {
    let (cols, rows) = tiff.dimensions()?;
    ensure!(
        [rows as usize, cols as usize] == [shape.rows(), shape.cols()],
        "its mask has {rows} x {cols} cells, and the image {shape}"
    );
    let layout = Layout::read(tiff, bytes, &ReadOptions::new(shape.cells() as u64))?;
    layout.read_band(if band < layout.bands() { band } else { 0 }, None)
}

/// Goes through the images after the first. Overviews repeat it, so only pages are worth a word.
fn find_mask(
    tiff: &mut Tiff,
    bytes: &Bytes,
    band: usize,
    shape: Shape,
    notes: &mut Notes,
) -> Result<Option<Grid>> {
    const OVERVIEW: u32 = 1;
    const MASK: u32 = 4;
    let mut mask = None;
    while tiff.more_images() {
        let kind =
            tiff.next_image().and_then(|()| tiff.find_tag_unsigned::<u32>(Tag::NewSubfileType));
        match kind.map(Option::unwrap_or_default) {
            Ok(kind) if kind & OVERVIEW != 0 => continue,
            Ok(kind) if kind & MASK != 0 && mask.is_none() => {
                mask = Some(mask_here(tiff, bytes, band, shape)?);
                continue;
            }
            Ok(_) => notes.add("read the first image, and skipped the pages that follow it"),
            Err(_) => {
                notes.add("warning: what follows its first image, a mask perhaps, is damaged")
            }
        }
        break;
    }
    Ok(mask)
}

fn nodata(tiff: &mut Tiff) -> Result<Option<f64>> {
    let Some(text) = text_tag(tiff, Tag::GdalNodata)? else { return Ok(None) };
    let value = text.trim().parse().ok();
    value.map(Some).with_context(|| format!("its nodata, {}, is not a number", quoted(&text)))
}

/// The scale and offset that GDAL's metadata gives a `band`, unless they change nothing.
fn rescale(tiff: &mut Tiff, band: usize, notes: &mut Notes) -> Option<[f64; 2]> {
    let text = text_tag(tiff, GDAL_METADATA).ok()?.filter(|text| text.contains("role="))?;
    let read = || {
        let (metadata, band) = (Element::parse(&text).ok()?, band.to_string());
        let [scale, offset] = [("scale", 1.0), ("offset", 0.0)].map(|(role, neutral)| {
            let item = metadata.children.iter().find(|item| {
                item.attribute("role") == Some(role) && item.attribute("sample") == Some(&band)
            });
            item.map_or(Some(neutral), |item| {
                item.text().parse().ok().filter(|it: &f64| it.is_finite())
            })
        });
        Some([scale?, offset?])
    };
    let rescale = read();
    if rescale.is_none() {
        notes.add(
            "warning: its metadata is damaged, so any scale and offset there were not applied",
        );
    }
    rescale.filter(|&rescale| rescale != [1.0, 0.0])
}
