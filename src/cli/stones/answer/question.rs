//! A request, and what it takes to tell its answer in the user's terms.

use std::collections::BTreeMap;

use crate::{
    api::v1::{self, Masses, Metric},
    cli::{output::Extent, reply},
    formats::printable,
    grid::Position,
};

pub(in crate::cli) struct Question {
    /// The whole problem, but not the choice of what to report.
    pub(in crate::cli) request: v1::SpreadStonesRequest,
    pub(in crate::cli) extent: Extent,
    /// The symbol of the unit of a move's cost, before any squaring, if it is known.
    pub(in crate::cli) unit: Option<&'static str>,
    /// For each cell, row by row, whether no stone may be there. Empty if all are open.
    pub(in crate::cli) is_closed: Vec<bool>,
    /// By their cells' indices. Empty unless the stones came as a table of places.
    pub(in crate::cli) places: BTreeMap<usize, Listed>,
    /// The names of a batch's stones, and of its targets, even if those are the same.
    pub(in crate::cli) batch_names: [Vec<String>; 2],
    /// What each of the request's changes is called in a refusal.
    pub(in crate::cli) change_names: Vec<String>,
}

/// A place of the table. Those that share a cell are one, with the line and the id of the first.
pub(in crate::cli) struct Listed {
    pub(in crate::cli) line: usize,
    /// Empty if it has none.
    pub(in crate::cli) name: String,
    /// Empty if it has none.
    pub(in crate::cli) id: String,
    /// What stands for it in words if it has no name.
    pub(in crate::cli) citation: String,
    /// Its own longitude and latitude, if the table gives those.
    pub(in crate::cli) degrees: Option<[f64; 2]>,
}

impl Question {
    pub(super) fn place(&self, at: Position) -> Option<&Listed> {
        self.extent.shape.contains(at).then(|| self.places.get(&self.extent.shape.index(at)))?
    }

    /// In the table's order.
    pub(super) fn cells_of_places(&self) -> Vec<Position> {
        let mut places: Vec<_> = self.places.iter().collect();
        places.sort_by_key(|(_, place)| place.line);
        places.into_iter().map(|(&index, _)| self.extent.shape.position(index)).collect()
    }

    /// A cell in words.
    pub(super) fn label(&self, at: Position) -> String {
        match self.place(at) {
            Some(place) if place.name.is_empty() => printable(&place.citation),
            Some(place) => printable(&place.name),
            None => at.to_string(),
        }
    }

    pub(super) fn has_prices(&self) -> bool {
        self.request.add_prices.is_some() || self.request.remove_prices.is_some()
    }

    pub(super) fn counts_whole_stones(&self) -> bool {
        matches!(self.request.masses(), Masses::Unspecified | Masses::Counts)
    }

    /// As the contract has it, where the request leaves it out.
    fn metric(&self) -> Metric {
        let places = self.request.stones.as_ref().and_then(|stones| stones.sparse.as_ref());
        match self.request.metric() {
            Metric::Unspecified if places.is_some_and(|places| !places.lats.is_empty()) => {
                Metric::Euclidean
            }
            Metric::Unspecified => Metric::Manhattan,
            metric => metric,
        }
    }

    pub(super) fn metric_name(&self) -> String {
        reply::metric_name(self.metric())
    }

    /// Whether the answer is a number of moves, as the contract defines it.
    pub(super) fn is_plain(&self) -> bool {
        let request = &self.request;
        self.counts_whole_stones()
            && self.metric() == Metric::Manhattan
            && (request.cell_size.is_none() && request.placement.is_none())
            && (request.costs.is_none() && request.land_cover.is_none() && !self.has_prices())
    }

    /// The unit of a move's cost, if it is known.
    pub(super) fn cost_unit(&self) -> Option<String> {
        let unit = self.unit?;
        Some(if self.request.squared { format!("{unit}²") } else { unit.to_owned() })
    }
}
