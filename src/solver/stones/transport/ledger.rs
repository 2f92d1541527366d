//! A comparison's masses as integers, in which every region has a plan.
//!
//! Counts are taken as they are. Real masses become whole numbers of *grains*, as fine as 64 bits
//! allow. Each region has its own grain, so a small one loses nothing beside a large one.

use std::ops::ControlFlow;

use super::{
    numbers::{Power, Sum, exponent},
    terrain::Region,
};
use crate::{
    Error, Result,
    solver::{
        Control,
        stones::{
            request::Masses,
            simplex::UNBOUNDED,
            sites::{Comparison, Mass, Site},
        },
    },
};

/// All regions together have fewer than 2^`GRAIN_BITS` grains.
const GRAIN_BITS: i32 = 59;

/// Stones that miss their total by this share of it, or less, are scaled to it.
const ROUNDING: f64 = 1e-6;

/// A miss of this share comes from rounding in the last place. Scaling would not mend it.
const LAST_PLACE: f64 = 4.0 * f64::EPSILON;

/// Which way stones trade with the ground. It indexes pairs of prices.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trade {
    Add,
    Remove,
}

/// A site, in grains.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub(super) cell: usize,
    pub(super) stones: i64,
    pub(super) fewest: i64,
    /// The most, less the fewest.
    pub(super) room: i64,
    pub(super) region: u32,
    /// These hold for the true masses, which may be less than a grain.
    pub(super) has_stones: bool,
    pub(super) wants_some: bool,
    pub(super) may_end: bool,
}

impl Entry {
    fn new<T: Mass>(site: &Site<T>, region: usize, [stones, fewest, room]: [i64; 3]) -> Self {
        let [has_stones, wants_some, may_end] =
            [site.stones, site.fewest, site.most].map(|mass| mass > T::from(0));
        let region = region as u32;
        Self { cell: site.cell, stones, fewest, room, region, has_stones, wants_some, may_end }
    }

    pub(super) fn surplus(&self) -> i64 {
        self.stones - self.fewest
    }

    /// Its cell, and its potential and target potential where they apply.
    pub(super) fn potentials(&self, [own, target]: [f64; 2]) -> (usize, [f64; 2]) {
        (
            self.cell,
            [if self.has_stones { own } else { 0.0 }, if self.may_end { target } else { 0.0 }],
        )
    }

    /// Whether this site may have to pay for a `trade` that its region's totals force.
    pub(super) fn may_pay(&self, trade: Trade) -> bool {
        if trade == Trade::Add { self.wants_some } else { self.has_stones }
    }
}

/// A region's totals.
#[derive(Clone, Copy)]
pub(super) struct Account {
    grain: Power,
    /// What its totals force, if anything.
    pub(super) forced: Option<Trade>,
    /// Whether it has both stones and somewhere for them to end.
    pub(super) has_travel: bool,
}

pub(super) struct Ledger {
    /// Row by row.
    pub(super) entries: Vec<Entry>,
    /// By region.
    pub(super) accounts: Vec<Account>,
    /// What stands for an amount of 1, before it is divided into grains.
    whole: f64,
    /// The sum over the regions of the greater of the stones and the fewest wanted.
    pub(super) amount: f64,
    /// How far all the grains together are from the true masses.
    pub(super) rounding: f64,
}

impl Ledger {
    /// Reads at most `capacity` sites, and refuses a region that has no plan.
    pub(super) fn read(
        comparison: Comparison,
        capacity: usize,
        regions: &[Region],
        region_of: impl Fn(usize) -> usize,
        control: &Control,
    ) -> Result<Self> {
        let (entries, accounts) = (Vec::with_capacity(capacity), Vec::with_capacity(regions.len()));
        let mut ledger = Self { entries, accounts, whole: 1.0, amount: 0.0, rounding: 0.0 };
        if comparison.request.masses == Masses::Counts {
            ledger.read_counts(comparison, regions, region_of, control)?;
        } else {
            ledger.read_amounts(comparison, regions, region_of, control)?;
        }
        let mut sides = vec![[false; 2]; regions.len()];
        for entry in &ledger.entries {
            let sides = &mut sides[entry.region as usize];
            *sides = [sides[0] | entry.has_stones, sides[1] | entry.may_end];
        }
        for (account, sides) in ledger.accounts.iter_mut().zip(sides) {
            account.has_travel = sides == [true; 2];
        }
        Ok(ledger)
    }

    /// The amount that some `grains` of a `region` stand for.
    #[inline]
    pub(super) fn real(&self, region: usize, grains: f64) -> f64 {
        self.accounts[region].grain.times(grains / self.whole)
    }

    fn read_counts(
        &mut self,
        comparison: Comparison,
        regions: &[Region],
        region_of: impl Fn(usize) -> usize,
        control: &Control,
    ) -> Result<()> {
        comparison.visit_sites(control, |site: Site<i64>| {
            let counts = [site.stones, site.fewest, (site.most - site.fewest).min(UNBOUNDED)];
            self.entries.push(Entry::new(&site, region_of(site.cell), counts));
            ControlFlow::Continue(())
        })?;
        for (region, [stones, fewest, most]) in regions.iter().zip(self.totals(regions.len())) {
            let allowed = stones.clamp(fewest, most);
            let forced = (stones != allowed).then_some(if stones < allowed {
                Trade::Add
            } else {
                Trade::Remove
            });
            if let Some(trade) = forced.filter(|&trade| !region.has_prices[trade as usize]) {
                let figures = [stones, allowed, (stones - allowed).abs()].map(|n| n.to_string());
                return Err(conflict(comparison, region, trade, figures));
            }
            self.accounts.push(Account { grain: Power::new(0), forced, has_travel: false });
            self.amount += stones.max(fewest) as f64;
        }
        Ok(())
    }

    /// Each region's stones, fewest and most.
    fn totals(&self, regions: usize) -> Vec<[i64; 3]> {
        let mut totals = vec![[0_i64; 3]; regions];
        for entry in &self.entries {
            let [stones, fewest, most] = &mut totals[entry.region as usize];
            (*stones, *fewest) = (*stones + entry.stones, *fewest + entry.fewest);
            *most = most.saturating_add(entry.fewest + entry.room);
        }
        totals
    }

    fn read_amounts(
        &mut self,
        comparison: Comparison,
        regions: &[Region],
        region_of: impl Fn(usize) -> usize,
        control: &Control,
    ) -> Result<()> {
        let mut sites = Vec::with_capacity(self.entries.capacity());
        comparison.visit_sites(control, |site: Site<f64>| {
            sites.push(site);
            ControlFlow::Continue(())
        })?;
        // Entries are flagged first, since a tiny share may vanish.
        self.entries
            .extend(sites.iter().map(|site| Entry::new(site, region_of(site.cell), [0; 3])));
        let is_shares = comparison.request.masses == Masses::Shares;
        if is_shares {
            self.whole = equalize(&mut sites);
        }
        let mut sums = vec![([Sum::default(); 3], 0); regions.len()];
        for (site, entry) in sites.iter().zip(&self.entries) {
            control.check()?;
            let (sums, count) = &mut sums[entry.region as usize];
            sums.iter_mut()
                .zip([site.stones, site.fewest, site.most])
                .for_each(|(sum, x)| sum.add(x));
            *count += 1;
        }

        // For each region, the factor on its stones and the grains in a unit.
        let mut scales = Vec::with_capacity(regions.len());
        for (region, ([stones, fewest, most], count)) in regions.iter().zip(sums) {
            control.check()?;
            let (trade, allowed, miss) = match (fewest.minus(stones), stones.minus(most)) {
                (short, _) if short > 0.0 => (Trade::Add, fewest.value(), short),
                (_, over) => (Trade::Remove, most.value(), over.max(0.0)),
            };
            let amount = stones.value().max(fewest.value());
            if !amount.is_finite() {
                return Err(Error::OutOfRange("the total amount does not fit a double".into()));
            }
            let (is_priced, is_noise) =
                (region.has_prices[trade as usize], miss <= LAST_PLACE * amount);
            let forced = (miss > 0.0 && is_priced && !(is_shares && is_noise)).then_some(trade);
            if !is_priced && miss > ROUNDING * allowed {
                let figures = [stones.value(), allowed, miss].map(|x| figure(x / self.whole));
                return Err(conflict(comparison, region, trade, figures));
            }
            let factor = if is_priced || is_noise { 1.0 } else { allowed / stones.value() };
            // A region's part of the grains follows its part of the sites.
            let part = (sites.len().div_ceil(usize::max(count, 1)).next_power_of_two()).ilog2();
            let bits = GRAIN_BITS - part as i32 - exponent(amount);
            scales.push((factor, Power::new(bits)));
            self.accounts.push(Account { grain: Power::new(-bits), forced, has_travel: false });
            self.amount += amount / self.whole;
            self.rounding += if is_shares || factor != 1.0 { amount * LAST_PLACE } else { 0.0 };
        }

        let mut errors = vec![0.0; regions.len()];
        for (site, entry) in sites.iter().zip(&mut self.entries) {
            control.check()?;
            let ((factor, grains), error) =
                (scales[entry.region as usize], &mut errors[entry.region as usize]);
            let [stones, fewest, most] =
                [site.stones * factor, site.fewest, site.most].map(|mass| {
                    let real = grains.times(mass).min(UNBOUNDED as f64);
                    let whole = (real + 0.5) as i64;
                    *error += (whole as f64 - real).abs();
                    whole
                });
            (entry.stones, entry.fewest) = (stones, fewest);
            entry.room = if most == UNBOUNDED { UNBOUNDED } else { most - fewest };
        }
        self.rounding /= self.whole;
        self.reconcile(errors);
        Ok(())
    }

    /// Changes one site's stones in each region, so that the grains force just what the true masses
    /// do. Then adds that, and the `errors` of each region's rounding, to [`Self::rounding`].
    fn reconcile(&mut self, errors: Vec<f64>) {
        let totals = self.totals(self.accounts.len());
        let change = |region: usize| {
            let [stones, fewest, most] = totals[region];
            let wanted = match self.accounts[region].forced {
                None => stones.clamp(fewest, most),
                Some(Trade::Add) => stones.min(fewest - 1),
                Some(Trade::Remove) => stones.max(most.saturating_add(1)),
            };
            wanted - stones
        };
        // The site that is furthest from balance, where a few more grains make no new transfer.
        let mut chosen: Vec<Option<usize>> = vec![None; totals.len()];
        let key = |entry: &Entry| {
            let can_bear = entry.stones > change(entry.region as usize).abs();
            (can_bear, entry.has_stones, entry.surplus().abs())
        };
        for (index, entry) in self.entries.iter().enumerate() {
            let region = entry.region as usize;
            if change(region) != 0
                && chosen[region].is_none_or(|best| key(entry) > key(&self.entries[best]))
            {
                chosen[region] = Some(index);
            }
        }
        let changes: Vec<_> = (0..totals.len()).map(change).collect();
        for (region, (change, error)) in changes.into_iter().zip(errors).enumerate() {
            chosen[region].into_iter().for_each(|index| self.entries[index].stones += change);
            self.rounding += self.real(region, error + change.abs() as f64);
        }
    }
}

/// Brings the stones and the target to one total, and gives that. Each is multiplied by the other's
/// total, not divided by its own, so that pictures of whole numbers stay exact.
fn equalize(sites: &mut [Site<f64>]) -> f64 {
    let [(stones_scale, stones), (target_scale, target)] = [0, 1].map(|side| {
        let masses = sites.iter().map(|site| [site.stones, site.fewest][side]);
        let scale = Power::new(-exponent(masses.clone().fold(0.0, f64::max)));
        (scale, masses.map(|mass| scale.times(mass)).collect::<Sum>().value())
    });
    for site in sites {
        site.stones = stones_scale.times(site.stones) * target;
        site.fewest = target_scale.times(site.fewest) * stones;
        site.most = site.fewest;
    }
    stones * target
}

/// To ten digits, which hides what sums round away.
fn figure(amount: f64) -> String {
    let rounded: f64 = format!("{amount:.9e}").parse().unwrap_or(amount);
    format!("{rounded:?}").trim_end_matches(".0").to_owned()
}

/// Says that a region's stones need a `trade` that has no price there. The figures are its stones,
/// the nearest total that is allowed, and their difference.
fn conflict(comparison: Comparison, region: &Region, trade: Trade, figures: [String; 3]) -> Error {
    let (request, [stones, allowed, miss]) = (comparison.request, figures);
    let (field, wanted) = match trade {
        _ if request.wants_one_each() => ("stones", "one for each open cell makes"),
        _ if comparison.target.is_some() => ("target", "target totals"),
        Trade::Add => ("at_least", "at_least totals"),
        Trade::Remove => ("at_most", "at_most totals"),
    };
    let place = match request.is_open_ground() {
        true => String::new(),
        false => {
            let cell = request.stones.shape().position(region.first_cell);
            format!("in the region around {cell}, ")
        }
    };
    let lack = match trade {
        Trade::Add => format!("{miss} too few, and add_prices offers none"),
        Trade::Remove => format!("{miss} too many, and remove_prices takes none"),
    };
    let there = if place.is_empty() { "" } else { " there" };
    let message = format!("{place}stones totals {stones}, but {wanted} {allowed}: {lack}{there}");
    Error::invalid(field, message)
}
