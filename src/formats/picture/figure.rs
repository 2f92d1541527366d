//! What every picture has: a title, the grid, a colour scale beside it and a key below.

use anyhow::Result;

use super::{
    Frame,
    canvas::{Canvas, Colour, Font, INK, PAPER, Point, legible_on, mix},
};
use crate::{formats::rounded, grid::Position};

pub(super) const OBSTACLE: Colour = [62, 68, 80];
const FAINT: Colour = [96, 102, 114];
const MARGIN: f64 = 24.0;
/// The top left corner of the grid.
const ORIGIN: Point = [MARGIN, 84.0];
const SCALE_ROOM: f64 = 150.0;
const SHORTEST_SCALE: f64 = 220.0;
/// From this many pixels up, cells are ruled apart and may show their numbers.
pub(super) const LEGIBLE_CELL: f64 = 26.0;

/// How a thing is shown in the key.
pub(super) enum Symbol {
    Patch(Colour),
    Dot(Colour),
    Arrow,
}

pub(super) struct Caption<'a> {
    pub(super) title: &'a str,
    pub(super) subtitle: &'a str,
    pub(super) key: Vec<(Symbol, &'a str)>,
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

/// 1, 2 or 5 times a power of ten, such that `span` holds at most eight of it.
pub(super) fn round_step(span: f64) -> f64 {
    let power = 10_f64.powf((span / 8.0).log10().floor());
    [1.0, 2.0, 5.0].into_iter().find(|factor| span / (factor * power) <= 8.0).unwrap_or(10.0)
        * power
}

/// The pixels that a symbol and its `text` take in the key.
fn entry_width(text: &str) -> f64 {
    Font::BODY.size(text)[0] + 52.0
}

pub(super) struct Figure {
    pub(super) canvas: Canvas,
    frame: Frame,
    /// Each bin's colour.
    colours: Vec<Colour>,
}

impl Figure {
    pub(super) fn new(
        frame: Frame,
        caption: &Caption,
        scale: Option<&ColourScale>,
        colour: impl Fn(usize) -> Colour,
    ) -> Self {
        let [width, height] = frame.pixels.map(|pixels| pixels as f64);
        let key_top = ORIGIN[1] + if scale.is_some() { height.max(SHORTEST_SCALE) } else { height };
        let widths = [
            width + if scale.is_some() { SCALE_ROOM - MARGIN } else { 0.0 },
            Font::TITLE.size(caption.title)[0],
            Font::BODY.size(caption.subtitle)[0],
            caption.key.iter().map(|(_, text)| entry_width(text)).sum(),
        ];
        let sheet = [widths.into_iter().fold(0.0, f64::max) + 2.0 * MARGIN, key_top + 56.0];
        let canvas = Canvas::new(sheet[0] as usize, sheet[1] as usize);
        let mut figure =
            Self { canvas, frame, colours: (0..frame.bin_count()).map(colour).collect() };

        figure.canvas.text([MARGIN, 30.0], caption.title, Font::TITLE, INK);
        figure.canvas.text([MARGIN, 58.0], caption.subtitle, Font::BODY, FAINT);
        figure.draw_grid();
        if let Some(scale) = scale {
            figure.draw_scale(
                scale,
                [ORIGIN[0] + width + MARGIN, ORIGIN[1] + 36.0],
                (key_top - ORIGIN[1] - 44.0).min(420.0),
            );
        }
        figure.draw_key(&caption.key, key_top + 28.0);
        figure
    }

    fn draw_key(&mut self, key: &[(Symbol, &str)], y: f64) {
        let mut x = MARGIN;
        for (symbol, text) in key {
            match *symbol {
                Symbol::Patch(colour) => self.outlined([x + 1.0, y - 8.0], [16.0, 16.0], colour),
                Symbol::Dot(colour) => self.canvas.dot([x + 9.0, y], 6.0, colour),
                Symbol::Arrow => self.canvas.arrow([x, y], [x + 18.0, y], 1.0),
            }
            self.canvas.text([x + 26.0, y], text, Font::BODY, INK);
            x += entry_width(text);
        }
    }

    fn outlined(&mut self, [x, y]: Point, [width, height]: Point, colour: Colour) {
        self.canvas.rectangle([x - 1.0, y - 1.0], [width + 2.0, height + 2.0], FAINT, 1.0);
        self.canvas.rectangle([x, y], [width, height], colour, 1.0);
    }

    fn draw_grid(&mut self) {
        self.outlined(ORIGIN, self.frame.pixels.map(|pixels| pixels as f64), PAPER);
        for y in 0..self.frame.pixels[1] {
            for x in 0..self.frame.pixels[0] {
                let colour = self.colours[self.frame.bin_of_pixel([x, y])];
                self.canvas.blend(self.on_sheet([x as f64, y as f64]), colour, 1.0);
            }
        }
        if self.frame.cell_size() >= LEGIBLE_CELL {
            self.draw_borders(mix(PAPER, INK, 0.3), 0.5, |_, _| true);
        }
    }

    /// Draws a line between neighbouring bins that `differ`.
    pub(super) fn draw_borders(
        &mut self,
        colour: Colour,
        opacity: f64,
        differ: impl Fn(usize, usize) -> bool,
    ) {
        for y in 0..self.frame.pixels[1] {
            for x in 0..self.frame.pixels[0] {
                let bin = self.frame.bin_of_pixel([x, y]);
                let before = [[x.saturating_sub(1), y], [x, y.saturating_sub(1)]]
                    .map(|pixel| self.frame.bin_of_pixel(pixel));
                if before.into_iter().any(|other| other != bin && differ(bin, other)) {
                    self.canvas.blend(self.on_sheet([x as f64, y as f64]), colour, opacity);
                }
            }
        }
    }

    fn draw_scale(&mut self, scale: &ColourScale, [left, top]: Point, height: f64) {
        const WIDTH: f64 = 20.0;
        let span = scale.most - scale.least;
        self.canvas.text([left, top - 26.0], scale.label, Font::BODY, INK);
        self.outlined([left, top], [WIDTH, height], PAPER);
        for y in (0..height as usize).map(|y| y as f64) {
            let colour = (scale.colour)(scale.most - span * ((y + 0.5) / height));
            self.canvas.rectangle([left, top + y], [WIDTH, 1.0], colour, 1.0);
        }
        let first_tick = (scale.least / scale.tick).ceil() as i64;
        let last_tick = (scale.most / scale.tick + 1e-9).floor() as i64;
        for tick in first_tick..=last_tick {
            let value = tick as f64 * scale.tick;
            let y = top + (height - 1.0) * ((scale.most - value) / span);
            self.canvas.rectangle([left + WIDTH, y], [5.0, 1.0], INK, 1.0);
            self.canvas.text([left + WIDTH + 9.0, y], &rounded(value), Font::BODY, INK);
        }
    }

    /// Where a point of the grid's frame is on the sheet.
    pub(super) fn on_sheet(&self, [x, y]: Point) -> Point {
        [ORIGIN[0] + x, ORIGIN[1] + y]
    }

    pub(super) fn centre(&self, at: Position) -> Point {
        self.on_sheet(self.frame.centre(at))
    }

    /// Writes each cell's `text` in it, if cells are large enough for all of them.
    pub(super) fn number_cells(&mut self, text: impl Fn(usize) -> Option<String>) {
        let room = self.frame.cell_size();
        if room < LEGIBLE_CELL {
            return;
        }
        let texts: Vec<_> =
            (0..self.frame.bin_count()).filter_map(|bin| Some((bin, text(bin)?))).collect();
        let fits = |font: &Font| texts.iter().all(|(_, text)| font.size(text)[0] <= room - 4.0);
        let Some(font) = [Font::BODY, Font::LABEL].into_iter().find(fits) else { return };
        for (bin, text) in texts {
            let [x, y] =
                self.centre(Position::new(bin / self.frame.bins[0], bin % self.frame.bins[0]));
            self.canvas.text(
                [x - font.size(&text)[0] / 2.0, y],
                &text,
                font,
                legible_on(self.colours[bin]),
            );
        }
    }

    pub(super) fn to_png(&self) -> Result<Vec<u8>> {
        self.canvas.to_png()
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
