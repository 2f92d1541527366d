//! The service's GeoJSON, taken apart so that each kind of feature can have its own file.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Default, Deserialize)]
pub(super) struct Shapes<'a> {
    #[serde(borrow)]
    features: Vec<Feature<'a>>,
}

#[derive(Deserialize)]
struct Feature<'a> {
    #[serde(borrow)]
    geometry: &'a RawValue,
    properties: Properties,
}

/// The kind of a feature, and what it is of.
#[derive(Deserialize)]
struct Properties {
    kind: String,
    threshold: Option<f64>,
    station: Option<usize>,
    destination: Option<usize>,
}

impl<'a> Shapes<'a> {
    pub(super) fn parse(geojson: &'a str) -> Result<Self> {
        match geojson {
            "" => Ok(Self::default()),
            _ => serde_json::from_str(geojson).context("the server's GeoJSON cannot be read"),
        }
    }

    pub(super) fn isochrones(&self, thresholds: &[f64]) -> Vec<Option<&'a str>> {
        self.by_number("isochrone", thresholds.len(), |of| {
            thresholds.iter().position(|&it| Some(it) == of.threshold)
        })
    }

    pub(super) fn service_areas(&self, stations: usize) -> Vec<Option<&'a str>> {
        self.by_number("service_area", stations, |of| of.station)
    }

    pub(super) fn routes(&self, destinations: usize) -> Vec<Option<&'a str>> {
        self.by_number("route", destinations, |of| of.destination)
    }

    /// The geometry of each of `count` items, as text, if it has a feature.
    fn by_number(
        &self,
        kind: &str,
        count: usize,
        number: impl Fn(&Properties) -> Option<usize>,
    ) -> Vec<Option<&'a str>> {
        let mut geometries = vec![None; count];
        for feature in self.features.iter().filter(|feature| feature.properties.kind == kind) {
            if let Some(slot) =
                number(&feature.properties).and_then(|number| geometries.get_mut(number))
            {
                *slot = Some(feature.geometry.get());
            }
        }
        geometries
    }
}
