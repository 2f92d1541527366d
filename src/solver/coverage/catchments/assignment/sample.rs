//! Estimates the stations' prices, by solving the assignment of a sample of the clients.

use super::{offers::Offers, paths::Assigner};
use crate::{
    Result,
    solver::{Control, coverage::catchments::growth::Growth},
};

/// A sample has at most one client in so many.
const THINNING: usize = 4;
/// With fewer clients than this for each station, a sample says too little of the prices.
const LEAST_PER_STATION: usize = 4;

/// By station, and then 0 for nobody. All are 0 where the problem is too small to sample.
pub(super) fn estimate_prices(
    (offers, rooms): (&Offers, &[i64]),
    clients: &[(u32, i64)],
    growth: &Growth,
    control: &Control,
) -> Result<Vec<i64>> {
    let count = clients.len() / THINNING;
    if count <= LEAST_PER_STATION * rooms.len() {
        return Ok(vec![0; rooms.len() + 1]);
    }
    let sample = sample(clients, count);
    let prices = estimate_prices((offers, rooms), &sample, growth, control)?;
    Ok(Assigner::solve((offers, rooms), &sample, prices, growth, control)?.prices)
}

/// Systematic sampling: the amounts are laid end to end, and `count` equal shares of them each go
/// to the client in which the share ends.
fn sample(clients: &[(u32, i64)], count: usize) -> Vec<(u32, i64)> {
    let share = clients.iter().map(|client| client.1).sum::<i64>() / count as i64 + 1;
    let (mut sample, mut rest) = (Vec::with_capacity(count), share / 2);
    for &(client, amount) in clients {
        rest += amount;
        if rest >= share {
            sample.push((client, rest - rest % share));
            rest %= share;
        }
    }
    sample
}
