//! What stands beside a map to explain its colours.

use super::{
    canvas::{Canvas, Colour, FAINT, INK, PAPER, Point},
    font::Font,
};
use crate::formats::{grouped, rounded};

/// The height of a line of the legend.
const LINE: f64 = 28.0;
const SCALE_WIDTH: f64 = 20.0;
const SHORTEST_SCALE: f64 = 220.0;

pub(super) enum Side<'a> {
    Nothing,
    Scale(ColourScale<'a>),
    Legend(Legend),
}

impl Side<'_> {
    /// The least room that it takes.
    pub(super) fn size(&self) -> Point {
        match self {
            Self::Nothing => [0.0; 2],
            Self::Scale(scale) => [scale.width(), SHORTEST_SCALE],
            Self::Legend(legend) => legend.size(),
        }
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, [left, top]: Point, height: f64) {
        match self {
            Self::Nothing => {}
            Self::Scale(scale) => {
                scale.draw(canvas, [left, top + 36.0], (height - 44.0).min(420.0))
            }
            Self::Legend(legend) => legend.draw(canvas, [left, top + 10.0]),
        }
    }
}

/// 1, 2 or 5 times a power of ten, such that `span` holds at most eight of it.
pub(super) fn round_step(span: f64) -> f64 {
    let power = 10_f64.powf((span / 8.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| span / (factor * power) <= 8.0).unwrap_or(10.0)
        * power
}

/// Colours for the values from `least` to `most`.
pub(super) struct ColourScale<'a> {
    pub(super) label: &'a str,
    pub(super) least: f64,
    pub(super) most: f64,
    pub(super) colour: &'a dyn Fn(f64) -> Colour,
    /// The gap between labelled values.
    pub(super) tick: f64,
}

impl ColourScale<'_> {
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let first = (self.least / self.tick).ceil() as i64;
        let values = (first..=(self.most / self.tick + 1e-6).floor() as i64)
            .map(|tick| tick as f64 * self.tick);
        values.map(|value| (value, if self.tick >= 1.0 { grouped(value) } else { rounded(value) }))
    }

    fn width(&self) -> f64 {
        let ticks = self.ticks().map(|(_, text)| SCALE_WIDTH + 9.0 + Font::BODY.size(&text)[0]);
        ticks.fold(Font::BODY.size(self.label)[0], f64::max)
    }

    fn draw(&self, canvas: &mut Canvas, [left, top]: Point, height: f64) {
        let (span, height) = (self.most - self.least, height.floor());
        canvas.text([left, top - 26.0], self.label, Font::BODY, INK);
        canvas.outlined([left, top], [SCALE_WIDTH, height], PAPER);
        for y in (0..height as usize).map(|y| y as f64) {
            let colour = (self.colour)(self.most - span * ((y + 0.5) / height));
            canvas.rectangle([left, top + y], [SCALE_WIDTH, 1.0], colour);
        }
        for (value, text) in self.ticks() {
            let y = top + (height - 1.0) * ((self.most - value) / span);
            canvas.rectangle([left + SCALE_WIDTH, y], [5.0, 1.0], INK);
            canvas.text([left + SCALE_WIDTH + 9.0, y], &text, Font::BODY, INK);
        }
    }
}

/// Colours that each stand for a class, with its name and a figure.
pub(super) struct Legend {
    pub(super) headings: [String; 2],
    pub(super) rows: Vec<(Colour, [String; 2])>,
}

impl Legend {
    fn size(&self) -> Point {
        let texts = || self.rows.iter().map(|(_, texts)| texts).chain([&self.headings]);
        let width = |column: usize| texts().map(move |texts| Font::BODY.size(&texts[column])[0]);
        let widths = [0, 1].map(|column| width(column).fold(0.0, f64::max));
        [26.0 + widths[0] + 18.0 + widths[1], LINE * (self.rows.len() + 1) as f64]
    }

    fn draw(&self, canvas: &mut Canvas, [left, top]: Point) {
        let end = left + self.size()[0];
        let right = |text: &str| end - Font::BODY.size(text)[0];
        let [class, figure] = &self.headings;
        canvas.text([left, top], class, Font::BODY, FAINT);
        canvas.text([right(figure), top], figure, Font::BODY, FAINT);
        for (index, (colour, [class, figure])) in self.rows.iter().enumerate() {
            let y = top + LINE * (index + 1) as f64;
            canvas.outlined([left + 1.0, y - 8.0], [16.0; 2], *colour);
            canvas.text([left + 26.0, y], class, Font::BODY, INK);
            canvas.text([right(figure), y], figure, Font::BODY, INK);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::round_step;

    #[test]
    fn ticks_fall_on_round_numbers() {
        assert_eq!([8.0, 9.0, 37.0, 79.0, 12_345.0].map(round_step), [1.0, 2.0, 5.0, 10.0, 2000.0]);
    }
}
