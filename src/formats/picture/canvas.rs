//! Smooth discs, lines and text on a sheet of pixels.

use std::f64::consts::FRAC_1_SQRT_2;

use anyhow::Result;
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

pub(super) type Colour = [u8; 3];

/// Across and down, in pixels.
pub(super) type Point = [f64; 2];

pub(super) const PAPER: Colour = [255, 255, 255];
pub(super) const INK: Colour = [28, 32, 40];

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

#[derive(Clone, Copy)]
pub(super) struct Font(FontWeight, RasterHeight);

impl Font {
    pub(super) const TITLE: Self = Self(FontWeight::Bold, RasterHeight::Size24);
    pub(super) const BODY: Self = Self(FontWeight::Regular, RasterHeight::Size20);
    pub(super) const LABEL: Self = Self(FontWeight::Bold, RasterHeight::Size16);

    pub(super) fn size(self, text: &str) -> Point {
        [(get_raster_width(self.0, self.1) * text.chars().count()) as f64, self.1.val() as f64]
    }
}

pub(super) struct Canvas {
    width: usize,
    height: usize,
    pixels: Vec<Colour>,
}

impl Canvas {
    pub(super) fn new(width: usize, height: usize) -> Self {
        Self { width, height, pixels: vec![PAPER; width * height] }
    }

    /// Lays `colour` over a pixel. One that is off the sheet is ignored.
    pub(super) fn blend(&mut self, [x, y]: Point, colour: Colour, opacity: f64) {
        if (0.0..self.width as f64).contains(&x) && (0.0..self.height as f64).contains(&y) {
            let pixel = &mut self.pixels[y as usize * self.width + x as usize];
            *pixel = mix(*pixel, colour, opacity);
        }
    }

    /// Lays `colour` over the pixels between two corners, each as far as `opacity` says.
    fn shade(&mut self, from: Point, to: Point, colour: Colour, opacity: impl Fn(Point) -> f64) {
        for y in from[1] as usize..(to[1].ceil() as usize).min(self.height) {
            for x in from[0] as usize..(to[0].ceil() as usize).min(self.width) {
                let centre = [x as f64 + 0.5, y as f64 + 0.5];
                self.blend(centre, colour, opacity(centre));
            }
        }
    }

    pub(super) fn rectangle(
        &mut self,
        [x, y]: Point,
        [width, height]: Point,
        colour: Colour,
        opacity: f64,
    ) {
        let [x, y] = [x.round(), y.round()];
        self.shade([x, y], [x + width, y + height], colour, |_| opacity);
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
            radius + 0.5 - (x - share * along[0]).hypot(y - share * along[1])
        });
    }

    /// A disc with a pale rim, which shows on any background.
    pub(super) fn dot(&mut self, centre: Point, radius: f64, colour: Colour) {
        self.line(centre, centre, radius + 1.2, PAPER);
        self.line(centre, centre, radius, colour);
    }

    /// A square on its corner, with a pale rim.
    pub(super) fn diamond(&mut self, [x, y]: Point, radius: f64, colour: Colour) {
        for (radius, colour) in [(radius + 3.6, INK), (radius + 2.4, PAPER), (radius, colour)] {
            let reach = radius + 1.0;
            self.shade([x - reach, y - reach], [x + reach, y + reach], colour, |at| {
                (radius - (at[0] - x).abs() - (at[1] - y).abs()) * FRAC_1_SQRT_2 + 0.5
            });
        }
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
    pub(super) fn text(&mut self, [left, middle]: Point, text: &str, font: Font, colour: Colour) {
        let [advance, height] = font.size(" ");
        let glyph = |c| get_raster(c, font.0, font.1);
        for (index, glyph) in
            text.chars().filter_map(|c| glyph(c).or_else(|| glyph('?'))).enumerate()
        {
            for (y, row) in glyph.rows().enumerate() {
                for (x, &cover) in row.iter().enumerate() {
                    let at = [
                        left + index as f64 * advance + x as f64,
                        middle - height / 2.0 + y as f64,
                    ];
                    self.blend(at, colour, f64::from(cover) / 220.0);
                }
            }
        }
    }

    pub(super) fn to_png(&self) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
