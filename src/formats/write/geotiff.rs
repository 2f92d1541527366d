//! GeoTIFF, in deflated strips.
//!
//! The `tiff` crate compresses only an image that it is given whole. So strips are written here as
//! they fill, behind a gap, and the crate then puts the header and the tags into the gap.

use std::io::{Seek, SeekFrom, Write};

use anyhow::Result;
use flate2::{Compression, write::ZlibEncoder};
use tiff::{
    encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard},
    tags::{CompressionMethod, PhotometricInterpretation, SampleFormat, Tag},
};

use super::{Layer, Sink, text::spelled};
use crate::{
    formats::{crs::GeoKeys, tiff_codec::Predictor},
    grid::CellType,
};

const STRIP_BYTES: usize = 1 << 18;

pub(super) struct Writer<W> {
    out: W,
    layer: Layer,
    keys: Option<GeoKeys>,
    rows_per_strip: usize,
    strip: ZlibEncoder<Vec<u8>>,
    predictor: Predictor,
    /// The part of a row that has arrived.
    row: Vec<u8>,
    rows_written: usize,
    /// Where each strip starts, and then where the last one ends.
    bounds: Vec<u64>,
}

impl<W: Write + Seek> Writer<W> {
    pub(super) fn new(mut out: W, layer: Layer) -> Result<Self> {
        /// The header, the directory and every value of a fixed size, with room to spare.
        const FIXED_BYTES: usize = 1024;
        let keys = layer.georeference.as_ref().and_then(|place| place.crs.to_keys());
        let key_bytes = keys
            .as_ref()
            .map_or(0, |keys| 2 * keys.directory.len() + 8 * keys.doubles.len() + keys.ascii.len());
        let rows_per_strip = STRIP_BYTES
            .div_ceil(layer.cell_type.row_bytes(layer.shape.cols()))
            .min(layer.shape.rows());
        let gap = FIXED_BYTES + key_bytes + 16 * layer.shape.rows().div_ceil(rows_per_strip);
        let bounds = vec![out.seek(SeekFrom::Start(gap as u64))?];
        let strip = ZlibEncoder::new(Vec::new(), Compression::fast());
        let predictor = match layer.cell_type {
            CellType::Float32 | CellType::Float64 => Predictor::FloatingPoint,
            // Older readers cannot take differences of 64 bits.
            CellType::Int64 => Predictor::None,
            _ => Predictor::Horizontal,
        };
        Ok(Self {
            out,
            layer,
            keys,
            rows_per_strip,
            strip,
            predictor,
            row: Vec::new(),
            rows_written: 0,
            bounds,
        })
    }

    fn write_tags<K: TiffKind>(&mut self) -> Result<()> {
        let Self { out, layer, keys, rows_per_strip, predictor, bounds, .. } = self;
        out.rewind()?;
        let mut tiff = TiffEncoder::<_, K>::new_generic(out)?;
        let mut tags = tiff.image_directory()?;
        let format = match layer.cell_type {
            CellType::Float32 | CellType::Float64 => SampleFormat::IEEEFP,
            CellType::Int16 | CellType::Int32 | CellType::Int64 => SampleFormat::Int,
            _ => SampleFormat::Uint,
        };
        tags.write_tag(Tag::ImageWidth, layer.shape.cols() as u32)?;
        tags.write_tag(Tag::ImageLength, layer.shape.rows() as u32)?;
        tags.write_tag(Tag::SamplesPerPixel, 1_u16)?;
        tags.write_tag(Tag::BitsPerSample, 8 * layer.cell_type.row_bytes(1) as u16)?;
        tags.write_tag(Tag::SampleFormat, format.to_u16())?;
        tags.write_tag(
            Tag::PhotometricInterpretation,
            PhotometricInterpretation::BlackIsZero.to_u16(),
        )?;
        tags.write_tag(Tag::Compression, CompressionMethod::Deflate.to_u16())?;
        tags.write_tag(Tag::Predictor, *predictor as u16)?;
        tags.write_tag(Tag::RowsPerStrip, *rows_per_strip as u32)?;
        let strips = |value: fn(&[u64]) -> u64| {
            bounds
                .windows(2)
                .map(|strip| K::convert_offset(value(strip)))
                .collect::<Result<Vec<_>, _>>()
        };
        tags.write_tag(Tag::StripOffsets, K::convert_slice(&strips(|strip| strip[0])?))?;
        tags.write_tag(
            Tag::StripByteCounts,
            K::convert_slice(&strips(|strip| strip[1] - strip[0])?),
        )?;

        if let Some(place) = &layer.georeference {
            let ([x, y], [dx, dy]) = (place.corner, place.step);
            if dx > 0.0 && dy < 0.0 {
                tags.write_tag(Tag::ModelPixelScaleTag, &[dx, -dy, 0.0][..])?;
                tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..])?;
            } else {
                let matrix = [[dx, 0.0, 0.0, x], [0.0, dy, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
                tags.write_tag(Tag::ModelTransformationTag, matrix.as_flattened())?;
            }
        }
        if let Some(keys) = keys {
            tags.write_tag(Tag::GeoKeyDirectoryTag, &keys.directory[..])?;
            if !keys.doubles.is_empty() {
                tags.write_tag(Tag::GeoDoubleParamsTag, &keys.doubles[..])?;
            }
            if !keys.ascii.is_empty() {
                write_text(&mut tags, Tag::GeoAsciiParamsTag, &keys.ascii)?;
            }
        }
        write_text(&mut tags, Tag::GdalNodata, &spelled(layer.nodata).to_lowercase())?;
        Ok(tags.finish()?)
    }
}

/// Writes `text` as ASCII of the same length, since keys point into it. What follows stays aligned.
fn write_text<W: Write + Seek, K: TiffKind>(
    tags: &mut DirectoryEncoder<W, K>,
    tag: Tag,
    text: &str,
) -> Result<()> {
    let ascii: String =
        text.bytes().map(|byte| if (1..128).contains(&byte) { byte.into() } else { '?' }).collect();
    tags.write_tag(tag, ascii.as_str())?;
    if tags.write_data(&[0_u8; 0][..])? % 2 == 1 {
        tags.write_data(0_u8)?;
    }
    Ok(())
}

impl<W: Write + Seek> Sink for Writer<W> {
    fn write(&mut self, mut cells: &[f64]) -> Result<()> {
        let (shape, size) = (self.layer.shape, self.layer.cell_type.row_bytes(1));
        while !cells.is_empty() {
            let room = shape.cols() - self.row.len() / size;
            let run;
            (run, cells) = cells.split_at(room.min(cells.len()));
            self.row.extend(self.layer.pack(run, self.layer.nodata));
            if run.len() < room {
                break;
            }
            self.predictor.apply(&mut self.row, size);
            self.strip.write_all(&self.row)?;
            self.row.clear();
            self.rows_written += 1;
            if self.rows_written.is_multiple_of(self.rows_per_strip)
                || self.rows_written == shape.rows()
            {
                self.out.write_all(&self.strip.reset(Vec::new())?)?;
                self.bounds.push(self.out.stream_position()?);
            }
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        match u32::try_from(self.out.stream_position()?) {
            Ok(_) => self.write_tags::<TiffKindStandard>()?,
            Err(_) => self.write_tags::<TiffKindBig>()?,
        }
        Ok(self.out.flush()?)
    }
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use super::*;
    use crate::{
        formats::{
            Notes,
            read::{ReadOptions, read},
        },
        grid::Shape,
    };

    #[test]
    fn the_tags_of_a_bigtiff_fit_before_its_strips() {
        let shape = Shape::new(300, 400).unwrap();
        let cells: Vec<f64> = (0..shape.cells()).map(|index| index as f64).collect();
        let layer = Layer::new(shape, CellType::Float64, None, None);
        let mut writer = Writer::new(Cursor::new(Vec::new()), layer).unwrap();
        cells.chunks(7001).for_each(|run| writer.write(run).unwrap());
        writer.write_tags::<TiffKindBig>().unwrap();

        let bytes = writer.out.into_inner();
        assert_eq!(bytes[2], 43);
        let raster = read(bytes, &ReadOptions::new(1 << 20), &mut Notes::default()).unwrap();
        assert_eq!(raster.grid.to_vec::<f64>(), cells);
    }
}
