//! What a map of coverage shows besides its colours: obstacles, zones, routes and places.

use std::{collections::BTreeMap, f64::consts::PI, io::Write};

use anyhow::Result;

use super::{
    backdrop::{Backdrop, CoverOf, STATION, UNREACHED},
    canvas::{Colour, INK, PAPER},
    figure::{Figure, Heading},
    frame::Frame,
    key::{Key, Orientation, Symbol},
    labels::{Labels, MOST_NAMES},
    reduce::Reduced,
    side::Side,
    zones::{ZoneMap, Zones},
};
use crate::{
    formats::{rounded, shortened},
    grid::Position,
};

const SITE: Colour = [0, 150, 90];
const ROUTE: Colour = [96, 24, 140];
/// More markers or routes of one kind than this would hide the map. Such stations only colour
/// their cells, but sites are always marked.
pub(crate) const MOST_MARKERS: usize = 1000;

/// In the order in which they are drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Marker {
    Destination,
    Station,
    Site,
}

pub(crate) struct Scene<'a> {
    pub(crate) frame: Frame,
    pub(crate) heading: Heading,
    pub(crate) orientation: Orientation,
    /// What one station is called.
    pub(crate) noun: &'a str,
    pub(crate) cover: Option<CoverOf<'a>>,
    /// Whether `cover` shows stations.
    pub(crate) has_crowd: bool,
    pub(crate) zones: Option<Zones<'a>>,
    /// With their names, which may be empty.
    pub(crate) markers: BTreeMap<Marker, Vec<(Position, String)>>,
    /// The column and the row of each turn, which may be outside the grid.
    pub(crate) routes: Vec<Vec<[f64; 2]>>,
}

impl Scene<'_> {
    fn key(&self, mut key: Key, backdrop: &Backdrop, side: &Side) -> Key {
        let has = |marker| self.markers.contains_key(&marker);
        let entries = [
            (has(Marker::Station), Symbol::Dot(STATION), self.noun),
            (self.has_crowd, Symbol::Patch(STATION), self.noun),
            (has(Marker::Site), Symbol::Diamond(SITE), &format!("new {}", self.noun)),
            (has(Marker::Destination), Symbol::Ring(ROUTE), "destination"),
            (!self.routes.is_empty(), Symbol::Line(ROUTE), "route"),
            (self.zones.is_some(), Symbol::Line(INK), "border"),
            (
                backdrop.has_unreached && !matches!(side, Side::Legend(_)),
                Symbol::Patch(UNREACHED),
                "not reached",
            ),
        ];
        entries
            .into_iter()
            .filter(|entry| entry.0)
            .for_each(|(_, symbol, text)| key.add(symbol, text));
        backdrop.add_to(&mut key);
        key.orient(self.frame, &self.orientation);
        key
    }

    /// Starts a figure in which each bin that has a value has its `colour`. The `key` is how
    /// the figure's own begins.
    pub(super) fn draw_ground(
        &self,
        side: &Side,
        key: Key,
        colour: impl Fn(usize) -> Option<Colour>,
    ) -> Result<(Figure, Backdrop)> {
        let backdrop = Backdrop::paint(self.frame, self.cover, colour)?;
        let key = self.key(key, &backdrop, side);
        Ok((Figure::new(self.frame, &self.heading, side, &key, &backdrop.colours)?, backdrop))
    }

    /// The same for `values`, which are written in the cells with no marker if those are large.
    pub(super) fn draw_values(
        &self,
        side: &Side,
        values: Reduced,
        colour: impl Fn(f64) -> Colour,
    ) -> Result<Figure> {
        let (mut figure, backdrop) =
            self.draw_ground(side, Key::default(), |bin| values.get(bin).map(&colour))?;
        let places = self.markers.values().flatten();
        let mut marked: Vec<_> = places.map(|(at, _)| self.frame.bin_of_cell(*at)).collect();
        marked.sort_unstable();
        figure.number_cells(&backdrop.colours, |bin| {
            values.get(bin).filter(|_| marked.binary_search(&bin).is_err()).map(rounded)
        });
        Ok(figure)
    }

    /// Draws what lies on top of the ground, and writes the PNG.
    pub(super) fn finish(&self, mut figure: Figure, out: impl Write) -> Result<()> {
        let zones = self
            .zones
            .as_ref()
            .map(|zones| ZoneMap::new(zones, self.frame, self.cover))
            .transpose()?;
        zones.iter().for_each(|zones| zones.draw_borders(&mut figure));
        let thickness = if self.routes.len() > MOST_NAMES { 0.6 } else { 1.2 };
        for (radius, colour) in [(thickness + 0.9, PAPER), (thickness, ROUTE)] {
            for leg in self.routes.iter().flat_map(|route| route.array_windows()) {
                let [from, to] = leg.map(|cell| self.frame.centre_of(cell));
                figure.draw_segment(from, to, radius, colour);
            }
        }
        let mut labels = self.draw_markers(&mut figure);
        zones.iter().for_each(|zones| zones.write_names(&mut figure, &mut labels));
        figure.canvas.write_png(out)
    }

    /// The radius of a marker. Those of a kind take a small share of the map, however many they are.
    fn radius(&self, marker: Marker) -> f64 {
        const SHARE_OF_MAP: f64 = 0.015;
        let rivals = self.markers[&marker].len();
        let [width, height] = self.frame.size();
        let fitting = (SHARE_OF_MAP * width * height / (PI * rivals as f64)).sqrt().clamp(1.3, 5.0);
        fitting.max(0.2 * self.frame.cell_size()) * if marker == Marker::Site { 1.5 } else { 1.0 }
    }

    /// Sites have the first choice of room for their names.
    fn draw_markers(&self, figure: &mut Figure) -> Labels {
        let mut labels = Labels::new(self.frame.size());
        // A few stay in sight on top of a crowd.
        let mut kinds: Vec<_> = self.markers.iter().collect();
        kinds.sort_by_key(|(_, places)| places.len() <= MOST_NAMES);
        for (&marker, places) in kinds {
            let radius = self.radius(marker);
            for (at, _) in places {
                let centre = figure.centre(*at);
                match marker {
                    Marker::Destination => figure.canvas.ring(centre, radius, ROUTE),
                    Marker::Station => figure.canvas.dot(centre, radius, STATION),
                    Marker::Site => figure.canvas.diamond(centre, radius, SITE),
                }
                labels.keep_clear(self.frame.centre(*at), radius + 1.0);
            }
        }
        for (&marker, places) in
            self.markers.iter().rev().filter(|(_, places)| places.len() <= MOST_NAMES)
        {
            for (at, name) in places.iter().filter(|(_, name)| !name.is_empty()) {
                labels.write(
                    figure,
                    self.frame.centre(*at),
                    self.radius(marker) + 3.0,
                    &shortened(name, 32),
                );
            }
        }
        labels
    }
}
