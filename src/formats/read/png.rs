//! PNG images. Values are kept as stored: 16 bits stay 16 bits, and a palette gives its indices.

use std::io::Cursor;

use anyhow::{Context, Result};
use png::{ColorType, Decoder};

use super::{DEFLATE_RATIO, ReadOptions, check_holds, sample};
use crate::formats::{Notes, raster::Raster};

const DAMAGED: &str = "the PNG is damaged or cut short";

pub(super) fn read(bytes: &[u8], options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    let mut decoder = Decoder::new(Cursor::new(bytes));
    let header = decoder.read_header_info().context(DAMAGED)?;
    let shape = options.shape(header.height.into(), header.width.into())?;
    let length = (header.raw_row_length() - 1).saturating_mul(shape.rows());
    check_holds(shape, length as u64 / DEFLATE_RATIO, bytes.len())?;

    let mut reader = decoder.read_info().context(DAMAGED)?;
    let mut pixels = vec![0; length];
    let frame = reader.next_frame(&mut pixels).context(DAMAGED)?;
    let (bands, bits) = (frame.color_type.samples(), frame.bit_depth as usize);
    let band = |band: usize| {
        pixels.chunks_exact(frame.line_size).flat_map(move |row| {
            (0..shape.cols()).map(move |col| sample(row, col * bands + band, bits))
        })
    };

    // Paint programs save grey pictures as colour, often with an alpha band that is all opaque.
    let is_grey = bands < 3 || (band(0).eq(band(1)) && band(0).eq(band(2)));
    let is_opaque =
        bands % 2 == 1 || band(bands - 1).all(|alpha| alpha.count_ones() as usize == bits);
    let picked = match options.band.number {
        None if is_grey && is_opaque => 0,
        _ => options.band.among(bands, notes)?,
    };
    let raster = match bits {
        16 => Raster::new(shape, band(picked).collect())?,
        _ => Raster::new(shape, band(picked).map(|value| value as u8).collect())?,
    };
    // The one grey that is declared transparent, as GDAL writes nodata.
    let transparent =
        reader.info().trns.as_deref().filter(|_| frame.color_type == ColorType::Grayscale);
    let big_endian =
        |bytes: &[u8]| bytes.iter().fold(0.0, |sum, &byte| sum * 256.0 + f64::from(byte));
    Ok(raster.with_nodata(transparent.map(big_endian)))
}
