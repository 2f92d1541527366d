//! What a map of coverage shows besides its colours: obstacles, zones, routes and places.

use std::{collections::BTreeMap, ops::Range};

use anyhow::Result;

use super::{
    Frame, Reduced,
    canvas::{Colour, INK, PAPER, Point, mix},
    figure::{Caption, Figure, OBSTACLE, Side, Symbol, scale_bar},
    labels::Labels,
};
use crate::{
    formats::{rounded, shortened},
    grid::Position,
};

pub(super) const UNREACHED: Colour = [184, 188, 196];
/// Faint, but unlike the palest distance, so that a river of no data does not pass for a road.
const NO_DATA: Colour = [222, 235, 247];
const STATION: Colour = [20, 80, 200];
const SITE: Colour = [0, 150, 90];
const ROUTE: Colour = [96, 24, 140];
/// More markers or routes of one kind than this would hide the map. Such stations only colour
/// their cells.
const MOST_MARKERS: usize = 1000;
/// With more of one kind than this, none is named.
const MOST_NAMES: usize = 40;

/// In the order in which they are drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Marker {
    Destination,
    Station,
    Site,
}

pub(crate) struct Scene {
    pub(super) frame: Frame,
    title: String,
    subtitle: String,
    /// The scale bar's pixels, and what they stand for.
    bar: Option<(f64, String)>,
    obstacles: Reduced,
    /// The obstacles that are cells with no data.
    gaps: Reduced,
    stations: Reduced,
    zones: Option<Reduced>,
    /// The first of each kind and their names, up to one more than [`MOST_MARKERS`] but for sites.
    markers: BTreeMap<Marker, Vec<(Position, String)>>,
    /// Up to one more than [`MOST_MARKERS`].
    routes: Vec<Vec<Point>>,
}

impl Scene {
    pub(crate) fn new(frame: Frame, title: String, subtitle: String) -> Self {
        let [obstacles, gaps, stations] = [(); 3].map(|()| Reduced::new(frame));
        let (markers, routes) = Default::default();
        Self {
            frame,
            title,
            subtitle,
            bar: None,
            obstacles,
            gaps,
            stations,
            zones: None,
            markers,
            routes,
        }
    }

    /// Adds a scale bar for cells of a `width`, which is that of the middle row if it `varies`.
    pub(crate) fn set_scale(&mut self, width: f64, unit: Option<&str>, varies: bool) {
        let remark = if varies { " at mid-height" } else { "" };
        self.bar = scale_bar(self.frame, width, unit).map(|(pixels, text)| (pixels, text + remark));
    }

    pub(crate) fn set_zones(&mut self, zones: Reduced) {
        self.zones = Some(zones);
    }

    pub(crate) fn add_obstacle(&mut self, at: Position) {
        self.obstacles.add(at, 1.0);
    }

    pub(crate) fn add_gap(&mut self, at: Position) {
        self.gaps.add(at, 1.0);
    }

    pub(crate) fn add_marker(&mut self, marker: Marker, at: Position, name: &str) {
        if marker == Marker::Station {
            self.stations.add(at, 1.0);
        }
        let markers = self.markers.entry(marker).or_default();
        if markers.len() <= MOST_MARKERS || marker == Marker::Site {
            markers.push((at, shortened(name, 32)));
        }
    }

    /// `turns` are columns and rows, which may be outside the grid.
    pub(crate) fn add_route(&mut self, turns: impl Iterator<Item = [f64; 2]>) {
        if self.routes.len() <= MOST_MARKERS {
            let route: Vec<_> = turns.map(|cell| self.frame.centre_of(cell)).collect();
            self.routes.extend((route.len() > 1).then_some(route));
        }
    }

    pub(super) fn bins(&self) -> Range<usize> {
        0..self.frame.bin_count()
    }

    pub(super) fn has_zones(&self) -> bool {
        self.zones.is_some()
    }

    /// Each kind of marker that is drawn, and its places.
    fn shown_markers(&self) -> impl DoubleEndedIterator<Item = (Marker, &[(Position, String)])> {
        let kinds = self.markers.iter().map(|(&marker, places)| (marker, &places[..]));
        kinds.filter(|&(marker, places)| places.len() <= MOST_MARKERS || marker == Marker::Site)
    }

    fn shown_routes(&self) -> &[Vec<Point>] {
        if self.routes.len() <= MOST_MARKERS { &self.routes } else { &[] }
    }

    fn has_crowd_of_stations(&self) -> bool {
        self.markers.get(&Marker::Station).is_some_and(|stations| stations.len() > MOST_MARKERS)
    }

    /// `shows_unreached` is for a side that does not.
    fn key(&self, shows_unreached: bool) -> Vec<(Symbol, &str)> {
        let has = |kind| self.shown_markers().any(|(marker, _)| marker == kind);
        let entries = [
            (has(Marker::Station), Symbol::Dot(STATION), "station"),
            (self.has_crowd_of_stations(), Symbol::Patch(STATION), "station"),
            (has(Marker::Site), Symbol::Diamond(SITE), "new station"),
            (has(Marker::Destination), Symbol::Ring(ROUTE), "destination"),
            (!self.shown_routes().is_empty(), Symbol::Line(ROUTE), "route"),
            (self.has_zones(), Symbol::Line(INK), "zone border"),
            (!self.obstacles.is_empty(), Symbol::Patch(OBSTACLE), "obstacle"),
            (!self.gaps.is_empty(), Symbol::Patch(NO_DATA), "no data"),
            (shows_unreached, Symbol::Patch(UNREACHED), "not reached"),
        ];
        let entries =
            entries.into_iter().filter_map(|(is, symbol, text)| is.then_some((symbol, text)));
        entries
            .chain(self.bar.iter().map(|(pixels, text)| (Symbol::Bar(*pixels), &text[..])))
            .collect()
    }

    /// Starts a figure in which each bin that has one of `values` has its `colour`.
    pub(super) fn draw_ground(
        &self,
        side: Side,
        values: &Reduced,
        colour: impl Fn(usize) -> Option<Colour>,
    ) -> Figure {
        let blocked = |bin| self.obstacles.share(bin) + self.gaps.share(bin);
        let shows_unreached = !matches!(side, Side::Legend(_))
            && self.bins().any(|bin| values.sample(bin).is_none() && blocked(bin) < 1.0 - 1e-9);
        let caption = Caption {
            title: &self.title,
            subtitle: &self.subtitle,
            key: self.key(shows_unreached),
        };
        let is_crowd = self.has_crowd_of_stations();
        Figure::new(self.frame, &caption, side, |bin| {
            let ground = mix(colour(bin).unwrap_or(UNREACHED), OBSTACLE, self.obstacles.share(bin));
            let ground = mix(ground, NO_DATA, self.gaps.share(bin));
            mix(ground, STATION, if is_crowd { self.stations.share(bin).sqrt() } else { 0.0 })
        })
    }

    /// Writes their distances in the cells that have no marker, if they are large enough.
    pub(super) fn number_cells(&self, figure: &mut Figure, distances: &Reduced) {
        let places = self.shown_markers().flat_map(|(_, places)| places);
        let mut marked: Vec<_> = places.map(|(at, _)| self.frame.bin_of_cell(*at)).collect();
        marked.sort_unstable();
        figure.number_cells(|bin| {
            distances.mean(bin).filter(|_| marked.binary_search(&bin).is_err()).map(rounded)
        });
    }

    /// Draws what lies on top of the ground, and gives the PNG.
    pub(super) fn finish(&self, mut figure: Figure) -> Result<Vec<u8>> {
        if let Some(zones) = &self.zones {
            figure.draw_borders(INK, 0.9, |a, b| zones.sample(a) != zones.sample(b));
        }
        let thickness = if self.routes.len() > MOST_NAMES { 0.6 } else { 1.2 };
        for (radius, colour) in [(thickness + 0.9, PAPER), (thickness, ROUTE)] {
            for &[from, to] in self.shown_routes().iter().flat_map(|route| route.array_windows()) {
                figure.draw_segment(from, to, radius, colour);
            }
        }

        let mut labels = Labels::new(self.frame.pixels);
        for (marker, places) in self.shown_markers() {
            let (radius, reach) = self.marker_size(marker, places.len());
            for (at, _) in places {
                let centre = figure.centre(*at);
                match marker {
                    Marker::Destination => figure.canvas.ring(centre, radius, ROUTE),
                    Marker::Station => figure.canvas.dot(centre, radius, STATION),
                    Marker::Site => figure.canvas.diamond(centre, radius, SITE),
                }
                labels.keep_clear(self.frame.centre(*at), reach);
            }
        }
        // Among stations that only colour their cells, any label might hide one.
        if !self.has_crowd_of_stations() {
            self.write_names(&mut figure, &mut labels);
        }
        figure.to_png()
    }

    /// The radius of each of `count` markers, and how far it reaches with its rim.
    fn marker_size(&self, marker: Marker, count: usize) -> (f64, f64) {
        let radius = (self.frame.cell_size() * 0.25).max(if count > 100 { 2.8 } else { 5.0 });
        match marker {
            Marker::Site => (radius + 2.5, radius + 6.5),
            _ => (radius, radius + 1.5),
        }
    }

    /// Sites have the first choice of room, and zones the last.
    fn write_names(&self, figure: &mut Figure, labels: &mut Labels) {
        for (marker, places) in
            self.shown_markers().rev().filter(|(_, places)| places.len() <= MOST_NAMES)
        {
            let (_, reach) = self.marker_size(marker, places.len());
            for (at, name) in places.iter().filter(|(_, name)| !name.is_empty()) {
                labels.write(figure, self.frame.centre(*at), reach + 2.0, name);
            }
        }
        if let Some(zones) = &self.zones {
            self.number_zones(zones, figure, labels);
        }
    }

    /// Unless zones are many, writes each one's number as near to its centroid as there is room.
    fn number_zones(&self, zones: &Reduced, figure: &mut Figure, labels: &mut Labels) {
        const MOST_TRIES: usize = 500;
        let mut points = BTreeMap::<i64, Vec<Point>>::new();
        let with_data = self.bins().filter(|&bin| self.gaps.share(bin) < 0.5);
        for (bin, zone) in with_data.filter_map(|bin| Some((bin, zones.sample(bin)?))) {
            points.entry(zone as i64).or_default().push(self.frame.centre_of_bin(bin));
            if points.len() > MOST_NAMES {
                return;
            }
        }
        for (zone, points) in points {
            let mean =
                |axis: usize| points.iter().map(|at| at[axis]).sum::<f64>() / points.len() as f64;
            let [x, y] = [0, 1].map(mean);
            let mut tries: Vec<_> =
                points.iter().step_by(points.len().div_ceil(MOST_TRIES)).collect();
            tries.sort_by_key(|at| (at[0] - x).hypot(at[1] - y) as u64);
            labels.write_over(figure, tries.into_iter().copied(), &format!("zone {zone}"));
        }
    }
}
