//! Heights, and the factor by which a gradient multiplies a cost.

use std::{
    array,
    sync::{Arc, LazyLock},
};

use super::{obstacles::Obstacles, survey::Survey};
use crate::{Error, Result, grid::Grid};

const MAX_FACTORS: usize = 1 << 16;
/// Just below the least of Tobler's factors, which is exp(-0.175).
const LEAST_TOBLER_FACTOR: f64 = 0.839;
/// Neither Tobler's rule nor the bicycle's goes past this gradient, up or down.
const STEEPEST: f64 = 2.0;
/// A bicycle's rolling resistance, and its weight with the rider's in newtons.
const ROLLING: f64 = 0.012;
const WEIGHT: f64 = 931.0;

/// Multiplies each cell's cost by a factor for the gradient of the step: its rise over its length.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slope {
    /// In the unit of the cell size, and finite except under an obstacle.
    pub elevations: Grid,
    /// Two or more, by rising gradient, between which factors are interpolated. No steeper step can
    /// be taken. With none, Tobler's rule for walking applies from -2 to 2.
    pub factors: Vec<SlopeFactor>,
    /// Non-zero in the cells whose factor is always 1, such as motor roads.
    pub exempt: Option<Grid>,
    /// Travel is to the stations, and not from them.
    pub toward_stations: bool,
}

impl Slope {
    /// Walking from the stations, by Tobler's rule.
    pub fn new(elevations: Grid) -> Self {
        Self { elevations, factors: Vec::new(), exempt: None, toward_stations: false }
    }
}

/// What a step's cost is multiplied by at one gradient.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SlopeFactor {
    /// Finite; negative is downhill.
    pub gradient: f64,
    /// Finite, from 0 up.
    pub factor: f64,
}

impl SlopeFactor {
    /// One point of the table in [`Slope::factors`].
    pub fn new(gradient: f64, factor: f64) -> Self {
        Self { gradient, factor }
    }
}

/// How a gradient changes the cost of a cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Mode {
    Walking,
    Exempt,
    /// With the share of the rider's power that goes to the air, on the flat.
    Bicycling(f32),
}

impl Mode {
    pub(super) fn bicycling(km_per_hour: f64) -> Self {
        let speed = km_per_hour / 3.6;
        Self::Bicycling((1.0 / (1.0 + WEIGHT * ROLLING / (speed * speed / 4.0))) as f32)
    }
}

/// exp(3.5 |gradient + 0.05| - 0.175), to the last digit or two: the power at the nearest 64th, times
/// a short series. The C library's `exp` would differ from one machine to another.
#[inline(always)]
fn tobler_factor(gradient: f64) -> f64 {
    const BELOW_ZERO: f64 = 12.0;
    static POWERS: LazyLock<[f64; 512]> =
        LazyLock::new(|| array::from_fn(|index| libm::exp((index as f64 - BELOW_ZERO) / 64.0)));
    let exponent = 3.5 * (gradient + 0.05).abs() - 0.175;
    let index = (exponent * 64.0 + (BELOW_ZERO + 0.5)) as i32;
    let rest = exponent - (f64::from(index) - BELOW_ZERO) / 64.0;
    let square = rest * rest;
    let tail = (0.5 + rest * (1.0 / 6.0)) + square * (1.0 / 24.0 + rest * (1.0 / 120.0));
    POWERS[index as usize % 512] * (1.0 + (rest + square * tail))
}

/// At x times the flat's speed, the power is `air` x³ + `ground` x times the flat's. That is convex,
/// so Newton's method falls to its root from any x above it.
fn bicycle_factor(air: f32, gradient: f64) -> Option<f64> {
    if gradient.abs() > STEEPEST {
        return None;
    }
    let air = f64::from(air);
    let ground = (1.0 - air) * (1.0 + gradient / ROLLING);
    let mut speed = if ground > 0.0 { (1.0 / ground).min(2.0) } else { 2.0 };
    if gradient >= 0.0 {
        speed = speed.min(1.0);
    }
    loop {
        let drag = air * speed * speed;
        let excess = (drag + ground) * speed - 1.0;
        if excess <= 1e-9 {
            return Some(1.0 / speed);
        }
        speed -= excess / (3.0 * drag + ground);
    }
}

/// A slope, checked.
#[derive(Clone, Debug)]
pub(crate) struct Relief {
    /// Finite in every cell that is open with no changes, as `exempt` is.
    pub(crate) elevations: Grid,
    pub(crate) exempt: Option<Grid>,
    pub(crate) toward_stations: bool,
    /// Empty for Tobler's rule.
    factors: Arc<[SlopeFactor]>,
    least_factor: f64,
}

impl Relief {
    /// Adds the cells in which a named grid has no height to `obstacles`.
    pub(super) fn check(slope: Slope, obstacles: &mut Obstacles, survey: Survey) -> Result<Self> {
        let Slope { elevations, factors, exempt, toward_stations } = slope;
        check_factors(&factors)?;
        let grids = [("slope.elevations", Some(&elevations)), ("slope.exempt", exempt.as_ref())];
        for (field, grid) in grids {
            let Some(grid) = grid else { continue };
            let not_finite = survey.not_finite(grid, survey.extremes(grid)?)?;
            if grid.has_gaps() {
                obstacles.add(not_finite, ", since it has no height");
            } else if let Some(cell) = obstacles.first_among(&not_finite, false, survey.control)? {
                let rule = "it must be finite, except under an obstacle";
                return Err(grid.bad_cell(field, cell, rule));
            }
        }
        let least = factors.iter().map(|point| point.factor).reduce(f64::min);
        let least_factor = least.unwrap_or(LEAST_TOBLER_FACTOR);
        Ok(Self { elevations, exempt, toward_stations, factors: factors.into(), least_factor })
    }

    /// At most 1, and at most any gradient's factor.
    #[inline(always)]
    pub(super) fn least_factor_in(&self, mode: Mode) -> f64 {
        match mode {
            Mode::Walking => self.least_factor.min(1.0),
            Mode::Exempt => 1.0,
            Mode::Bicycling(_) => 0.5,
        }
    }

    /// Multiplies each of `costs` by its mode's factor, or makes it NaN if the step is too steep for
    /// that. A gradient that is not known counts as flat.
    #[inline(always)]
    pub(super) fn weigh(&self, costs: &mut [f64], mode: impl Fn(usize) -> Mode, gradient: f64) {
        let gradient = if gradient.is_nan() { 0.0 } else { gradient };
        let walking = self.walking_factor(gradient).unwrap_or(f64::NAN);
        for (index, cost) in costs.iter_mut().enumerate() {
            *cost *= match mode(index) {
                Mode::Bicycling(air) => bicycle_factor(air, gradient).unwrap_or(f64::NAN),
                // Centres and corners alternate, which no branch would predict.
                mode => [1.0, walking][usize::from(mode == Mode::Walking)],
            };
        }
    }

    /// `None` if the step is too steep to be taken.
    #[inline(always)]
    fn walking_factor(&self, gradient: f64) -> Option<f64> {
        if self.factors.is_empty() {
            return (gradient.abs() <= STEEPEST).then(|| tobler_factor(gradient));
        }
        let next = self.factors.partition_point(|point| point.gradient < gradient);
        let high = self.factors.get(next)?;
        if high.gradient == gradient {
            return Some(high.factor);
        }
        let low = self.factors[next.checked_sub(1)?];
        // Two gradients can be too far apart for a double, but then their halves are not.
        let scale = if (high.gradient - low.gradient).is_finite() { 1.0 } else { 0.5 };
        let beyond_low = |gradient: f64| gradient * scale - low.gradient * scale;
        let share = beyond_low(gradient) / beyond_low(high.gradient);
        Some((low.factor + share * (high.factor - low.factor)).clamp(self.least_factor, f64::MAX))
    }
}

fn check_factors(factors: &[SlopeFactor]) -> Result<()> {
    if factors.len() == 1 || factors.len() > MAX_FACTORS {
        let message = format!(
            "slope.factors has {}; give from 2 to {MAX_FACTORS}, or none for Tobler's rule",
            factors.len()
        );
        return Err(Error::invalid("slope.factors", message));
    }
    for (index, &SlopeFactor { gradient, factor }) in factors.iter().enumerate() {
        let rule = if !gradient.is_finite() || !factor.is_finite() || factor < 0.0 {
            "both must be finite, and factors start at 0"
        } else if index > 0 && gradient <= factors[index - 1].gradient {
            "gradients must rise strictly"
        } else {
            continue;
        };
        let field = format!("slope.factors[{index}]");
        let message = format!("{field} has gradient {gradient:?} and factor {factor:?}; {rule}");
        return Err(Error::invalid(field, message));
    }
    Ok(())
}
