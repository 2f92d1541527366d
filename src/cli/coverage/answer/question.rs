//! What the command was asked, once its files are read.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use crate::{
    api::v1::{self, Metric},
    cli::output::{Extent, Label, Labels},
    formats::{crs::Crs, georeference::Georeference, raster::Raster},
    grid::{Grid, Window},
};

/// A request, and what it takes to tell its answer in the user's terms.
pub(in crate::cli) struct Question {
    /// The whole problem, with its `metric`, but not the choice of what to report.
    pub(in crate::cli) request: v1::ComputeCoverageRequest,
    pub(in crate::cli) extent: Extent,
    /// The symbol of the distances' unit, if it is known.
    pub(in crate::cli) unit: Option<&'static str>,
    /// One for each of the request's, in its order.
    pub(in crate::cli) stations: Labels,
    pub(in crate::cli) candidates: Labels,
    pub(in crate::cli) destinations: Labels,
    /// What each of the request's changes is called in a refusal.
    pub(in crate::cli) change_names: Vec<String>,
    pub(in crate::cli) has_station_table: bool,
    /// Whether travel is to the stations, even if no slope makes that differ.
    pub(in crate::cli) toward_stations: bool,
    /// What the weights count, in the plural.
    pub(in crate::cli) weight_unit: String,
    pub(in crate::cli) zone_names: BTreeMap<i64, String>,
    /// Non-zero inside. The request has no weight outside.
    pub(in crate::cli) study_area: Option<Grid>,
    /// The costs or the land cover as read, whose gaps are drawn as such.
    pub(in crate::cli) surface: Option<Raster>,
}

impl Question {
    /// The cells that are reported.
    pub(super) fn window(&self) -> Result<Window> {
        let (v1::Window { row, col, rows, cols }, shape) =
            (self.request.window.unwrap_or_default(), self.extent.shape);
        let span = |start: i32, length: Option<i32>, whole: usize| {
            let start = usize::try_from(start).ok()?;
            let end =
                length.map_or(Some(whole), |length| Some(start + usize::try_from(length).ok()?))?;
            (start < end && end <= whole).then_some(start..end)
        };
        let spans = span(row, rows, shape.rows()).zip(span(col, cols, shape.cols()));
        let (rows, cols) = spans.with_context(|| {
            format!("--window must hold a cell or more, all within the grid's {shape}")
        })?;
        Ok(Window { rows, cols })
    }

    /// Where the grid lies in a raster. One that has only a cell size starts at 0, 0.
    pub(super) fn georeference(&self) -> Option<Georeference> {
        let plain = |v1::CellSize { width, height }| Georeference {
            corner: [0.0, height * self.extent.shape.rows() as f64],
            step: [width, -height],
            crs: Crs::Unknown,
        };
        self.extent.georeference.clone().or(self.request.cell_size.map(plain))
    }

    /// Whether a step costs anything other than its length.
    pub(super) fn has_costs(&self) -> bool {
        let request = &self.request;
        request.costs.is_some()
            || request.land_cover.is_some()
            || request.slope.is_some()
            || !request.changes.is_empty()
    }

    pub(super) fn has_whole_distances(&self) -> bool {
        let request = &self.request;
        let candidates = request.siting.iter().flat_map(|siting| &siting.candidates);
        matches!(request.metric(), Metric::Manhattan | Metric::Chessboard)
            && !self.has_costs()
            && self.georeference().is_none()
            && request.stations.iter().chain(candidates).all(|station| station.delay == 0.0)
    }

    pub(super) fn has_capacities(&self) -> bool {
        self.request.assignment.is_some() || self.request.access.is_some()
    }

    /// The station with this `number`, if the request lists it or it is among the chosen `sites`.
    pub(super) fn station(&self, number: i32, sites: Option<&v1::Sites>) -> Listed<'_> {
        let listed = || {
            let number = usize::try_from(number).ok()?;
            let (labels, list, index) = match number.checked_sub(self.request.stations.len()) {
                None => (&self.stations, &self.request.stations, number),
                Some(site) => {
                    let index = *sites?.candidate_indices.get(site)? as usize;
                    (&self.candidates, &self.request.siting.as_ref()?.candidates, index)
                }
            };
            Some(Listed { label: labels.get(index), given: list.get(index) })
        };
        listed().unwrap_or_default()
    }
}

/// What is known here of a station. One of the city's, or a site from no table, has neither part.
#[derive(Default)]
pub(super) struct Listed<'a> {
    pub(super) label: Option<Label<&'a str>>,
    pub(super) given: Option<&'a v1::Station>,
}
