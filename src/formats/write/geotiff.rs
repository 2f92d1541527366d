//! GeoTIFF, in deflated strips.
//!
//! The `tiff` crate compresses only an image that it is given whole. So strips are written here as
//! they fill, behind a gap, and the crate then puts the header and the tags into the gap.

use std::io::{self, Seek, SeekFrom, Write};

use anyhow::Result;
use tiff::{
    encoder::{DirectoryEncoder, TiffEncoder, TiffKind, TiffKindBig, TiffKindStandard},
    tags::{CompressionMethod, PhotometricInterpretation, SampleFormat, Tag},
};

use super::{
    layer::{Layer, Sink},
    strips::{BATCH_BYTES, Part, Strips},
    text::spelled,
};
use crate::{
    formats::{crs::GeoKeys, georeference::Georeference},
    grid::{CellType, Grid},
};

pub(super) struct Writer<W> {
    out: W,
    keys: Option<GeoKeys>,
    strips: Strips,
    /// The last batch, which goes to the file while the next is deflated.
    deflated: Vec<Vec<u8>>,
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
        let strips = Strips::new(layer);
        let count = strips.layer.shape.rows().div_ceil(strips.rows_per_strip);
        let bounds =
            vec![out.seek(SeekFrom::Start((FIXED_BYTES + key_bytes + 16 * count) as u64))?];
        Ok(Self { out, keys, strips, deflated: Vec::new(), bounds })
    }

    fn add(&mut self, part: Part) -> Result<()> {
        self.strips.add(part);
        if self.strips.ready_bytes() >= BATCH_BYTES {
            self.advance(false)?;
        }
        Ok(())
    }

    /// Writes one batch and deflates the next, which may be the `last`.
    fn advance(&mut self, last: bool) -> io::Result<()> {
        let Self { out, strips, deflated, bounds, .. } = self;
        let mut next = Ok(Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = strips.take(last));
            deflated.iter().try_for_each(|strip| {
                bounds.push(bounds[bounds.len() - 1] + strip.len() as u64);
                out.write_all(strip)
            })
        })?;
        *deflated = next?;
        Ok(())
    }

    fn write_last_strips(&mut self) -> io::Result<()> {
        self.advance(true)?;
        self.advance(true)
    }

    fn write_tags<K: TiffKind>(&mut self) -> Result<()> {
        let Self { out, keys, strips, bounds, .. } = self;
        let Strips { layer, rows_per_strip, predictor, .. } = strips;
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
            write_place(&mut tags, place)?;
        }
        if let Some(keys) = keys {
            write_keys(&mut tags, keys)?;
        }
        write_text(&mut tags, Tag::GdalNodata, &spelled(layer.nodata).to_lowercase())?;
        Ok(tags.finish()?)
    }
}

fn write_place<W: Write + Seek, K: TiffKind>(
    tags: &mut DirectoryEncoder<W, K>,
    place: &Georeference,
) -> Result<()> {
    let ([x, y], [dx, dy]) = (place.corner, place.step);
    if dx > 0.0 && dy < 0.0 {
        tags.write_tag(Tag::ModelPixelScaleTag, &[dx, -dy, 0.0][..])?;
        tags.write_tag(Tag::ModelTiepointTag, &[0.0, 0.0, 0.0, x, y, 0.0][..])?;
    } else {
        let matrix = [[dx, 0.0, 0.0, x], [0.0, dy, 0.0, y], [0.0; 4], [0.0, 0.0, 0.0, 1.0]];
        tags.write_tag(Tag::ModelTransformationTag, matrix.as_flattened())?;
    }
    Ok(())
}

fn write_keys<W: Write + Seek, K: TiffKind>(
    tags: &mut DirectoryEncoder<W, K>,
    keys: &GeoKeys,
) -> Result<()> {
    tags.write_tag(Tag::GeoKeyDirectoryTag, &keys.directory[..])?;
    if !keys.doubles.is_empty() {
        tags.write_tag(Tag::GeoDoubleParamsTag, &keys.doubles[..])?;
    }
    if !keys.ascii.is_empty() {
        write_text(tags, Tag::GeoAsciiParamsTag, &keys.ascii)?;
    }
    Ok(())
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
    fn write(&mut self, cells: &[f64]) -> Result<()> {
        let layer = &self.strips.layer;
        self.add(Part::Packed(layer.pack(cells, layer.nodata)))
    }

    fn write_grid(&mut self, tile: &Grid) -> Result<()> {
        self.add(Part::Tile(tile.clone()))
    }

    fn finish(&mut self) -> Result<()> {
        self.write_last_strips()?;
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
            options::ReadOptions,
            read::read,
            source::{Sidecars, Source},
        },
        grid::Shape,
    };

    /// Writes a pattern of cells, in runs that end anywhere, and checks what is read back.
    fn assert_reads_back(
        shape: Shape,
        cell_type: CellType,
        finish: impl FnOnce(&mut Writer<Cursor<Vec<u8>>>),
    ) {
        let cells: Vec<f64> = (0..shape.cells()).map(|index| (index * 7 % 251) as f64).collect();
        let layer = Layer::new(shape, cell_type, None, None);
        let mut writer = Writer::new(Cursor::new(Vec::new()), layer).unwrap();
        for (index, run) in cells.chunks(7001).enumerate() {
            match index % 2 {
                0 => writer.write(run).unwrap(),
                _ => writer.write_grid(&Grid::new(1, run.len(), run.to_vec()).unwrap()).unwrap(),
            }
        }
        finish(&mut writer);

        let options = ReadOptions::new(1 << 30);
        let source = Source::Bytes(writer.out.into_inner());
        let raster = read(source, Sidecars::none(), &options, &mut Notes::default()).unwrap();
        assert_eq!(raster.cell_type(), cell_type);
        assert!(raster.grid.to_vec::<f64>() == cells);
    }

    #[test]
    fn every_type_reads_back() {
        use CellType::*;
        for cell_type in [Uint8, Uint16, Uint32, Int16, Int32, Int64, Float32, Float64] {
            let shape = Shape::new(30, 41).unwrap();
            assert_reads_back(shape, cell_type, |writer| writer.finish().unwrap());
        }
    }

    #[test]
    fn strips_keep_their_order_and_only_a_batch_waits() {
        assert_reads_back(Shape::new(1200, 1001).unwrap(), CellType::Float64, |writer| {
            assert!(writer.deflated.len() > 30 && writer.strips.ready_bytes() < BATCH_BYTES);
            writer.finish().unwrap();
        });
    }

    #[test]
    fn the_tags_of_a_bigtiff_fit_before_its_strips() {
        assert_reads_back(Shape::new(300, 400).unwrap(), CellType::Float64, |writer| {
            writer.write_last_strips().unwrap();
            writer.write_tags::<TiffKindBig>().unwrap();
            assert_eq!(writer.out.get_ref()[2], 43);
        });
    }
}
