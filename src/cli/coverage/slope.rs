//! Heights, and what a gradient does to a step.

use std::path::Path;

use anyhow::{Result, ensure};

use super::{flags::TravelFlags, served::Input};
use crate::{
    api::v1,
    cli::{console, input::Reader},
    formats::lookup::Column,
    grid::{Grid, Position},
};

/// The steepest gradient of the contract's default rule.
const STEEPEST_WALK: f64 = 2.0;

pub(super) struct Slope {
    heights: Input,
    factors: Vec<v1::SlopeFactor>,
    exempt: Option<Grid>,
    toward_stations: bool,
}

impl Slope {
    pub(super) fn new(
        heights: Input,
        exempt: Option<Grid>,
        flags: &TravelFlags,
        reader: &Reader,
    ) -> Result<Self> {
        let factors = flags.slope_factors.as_ref().map(|path| read_factors(path, reader));
        let factors = factors.transpose()?.unwrap_or_default();
        Ok(Self { heights, factors, exempt, toward_stations: flags.toward_stations })
    }

    /// Whether the step of `length` between a station's cell and its neighbour is known to be too
    /// steep to take.
    pub(super) fn forbids(&self, station: Position, neighbour: Position, length: f64) -> bool {
        let height = |at| self.heights.read()?.get(at);
        let Some((here, there)) = height(station).zip(height(neighbour)) else { return false };
        let rise = if self.toward_stations { here - there } else { there - here };
        let allowed = match (self.factors.first(), self.factors.last()) {
            (Some(first), Some(last)) => first.gradient..=last.gradient,
            _ => -STEEPEST_WALK..=STEEPEST_WALK,
        };
        let is_exempt = |at| self.exempt.as_ref().is_some_and(|exempt| exempt.get(at) == Some(1.0));
        !(allowed.contains(&(rise / length)) || (is_exempt(station) && is_exempt(neighbour)))
    }

    pub(super) fn message(&self) -> v1::Slope {
        v1::Slope {
            elevations: Some(self.heights.message()),
            factors: self.factors.clone(),
            exempt: self.exempt.clone().map(Into::into),
            toward_stations: self.toward_stations,
        }
    }
}

/// The table's factors, by rising gradient.
fn read_factors(path: &Path, reader: &Reader) -> Result<Vec<v1::SlopeFactor>> {
    let records =
        reader.lookup(path, &[Column::number(&["gradient"]), Column::number(&["factor"])])?;
    console::about(path, |notes| {
        let mut rows = Vec::new();
        for record in &records {
            let (line, [gradient, factor]) =
                (record.line, [0, 1].map(|column| record.number(column).unwrap_or(f64::NAN)));
            ensure!(gradient.is_finite(), "line {line}: the gradient is {gradient}");
            ensure!(
                (0.0..f64::INFINITY).contains(&factor),
                "line {line}: the factor is {factor}, but factors are finite, from 0 up; \
                 end the table where slopes become too steep to take"
            );
            rows.push((line, v1::SlopeFactor { gradient, factor }));
        }
        ensure!(rows.len() >= 2, "it needs two gradients or more");
        rows.sort_by(|a, b| a.1.gradient.total_cmp(&b.1.gradient));
        for [(first, a), (second, b)] in rows.array_windows() {
            ensure!(a.gradient != b.gradient, "lines {first} and {second} have the same gradient");
        }
        let [least, most] = [rows[0].1.gradient, rows[rows.len() - 1].1.gradient];
        if least >= 0.0 || most <= 0.0 {
            notes.add(format!(
                "warning: its gradients run from {least} to {most}, so no step {} can be taken",
                if least >= 0.0 { "downhill" } else { "uphill" }
            ));
        }
        if least.abs().max(most) >= 20.0 {
            notes.add("warning: a gradient is rise over length, so 1 is 45 degrees, or 100%");
        }
        Ok(rows.into_iter().map(|(_, factor)| factor).collect())
    })
}
