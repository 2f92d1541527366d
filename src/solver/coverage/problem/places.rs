//! Checks listed stations, candidates and destinations, and moves them off obstacles or leaves
//! them out.

use std::fmt::Display;

use super::numbering::Numbering;
use crate::{
    Error, Result,
    grid::{
        Position, Shape,
        cell_set::{CellSet, members},
    },
    solver::{
        Control, Metric,
        coverage::ruler::{Offset, Ruler},
        ground::Ground,
    },
};

/// One of a request's lists of places.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum PlaceList {
    Stations,
    Candidates,
    Destinations,
}

impl PlaceList {
    pub(crate) fn refuse(self, number: usize, fault: impl Display) -> Error {
        let (field, noun) = match self {
            Self::Stations => ("stations", "station"),
            Self::Candidates => ("siting.candidates", "candidate"),
            Self::Destinations => ("destinations", "destination"),
        };
        Error::invalid(format!("{field}[{number}]"), format!("{noun} {number} {fault}"))
    }

    fn outside(self, number: usize, at: impl Display, city: Shape) -> Error {
        self.refuse(number, format_args!("at {at} is outside the {city} city"))
    }

    /// Refuses `delays` unless it is empty or has a proper one for each of `count` places.
    pub(super) fn check_delays(self, delays: &mut [f64], count: usize) -> Result<()> {
        self.check_each(["delay", "delays"], f64::MAX, delays, count)
    }

    /// The same for capacities, where infinity stands for none.
    pub(super) fn check_capacities(self, capacities: &mut [f64], count: usize) -> Result<()> {
        self.check_each(["capacity", "capacities"], f64::INFINITY, capacities, count)
    }

    fn check_each(
        self,
        [noun, nouns]: [&str; 2],
        most: f64,
        values: &mut [f64],
        count: usize,
    ) -> Result<()> {
        if !values.is_empty() && values.len() != count {
            let field = format!("{}{nouns}", if self == Self::Stations { "" } else { "siting." });
            let message = format!("{field} has {} {nouns} for {count} places", values.len());
            return Err(Error::invalid(field, message));
        }
        for (number, value) in values.iter_mut().enumerate() {
            if !(0.0..=most).contains(value) {
                let fault = format!("has the {noun} {value:?}; {nouns} are finite and start at 0");
                return Err(self.refuse(number, fault));
            }
            *value = value.abs();
        }
        Ok(())
    }
}

/// What becomes of a place that is not on an open cell.
#[derive(Clone, Copy)]
pub(super) struct Placer<'a> {
    pub(super) ground: &'a Ground,
    pub(super) snap_distance: Option<f64>,
    pub(super) skip_misplaced: bool,
    pub(super) control: &'a Control,
}

impl Placer<'_> {
    /// Moves, drops or refuses each such place. Only a destination may stay on an obstacle.
    pub(super) fn place(self, list: PlaceList, places: &mut Vec<Position>) -> Result<Numbering> {
        let Self { ground, snap_distance, skip_misplaced, control } = self;
        let mut numbering = Numbering::new(places.len());
        for (number, at) in places.iter_mut().enumerate() {
            control.check()?;
            let is_inside = ground.shape.contains(*at);
            if is_inside && !ground.obstacles.contains(ground.shape.index(*at)) {
                continue;
            }
            let snap = |within| nearest_open(ground, *at, within, control);
            match snap_distance.filter(|_| is_inside).map(snap).transpose()?.flatten() {
                Some(open) => *at = open,
                None if is_inside && list == PlaceList::Destinations => {}
                None if skip_misplaced => numbering.leave_out(number, *at),
                None if is_inside => {
                    return Err(list.refuse(number, on_obstacle(ground, *at, snap_distance)));
                }
                None => return Err(list.outside(number, *at, ground.shape)),
            }
        }
        numbering.retain(places);
        Ok(numbering)
    }

    /// Drops or refuses the city's own `stations` that another grid makes obstacles. They never move.
    pub(super) fn place_in_city(
        self,
        stations: &mut CellSet,
        numbering: &mut Numbering,
    ) -> Result<()> {
        let Self { ground, control, .. } = self;
        if ground.obstacles.is_empty() {
            return Ok(());
        }
        let Some(first) = ground.obstacles.first_among(stations, true, control)? else {
            return Ok(());
        };
        if !self.skip_misplaced {
            let number = numbering.listed() + stations.count_before(first);
            let fault = on_obstacle(ground, ground.shape.position(first), None);
            return Err(Error::invalid("city", format!("station {number} {fault}")));
        }
        // Lists grow by doubling.
        control.reserve(3 * (stations.count() * Numbering::BYTES_PER_MISPLACED) as u64)?;
        let mut kept = Vec::new();
        for (number, cell) in (numbering.listed()..).zip(stations.iter(true)) {
            control.check()?;
            match ground.obstacles.contains(cell) {
                true => numbering.leave_out(number, ground.shape.position(cell)),
                false => kept.push(cell),
            }
        }
        *stations = CellSet::listed(ground.shape.cells(), kept, false);
        Ok(())
    }
}

/// The rest of a sentence about a place at `at`, which is an obstacle.
fn on_obstacle(ground: &Ground, at: Position, snap_distance: Option<f64>) -> String {
    let cause = ground.why_closed(at);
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
    let (shape, size) = (ground.shape, ground.size_at(at));
    let ruler = Ruler::new(Metric::Euclidean, size);
    let offset = |open: Position| {
        let Offset { cols, rows } = Offset::between(at, open);
        Offset {
            rows,
            cols: if ground.wraps() { cols.min(shape.cols() as u32 - cols) } else { cols },
        }
    };
    let order = |&a: &Position, &b: &Position| ruler.compare(offset(a), offset(b)).then(a.cmp(&b));
    let (mut radius, mut words) = (size.width.min(size.height), Vec::new());
    loop {
        radius = (2.0 * radius).min(within);
        let reach = |step: f64, side: usize| ((radius / step) as usize).min(side) + 1;
        let (down, across) = (reach(size.height, shape.rows()), reach(size.width, shape.cols()));
        let rows = at.row.saturating_sub(down)..shape.rows().min(at.row + down + 1);
        let cols = at.col.saturating_sub(across)..shape.cols().min(at.col + across + 1);
        let is_last = radius == within || rows.len() * cols.len() == shape.cells();
        let past_the_seam = [
            0..cols.start.min((at.col + across + 1).saturating_sub(shape.cols())),
            cols.end.max((at.col + shape.cols()).saturating_sub(across))..shape.cols(),
        ];
        let spans = past_the_seam.into_iter().filter(|span| ground.wraps() && !span.is_empty());
        let mut best: Option<Position> = None;
        for cols in spans.chain([cols]) {
            for row in rows.clone() {
                control.check()?;
                let first = row * shape.cols();
                ground.obstacles.read(first + cols.start..first + cols.end, &mut words);
                words.iter_mut().for_each(|word| *word = !*word);
                let open = members(cols.start, &words).take_while(|&col| col < cols.end);
                let open = open.map(|col| Position::new(row, col));
                best = open
                    .min_by_key(|&open| offset(open).cols)
                    .into_iter()
                    .chain(best)
                    .min_by(order);
            }
        }
        let reach = if is_last { within } else { radius };
        let best = best.filter(|&best| ruler.length(offset(best)) <= reach);
        if best.is_some() || is_last {
            return Ok(best);
        }
    }
}
