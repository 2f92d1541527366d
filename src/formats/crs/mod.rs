//! Coordinate systems as files state them. [`geo::Crs`] does the converting.

mod keys;

use anyhow::{Context, Result, bail, ensure};

pub(crate) use keys::GeoKeys;

use super::quoted;
use crate::geo::{
    self,
    crs::{
        definition,
        parameters::ProjParameters,
        registry::{self, Named, WGS_84},
        wkt::Node,
    },
};

/// What a raster's coordinates mean.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Crs {
    Unknown,
    /// From a GeoTIFF, or from an EPSG code.
    Keys(GeoKeys),
    /// Well-known text, as in a `.prj` file.
    Wkt(String),
}

impl Crs {
    fn from_epsg(code: u16) -> Self {
        Self::Keys(GeoKeys::from_epsg(code))
    }

    /// Longitude and latitude on WGS 84.
    pub(crate) fn wgs_84() -> Self {
        Self::from_epsg(WGS_84)
    }

    /// The zone of the Universal Transverse Mercator projection on WGS 84 that holds a point.
    pub(crate) fn utm([longitude, latitude]: [f64; 2]) -> Self {
        let zone = ((longitude + 180.0).rem_euclid(360.0) / 6.0) as u16 % 60 + 1;
        Self::from_epsg(if latitude < 0.0 { 32700 } else { 32600 } + zone)
    }

    /// The system with a name such as `EPSG:3857` or `urn:ogc:def:crs:ESRI::54009`.
    pub(crate) fn named(name: &str) -> Option<Self> {
        let heights =
            name.split_once('+').and_then(|(_, it)| it.rsplit(':').next()?.trim().parse().ok());
        Some(match (registry::named(name)?, heights) {
            (Named::Code(code), None) => Self::from_epsg(code),
            (Named::Code(code), Some(heights)) => {
                Self::Keys(GeoKeys::from_epsg(code).with_heights(heights))
            }
            (Named::Wkt(text), _) => Self::Wkt(text),
        })
    }

    /// A name such as `EPSG:3857`, well-known text or a PROJ string.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        Self::from_prj(text).with_context(|| {
            format!("{} is no coordinate system; give a code such as EPSG:32736", quoted(text))
        })
    }

    /// The system in the `text` of a `.prj` file.
    pub(crate) fn from_prj(text: &str) -> Option<Self> {
        if text.contains('[') {
            let text: String = text.lines().map(str::trim).collect();
            return Node::horizontal(&text).is_some().then_some(Self::Wkt(text));
        }
        if text.contains("proj=") {
            let parameters = ProjParameters::parse(text).ok()?;
            let metres = parameters.metres_per_unit();
            let has_unit = parameters.is_geographic() || metres.is_some();
            return has_unit.then(|| Self::Wkt(definition::in_wkt(text.trim(), 1.0, metres)));
        }
        Self::named(text).or_else(|| Self::from_arcinfo(text))
    }

    /// ArcInfo's form has a keyword and a value on each line.
    fn from_arcinfo(text: &str) -> Option<Self> {
        let text = text.to_uppercase();
        let value = |key: &str| {
            let mut lines = text.lines().map(str::split_whitespace);
            lines.find_map(|mut words| words.next().filter(|word| *word == key).and(words.next()))
        };
        let number = |key| value(key).map_or(Some(0.0), |value| value.parse::<f64>().ok());
        let datum = registry::datum_code(value("DATUM").or(value("SPHEROID"))?)?;
        let code = match (value("PROJECTION")?, value("UNITS"), number("XSHIFT")?) {
            ("GEOGRAPHIC", Some("DD") | None, 0.0) => datum,
            ("UTM", Some("METERS") | None, 0.0) => {
                let (zone, shift) = (number("ZONE")?, number("YSHIFT")?);
                let is_south = zone < 0.0 || shift == 1e7;
                let (first, zones) = match (datum, is_south) {
                    _ if shift != 0.0 && (zone < 0.0 || shift != 1e7) => return None,
                    (WGS_84, false) => (32600, 1..=60),
                    (WGS_84, true) => (32700, 1..=60),
                    (4269, false) => (26900, 1..=23),
                    (4267, false) => (26700, 1..=22),
                    (4230, false) => (23000, 28..=38),
                    _ => return None,
                };
                first + Some(zone.abs() as u16).filter(|zone| zones.contains(zone))?
            }
            _ => return None,
        };
        /// Any system of heights in feet.
        const FEET: u16 = 8228;
        let keys = GeoKeys::from_epsg(code);
        Some(Self::Keys(if value("ZUNITS") == Some("FEET") {
            keys.with_heights(FEET)
        } else {
            keys
        }))
    }

    pub(crate) fn wkt(&self) -> Option<&str> {
        match self {
            Self::Unknown => None,
            Self::Keys(keys) => keys.wkt(),
            Self::Wkt(text) => Some(text),
        }
    }

    fn tree(&self) -> Option<Node<'_>> {
        Node::horizontal(self.wkt()?)
    }

    fn keys(&self) -> Option<&GeoKeys> {
        if let Self::Keys(keys) = self { Some(keys) } else { None }
    }

    /// The keys that state this system in a GeoTIFF.
    pub(crate) fn to_keys(&self) -> Option<GeoKeys> {
        self.keys().cloned().or_else(|| GeoKeys::from_wkt(self.wkt()?))
    }

    /// Whether coordinates are degrees, if that is known.
    pub(crate) fn is_geographic(&self) -> Option<bool> {
        self.keys().and_then(GeoKeys::is_geographic).or_else(|| Some(self.tree()?.is_geographic()))
    }

    /// Whether it ties the map to the globe, in a way that is known here or not.
    pub(crate) fn is_on_globe(&self) -> bool {
        self.keys().is_some_and(GeoKeys::is_on_globe)
            || self.tree().is_some_and(|tree| tree.is_on_globe())
    }

    pub(crate) fn epsg(&self) -> Option<u16> {
        self.tree().and_then(|tree| tree.epsg()).or_else(|| self.keys()?.epsg())
    }

    /// What to call it in a message.
    pub(crate) fn name(&self) -> String {
        let stated = self.tree().map(|tree| tree.name()).or_else(|| self.keys()?.citation());
        match self.epsg() {
            Some(code) => format!("EPSG:{code}"),
            None => quoted(stated.unwrap_or("unnamed")),
        }
    }

    fn stated_metres_per_unit(&self) -> Option<f64> {
        self.keys().and_then(GeoKeys::metres_per_unit).or_else(|| self.tree()?.metres_per_unit())
    }

    pub(crate) fn metres_per_unit(&self) -> Option<f64> {
        self.stated_metres_per_unit().or_else(|| self.system().ok()?.metres_per_unit())
    }

    /// The unit of its heights, if it states one. That of depths is below 0.
    pub(crate) fn metres_per_height_unit(&self) -> Result<Option<f64>> {
        let Some(heights) = self.wkt().and_then(Node::vertical) else {
            return self.keys().map_or(Ok(None), GeoKeys::metres_per_height_unit);
        };
        let metres = heights.metres_per_unit().filter(|&metres| metres > 0.0);
        let metres = metres.context("its system of heights has no unit that is known")?;
        Ok(Some(if heights.is_downward() { -metres } else { metres }))
    }

    /// For a system that is geographic.
    fn degrees_per_unit(&self) -> f64 {
        let of_keys = || self.keys().map_or(1.0, GeoKeys::degrees_per_unit);
        self.tree().map_or_else(of_keys, |tree| tree.degrees_per_unit())
    }

    /// The symbol of the unit of length.
    pub(crate) fn unit(&self) -> Option<&'static str> {
        match self.metres_per_unit()? {
            1.0 => Some("m"),
            0.3047..0.3049 => Some("ft"),
            _ => None,
        }
    }

    /// Refuses two systems that are known to differ.
    pub(super) fn check_same(&self, other: &Self) -> Result<()> {
        if let (Some(mine), Some(theirs)) = (self.epsg(), other.epsg()) {
            ensure!(mine == theirs, "one is in EPSG:{mine} and the other in EPSG:{theirs}");
        }
        if let (Some(mine), Some(theirs)) = (self.is_geographic(), other.is_geographic()) {
            ensure!(mine == theirs, "one is in degrees and the other is projected");
        }
        Ok(())
    }

    /// The system as a placement states it: by its code, if that says all.
    pub(super) fn text(&self) -> Option<String> {
        let known = self.epsg().and_then(|code| Some((code, registry::definition(code)?)));
        let Some((code, definition)) =
            known.filter(|_| self.degrees_per_unit() == 1.0 || self.is_geographic() != Some(true))
        else {
            let of_keys = || self.keys()?.text();
            let is_read = |text: &&str| self.keys().is_none() || geo::Crs::new(text).is_ok();
            return self.wkt().filter(is_read).map(String::from).or_else(of_keys);
        };
        // A file may give a code's system another unit.
        let own = ProjParameters::parse(&definition).ok().and_then(|it| it.metres_per_unit());
        Some(match self.stated_metres_per_unit().zip(own) {
            Some((stated, own)) if (stated / own - 1.0).abs() > 1e-9 => {
                definition::in_unit(&definition, stated)
            }
            _ => format!("EPSG:{code}"),
        })
    }

    /// The system that converts its coordinates.
    pub(crate) fn system(&self) -> Result<geo::Crs> {
        if !self.is_on_globe() {
            bail!("the raster names no coordinate system that puts it on the globe");
        }
        self.text()
            .and_then(|text| geo::Crs::new(&text).ok())
            .with_context(|| format!("the coordinate system, {}, is not supported", self.name()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn krovak_is_refused_with_axes_to_the_south_and_west_but_not_to_the_east_and_north() {
        let refusal = Crs::from_epsg(5513).system().unwrap_err();
        assert_eq!(refusal.to_string(), "the coordinate system, EPSG:5513, is not supported");
        // Prague is some 743 km west of the origin, and 1,043 km south.
        let [x, y] = Crs::from_epsg(5514).system().unwrap().from_degrees([14.42, 50.087]).unwrap();
        assert!((x + 743e3).hypot(y + 1043e3) < 1e3, "{x}, {y}");
    }
}
