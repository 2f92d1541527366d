//! The number types that the kernels are written over, once for every vector width.

use bytemuck::{Pod, Zeroable, cast, cast_slice_mut};
use fearless_simd::{f64x8, prelude::*, u16x32, u32x16};

use crate::{
    grid::{Cell, Sealed},
    solver::reals::greatest,
};

/// The most lanes in a vector of any [`Key`]. Rows of keys are padded to a multiple of this.
pub(super) const MAX_LANES: usize = 32;

/// Memory made of these keeps vectors from straddling two cache lines.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct CacheLine([u64; 8]);

/// `len` values in `memory`, which is resized for them and may hold anything.
pub(super) fn aligned<T: Pod>(memory: &mut Vec<CacheLine>, len: usize) -> &mut [T] {
    memory.resize((len * size_of::<T>()).div_ceil(size_of::<CacheLine>()), CacheLine::zeroed());
    &mut cast_slice_mut(memory)[..len]
}

/// A copy of `row` in `room`, which serves every type of distance.
pub(super) fn copy_into<'a, D: Distance>(room: &'a mut Vec<u64>, row: &[D]) -> &'a mut [D] {
    room.resize(size_of_val(row).div_ceil(size_of::<u64>()), 0);
    let copy = &mut cast_slice_mut(room)[..row.len()];
    copy.copy_from_slice(row);
    copy
}

/// How many of `cells` pass `test` before one fails. Whole groups are tested without an early exit,
/// which lets them be vectorised.
#[inline(always)]
pub(super) fn run_len<T: Copy>(cells: &[T], test: impl Fn(T) -> bool) -> usize {
    let mut len = 0;
    for group in cells.as_chunks::<16>().0 {
        if !group.iter().fold(true, |all, &cell| all & test(cell)) {
            break;
        }
        len += group.len();
    }
    len + cells[len..].iter().take_while(|&&cell| test(cell)).count()
}

/// A count of steps in the high bits, above a station's number if stations are numbered. The
/// lower of two keys is thus the nearer station, and in a tie the lower number.
pub(super) trait Key:
    Pod + Ord + Send + Sync + From<u8> + Into<u64> + fearless_simd::SimdIntElement
{
    type Vector<S: Simd>: SimdInt<S, Element = Self>;
    /// Holds the count of steps of any key but [`Self::FAR`].
    type Steps: Distance;
    /// No station, or one too far to matter. Sums saturate here.
    const FAR: Self;

    fn saturating(wide: u64) -> Self;
    /// The key of a station `steps` away, or `FAR` if that does not fit. It vectorises well.
    fn pack(steps: u32, number: u32, number_bits: usize) -> Self;
    /// The count above `number_bits`, or the mark for not reached.
    fn steps(self, number_bits: usize) -> Self::Steps;
}

macro_rules! key {
    ($($key:ty: $vector:ident, $steps:ty;)*) => {$(
        impl Key for $key {
            type Vector<S: Simd> = S::$vector;
            type Steps = $steps;
            const FAR: Self = Self::MAX;

            #[inline(always)]
            fn saturating(wide: u64) -> Self {
                wide.min(Self::MAX as u64) as Self
            }

            #[inline(always)]
            fn pack(steps: u32, number: u32, number_bits: usize) -> Self {
                let most = u32::try_from(Self::FAR >> number_bits).unwrap_or(u32::MAX);
                if steps > most { Self::FAR } else { (steps as Self) << number_bits | number as Self }
            }

            #[inline(always)]
            fn steps(self, number_bits: usize) -> $steps {
                if self == Self::FAR { <$steps>::MAX } else { (self >> number_bits) as $steps }
            }
        }
    )*};
}

key! {
    u16: u16s, u16;
    u32: u32s, u32;
    u64: u64s, u32;
}

/// A distance as an engine reports it. Its `MARK` means not reached.
pub(super) trait Distance: Cell {
    /// The same bits, as an integer that is ordered as distances are.
    type Bits: Key;

    /// The sum, which is the same with any vector width.
    fn sum<S: Simd>(simd: S, distances: &[Self]) -> f64;

    /// 0 if there are none.
    #[inline(always)]
    fn largest<S: Simd>(_: S, distances: &[Self]) -> Self {
        cast(distances.iter().fold(Self::zeroed().bits(), |max, cell| Ord::max(max, cell.bits())))
    }

    /// The nearest value of a cell type that is known to be wide enough.
    #[inline(always)]
    fn to_cell<T: Cell>(self) -> T {
        if self == Self::MARK { T::MARK } else { T::from_whole(self.bits().into() as u32) }
    }

    #[inline(always)]
    fn bits(self) -> Self::Bits {
        cast(self)
    }

    /// The length of so many steps of `size`. One too large for a double is `f64::MAX`.
    #[inline(always)]
    fn length(self, size: f64) -> f64 {
        if self == Self::MARK { f64::MARK } else { (self.real() * size).min(f64::MAX) }
    }
}

impl Distance for u16 {
    type Bits = Self;

    #[inline(always)]
    fn sum<S: Simd>(simd: S, distances: &[Self]) -> f64 {
        let (runs, rest) = distances.as_chunks::<32>();
        let mut total: u64 = rest.iter().copied().map(u64::from).sum();
        // This many runs cannot overflow the sum of all lanes.
        for runs in runs.chunks(1 << 11) {
            let mut sums = u32x16::splat(simd, 0);
            for run in runs {
                let pairs: u32x16<S> = u16x32::from_slice(simd, run).bitcast();
                sums += (pairs & 0xffff) + (pairs >> 16);
            }
            total += u64::from(sums.reduce_sum());
        }
        total as f64
    }
}

impl Distance for u32 {
    type Bits = Self;

    #[inline(always)]
    fn sum<S: Simd>(_: S, distances: &[Self]) -> f64 {
        distances.iter().fold(0, |sum, &steps| sum + u64::from(steps)) as f64
    }
}

impl Distance for f64 {
    type Bits = u64;

    #[inline(always)]
    fn sum<S: Simd>(simd: S, distances: &[Self]) -> f64 {
        let (sums, rest) = fold_lanes(
            simd,
            distances,
            #[inline(always)]
            |a, b| a + b,
        );
        sums.as_slice().iter().chain(rest).fold(0.0, |sum, distance| sum + distance)
    }

    /// Few processors have a maximum of 64-bit integers.
    #[inline(always)]
    fn largest<S: Simd>(simd: S, distances: &[Self]) -> Self {
        let (maxima, rest) = fold_lanes(
            simd,
            distances,
            #[inline(always)]
            |a, b| a.max(b),
        );
        rest.iter().copied().fold(maxima.reduce_max(), greatest)
    }

    #[inline(always)]
    fn to_cell<T: Cell>(self) -> T {
        T::from_real(self)
    }
}

/// Joins `values` lane by lane, from 0, and gives those that are left over. It keeps four running
/// vectors, since one would wait on each of its own steps.
#[inline(always)]
fn fold_lanes<S: Simd>(
    simd: S,
    values: &[f64],
    join: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>,
) -> (f64x8<S>, &[f64]) {
    let (runs, rest) = values.as_chunks::<32>();
    let mut folds = [f64x8::splat(simd, 0.0); 4];
    for run in runs {
        for (fold, run) in folds.iter_mut().zip(run.as_chunks::<8>().0) {
            *fold = join(*fold, f64x8::from_slice(simd, run));
        }
    }
    (join(join(folds[0], folds[1]), join(folds[2], folds[3])), rest)
}

/// Sets `value` in the cells whose bit in `words` equals `bit`.
#[inline(always)]
pub(super) fn fill_where<S: Simd, K: Key>(
    simd: S,
    cells: &mut [K],
    words: &[u64],
    bit: bool,
    value: K,
) {
    let lanes = K::Vector::<S>::LEN;
    let flip = if bit { 0 } else { u64::MAX };
    let splat = K::Vector::<S>::splat(simd, value);
    let (runs, rest) = cells.as_chunks_mut::<64>();
    for (run, word) in runs.iter_mut().zip(words) {
        for (part, cells) in run.chunks_exact_mut(lanes).enumerate() {
            let mask = <K::Vector<S> as SimdBase<S>>::Mask::from_bitmask(
                simd,
                (word ^ flip) >> (part * lanes),
            );
            mask.select(splat, K::Vector::<S>::from_slice(simd, cells)).store_slice(cells);
        }
    }
    let word = words.get(runs.len()).unwrap_or(&0) ^ flip;
    for (offset, cell) in rest.iter_mut().enumerate() {
        *cell = if word >> offset & 1 == 1 { value } else { *cell };
    }
}

/// The nearest whole number to one from 0 to 2^32, without the checks of `as`. In a double from 2^52
/// to 2^53, the lowest bit counts ones.
#[inline(always)]
pub(super) fn to_whole(value: f64) -> u32 {
    (value + (1_u64 << 52) as f64).to_bits() as u32
}
