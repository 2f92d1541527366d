//! The contract's `Slope`, checked: heights, and the factor for a gradient.

use super::{obstacles::Obstacles, survey::Survey};
use crate::{
    Error, Result,
    grid::Grid,
    solver::coverage::{Slope, SlopeFactor},
};

const MAX_FACTORS: usize = 1 << 16;
/// Just below the least of Tobler's factors, which is exp(-0.175).
const LEAST_TOBLER_FACTOR: f64 = 0.839;

#[derive(Clone, Debug)]
pub(crate) struct Relief {
    /// Finite in every open cell, as `exempt` is.
    pub(crate) elevations: Grid,
    pub(crate) exempt: Option<Grid>,
    pub(crate) toward_stations: bool,
    /// Empty for Tobler's rule.
    factors: Vec<SlopeFactor>,
    least_factor: f64,
}

impl Relief {
    pub(crate) fn check(slope: Slope, obstacles: &Obstacles, survey: Survey) -> Result<Self> {
        let Slope { elevations, factors, exempt, toward_stations } = slope;
        check_factors(&factors)?;
        let grids = [("slope.elevations", Some(&elevations)), ("slope.exempt", exempt.as_ref())];
        for (field, grid) in grids {
            let Some(grid) = grid else { continue };
            let not_finite = survey.not_finite(grid, survey.extremes(grid)?)?;
            if let Some(cell) = obstacles.first_among(&not_finite, false, survey.control)? {
                return Err(grid.bad_cell(
                    field,
                    cell,
                    "it must be finite, except under an obstacle",
                ));
            }
        }
        let least = factors.iter().map(|point| point.factor).reduce(f64::min);
        let least_factor = least.unwrap_or(LEAST_TOBLER_FACTOR);
        Ok(Self { elevations, exempt, toward_stations, factors, least_factor })
    }

    /// No gradient has a lower factor.
    pub(crate) fn least_factor(&self) -> f64 {
        self.least_factor
    }

    /// `None` if the step is too steep to be taken.
    #[inline(always)]
    pub(crate) fn factor(&self, gradient: f64) -> Option<f64> {
        if self.factors.is_empty() {
            // The C library's `exp` would differ in its last digit from one machine to another.
            return (gradient.abs() <= 2.0)
                .then(|| libm::exp(3.5 * (gradient + 0.05).abs() - 0.175));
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
