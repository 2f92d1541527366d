//! A coordinate system in well-known text: Esri's, and both versions of the OGC's.

use super::{
    definition::{self, Method, Parameters, squeezed},
    registry,
};

/// Real systems nest about seven deep.
const MOST_DEPTH: usize = 16;

const GEOGRAPHIC: &[&str] = &["GEOGCS", "GEOGCRS", "GEODCRS", "GEOGRAPHICCRS", "GEODETICCRS"];
const PROJECTED: &[&str] = &["PROJCS", "PROJCRS", "PROJECTEDCRS"];
const LOCAL: &[&str] = &["LOCAL_CS", "ENGCRS", "ENGINEERINGCRS"];
const VERTICAL: &[&str] = &["VERTCS", "VERT_CS", "VERTCRS", "VERTICALCRS"];
const UNITS: &[&str] = &["UNIT", "LENGTHUNIT", "ANGLEUNIT"];

/// `KEYWORD[value, ..., CHILD[...], ...]`.
pub(crate) struct Node<'a> {
    keyword: &'a str,
    values: Vec<&'a str>,
    children: Vec<Self>,
}

impl<'a> Node<'a> {
    /// The horizontal system in `text`, which may go on to one of heights.
    pub(crate) fn horizontal(text: &'a str) -> Option<Self> {
        let (keyword, mut rest) = text.split_once(['[', '('])?;
        Self::parse(keyword, &mut rest, 0)?.into_horizontal()
    }

    /// The system of heights in `text`.
    pub(crate) fn vertical(text: &'a str) -> Option<Self> {
        let start = VERTICAL.iter().find_map(|keyword| text.find(&format!("{keyword}[")))?;
        let (keyword, mut rest) = text[start..].split_once('[')?;
        Self::parse(keyword, &mut rest, 0)
    }

    /// Takes from `rest` all that follows a node's opening bracket.
    fn parse(keyword: &'a str, rest: &mut &'a str, depth: usize) -> Option<Self> {
        if depth > MOST_DEPTH {
            return None;
        }
        let mut node = Self { keyword: keyword.trim(), values: Vec::new(), children: Vec::new() };
        loop {
            let (word, tail) = rest.split_at(rest.find(['"', ',', '[', '(', ']', ')'])?);
            *rest = &tail[1..];
            match tail.as_bytes()[0] {
                b'"' => {
                    let quoted;
                    (quoted, *rest) = rest.split_once('"')?;
                    node.values.push(quoted);
                }
                b'[' | b'(' => node.children.push(Self::parse(word, rest, depth + 1)?),
                mark => {
                    node.values.extend(Some(word.trim()).filter(|word| !word.is_empty()));
                    if mark != b',' {
                        return Some(node);
                    }
                }
            }
        }
    }

    fn into_horizontal(self) -> Option<Self> {
        if [GEOGRAPHIC, PROJECTED, LOCAL].iter().any(|keywords| self.is(keywords)) {
            return Some(self);
        }
        // The second version states the datum's shift beside the system.
        let (shifts, others): (Vec<_>, _) =
            self.children.into_iter().partition(|child| child.is(&["ABRIDGEDTRANSFORMATION"]));
        let mut horizontal = others.into_iter().find_map(Self::into_horizontal)?;
        horizontal.children.extend(shifts);
        Some(horizontal)
    }

    fn is(&self, keywords: &[&str]) -> bool {
        keywords.iter().any(|keyword| self.keyword.eq_ignore_ascii_case(keyword))
    }

    fn child(&self, keywords: &[&str]) -> Option<&Self> {
        self.children.iter().find(|child| child.is(keywords))
    }

    fn descendant(&self, keywords: &[&str]) -> Option<&Self> {
        self.child(keywords)
            .or_else(|| self.children.iter().find_map(|child| child.descendant(keywords)))
    }

    pub(crate) fn name(&self) -> &'a str {
        self.values.first().copied().unwrap_or_default()
    }

    fn number(&self, index: usize) -> Option<f64> {
        self.values.get(index)?.parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// The size of its unit, in metres or radians.
    fn unit(&self) -> Option<f64> {
        self.child(UNITS).or_else(|| self.child(&["AXIS"])?.child(UNITS))?.number(1)
    }

    pub(crate) fn is_geographic(&self) -> bool {
        self.is(GEOGRAPHIC)
    }

    pub(crate) fn is_on_globe(&self) -> bool {
        !self.is(LOCAL)
    }

    pub(crate) fn epsg(&self) -> Option<u16> {
        let authority = self.child(&["AUTHORITY", "ID"]).filter(|node| node.name() == "EPSG")?;
        authority.values.get(1)?.parse().ok()
    }

    pub(crate) fn metres_per_unit(&self) -> Option<f64> {
        self.unit().filter(|_| !self.is_geographic())
    }

    /// Whether an axis points in this `direction`, such as "east".
    fn points(&self, direction: &str) -> bool {
        let mut axes = self.children.iter().filter(|child| child.is(&["AXIS"]));
        axes.any(|axis| axis.values.get(1).is_some_and(|it| it.eq_ignore_ascii_case(direction)))
    }

    /// For a system of heights: whether they are depths.
    pub(crate) fn is_downward(&self) -> bool {
        self.points("down") || self.parameter(&["direction"], |_| 1.0) == Some(-1.0)
    }

    pub(crate) fn degrees_per_unit(&self) -> f64 {
        let degrees = self.child(GEOGRAPHIC).unwrap_or(self).unit().map_or(1.0, f64::to_degrees);
        if (degrees - 1.0).abs() < 1e-6 { 1.0 } else { degrees }
    }

    /// The system in PROJ's words, from its parts.
    pub(crate) fn definition(&self) -> Option<String> {
        if let Some(words) = self.child(&["EXTENSION"]).filter(|node| node.name() == "PROJ4") {
            return words.values.get(1).map(|&words| words.into());
        }
        let meridian = self
            .descendant(&["PRIMEM"])
            .and_then(|node| Some(node.number(1)? * node.unit().map_or(1.0, f64::to_degrees)));
        let datum = format!("{} +pm={}", self.datum()?, meridian.unwrap_or(0.0));
        if self.is_geographic() {
            return Some(format!("+proj=longlat {datum}"));
        }
        let unit = self.unit()?;
        let conversion = self.child(&["CONVERSION"]).unwrap_or(self);
        let name = squeezed(conversion.child(&["PROJECTION", "METHOD"])?.name());
        let degrees = if self.is(&["PROJCS"]) { self.degrees_per_unit() } else { 1.0 };
        let mut parameters = conversion.parameters(unit, degrees);
        // Older programs state Web Mercator as Mercator on the ellipsoid, but for its name.
        let is_web = ["pseudomercator", "webmercator", "googlemaps", "popularvisualisation"]
            .iter()
            .any(|web| squeezed(self.name()).contains(web));
        let method = match name.as_str() {
            _ if is_web => Method::WebMercator,
            "behrmann" => {
                parameters.parallels[0] = Some(30.0);
                Method::Cylindrical("cea")
            }
            // Esri turns Krovak's axes to east and north with parameters of its own.
            "krovak"
                if !self.points("east")
                    && conversion.parameter(&["xscale"], |_| 1.0) != Some(-1.0) =>
            {
                return None;
            }
            name if self.points("west") && !name.ends_with("southorientated") => return None,
            name => method(name)?,
        };
        Some(format!("{} {datum} +to_meter={unit}", method.with(parameters)))
    }

    fn datum(&self) -> Option<String> {
        let datum = self.descendant(&["DATUM", "ENSEMBLE"])?;
        let shift: Vec<f64> = match self.child(&["ABRIDGEDTRANSFORMATION"]) {
            Some(transformation) => transformation.shift()?,
            None => (0..7).map_while(|at| datum.child(&["TOWGS84"])?.number(at)).collect(),
        };
        let code = self.child(&["GEOGCS", "BASEGEOGCRS"]).and_then(Self::epsg);
        let known = code.or_else(|| registry::datum_code(datum.name())).and_then(registry::datum);
        if shift.is_empty() && known.is_some() {
            return known;
        }
        let ellipsoid = datum.child(&["SPHEROID", "ELLIPSOID"])?;
        let radius = ellipsoid.number(1)? * ellipsoid.unit().unwrap_or(1.0);
        Some(definition::datum(radius, ellipsoid.number(2)?, &shift))
    }

    /// A transformation's numbers, as `TOWGS84` has them. There are none if it is by a grid.
    fn shift(&self) -> Option<Vec<f64>> {
        let is_frame = squeezed(self.child(&["METHOD"])?.name()).starts_with("coordinateframe");
        let number = |name: String| self.parameter(&[&name], |_| 1.0);
        let along = |kind| ["x", "y", "z"].map(|axis| number(format!("{axis}axis{kind}")));
        let rotation = along("rotation").map(|it| it.map(|it| if is_frame { -it } else { it }));
        let scale = number("scaledifference".into()).map(|ratio| (ratio - 1.0) * 1e6);
        Some(along("translation").into_iter().chain(rotation).chain([scale]).flatten().collect())
    }

    /// The parameter whose name starts with one of `names`, times the `factor` for its own unit.
    fn parameter(&self, names: &[&str], factor: impl Fn(Option<f64>) -> f64) -> Option<f64> {
        let is_wanted = |node: &&Self| {
            let name = squeezed(node.name());
            node.is(&["PARAMETER"]) && names.iter().any(|wanted| name.starts_with(wanted))
        };
        let node = self.children.iter().find(is_wanted)?;
        Some(node.number(1)? * factor(node.unit()))
    }

    /// Those with no unit of their own are in units of so many `metres` or `degrees`.
    fn parameters(&self, metres: f64, degrees: f64) -> Parameters {
        let angle =
            |names: &[&str]| self.parameter(names, |unit| unit.map_or(degrees, f64::to_degrees));
        let length = |names: &[&str]| self.parameter(names, |unit| unit.unwrap_or(metres));
        Parameters {
            latitude: angle(&[
                "latitudeoforigin",
                "latitudeofcenter",
                "latitudeofnatural",
                "latitudeoffalse",
                "latitudeofprojection",
            ]),
            longitude: angle(&["centralmeridian", "longitudeof"]),
            parallels: [
                angle(&["standardparallel1", "latitudeof1st", "latitudeofstandard"]),
                angle(&["standardparallel2", "latitudeof2nd"]),
            ],
            scale: self.parameter(&["scalefactor"], |_| 1.0),
            false_origin: [
                length(&["falseeasting", "eastingat"]),
                length(&["falsenorthing", "northingat"]),
            ],
            azimuth: angle(&["azimuth"]),
            grid_angle: angle(&["rectifiedgridangle", "xyplanerotation", "anglefromrectified"]),
        }
    }
}

fn method(name: &str) -> Option<Method> {
    use Method::*;
    Some(match name {
        "transversemercator" | "gausskruger" => Centred("tmerc"),
        "transversemercatorsouthorientated" => Centred("tmerc +axis=wsu"),
        "lambertconformalconic"
        | "lambertconformalconic1sp"
        | "lambertconformalconic2sp"
        | "lambertconicconformal1sp"
        | "lambertconicconformal2sp" => Conic("lcc"),
        "albers" | "albersconicequalarea" | "albersequalarea" => Conic("aea"),
        "equidistantconic" => Conic("eqdc"),
        "mercator" | "mercator1sp" | "mercator2sp" | "mercatorvarianta" | "mercatorvariantb" => {
            Cylindrical("merc")
        }
        "mercatorauxiliarysphere" | "popularvisualisationpseudomercator" => WebMercator,
        "cylindricalequalarea" | "lambertcylindricalequalarea" => Cylindrical("cea"),
        "platecarree" | "equirectangular" | "equidistantcylindrical" => Cylindrical("eqc"),
        "lambertazimuthalequalarea" => Centred("laea"),
        "azimuthalequidistant" => Centred("aeqd"),
        "stereographic" => Centred("stere"),
        "obliquestereographic" | "doublestereographic" => Centred("sterea"),
        "polarstereographic"
        | "polarstereographicvarianta"
        | "polarstereographicvariantb"
        | "stereographicnorthpole"
        | "stereographicsouthpole" => PolarStereographic,
        "hotineobliquemercator"
        | "hotineobliquemercatorvarianta"
        | "hotineobliquemercatorazimuthnaturalorigin"
        | "rectifiedskeworthomorphicnaturalorigin" => ObliqueMercator { is_from_centre: false },
        "hotineobliquemercatorazimuthcenter"
        | "hotineobliquemercatorvariantb"
        | "rectifiedskeworthomorphiccenter" => ObliqueMercator { is_from_centre: true },
        "krovak" | "krovaknorthorientated" => Centred("krovak"),
        "cassini" | "cassinisoldner" => Centred("cass"),
        "polyconic" | "americanpolyconic" => Centred("poly"),
        "sinusoidal" => Centred("sinu"),
        "mollweide" => Centred("moll"),
        "robinson" => Centred("robin"),
        "equalearth" => Centred("eqearth"),
        "millercylindrical" => Centred("mill"),
        _ => return None,
    })
}
