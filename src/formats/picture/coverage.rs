//! The heat map of distances, and the map of service areas.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::{
    Frame, Reduced,
    canvas::{Colour, Font, INK, PAPER, Point, mix},
    figure::{Caption, ColourScale, Figure, OBSTACLE, Symbol, round_step},
};
use crate::{
    formats::{rounded, shortened},
    grid::Position,
};

const STATION: Colour = [20, 80, 200];
const UNREACHED: Colour = [214, 219, 226];
/// More stations than this would hide the map, so only their cells are coloured.
const MOST_DOTS: usize = 1000;
const MOST_NAMES: usize = 40;

/// What stands on the ground.
pub(crate) struct Scene {
    frame: Frame,
    obstacles: Reduced,
    stations: Reduced,
    /// The first stations and their names, up to one more than [`MOST_DOTS`].
    dots: Vec<(Position, String)>,
}

impl Scene {
    pub(crate) fn new(frame: Frame) -> Self {
        Self {
            frame,
            obstacles: Reduced::new(frame),
            stations: Reduced::new(frame),
            dots: Vec::new(),
        }
    }

    pub(crate) fn add_obstacle(&mut self, at: Position) {
        self.obstacles.add(at, 1.0);
    }

    pub(crate) fn add_station(&mut self, at: Position, name: &str) {
        self.stations.add(at, 1.0);
        if self.dots.len() <= MOST_DOTS {
            self.dots.push((at, shortened(name, 24)));
        }
    }

    /// Draws `distances`, which are in `unit` and reach `farthest`.
    pub(crate) fn heat_map(
        &self,
        distances: &Reduced,
        farthest: f64,
        unit: &str,
        subtitle: &str,
    ) -> Result<Vec<u8>> {
        let most = if farthest > 0.0 { farthest } else { 1.0 };
        let is_whole =
            !self.frame.is_reduced() && self.bins().all(|bin| distances.sum(bin).fract() == 0.0);
        let tick = round_step(most).max(if is_whole { 1.0 } else { 0.0 });
        // Bands of one colour show lines of equal distance.
        let band = (tick / 2.0).max(if is_whole && tick <= 2.0 { 1.0 } else { 0.0 });
        let last_band = (most / band).floor().max(1.0);
        let colour = |distance: f64| {
            let share = ((distance / band).floor() / last_band).min(1.0);
            colorous::YELLOW_ORANGE_RED.eval_continuous(share).into_array()
        };
        // A band that is one whole number has that number at its middle.
        let shift = if is_whole && band == 1.0 { 0.5 } else { 0.0 };
        let shifted = |distance: f64| colour(distance + shift);
        let scale =
            ColourScale { label: unit, least: -shift, most: most + shift, colour: &shifted, tick };
        let mut figure = self.draw(
            "Distance to the nearest station",
            subtitle,
            Some(&scale),
            distances,
            |bin| distances.mean(bin).map(colour),
        );
        figure.number_cells(|bin| {
            distances.mean(bin).filter(|_| self.stations.sample(bin).is_none()).map(rounded)
        });
        self.finish(figure)
    }

    /// Draws the cells that each station serves, given the number of every cell's `nearest`.
    pub(crate) fn service_areas(&self, nearest: &Reduced, subtitle: &str) -> Result<Vec<u8>> {
        let owner = |bin: usize| nearest.sample(bin).map(|number| number as usize);
        let colours = self.colour_areas(owner);
        let mut figure =
            self.draw("Service areas", subtitle, None, nearest, |bin| Some(colours[&owner(bin)?]));
        figure.draw_borders(INK, 0.45, |a, b| owner(a).zip(owner(b)).is_some_and(|(a, b)| a != b));
        self.finish(figure)
    }

    fn bins(&self) -> std::ops::Range<usize> {
        0..self.frame.bin_count()
    }

    /// A colour for each area that differs from its neighbours', as far as the palette allows.
    fn colour_areas(&self, owner: impl Fn(usize) -> Option<usize>) -> BTreeMap<usize, Colour> {
        // Its grey would pass for cells that are not reached.
        let palette: Vec<_> = colorous::SET3
            .iter()
            .map(|colour| colour.into_array())
            .filter(|[red, green, blue]| red != green || green != blue)
            .collect();
        let mut neighbours = BTreeMap::<usize, BTreeSet<usize>>::new();
        for (bin, area) in self.bins().filter_map(|bin| Some((bin, owner(bin)?))) {
            neighbours.entry(area).or_default();
            let before = [1, self.frame.bins[0]].map(|back| bin.checked_sub(back).and_then(&owner));
            for other in before.into_iter().flatten().filter(|&other| other != area) {
                neighbours.entry(area.max(other)).or_default().insert(area.min(other));
            }
        }
        let mut colours = BTreeMap::new();
        for (area, earlier) in neighbours {
            let mut choices = palette.iter().cycle().skip(area % palette.len()).take(palette.len());
            let free = choices
                .find(|&colour| earlier.iter().all(|other| colours.get(other) != Some(colour)));
            colours.insert(area, *free.unwrap_or(&palette[0]));
        }
        colours
    }

    fn draw(
        &self,
        title: &str,
        subtitle: &str,
        scale: Option<&ColourScale>,
        values: &Reduced,
        colour: impl Fn(usize) -> Option<Colour>,
    ) -> Figure {
        let has_dots = self.dots.len() <= MOST_DOTS;
        let mut key =
            vec![(if has_dots { Symbol::Dot(STATION) } else { Symbol::Patch(STATION) }, "station")];
        if !self.obstacles.is_empty() {
            key.push((Symbol::Patch(OBSTACLE), "obstacle"));
        }
        if self.bins().any(|bin| values.sample(bin).is_none() && self.obstacles.share(bin) < 1.0) {
            key.push((Symbol::Patch(UNREACHED), "not reached"));
        }
        Figure::new(self.frame, &Caption { title, subtitle, key }, scale, |bin| {
            let ground = mix(colour(bin).unwrap_or(UNREACHED), OBSTACLE, self.obstacles.share(bin));
            mix(ground, STATION, if has_dots { 0.0 } else { self.stations.share(bin).sqrt() })
        })
    }

    fn finish(&self, mut figure: Figure) -> Result<Vec<u8>> {
        if self.dots.len() <= MOST_DOTS {
            let least = if self.dots.len() > 100 { 2.8 } else { 5.0 };
            let radius = (self.frame.cell_size() * 0.25).max(least);
            for (at, _) in &self.dots {
                figure.canvas.dot(figure.centre(*at), radius, STATION);
            }
            if self.dots.len() <= MOST_NAMES {
                self.write_names(&mut figure, radius + 5.0);
            }
        }
        figure.to_png()
    }

    /// Puts each name beside its station, on the first side where it is in the frame and clear of
    /// other names.
    fn write_names(&self, figure: &mut Figure, gap: f64) {
        let mut taken: Vec<Label> = Vec::new();
        for (at, name) in self.dots.iter().filter(|(_, name)| !name.is_empty()) {
            let ([x, y], [width, height]) = (self.frame.centre(*at), Font::LABEL.size(name));
            let size = [width + 8.0, height + 2.0];
            let (level, centred) = (y - size[1] / 2.0, x - size[0] / 2.0);
            let sides = [
                [x + gap, level],
                [x - gap - size[0], level],
                [centred, y + gap],
                [centred, y - gap - size[1]],
            ];
            let is_clear = |&corner: &Point| {
                let label = Label { corner, size };
                label.is_within(self.frame) && taken.iter().all(|other| label.is_apart_from(other))
            };
            let Some(corner) = sides.into_iter().find(is_clear) else { continue };
            taken.push(Label { corner, size });
            let [left, top] = figure.on_sheet(corner);
            figure.canvas.rectangle([left, top], size, PAPER, 0.85);
            figure.canvas.text([left + 4.0, top + size[1] / 2.0 + 1.0], name, Font::LABEL, INK);
        }
    }
}

/// The rectangle that a station's name takes.
struct Label {
    corner: Point,
    size: Point,
}

impl Label {
    fn end(&self, axis: usize) -> f64 {
        self.corner[axis] + self.size[axis]
    }

    fn is_within(&self, frame: Frame) -> bool {
        (0..2).all(|axis| self.corner[axis] >= 0.0 && self.end(axis) <= frame.pixels[axis] as f64)
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        (0..2).any(|axis| {
            self.end(axis) <= other.corner[axis] || other.end(axis) <= self.corner[axis]
        })
    }
}
