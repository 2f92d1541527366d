//! TIFF and GeoTIFF: one band of the first image, as stored.

mod layout;
mod place;
mod tags;

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use tiff::{decoder::Decoder, tags::Tag};

use super::{
    foreign::Foreign,
    image::{Image, check_depth, names_unit, pick_band, through_palette},
};
use crate::{
    formats::{
        options::ReadOptions,
        quoted,
        raster::{Raster, cells_of},
        xml::Element,
    },
    grid::{CellType, Grid, Shape},
};
use layout::Layout;
use tags::{DAMAGED, Tiff, shorts_tag, text_tag};

const GDAL_METADATA: Tag = Tag::Unknown(42112);

pub(super) fn recognises(bytes: &[u8]) -> bool {
    matches!(bytes, [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..])
}

pub(super) fn read(bytes: &Bytes, options: &ReadOptions) -> Result<Image> {
    let mut tiff = Decoder::new(Cursor::new(&bytes[..])).context(DAMAGED)?;
    let layout = Layout::read(&mut tiff, bytes, options)?;
    // The last of two or four bands may be alpha, premultiplied or not.
    let has_alpha = matches!(layout.bands(), 2 | 4)
        && matches!(shorts_tag(&mut tiff, Tag::ExtraSamples).last(), Some(1 | 2));
    let (nodata, last) = (nodata(&mut tiff)?, layout.bands() - 1);
    let band = pick_band([last + 1, last + usize::from(!has_alpha)], options, |band| {
        let (first, other) = (layout.read_band(0, nodata)?, layout.read_band(band, nodata)?);
        Ok(cells_of(&first).map(f64::to_bits).eq(cells_of(&other).map(f64::to_bits)))
    })?;
    let (georeference, crs) = (place::read(&mut tiff)?, place::crs(&mut tiff));
    let cells = Raster::from(layout.read_band(band, nodata)?).with_nodata(nodata);
    let mut raster = Raster { georeference, ..cells };
    apply_metadata(&mut raster, &mut tiff, band).context("its metadata is damaged")?;

    let colours = shorts_tag(&mut tiff, Tag::ColorMap);
    // GDAL gives every mask of single bits a palette of black and white.
    let entries =
        if layout.bits() == 1 && raster.georeference.is_some() { 0 } else { colours.len() / 3 };
    let entry = |at: usize| [0, 1, 2].map(|part| (colours[part * entries + at] >> 8) as u8);
    if entries == 0 {
        check_depth(layout.bits(), options)?;
    }
    let raster = through_palette(raster, &(0..entries).map(entry).collect::<Vec<_>>(), options)?;
    let alpha_counts = matches!(raster.cell_type(), CellType::Uint8 | CellType::Uint16);
    let alpha = (has_alpha && alpha_counts && band != last).then(|| layout.read_band(last, None));
    Ok(Image {
        mask: find_mask(&mut tiff, bytes, band, layout.shape())?,
        raster,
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

/// Goes through the images after the first. Smaller ones repeat it, as overviews or thumbnails.
fn find_mask(tiff: &mut Tiff, bytes: &Bytes, band: usize, shape: Shape) -> Result<Option<Grid>> {
    const OVERVIEW: u32 = 1;
    const MASK: u32 = 4;
    let mut mask = None;
    while tiff.more_images() {
        let kind =
            tiff.next_image().and_then(|()| tiff.find_tag_unsigned::<u32>(Tag::NewSubfileType));
        let kind = kind.context("what follows its first image, a mask perhaps, is damaged")?;
        let (cols, rows) = tiff.dimensions()?;
        match kind.unwrap_or_default() {
            kind if kind & OVERVIEW != 0 => {}
            kind if kind & MASK != 0 && mask.is_none() => {
                mask = Some(mask_here(tiff, bytes, band, shape)?);
            }
            _ if rows as usize * (cols as usize) < shape.cells() => {}
            _ => bail!(Foreign::new("it has several pages").by("gdal_translate GTIFF_DIR:1:")),
        }
    }
    Ok(mask)
}

fn nodata(tiff: &mut Tiff) -> Result<Option<f64>> {
    let Some(text) = text_tag(tiff, Tag::GdalNodata)? else { return Ok(None) };
    let value = text.trim().parse().ok();
    value.map(Some).with_context(|| format!("its nodata, {}, is not a number", quoted(&text)))
}

/// Gives `raster` the scale, the offset and the unit that GDAL's metadata has for its `band`.
fn apply_metadata(raster: &mut Raster, tiff: &mut Tiff, band: usize) -> Result<()> {
    let Some(text) = text_tag(tiff, GDAL_METADATA)?.filter(|text| !text.trim().is_empty()) else {
        return Ok(());
    };
    let (metadata, band) = (Element::parse(&text)?, band.to_string());
    let items =
        |sample| metadata.children.iter().filter(move |it| it.attribute("sample") == sample);
    let in_role = |role| items(Some(&*band)).find(|item| item.attribute("role") == Some(role));
    let number = |role, neutral| {
        let number = in_role(role).map_or(Some(neutral), |item| item.text().parse().ok());
        number.filter(|it: &f64| it.is_finite()).with_context(|| format!("its {role} is no number"))
    };
    let rescale = [number("scale", 1.0)?, number("offset", 0.0)?];
    raster.rescale = Some(rescale).filter(|&rescale| rescale != [1.0, 0.0]);
    let mut all = items(Some(&*band)).chain(items(None));
    let unit = in_role("unittype")
        .or_else(|| all.find(|item| item.attribute("name").is_some_and(names_unit)));
    raster.unit = unit.map(|item| item.text().to_owned());
    Ok(())
}
