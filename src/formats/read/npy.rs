//! NumPy's `.npy` files.

use anyhow::{Context, Result, bail, ensure};
use bytes::Bytes;
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};

use super::image::check_fit_signed;
use crate::{
    formats::{
        memory,
        options::{ReadOptions, check_holds},
        raster::Raster,
    },
    grid::{CellType, Grid, Shape},
};

pub(super) fn read(bytes: Bytes, options: &ReadOptions) -> Result<Raster> {
    check_header(&bytes)?;
    let mut rest = &bytes[..];
    let header = NpyHeader::from_reader(&mut rest).context("its header is damaged")?;
    let shape = match *header.shape() {
        [cols] => options.shape(1, cols)?,
        [rows, cols] | [1, rows, cols] | [rows, cols, 1] => options.shape(rows, cols)?,
        ref other => bail!("the array has the shape {other:?}, but a grid has two dimensions"),
    };
    let DType::Plain(dtype) = header.dtype() else { bail!("the array holds records, not numbers") };
    let (kind, size) = (dtype.type_char(), dtype.size_field() as usize);
    let cell_type = match (kind, size) {
        (TypeChar::Bool | TypeChar::Uint | TypeChar::Int, 1) => CellType::Uint8,
        (TypeChar::Uint, 2) => CellType::Uint16,
        (TypeChar::Uint, 4) => CellType::Uint32,
        (TypeChar::Int, 2) => CellType::Int16,
        (TypeChar::Int, 4) => CellType::Int32,
        (TypeChar::Int | TypeChar::Uint, 8) => CellType::Int64,
        (TypeChar::Float, 4) => CellType::Float32,
        (TypeChar::Float, 8) => CellType::Float64,
        _ => bail!("its type, {dtype}, is not supported; save it as integers, float32 or float64"),
    };
    let length = cell_type.grid_bytes(shape);
    check_holds(shape, length as u64, rest.len())?;
    ensure!(rest.len() == length, "{} bytes follow its {shape} cells", rest.len() - length);

    let is_big_endian = dtype.endianness() == Endianness::Big;
    let data = match (header.order(), is_big_endian) {
        (Order::C, false) => bytes.slice_ref(rest),
        (order, _) => reordered(rest, shape, order, is_big_endian)?.into(),
    };
    if (kind, size) == (TypeChar::Int, 1) {
        memory::check(2 * length, None)?;
        return Raster::new(shape, data.iter().map(|&byte| i16::from(byte as i8)).collect());
    }
    if (kind, size) == (TypeChar::Uint, 8) {
        check_fit_signed(&data)?;
    }
    Ok(Grid::packed(shape.rows(), shape.cols(), cell_type, data)?.into())
}

/// The `stored` cells row by row, and little-endian.
fn reordered(stored: &[u8], shape: Shape, order: Order, is_big_endian: bool) -> Result<Vec<u8>> {
    let size = stored.len() / shape.cells();
    let mut cells = memory::zeroed::<u8>(stored.len())?;
    for (index, cell) in cells.chunks_exact_mut(size).enumerate() {
        let at = shape.position(index);
        let from = if order == Order::Fortran { at.col * shape.rows() + at.row } else { index };
        cell.copy_from_slice(&stored[from * size..][..size]);
        if is_big_endian {
            cell.reverse();
        }
    }
    Ok(cells)
}

/// `npyz` trusts the header's length, multiplies out its shape unchecked, and takes time that is
/// exponential in its nesting.
fn check_header(bytes: &[u8]) -> Result<()> {
    let header = match bytes[6..] {
        [1, _, a, b, ref rest @ ..] => rest.get(..u16::from_le_bytes([a, b]).into()),
        [_, _, a, b, c, d, ref rest @ ..] => rest.get(..u32::from_le_bytes([a, b, c, d]) as usize),
        _ => None,
    };
    let header = String::from_utf8_lossy(header.context("it ends inside its header")?);
    ensure!(header.matches(['(', '[', '{']).count() <= 2, "the array holds records, not numbers");
    let plain = |c: char| c.is_ascii_alphanumeric() || "{}()'\",:<>|=_ \n".contains(c);
    ensure!(header.len() < 1 << 12 && header.chars().all(plain), "its header is damaged");
    let sides = header.split(['(', ')']).nth(1).unwrap_or_default().split(',').map(str::trim);
    let cells = sides
        .filter(|side| !side.is_empty())
        .try_fold(1_u64, |cells, side| cells.checked_mul(side.parse::<u64>().ok()?.max(1)));
    cells.map(drop).context("its header claims an impossible shape")
}
