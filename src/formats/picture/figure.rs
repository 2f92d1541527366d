//! What every picture has: a title, the map, a colour scale or a legend beside it, and a key below.

use anyhow::Result;

use super::{
    canvas::{Canvas, Colour, FAINT, INK, PAPER, Point, legible_on, mix},
    font::Font,
    frame::Frame,
    key::Key,
    side::Side,
};
use crate::grid::Position;

const MARGIN: f64 = 24.0;
/// From this many points up, cells are ruled apart and may show their numbers.
pub(super) const LEGIBLE_CELL: f64 = 26.0;

/// What stands above a map.
pub(crate) struct Heading {
    pub(crate) title: String,
    pub(crate) subtitle: Option<String>,
}

pub(super) struct Figure {
    pub(super) canvas: Canvas,
    frame: Frame,
    /// The top left corner of the map.
    origin: Point,
}

impl Figure {
    /// `colours` are those of the frame's bins.
    pub(super) fn new(
        frame: Frame,
        heading: &Heading,
        side: &Side,
        key: &Key,
        colours: &[Colour],
    ) -> Result<Self> {
        let ([width, height], beside) = (frame.size(), side.size());
        let subtitle = heading.subtitle.as_deref().unwrap_or_default();
        let origin = [MARGIN, if subtitle.is_empty() { 58.0 } else { 84.0 }];
        let widths = [
            width + if beside[0] > 0.0 { MARGIN + beside[0] } else { 0.0 },
            Font::TITLE.size(&heading.title)[0],
            Font::BODY.size(subtitle)[0],
            key.least_width(),
        ];
        let room = widths.into_iter().fold(0.0, f64::max);
        let bottom = origin[1] + height.max(beside[1]);
        let mut canvas =
            Canvas::new([room + 2.0 * MARGIN, bottom + 28.0 + key.height(room)], frame.zoom)?;

        canvas.text([MARGIN, 30.0], &heading.title, Font::TITLE, INK);
        canvas.text([MARGIN, 58.0], subtitle, Font::BODY, FAINT);
        side.draw(&mut canvas, [origin[0] + width + MARGIN, origin[1]], bottom - origin[1]);
        key.draw(&mut canvas, [MARGIN, bottom + 28.0], room);
        canvas.outlined(origin, frame.size(), PAPER);
        let mut figure = Self { canvas, frame, origin };
        figure.paint(|pixel| Some((colours[frame.bin_of_pixel(pixel)], 1.0)));
        if frame.cell_size() >= LEGIBLE_CELL {
            figure.draw_borders(mix(PAPER, INK, 0.3), 0.5, |_, _| true);
        }
        Ok(figure)
    }

    /// Lays a colour, with an opacity, over each pixel of the map that is given one.
    fn paint(&mut self, paint: impl Fn([usize; 2]) -> Option<(Colour, f64)>) {
        let [left, top] = self.canvas.pixel_at(self.origin);
        for y in 0..self.frame.pixels[1] {
            for x in 0..self.frame.pixels[0] {
                if let Some((colour, opacity)) = paint([x, y]) {
                    self.canvas.blend([left + x, top + y], colour, opacity);
                }
            }
        }
    }

    /// Draws a line between neighbouring bins that `differ`.
    pub(super) fn draw_borders(
        &mut self,
        colour: Colour,
        opacity: f64,
        differ: impl Fn(usize, usize) -> bool,
    ) {
        let (frame, width) = (self.frame, self.frame.zoom.round() as usize);
        self.paint(|[x, y]| {
            let bin = frame.bin_of_pixel([x, y]);
            let before = [[x.saturating_sub(width), y], [x, y.saturating_sub(width)]];
            let mut others = before.into_iter().map(|pixel| frame.bin_of_pixel(pixel));
            others.any(|other| other != bin && differ(bin, other)).then_some((colour, opacity))
        });
    }

    /// Draws the part of a line between two points of the frame that is inside it.
    pub(super) fn draw_segment(&mut self, from: Point, to: Point, radius: f64, colour: Colour) {
        /// Drawing a piece visits every pixel of the rectangle around it.
        const PIECE: f64 = 12.0;
        // Liang and Barsky's clipping: the shares of the way at which the line enters and leaves.
        let (mut enters, mut leaves) = (0.0_f64, 1.0_f64);
        for axis in 0..2 {
            let (run, end) = (to[axis] - from[axis], self.frame.size()[axis]);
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

    /// Where a point of the map is on the sheet.
    pub(super) fn on_sheet(&self, [x, y]: Point) -> Point {
        [self.origin[0] + x, self.origin[1] + y]
    }

    pub(super) fn centre(&self, at: Position) -> Point {
        self.on_sheet(self.frame.centre(at))
    }

    /// Writes each cell's `text` in it, if cells are large enough for all of them.
    pub(super) fn number_cells(
        &mut self,
        colours: &[Colour],
        text: impl Fn(usize) -> Option<String>,
    ) {
        let room = self.frame.cell_size();
        if room < LEGIBLE_CELL {
            return;
        }
        let texts: Vec<_> =
            (0..self.frame.bin_count()).filter_map(|bin| Some((bin, text(bin)?))).collect();
        // A bin keeps seven digits.
        let fits = |font: &Font| {
            texts.iter().all(|(_, text)| text.len() <= 7 && font.size(text)[0] <= room - 4.0)
        };
        let Some(font) = [Font::BODY, Font::LABEL].into_iter().find(fits) else { return };
        for (bin, text) in texts {
            let [x, y] = self.on_sheet(self.frame.centre_of_bin(bin));
            let left = x - font.size(&text)[0] / 2.0;
            self.canvas.text([left, y], &text, font, legible_on(colours[bin]));
        }
    }
}
