//! Rounding real masses to whole grains, as fine as 64 bits allow. Each region has its own grain, so
//! a small one loses nothing beside a large one.

use super::{Trade, WholeMasses, conflict};
use crate::{
    Error, Result,
    solver::{
        Control,
        stones::{
            numbers::{Power, Sum, exponent},
            request::Masses,
            simplex::UNBOUNDED,
            sites::{Comparison, Site},
        },
    },
};

/// All regions together have fewer than 2^`GRAIN_BITS` grains.
const GRAIN_BITS: i32 = 59;

/// Stones that miss their total by this share of it, or less, are scaled to it.
const ROUNDING: f64 = 1e-6;

/// A miss of this share comes from rounding in the last place. Scaling would not remove it.
const LAST_PLACE: f64 = 4.0 * f64::EPSILON;

impl WholeMasses<'_> {
    pub(super) fn round(
        &mut self,
        comparison: Comparison,
        mut sites: Vec<Site<f64>>,
        control: &Control,
    ) -> Result<()> {
        if comparison.request.masses == Masses::Shares {
            self.whole = equalize(&mut sites);
        }
        let scales = self.balance_amounts(comparison, &sites, control)?;
        let mut errors = vec![0.0; scales.len()];
        self.sites.reserve_exact(sites.len());
        for site in sites {
            control.check()?;
            let region = self.regions.of(site.cell);
            let (factor, grains) = scales[region];
            let [stones, fewest, most] =
                [site.stones * factor, site.fewest, site.most].map(|mass| {
                    let real = grains.times(mass).min(UNBOUNDED as f64);
                    let whole = (real + 0.5) as i64;
                    errors[region] += (whole as f64 - real).abs();
                    whole
                });
            let most = if most == UNBOUNDED { i64::MAX } else { most };
            self.sites.push(Site { cell: site.cell, stones, fewest, most });
        }
        self.rounding /= self.whole;
        self.reconcile(errors);
        Ok(())
    }

    /// Gives, for each region, the factor on its stones and the grains in a unit.
    fn balance_amounts(
        &mut self,
        comparison: Comparison,
        sites: &[Site<f64>],
        control: &Control,
    ) -> Result<Vec<(f64, Power)>> {
        let is_shares = comparison.request.masses == Masses::Shares;
        let mut sums = vec![([Sum::default(); 3], 0); self.regions.count()];
        for site in sites {
            control.check()?;
            let (sums, count) = &mut sums[self.regions.of(site.cell)];
            sums.iter_mut()
                .zip([site.stones, site.fewest, site.most])
                .for_each(|(sum, x)| sum.add(x));
            *count += 1;
        }
        let mut scales = Vec::with_capacity(sums.len());
        for (region, ([stones, fewest, most], count)) in sums.into_iter().enumerate() {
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
                (self.has_price(region, trade), miss <= LAST_PLACE * amount);
            if !is_priced && miss > ROUNDING * allowed {
                let figures = [stones.value(), allowed, miss].map(|x| figure(x / self.whole));
                return Err(conflict(comparison, self.cell_in(region, sites), trade, figures));
            }
            let factor = if is_priced || is_noise { 1.0 } else { allowed / stones.value() };
            // A region's part of the grains follows its part of the sites.
            let part = (sites.len().div_ceil(usize::max(count, 1)).next_power_of_two()).ilog2();
            let bits = GRAIN_BITS - part as i32 - exponent(amount);
            scales.push((factor, Power::new(bits)));
            self.grains.push(Power::new(-bits));
            self.forced
                .push((miss > 0.0 && is_priced && !(is_shares && is_noise)).then_some(trade));
            self.amount += amount / self.whole;
            self.rounding += if is_shares || factor != 1.0 { amount * LAST_PLACE } else { 0.0 };
        }
        Ok(scales)
    }

    /// Changes one site's stones in each region, so that the grains force just what the true masses
    /// do. Then adds that, and the `errors` of each region's rounding, to [`Self::rounding`].
    fn reconcile(&mut self, errors: Vec<f64>) {
        let change = |([stones, fewest, most], forced): ([i64; 3], &Option<Trade>)| {
            let wanted = match forced {
                None => stones.clamp(fewest, most),
                Some(Trade::Add) => stones.min(fewest - 1),
                Some(Trade::Remove) => stones.max(most.saturating_add(1)),
            };
            wanted - stones
        };
        let changes: Vec<_> = self.totals().into_iter().zip(&self.forced).map(change).collect();
        // The site that is furthest from balance, where a few more grains make no new transfer.
        let mut chosen: Vec<Option<usize>> = vec![None; changes.len()];
        for (index, site) in self.sites.iter().enumerate() {
            let region = self.regions.of(site.cell);
            let change = changes[region];
            let key = |site: &Site<i64>| (site.stones > change.abs(), site.surplus().abs());
            if change != 0 && chosen[region].is_none_or(|best| key(site) > key(&self.sites[best])) {
                chosen[region] = Some(index);
            }
        }
        for (region, (change, error)) in changes.into_iter().zip(errors).enumerate() {
            chosen[region].into_iter().for_each(|index| self.sites[index].stones += change);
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
