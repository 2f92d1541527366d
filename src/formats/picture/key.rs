//! The lines below a map that explain its symbols, and give its scale and its north.

use super::{
    canvas::{Canvas, Colour, INK, PAPER, Point, mix},
    font::Font,
    frame::Frame,
    side::round_step,
};
use crate::formats::{rounded, with_unit};

const LINE: f64 = 30.0;
const GAP: f64 = 26.0;

/// How the middle of a map lies on the ground.
#[derive(Clone, Copy)]
pub(crate) struct Orientation {
    /// The width and height of a cell, unless lengths are counted in cells.
    pub(crate) cell_size: Option<[f64; 2]>,
    /// The symbol of their unit, if it is known.
    pub(crate) unit: Option<&'static str>,
    /// Whether cells elsewhere have other sizes.
    pub(crate) varies: bool,
    /// In radians, clockwise from up.
    pub(crate) north: Option<f64>,
}

impl Orientation {
    /// A cell's height over its width.
    pub(crate) fn aspect(&self) -> f64 {
        self.cell_size.map_or(1.0, |[width, height]| height / width)
    }
}

/// How a thing is shown in the key.
#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Patch(Colour),
    Dot(Colour),
    Diamond(Colour),
    Ring(Colour),
    Line(Colour),
    Arrow,
    /// A scale bar of this many points.
    Bar(f64),
    /// A compass needle, turned by this angle.
    North(f64),
}

impl Symbol {
    fn width(self) -> f64 {
        if let Self::Bar(length) = self { length } else { 18.0 }
    }

    /// With the middle of its left edge at a point.
    fn draw(self, canvas: &mut Canvas, [x, y]: Point) {
        match self {
            Self::Patch(colour) => canvas.outlined([x + 1.0, y - 8.0], [16.0; 2], colour),
            Self::Dot(colour) => canvas.dot([x + 9.0, y], 6.0, colour),
            Self::Diamond(colour) => canvas.diamond([x + 9.0, y], 8.0, colour),
            Self::Ring(colour) => canvas.ring([x + 9.0, y], 6.0, colour),
            Self::Line(colour) => canvas.line([x, y], [x + 18.0, y], 1.0, colour),
            Self::Arrow => canvas.arrow([x, y], [x + 18.0, y], 1.0),
            Self::Bar(length) => {
                canvas.rectangle([x, y + 3.0], [length, 3.0], INK);
                for end in [x, x + length - 1.0] {
                    canvas.rectangle([end, y - 5.0], [1.0, 8.0], INK);
                }
            }
            Self::North(angle) => {
                let (sine, cosine) = angle.sin_cos();
                let [tip, right, notch, left] =
                    [[0.0, -15.0], [8.0, 12.0], [0.0, 6.0], [-8.0, 12.0]].map(|[across, down]| {
                        [
                            x + 11.0 + across * cosine - down * sine,
                            y + across * sine + down * cosine,
                        ]
                    });
                canvas.triangle([tip, notch, left], mix(INK, PAPER, 0.55));
                canvas.triangle([tip, right, notch], INK);
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Key(Vec<(Symbol, String)>);

impl Key {
    pub(super) fn add(&mut self, symbol: Symbol, text: &str) {
        self.0.push((symbol, text.into()));
    }

    /// Adds a scale bar of a round length and a north arrow, as far as those are known.
    pub(super) fn orient(&mut self, frame: Frame, orientation: &Orientation) {
        let &Orientation { cell_size, unit, varies, north } = orientation;
        if let Some([width, _]) = cell_size {
            let per_point = width * frame.cells_per_point_across();
            let length = round_step(per_point * frame.size()[0].clamp(300.0, 900.0));
            let text = match unit {
                Some("m") if length >= 1000.0 => with_unit(rounded(length / 1000.0), Some("km")),
                _ => with_unit(rounded(length), unit),
            };
            if (length / per_point).is_normal() {
                self.add(
                    Symbol::Bar(length / per_point),
                    &(text + if varies { " at the centre" } else { "" }),
                );
            }
        }
        north.into_iter().for_each(|angle| self.add(Symbol::North(angle), "N"));
    }

    fn widths(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|(symbol, text)| symbol.width() + 8.0 + Font::BODY.size(text)[0])
    }

    pub(super) fn least_width(&self) -> f64 {
        self.widths().fold(0.0, f64::max)
    }

    /// Where each entry starts, if lines are `room` wide.
    fn lay_out(&self, room: f64) -> impl Iterator<Item = Point> {
        let mut next = [0.0; 2];
        self.widths().map(move |width| {
            let start =
                if next[0] > 0.0 && next[0] + width > room { [0.0, next[1] + LINE] } else { next };
            next = [start[0] + width + GAP, start[1]];
            start
        })
    }

    pub(super) fn height(&self, room: f64) -> f64 {
        self.lay_out(room).last().map_or(0.0, |[_, down]| down + LINE)
    }

    pub(super) fn draw(&self, canvas: &mut Canvas, [left, top]: Point, room: f64) {
        for ((symbol, text), [across, down]) in self.0.iter().zip(self.lay_out(room)) {
            let [x, y] = [(left + across).round(), top + down];
            symbol.draw(canvas, [x, y]);
            canvas.text([x + symbol.width() + 8.0, y], text, Font::BODY, INK);
        }
    }
}
