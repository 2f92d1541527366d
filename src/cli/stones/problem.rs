//! A request, and what it takes to tell its answer in the user's terms.

use std::collections::BTreeMap;

use crate::{
    api::v1::{self, Masses, Metric},
    formats::{georeference::Georeference, printable},
    grid::{Position, Shape},
};

pub(super) struct Problem {
    pub(super) shape: Shape,
    pub(super) georeference: Option<Georeference>,
    /// The symbol of the unit of length, if it is known.
    pub(super) unit: Option<&'static str>,
    /// For each cell, row by row, whether no stone may be there. Empty if all are open.
    pub(super) is_closed: Vec<bool>,
    /// By their cells' indices. Empty unless the stones came as a table of places.
    pub(super) places: BTreeMap<usize, Listed>,
    pub(super) request: v1::SpreadStonesRequest,
}

/// A place of the table. Those that share a cell are one, with the line and the id of the first.
pub(super) struct Listed {
    pub(super) line: usize,
    /// Empty if it has none.
    pub(super) name: String,
    /// Empty if it has none.
    pub(super) id: String,
    /// What stands for it in words if it has no name.
    pub(super) citation: String,
    /// Its own longitude and latitude, if the table gives those.
    pub(super) degrees: Option<[f64; 2]>,
}

impl Problem {
    pub(super) fn place(&self, at: Position) -> Option<&Listed> {
        self.shape.contains(at).then(|| self.places.get(&self.shape.index(at)))?
    }

    /// In the table's order.
    pub(super) fn cells_of_places(&self) -> Vec<Position> {
        let mut places: Vec<_> = self.places.iter().collect();
        places.sort_by_key(|(_, place)| place.line);
        places.into_iter().map(|(&index, _)| self.shape.position(index)).collect()
    }

    /// A cell in words.
    pub(super) fn label(&self, at: Position) -> String {
        match self.place(at) {
            Some(place) if place.name.is_empty() => printable(&place.citation),
            Some(place) => printable(&place.name),
            None => at.to_string(),
        }
    }

    pub(super) fn is_open(&self, index: usize) -> bool {
        self.is_closed.get(index) != Some(&true)
    }

    pub(super) fn has_prices(&self) -> bool {
        self.request.add_prices.is_some() || self.request.remove_prices.is_some()
    }

    pub(super) fn counts_whole_stones(&self) -> bool {
        matches!(self.request.masses(), Masses::Unspecified | Masses::Counts)
    }

    /// Whether the answer is a number of moves, as the contract defines it.
    pub(super) fn is_plain(&self) -> bool {
        let request = &self.request;
        self.counts_whole_stones()
            && matches!(request.metric(), Metric::Unspecified | Metric::Manhattan)
            && (request.cell_size.is_none() && request.costs.is_none() && !self.has_prices())
    }

    /// Whether a server of release 0.1 would ignore part of the request.
    pub(super) fn is_new(&self) -> bool {
        let v1::SpreadStonesRequest { stones, target, at_least, at_most, obstacles, .. } =
            &self.request;
        let mut grids = [stones, target, at_least, at_most, obstacles].into_iter().flatten();
        !self.is_plain() || self.request.batch.is_some() || grids.any(|grid| !grid.name.is_empty())
    }

    /// The unit of a move's cost, if that is a known length or the square of one.
    pub(super) fn cost_unit(&self) -> Option<String> {
        let unit = self.unit.filter(|_| self.request.costs.is_none())?;
        Some(if self.request.squared { format!("{unit}²") } else { unit.to_owned() })
    }
}
