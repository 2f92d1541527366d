//! What the answer says beyond its grids, and how its numbers read.

use super::{obstacles::Obstacles, question::Question, wanted::Wanted};
use crate::{
    api::v1,
    cli::{output::Label, reply, service::Totals},
    formats::{grouped, rounded, with_unit},
    grid::Position,
};

/// A new station.
pub(super) struct Site<'a> {
    /// Its number among the stations.
    pub(super) number: i32,
    pub(super) candidate_index: i32,
    pub(super) position: v1::Position,
    /// What it adds to all the others.
    pub(super) gain: Option<f64>,
    pub(super) load: Option<&'a v1::StationLoad>,
}

pub(super) struct Report<'a> {
    pub(super) question: &'a Question,
    pub(super) wanted: &'a Wanted,
    pub(super) sites: Option<v1::Sites>,
    pub(super) totals: Totals,
}

impl<'a> Report<'a> {
    pub(super) fn request(&self) -> &'a v1::ComputeCoverageRequest {
        &self.question.request
    }

    pub(super) fn metric(&self) -> String {
        reply::metric_name(self.request().metric())
    }

    pub(super) fn obstacles(&self) -> Obstacles {
        Obstacles::of(self.request(), &self.question.extent)
    }

    /// Whether the counts of cells are to be told. The service knows nothing of a study area, so
    /// with one they would take in what lies outside it.
    pub(super) fn counts_cells(&self) -> bool {
        self.question.study_area.is_none() && !self.wanted.destinations_only
    }

    /// A distance and its unit, for people.
    pub(super) fn distance(&self, distance: f64) -> String {
        with_unit(rounded(distance), self.wanted.unit_name.as_deref().or(self.question.unit))
    }

    /// Some of the weight, for people. It is whole, unless all of it is too little for that.
    pub(super) fn weight(&self, weight: f64) -> String {
        const FEW: f64 = 10.0;
        let all = self.totals.summary.demand.as_ref().map_or(FEW, v1::Demand::total);
        if all.max(weight) >= FEW { grouped(weight) } else { rounded(weight) }
    }

    /// Such as "1,200 clinics".
    pub(super) fn counted_stations(&self, count: usize, adjective: &str) -> String {
        format!("{} {adjective}{}", grouped(count as f64), self.wanted.noun.of(count))
    }

    /// How many stations are not the city's own. They have the first numbers.
    pub(super) fn listed(&self) -> usize {
        self.request().stations.len() + self.sites.as_ref().map_or(0, |sites| sites.positions.len())
    }

    /// What its table says of the station with this number, if it came from one.
    pub(super) fn station(&self, number: i32) -> Option<Label<&'a str>> {
        self.question.station(number, self.sites.as_ref()).label
    }

    /// A station's name, which may be empty.
    pub(super) fn name(&self, number: i32) -> &'a str {
        self.station(number).map_or("", |station| station.name)
    }

    pub(super) fn capacity(&self, number: i32) -> Option<f64> {
        self.question.station(number, self.sites.as_ref()).given?.capacity
    }

    /// The cell that the request gave to one of the listed stations.
    pub(super) fn given_cell(&self, number: usize) -> Option<Position> {
        let given = self
            .question
            .station(number as i32, self.sites.as_ref())
            .given
            .filter(|given| given.lat.is_none())?;
        Some(Position::new(given.row.try_into().ok()?, given.col.try_into().ok()?))
    }

    /// The cell in which it stands, unless it was left out.
    pub(super) fn cell(&self, number: usize) -> Option<Position> {
        match self.totals.cells.get(number) {
            Some(cell) => cell.map(|[row, col]| Position::new(row as usize, col as usize)),
            None => self.given_cell(number),
        }
    }

    pub(super) fn destination(&self, trip: &v1::Trip) -> Option<Label<&'a str>> {
        self.question.destinations.get(trip.number() as usize)
    }

    /// A zone's name, which may be empty.
    pub(super) fn zone_name(&self, zone: &v1::ZoneReport) -> &'a str {
        self.question.zone_names.get(&zone.zone()).map_or("", String::as_str)
    }

    pub(super) fn sites(&self) -> Vec<Site<'_>> {
        let Some(sites) = &self.sites else { return Vec::new() };
        let chosen = sites.positions.iter().zip(&sites.candidate_indices).enumerate();
        let site = |(index, (&position, &candidate_index))| {
            let number: usize = self.request().stations.len() + index;
            let (gain, load) =
                (sites.gains.get::<usize>(index).copied(), self.totals.loads.get(number));
            Site { number: number as i32, candidate_index, position, gain, load }
        };
        chosen.map(site).collect()
    }
}

/// The column and the row of each point at which a trip's route starts, turns and ends.
pub(super) fn route(trip: &v1::Trip) -> impl Iterator<Item = [f64; 2]> {
    let steps =
        trip.route_cols.iter().zip(&trip.route_rows).map(|(&col, &row)| [col.into(), row.into()]);
    steps.chain(trip.leg_cols.iter().zip(&trip.leg_rows).map(|(&col, &row)| [col, row]))
}

/// `part` as a percentage of `whole`, which is 0% or 100% only if it is none or all.
pub(super) fn share(part: f64, whole: f64) -> String {
    // Sums of the same weights differ by their rounding.
    const ROUNDING: f64 = 1e-9;
    match 100.0 * part / whole {
        percent if percent.is_nan() => "-".into(),
        ..ROUNDING => "0%".into(),
        ..0.05 => "<0.1%".into(),
        percent @ ..99.95 => format!("{percent:.1}%"),
        percent if percent < 100.0 - ROUNDING => ">99.9%".into(),
        _ => "100%".into(),
    }
}
