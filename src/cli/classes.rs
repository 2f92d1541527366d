//! Sets of a raster's values, such as `11,21..24,nodata`.

use std::{ops::RangeInclusive, str::FromStr};

use crate::formats::raster::Raster;

#[derive(Clone, Debug, Default)]
pub(super) struct Values {
    ranges: Vec<RangeInclusive<f64>>,
    nodata: bool,
}

impl FromStr for Values {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut values = Self::default();
        for item in text.split(',').map(str::trim) {
            if item.eq_ignore_ascii_case("nodata") || item.eq_ignore_ascii_case("nan") {
                values.nodata = true;
                continue;
            }
            let end = |text: &str, open: f64| {
                if text.is_empty() { Some(open) } else { text.parse().ok() }
            };
            let ends = match item.split_once("..") {
                Some((least, most)) if !most.starts_with('.') => {
                    end(least, f64::NEG_INFINITY).zip(end(most, f64::INFINITY))
                }
                _ => item.parse().ok().map(|value| (value, value)),
            };
            let (least, most) = ends
                .filter(|(least, most)| least <= most)
                .ok_or("expected values and ranges, such as 11,21..24,100..,nodata")?;
            values.ranges.push(least..=most);
        }
        Ok(values)
    }
}

impl Values {
    /// The same set, as `raster` stores its values.
    pub(super) fn in_raster(&self, raster: &Raster) -> Self {
        let ranges = self
            .ranges
            .iter()
            .map(|range| raster.as_stored(*range.start())..=raster.as_stored(*range.end()));
        // Naming the nodata value picks those cells, but a range that spans it does not.
        let names_nodata = ranges
            .clone()
            .any(|range| raster.nodata.is_some_and(|nodata| range == (nodata..=nodata)));
        Self { ranges: ranges.collect(), nodata: self.nodata || names_nodata }
    }

    pub(super) fn contains(&self, value: Option<f64>) -> bool {
        value.map_or(self.nodata, |value| self.ranges.iter().any(|range| range.contains(&value)))
    }
}
