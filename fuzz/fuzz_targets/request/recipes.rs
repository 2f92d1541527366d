//! Requests that are mostly valid, made from the fuzzer's bytes.

use std::hash::{DefaultHasher, Hash, Hasher};

use gridsolve::{api::v1 as api, server::fuzzing};
use libfuzzer_sys::arbitrary::{Result, Unstructured};
use prost::Message;

type Source<'a, 'b> = &'a mut Unstructured<'b>;
/// Makes an encoded request.
pub(crate) type Recipe = fn(Source) -> Result<Vec<u8>>;
type Shape = (i32, i32);

/// A message from some of its fields, since the contract's are open to more.
macro_rules! message {
    ($name:ident { $($field:ident: $value:expr),* $(,)? }) => {{
        let mut message = api::$name::default();
        $(message.$field = $value;)*
        message
    }};
}

pub(crate) fn stones(source: Source) -> Result<Vec<u8>> {
    let shape = shape(source)?;
    let mut request = message!(SpreadStonesRequest {
        stones: Some(grid(source, shape, 4)?),
        target: maybe_grid(source, shape, 4)?,
        at_least: maybe_grid(source, shape, 1)?,
        at_most: maybe_grid(source, shape, 9)?,
        obstacles: maybe_grid(source, shape, 1)?,
        include_transfers: source.arbitrary()?,
        include_potentials: source.arbitrary()?,
        transfers_as_columns: source.arbitrary()?,
    });
    if source.arbitrary()?
        && let Some(cells) = dense_cells(shape)
    {
        make_solvable(source, shape, cells, &mut request)?;
    }
    // Half the requests stay plain, since those have a solver of their own.
    if source.arbitrary()? {
        request.masses = index(source, 4)?;
        request.metric = index(source, 5)?;
        request.squared = request.metric == api::Metric::Euclidean as i32 && source.arbitrary()?;
        request.cell_size = maybe(source, cell_size)?;
        request.costs = maybe_grid(source, shape, 9)?;
        request.add_prices = maybe_grid(source, shape, 9)?;
        request.remove_prices = maybe_grid(source, shape, 9)?;
    }
    if source.ratio(1, 8)? {
        let mut grids = || list(source, 3, |source| grid(source, shape, 4));
        request.batch = Some(message!(Batch { stones: grids()?, targets: grids()? }));
        (request.stones, request.target, request.at_least, request.at_most) = Default::default();
        (request.include_transfers, request.include_potentials) = (false, false);
    }
    Ok(request.encode_to_vec())
}

/// Grids that are drawn one by one seldom agree in their totals, so this draws them together.
fn make_solvable(
    source: Source,
    shape: Shape,
    cells: usize,
    request: &mut api::SpreadStonesRequest,
) -> Result<()> {
    let obstacles = maybe(source, |source| pattern(source, shape, 1))?;
    let is_open = |&cell: &usize| obstacles.as_ref().is_none_or(|cells| cells[cell] == 0.0);
    let open: Vec<_> = (0..cells).filter(is_open).collect();
    let most = *source.choose(&[1, 4, 200])?;
    let (drawn, turn) = (pattern(source, shape, most)?, source.int_in_range(0..=cells)?);
    let [mut stones, mut target] = [(); 2].map(|()| vec![0.0; cells]);
    for (&from, &to) in open.iter().zip(open.iter().rev().cycle().skip(turn)) {
        (stones[from], target[to]) = (drawn[from], drawn[from]);
    }
    let spare = pattern(source, shape, 2)?;
    let room = target.iter().zip(&spare).map(|(cell, spare)| cell + spare).collect();
    let least = target.iter().zip(&spare).map(|(cell, spare)| (cell - spare).max(0.0)).collect();

    let grid = |values| Some(message!(Grid { rows: shape.0, cols: shape.1, values: values }));
    (request.stones, request.obstacles) = (grid(stones), obstacles.and_then(grid));
    (request.target, request.at_least, request.at_most) = match source.int_in_range(0..=3)? {
        0 => (grid(target), None, None),
        1 => (None, None, grid(room)),
        2 => (None, grid(least), None),
        _ => (None, grid(least), grid(room)),
    };
    Ok(())
}

pub(crate) fn coverage(source: Source) -> Result<Vec<u8>> {
    let shape @ (rows, cols) = shape(source)?;
    let window = |source: Source| {
        let (row, col) = (index(source, rows)?, index(source, cols)?);
        let mut side = || maybe(source, |source| index(source, 300));
        Ok(message!(Window { row: row, col: col, rows: side()?, cols: side()? }))
    };
    let mut request = message!(ComputeCoverageRequest {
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
        stations: list(source, 5, |source| station(source, shape))?,
        costs: maybe_grid(source, shape, 9)?,
        city: source.ratio(7, 8)?.then(|| city(source, shape)).transpose()?,
    });
    if source.arbitrary()? {
        let position = |source: Source| {
            Ok(message!(Position {
                row: Some(index(source, rows)?),
                col: Some(index(source, cols)?)
            }))
        };
        request.weights = maybe_grid(source, shape, 9)?;
        request.zones = maybe_grid(source, shape, 4)?;
        request.thresholds = rising(source, 0.0)?;
        request.destinations = list(source, 4, position)?;
        request.include_routes = source.arbitrary()?;
        request.include_backup = source.arbitrary()?;
        request.snap_distance = maybe(source, |source| number(source, 5))?;
        request.slope = maybe(source, |source| slope(source, shape))?;
        request.siting = maybe(source, |source| siting(source, shape))?;
        if request.cell_size.is_none() && source.ratio(1, 4)? {
            request.row_sizes =
                (0..rows.min(300)).map(|_| cell_size(source)).collect::<Result<_>>()?;
        }
    }
    Ok(request.encode_to_vec())
}

pub(crate) fn game(source: Source) -> Result<Vec<u8>> {
    let shape = shape(source)?;
    Ok(message!(PlayGridGameRequest { points: Some(grid(source, shape, 99)?) }).encode_to_vec())
}

/// Half have no obstacle, since any at all takes a search.
fn city(source: Source, shape: Shape) -> Result<api::Grid> {
    let most = *source.choose(&[3, 3, 2, 1])?;
    grid(source, shape, most)
}

fn station(source: Source, (rows, cols): Shape) -> Result<api::Station> {
    let delay = if source.ratio(1, 8)? { number(source, 9)? } else { 0.0 };
    Ok(message!(Station { row: index(source, rows)?, col: index(source, cols)?, delay: delay }))
}

fn cell_size(source: Source) -> Result<api::CellSize> {
    Ok(message!(CellSize { width: number(source, 3)? + 0.5, height: number(source, 3)? + 0.5 }))
}

fn slope(source: Source, shape: Shape) -> Result<api::Slope> {
    let gradients = rising(source, -4.0)?.into_iter();
    let factor = |at| Ok(message!(SlopeFactor { gradient: at, factor: number(source, 4)? }));
    let factors = gradients.map(factor).collect::<Result<_>>()?;
    Ok(message!(Slope {
        factors: factors,
        elevations: Some(grid(source, shape, 3)?),
        exempt: maybe_grid(source, shape, 1)?,
        toward_stations: source.arbitrary()?,
    }))
}

fn siting(source: Source, shape: Shape) -> Result<api::Siting> {
    let candidates = list(source, 6, |source| station(source, shape))?;
    Ok(message!(Siting {
        spacing: if candidates.is_empty() { index(source, 4)? } else { 0 },
        candidates: candidates,
        count: index(source, 4)?.saturating_add(1),
        goal: index(source, 3)?,
        radius: Some(number(source, 20)?),
        max_gap: number(source, 2)? / 10.0,
    }))
}

/// Up to four numbers from `start` up, which usually rise.
fn rising(source: Source, mut start: f64) -> Result<Vec<f64>> {
    list(source, 4, |source| {
        start += number(source, 3)? + 0.5;
        Ok(start)
    })
}

fn list<T>(source: Source, most: u8, mut make: impl FnMut(Source) -> Result<T>) -> Result<Vec<T>> {
    (0..source.int_in_range(0..=most)?).map(|_| make(source)).collect()
}

fn maybe_grid(source: Source, shape: Shape, most: u8) -> Result<Option<api::Grid>> {
    maybe(source, |source| grid(source, shape, most))
}

fn maybe<T>(source: Source, make: impl FnOnce(Source) -> Result<T>) -> Result<Option<T>> {
    (source.arbitrary::<u8>()? % 3 == 1).then(|| make(source)).transpose()
}

fn shape(source: Source) -> Result<Shape> {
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
fn dense_cells((rows, cols): Shape) -> Option<usize> {
    let cells = usize::try_from(rows).ok()? * usize::try_from(cols).ok()?;
    (1..=1 << 14).contains(&cells).then_some(cells)
}

/// Noise, lines or blocks of whole numbers up to `most` among zeros, from a few bytes.
fn pattern(source: Source, (rows, cols): Shape, most: u8) -> Result<Vec<f64>> {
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

fn grid(source: Source, (rows, cols): Shape, most: u8) -> Result<api::Grid> {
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
