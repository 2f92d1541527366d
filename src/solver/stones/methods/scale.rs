//! Costs and prices as integers, such that a vast one does not round the others away.
//!
//! The unit, a *tick*, follows from the *reach*: a bound on what the optimum pays for a unit.
//! Anything dearer is cut to a ceiling that no optimum touches, so what is not paid costs no
//! precision. Nor does a vast price that is paid, since most of it is *sunk*.

use super::model::{Model, Price, trade_of};
use crate::{
    Error, Result,
    solver::stones::{
        masses::{Trade, WholeMasses},
        numbers::{Power, exponent},
        simplex::{Carried, Cost},
    },
};

/// Prices without the part that every plan pays alike.
///
/// Where a region's totals force a trade whose price is above the cost of any move, the optimum
/// trades just what is forced. So it stays the optimum if all those prices fall by one amount, as
/// long as they stay that high.
#[derive(Clone, Copy)]
pub(super) struct NetPrices<'a> {
    masses: &'a WholeMasses<'a>,
    /// What the least of such prices falls to.
    floor: f64,
}

impl<'a> NetPrices<'a> {
    /// No move costs more than `travel`.
    pub(super) fn new(masses: &'a WholeMasses<'a>, travel: f64) -> Self {
        Self { masses, floor: 2.0 * travel }
    }

    /// The trade that is forced in `region`, and its least price.
    fn forced(self, region: usize) -> Option<(Trade, f64)> {
        let trade = (*self.masses.forced.get(region)?)?;
        Some((trade, self.masses.regions.least_prices[region][trade as usize]))
    }

    #[inline]
    pub(super) fn of(self, region: usize, trade: Trade, price: Price) -> f64 {
        match self.forced(region) {
            Some((forced, least)) if forced == trade && least > self.floor => {
                self.floor + price.above_least
            }
            _ => price.total,
        }
    }

    /// The greatest of the regions' least prices for a trade that is forced.
    pub(super) fn dearest_forced(self) -> f64 {
        let forced = (0..self.masses.forced.len()).filter_map(|region| self.forced(region));
        forced.map(|(_, least)| least.min(self.floor)).fold(0.0, f64::max)
    }

    /// What turns a potential under these prices into one under the true prices.
    pub(super) fn sunk(self, region: usize) -> f64 {
        match self.forced(region) {
            Some((Trade::Add, least)) => (self.floor - least).min(0.0),
            Some((Trade::Remove, least)) => (least - self.floor).max(0.0),
            None => 0.0,
        }
    }

    /// The cost of each unit that `arc` carries.
    pub(super) fn unit_cost(self, model: &impl Model, arc: &Carried) -> f64 {
        match trade_of(arc) {
            Some((node, trade)) => self.of(model.region(node), trade, model.price(node, trade)),
            None => model.unit_cost(arc),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ticks {
    /// Of the ticks in a cost of 1. It is even, so that squared costs stay whole.
    pub(super) exponent: i32,
    per_cost: Power,
    cost: Power,
}

impl Ticks {
    /// The finest in which `reach` is from a 16th to a quarter of the artificial price.
    pub(super) fn new<C: Cost>(reach: f64) -> Result<Self> {
        if !reach.is_finite() {
            return Err(Error::OutOfRange("the cost of a unit does not fit a double".into()));
        }
        let exponent = (C::ARTIFICIAL.into().ilog2() as i32 - 2 - exponent(reach)) & !1;
        Ok(Self { exponent, per_cost: Power::new(exponent), cost: Power::new(-exponent) })
    }

    /// Rounds down, and cuts at the ceiling.
    #[inline]
    pub(super) fn whole<C: Cost>(self, cost: f64) -> C {
        C::floor(self.real(cost))
    }

    #[inline]
    pub(super) fn real(self, cost: f64) -> f64 {
        self.per_cost.times(cost)
    }

    #[inline]
    pub(super) fn cost(self, ticks: f64) -> f64 {
        self.cost.times(ticks)
    }
}

/// Refuses a plan in which moves that cost `small` are lost in the rounding of `vast` ones.
pub(super) fn hidden(vast: f64, small: f64, remedy: &str) -> Error {
    Error::OutOfRange(format!(
        "some stones must pay {vast:.3e} each, and beside that, rounding hides moves that cost \
         {small:.3e}; {remedy}"
    ))
}
