//! Numbers, lists and grids, made from the fuzzer's bytes.

use std::hash::{DefaultHasher, Hash, Hasher};

use gridsolve::{api::v1 as api, server::fuzzing};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

pub(crate) type Source<'a, 'b> = &'a mut Unstructured<'b>;
pub(crate) type Shape = (i32, i32);

/// A message from some of its fields, since the contract's are open to more.
macro_rules! message {
    ($name:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let mut message = api::$name::default();
        $(message.$field = $value;)*
        message
    }};
}
pub(crate) use message;

/// Up to four numbers from `start` up, which usually rise.
pub(crate) fn rising(source: Source, mut start: f64) -> Result<Vec<f64>> {
    list(source, 4, |source| {
        start += number(source, 3)? + 0.5;
        Ok(start)
    })
}

pub(crate) fn list<T>(
    source: Source,
    most: u8,
    mut make: impl FnMut(Source) -> Result<T>,
) -> Result<Vec<T>> {
    (0..source.int_in_range(0..=most)?).map(|_| make(source)).collect()
}

pub(crate) fn maybe_grid(source: Source, shape: Shape, most: u8) -> Result<Option<api::Grid>> {
    maybe(source, |source| grid(source, shape, most))
}

pub(crate) fn maybe<T>(
    source: Source,
    make: impl FnOnce(Source) -> Result<T>,
) -> Result<Option<T>> {
    (source.arbitrary::<u8>()? % 3 == 1).then(|| make(source)).transpose()
}

pub(crate) fn shape(source: Source) -> Result<Shape> {
    if source.arbitrary::<u8>()? % 16 == 1 {
        return Ok(fuzzing::NAMED_SHAPE);
    }
    let mut side = || match source.arbitrary::<u8>()? {
        byte @ ..170 => Ok(i32::from(byte % 12) + 1),
        170..200 => source.int_in_range(1..=80),
        200..230 => source.int_in_range(1..=300),
        230..250 => Ok(1 << source.int_in_range(0..=30)?),
        _ => source.arbitrary(),
    };
    Ok((side()?, side()?))
}

/// The number of cells, if a dense grid of this shape is small enough to be quick.
pub(crate) fn dense_cells((rows, cols): Shape) -> Option<usize> {
    let cells = usize::try_from(rows).ok()? * usize::try_from(cols).ok()?;
    (1..=1 << 14).contains(&cells).then_some(cells)
}

/// Noise, lines or blocks of whole numbers up to `most` among zeros, from a few bytes.
pub(crate) fn pattern(source: Source, (rows, cols): Shape, most: u8) -> Result<Vec<f64>> {
    let (seed, density): (u16, u8) = source.arbitrary()?;
    let sides = [1, 1, 1, 3, 16, i32::MAX];
    let (height, width) = (*source.choose(&sides)?, *source.choose(&sides)?);
    let cell = |index: i32| {
        let mut hasher = DefaultHasher::new();
        (seed, index / cols / height, index % cols / width).hash(&mut hasher);
        let [a, b, value, ..] = hasher.finish().to_le_bytes();
        if a.max(b) <= density { f64::from(value % most + 1) } else { 0.0 }
    };
    Ok((0..rows * cols).map(cell).collect())
}

/// Usually from 0 up to `end`.
pub(crate) fn index(source: Source, end: i32) -> Result<i32> {
    match source.arbitrary::<u8>()? {
        255 => source.arbitrary(),
        _ => source.int_in_range(0..=end.max(1) - 1),
    }
}

/// Usually a whole number from 0 to `most`.
pub(crate) fn number(source: Source, most: u8) -> Result<f64> {
    match source.arbitrary::<u8>()? {
        255 => source.arbitrary(),
        254 => Ok(f64::INFINITY),
        253 => Ok(2_f64.powi(source.arbitrary::<i8>()?.into())),
        byte => Ok((byte % (most + 1)).into()),
    }
}

pub(crate) fn grid(source: Source, (rows, cols): Shape, most: u8) -> Result<api::Grid> {
    let mut grid = message!(Grid { rows: rows, cols: cols });
    if (rows, cols) == fuzzing::NAMED_SHAPE && source.arbitrary()? {
        grid.name = fuzzing::NAME.into();
        return Ok(grid);
    }
    let cells = dense_cells((rows, cols)).unwrap_or(0);
    let form = if cells > 0 { source.int_in_range(0..=2)? } else { 0 };
    if form == 0 {
        let fill = maybe(source, |source| number(source, most))?;
        let sparse = grid.sparse.insert(message!(SparseCells { fill: fill }));
        for _ in 0..source.int_in_range(0..=12)? {
            sparse.row_indices.push(index(source, rows)?);
            sparse.col_indices.push(index(source, cols)?);
            sparse.values.push(number(source, most)?);
        }
        return Ok(grid);
    }

    let cell_type = api::CellType::try_from(index(source, 10)?).unwrap_or_default();
    let values = match cells > 256 || source.arbitrary()? {
        true => pattern(source, (rows, cols), most)?,
        false => (0..cells).map(|_| number(source, most)).collect::<Result<_>>()?,
    };
    if form == 1 {
        grid.values = values;
        return Ok(grid);
    }
    let whole =
        |width| values.iter().flat_map(move |&v| (v as i64).to_le_bytes().into_iter().take(width));
    let data: Vec<u8> = match cell_type {
        api::CellType::Bit => whole(1).take((rows * ((cols + 7) / 8)).max(0) as usize).collect(),
        api::CellType::Uint16 | api::CellType::Int16 => whole(2).collect(),
        api::CellType::Uint32 | api::CellType::Int32 => whole(4).collect(),
        api::CellType::Int64 => whole(8).collect(),
        api::CellType::Float32 => values.iter().flat_map(|&v| (v as f32).to_le_bytes()).collect(),
        api::CellType::Float64 => values.iter().flat_map(|v| v.to_le_bytes()).collect(),
        _ => whole(1).collect(),
    };
    grid.packed = Some(message!(PackedCells { cell_type: cell_type.into(), data: data.into() }));
    Ok(grid)
}
