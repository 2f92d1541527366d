//! Reading a run of cells from a grid in any form. A run may cross the ends of rows.

use std::ops::Range;

use super::{Cell, CellType, Cells, Grid, unpack, with_cell_type};
use crate::{Error, Result};

impl Grid {
    /// Fills `out` with the cells from index `start` on, converted as by [`Grid::to_vec`].
    #[inline(always)]
    pub(crate) fn read<U: Cell>(&self, start: usize, out: &mut [U]) {
        match &self.cells {
            Cells::Packed { cell_type, data } if *cell_type == U::TYPE => {
                let bytes = &data[start * size_of::<U>()..][..size_of_val(out)];
                bytemuck::cast_slice_mut(out).copy_from_slice(bytes);
            }
            _ => self.convert(start, out, Nearest),
        }
    }

    /// Fills `out` with the cells from index `start` on, which must be whole numbers from 0 up.
    pub(crate) fn read_counts(&self, field: &str, start: usize, out: &mut [i64]) -> Result<()> {
        self.convert(start, out, Whole);
        if out.iter().fold(0, |signs, count| signs | count) >= 0 {
            return Ok(());
        }
        let offset = out.iter().take_while(|&&count| count >= 0).count();
        Err(self.bad_count(field, start + offset))
    }

    /// The same for whole numbers of either sign.
    pub(crate) fn read_whole(&self, field: &str, start: usize, out: &mut [i64]) -> Result<()> {
        self.read_checked_whole(start, out);
        let is_real = matches!(self.cells, Cells::Packed { cell_type, .. } | Cells::Gapped { cell_type, .. } if cell_type.is_real());
        let may_fail = is_real || matches!(self.cells, Cells::Sparse { .. });
        match out.iter().position(|&whole| may_fail && whole == NOT_WHOLE) {
            None => Ok(()),
            Some(offset) => {
                let rule = "it must be a whole number, and one too large for a real number to hold exactly must be packed as INT64";
                Err(self.bad_cell(field, start + offset, rule))
            }
        }
    }

    /// The same for cells that are known to be whole.
    #[inline(always)]
    pub(crate) fn read_checked_whole(&self, start: usize, out: &mut [i64]) {
        self.convert(start, out, Whole);
    }

    /// Says why the cell at `index` is not a count.
    pub(crate) fn bad_count(&self, field: &str, index: usize) -> Error {
        let mut cell = [0.0_f64];
        self.read(index, &mut cell);
        let rule = match cell[0] {
            real if real < 0.0 => "counts start at 0",
            real if real.fract() != 0.0 => "counts are whole numbers",
            _ => "that is too large for a real number to hold exactly, so send it packed as INT64",
        };
        self.bad_cell(field, index, rule)
    }

    /// An error that names the cell at `index`, its value and the `rule` that it breaks.
    pub(crate) fn bad_cell(&self, field: &str, index: usize, rule: &str) -> Error {
        let (mut whole, mut real) = ([0], [0.0_f64]);
        self.convert(index, &mut whole, Whole);
        self.read(index, &mut real);
        let value = match whole[0] {
            NOT_WHOLE => format!("{:?}", real[0]),
            whole => whole.to_string(),
        };
        let at = self.shape.position(index);
        Error::invalid(field, format!("{field} at {at} is {value}; {rule}"))
    }

    /// The listed cells of a sparse grid with an index in `range`; none for a packed grid.
    pub(crate) fn listed_in(&self, range: Range<usize>) -> &[(usize, f64)] {
        let Cells::Sparse { listed, .. } = &self.cells else { return &[] };
        let listed = &listed[listed.partition_point(|cell| cell.0 < range.start)..];
        &listed[..listed.partition_point(|cell| cell.0 < range.end)]
    }

    /// Fills `out` with the cells from index `start` on, each passed through `conversion`.
    #[inline(always)]
    pub(crate) fn convert<U: Copy>(
        &self,
        start: usize,
        out: &mut [U],
        conversion: impl Convert<U>,
    ) {
        match &self.cells {
            Cells::Packed { cell_type, data } => {
                self.convert_packed(*cell_type, data, start, out, conversion)
            }
            &Cells::Gapped { cell_type, ref data, nodata, fill } => {
                let filled = Filled { conversion, nodata, fill: conversion.convert(fill) };
                self.convert_packed(cell_type, data, start, out, filled)
            }
            Cells::Sparse { fill, .. } => {
                out.fill(conversion.convert(*fill));
                for &(index, value) in self.listed_in(start..start + out.len()) {
                    out[index - start] = conversion.convert(value);
                }
            }
        }
    }

    #[inline(always)]
    fn convert_packed<U: Copy>(
        &self,
        cell_type: CellType,
        data: &[u8],
        start: usize,
        out: &mut [U],
        conversion: impl Convert<U>,
    ) {
        with_cell_type!(cell_type,
            T => {
                let cells = unpack::<T>(&data[start * size_of::<T>()..][..out.len() * size_of::<T>()]);
                for (slot, cell) in out.iter_mut().zip(cells) {
                    *slot = conversion.convert(cell);
                }
            },
            Bit => self.expand_bits(data, start, out, [0_u8, 1].map(|bit| conversion.convert(bit))),
        )
    }

    fn expand_bits<U: Copy>(&self, data: &[u8], start: usize, mut out: &mut [U], values: [U; 2]) {
        let cols = self.shape.cols();
        let first = self.shape.position(start);
        let mut col = first.col;
        for bytes in data.chunks_exact(CellType::Bit.row_bytes(cols)).skip(first.row) {
            if out.is_empty() {
                break;
            }
            let (run, rest) = out.split_at_mut(out.len().min(cols - col));
            for (slot, col) in run.iter_mut().zip(col..) {
                *slot = values[usize::from(bytes[col / 8] >> (7 - col % 8) & 1)];
            }
            (out, col) = (rest, 0);
        }
    }
}

/// A conversion from every cell type to `U`.
pub(crate) trait Convert<U>: Copy {
    fn convert<T: Cell>(self, cell: T) -> U;
}

/// As `conversion`, but to `fill` for a cell with no data.
#[derive(Clone, Copy)]
struct Filled<C, U> {
    conversion: C,
    nodata: f64,
    fill: U,
}

impl<C: Convert<U>, U: Copy> Convert<U> for Filled<C, U> {
    #[inline(always)]
    fn convert<T: Cell>(self, cell: T) -> U {
        let is_gap = cell.real() == self.nodata || cell.real().is_nan();
        if is_gap { self.fill } else { self.conversion.convert(cell) }
    }
}

/// To the nearest value.
#[derive(Clone, Copy)]
struct Nearest;

impl<U: Cell> Convert<U> for Nearest {
    #[inline(always)]
    fn convert<T: Cell>(self, cell: T) -> U {
        U::from_real(cell.real())
    }
}

/// To a whole number, or [`NOT_WHOLE`].
#[derive(Clone, Copy)]
struct Whole;

const NOT_WHOLE: i64 = i64::MIN;

impl Convert<i64> for Whole {
    #[inline(always)]
    fn convert<T: Cell>(self, cell: T) -> i64 {
        cell.whole().unwrap_or(NOT_WHOLE)
    }
}
