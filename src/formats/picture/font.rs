//! The pictures' type: DejaVu Sans, which has Latin, Greek and Cyrillic.

use std::sync::LazyLock;

use ab_glyph::{Font as _, FontRef, GlyphId, OutlinedGlyph, PxScaleFont, ScaleFont};

/// Regular and bold.
static FACES: LazyLock<[FontRef; 2]> = LazyLock::new(|| {
    [dejavu::sans::regular(), dejavu::sans::bold()]
        .map(|bytes| FontRef::try_from_slice(bytes).expect("the built-in fonts are sound"))
});

#[derive(Clone, Copy)]
pub(super) struct Font {
    is_bold: bool,
    height: f64,
}

impl Font {
    pub(super) const TITLE: Self = Self { is_bold: true, height: 23.0 };
    pub(super) const BODY: Self = Self { is_bold: false, height: 18.0 };
    pub(super) const LABEL: Self = Self { is_bold: false, height: 15.0 };
    pub(super) const AREA: Self = Self { is_bold: true, height: 15.0 };

    fn face(self, zoom: f64) -> PxScaleFont<&'static FontRef<'static>> {
        FACES[usize::from(self.is_bold)].as_scaled((self.height * zoom) as f32)
    }

    /// Whether it has every letter of `text`. Those that run from right to left do not count, since
    /// text is only set from left to right.
    pub(super) fn can_set(self, text: &str) -> bool {
        let runs_leftward = |c| matches!(c, '\u{590}'..='\u{8ff}' | '\u{fb1d}'..='\u{fefc}');
        text.chars().all(|c| self.face(1.0).glyph_id(c).0 != 0 && !runs_leftward(c))
    }

    /// Each glyph, with where it starts and ends.
    fn lay_out(self, text: &str, zoom: f64) -> impl Iterator<Item = (GlyphId, [f32; 2])> {
        let (face, mut end, mut before) = (self.face(zoom), 0.0, None);
        text.chars().map(move |c| {
            let glyph = face.glyph_id(c);
            let start = end + before.replace(glyph).map_or(0.0, |before| face.kern(before, glyph));
            end = start + face.h_advance(glyph);
            (glyph, [start, end])
        })
    }

    pub(super) fn size(self, text: &str) -> [f64; 2] {
        [self.lay_out(text, 1.0).last().map_or(0.0, |(_, [_, end])| end.into()), self.height]
    }

    /// The glyphs of `text`, `zoom` times as large, with the middle of its left edge at a pixel.
    pub(super) fn outlines(
        self,
        text: &str,
        [left, middle]: [f64; 2],
        zoom: f64,
    ) -> impl Iterator<Item = OutlinedGlyph> {
        let face = self.face(zoom);
        let baseline = (middle as f32 + (face.ascent() + face.descent()) / 2.0).round();
        self.lay_out(text, zoom).filter_map(move |(glyph, [start, _])| {
            face.outline_glyph(
                glyph.with_scale_and_position(face.scale(), (left as f32 + start, baseline)),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Font;

    #[test]
    fn europes_scripts_and_punctuation_are_set_in_proportion() {
        assert!(Font::TITLE.can_set("Łódź – Αθήνα, Київ “Đà Nẵng” ≤ 5 km²"));
        assert!(!Font::LABEL.can_set("東京") && !Font::LABEL.can_set("عمان"));
        assert!(2.0 * Font::BODY.size("iii")[0] < Font::BODY.size("WWW")[0]);
    }
}
