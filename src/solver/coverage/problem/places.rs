//! Checks listed stations, candidates and destinations, and moves them off obstacles.

use std::fmt::Display;

use crate::solver::ground::Ground;
use crate::{
    Error, Result,
    grid::{Position, Shape, cell_set::members},
    solver::{
        Control, Metric,
        coverage::ruler::{Offset, Ruler},
    },
};

/// One of a request's lists of places.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum List {
    Stations,
    Candidates,
    Destinations,
}

impl List {
    fn refuse(self, number: usize, fault: impl Display) -> Error {
        let (field, noun) = match self {
            Self::Stations => ("stations", "station"),
            Self::Candidates => ("siting.candidates", "candidate"),
            Self::Destinations => ("destinations", "destination"),
        };
        Error::invalid(format!("{field}[{number}]"), format!("{noun} {number} {fault}"))
    }

    pub(crate) fn outside(self, number: usize, at: impl Display, city: Shape) -> Error {
        self.refuse(number, format_args!("at {at} is outside the {city} city"))
    }

    /// Refuses `delays` unless it is empty or has a proper one for each of `count` places.
    pub(super) fn check_delays(self, delays: &mut [f64], count: usize) -> Result<()> {
        if !delays.is_empty() && delays.len() != count {
            let field = if self == Self::Stations { "delays" } else { "siting.delays" };
            let message = format!("{field} has {} delays for {count} places", delays.len());
            return Err(Error::invalid(field, message));
        }
        for (number, delay) in delays.iter_mut().enumerate() {
            if !(0.0..=f64::MAX).contains(delay) {
                let fault = format!("has the delay {delay:?}; delays are finite and start at 0");
                return Err(self.refuse(number, fault));
            }
            *delay = delay.abs();
        }
        Ok(())
    }

    /// Moves each place that is on an obstacle. Only a destination may stay on one.
    pub(super) fn settle(
        self,
        places: &mut [Position],
        ground: &Ground,
        snap_distance: Option<f64>,
        control: &Control,
    ) -> Result<()> {
        for (number, at) in places.iter_mut().enumerate() {
            control.check()?;
            if !ground.shape.contains(*at) {
                return Err(self.outside(number, *at, ground.shape));
            }
            if !ground.obstacles.contains(ground.shape.index(*at)) {
                continue;
            }
            let snap = |within| nearest_open(ground, *at, within, control);
            match snap_distance.map(snap).transpose()?.flatten() {
                Some(open) => *at = open,
                None if self == Self::Destinations => {}
                None => return Err(self.refuse(number, on_obstacle(ground, *at, snap_distance))),
            }
        }
        Ok(())
    }
}

/// The rest of a sentence about a place at `at`, which is an obstacle.
pub(super) fn on_obstacle(ground: &Ground, at: Position, snap_distance: Option<f64>) -> String {
    let is_costly = ground.costs.as_ref().and_then(|costs| costs.get(at)) == Some(f64::INFINITY);
    let cause = if is_costly { ", since its cost is infinite" } else { "" };
    let remedy = match snap_distance {
        Some(within) => format!("no open cell is within the snap_distance of {within}"),
        None => "move it to an open cell".to_owned(),
    };
    format!("at {at} stands on an obstacle{cause}; {remedy}")
}

/// The first of the nearest open cells in a straight line, if it is at most `within` away. The
/// circle that is scanned doubles until it holds one.
fn nearest_open(
    ground: &Ground,
    at: Position,
    within: f64,
    control: &Control,
) -> Result<Option<Position>> {
    let (shape, size) = (ground.shape, ground.size_in(at.row));
    let ruler = Ruler::new(Metric::Euclidean, size);
    let offset = |open: Position| Offset::between(at, open);
    let (mut radius, mut words) = (size.width.min(size.height), Vec::new());
    loop {
        radius = (2.0 * radius).min(within);
        let span = |middle: usize, step: f64, side: usize| {
            let reach = ((radius / step) as usize).min(side) + 1;
            middle.saturating_sub(reach)..side.min(middle + reach + 1)
        };
        let (rows, cols) =
            (span(at.row, size.height, shape.rows()), span(at.col, size.width, shape.cols()));
        let is_last = radius == within || rows.len() * cols.len() == shape.cells();
        let mut best: Option<Position> = None;
        for row in rows {
            control.check()?;
            let first = row * shape.cols();
            ground.obstacles.read(first + cols.start..first + cols.end, &mut words);
            words.iter_mut().for_each(|word| *word = !*word);
            let open = members(cols.start, &words).take_while(|&col| col < cols.end);
            if let Some(col) = open.min_by_key(|col| col.abs_diff(at.col)) {
                let open = Position::new(row, col);
                if best.is_none_or(|best| ruler.compare(offset(open), offset(best)).is_lt()) {
                    best = Some(open);
                }
            }
        }
        let reach = if is_last { within } else { radius };
        let best = best.filter(|&best| ruler.length(offset(best)) <= reach);
        if best.is_some() || is_last {
            return Ok(best);
        }
    }
}
