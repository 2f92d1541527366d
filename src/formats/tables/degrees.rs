//! Latitudes and longitudes as people write them: `14°11'29.2"S`, `S 14 11.487` or `14.19S`.

/// Degrees north or east, and which of the two if a letter says so: 0 across, and 1 up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Angle {
    pub(super) degrees: f64,
    pub(super) axis: Option<usize>,
}

const MARKS: &[char] =
    &['°', 'º', '˚', 'd', '\'', '′', '’', '‘', '´', '"', '″', '”', '“', ':', ' ', '\u{a0}'];

/// The axis and the sign. "O" is not here, since it is east in German and west in French.
fn hemisphere(letter: char) -> Option<(usize, f64)> {
    let index = "EWNS".find(letter.to_ascii_uppercase())?;
    Some((index / 2, if index % 2 == 0 { 1.0 } else { -1.0 }))
}

pub(super) fn angle(text: &str) -> Option<Angle> {
    let text = text.trim().replace(['\u{2212}', '\u{2013}'], "-").replace(',', ".");
    let letter = [text.chars().next()?, text.chars().last()?].map(hemisphere);
    let (hemisphere, text) = match letter {
        [Some(_), Some(_)] => return None,
        [Some(first), None] => (Some(first), &text[1..]),
        [None, Some(last)] => (Some(last), &text[..text.len() - 1]),
        [None, None] => (None, &text[..]),
    };
    let (is_negative, text) = match text.trim().strip_prefix('-') {
        Some(rest) => (true, rest),
        None => (false, text.trim().trim_start_matches('+')),
    };
    let parts: Vec<_> = text.split(MARKS).filter(|part| !part.is_empty()).take(4).collect();
    let (_, wholes) = parts.split_last().filter(|_| parts.len() <= 3)?;
    let is_plain = |part: &&str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if !parts.iter().all(is_plain) || wholes.iter().any(|part| part.contains('.')) {
        return None;
    }
    let mut degrees = 0.0;
    for (part, per_degree) in parts.iter().zip([1.0, 60.0, 3600.0]) {
        let value: f64 = part.parse().ok()?;
        // Rounding can write 60 seconds.
        degrees += Some(value).filter(|&value| per_degree == 1.0 || value <= 60.0)? / per_degree;
    }
    let sign = match (hemisphere, is_negative) {
        (Some((_, 1.0)), true) => return None,
        (Some((_, sign)), _) => sign,
        (None, true) => -1.0,
        (None, false) => 1.0,
    };
    Some(Angle { degrees: sign * degrees, axis: hemisphere.map(|(axis, _)| axis) })
}

/// The longitude and the latitude in a `text` where each has its letter, in either order.
pub(super) fn lettered_pair(text: &str) -> Option<[f64; 2]> {
    let text = Some(text.trim()).filter(|text| text.len() < 80)?;
    let mut letters = text.char_indices().filter(|&(_, letter)| hemisphere(letter).is_some());
    let split = match (letters.next()?.0, letters.next()?.0) {
        (0, second) => second,
        (first, _) => first + 1,
    };
    let (first, second) = text.split_at(split);
    let [first, second] =
        [first, second].map(|half| angle(half.trim_matches([',', ';', '/', ' '])));
    match (first?, second?) {
        (Angle { degrees: lon, axis: Some(0) }, Angle { degrees: lat, axis: Some(1) })
        | (Angle { degrees: lat, axis: Some(1) }, Angle { degrees: lon, axis: Some(0) }) => {
            Some([lon, lat])
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_spelling_gives_the_same_angle() {
        for text in [
            "0°30'36\"S",
            "0º 30′ 36,0″ s",
            "S 0 30.6",
            "-0:30:36",
            "\u{2212}0°30’36’’",
            "0d30'36\"S",
            "0.51S",
            "-0.51° S",
        ] {
            let degrees = angle(text).map(|angle| (angle.degrees * 1e9).round());
            assert_eq!(degrees, Some(-510e6), "{text}");
        }
    }

    #[test]
    fn what_could_be_two_angles_or_none_is_not_read() {
        for text in ["-14N", "N14S", "14 O", "14°75'", "14.5°30'", "1 2 3 4", "N", "", "1.2.3", "é"]
        {
            assert_eq!(angle(text), None, "{text}");
        }
    }

    #[test]
    fn letters_tell_which_of_a_pair_is_the_latitude() {
        for text in ["14°30'S 34°15'E", "34.25E, 14.5S", "S14.5 E34.25", "E 34 15 / S 14 30"] {
            assert_eq!(lettered_pair(text), Some([34.25, -14.5]), "{text}");
        }
        assert_eq!(lettered_pair("14N 15S"), None);
    }
}
