//! What every picture has: a title, the grid, a colour scale or a legend beside it, and a key below.

use anyhow::Result;

use super::{
    Frame,
    canvas::{Canvas, Colour, Font, INK, PAPER, Point, legible_on, mix},
};
use crate::{
    formats::{rounded, with_unit},
    grid::Position,
};

pub(super) const OBSTACLE: Colour = [62, 68, 80];
const FAINT: Colour = [96, 102, 114];
const MARGIN: f64 = 24.0;
/// The top left corner of the grid.
const ORIGIN: Point = [MARGIN, 84.0];
/// The height of a line of the key or the legend.
const LINE: f64 = 28.0;
const KEY_GAP: f64 = 26.0;
const SCALE_ROOM: f64 = 150.0;
const SHORTEST_SCALE: f64 = 220.0;
/// From this many pixels up, cells are ruled apart and may show their numbers.
pub(super) const LEGIBLE_CELL: f64 = 26.0;

/// How a thing is shown in the key.
pub(super) enum Symbol {
    Patch(Colour),
    Dot(Colour),
    Diamond(Colour),
    Ring(Colour),
    Line(Colour),
    Arrow,
    /// A scale bar of this many pixels.
    Bar(f64),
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

/// The pixels and the text of a [`Symbol::Bar`] of a round length, for cells of a `width`.
pub(super) fn scale_bar(frame: Frame, width: f64, unit: Option<&str>) -> Option<(f64, String)> {
    let per_pixel = width * frame.cells_per_pixel_across();
    let length = round_step(per_pixel * (frame.pixels[0] as f64).clamp(300.0, 900.0));
    let text = match unit {
        Some("m") if length >= 1000.0 => with_unit(rounded(length / 1000.0), Some("km")),
        _ => with_unit(rounded(length), unit),
    };
    Some((length / per_pixel, text)).filter(|(pixels, _)| pixels.is_normal())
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
}

/// What stands beside the grid.
#[derive(Clone, Copy)]
pub(super) enum Side<'a> {
    Nothing,
    Scale(&'a ColourScale<'a>),
    Legend(&'a Legend),
}

impl Symbol {
    fn width(&self) -> f64 {
        if let Self::Bar(pixels) = self { *pixels } else { 18.0 }
    }
}

/// Where each of the key's entries starts, across and by its line, if lines are `room` wide.
fn lay_out_key(key: &[(Symbol, &str)], room: f64) -> Vec<(f64, usize)> {
    let (mut x, mut line) = (0.0, 0);
    let place = |entry| {
        if x > 0.0 && x + entry_width(entry) - KEY_GAP > room {
            (x, line) = (0.0, line + 1);
        }
        let start = x;
        x += entry_width(entry);
        (start, line)
    };
    key.iter().map(place).collect()
}

/// The pixels that a symbol and its text take in the key.
fn entry_width((symbol, text): &(Symbol, &str)) -> f64 {
    symbol.width() + 8.0 + Font::BODY.size(text)[0] + KEY_GAP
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
        side: Side,
        colour: impl Fn(usize) -> Colour,
    ) -> Self {
        let [width, height] = frame.pixels.map(|pixels| pixels as f64);
        let beside = match side {
            Side::Nothing => [0.0; 2],
            Side::Scale(_) => [SCALE_ROOM - MARGIN, SHORTEST_SCALE],
            Side::Legend(legend) => [MARGIN + legend.size()[0], legend.size()[1]],
        };
        let key_top = ORIGIN[1] + height.max(beside[1]);
        let widths = [
            width + beside[0],
            Font::TITLE.size(caption.title)[0],
            Font::BODY.size(caption.subtitle)[0],
            caption.key.iter().map(entry_width).fold(0.0, f64::max),
        ];
        let room = widths.into_iter().fold(0.0, f64::max);
        let starts = lay_out_key(&caption.key, room);
        let more_lines = starts.last().map_or(0, |&(_, line)| line) as f64;
        let canvas = Canvas::new(
            (room + 2.0 * MARGIN) as usize,
            (key_top + 56.0 + LINE * more_lines) as usize,
        );
        let mut figure =
            Self { canvas, frame, colours: (0..frame.bin_count()).map(colour).collect() };

        figure.canvas.text([MARGIN, 30.0], caption.title, Font::TITLE, INK);
        figure.canvas.text([MARGIN, 58.0], caption.subtitle, Font::BODY, FAINT);
        figure.draw_grid();
        let left = ORIGIN[0] + width + MARGIN;
        match side {
            Side::Nothing => {}
            Side::Scale(scale) => {
                let height = (key_top - ORIGIN[1] - 44.0).min(420.0);
                figure.draw_scale(scale, [left, ORIGIN[1] + 36.0], height);
            }
            Side::Legend(legend) => figure.draw_legend(legend, [left, ORIGIN[1] + 10.0]),
        }
        for ((symbol, text), (x, line)) in caption.key.iter().zip(starts) {
            figure.draw_entry(symbol, text, [MARGIN + x, key_top + 28.0 + LINE * line as f64]);
        }
        figure
    }

    fn draw_entry(&mut self, symbol: &Symbol, text: &str, [x, y]: Point) {
        match *symbol {
            Symbol::Patch(colour) => self.outlined([x + 1.0, y - 8.0], [16.0, 16.0], colour),
            Symbol::Dot(colour) => self.canvas.dot([x + 9.0, y], 6.0, colour),
            Symbol::Diamond(colour) => self.canvas.diamond([x + 9.0, y], 7.0, colour),
            Symbol::Ring(colour) => self.canvas.ring([x + 9.0, y], 6.0, colour),
            Symbol::Line(colour) => self.canvas.line([x, y], [x + 18.0, y], 1.0, colour),
            Symbol::Arrow => self.canvas.arrow([x, y], [x + 18.0, y], 1.0),
            Symbol::Bar(length) => {
                self.canvas.rectangle([x, y + 3.0], [length.round(), 3.0], INK, 1.0);
                for end in [x, x + length.round() - 1.0] {
                    self.canvas.rectangle([end, y - 5.0], [1.0, 8.0], INK, 1.0);
                }
            }
        }
        self.canvas.text([x + symbol.width() + 8.0, y], text, Font::BODY, INK);
    }

    fn draw_legend(&mut self, legend: &Legend, [left, top]: Point) {
        let right = |text: &str| left + legend.size()[0] - Font::BODY.size(text)[0];
        let [class, figure] = &legend.headings;
        self.canvas.text([left, top], class, Font::BODY, FAINT);
        self.canvas.text([right(figure), top], figure, Font::BODY, FAINT);
        for (index, (colour, [class, figure])) in legend.rows.iter().enumerate() {
            let y = top + LINE * (index + 1) as f64;
            self.draw_entry(&Symbol::Patch(*colour), class, [left, y]);
            self.canvas.text([right(figure), y], figure, Font::BODY, INK);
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

    /// Draws the part of a line between two points of the frame that is inside it.
    pub(super) fn draw_segment(&mut self, from: Point, to: Point, radius: f64, colour: Colour) {
        /// Drawing a piece visits every pixel of the rectangle around it.
        const PIECE: f64 = 12.0;
        // Liang and Barsky's clipping: the shares of the way at which the line enters and leaves.
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for axis in 0..2 {
            let (run, end) = (to[axis] - from[axis], self.frame.pixels[axis] as f64);
            if run != 0.0 {
                let [a, b] = [0.0, end].map(|edge| (edge - from[axis]) / run);
                (enters, leaves) = (enters.max(a.min(b)), leaves.min(a.max(b)));
            } else if !(0.0..=end).contains(&from[axis]) {
                return;
            }
        }
        let pieces = ((leaves - enters) * (to[0] - from[0]).hypot(to[1] - from[1]) / PIECE).ceil();
        for piece in 0..pieces as usize {
            let [start, end] = [piece, piece + 1].map(|piece| {
                let share = enters + (leaves - enters) * piece as f64 / pieces;
                self.on_sheet([0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share))
            });
            self.canvas.line(start, end, radius, colour);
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
