//! From the parts of a coordinate system, however a file states them, to PROJ's words for it.

/// Of the WGS 84 ellipsoid, in metres.
pub(crate) const EQUATORIAL_RADIUS: f64 = 6_378_137.0;

/// The international foot and the US survey foot, in metres.
pub(crate) const FOOT: f64 = 0.3048;
pub(crate) const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// A name in lower case, without the spaces and punctuation in which programs differ.
pub(super) fn squeezed(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric() || *c == '+').flat_map(char::to_lowercase).collect()
}

/// A datum by its ellipsoid and, unless that is empty, its `shift` to WGS 84.
pub(crate) fn datum(radius: f64, inverse_flattening: f64, shift: &[f64]) -> String {
    let mut words = if inverse_flattening.is_normal() {
        format!("+a={radius} +rf={inverse_flattening}")
    } else {
        format!("+R={radius}")
    };
    if !shift.is_empty() {
        let shift: Vec<_> = shift.iter().map(f64::to_string).collect();
        words += &format!(" +towgs84={}", shift.join(","));
    }
    words
}

/// A way to project, as far as the ways differ in how they take their [`Parameters`].
#[derive(Clone, Copy)]
pub(crate) enum Method {
    /// PROJ's name for one that takes an origin, and perhaps a scale.
    Centred(&'static str),
    /// The same for one that takes two standard parallels too.
    Conic(&'static str),
    /// The same for one that is true along a parallel.
    Cylindrical(&'static str),
    WebMercator,
    PolarStereographic,
    /// Its false easting and northing are at its centre, or else at its natural origin.
    ObliqueMercator {
        is_from_centre: bool,
    },
}

/// Angles are in degrees, and lengths in metres.
#[derive(Clone, Copy, Default)]
pub(crate) struct Parameters {
    pub(crate) latitude: Option<f64>,
    pub(crate) longitude: Option<f64>,
    pub(crate) parallels: [Option<f64>; 2],
    pub(crate) scale: Option<f64>,
    pub(crate) false_origin: [Option<f64>; 2],
    pub(crate) azimuth: Option<f64>,
    pub(crate) grid_angle: Option<f64>,
}

impl Method {
    /// The projection in PROJ's words, without its datum and unit.
    pub(crate) fn with(self, parameters: Parameters) -> String {
        let Parameters { parallels: [first, second], .. } = parameters;
        let [latitude, longitude] =
            [parameters.latitude, parameters.longitude].map(Option::unwrap_or_default);
        let [east, north] = parameters.false_origin.map(Option::unwrap_or_default);
        let scale = parameters.scale.unwrap_or(1.0);
        let particular = match self {
            Self::Centred(name) => format!("{name} +lat_0={latitude}"),
            Self::Conic(name) => {
                let first = first.unwrap_or(latitude);
                let second = second.unwrap_or(first);
                format!("{name} +lat_0={latitude} +lat_1={first} +lat_2={second}")
            }
            Self::Cylindrical(name) => match first.filter(|&parallel| parallel != 0.0) {
                Some(parallel) => format!("{name} +lat_ts={parallel}"),
                None => format!("{name} +lat_0={latitude}"),
            },
            Self::WebMercator => "webmerc".into(),
            Self::PolarStereographic => {
                let parallel = first.unwrap_or(latitude);
                format!("stere +lat_0={} +lat_ts={parallel}", 90_f64.copysign(parallel))
            }
            Self::ObliqueMercator { is_from_centre } => {
                let azimuth = parameters.azimuth.unwrap_or_default();
                let angle = parameters.grid_angle.unwrap_or(azimuth);
                if is_from_centre && (azimuth - 90.0).abs() + (angle - 90.0).abs() < 1e-6 {
                    format!("somerc +lat_0={latitude}")
                } else {
                    format!(
                        "omerc +lat_0={latitude} +lonc={longitude} +alpha={azimuth} \
                         +gamma={angle}{}",
                        if is_from_centre { "" } else { " +no_uoff" }
                    )
                }
            }
        };
        format!("+proj={particular} +lon_0={longitude} +k={scale} +x_0={east} +y_0={north}")
    }
}

/// A `definition` with a unit of so many `metres` in place of its own.
pub(crate) fn in_unit(definition: &str, metres: f64) -> String {
    let is_unit = |word: &&str| word.starts_with("+units=") || word.starts_with("+to_meter=");
    let words: Vec<_> = definition.split(' ').filter(|word| !is_unit(word)).collect();
    format!("{} +to_meter={metres}", words.join(" "))
}

/// A `definition` inside well-known text, where GDAL keeps it in a file. Its units are so many
/// `degrees` and, if it is projected, `metres`.
pub(crate) fn in_wkt(definition: &str, degrees: f64, metres: Option<f64>) -> String {
    let base = format!(
        "GEOGCS[\"unknown\",DATUM[\"unknown\",SPHEROID[\"WGS 84\",6378137,298.257223563]],\
         PRIMEM[\"Greenwich\",0],UNIT[\"unknown\",{}]",
        degrees.to_radians()
    );
    let words = format!("EXTENSION[\"PROJ4\",\"{definition}\"]");
    match metres {
        None => format!("{base},{words}]"),
        Some(metres) => format!(
            "PROJCS[\"unknown\",{base}],PROJECTION[\"custom_proj4\"],UNIT[\"unknown\",{metres}],{words}]"
        ),
    }
}
