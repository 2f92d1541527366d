//! TIFF and GeoTIFF: one band of the first image, as stored.

use std::io::Cursor;

use anyhow::{Context, Result, bail, ensure};
use tiff::{
    decoder::{ChunkType, Decoder},
    tags::Tag,
};

use super::{ReadOptions, check_holds, png::sample};
use crate::{
    formats::{
        Notes,
        crs::{Crs, GeoKeys},
        georeference::Georeference,
        quoted,
        raster::Raster,
        tiff_codec::{Compression, Predictor},
    },
    grid::{CellType, Grid, Sealed, Shape, unpack, with_cell_type},
};

type Tiff<'a> = Decoder<Cursor<&'a [u8]>>;

const DAMAGED: &str = "the TIFF is damaged, cut short or of a kind that is not supported";
const GDAL_METADATA: Tag = Tag::Unknown(42112);

// Values of the tag SampleFormat.
const UNSIGNED: u16 = 1;
const SIGNED: u16 = 2;
const REAL: u16 = 3;

/// The photometric interpretation in which cells may share samples.
const YCBCR: u16 = 6;

pub(super) fn read(bytes: &[u8], options: &ReadOptions, notes: &mut Notes) -> Result<Raster> {
    let mut tiff = Decoder::new(Cursor::new(bytes)).context(DAMAGED)?;
    let layout = Layout::read(&mut tiff, bytes, options)?;
    let band = options.band(layout.bands, notes)?;
    let nodata = text_tag(&mut tiff, Tag::GdalNodata)?.map(|text| {
        text.trim()
            .parse()
            .ok()
            .with_context(|| format!("its nodata, {}, is not a number", quoted(&text)))
    });
    let nodata = nodata.transpose()?;
    let georeference = georeference(&mut tiff, notes)?;
    if text_tag(&mut tiff, GDAL_METADATA).is_ok_and(|xml| xml.is_some_and(|xml| rescales(&xml))) {
        notes.add("read the values as stored, without the scale and offset that the file gives");
    }
    let grid = layout.read_band(band, nodata)?;
    note_other_images(&mut tiff, notes);
    Ok(Raster { georeference, ..Raster::from(grid).with_nodata(nodata) })
}

/// How cells are stored in chunks, which are strips or tiles.
struct Layout<'a> {
    shape: Shape,
    chunk: Shape,
    bands: usize,
    /// The bands in each chunk: all of them, or one.
    interleaved: usize,
    bits: usize,
    format: u16,
    cell_type: CellType,
    compression: Compression,
    predictor: Predictor,
    is_big_endian: bool,
    /// Each chunk's bytes in the file. One with none was left out, and has no data.
    chunks: Vec<&'a [u8]>,
}

impl<'a> Layout<'a> {
    fn read(tiff: &mut Tiff, bytes: &'a [u8], options: &ReadOptions) -> Result<Self> {
        let (cols, rows) = tiff.dimensions()?;
        let shape = options.shape(rows.into(), cols.into())?;
        let mut first = |tag| -> Result<u16> {
            let values = tiff.find_tag_unsigned_vec(tag).context(DAMAGED)?.unwrap_or_default();
            Ok(values.first().copied().unwrap_or(1))
        };
        let (bands, bits) =
            (first(Tag::SamplesPerPixel)?.into(), first(Tag::BitsPerSample)?.into());
        let (format, compression) = (first(Tag::SampleFormat)?, first(Tag::Compression)?);
        let interleaved = if first(Tag::PlanarConfiguration)? == 1 { bands } else { 1 };
        let compression = Compression::from_tag(compression)?;
        ensure!(
            first(Tag::PhotometricInterpretation)? != YCBCR,
            "it is a photograph in YCbCr, not a grid of values"
        );
        ensure!(
            first(Tag::FillOrder)? == 1,
            "its bits are in reverse order, which is not supported"
        );
        let predictor = match (first(Tag::Predictor)?, compression) {
            (1, _) | (_, Compression::None | Compression::PackBits) => Predictor::None,
            (2, _) if bits >= 8 => Predictor::Horizontal,
            (3, _) if format == REAL => Predictor::FloatingPoint,
            _ => bail!("its predictor does not suit its cells"),
        };
        let cell_type = match (format, bits) {
            (UNSIGNED, 1 | 2 | 4 | 8) => CellType::Uint8,
            (UNSIGNED, 16) => CellType::Uint16,
            (UNSIGNED, 32) => CellType::Uint32,
            (SIGNED, 8 | 16) => CellType::Int16,
            (SIGNED, 32) => CellType::Int32,
            (SIGNED | UNSIGNED, 64) => CellType::Int64,
            (REAL, 32) => CellType::Float32,
            (REAL, 64) => CellType::Float64,
            _ => bail!(
                "its cells ({bits} bits, sample format {format}) are not supported; convert them to Int32 or Float32"
            ),
        };

        let (width, height) = tiff.chunk_dimensions();
        let (height, tags) = match tiff.get_chunk_type() {
            ChunkType::Strip => (height.min(rows), [Tag::StripOffsets, Tag::StripByteCounts]),
            ChunkType::Tile => (height, [Tag::TileOffsets, Tag::TileByteCounts]),
        };
        // A small image may sit in one tile of the usual size, whatever the limit.
        let roomy = ReadOptions::new(options.max_cells.max(1 << 22));
        roomy
            .shape(height.into(), u64::from(width) * interleaved as u64)
            .context("one strip or tile is too large")?;
        let chunk = Shape::new(height as usize, width as usize)?;
        let [offsets, lengths] = tags.map(|tag| tiff.get_tag_u64_vec(tag).context(DAMAGED));
        let is_big_endian = bytes[0] == b'M';
        let mut layout = Self {
            shape,
            chunk,
            bands,
            interleaved,
            bits,
            format,
            cell_type,
            compression,
            predictor,
            is_big_endian,
            chunks: Vec::new(),
        };
        for (index, (offset, length)) in offsets?.into_iter().zip(lengths?).enumerate() {
            check_holds(shape, offset.saturating_add(length), bytes.len())?;
            if length > 0 {
                let needs = layout.rows_in(index) * layout.row_bytes();
                check_holds(shape, needs as u64 / compression.ratio(), length as usize)?;
            }
            layout.chunks.push(&bytes[offset as usize..][..length as usize]);
        }
        Ok(layout)
    }

    fn chunks_across(&self) -> usize {
        self.shape.cols().div_ceil(self.chunk.cols())
    }

    fn chunks_per_band(&self) -> usize {
        self.chunks_across() * self.shape.rows().div_ceil(self.chunk.rows())
    }

    /// The row and column of a chunk's first cell.
    fn corner(&self, index: usize) -> (usize, usize) {
        let (index, across) = (index % self.chunks_per_band(), self.chunks_across());
        (index / across * self.chunk.rows(), index % across * self.chunk.cols())
    }

    /// How many of a chunk's rows are in the image.
    fn rows_in(&self, index: usize) -> usize {
        self.chunk.rows().min(self.shape.rows() - self.corner(index).0)
    }

    /// The length of a chunk's row.
    fn row_bytes(&self) -> usize {
        (self.chunk.cols() * self.interleaved * self.bits).div_ceil(8)
    }

    fn read_band(&self, band: usize, nodata: Option<f64>) -> Result<Grid> {
        let (shape, size) = (self.shape, self.cell_type.row_bytes(1));
        let absent = with_cell_type!(self.cell_type,
            T => bytemuck::bytes_of(&T::from_real(nodata.unwrap_or(0.0))).to_vec(),
            Bit => Vec::new(),
        );
        let mut cells = vec![0; self.cell_type.grid_bytes(shape)];
        let mut chunk = vec![0; self.chunk.rows() * self.row_bytes()];
        let (plane, offset) = (band / self.interleaved, band % self.interleaved);
        for index in plane * self.chunks_per_band()..(plane + 1) * self.chunks_per_band() {
            let (top, left) = self.corner(index);
            let cols = self.chunk.cols().min(shape.cols() - left);
            let packed = *self.chunks.get(index).context(DAMAGED)?;
            let (rows, padding) = chunk.split_at_mut(self.rows_in(index) * self.row_bytes());
            if !packed.is_empty() {
                self.compression.unpack(packed, rows, padding.len()).context(DAMAGED)?;
            }
            for (row, stored) in (top..).zip(rows.chunks_exact_mut(self.row_bytes())) {
                let out = &mut cells[(row * shape.cols() + left) * size..][..cols * size];
                if packed.is_empty() {
                    out.chunks_exact_mut(size).for_each(|cell| cell.copy_from_slice(&absent));
                } else {
                    self.predictor.restore(
                        stored,
                        self.bits.div_ceil(8),
                        self.interleaved,
                        self.is_big_endian,
                    );
                    self.copy_band(stored, offset, out);
                }
            }
        }
        if (self.format, self.bits) == (UNSIGNED, 64) {
            ensure!(
                unpack::<i64>(&cells).all(|cell| cell >= 0),
                "it holds a value of 2^63 or more"
            );
        }
        Ok(Grid::packed(shape.rows(), shape.cols(), self.cell_type, cells.into())?)
    }

    /// Copies the band at `offset` among the interleaved ones from a `stored` row.
    fn copy_band(&self, stored: &[u8], offset: usize, out: &mut [u8]) {
        let size = self.cell_type.row_bytes(1);
        if self.interleaved == 1 && self.bits == 8 * size {
            return out.copy_from_slice(&stored[..out.len()]);
        }
        for (cell, index) in out.chunks_exact_mut(size).zip((offset..).step_by(self.interleaved)) {
            match (self.format, self.bits) {
                (_, ..8) => cell[0] = sample(stored, index, self.bits) as u8,
                (SIGNED, 8) => cell.copy_from_slice(&i16::from(stored[index] as i8).to_le_bytes()),
                _ => cell.copy_from_slice(&stored[index * size..][..size]),
            }
        }
    }
}

fn text_tag(tiff: &mut Tiff, tag: Tag) -> Result<Option<String>> {
    tiff.find_tag(tag)
        .and_then(|value| value.map(|value| value.into_string()).transpose())
        .context(DAMAGED)
}

fn doubles_tag(tiff: &mut Tiff, tag: Tag) -> Result<Vec<f64>> {
    tiff.find_tag(tag)
        .and_then(|value| value.map_or(Ok(Vec::new()), |value| value.into_f64_vec()))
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

fn georeference(tiff: &mut Tiff, notes: &mut Notes) -> Result<Option<Georeference>> {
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
