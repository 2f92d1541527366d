//! TIFF and GeoTIFF: one band of the first image, as stored.

mod layout;
mod place;

use std::io::Cursor;

use anyhow::{Context, Result};
use tiff::{decoder::Decoder, tags::Tag};

use super::ReadOptions;
use crate::formats::{Notes, quoted, raster::Raster};
use layout::Layout;

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

const DAMAGED: &str = "the TIFF is damaged, cut short or of a kind that is not supported";
const GDAL_METADATA: Tag = Tag::Unknown(42112);

pub(super) fn read(bytes: &[u8], options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    let mut tiff = Decoder::new(Cursor::new(bytes)).context(DAMAGED)?;
    let layout = Layout::read(&mut tiff, bytes, options)?;
    let band = options.band.among(layout.bands(), notes)?;
    let nodata = nodata(&mut tiff)?;
    let georeference = place::read(&mut tiff, notes)?;
    if text_tag(&mut tiff, GDAL_METADATA).is_ok_and(|xml| xml.is_some_and(|xml| rescales(&xml))) {
        notes.add("read the values as stored, without the scale and offset that the file gives");
    }
    let grid = layout.read_band(band, nodata)?;
    note_other_images(&mut tiff, notes);
    Ok(Raster { georeference, ..Raster::from(grid).with_nodata(nodata) })
}

fn nodata(tiff: &mut Tiff) -> Result<Option<f64>> {
    let Some(text) = text_tag(tiff, Tag::GdalNodata)? else { return Ok(None) };
    let value = text.trim().parse().ok();
    value.map(Some).with_context(|| format!("its nodata, {}, is not a number", quoted(&text)))
}

fn text_tag(tiff: &mut Tiff, tag: Tag) -> Result<Option<String>> {
    tiff.find_tag(tag)
        .and_then(|value| value.map(|value| value.into_string()).transpose())
        .context(DAMAGED)
}

/// Whether GDAL's metadata gives a band a scale other than 1 or an offset other than 0.
fn rescales(xml: &str) -> bool {
    [("role=\"scale\">", 1.0), ("role=\"offset\">", 0.0)].into_iter().any(|(role, neutral)| {
        xml.split(role)
            .skip(1)
            .any(|item| item.split('<').next().and_then(|text| text.parse().ok()) != Some(neutral))
    })
}

/// Overviews repeat the first image, so only masks and further pages are worth a word.
fn note_other_images(tiff: &mut Tiff, notes: &mut Notes) {
    const OVERVIEW: u32 = 1;
    while tiff.more_images() {
        let kind =
            tiff.next_image().and_then(|()| tiff.find_tag_unsigned::<u32>(Tag::NewSubfileType));
        if !kind.is_ok_and(|kind| kind.unwrap_or(0) & OVERVIEW != 0) {
            return notes.add("read the first image, and skipped the mask or pages that follow it");
        }
    }
}
