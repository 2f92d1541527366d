//! The machine types that cells are stored in.

use bytemuck::Pod;

use super::Shape;

/// The machine type of a packed cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CellType {
    /// Eight cells to a byte, the leftmost in the highest bit. Each row starts on a new byte.
    Bit,
    /// `u8`.
    Uint8,
    /// `u16`.
    Uint16,
    /// `u32`.
    Uint32,
    /// `i16`.
    Int16,
    /// `i32`.
    Int32,
    /// `i64`.
    Int64,
    /// `f32`.
    Float32,
    /// `f64`.
    Float64,
}

/// Evaluates `$typed` with `$T` as the Rust type of `$cell_type`, or `$bits` if it has none.
macro_rules! with_cell_type {
    ($cell_type:expr, $T:ident => $typed:expr, Bit => $bits:expr $(,)?) => {
        $crate::grid::with_cell_type!(@arms $cell_type, $T, $typed, $bits,
            Uint8 u8, Uint16 u16, Uint32 u32, Int16 i16, Int32 i32, Int64 i64,
            Float32 f32, Float64 f64)
    };
    (@arms $cell_type:expr, $T:ident, $typed:expr, $bits:expr, $($name:ident $rust:ty),*) => {
        match $cell_type {
            $crate::grid::CellType::Bit => $bits,
            $($crate::grid::CellType::$name => {
                type $T = $rust;
                $typed
            })*
        }
    };
}
pub(crate) use with_cell_type;

impl CellType {
    /// The bytes that `cols` cells of one row take.
    pub(crate) fn row_bytes(self, cols: usize) -> usize {
        with_cell_type!(self, T => cols * size_of::<T>(), Bit => cols.div_ceil(8))
    }

    /// The bytes that a grid takes: at most 2^63.
    pub(crate) fn grid_bytes(self, shape: Shape) -> usize {
        shape.rows() * self.row_bytes(shape.cols())
    }

    pub(crate) fn is_real(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64)
    }

    /// The name that the contract's comments use.
    pub(crate) fn name(self) -> String {
        format!("{self:?}").to_uppercase()
    }
}

/// A Rust type that a grid can hold: one for each [`CellType`] but `Bit`.
pub trait Cell: Sealed {
    /// The matching cell type.
    const TYPE: CellType;
}

/// The conversions behind [`Cell`], which other crates can neither name nor implement. They are
/// no part of the public interface.
#[doc(hidden)]
pub trait Sealed: Pod + PartialOrd + Send + Sync + std::fmt::Debug {
    /// The mark for "not reached": the largest integer, or infinity.
    const MARK: Self;
    /// The nearest double.
    fn real(self) -> f64;
    /// The nearest value of this type, saturating.
    fn from_real(real: f64) -> Self;
    /// The nearest value of this type, if the type is wide enough.
    fn from_whole(whole: u32) -> Self;
    /// The value if it is a whole number that this type holds exactly, with its neighbours.
    fn whole(self) -> Option<i64>;
}

macro_rules! cell {
    ($($rust:ty: $name:ident, $mark:expr, |$x:ident| $whole:expr;)*) => {$(
        impl Cell for $rust {
            const TYPE: CellType = CellType::$name;
        }

        impl Sealed for $rust {
            const MARK: Self = $mark;

            #[inline(always)]
            fn real(self) -> f64 {
                self as f64
            }

            #[inline(always)]
            fn from_real(real: f64) -> Self {
                real as Self
            }

            #[inline(always)]
            fn from_whole(whole: u32) -> Self {
                whole as Self
            }

            #[inline(always)]
            fn whole(self) -> Option<i64> {
                let $x = self;
                $whole
            }
        }
    )*};
}

cell! {
    u8: Uint8, u8::MAX, |x| Some(x.into());
    u16: Uint16, u16::MAX, |x| Some(x.into());
    u32: Uint32, u32::MAX, |x| Some(x.into());
    i16: Int16, i16::MAX, |x| Some(x.into());
    i32: Int32, i32::MAX, |x| Some(x.into());
    i64: Int64, i64::MAX, |x| Some(x);
    f32: Float32, f32::INFINITY, |x| exactly_whole(x.into(), f32::MANTISSA_DIGITS);
    f64: Float64, f64::INFINITY, |x| exactly_whole(x, f64::MANTISSA_DIGITS);
}

#[inline(always)]
fn exactly_whole(real: f64, mantissa_bits: u32) -> Option<i64> {
    let whole = real as i64;
    (whole as f64 == real && whole.unsigned_abs() <= 1 << mantissa_bits).then_some(whole)
}

/// The cells in `bytes`, which need not be aligned.
#[inline(always)]
pub(crate) fn unpack<T: Cell>(bytes: &[u8]) -> impl ExactSizeIterator<Item = T> + Clone {
    bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned)
}
