//! PNG images. Values are kept as stored: 16 bits stay 16 bits, and a palette of colours gives its
//! indices.

use std::io::Cursor;

use anyhow::{Context, Result};
use png::{ColorType, Decoder, Info, Transformations};

use super::image::{Image, check_depth, pick_band, sample, through_palette};
use crate::{
    formats::{
        memory,
        options::{ReadOptions, check_holds},
        raster::Raster,
        tiff_codec::DEFLATE_RATIO,
    },
    grid::Shape,
};

const DAMAGED: &str = "the PNG is damaged or cut short";

pub(super) fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x89PNG")
}

/// A whole image, row by row.
struct Pixels {
    shape: Shape,
    bands: usize,
    bits: usize,
    rows: Vec<u8>,
    info: Info<'static>,
}

impl Pixels {
    fn decode(bytes: &[u8], changes: Transformations, options: &ReadOptions) -> Result<Self> {
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(changes);
        let header = decoder.read_header_info().context(DAMAGED)?;
        let shape = options.shape(header.height.into(), header.width.into())?;
        let length = (header.raw_row_length() - 1).saturating_mul(shape.rows());
        check_holds(shape, length as u64 / DEFLATE_RATIO, bytes.len())?;

        let mut reader = decoder.read_info().context(DAMAGED)?;
        let mut rows = memory::zeroed(reader.output_buffer_size().context(DAMAGED)?)?;
        let frame = reader.next_frame(&mut rows).context(DAMAGED)?;
        let (bands, bits) = (frame.color_type.samples(), frame.bit_depth as usize);
        Ok(Self { shape, bands, bits, rows, info: reader.info().clone() })
    }

    fn samples(&self, band: usize) -> impl Iterator<Item = u16> {
        self.rows.chunks_exact(self.rows.len() / self.shape.rows()).flat_map(move |row| {
            (0..self.shape.cols()).map(move |col| sample(row, col * self.bands + band, self.bits))
        })
    }

    fn band(&self, band: usize) -> Result<Raster> {
        memory::check(self.shape.cells() * self.bits.div_ceil(8), None)?;
        match self.bits {
            16 => Raster::new(self.shape, self.samples(band).collect()),
            8 => Raster::new(
                self.shape,
                self.rows.chunks_exact(self.bands).map(|it| it[band]).collect(),
            ),
            _ => Raster::new(self.shape, self.samples(band).map(|value| value as u8).collect()),
        }
    }

    /// The colour that is declared transparent, with a sample for each band.
    fn transparent_colour(&self) -> Option<Vec<u16>> {
        let bytes = self.info.trns.as_deref().filter(|bytes| bytes.len() >= self.bands)?;
        let big_endian =
            |bytes: &[u8]| bytes.iter().fold(0, |sum, &byte| sum << 8 | u16::from(byte));
        Some(bytes.chunks_exact(bytes.len() / self.bands).map(big_endian).collect())
    }
}

pub(super) fn read(bytes: &[u8], options: &ReadOptions) -> Result<Image> {
    let pixels = Pixels::decode(bytes, Transformations::IDENTITY, options)?;
    let (shape, bands) = (pixels.shape, pixels.bands);
    let colours = if bands < 3 { 1 } else { 3 };
    let band =
        pick_band([bands, colours], options, |it| Ok(pixels.samples(0).eq(pixels.samples(it))))?;
    let (mut nodata, mut mask) = (None, None);
    match (pixels.info.color_type, pixels.transparent_colour()) {
        (ColorType::Indexed, _) => {
            let alphas = pixels.info.trns.as_deref().unwrap_or_default();
            let clear = alphas.iter().position(|&alpha| alpha == 0);
            let indices = pixels.band(0)?.with_nodata(clear.map(|entry| entry as f64));
            let shown = indices.without(|entry| alphas.get(entry as usize) == Some(&0))?;
            let palette = pixels.info.palette.as_deref().unwrap_or_default();
            return through_palette(shown, palette.as_chunks().0, options).map(Image::from);
        }
        (ColorType::Grayscale, colour) => {
            check_depth(pixels.bits, options)?;
            nodata = colour.map(|grey| grey[0].into());
        }
        (ColorType::Rgb, Some(colour)) => {
            let mut shown = memory::zeroed::<u8>(shape.cells())?;
            for (band, &transparent) in colour.iter().enumerate().take(bands) {
                let cells = shown.iter_mut().zip(pixels.samples(band));
                cells.for_each(|(cell, value)| *cell |= u8::from(value != transparent));
            }
            mask = Some(Raster::new(shape, shown)?.grid);
        }
        _ => {}
    }
    let alpha =
        (bands % 2 == 0 && band != bands - 1).then(|| pixels.band(bands - 1)).transpose()?;
    let raster = match (bands, pixels.bits) {
        (1, 8) => Raster::new(shape, pixels.rows)?,
        _ => pixels.band(band)?,
    };
    let alpha = alpha.map(|alpha| alpha.grid);
    Ok(Image { band, mask, alpha, ..raster.with_nodata(nodata).into() })
}

/// The mean of each pixel's red, green, blue and any alpha, from 0 to 255.
pub(super) fn shades(bytes: &[u8], options: &ReadOptions) -> Result<Raster> {
    let pixels = Pixels::decode(bytes, Transformations::normalize_to_color8(), options)?;
    let shade = |pixel: &[u8]| match *pixel {
        [grey, alpha] => (3.0 * f32::from(grey) + f32::from(alpha)) / 4.0,
        _ => pixel.iter().copied().map(f32::from).sum::<f32>() / pixel.len() as f32,
    };
    memory::check(pixels.shape.cells() * size_of::<f32>(), None)?;
    Raster::new(pixels.shape, pixels.rows.chunks_exact(pixels.bands).map(shade).collect())
}
