//! Column generation: the simplex sees only the pairs that have been found to matter.
//!
//! Under the estimated prices each client has a *home*, which is its best station or none. It stays
//! there, as part of that station's load, until one of its pairs is priced in. While few are in, the
//! simplex's own prices swing far, and under them nearly every client would gain by moving. So of
//! those, the ones that lose least by it under the estimate go in first, and more in each round.

use std::iter;

use rayon::prelude::*;

use super::transport::{Pair, Scale, Transport, UNSERVED};
use crate::{
    Error, Result,
    solver::{Control, coverage::catchments::growth::Growth},
};

/// The first round prices in one client in so many, and so many more for each station.
const FIRST_ROUND: (usize, usize) = (32, 8);
/// The clients that a thread prices at a time, unless there are few threads for them.
const CHUNK: usize = 1 << 15;
/// Its home, its [`Quote`], and its place in the order of regrets.
const BYTES_PER_CLIENT: usize = size_of::<Offer>() + size_of::<Quote>() + 16;

/// A station and its distance. The number after the last stands for none, whose price is 0.
#[derive(Clone, Copy)]
struct Offer {
    station: u32,
    distance: f64,
}

impl Offer {
    #[inline(always)]
    fn total(self, scale: Scale, prices: &[i64]) -> i64 {
        scale.cost(self.distance) + prices[self.station as usize]
    }
}

/// What a pass over the pairs finds for one client.
#[derive(Clone, Copy)]
struct Quote {
    /// An offer is a gain if its total is below this.
    bar: i64,
    /// Of the gains, the best under the estimate, and the best under the simplex's prices.
    best: Option<[Offer; 2]>,
}

/// Where every client is served.
pub(super) struct Plan {
    /// Each client that has none of `pairs` is wholly here.
    homes: Vec<Offer>,
    /// By client and then station.
    pairs: Vec<Pair>,
    /// By station, and then 0.
    prices: Vec<i64>,
}

/// The optimum, whatever the `estimate` of each station's price.
pub(super) fn solve(
    transport: &Transport,
    mut estimate: Vec<i64>,
    growth: &Growth,
    control: &Control,
) -> Result<Plan> {
    let (clients, stations) = (transport.amounts.len(), transport.sets.len());
    estimate.push(0);
    growth.make_room(BYTES_PER_CLIENT * clients)?;
    let homes = homes(transport, &estimate, control)?;
    let mut plan = Plan { homes, pairs: Vec::new(), prices: estimate.clone() };
    // At first any offer but its home counts as a gain, to find the clients that nearly tie.
    let mut quotes = vec![Quote { bar: i64::MAX, best: None }; clients];
    let first = clients / FIRST_ROUND.0 + FIRST_ROUND.1 * stations + 1;
    for round in 0.. {
        plan.quote(transport, &estimate, &mut quotes, control)?;
        let known = plan.pairs.len();
        let movers = plan.least_regrets(transport.scale, &estimate, &quotes, first + known / 4);
        if movers.is_empty() && round > 0 {
            break;
        }
        let pairs = known + 3 * movers.len();
        let (per_node, per_pair) = Transport::SIMPLEX_BYTES;
        let simplex = per_node * (stations + pairs.min(clients));
        growth.make_room(
            BYTES_PER_CLIENT * clients + simplex + (per_pair + 2 * size_of::<Pair>()) * pairs,
        )?;
        plan.price_in(transport, &movers, &quotes);
        if plan.pairs.len() == known && round > 0 {
            return Err(Error::Internal("the assignment's simplex left a pair violated".into()));
        }
        let loads = plan.loads_at_home(transport);
        transport.optimize(&mut plan.pairs, &loads, &mut plan.prices, control)?;
        plan.set_bars(transport, &mut quotes);
    }
    plan.check_rooms(transport)?;
    Ok(plan)
}

/// Gives `visit` each client's entry with each of its offers, by station, on all threads.
fn for_each_offer<T: Send>(
    transport: &Transport,
    entries: &mut [T],
    control: &Control,
    visit: impl Fn(usize, &mut T, Offer) + Sync,
) -> Result<()> {
    // Each chunk looks at every set, so with many stations there are only a few.
    let chunk = CHUNK.max(4 * transport.sets.len());
    let chunk = chunk.min(entries.len().div_ceil(rayon::current_num_threads())).max(1);
    entries.par_chunks_mut(chunk).enumerate().try_for_each(|(index, entries)| {
        let own = index * chunk..index * chunk + entries.len();
        for (station, set) in (0..).zip(&transport.sets) {
            if set.span().end > own.start {
                control.check()?;
                set.for_each_within(own.clone(), |client, distance| {
                    visit(client, &mut entries[client - own.start], Offer { station, distance });
                });
            }
        }
        let none = Offer { station: transport.sets.len() as u32, distance: f64::INFINITY };
        own.zip(entries).for_each(|(client, entry)| visit(client, entry, none));
        Ok(())
    })
}

fn homes(transport: &Transport, prices: &[i64], control: &Control) -> Result<Vec<Offer>> {
    let mut homes = vec![(i64::MAX, Offer { station: 0, distance: 0.0 }); transport.amounts.len()];
    for_each_offer(transport, &mut homes, control, |_, home, offer| {
        let total = offer.total(transport.scale, prices);
        if total < home.0 {
            *home = (total, offer);
        }
    })?;
    Ok(homes.iter().map(|home| home.1).collect())
}

impl Plan {
    pub(super) fn into_prices(mut self) -> Vec<i64> {
        self.prices.pop();
        self.prices
    }

    /// The pairs that carry something, by client and then station.
    pub(super) fn carried(&self, transport: &Transport) -> impl Iterator<Item = Pair> {
        let pairs = self.by_client().flat_map(move |(client, own)| {
            let at_home = own.is_empty().then(|| self.home_pair(transport, client)).flatten();
            own.iter().copied().chain(at_home)
        });
        pairs.filter(|pair| pair.amount > 0)
    }

    /// Every client, with its pairs.
    fn by_client(&self) -> impl Iterator<Item = (usize, &[Pair])> {
        let mut groups = self.pairs.chunk_by(|a, b| a.client == b.client).peekable();
        (0..self.homes.len()).map(move |client| {
            (client, groups.next_if(|own| own[0].client as usize == client).unwrap_or_default())
        })
    }

    fn home_pair(&self, transport: &Transport, client: usize) -> Option<Pair> {
        let (Offer { station, distance }, amount) = (self.homes[client], transport.amounts[client]);
        distance.is_finite().then_some(Pair { client: client as u32, station, distance, amount })
    }

    /// By station, and then for none.
    fn loads_at_home(&self, transport: &Transport) -> Vec<i64> {
        let mut loads = vec![0; self.prices.len()];
        for (client, _) in self.by_client().filter(|(_, own)| own.is_empty()) {
            loads[self.homes[client].station as usize] += transport.amounts[client];
        }
        loads
    }

    /// A client's bar is the most that any part of it now pays, less the tolerance.
    fn set_bars(&self, transport: &Transport, quotes: &mut [Quote]) {
        let scale = transport.scale;
        for ((client, own), quote) in self.by_client().zip(quotes) {
            let carried = own.iter().filter(|pair| pair.amount > 0);
            let served: i64 = carried.clone().map(|pair| pair.amount).sum();
            let pays = |pair: &Pair| scale.cost(pair.distance) + self.prices[pair.station as usize];
            let most = match carried.map(pays).max() {
                _ if own.is_empty() => self.homes[client].total(scale, &self.prices),
                Some(most) if served == transport.amounts[client] => most,
                _ => UNSERVED,
            };
            *quote = Quote { bar: most - scale.tolerance, best: None };
        }
    }

    fn quote(
        &self,
        transport: &Transport,
        estimate: &[i64],
        quotes: &mut [Quote],
        control: &Control,
    ) -> Result<()> {
        let (scale, prices) = (transport.scale, &self.prices[..]);
        for_each_offer(transport, quotes, control, |client, quote, offer| {
            if offer.total(scale, prices) >= quote.bar
                || quote.bar == i64::MAX && offer.station == self.homes[client].station
            {
                return;
            }
            let best = quote.best.get_or_insert([offer; 2]);
            for (best, prices) in best.iter_mut().zip([estimate, prices]) {
                if offer.total(scale, prices) < best.total(scale, prices) {
                    *best = offer;
                }
            }
        })
    }

    /// At most `most` of the clients that would gain: those that lose least under the `estimate`.
    fn least_regrets(
        &self,
        scale: Scale,
        estimate: &[i64],
        quotes: &[Quote],
        most: usize,
    ) -> Vec<(i64, u32)> {
        let regret = |(client, quote): (u32, &Quote)| {
            let home = self.homes[client as usize].total(scale, estimate);
            quote.best.map(|[offer, _]| (offer.total(scale, estimate) - home, client))
        };
        let mut regrets = Vec::with_capacity(quotes.len());
        regrets.extend((0..).zip(quotes).filter_map(regret));
        if regrets.len() > most {
            regrets.select_nth_unstable(most);
            regrets.truncate(most);
        }
        regrets
    }

    fn price_in(&mut self, transport: &Transport, movers: &[(i64, u32)], quotes: &[Quote]) {
        let known = self.pairs.len();
        self.pairs.reserve_exact(3 * movers.len());
        for &(_, client) in movers {
            if self.pairs[..known].binary_search_by_key(&client, |pair| pair.client).is_err() {
                self.pairs.extend(self.home_pair(transport, client as usize));
            }
            let offers = quotes[client as usize].best.into_iter().flatten();
            let pair = |Offer { station, distance }| Pair { client, station, distance, amount: 0 };
            self.pairs.extend(offers.filter(|offer| offer.distance.is_finite()).map(pair));
        }
        // Of two that are the same, the first is the one that carries.
        self.pairs.par_sort_unstable_by_key(|pair| (pair.client, pair.station, -pair.amount));
        self.pairs.dedup_by_key(|pair| (pair.client, pair.station));
    }

    /// The rest of the proof: no station is past its room, and any that has a price is full.
    fn check_rooms(&self, transport: &Transport) -> Result<()> {
        let mut loads = self.loads_at_home(transport);
        self.pairs.iter().for_each(|pair| loads[pair.station as usize] += pair.amount);
        let mut stations = iter::zip(transport.rooms, loads).zip(&self.prices);
        match stations.all(|((&room, load), &price)| load == room || load < room && price == 0) {
            true => Ok(()),
            false => Err(Error::Internal("the assignment's prices do not suit its loads".into())),
        }
    }
}
