//! The compression and the predictors of a TIFF's strips and tiles.
//!
//! The `tiff` crate's own decoding is made for pictures: it refuses palettes and inverts "white is
//! zero". In version 0.11 it also fails on some valid LZW tiles at an image's right edge.

use std::io::{self, Read};

use anyhow::{Result, bail, ensure};
use flate2::bufread::ZlibDecoder;

/// The most that deflate can expand its input.
pub(super) const DEFLATE_RATIO: u64 = 1032;

#[derive(Clone, Copy)]
pub(super) enum Compression {
    None,
    Lzw,
    Deflate,
    PackBits,
    Zstd,
}

impl Compression {
    pub(super) fn from_tag(method: u16) -> Option<Self> {
        Some(match method {
            1 => Self::None,
            5 => Self::Lzw,
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            50000 => Self::Zstd,
            _ => return None,
        })
    }

    /// The most that it can expand its input.
    pub(super) fn ratio(self) -> u64 {
        match self {
            Self::None => 1,
            Self::Lzw => 4096,
            Self::Deflate => DEFLATE_RATIO,
            Self::PackBits => 64,
            Self::Zstd => 1 << 16,
        }
    }

    /// Fills `out` with the first bytes that `packed` stands for. Up to `padding` more may follow.
    pub(super) fn unpack(self, mut packed: &[u8], out: &mut [u8], padding: usize) -> Result<()> {
        // Reading to the end checks the checksum.
        let mut drain = |stream: &mut dyn Read| {
            stream.read_exact(out)?;
            Ok(io::copy(&mut stream.take(padding as u64 + 1), &mut io::sink()).map(drop)?)
        };
        match self {
            Self::None => Ok(packed.read_exact(out)?),
            Self::Deflate => drain(&mut ZlibDecoder::new(packed)),
            Self::Zstd => drain(&mut zstd::Decoder::with_buffer(packed)?.single_frame()),
            Self::Lzw => unpack_lzw(packed, out),
            Self::PackBits => unpack_runs(packed, out),
        }
    }
}

const ENDS_EARLY: &str = "a strip or tile ends early";

fn unpack_lzw(mut packed: &[u8], mut out: &mut [u8]) -> Result<()> {
    let mut decoder = weezl::decode::Decoder::with_tiff_size_switch(weezl::BitOrder::Msb, 8);
    while !out.is_empty() {
        let step = decoder.decode_bytes(packed, out);
        (packed, out) = (&packed[step.consumed_in..], &mut out[step.consumed_out..]);
        if !out.is_empty() {
            step.status?;
            ensure!(step.consumed_in + step.consumed_out > 0, ENDS_EARLY);
        }
    }
    Ok(())
}

fn unpack_runs(mut packed: &[u8], mut out: &mut [u8]) -> Result<()> {
    while !out.is_empty() {
        let (length, used) = match *packed {
            [128, ..] => (0, 1),
            [count @ 129..=255, byte, ..] => {
                let length = out.len().min(257 - usize::from(count));
                out[..length].fill(byte);
                (length, 2)
            }
            [count @ 0..=127, ref rest @ ..] if rest.len() > count.into() => {
                let length = out.len().min(usize::from(count) + 1);
                out[..length].copy_from_slice(&rest[..length]);
                (length, length + 1)
            }
            _ => bail!(ENDS_EARLY),
        };
        (packed, out) = (&packed[used..], &mut out[length..]);
    }
    Ok(())
}

/// How a row's samples were changed to compress better.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Predictor {
    None = 1,
    /// Each sample is the difference from the same band of the cell before.
    Horizontal = 2,
    /// Samples are split into bytes, all the highest first, and those are differenced.
    FloatingPoint = 3,
}

impl Predictor {
    /// Changes a `row` of one band, whose samples are little-endian and `size` bytes long.
    pub(super) fn apply(self, row: &mut [u8], size: usize) {
        match (self, size) {
            (Self::None, _) => {}
            (Self::Horizontal, 1) => difference::<1>(row),
            (Self::Horizontal, 2) => difference::<2>(row),
            (Self::Horizontal, 4) => difference::<4>(row),
            (Self::Horizontal, _) => difference::<8>(row),
            (Self::FloatingPoint, 4) => difference::<1>(split_into_planes::<4>(row)),
            (Self::FloatingPoint, _) => difference::<1>(split_into_planes::<8>(row)),
        }
    }

    /// Turns a `row` of `bands` interleaved bands into little-endian samples of `size` bytes.
    pub(super) fn restore(self, row: &mut [u8], size: usize, bands: usize, is_big_endian: bool) {
        if is_big_endian && self != Self::FloatingPoint {
            row.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        match (self, size) {
            (Self::None, _) => {}
            (Self::Horizontal, 1) => accumulate::<1>(row, bands),
            (Self::Horizontal, 2) => accumulate::<2>(row, bands),
            (Self::Horizontal, 4) => accumulate::<4>(row, bands),
            (Self::Horizontal, _) => accumulate::<8>(row, bands),
            (Self::FloatingPoint, _) => {
                accumulate::<1>(row, bands);
                if size == 4 { join_planes::<4>(row) } else { join_planes::<8>(row) }
            }
        }
    }
}

fn widened<const N: usize>(sample: [u8; N]) -> u64 {
    let mut wide = [0; 8];
    wide[..N].copy_from_slice(&sample);
    u64::from_le_bytes(wide)
}

/// Undoes [`difference`] in each of the interleaved `bands`.
fn accumulate<const N: usize>(row: &mut [u8], bands: usize) {
    let samples = row.as_chunks_mut::<N>().0;
    for band in 0..bands {
        let mut sum = 0_u64;
        for sample in samples.iter_mut().skip(band).step_by(bands) {
            sum = sum.wrapping_add(widened(*sample));
            sample.copy_from_slice(&sum.to_le_bytes()[..N]);
        }
    }
}

/// Undoes [`split_into_planes`].
fn join_planes<const N: usize>(row: &mut [u8]) {
    let stored = row.to_vec();
    let samples = row.as_chunks_mut::<N>().0;
    let count = samples.len();
    let planes: [&[u8]; N] = std::array::from_fn(|rank| &stored[(N - 1 - rank) * count..][..count]);
    for (index, sample) in samples.iter_mut().enumerate() {
        *sample = std::array::from_fn(|rank| planes[rank][index]);
    }
}

/// Takes from each little-endian sample of `N` bytes the one before it.
fn difference<const N: usize>(row: &mut [u8]) {
    let mut before = 0;
    for sample in row.as_chunks_mut::<N>().0 {
        let value = widened(*sample);
        sample.copy_from_slice(&value.wrapping_sub(before).to_le_bytes()[..N]);
        before = value;
    }
}

/// Puts the highest byte of every little-endian sample first, then the next of each, and so on.
fn split_into_planes<const N: usize>(row: &mut [u8]) -> &mut [u8] {
    let samples = row.as_chunks::<N>().0.to_vec();
    for (rank, plane) in row.chunks_exact_mut(samples.len()).rev().enumerate() {
        plane.iter_mut().zip(&samples).for_each(|(byte, sample)| *byte = sample[rank]);
    }
    row
}
