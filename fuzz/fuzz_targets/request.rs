//! From a request's bytes through checking to solving, under small limits.
//!
//! No input may panic, hang, fail a solver's check of its own answer, or take more memory than the
//! server would have reserved for it.

#![no_main]

use gridsolve::{
    api::v1,
    server::fuzzing::{self, Answer},
};
use libfuzzer_sys::{
    arbitrary::{Result, Unstructured},
    fuzz_target,
};
use peak_alloc::PeakAlloc;
use prost::Message;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// For what threads and pools allocate once, whichever call comes first.
const SLACK: u64 = 128 << 10;

type Source<'a, 'b> = &'a mut Unstructured<'b>;
/// Makes an encoded request.
type Recipe = fn(Source) -> Result<Vec<u8>>;
type Shape = (i32, i32);

fuzz_target!(|input: &[u8]| {
    let [mode, rest @ ..] = input else { return };
    let (answer, generate): (Answer, Recipe) = match mode % 3 {
        0 => (fuzzing::spread_stones, stones),
        1 => (fuzzing::compute_coverage, coverage),
        _ => (fuzzing::play_grid_game, game),
    };
    // Raw bytes try the decoder. They seldom pass the checks, so half the inputs are recipes.
    let request = match mode / 3 % 2 {
        0 => rest.to_vec(),
        _ => generate(&mut Unstructured::new(rest)).unwrap_or_default(),
    };

    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let reserved = answer(request.into());
    let taken = HEAP.peak_usage().saturating_sub(before) as u64;
    assert!(taken <= reserved + SLACK, "took {taken} bytes, but reserved {reserved}");
});

fn stones(source: Source) -> Result<Vec<u8>> {
    let shape = shape(source)?;
    let request = v1::SpreadStonesRequest {
        stones: Some(grid(source, shape, 4)?),
        target: maybe(source, |source| grid(source, shape, 4))?,
        at_least: maybe(source, |source| grid(source, shape, 1))?,
        at_most: maybe(source, |source| grid(source, shape, 9))?,
        obstacles: maybe(source, |source| grid(source, shape, 1))?,
        include_transfers: source.arbitrary()?,
        include_potentials: source.arbitrary()?,
    };
    Ok(request.encode_to_vec())
}

fn coverage(source: Source) -> Result<Vec<u8>> {
    let (rows, cols) = shape(source)?;
    let station =
        |source: Source| Ok(v1::Station { row: index(source, rows)?, col: index(source, cols)? });
    let window = |source: Source| {
        let (row, col) = (index(source, rows)?, index(source, cols)?);
        let mut side = || maybe(source, |source| index(source, 300));
        Ok(v1::Window { row, col, rows: side()?, cols: side()? })
    };
    let cell_size =
        |source: Source| Ok(v1::CellSize { width: number(source, 3)?, height: number(source, 3)? });
    let request = v1::ComputeCoverageRequest {
        metric: index(source, 5)?,
        distance_type: index(source, 10)?,
        cut_corners: source.arbitrary()?,
        omit_distances: source.arbitrary()?,
        include_nearest: source.arbitrary()?,
        include_station_loads: source.arbitrary()?,
        narrow_tiles: source.arbitrary()?,
        distance_limit: maybe(source, |source| number(source, 50))?,
        cell_size: maybe(source, cell_size)?,
        window: maybe(source, window)?,
        stations: (0..source.int_in_range(0..=5)?)
            .map(|_| station(source))
            .collect::<Result<_>>()?,
        costs: maybe(source, |source| grid(source, (rows, cols), 9))?,
        city: Some(grid(source, (rows, cols), 3)?),
    };
    Ok(request.encode_to_vec())
}

fn game(source: Source) -> Result<Vec<u8>> {
    let shape = shape(source)?;
    Ok(v1::PlayGridGameRequest { points: Some(grid(source, shape, 99)?) }.encode_to_vec())
}

fn maybe<T>(source: Source, make: impl FnOnce(Source) -> Result<T>) -> Result<Option<T>> {
    (source.arbitrary::<u8>()? % 3 == 1).then(|| make(source)).transpose()
}

fn shape(source: Source) -> Result<Shape> {
    let mut side = || match source.arbitrary::<u8>()? {
        byte @ ..200 => Ok(i32::from(byte % 12) + 1),
        200..230 => source.int_in_range(1..=300),
        230..250 => Ok(1 << source.int_in_range(0..=30)?),
        _ => source.arbitrary(),
    };
    Ok((side()?, side()?))
}

/// Usually from 0 up to `end`.
fn index(source: Source, end: i32) -> Result<i32> {
    match source.arbitrary::<u8>()? {
        255 => source.arbitrary(),
        _ => source.int_in_range(0..=end.max(1) - 1),
    }
}

/// Usually a whole number from 0 to `most`.
fn number(source: Source, most: u8) -> Result<f64> {
    match source.arbitrary::<u8>()? {
        255 => source.arbitrary(),
        254 => Ok(f64::INFINITY),
        253 => Ok(2_f64.powi(source.arbitrary::<i8>()?.into())),
        byte => Ok((byte % (most + 1)).into()),
    }
}

fn grid(source: Source, (rows, cols): Shape, most: u8) -> Result<v1::Grid> {
    let mut grid = v1::Grid { rows, cols, ..Default::default() };
    let cells = i64::from(rows) * i64::from(cols);
    let form = if (1..=4096).contains(&cells) { source.int_in_range(0..=2)? } else { 0 };
    if form == 0 {
        let fill = maybe(source, |source| number(source, most))?;
        let sparse = grid.sparse.insert(v1::SparseCells { fill, ..Default::default() });
        for _ in 0..source.int_in_range(0..=12)? {
            sparse.row_indices.push(index(source, rows)?);
            sparse.col_indices.push(index(source, cols)?);
            sparse.values.push(number(source, most)?);
        }
        return Ok(grid);
    }

    let cell_type = v1::CellType::try_from(index(source, 10)?).unwrap_or_default();
    let values: Vec<f64> = (0..cells).map(|_| number(source, most)).collect::<Result<_>>()?;
    if form == 1 {
        grid.values = values;
        return Ok(grid);
    }
    let whole =
        |width| values.iter().flat_map(move |&v| (v as i64).to_le_bytes().into_iter().take(width));
    let data: Vec<u8> = match cell_type {
        v1::CellType::Bit => whole(1).take((rows * ((cols + 7) / 8)).max(0) as usize).collect(),
        v1::CellType::Unspecified | v1::CellType::Uint8 => whole(1).collect(),
        v1::CellType::Uint16 | v1::CellType::Int16 => whole(2).collect(),
        v1::CellType::Uint32 | v1::CellType::Int32 => whole(4).collect(),
        v1::CellType::Int64 => whole(8).collect(),
        v1::CellType::Float32 => values.iter().flat_map(|&v| (v as f32).to_le_bytes()).collect(),
        v1::CellType::Float64 => values.iter().flat_map(|v| v.to_le_bytes()).collect(),
    };
    grid.packed = Some(v1::PackedCells { cell_type: cell_type.into(), data: data.into() });
    Ok(grid)
}
