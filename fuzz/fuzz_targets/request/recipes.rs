//! Requests that are mostly valid, made from the fuzzer's bytes.

use gridsolve::api::v1 as api;
use libfuzzer_sys::arbitrary::Result;
use prost::Message;

use crate::{
    maps,
    parts::{
        Shape, Source, dense_cells, grid, index, list, maybe, maybe_grid, message, number, pattern,
        rising, shape,
    },
};

/// Makes an encoded request.
pub(crate) type Recipe = fn(Source) -> Result<Vec<u8>>;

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
    if source.ratio(1, 3)? {
        maps::place_stones(source, shape, &mut request)?;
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
    if source.ratio(1, 3)? {
        catchments(source, &mut request)?;
    }
    if source.arbitrary()? {
        maps::place_coverage(source, shape, &mut request)?;
    }
    request.skip_misplaced = source.arbitrary()?;
    Ok(request.encode_to_vec())
}

/// The options that take a search from each station.
fn catchments(source: Source, request: &mut api::ComputeCoverageRequest) -> Result<()> {
    let candidates = request.siting.iter_mut().flat_map(|siting| &mut siting.candidates);
    for station in request.stations.iter_mut().chain(candidates) {
        station.capacity = source.ratio(15, 16)?.then(|| number(source, 40)).transpose()?;
    }
    request.matrix = maybe(source, |source| Ok(message!(Matrix { nearest: index(source, 4)? })))?;
    request.assignment =
        maybe(source, |source| Ok(message!(Assignment { radius: Some(number(source, 20)?) })))?;
    request.access = maybe(source, |source| {
        let radii = rising(source, 0.0)?.into_iter();
        let band = |radius| {
            let factor = maybe(source, |source| number(source, 3))?;
            Ok(message!(AccessBand { radius: radius, factor: factor }))
        };
        Ok(message!(Access { bands: radii.map(band).collect::<Result<_>>()? }))
    })?;
    if source.ratio(1, 4)? {
        *request = message!(ComputeCoverageRequest {
            destinations_only: true,
            city: request.city.take(),
            costs: request.costs.take(),
            slope: request.slope.take(),
            metric: request.metric,
            distance_limit: request.distance_limit,
            stations: request.stations.clone(),
            destinations: request.destinations.clone(),
            include_routes: request.include_routes,
            matrix: request.matrix,
        });
    }
    Ok(())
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
    let goal = index(source, 5)?;
    let is_fewest = goal == api::Goal::FewestSites as i32;
    let has_share = is_fewest || goal == api::Goal::LeastRadius as i32;
    Ok(message!(Siting {
        spacing: if candidates.is_empty() { index(source, 4)? } else { 0 },
        candidates: candidates,
        count: if is_fewest { 0 } else { index(source, 4)?.saturating_add(1) },
        goal: goal,
        share: maybe(source, |source| Ok(number(source, 10)? / 10.0))?.filter(|_| has_share),
        radius: Some(number(source, 20)?),
        max_gap: number(source, 2)? / 10.0,
    }))
}
