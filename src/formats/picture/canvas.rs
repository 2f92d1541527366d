//! Smooth discs, lines and text on a sheet of pixels.

use std::{
    f64::consts::{FRAC_1_SQRT_2, TAU},
    io::Write,
};

use anyhow::Result;

use super::{font::Font, memory};

pub(super) type Colour = [u8; 3];

/// Across and down, in points. A point is a pixel, but more in a large picture, which is a small one
/// enlarged.
pub(super) type Point = [f64; 2];

pub(super) const PAPER: Colour = [255, 255, 255];
pub(super) const INK: Colour = [28, 32, 40];
pub(super) const FAINT: Colour = [96, 102, 114];

/// `from`, moved by a `share` of the way to `to`.
pub(super) fn mix(from: Colour, to: Colour, share: f64) -> Colour {
    let share = share.clamp(0.0, 1.0);
    [0, 1, 2].map(|i| (f64::from(from[i]) * (1.0 - share) + f64::from(to[i]) * share).round() as u8)
}

/// A colour for text on `background`.
pub(super) fn legible_on([red, green, blue]: Colour) -> Colour {
    let brightness = 3 * u32::from(red) + 6 * u32::from(green) + u32::from(blue);
    if brightness > 1300 { INK } else { PAPER }
}

pub(super) struct Canvas {
    width: usize,
    height: usize,
    /// The pixels in a point.
    zoom: f64,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub(super) fn new(size: Point, zoom: f64) -> Result<Self> {
        let [width, height] = size.map(|side| (side * zoom) as usize);
        let mut pixels = memory::zeroed(width * height)?;
        pixels.fill(PAPER);
        Ok(Self { width, height, zoom, pixels })
    }

    /// The pixel whose top left corner is nearest to a point.
    pub(super) fn pixel_at(&self, at: Point) -> [usize; 2] {
        at.map(|along| (along * self.zoom).round() as usize)
    }

    /// Lays `colour` over a pixel. One that is off the sheet is ignored.
    pub(super) fn blend(&mut self, [x, y]: [usize; 2], colour: Colour, opacity: f64) {
        if x < self.width && y < self.height && opacity > 0.0 {
            let pixel = &mut self.pixels[y * self.width + x];
            *pixel = if opacity < 1.0 { mix(*pixel, colour, opacity) } else { colour };
        }
    }

    /// Fills a shape that lies between two corners. `depth` is how far inside it a point is.
    fn shade(&mut self, from: Point, to: Point, colour: Colour, depth: impl Fn(Point) -> f64) {
        let (from, to) = (self.pixel_at(from), self.pixel_at(to));
        for y in from[1]..to[1].min(self.height) {
            for x in from[0]..to[0].min(self.width) {
                let centre = [x, y].map(|pixel| (pixel as f64 + 0.5) / self.zoom);
                self.blend([x, y], colour, depth(centre) * self.zoom + 0.5);
            }
        }
    }

    pub(super) fn rectangle(&mut self, [x, y]: Point, [width, height]: Point, colour: Colour) {
        self.shade([x, y], [x + width, y + height], colour, |_| 1.0);
    }

    /// A rectangle with a thin line around it.
    pub(super) fn outlined(&mut self, [x, y]: Point, [width, height]: Point, colour: Colour) {
        self.rectangle([x - 1.0, y - 1.0], [width + 2.0, height + 2.0], FAINT);
        self.rectangle([x, y], [width, height], colour);
    }

    /// Covers all that is within `radius` of the segment between two points.
    pub(super) fn line(&mut self, from: Point, to: Point, radius: f64, colour: Colour) {
        let along = [to[0] - from[0], to[1] - from[1]];
        let length_squared = (along[0] * along[0] + along[1] * along[1]).max(f64::MIN_POSITIVE);
        let low = [0, 1].map(|axis| from[axis].min(to[axis]) - radius - 1.0);
        let high = [0, 1].map(|axis| from[axis].max(to[axis]) + radius + 1.0);
        self.shade(low, high, colour, |[x, y]| {
            let [x, y] = [x - from[0], y - from[1]];
            let share = ((x * along[0] + y * along[1]) / length_squared).clamp(0.0, 1.0);
            radius - (x - share * along[0]).hypot(y - share * along[1])
        });
    }

    /// A disc with a pale rim, which shows on any background.
    pub(super) fn dot(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.line(centre, centre, radius + rim(radius), PAPER);
        self.line(centre, centre, radius, colour);
    }

    /// A square on its corner, with a pale rim.
    pub(super) fn diamond(&mut self, [x, y]: Point, radius: f64, colour: Colour) {
        for (radius, colour) in [(radius + 1.4 * rim(radius), PAPER), (radius, colour)] {
            let reach = radius + 1.0;
            self.shade([x - reach, y - reach], [x + reach, y + reach], colour, |at| {
                (radius - (at[0] - x).abs() - (at[1] - y).abs()) * FRAC_1_SQRT_2
            });
        }
    }

    /// `corners` go clockwise.
    pub(super) fn triangle(&mut self, corners: [Point; 3], colour: Colour) {
        let bound = |pick: fn(f64, f64) -> f64, margin: f64| {
            [0, 1].map(|axis| {
                pick(pick(corners[0][axis], corners[1][axis]), corners[2][axis]) + margin
            })
        };
        self.shade(bound(f64::min, -1.0), bound(f64::max, 1.0), colour, |[x, y]| {
            let inside = |edge: usize| {
                let ([ax, ay], [bx, by]) = (corners[edge], corners[(edge + 1) % 3]);
                ((bx - ax) * (y - ay) - (by - ay) * (x - ax)) / (bx - ax).hypot(by - ay)
            };
            inside(0).min(inside(1)).min(inside(2))
        });
    }

    /// A pale disc with a dark rim.
    pub(super) fn ring(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.line(centre, centre, radius, colour);
        self.line(centre, centre, radius * 0.55, PAPER);
    }

    pub(super) fn arrow(&mut self, from: Point, to: Point, radius: f64) {
        let heading = (to[1] - from[1]).atan2(to[0] - from[0]);
        let barb = (4.0 + 3.5 * radius).min((to[0] - from[0]).hypot(to[1] - from[1]) / 2.0);
        let [left, right] = [heading - 0.45, heading + 0.45]
            .map(|angle| [to[0] - barb * angle.cos(), to[1] - barb * angle.sin()]);
        for (radius, colour) in [(radius + 0.8, PAPER), (radius, INK)] {
            [from, left, right].into_iter().for_each(|tail| self.line(tail, to, radius, colour));
        }
    }

    /// Writes `text` with the middle of its left edge at a point.
    pub(super) fn text(&mut self, at: Point, text: &str, font: Font, colour: Colour) {
        for glyph in font.outlines(text, at.map(|along| along * self.zoom), self.zoom) {
            let corner = glyph.px_bounds().min;
            glyph.draw(|x, y, cover| {
                let pixel = [corner.x + x as f32, corner.y + y as f32].map(|along| along as usize);
                self.blend(pixel, colour, 1.15 * f64::from(cover));
            });
        }
    }

    /// The same with a pale halo, which shows on any background and hides little of it.
    pub(super) fn haloed_text(&mut self, [x, y]: Point, text: &str, font: Font, colour: Colour) {
        const COPIES: u8 = 12;
        for copy in 0..COPIES {
            let (sine, cosine) = (f64::from(copy) * TAU / f64::from(COPIES)).sin_cos();
            self.text([x + 1.7 * cosine, y + 1.7 * sine], text, font, PAPER);
        }
        self.text([x, y], text, font, colour);
    }

    pub(super) fn write_png(&self, mut out: impl Write) -> Result<()> {
        let mut encoder = png::Encoder::new(&mut out, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut png = encoder.write_header()?;
        let mut rows = png.stream_writer_with_size(1 << 16)?;
        rows.write_all(self.pixels.as_flattened())?;
        rows.finish()?;
        png.finish()?;
        Ok(out.flush()?)
    }
}

/// The width of a marker's rim.
fn rim(radius: f64) -> f64 {
    (0.25 * radius).clamp(0.5, 1.3)
}
