//! Refusing requests that are malformed, in little memory.

use fearless_simd::Level;

use super::{
    request::{Masses, Request},
    sites::{Mass, RUN, read_open, runs, visit_cells},
    totals::Totals,
};
use crate::{
    Error, Result,
    grid::{Cells, Grid, cell_set::CellSet},
    solver::{
        Control, Metric,
        blocks::blocks,
        counts,
        ground::{Ground, Parts, Survey},
    },
};

/// Checks that the fields go together and have one shape. It reads no cell.
pub(super) fn fields(request: &Request) -> Result<()> {
    let Request { target, at_least, at_most, obstacles, costs, .. } = request;
    let refuse = |field: &str, message: String| Err(Error::invalid(field, message));
    let bound = first_set([("at_least", at_least.is_some()), ("at_most", at_most.is_some())]);
    let (mut main, shape) = ("stones", request.stones.shape());
    if let Some(batch) = &request.batch {
        let others = [
            ("target", target.is_some()),
            ("include_transfers", request.include_transfers),
            ("include_potentials", request.include_potentials),
        ];
        if let Some(field) = bound.or(first_set(others)) {
            let rule = "a batch compares its own stones and targets, and gives only their costs";
            return refuse(field, format!("{field} and batch are both set; {rule}"));
        }
        batch.first()?.check_shape("batch.stones[0]", main, shape)?;
        main = "batch.stones[0]";
        batch.fields().try_for_each(|(field, grid)| grid.check_shape(&field, main, shape))?;
    } else if let (Some(_), Some(bound)) = (target, bound) {
        let message = format!("target and {bound} are both set; set a target or bounds, not both");
        return refuse("target", message);
    } else if request.masses == Masses::Shares && target.is_none() {
        let message = "MASSES_SHARES needs a target; for bounds, use MASSES_AMOUNTS";
        return refuse("target", message.into());
    }

    if request.squared && request.metric != Metric::Euclidean {
        return refuse("squared", "squared goes with METRIC_EUCLIDEAN only".into());
    }

    let others = [
        ("target", target),
        ("at_least", at_least),
        ("at_most", at_most),
        ("obstacles", obstacles),
        ("costs", costs),
        ("add_prices", &request.add_prices),
        ("remove_prices", &request.remove_prices),
    ];
    present(others).try_for_each(|(field, grid)| grid.check_shape(field, main, shape))
}

/// Checks all that the cost of a step depends on.
pub(super) fn ground(request: &Request, control: &Control) -> Result<Ground> {
    let (shape, survey) = (request.stones.shape(), Survey { level: Level::new(), control });
    if request.obstacles.is_some() || request.has_costs() {
        request.check_cells(shape.cells())?;
    }
    let obstacles = match &request.obstacles {
        Some(obstacles) => survey.cells_where(obstacles, |cell| cell != 0.0)?,
        None => CellSet::empty(shape.cells()),
    };
    // Along one row or column, a line in any direction is a line of straight steps.
    let is_line = shape.rows().min(shape.cols()) == 1 && request.map.is_none();
    let metric = match request.metric {
        Metric::Euclidean if is_line && !request.squared && !request.has_costs() => {
            Metric::Manhattan
        }
        metric => metric,
    };
    let parts = Parts {
        obstacles,
        costs: request.costs.clone(),
        land_cover: request.land_cover.clone(),
        changes: request.changes.clone(),
        cell_size: request.cell_size,
        map: request.map.clone(),
        ..Parts::new(shape, metric)
    };
    let ground = Ground::new(parts, survey)?;
    if request.squared && !ground.is_open() {
        let rule = "squared is for open ground, with no obstacles, costs, land_cover or changes";
        return Err(Error::invalid("squared", rule));
    }
    Ok(ground)
}

fn first_set<const N: usize>(fields: [(&'static str, bool); N]) -> Option<&'static str> {
    fields.into_iter().find_map(|(field, is_set)| is_set.then_some(field))
}

fn present<'a, const N: usize>(
    fields: [(&'a str, &'a Option<Grid>); N],
) -> impl Iterator<Item = (&'a str, &'a Grid)> {
    fields.into_iter().filter_map(|(field, grid)| Some((field, grid.as_ref()?)))
}

/// Checks every cell of a request that is within its limits, and the totals of a plain one.
pub(super) fn cells(request: &Request, ground: &Ground, control: &Control) -> Result<()> {
    let Request { stones, target, at_least, at_most, .. } = request;
    let prices = [("add_prices", &request.add_prices), ("remove_prices", &request.remove_prices)];
    present(prices).try_for_each(|(field, grid)| price(ground, field, grid, control))?;
    if let Some(batch) = &request.batch {
        return batch.fields().try_for_each(|(field, grid)| {
            masses(request.masses, &field, grid, control)?;
            empty_on_obstacles(ground, &field, grid, control)
        });
    }

    let total = |field, grid: &Option<Grid>| {
        grid.as_ref().map_or(Ok(0), |grid| masses(request.masses, field, grid, control))
    };
    let mut totals = Totals {
        open_cells: stones.shape().cells() as i64,
        stones: masses(request.masses, "stones", stones, control)?,
        fewest: total("target", target)? + total("at_least", at_least)?,
        most: total("at_most", at_most)?,
    };
    let wanted = present([("target", target), ("at_least", at_least)]);
    for (field, grid) in [("stones", stones)].into_iter().chain(wanted) {
        empty_on_obstacles(ground, field, grid, control)?;
    }
    match (at_least, at_most, request.masses) {
        (Some(fewest), Some(most), Masses::Counts) => in_order::<i64>(fewest, most, control)?,
        (Some(fewest), Some(most), _) => in_order::<f64>(fewest, most, control)?,
        _ => {}
    }
    if !request.is_plain() {
        return Ok(());
    }
    leave_out_obstacles(request, ground, &mut totals, control)?;
    totals.check(request, None)
}

/// Checks a grid of masses. Gives the total of counts, and 0 for the other kinds.
fn masses(masses: Masses, field: &str, grid: &Grid, control: &Control) -> Result<i64> {
    if masses == Masses::Counts {
        return counts::total(grid, field, control);
    }
    let mut is_blank = true;
    visit_cells(grid, control, |cell, amount| {
        is_blank &= amount == 0.0;
        if (0.0..f64::INFINITY).contains(&amount) {
            return Ok(());
        }
        Err(grid.bad_cell(field, cell, "amounts are finite, from 0 up"))
    })?;
    if masses == Masses::Shares && is_blank {
        return Err(Error::invalid(field, format!("{field} totals 0, so it has no shares")));
    }
    Ok(0)
}

/// Checks that prices are from 0 up, except under an obstacle.
fn price(ground: &Ground, field: &str, grid: &Grid, control: &Control) -> Result<()> {
    let check = |cell: usize, price: f64| {
        if price >= 0.0 || ground.obstacles.contains(cell) {
            return Ok(());
        }
        Err(grid.bad_cell(field, cell, "it must be from 0 up, or Infinity"))
    };
    match grid.cells() {
        // Any other fill is either refused within a few cells or under obstacles, which are limited.
        Cells::Sparse { listed, fill: 0.0.. } => {
            listed.iter().try_for_each(|&(cell, price)| check(cell, price))
        }
        _ => visit_cells(grid, control, check),
    }
}

fn empty_on_obstacles(ground: &Ground, field: &str, grid: &Grid, control: &Control) -> Result<()> {
    if ground.obstacles.is_empty() {
        return Ok(());
    }
    let survey = Survey { level: Level::new(), control };
    let holding = survey.cells_where(grid, |mass| mass > 0.0)?;
    let Some(cell) = ground.obstacles.first_among(&holding, true, control)? else { return Ok(()) };
    let why = ground.why_closed(ground.shape.position(cell));
    let rule = match why {
        "" => "an obstacle must hold 0".to_owned(),
        why => format!("an obstacle must hold 0, and this is one{why}"),
    };
    Err(grid.bad_cell(field, cell, &rule))
}

fn leave_out_obstacles(
    request: &Request,
    ground: &Ground,
    totals: &mut Totals,
    control: &Control,
) -> Result<()> {
    totals.open_cells -= ground.obstacles.count() as i64;
    let Some(at_most) = request.at_most.as_ref().filter(|_| !ground.is_open()) else {
        return Ok(());
    };
    for block in blocks(ground.shape.cells()) {
        control.check()?;
        let (mut open, mut run) = (vec![false; block.len()], vec![0; block.len()]);
        read_open(ground, block.start, &mut open);
        at_most.read_counts("at_most", block.start, &mut run)?;
        totals.most -=
            run.iter().zip(&open).map(|(most, &open)| most * i64::from(!open)).sum::<i64>();
    }
    Ok(())
}

fn in_order<T: Mass>(at_least: &Grid, at_most: &Grid, control: &Control) -> Result<()> {
    let cells = at_least.shape().cells();
    let [mut fewest, mut most] = [(); 2].map(|()| vec![T::from(0); cells.min(RUN)]);
    for run in runs(cells, [at_least].into_iter(), false) {
        control.check()?;
        let (fewest, most) = (&mut fewest[..run.len()], &mut most[..run.len()]);
        T::read(at_least, run.start, fewest)?;
        T::read(at_most, run.start, most)?;
        if let Some(cell) = fewest.iter().zip(&*most).position(|(fewest, most)| fewest > most) {
            let rule = format!("at_most there is only {:?}", most[cell]);
            return Err(at_least.bad_cell("at_least", run.start + cell, &rule));
        }
    }
    Ok(())
}
