//! A SpreadStones message as the solver's request, with its places found on the grid.

use tonic::Status;

use crate::{
    Error, Result,
    api::{
        jobs::{
            context::{self, Context, missing},
            locate::{Locator, Placing},
        },
        v1,
    },
    grid::Grid,
    solver::{
        Control, Metric,
        stones::{Masses, Request},
    },
};

/// Each grid with its field, the stones first. A batch's fields lack their index.
pub(super) fn grids(
    message: &v1::SpreadStonesRequest,
) -> impl Iterator<Item = (&'static str, &v1::Grid)> {
    let batch = message.batch.iter().flat_map(|batch| {
        let stones = batch.stones.iter().map(|grid| ("batch.stones", grid));
        stones.chain(batch.targets.iter().map(|grid| ("batch.targets", grid)))
    });
    let classes = message.land_cover.as_ref().and_then(|cover| cover.classes.as_ref());
    let single = [
        ("stones", message.stones.as_ref()),
        ("target", message.target.as_ref()),
        ("at_least", message.at_least.as_ref()),
        ("at_most", message.at_most.as_ref()),
        ("obstacles", message.obstacles.as_ref()),
        ("costs", message.costs.as_ref()),
        ("land_cover.classes", classes),
        ("add_prices", message.add_prices.as_ref()),
        ("remove_prices", message.remove_prices.as_ref()),
    ];
    batch.chain(single.into_iter().filter_map(|(field, grid)| Some((field, grid?))))
}

pub(super) fn read(
    message: v1::SpreadStonesRequest,
    context: &Context,
    control: &Control,
) -> Result<(Request, Locator), Status> {
    if message.stones.is_some() && message.batch.is_some() {
        let message = "stones and batch are both set; put the grid in batch.stones";
        return Err(Error::invalid("stones", message).into());
    }
    let has_lats = has_lats(&message);
    let mut locator = locate(&message, has_lats, context, control)?;
    let mut amounts = |field: &str, grid| locator.amounts(context, field, grid, control);
    let mut request = match message.batch {
        None => Request::new(amounts("stones", message.stones)?.ok_or_else(|| missing("stones"))?),
        Some(batch) => {
            let mut list = |name: &str, grids: Vec<v1::Grid>| -> Result<Vec<Grid>, Status> {
                let read =
                    |(i, grid)| amounts(&format!("batch.{name}[{i}]"), Some(grid)).transpose();
                grids.into_iter().enumerate().filter_map(read).collect()
            };
            Request::for_batch(list("stones", batch.stones)?, list("targets", batch.targets)?)?
        }
    };
    request.target = amounts("target", message.target)?;
    request.at_least = amounts("at_least", message.at_least)?;
    request.at_most = amounts("at_most", message.at_most)?;
    request.obstacles = amounts("obstacles", message.obstacles)?;
    request.include_transfers = message.include_transfers;
    request.include_potentials = message.include_potentials;
    request.limits = context.limits;
    request.masses = masses(message.masses)?;
    request.metric = match message.metric {
        0 if has_lats => Metric::Euclidean,
        number => context::metric(number)?,
    };
    request.squared = message.squared;
    request.cell_size = message.cell_size.map(Into::into).or(locator.cell_size());
    request.map = locator.lengths();
    request.land_cover = context.land_cover(message.land_cover)?;
    request.changes = locator.changes(message.changes, control)?;

    let shape = request.stones.shape();
    let filled = |field, noun, mut grid: Option<v1::Grid>| {
        // Beside lats, one value for everywhere needs no shape.
        if let Some(grid) = grid.as_mut().filter(|grid| has_lats && is_blank(grid)) {
            (grid.rows, grid.cols) = (shape.rows() as i32, shape.cols() as i32);
        }
        context.filled(field, noun, grid, f64::INFINITY)
    };
    request.costs = filled("costs", "cost", message.costs)?;
    request.add_prices = filled("add_prices", "price", message.add_prices)?;
    request.remove_prices = filled("remove_prices", "price", message.remove_prices)?;
    Ok((request, locator))
}

/// Whether a grid is sparse, and has neither a shape nor a cell.
fn is_blank(grid: &v1::Grid) -> bool {
    [grid.rows, grid.cols] == [0; 2] && grid.sparse.as_ref().is_some_and(|it| it.values.is_empty())
}

/// Whether the stones are given by their places. If there are none, the next grid tells.
fn has_lats(message: &v1::SpreadStonesRequest) -> bool {
    let first = grids(message).find(|(_, grid)| !is_blank(grid));
    first.and_then(|(_, grid)| grid.sparse.as_ref()).is_some_and(v1::SparseCells::has_places)
}

fn locate(
    message: &v1::SpreadStonesRequest,
    has_lats: bool,
    context: &Context,
    control: &Control,
) -> Result<Locator, Status> {
    let in_batch = message.batch.iter().flat_map(|batch| {
        let lists = [("stones", batch.stones.len()), ("targets", batch.targets.len())];
        lists
            .into_iter()
            .flat_map(|(list, count)| (0..count).map(move |i| format!("batch.{list}[{i}]")))
    });
    let in_batch: Vec<_> = in_batch.collect();
    let named = |(i, (field, grid))| (in_batch.get(i).map_or(field, String::as_str), Some(grid));
    let grids: Vec<_> = grids(message).enumerate().map(named).collect();
    let placing = Placing {
        placement: message.placement.clone(),
        has_sizes: message.cell_size.is_some(),
        skip_misplaced: false,
        grids: &grids,
        placed_by: |field| matches!(field, "costs" | "land_cover.classes"),
        whole_earth: has_lats,
    };
    Locator::new(context, placing, control)
}

fn masses(number: i32) -> Result<Masses> {
    Ok(match v1::Masses::try_from(number).map_err(|_| context::unknown("masses", number))? {
        v1::Masses::Unspecified | v1::Masses::Counts => Masses::Counts,
        v1::Masses::Amounts => Masses::Amounts,
        v1::Masses::Shares => Masses::Shares,
    })
}
