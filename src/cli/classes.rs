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
            let range = parse_range(item)
                .ok_or("expected values and ranges, such as 11,21..24,100..,nodata")?;
            values.ranges.push(range);
        }
        Ok(values)
    }
}

/// One value, or two with `..` between them, of which either may be left out.
fn parse_range(text: &str) -> Option<RangeInclusive<f64>> {
    let end = |text: &str, open: f64| if text.is_empty() { Some(open) } else { text.parse().ok() };
    let (least, most) = match text.split_once("..") {
        // 1...5 could end at 5 or at a half.
        Some((_, most)) if most.starts_with('.') => return None,
        Some((least, most)) => (end(least, f64::NEG_INFINITY)?, end(most, f64::INFINITY)?),
        None => (text.parse().ok()?, text.parse().ok()?),
    };
    (least <= most).then_some(least..=most)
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

    /// The values that stand in it, alone or at the ends of ranges.
    fn named(&self) -> impl Iterator<Item = f64> {
        let ends = self.ranges.iter().flat_map(|range| [*range.start(), *range.end()]);
        ends.filter(|end| end.is_finite())
    }

    pub(super) fn names(&self, value: f64) -> bool {
        self.named().any(|named| named == value)
    }

    /// The greatest value that it names, or 0.
    pub(super) fn greatest(&self) -> f64 {
        self.named().fold(0.0, f64::max)
    }

    /// `value` is `None` for a cell with no data.
    pub(super) fn contains(&self, value: Option<f64>) -> bool {
        value.map_or(self.nodata, |value| self.ranges.iter().any(|range| range.contains(&value)))
    }
}
