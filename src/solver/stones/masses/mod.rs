//! A comparison's masses as integers, in which every region has a plan.
//!
//! Counts are taken as they are, and `amounts` rounds real masses.

mod amounts;
mod regions;

use std::fmt::Display;

pub(super) use self::regions::Regions;
use super::{
    numbers::Power,
    request::Masses,
    sites::{Comparison, Mass, Site},
    totals::Totals,
};
use crate::{Error, Result, solver::Control};

/// Adding or removing stones at a price. It indexes pairs of prices.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Trade {
    Add,
    Remove,
}

pub(super) struct WholeMasses<'a> {
    /// Row by row, in *grains*: stones, or the unit to which their region's amounts are rounded.
    pub(super) sites: Vec<Site<i64>>,
    pub(super) regions: &'a Regions,
    /// By region: the trade that its totals force, if any.
    pub(super) forced: Vec<Option<Trade>>,
    /// By region: a grain, in units of which `whole` make an amount of 1.
    grains: Vec<Power>,
    whole: f64,
    /// The sum over the regions of the greater of the stones and the fewest wanted.
    pub(super) amount: f64,
    /// How far all the grains together are from the true masses.
    pub(super) rounding: f64,
}

impl<'a> WholeMasses<'a> {
    /// Reads at most `capacity` sites, and refuses a region that has no plan.
    pub(super) fn read(
        comparison: Comparison,
        capacity: usize,
        regions: &'a Regions,
        control: &Control,
    ) -> Result<Self> {
        let mut masses = Self {
            sites: Vec::new(),
            regions,
            forced: Vec::with_capacity(regions.count()),
            grains: Vec::with_capacity(regions.count()),
            whole: 1.0,
            amount: 0.0,
            rounding: 0.0,
        };
        if comparison.request.masses == Masses::Counts {
            masses.sites = comparison.sites(capacity, control)?;
            masses.balance_counts(comparison)?;
        } else {
            masses.round(comparison, comparison.sites(capacity, control)?, control)?;
        }
        Ok(masses)
    }

    /// The amount that some `grains` of a `region` stand for.
    #[inline]
    pub(super) fn real(&self, region: usize, grains: f64) -> f64 {
        self.grains[region].times(grains / self.whole)
    }

    fn has_price(&self, region: usize, trade: Trade) -> bool {
        self.regions.least_prices[region][trade as usize].is_finite()
    }

    fn balance_counts(&mut self, comparison: Comparison) -> Result<()> {
        let request = comparison.request;
        for (region, [stones, fewest, most]) in self.totals().into_iter().enumerate() {
            let allowed = stones.clamp(fewest, most);
            let trade = if stones < allowed { Trade::Add } else { Trade::Remove };
            if stones != allowed && !self.has_price(region, trade) {
                let cell = self.cell_in(region, &self.sites);
                if request.is_plain() && request.batch.is_none() {
                    let totals = Totals { open_cells: fewest, stones, fewest, most };
                    totals.check(request, Some(comparison.ground.shape.position(cell)))?;
                }
                let figures = [stones, allowed, (stones - allowed).abs()];
                return Err(conflict(comparison, cell, trade, figures));
            }
            self.forced.push((stones != allowed).then_some(trade));
            self.grains.push(Power::new(0));
            self.amount += stones.max(fewest) as f64;
        }
        Ok(())
    }

    /// Each region's stones, fewest and most.
    fn totals(&self) -> Vec<[i64; 3]> {
        let mut totals = vec![[0_i64; 3]; self.regions.count()];
        for site in &self.sites {
            let [stones, fewest, most] = &mut totals[self.regions.of(site.cell)];
            (*stones, *fewest) = (*stones + site.stones, *fewest + site.fewest);
            *most = most.saturating_add(site.most);
        }
        totals
    }

    /// The cell that names a region with no plan. It holds or wants stones, so its caller knows it.
    fn cell_in<T: Mass>(&self, region: usize, sites: &[Site<T>]) -> usize {
        let mut inside = sites.iter().filter(|site| self.regions.of(site.cell) == region);
        let zero = T::from(0);
        inside.find(|site| site.stones > zero || site.fewest > zero).map_or(0, |site| site.cell)
    }
}

/// Says that the stones in the region of `cell` need a `trade` that has no price there. The figures
/// are its stones, the nearest total that is allowed, and their difference.
fn conflict(
    comparison: Comparison,
    cell: usize,
    trade: Trade,
    figures: [impl Display; 3],
) -> Error {
    let (Comparison { request, ground, .. }, [stones, allowed, miss]) = (comparison, figures);
    let (field, wanted) = match trade {
        _ if request.wants_one_each() => ("stones", "one for each open cell makes"),
        _ if comparison.target.is_some() => ("target", "target totals"),
        Trade::Add => ("at_least", "at_least totals"),
        Trade::Remove => ("at_most", "at_most totals"),
    };
    let (place, there) = match ground.is_open() || ground.obstacles.is_empty() {
        true => (String::new(), ""),
        false => (format!("in the region around {}, ", ground.shape.position(cell)), " there"),
    };
    let lack = match trade {
        Trade::Add => format!("{miss} too few, and add_prices offers none"),
        Trade::Remove => format!("{miss} too many, and remove_prices takes none"),
    };
    let message = format!("{place}stones totals {stones}, but {wanted} {allowed}: {lack}{there}");
    Error::invalid(field, message)
}
