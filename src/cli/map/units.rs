//! Units, as files and flags spell them.

use anyhow::{Context, Result, bail};

use crate::formats::quoted;

const FOOT: f64 = 0.3048;
const MILE: f64 = 1609.344;

/// Words for having no unit, in lower case and run together.
const NO_UNIT: &str =
    "none 1 na unitless dimensionless unknown unspecified class classes index cost costs";

/// A unit such as `min/km`, `minutes per km` or `min km-1`, with each side's words run together.
struct Ratio {
    top: String,
    per: Option<String>,
}

impl Ratio {
    fn new(text: &str) -> Self {
        let text = text.to_lowercase().replace("n/a", "na").replace('/', " per ");
        let text =
            text.replace('⁻', "-").replace('¹', "1").replace('²', "2").replace(['^', '*'], "");
        let mut words: Vec<_> =
            text.split([' ', '_', '.', '(', ')']).filter(|it| !it.is_empty()).collect();
        let mut per =
            words.iter().position(|word| ["per", "par", "pro"].contains(word)).map(|at| {
                let below = words.split_off(at);
                below[1..].concat()
            });
        if let Some((base, power @ ("1" | "2"))) = words.last().and_then(|it| it.rsplit_once('-')) {
            per = Some(if power == "2" { format!("{base}2") } else { base.into() });
            words.pop();
        }
        Self { top: words.concat().replace('-', ""), per: per.map(|per| per.replace('-', "")) }
    }

    fn alone(&self) -> Option<&str> {
        self.per.is_none().then_some(&self.top)
    }
}

/// The value beside the first of the spaced lists that has `word`.
fn look_up<T: Copy>(word: &str, table: &[(&str, T)]) -> Option<T> {
    let has = |words: &str| words.split(' ').any(|known| known == word);
    table.iter().find(|(words, _)| has(words)).map(|&(_, value)| value)
}

fn metres(word: &str) -> Option<f64> {
    let table = [
        ("m metre metres meter meters mètre mètres metro metros", 1.0),
        ("km kms kilometre kilometres kilometer kilometers", 1000.0),
        ("dm decimetre decimetres decimeter decimeters", 0.1),
        ("cm centimetre centimetres centimeter centimeters", 0.01),
        ("mm millimetre millimetres millimeter millimeters", 0.001),
        ("ft foot feet internationalfoot internationalfeet intlft", FOOT),
        ("usft ftus usfoot usfeet footus feetus surveyfoot surveyfeet", 1200.0 / 3937.0),
        ("ussurveyfoot ussurveyfeet ussurveyft", 1200.0 / 3937.0),
        ("yd yard yards", 3.0 * FOOT),
        ("mi mile miles", MILE),
    ];
    look_up(word, &table)
}

fn seconds(word: &str) -> Option<f64> {
    let table = [
        ("s sec secs second seconds seconde secondes sekunden segundos", 1.0),
        ("min mins mn minute minutes minuten minutos", 60.0),
        ("h hr hrs hour hours heure heures stunden horas", 3600.0),
        ("day days", 86_400.0),
        ("msec millis millisecond milliseconds", 0.001),
    ];
    look_up(word, &table)
}

fn square_metres(word: &str) -> Option<f64> {
    let side = (word.strip_prefix("square").or(word.strip_prefix("sq")))
        .or(word.strip_suffix('2').or(word.strip_suffix("sq")).or(word.strip_suffix("squared")));
    let named = || look_up(word, &[("ha hectare hectares", 1e4), ("acre acres", 4_046.856_422_4)]);
    side.and_then(metres).map(|side| side * side).or_else(named)
}

fn is_cell(word: &str) -> bool {
    ["cell", "cells", "pixel", "pixels", "px"].iter().any(|cell| word.ends_with(cell))
}

/// The unit of one kind of number.
pub(in crate::cli) trait Unit: Sized {
    /// Some that are understood, for messages.
    const EXAMPLES: &str;

    fn parse(text: &str) -> Option<Self>;

    /// The unit that the user has `given` by the `flag`, or else the one that the file `states`.
    fn of(given: Option<&str>, states: Option<&str>, flag: &str) -> Result<Option<Self>> {
        let Some(text) = given.or(states).filter(|text| !is_no_unit(text)) else { return Ok(None) };
        Self::parse(text).map(Some).with_context(|| {
            let (text, examples) = (quoted(text), Self::EXAMPLES);
            format!(
                "the unit {text} is not understood; {flag} takes {examples} and the like, or none"
            )
        })
    }

    /// The same for a column. What stands in brackets in its `heading`, or around "per", must be a
    /// unit, and any other words may be one.
    fn of_column(given: Option<&str>, heading: &str, flag: &str) -> Result<Option<Self>> {
        let bracketed = heading.split(['(', ')', '[', ']']).nth(1);
        if given.is_some() || bracketed.is_some() {
            return Self::of(given, bracketed, flag);
        }
        let words = words(heading);
        let has_ratio = words.iter().any(|word| word == "per");
        let spans = (1..=words.len().min(5)).rev().flat_map(|length| words.windows(length));
        let mut spans = spans.filter(|span| !has_ratio || span.iter().any(|word| word == "per"));
        // A single letter is a unit only at the end.
        let is_doubtful = |span: &[String]| span.concat().len() == 1 && span.last() != words.last();
        match spans.find_map(|span| Self::parse(&span.join(" ")).filter(|_| !is_doubtful(span))) {
            None if has_ratio => {
                bail!("the unit in {} is not understood; give {flag}", quoted(heading))
            }
            unit => Ok(unit),
        }
    }
}

/// Whether a column's `heading` says that its numbers are for each unit of area.
pub(in crate::cli) fn names_density(heading: &str) -> bool {
    let words = words(&heading.replace(['(', ')', '[', ']'], " ").replace('²', "2"));
    let is_area = |span: &[String]| square_metres(&span.concat()).is_some();
    words.iter().any(|word| word.contains("dens"))
        || words.windows(1).chain(words.windows(2)).any(is_area)
}

/// Whether a unit is of one thing for each of another.
pub(super) fn is_ratio(text: &str) -> bool {
    Ratio::new(text).per.is_some()
}

pub(super) fn is_no_unit(text: &str) -> bool {
    Ratio::new(text)
        .alone()
        .is_some_and(|word| word.is_empty() || NO_UNIT.split(' ').any(|it| it == word))
}

/// A heading's words, which marks or capitals set apart.
fn words(heading: &str) -> Vec<String> {
    let mut spaced = String::new();
    for (letter, next) in heading.chars().zip(heading.chars().skip(1).chain([' '])) {
        spaced.push(letter);
        if letter.is_lowercase() && next.is_uppercase() {
            spaced.push(' ');
        }
    }
    let spaced =
        spaced.to_lowercase().replace('/', " per ").replace('%', " % ").replace('°', " ° ");
    spaced.split([' ', '_', '.', ',', ':']).filter(|it| !it.is_empty()).map(Into::into).collect()
}

/// So many metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) struct Height(pub(in crate::cli) f64);

impl Unit for Height {
    const EXAMPLES: &str = "m, ft, us-ft";

    fn parse(text: &str) -> Option<Self> {
        let ratio = Ratio::new(text);
        let word = ratio.alone()?;
        let mut datums = ["above", "amsl", "asl", "msl", "navd", "ngvd"].into_iter();
        metres(&word[..datums.find_map(|datum| word.find(datum)).unwrap_or(word.len())]).map(Self)
    }
}

/// So many km/h.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) struct Speed(pub(in crate::cli) f64);

impl Unit for Speed {
    const EXAMPLES: &str = "km/h, mph, m/s";

    fn parse(text: &str) -> Option<Self> {
        let Ratio { top, per } = Ratio::new(text);
        let named = [
            ("kmh kph kmph kmhr", 1.0),
            ("mph mih", MILE / 1000.0),
            ("mps ms msec", 3.6),
            ("fps fts ftsec", 3.6 * FOOT),
            ("mmin mpm", 0.06),
            ("kn kt kts knot knots", 1.852),
        ];
        match per {
            Some(per) => Some(Self(metres(&top)? * 3600.0 / seconds(&per)? / 1000.0)),
            None => look_up(&top, &named).map(Self),
        }
    }
}

/// What distances and delays are in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) enum Distance {
    Seconds(f64),
    Metres(f64),
}

impl Distance {
    pub(in crate::cli) const MINUTES: Self = Self::Seconds(60.0);

    pub(in crate::cli) fn symbol(self) -> Option<&'static str> {
        match self {
            Self::Seconds(1.0) => Some("s"),
            Self::Seconds(60.0) => Some("min"),
            Self::Seconds(3600.0) => Some("h"),
            Self::Metres(1.0) => Some("m"),
            Self::Metres(0.3047..0.3049) => Some("ft"),
            _ => None,
        }
    }

    /// How many of the `other` it is.
    pub(in crate::cli) fn size_in(self, other: Self) -> Option<f64> {
        match (self, other) {
            (Self::Seconds(a), Self::Seconds(b)) | (Self::Metres(a), Self::Metres(b)) => {
                Some(a / b)
            }
            _ => None,
        }
    }
}

impl Unit for Distance {
    const EXAMPLES: &str = "s, min, h, m";

    fn parse(text: &str) -> Option<Self> {
        let ratio = Ratio::new(text);
        let word = ratio.alone().map(|word| if word == "ms" { "msec" } else { word })?;
        seconds(word).map(Self::Seconds).or(metres(word).map(Self::Metres))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) enum Gradient {
    /// Rise over length, times this.
    Ratio(f64),
    Degrees,
}

impl Gradient {
    pub(in crate::cli) fn rise_over_length(self, value: f64) -> f64 {
        match self {
            Self::Ratio(times) => value / times,
            // A wall is as steep as can be said.
            Self::Degrees => value.clamp(-89.9999, 89.9999).to_radians().tan(),
        }
    }
}

impl Unit for Gradient {
    const EXAMPLES: &str = "ratio, percent, degrees";

    fn parse(text: &str) -> Option<Self> {
        let Ratio { top, per } = Ratio::new(text);
        let named = [
            ("ratio fraction tan tangent", Self::Ratio(1.0)),
            ("% percent percentage pct pc perc prozent", Self::Ratio(100.0)),
            ("‰ permille", Self::Ratio(1000.0)),
            ("° deg degs degree degrees degrés grados", Self::Degrees),
        ];
        match (&*top, per.as_deref()) {
            (word, None) => look_up(word, &named),
            ("", Some(per)) => look_up(&format!("per{per}"), &named),
            ("rise", Some("run" | "length")) => Some(Self::Ratio(1.0)),
            (rise, Some(run)) => Some(Self::Ratio(metres(run)? / metres(rise)?)),
        }
    }
}

/// The unit of a raster of costs. `time` is that of the distances, if they are times.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) enum Friction {
    PerLength { time: Option<Distance>, metres: f64 },
    PerCell { time: Option<Distance> },
    Speed(Speed),
}

impl Friction {
    pub(in crate::cli) fn time(self) -> Option<Distance> {
        match self {
            Self::PerLength { time, .. } | Self::PerCell { time } => time,
            Self::Speed(_) => Some(Distance::MINUTES),
        }
    }
}

impl Unit for Friction {
    const EXAMPLES: &str = "min/m, h/km, min/cell, km/h";

    fn parse(text: &str) -> Option<Self> {
        if let Some(speed) = Speed::parse(text) {
            return Some(Self::Speed(speed));
        }
        let Ratio { top, per } = Ratio::new(text);
        let (time, per) = (seconds(&top).map(Distance::Seconds), per?);
        match is_cell(&per) {
            true => Some(Self::PerCell { time }),
            false => Some(Self::PerLength { time, metres: metres(&per)? }),
        }
    }
}

/// The unit of a raster of weights.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::cli) enum Weight {
    PerCell,
    /// For each area of so many square metres.
    Density(f64),
}

impl Unit for Weight {
    const EXAMPLES: &str = "people/km2, people/ha, people/cell";

    fn parse(text: &str) -> Option<Self> {
        const NO_COUNTS: [&str; 9] =
            ["dens", "thousand", "million", "000", "log", "%", "percent", "km", "hectare"];
        let Ratio { top, per } = Ratio::new(text);
        if let Some(area) = top.strip_prefix("pp").filter(|area| !["p", "l"].contains(area)) {
            return square_metres(if area == "h" { "ha" } else { area }).map(Self::Density);
        }
        let is_count = |doubts: &[&str]| !doubts.iter().any(|doubt| top.contains(doubt));
        match per {
            Some(per) if !is_cell(&per) => {
                square_metres(&per).map(Self::Density).filter(|_| is_count(&NO_COUNTS[1..]))
            }
            Some(_) => is_count(&NO_COUNTS[1..]).then_some(Self::PerCell),
            None => is_count(&NO_COUNTS).then_some(Self::PerCell),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_column<U: Unit>(heading: &str) -> Option<U> {
        U::of_column(None, heading, "--unit").unwrap()
    }

    #[test]
    fn a_heading_gives_its_unit_in_any_spelling() {
        for heading in
            ["speed_mph", "Speed (MPH)", "speedMph", "mph", "speed [mi/h]", "miles per hour"]
        {
            assert!((in_column::<Speed>(heading).unwrap().0 - 1.609344).abs() < 1e-12, "{heading}");
        }
        for heading in ["speed_m_s", "speed m/s", "Speed (m s-1)", "speed_mps", "speed_m_per_s"] {
            assert_eq!(in_column(heading), Some(Speed(3.6)), "{heading}");
        }
        for heading in ["delay_s", "seconds_to_turn_out", "Turnout (sec.)", "delaySecs"] {
            assert_eq!(in_column(heading), Some(Distance::Seconds(1.0)), "{heading}");
        }
        for heading in ["slope %", "gradient_pct", "Slope (per cent)", "gradient(%)"] {
            assert_eq!(in_column(heading), Some(Gradient::Ratio(100.0)), "{heading}");
        }
        assert_eq!(in_column("slope°"), Some(Gradient::Degrees));
        assert_eq!(in_column("speed_km_h"), Some(Speed(1.0)));
    }

    #[test]
    fn other_words_are_no_unit_unless_they_stand_as_one() {
        assert_eq!(in_column::<Speed>("speed_dry"), None);
        assert_eq!(in_column::<Distance>("h_crew_delay"), None);
        for heading in ["speed (leagues)", "speed_m_per_fortnight", "pace min/km"] {
            assert!(Speed::of_column(None, heading, "--unit").is_err(), "{heading}");
        }
    }

    #[test]
    fn a_band_gives_its_unit_in_any_spelling() {
        let time = Some(Distance::MINUTES);
        for text in ["min/km", "minutes per kilometre", "min km-1", "min.km^-1", "Minutes_per_km"] {
            assert_eq!(
                Friction::parse(text),
                Some(Friction::PerLength { time, metres: 1e3 }),
                "{text}"
            );
        }
        for text in ["people/km2", "persons per square kilometre", "km-2", "pop/sq. km", "1/km²"] {
            assert_eq!(Weight::parse(text), Some(Weight::Density(1e6)), "{text}");
        }
        for text in ["US survey foot", "ftUS", "us-ft", "Foot_US"] {
            assert_eq!(Height::parse(text), Some(Height(1200.0 / 3937.0)), "{text}");
        }
        assert_eq!(Height::parse("metres above sea level"), Some(Height(1.0)));
        assert_eq!(Weight::parse("people per 100m pixel"), Some(Weight::PerCell));
        assert_eq!((Friction::parse("minutes"), Weight::parse("density")), (None, None));
    }
}
