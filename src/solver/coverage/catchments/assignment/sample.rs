//! Estimates the stations' prices, by solving the assignment of a sample of the clients.

use rayon::prelude::*;

use super::{pricing, transport::Transport};
use crate::{
    Result,
    solver::{
        Control,
        coverage::catchments::{
            growth::Growth,
            sets::{CoverSet, SetBuilder},
        },
    },
};

/// A sample has at most one client in so many.
const THINNING: usize = 6;
/// With fewer clients than this for each station, a sample says too little of the prices.
const LEAST_PER_STATION: usize = 4;

/// By station. They are 0 where the problem is too small to sample.
pub(super) fn estimate_prices(
    transport: &Transport,
    growth: &Growth,
    control: &Control,
) -> Result<Vec<i64>> {
    let count = transport.amounts.iter().filter(|&&amount| amount > 0).count() / THINNING;
    if count <= LEAST_PER_STATION * transport.sets.len() {
        return Ok(vec![0; transport.sets.len()]);
    }
    let sample = sample(transport, count, growth, control)?;
    let prices = estimate_prices(&sample, growth, control)?;
    let plan = pricing::solve(&sample, prices, growth, control)?;
    growth.remove(sample.sets.iter().map(CoverSet::bytes).sum());
    Ok(plan.into_prices())
}

/// Systematic sampling: the amounts are laid end to end, and `count` equal parts of them each go
/// to the client in which the part ends.
fn sample<'a>(
    transport: &Transport<'a>,
    count: usize,
    growth: &Growth,
    control: &Control,
) -> Result<Transport<'a>> {
    growth.make_room(12 * transport.amounts.len())?;
    let part = transport.amounts.iter().sum::<i64>() / count as i64 + 1;
    let (mut amounts, mut numbers, mut rest) = (Vec::new(), Vec::new(), part / 2);
    numbers.reserve_exact(transport.amounts.len());
    for amount in &transport.amounts {
        rest += amount;
        numbers.push(if rest >= part { amounts.len() as u32 } else { u32::MAX });
        if rest >= part {
            amounts.push(rest - rest % part);
            rest %= part;
        }
    }
    let thin = |builder: &mut SetBuilder, set: &CoverSet| {
        control.check()?;
        set.for_each(&numbers, |_, &number, distance| {
            if number != u32::MAX {
                builder.push(number, distance);
            }
        });
        let set = builder.take();
        growth.add(set.bytes()).map(|()| set)
    };
    let sets = transport.sets.par_iter().map_init(SetBuilder::default, thin);
    Ok(Transport { sets: sets.collect::<Result<_>>()?, amounts, ..*transport })
}
