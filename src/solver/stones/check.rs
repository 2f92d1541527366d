//! Refusing requests that are malformed, in little memory.

use super::{
    request::{Masses, Request},
    sites::{Mass, RUN, read_open, runs, visit_cells},
    totals::Totals,
};
use crate::{
    Error, Result,
    grid::{Cells, Grid},
    solver::{Control, Metric, blocks::blocks, counts},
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

    let is_euclidean = request.metric == Metric::Euclidean;
    if request.squared && !is_euclidean {
        return refuse("squared", "squared goes with METRIC_EUCLIDEAN only".into());
    }
    let detours = [("obstacles", obstacles.is_some()), ("costs", costs.is_some())];
    if let Some(field) = first_set(detours).filter(|_| is_euclidean) {
        let rule = format!("METRIC_EUCLIDEAN is a straight line, so it cannot heed {field}");
        return refuse("metric", format!("{rule}; use METRIC_OCTILE"));
    }
    request.cell_size.map(|size| size.check("cell_size", request.metric)).transpose()?;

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

fn first_set<const N: usize>(fields: [(&'static str, bool); N]) -> Option<&'static str> {
    fields.into_iter().find_map(|(field, is_set)| is_set.then_some(field))
}

fn present<'a, const N: usize>(
    fields: [(&'a str, &'a Option<Grid>); N],
) -> impl Iterator<Item = (&'a str, &'a Grid)> + Clone {
    fields.into_iter().filter_map(|(field, grid)| Some((field, grid.as_ref()?)))
}

/// Checks every cell of a request that is within its limits, and the totals of a plain one.
pub(super) fn cells(request: &Request, control: &Control) -> Result<()> {
    let Request { stones, target, at_least, at_most, .. } = request;
    let rates = [
        ("costs", &request.costs),
        ("add_prices", &request.add_prices),
        ("remove_prices", &request.remove_prices),
    ];
    present(rates).try_for_each(|(field, grid)| rate(request, field, grid, control))?;
    if let Some(batch) = &request.batch {
        return batch.fields().try_for_each(|(field, grid)| {
            masses(request.masses, &field, grid, control)?;
            empty_on_obstacles(request, [(field.as_str(), grid)].into_iter(), control)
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
    empty_on_obstacles(request, [("stones", stones)].into_iter().chain(wanted), control)?;
    match (at_least, at_most, request.masses) {
        (Some(fewest), Some(most), Masses::Counts) => in_order::<i64>(fewest, most, control)?,
        (Some(fewest), Some(most), _) => in_order::<f64>(fewest, most, control)?,
        _ => {}
    }
    if !request.is_plain() {
        return Ok(());
    }
    leave_out_obstacles(request, &mut totals, control)?;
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

/// Checks that costs or prices are from 0 up, except under an obstacle.
fn rate(request: &Request, field: &str, grid: &Grid, control: &Control) -> Result<()> {
    let check = |cell: usize, rate: f64| {
        if rate >= 0.0 {
            return Ok(());
        }
        let mut is_open = [true];
        read_open(request, cell..cell + 1, &mut is_open);
        let rule = "it must be from 0 up, or Infinity";
        if is_open[0] { Err(grid.bad_cell(field, cell, rule)) } else { Ok(()) }
    };
    match grid.cells() {
        // Any other fill is either refused within a few cells or under obstacles, which are limited.
        Cells::Sparse { listed, fill: 0.0.. } => {
            listed.iter().try_for_each(|&(cell, rate)| check(cell, rate))
        }
        _ => visit_cells(grid, control, check),
    }
}

fn empty_on_obstacles<'a>(
    request: &Request,
    fields: impl Iterator<Item = (&'a str, &'a Grid)> + Clone,
    control: &Control,
) -> Result<()> {
    if request.is_open_ground() {
        return Ok(());
    }
    for block in blocks(request.stones.shape().cells()) {
        control.check()?;
        let (mut open, mut run) = (vec![false; block.len()], vec![0.0; block.len()]);
        read_open(request, block.clone(), &mut open);
        for (field, grid) in fields.clone() {
            grid.read(block.start, &mut run);
            if let Some(cell) = run.iter().zip(&open).position(|(&mass, open)| mass > 0.0 && !open)
            {
                return Err(grid.bad_cell(field, block.start + cell, "an obstacle must hold 0"));
            }
        }
    }
    Ok(())
}

fn leave_out_obstacles(request: &Request, totals: &mut Totals, control: &Control) -> Result<()> {
    if request.is_open_ground() {
        return Ok(());
    }
    for block in blocks(request.stones.shape().cells()) {
        control.check()?;
        let (mut open, mut run) = (vec![false; block.len()], vec![0; block.len()]);
        read_open(request, block.clone(), &mut open);
        totals.open_cells -= open.iter().filter(|&&open| !open).count() as i64;
        if let Some(at_most) = &request.at_most {
            at_most.read_counts("at_most", block.start, &mut run)?;
            totals.most -=
                run.iter().zip(&open).map(|(most, &open)| most * i64::from(!open)).sum::<i64>();
        }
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
