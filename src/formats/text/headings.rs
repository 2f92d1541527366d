//! Finds the coordinates among a table's headings.

use anyhow::{Result, ensure};

use super::table::Row;
use crate::formats::{
    Notes,
    options::{ReadOptions, Separator},
    quoted,
};

/// How far down a header is looked for.
pub(crate) const TOP_LINES: usize = 50;

/// Words that may stand before or after a coordinate's name.
const AFFIXES: &[&str] = &[
    "dd",
    "dec",
    "decimal",
    "decimale",
    "dezimal",
    "deg",
    "degree",
    "degrees",
    "grad",
    "grados",
    "wgs",
    "wgs84",
    "84",
    "epsg",
    "4326",
    "etrs89",
    "nad83",
    "gps",
    "geo",
    "coord",
    "coords",
    "coordinate",
    "coordinates",
    "coordenada",
    "coordonnee",
    "coordinata",
    "koord",
    "koordinate",
    "utm",
    "m",
    "pos",
    "position",
    "geographische",
    "geografische",
    "geograficzna",
    "zemepisna",
    "geografica",
];

/// What a table's two coordinates are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Axes {
    /// Column and row.
    Cells,
    /// x and y.
    Map,
    /// Longitude and latitude.
    Degrees,
}

type Spellings = [&'static [&'static str]; 2];

impl Axes {
    pub(crate) const ON_THE_GLOBE: [Self; 3] = [Self::Degrees, Self::Map, Self::Cells];

    /// The headings of the axis that runs across and of the one that runs up or down, as
    /// [`simplified`], best first.
    fn in_english(self) -> Spellings {
        match self {
            Self::Cells => [&["col", "column", "c", "j"], &["row", "r", "i"]],
            Self::Map => [
                &["x", "easting", "xcoord", "xcoordinate", "pointx", "east"],
                &["y", "northing", "ycoord", "ycoordinate", "pointy", "north"],
            ],
            Self::Degrees => [&["longitude", "lon", "lng", "long"], &["latitude", "lat"]],
        }
    }

    /// The same, as [`words`], for the main languages of Europe.
    #[rustfmt::skip]
    fn in_other_languages(self) -> Spellings {
        match self {
            Self::Cells => [&[], &[]],
            Self::Map => [
                &["rechtswert", "ostwert", "este", "est", "leste", "oost", "ost"],
                &["hochwert", "nordwert", "norte", "nord", "noord"],
            ],
            Self::Degrees => [
                &[
                    "longitud", "longitudine", "longitudinea", "langengrad", "laengengrad", "lange",
                    "laenge", "lengtegraad", "lengte", "lengdegrad", "lengde", "laengdegrad",
                    "dlugosc", "delka", "dlzka", "pituusaste", "hosszusag", "boylam", "долгота",
                    "довгота", "μηκος", "londd", "longdd", "ddlon", "ddlong", "lonwgs84",
                ],
                &[
                    "latitud", "latitudine", "latitudinea", "breitengrad", "breite", "breedtegraad",
                    "breedte", "breddegrad", "bredde", "szerokosc", "sirka", "leveysaste",
                    "szelesseg", "enlem", "широта", "πλατος", "latdd", "ddlat", "latwgs84",
                ],
            ],
        }
    }

    fn find_in_english(self, headings: &[String]) -> Option<[usize; 2]> {
        let simple: Vec<_> = headings.iter().map(|heading| simplified(heading)).collect();
        let [across, down] = self.in_english().map(|names| {
            let exact = names.iter().find_map(|name| simple.iter().position(|it| it == name));
            // Such as stop_lat and decimalLatitude.
            let ends = |it: &String| names.iter().any(|name| it.ends_with(name));
            exact.or_else(|| only(&simple, ends).filter(|_| self == Self::Degrees))
        });
        Some([across?, down?]).filter(|[across, down]| across != down)
    }

    fn find_in_any_language(self, headings: &[String]) -> Option<[usize; 2]> {
        let without_affixes = |heading: &String| -> Vec<_> {
            words(heading).into_iter().filter(|word| !AFFIXES.contains(&word.as_str())).collect()
        };
        let cores: Vec<_> = headings.iter().map(without_affixes).collect();
        let [across, down] = [0, 1].map(|axis| {
            let is_name = |word: &String| {
                [self.in_english(), self.in_other_languages()]
                    .iter()
                    .any(|spellings| spellings[axis].contains(&word.as_str()))
            };
            let among_others = || only(&cores, |core| core.iter().any(is_name));
            only(&cores, |core| matches!(&core[..], [word] if is_name(word)))
                .or_else(|| among_others().filter(|_| self == Self::Degrees))
        });
        Some([across?, down?]).filter(|[across, down]| across != down && self != Self::Cells)
    }
}

/// The index of the one item that passes the `test`, if there is just one.
pub(crate) fn only<T>(items: &[T], test: impl Fn(&T) -> bool) -> Option<usize> {
    let mut passed = (0..items.len()).filter(|&index| test(&items[index]));
    passed.next().filter(|_| passed.next().is_none())
}

/// A table's headings, and which of its columns are its coordinates.
pub(crate) struct Headings {
    pub(crate) all: Vec<String>,
    pub(crate) axes: Axes,
    /// Across, and then up or down.
    pub(crate) coordinates: [usize; 2],
}

impl Headings {
    /// Finds the most preferred coordinates among `all` the headings. English comes first, since
    /// a word such as "Breite" may as well be a width.
    pub(crate) fn find(all: &[String], preference: [Axes; 3]) -> Option<Self> {
        [Axes::find_in_english, Axes::find_in_any_language].into_iter().find_map(|find| {
            preference.into_iter().find_map(|axes| {
                find(axes, all).map(|coordinates| Self { all: all.to_vec(), axes, coordinates })
            })
        })
    }

    /// Refuses a coordinate whose heading is there twice. The `flag` names columns.
    pub(crate) fn check_distinct(&self, flag: &str) -> Result<()> {
        for heading in self.coordinates.map(|column| &self.all[column]) {
            ensure!(
                only(&self.all, |other| simplified(other) == simplified(heading)).is_some(),
                "two columns are called {}; name them with {flag}",
                quoted(heading)
            );
        }
        Ok(())
    }

    /// The header of a `text` that may be a table of places or a grid, if it names coordinates.
    pub(crate) fn at_top_of(text: &str, options: &ReadOptions) -> Option<Self> {
        let lines = text.lines().take(TOP_LINES);
        let top: Vec<_> = lines.map(|line| &line[..line.floor_char_boundary(2000)]).collect();
        let top = top.join("\n");
        let separator = options.separator.or_else(|| find_separator(&top))?;
        let rows = separator.rows(&top, &mut Notes::default()).ok()?;
        let all = of_row(&rows[find_header(&rows, separator)?], separator);
        // A grid's columns may be lettered.
        let is_lettered = all.iter().filter(|heading| heading.len() == 1).count() > 6;
        Self::find(&all, Axes::ON_THE_GLOBE).filter(|_| !is_lettered)
    }
}

/// The separator under which `text` has a header that names coordinates, with numbers below it.
pub(crate) fn find_separator(text: &str) -> Option<Separator> {
    let top = top_rows(text);
    Separator::found_in(&top).find(|&separator| {
        let Ok(rows) = separator.rows(&top, &mut Notes::default()) else { return false };
        find_header(&rows, separator).is_some_and(|header| {
            let is_data = |row: &Row| row.numbers() > 1 || (row.len() > 1 && row.has_coordinates());
            rows[header..].iter().any(is_data)
        })
    })
}

/// The first lines of `text`, and a few more if that closes a quote.
pub(crate) fn top_rows(text: &str) -> String {
    let mut is_open = false;
    let lines = text.lines().take(2 * TOP_LINES).enumerate().take_while(|(index, line)| {
        let is_wanted = *index < TOP_LINES || is_open;
        is_open ^= line.matches('"').count() % 2 == 1;
        is_wanted
    });
    lines.map(|(_, line)| line).collect::<Vec<_>>().join("\n")
}

/// Which of the first `rows` is a header that names coordinates.
pub(crate) fn find_header(rows: &[Row], separator: Separator) -> Option<usize> {
    let is_wordy =
        |row: &&Row| row.numbers() < 2 || 2 * row.numbers() < row.filled.len() || row.is_comment();
    let top = || rows.iter().take(TOP_LINES).take_while(is_wordy);
    [Axes::find_in_english, Axes::find_in_any_language].into_iter().find_map(|find| {
        top()
            .map(|row| of_row(row, separator))
            .position(|all| Axes::ON_THE_GLOBE.into_iter().any(|axes| find(axes, &all).is_some()))
    })
}

/// The headings in a header. In spaced text it may start with the mark of a comment.
pub(crate) fn of_row(row: &Row, separator: Separator) -> Vec<String> {
    let mark = usize::from(separator == Separator::Space && row.get(0) == "#");
    (mark..row.filled.end).map(|column| row.get(column).to_owned()).collect()
}

fn without_unit(heading: &str) -> &str {
    heading.split(['(', '[']).next().unwrap_or_default()
}

/// A heading in lower case, without punctuation or a unit in brackets.
pub(crate) fn simplified(heading: &str) -> String {
    let name = without_unit(heading).chars();
    name.filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The words of a heading such as `stop_lat` or `LatDeg`, in lower case and without accents.
pub(crate) fn words(heading: &str) -> Vec<String> {
    let (mut spaced, mut was_lower) = (String::new(), false);
    for c in without_unit(heading).chars().filter(|c| !('\u{300}'..='\u{36f}').contains(c)) {
        if was_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        was_lower = c.is_lowercase();
        for c in c.to_lowercase() {
            match c {
                'æ' => spaced.push_str("ae"),
                c => spaced.push(unaccented(c)),
            }
        }
    }
    let words = spaced.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.map(str::to_owned).collect()
}

/// For the letters of the spellings above.
fn unaccented(letter: char) -> char {
    match letter {
        'ä' | 'á' => 'a',
        'ć' => 'c',
        'é' | 'ě' => 'e',
        'í' => 'i',
        'ł' | 'ĺ' => 'l',
        'ö' | 'ø' => 'o',
        'ř' => 'r',
        'ś' | 'š' => 's',
        'ú' => 'u',
        'ž' => 'z',
        'ά' => 'α',
        'ή' => 'η',
        other => other,
    }
}
