//! Where a TIFF keeps its cells, and in what form.

use std::ops::Range;

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use rayon::prelude::*;
use tiff::{decoder::ChunkType, tags::Tag};

use super::tags::{DAMAGED, Tiff};
use crate::{
    formats::{
        memory,
        options::{ReadOptions, check_holds},
        read::{
            foreign::Foreign,
            image::{check_fit_signed, sample},
        },
        tiff_codec::{Compression, Predictor},
    },
    grid::{CellType, Grid, Sealed, Shape, with_cell_type},
};

// Values of the tag SampleFormat.
const UNSIGNED: u16 = 1;
const SIGNED: u16 = 2;
const REAL: u16 = 3;

/// The photometric interpretation in which cells may share samples.
const YCBCR: u16 = 6;

/// How the cells of an image fall into chunks, which are strips or tiles.
pub(super) struct Layout<'a> {
    shape: Shape,
    chunk: Shape,
    samples: Samples,
    file: &'a Bytes,
    /// Where each chunk is in the file. One with no bytes was left out, and has no data.
    chunks: Vec<Range<usize>>,
}

impl<'a> Layout<'a> {
    /// Reads the tags, and checks that the file's `bytes` could hold what they claim.
    pub(super) fn read(tiff: &mut Tiff, bytes: &'a Bytes, options: &ReadOptions) -> Result<Self> {
        let (cols, rows) = tiff.dimensions()?;
        let shape = options.shape(rows.into(), cols.into())?;
        let samples = Samples::read(tiff, bytes[0] == b'M')?;

        let (width, height) = tiff.chunk_dimensions();
        let (height, tags) = match tiff.get_chunk_type() {
            ChunkType::Strip => (height.min(rows), [Tag::StripOffsets, Tag::StripByteCounts]),
            ChunkType::Tile => (height, [Tag::TileOffsets, Tag::TileByteCounts]),
        };
        // A small image may sit in one tile of the usual size, whatever the limit.
        let roomy = ReadOptions::new(options.max_cells.max(1 << 22));
        roomy
            .shape(height.into(), u64::from(width) * samples.interleaved as u64)
            .context("one strip or tile is too large")?;
        let chunk = Shape::new(height as usize, width as usize)?;
        let [offsets, lengths] = tags.map(|tag| tiff.get_tag_u64_vec(tag).context(DAMAGED));

        let mut layout = Self { shape, chunk, samples, file: bytes, chunks: Vec::new() };
        for (index, (offset, length)) in offsets?.into_iter().zip(lengths?).enumerate() {
            check_holds(shape, offset.saturating_add(length), bytes.len())?;
            if length > 0 {
                let needs = layout.rows_in(index) * layout.row_bytes();
                check_holds(shape, needs as u64 / samples.compression.ratio(), length as usize)?;
            }
            layout.chunks.push(offset as usize..(offset + length) as usize);
        }
        Ok(layout)
    }

    pub(super) fn shape(&self) -> Shape {
        self.shape
    }

    pub(super) fn bits(&self) -> usize {
        self.samples.bits
    }

    pub(super) fn bands(&self) -> usize {
        self.samples.bands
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
        (self.chunk.cols() * self.samples.interleaved * self.samples.bits).div_ceil(8)
    }

    /// The cells of one band, counted from 0. Chunks that were left out hold `nodata`.
    pub(super) fn read_band(&self, band: usize, nodata: Option<f64>) -> Result<Grid> {
        let Self { shape, samples, .. } = *self;
        let cells = match self.in_place() {
            Some(cells) => cells,
            None => self.decode_band(band, nodata)?.into(),
        };
        if (samples.format, samples.bits) == (UNSIGNED, 64) {
            check_fit_signed(&cells)?;
        }
        Ok(Grid::packed(shape.rows(), shape.cols(), samples.cell_type, cells)?)
    }

    /// Whether a chunk's rows, once unpacked and restored, are rows of the grid.
    fn has_whole_rows(&self) -> bool {
        self.chunk.cols() == self.shape.cols() && self.samples.are_cells()
    }

    /// The cells where they lie, if the file holds them as a grid does.
    fn in_place(&self) -> Option<Bytes> {
        let Samples { bands, compression, is_big_endian, .. } = self.samples;
        let is_raw = matches!(compression, Compression::None) && bands == 1 && !is_big_endian;
        let strip = self.chunk.rows() * self.row_bytes();
        let start = self.chunks.first()?.start;
        let follows = |(index, chunk): (usize, &Range<usize>)| {
            chunk.start == start + index * strip && !chunk.is_empty()
        };
        let are_all_there = self.chunks.len() == self.chunks_per_band();
        (is_raw
            && self.has_whole_rows()
            && are_all_there
            && self.chunks.iter().enumerate().all(follows))
        .then(|| self.file.slice(start..start + self.shape.rows() * self.row_bytes()))
    }

    /// Each core takes a row of chunks at a time.
    fn decode_band(&self, band: usize, nodata: Option<f64>) -> Result<Vec<u8>> {
        let Self { shape, samples, .. } = *self;
        let absent = with_cell_type!(samples.cell_type,
            T => bytemuck::bytes_of(&T::from_real(nodata.unwrap_or(0.0))).to_vec(),
            Bit => unreachable!("single bits are read as bytes"),
        );
        let (plane, offset) = (band / samples.interleaved, band % samples.interleaved);
        let (first, across) = (plane * self.chunks_per_band(), self.chunks_across());
        let mut cells = memory::zeroed(samples.cell_type.grid_bytes(shape))?;
        let stripe = self.chunk.rows() * samples.cell_type.row_bytes(shape.cols());
        cells.par_chunks_mut(stripe).enumerate().try_for_each_init(
            Vec::new,
            |scratch, (down, out)| {
                (first + down * across..)
                    .take(across)
                    .try_for_each(|index| self.decode_chunk(index, offset, &absent, scratch, out))
            },
        )?;
        Ok(cells)
    }

    /// Puts the band at `offset` in a chunk into the grid's `rows` that the chunk is in.
    fn decode_chunk(
        &self,
        index: usize,
        offset: usize,
        absent: &[u8],
        scratch: &mut Vec<u8>,
        rows: &mut [u8],
    ) -> Result<()> {
        let (samples, size, row_bytes) = (self.samples, absent.len(), self.row_bytes());
        let packed = &self.file[self.chunks.get(index).context(DAMAGED)?.clone()];
        let length = self.rows_in(index) * row_bytes;
        let padding = self.chunk.rows() * row_bytes - length;
        if self.has_whole_rows() && !packed.is_empty() {
            samples.compression.unpack(packed, rows, padding).context(DAMAGED)?;
            rows.chunks_exact_mut(row_bytes).for_each(|row| samples.restore(row));
            return Ok(());
        }
        let left = self.corner(index).1;
        let cols = self.chunk.cols().min(self.shape.cols() - left);
        let rows = rows.chunks_exact_mut(self.shape.cols() * size);
        let rows = rows.map(|row| &mut row[left * size..][..cols * size]);
        if packed.is_empty() {
            let cells = rows.flat_map(|row| row.chunks_exact_mut(size));
            cells.for_each(|cell| cell.copy_from_slice(absent));
            return Ok(());
        }
        if scratch.len() < length {
            *scratch = memory::zeroed(length)?;
        }
        samples.compression.unpack(packed, &mut scratch[..length], padding).context(DAMAGED)?;
        for (out, stored) in rows.zip(scratch.chunks_exact_mut(row_bytes)) {
            samples.decode_row(stored, offset, out);
        }
        Ok(())
    }
}

/// How a chunk stores its values. A sample is the value of one band in one cell.
#[derive(Clone, Copy)]
struct Samples {
    bands: usize,
    /// The bands in each chunk: all of them, or one.
    interleaved: usize,
    bits: usize,
    format: u16,
    /// The type that samples are read as.
    cell_type: CellType,
    compression: Compression,
    predictor: Predictor,
    is_big_endian: bool,
}

impl Samples {
    fn read(tiff: &mut Tiff, is_big_endian: bool) -> Result<Self> {
        // Each of these tags has 1 as its default.
        let mut first = |tag| -> Result<u16> {
            let values = tiff.find_tag_unsigned_vec(tag).context(DAMAGED)?.unwrap_or_default();
            Ok(values.first().copied().unwrap_or(1))
        };
        let (bands, bits) =
            (first(Tag::SamplesPerPixel)?.into(), first(Tag::BitsPerSample)?.into());
        let (format, compression) = (first(Tag::SampleFormat)?, first(Tag::Compression)?);
        let interleaved = if first(Tag::PlanarConfiguration)? == 1 { bands } else { 1 };
        let compression = Compression::from_tag(compression).ok_or_else(|| {
            Foreign::new(format!("its compression (method {compression}) is not supported"))
        })?;
        ensure!(
            first(Tag::PhotometricInterpretation)? != YCBCR,
            "it is a photograph in YCbCr, not a grid of values"
        );
        ensure!(first(Tag::FillOrder)? == 1, Foreign::new("its bits are in reverse order"));
        let predictor = match (first(Tag::Predictor)?, compression) {
            (1, _) | (_, Compression::None | Compression::PackBits) => Predictor::None,
            (2, _) if bits >= 8 => Predictor::Horizontal,
            (3, _) if format == REAL => Predictor::FloatingPoint,
            _ => bail!("its predictor does not suit its cells"),
        };
        let cell_type = cell_type(format, bits)?;
        Ok(Self {
            bands,
            interleaved,
            bits,
            format,
            cell_type,
            compression,
            predictor,
            is_big_endian,
        })
    }

    /// Whether a chunk has one band, in samples as wide as cells.
    fn are_cells(&self) -> bool {
        self.interleaved == 1 && self.bits == 8 * self.cell_type.row_bytes(1)
    }

    fn restore(&self, row: &mut [u8]) {
        self.predictor.restore(row, self.bits.div_ceil(8), self.interleaved, self.is_big_endian);
    }

    /// Fills `out` from a `stored` row, with the band at `offset` among the interleaved ones.
    fn decode_row(&self, stored: &mut [u8], offset: usize, out: &mut [u8]) {
        self.restore(stored);
        let size = self.cell_type.row_bytes(1);
        if self.are_cells() {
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

fn cell_type(format: u16, bits: usize) -> Result<CellType> {
    Ok(match (format, bits) {
        (UNSIGNED, 1 | 2 | 4 | 8) => CellType::Uint8,
        (UNSIGNED, 16) => CellType::Uint16,
        (UNSIGNED, 32) => CellType::Uint32,
        (SIGNED, 8 | 16) => CellType::Int16,
        (SIGNED, 32) => CellType::Int32,
        (SIGNED | UNSIGNED, 64) => CellType::Int64,
        (REAL, 32) => CellType::Float32,
        (REAL, 64) => CellType::Float64,
        _ => {
            let what = format!("its cells ({bits} bits, sample format {format}) are not supported");
            bail!(Foreign::new(what).by("gdal_translate -ot Float64 "))
        }
    })
}
