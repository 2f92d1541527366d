//! Narrows the stations left and right of the window to the few that can matter to a row.
//!
//! A station is dropped from a rectangle when another is nearer in all of it. The window is halved
//! again and again, each half filtering its parent's list, so that many stations do not cost their
//! number in every row. The top of that tree is shared by the bands, and each band does the rest.

use std::{ops::Range, sync::Mutex};

use super::{
    envelope::BYTES_PER_COLUMN,
    list::{Station, StationList},
};
use crate::{
    Result,
    grid::Window,
    solver::{
        Control,
        coverage::{
            banding::Banding,
            problem::Problem,
            ruler::{Offset, Ruler},
        },
    },
};

/// A list this short costs less to use than to filter.
const FEW: usize = 8;
/// A list this short costs a band less to filter than to compute its cells.
const SHARED_FEW: usize = 256;
/// The shared lists hold at most this many times the stations in all.
const SHARED_COPIES: usize = 4;

/// A band seldom starts from more stations than this, unless they stand on a circle around it.
const MANY: usize = 1 << 12;
/// A band's lists shrink by a quarter or more at each step, so they hold at most four times the first.
const BAND_BYTES_PER_STATION: usize = 5 * size_of::<Station>() + BYTES_PER_COLUMN;

/// Takes a row, and its stations on the left and on the right.
pub(super) type Visit<'a> = dyn FnMut(usize, &[Station], &[Station]) + 'a;

pub(super) struct Sides {
    root: Node,
    /// Held by a band that starts from [`MANY`] stations, so that memory is set aside for only one.
    crowded: Mutex<()>,
}

enum Node {
    /// The stations outside `cols` that may be nearest to a cell of this node, by column.
    Leaf { cols: Range<usize>, stations: Vec<Station> },
    /// The first child has the cells of `first`, and the second has the rest.
    Split { first: Window, children: Box<[Node; 2]> },
}

/// The shared lists, those of the nodes being split, and those of one crowded band.
pub(super) fn memory(problem: &Problem, banding: &Banding, stations: usize) -> usize {
    let has_sides = banding.band(0).cols.len() < problem.shape().cols();
    let shared = 2 * SHARED_COPIES * size_of::<Station>();
    usize::from(has_sides) * stations * shared.max(shared / 2 + BAND_BYTES_PER_STATION)
}

pub(super) fn scratch_memory(stations: usize) -> usize {
    stations.min(MANY) * BAND_BYTES_PER_STATION
}

impl Sides {
    pub(super) fn new(
        list: &StationList,
        banding: &Banding,
        ruler: Ruler,
        control: &Control,
    ) -> Result<Self> {
        let (down, across) = banding.shape();
        let filter = Filter { list, ruler, control };
        let stations = filter.narrow(&[], 0..usize::MAX, &banding.span(0..down, 0..across))?;
        let room = SHARED_COPIES * list.stations().len();
        let root = filter.split(banding, 0..down, 0..across, stations, room)?;
        Ok(Self { root, crowded: Mutex::default() })
    }

    /// Visits the rows of `band` from the top. Rows share their stations in strips.
    pub(super) fn for_each_row(
        &self,
        list: &StationList,
        band: &Window,
        ruler: Ruler,
        control: &Control,
        visit: &mut Visit,
    ) -> Result<()> {
        let filter = Filter { list, ruler, control };
        let mut node = &self.root;
        let (cols, stations) = loop {
            match node {
                Node::Split { first, children } => {
                    node = &children[usize::from(!first.contains(band.origin()))]
                }
                Node::Leaf { cols, stations } => break (cols, stations),
            }
        };
        let beside = list.in_cols(cols.clone()).len() - list.in_cols(band.cols.clone()).len();
        let _turn = (stations.len() + beside > MANY).then(|| self.crowded.lock());
        filter.strips(band, &filter.narrow(stations, cols.clone(), band)?, visit)
    }
}

struct Filter<'a> {
    list: &'a StationList,
    ruler: Ruler,
    control: &'a Control,
}

impl Filter<'_> {
    /// Halves a block of bands, columns first, while its lists are long and fit in `room`.
    fn split(
        &self,
        banding: &Banding,
        down: Range<usize>,
        across: Range<usize>,
        stations: Vec<Station>,
        room: usize,
    ) -> Result<Node> {
        let cols = banding.span(down.clone(), across.clone()).cols;
        let halves = match (down.len(), across.len()) {
            (_, 2..) if stations.len() + self.list.in_cols(cols.clone()).len() > SHARED_FEW => {
                halve(across).map(|across| (down.clone(), across))
            }
            (2.., 1) if stations.len() > SHARED_FEW => {
                halve(down).map(|down| (down, across.clone()))
            }
            _ => return Ok(Node::Leaf { cols, stations }),
        };
        let [first, second] = halves.clone().map(|(down, across)| banding.span(down, across));
        let lists = [
            self.narrow(&stations, cols.clone(), &first)?,
            self.narrow(&stations, cols.clone(), &second)?,
        ];
        let Some(spare) = room.checked_sub(lists[0].len() + lists[1].len()) else {
            return Ok(Node::Leaf { cols, stations });
        };
        drop(stations);
        let child = |(down, across): (Range<usize>, Range<usize>), stations: Vec<Station>| {
            let room = stations.len() + spare / 2;
            self.split(banding, down, across, stations, room)
        };
        let ([upper, lower], [upper_list, lower_list]) = (halves, lists);
        Ok(Node::Split {
            first,
            children: Box::new([child(upper, upper_list)?, child(lower, lower_list)?]),
        })
    }

    fn strips(&self, strip: &Window, stations: &[Station], visit: &mut Visit) -> Result<()> {
        if stations.len() <= FEW || strip.rows.len() <= FEW {
            let (left, right) = left_and_right(stations, strip);
            return strip.rows.clone().try_for_each(|row| {
                visit(row, left, right);
                self.control.check()
            });
        }
        halve(strip.rows.clone()).into_iter().try_for_each(|rows| {
            let half = Window { rows, cols: strip.cols.clone() };
            let fewer = Some(self.narrow(stations, strip.cols.clone(), &half)?)
                .filter(|fewer| 4 * fewer.len() <= 3 * stations.len());
            self.strips(&half, fewer.as_deref().unwrap_or(stations), visit)
        })
    }

    /// The stations outside the columns of `area` that may be nearest in it, given `outer`: those
    /// outside `outer_cols` that may be.
    fn narrow(
        &self,
        outer: &[Station],
        outer_cols: Range<usize>,
        area: &Window,
    ) -> Result<Vec<Station>> {
        let (left, right) = left_and_right(outer, area);
        let inner_left = self.list.in_cols(outer_cols.start..area.cols.start);
        let inner_right = self.list.in_cols(area.cols.end..outer_cols.end);
        let stations = || [left, inner_left, inner_right, right].into_iter().flatten();
        let Some(first) = stations().next() else { return Ok(Vec::new()) };

        let [top, bottom] = ends(&area.rows);
        let corners = ends(&area.cols).map(|col| [(top, col), (bottom, col)]);
        let mut winners = [first; 4];
        for station in stations() {
            self.control.check()?;
            for (winner, &(row, col)) in winners.iter_mut().zip(corners.as_flattened()) {
                if self.beats(station, winner, row, col) {
                    *winner = station;
                }
            }
        }
        let mut kept = Vec::new();
        for station in stations() {
            self.control.check()?;
            if !winners.iter().any(|winner| self.beats_everywhere(winner, station, area)) {
                kept.push(*station);
            }
        }
        kept.shrink_to_fit();
        Ok(kept)
    }

    /// Ties go to the lower number, and then to the left, as they do in the envelope.
    #[inline(always)]
    fn beats(&self, a: &Station, b: &Station, row: u32, col: u32) -> bool {
        let offset = |station: &Station| Offset {
            cols: station.col.abs_diff(col),
            rows: station.row.abs_diff(row),
        };
        let rank = |station: &Station| (station.number, station.col, station.row);
        self.ruler.compare(offset(a), offset(b)).then_with(|| rank(a).cmp(&rank(b))).is_lt()
    }

    /// Along a row, the lead passes at most once, to the station on the right; likewise down a
    /// column. So `b` does best in the corner on its side. If the two are in line, it does best at
    /// either end or level with them.
    fn beats_everywhere(&self, a: &Station, b: &Station, area: &Window) -> bool {
        let best_for_b = |a: u32, b: u32, span: &Range<usize>| {
            let [low, high] = ends(span);
            let tried = if b < a {
                0..1
            } else if b > a {
                1..2
            } else {
                0..3
            };
            tried.map(move |place| [low, high, b.clamp(low, high)][place])
        };
        best_for_b(a.row, b.row, &area.rows)
            .all(|row| best_for_b(a.col, b.col, &area.cols).all(|col| self.beats(a, b, row, col)))
    }
}

fn left_and_right<'a>(stations: &'a [Station], area: &Window) -> (&'a [Station], &'a [Station]) {
    stations.split_at(stations.partition_point(|station| (station.col as usize) < area.cols.start))
}

fn ends(span: &Range<usize>) -> [u32; 2] {
    [span.start as u32, span.end as u32 - 1]
}

fn halve(span: Range<usize>) -> [Range<usize>; 2] {
    let middle = span.start.midpoint(span.end);
    [span.start..middle, middle..span.end]
}
