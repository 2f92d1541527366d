//! A map whose lengths vary both ways, as biquadratic pieces of the ellipsoid.
//!
//! The grid is halved until each piece puts every point within a thousandth of a cell of its true
//! place. A piece then gives its cells' centres, and by its derivatives their sides, with no call
//! to the projection. Only along the Earth's edge do pieces shrink to single cells.

use std::{
    array,
    ops::Range,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::earth::{self, Locate, Point, Tensor};
use crate::{
    Error, Result,
    grid::{Shape, Window},
    solver::Control,
};

/// The share of a cell by which a piece may be off, and the metres that a projection's own
/// rounding may add.
const TOLERANCE: (f64, f64) = (1e-3, 2e-3);
/// Where between -1 and 1 a parabola through those and 0 is farthest from a cubic.
const WORST: f64 = 0.577;
const MAX_PIECES: usize = 1 << 20;
/// The most rows and columns together in a map that reaches past the Earth's edge.
const MAX_SIDES_WITH_EDGE: usize = 1 << 17;
/// The most pieces or splits for which memory is reserved at a time.
const MAX_RESERVED: usize = 1 << 12;
const PIECE_BYTES: usize = size_of::<Piece>() + 4 * size_of::<Node>();

enum Node {
    OffEarth,
    Piece(Box<Piece>),
    Halves(Box<[Node; 2]>),
}

/// A polynomial in the rows and columns from the middle of its window.
struct Piece {
    /// By the power of the rows, and then of the columns.
    terms: [[Point; 3]; 3],
}

/// A piece along one row: polynomials in the columns from its middle.
pub(super) struct Strip {
    middle: f64,
    centre: [Point; 3],
    down: [Point; 3],
}

#[inline(always)]
fn value([constant, linear, square]: [Point; 3], at: f64) -> Point {
    array::from_fn(|axis| constant[axis] + at * (linear[axis] + at * square[axis]))
}

#[inline(always)]
fn derivative([_, linear, square]: [Point; 3], at: f64) -> Point {
    array::from_fn(|axis| linear[axis] + 2.0 * at * square[axis])
}

/// The parabola through three points, at `-reach`, 0 and `reach`.
fn parabola([before, middle, after]: [Point; 3], reach: f64) -> [Point; 3] {
    let bend = |axis: usize| (after[axis] - middle[axis]) + (before[axis] - middle[axis]);
    [
        middle,
        array::from_fn(|axis| (after[axis] - before[axis]) / (2.0 * reach)),
        array::from_fn(|axis| bend(axis) / (2.0 * reach * reach)),
    ]
}

fn middle(span: &Range<usize>) -> f64 {
    (span.start + span.end - 1) as f64 / 2.0
}

fn halves(window: &Window) -> [Window; 2] {
    let split = |span: &Range<usize>| {
        let middle = span.start.midpoint(span.end);
        [span.start..middle, middle..span.end]
    };
    match window.rows.len() >= window.cols.len() {
        true => split(&window.rows).map(|rows| Window { rows, cols: window.cols.clone() }),
        false => split(&window.cols).map(|cols| Window { rows: window.rows.clone(), cols }),
    }
}

impl Piece {
    /// Through nine points, up to so many rows and columns from the middle.
    fn through(at: impl Fn(f64, f64) -> Option<Point>, [rows, cols]: [f64; 2]) -> Option<Self> {
        let along =
            |row: f64| Some(parabola([at(row, -cols)?, at(row, 0.0)?, at(row, cols)?], cols));
        let lines = [along(-rows)?, along(0.0)?, along(rows)?];
        let by_col = [0, 1, 2].map(|power| parabola(lines.map(|line| line[power]), rows));
        Some(Self { terms: [0, 1, 2].map(|power| by_col.map(|terms| terms[power])) })
    }

    fn strip(&self, row: f64, middle: f64) -> Strip {
        let by_col = [0, 1, 2].map(|power| self.terms.map(|terms| terms[power]));
        Strip {
            middle,
            centre: by_col.map(|terms| value(terms, row)),
            down: by_col.map(|terms| derivative(terms, row)),
        }
    }

    fn tensor(&self) -> Tensor {
        Tensor::of_sides(self.terms[0][1], self.terms[1][0])
    }
}

impl Strip {
    #[inline(always)]
    pub(super) fn centre(&self, col: f64) -> Point {
        value(self.centre, col - self.middle)
    }

    #[inline(always)]
    pub(super) fn tensor(&self, col: f64) -> Tensor {
        let col = col - self.middle;
        Tensor::of_sides(derivative(self.centre, col), value(self.down, col))
    }
}

/// The tensor at a row and column, from points so many rows and columns away.
pub(super) fn tensor_at(locate: &Locate, [row, col]: [f64; 2], reach: [f64; 2]) -> Option<Tensor> {
    let at = |rows: f64, cols: f64| locate(row + rows, col + cols).map(earth::point);
    let side = |rows: f64, cols: f64| {
        let (before, after) = (at(-rows, -cols)?, at(rows, cols)?);
        Some(array::from_fn(|axis| (after[axis] - before[axis]) / (2.0 * (rows + cols))))
    };
    Some(Tensor::of_sides(side(0.0, reach[1])?, side(reach[0], 0.0)?))
}

pub(super) struct Mesh {
    shape: Shape,
    root: Node,
    pieces: usize,
    /// Of the first piece, for cells that have none.
    pub(super) typical: Tensor,
    pub(super) least_side: f64,
}

impl Mesh {
    pub(super) fn fit(shape: Shape, locate: &Locate, control: &Control) -> Result<Self> {
        let (pieces, splits) = Default::default();
        let fitter = Fitter { shape, locate, control, pieces, splits };
        let root = fitter.node(&Window::whole(shape))?;
        let (mut typical, mut least_side, mut nodes) = (None, f64::MAX, vec![&root]);
        while let Some(node) = nodes.pop() {
            match node {
                Node::OffEarth => {}
                Node::Piece(piece) => {
                    typical.get_or_insert(piece.tensor());
                    least_side = least_side.min(piece.tensor().semi_axes()[0]);
                }
                Node::Halves(both) => nodes.extend(both.iter()),
            }
        }
        let typical = typical.ok_or_else(|| refuse("puts no cell on the Earth"))?;
        Ok(Self { shape, root, pieces: fitter.pieces.into_inner(), typical, least_side })
    }

    pub(super) fn bytes(&self) -> usize {
        self.pieces * PIECE_BYTES
    }

    /// If not, all of it is on the Earth.
    pub(super) fn may_have_edge(&self) -> bool {
        self.shape.rows() + self.shape.cols() <= MAX_SIDES_WITH_EDGE
    }

    /// Gives `visit` the parts of `cols` in order, each with its strip if it is on the Earth.
    pub(super) fn visit(
        &self,
        row: usize,
        cols: Range<usize>,
        visit: &mut impl FnMut(Range<usize>, Option<Strip>),
    ) {
        self.root.visit(&Window::whole(self.shape), &Window { rows: row..row + 1, cols }, visit);
    }
}

impl Node {
    fn visit(
        &self,
        own: &Window,
        wanted: &Window,
        visit: &mut impl FnMut(Range<usize>, Option<Strip>),
    ) {
        let Window { rows, cols } = wanted.clipped_to(own);
        match self {
            _ if rows.is_empty() || cols.is_empty() => {}
            Self::OffEarth => visit(cols, None),
            Self::Piece(piece) => {
                let row = rows.start as f64 - middle(&own.rows);
                visit(cols, Some(piece.strip(row, middle(&own.cols))));
            }
            Self::Halves(both) => {
                both.iter().zip(halves(own)).for_each(|(half, own)| half.visit(&own, wanted, visit))
            }
        }
    }
}

fn refuse(fault: &str) -> Error {
    Error::invalid("placement", format!("placement {fault}"))
}

struct Fitter<'a> {
    shape: Shape,
    locate: &'a Locate,
    control: &'a Control,
    pieces: AtomicUsize,
    splits: AtomicUsize,
}

impl Fitter<'_> {
    fn node(&self, window: &Window) -> Result<Node> {
        self.control.check()?;
        let (row, col) = (middle(&window.rows), middle(&window.cols));
        let at = |rows: f64, cols: f64| (self.locate)(row + rows, col + cols).map(earth::point);
        let reach = [&window.rows, &window.cols].map(|span| span.len() as f64 / 2.0 - 0.25);
        let piece = Piece::through(at, reach);
        if piece.is_none() && self.shape.rows() + self.shape.cols() > MAX_SIDES_WITH_EDGE {
            return Err(refuse(&format!(
                "reaches past the Earth's edge, so the grid's rows and columns may add up to at \
                 most {MAX_SIDES_WITH_EDGE}; use a part of the map, or a map in degrees"
            )));
        }
        if window.cells() == 1 {
            let nearer = |reach: f64| Piece::through(at, [reach; 2]);
            let piece =
                piece.or_else(|| at(0.0, 0.0).and([1e-2, 1e-4].into_iter().find_map(nearer)));
            return piece.map_or(Ok(Node::OffEarth), |piece| self.keep(piece));
        }
        let is_true = |piece: &Piece| {
            let tolerance = (TOLERANCE.0 * piece.tensor().semi_axes()[0]).max(TOLERANCE.1);
            [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0]].iter().all(|signs: &[f64; 2]| {
                let [rows, cols] = [0, 1].map(|axis| signs[axis] * WORST * reach[axis]);
                let fitted = piece.strip(rows, 0.0).centre(cols);
                at(rows, cols).is_some_and(|point| earth::chord(point, fitted) <= tolerance)
            })
        };
        match piece {
            Some(piece) if is_true(&piece) => self.keep(piece),
            None if at(0.0, 0.0).is_none() && self.is_off_earth(window) => Ok(Node::OffEarth),
            _ => {
                self.reserve_ahead(self.splits.fetch_add(1, Relaxed) + 1, size_of::<[Node; 2]>())?;
                let [first, second] = halves(window);
                let (first, second) = match window.cells() > 1 << 10 {
                    true => rayon::join(|| self.node(&first), || self.node(&second)),
                    false => (self.node(&first), self.node(&second)),
                };
                Ok(Node::Halves(Box::new([first?, second?])))
            }
        }
    }

    /// The Earth is in one piece, so it cannot enter a small window without crossing its border.
    fn is_off_earth(&self, Window { rows, cols }: &Window) -> bool {
        let is_small = |span: &Range<usize>, side: usize| span.len() <= side.div_ceil(16);
        let is_off = |row: usize, col: usize| (self.locate)(row as f64, col as f64).is_none();
        is_small(rows, self.shape.rows())
            && is_small(cols, self.shape.cols())
            && rows.clone().all(|row| is_off(row, cols.start) && is_off(row, cols.end - 1))
            && cols.clone().all(|col| is_off(rows.start, col) && is_off(rows.end - 1, col))
    }

    fn keep(&self, piece: Piece) -> Result<Node> {
        let pieces = self.pieces.fetch_add(1, Relaxed) + 1;
        if pieces > MAX_PIECES {
            return Err(refuse(&format!(
                "bends so many cells that {MAX_PIECES} pieces cannot follow it; use larger cells, \
                 a part of the map, or a map in degrees"
            )));
        }
        self.reserve_ahead(pieces, size_of::<Piece>())?;
        Ok(Node::Piece(Box::new(piece)))
    }

    /// Now that there are `count` things of so many `bytes`, makes room for as many again.
    fn reserve_ahead(&self, count: usize, bytes: usize) -> Result<()> {
        match count.is_power_of_two() || count.is_multiple_of(MAX_RESERVED) {
            true => self.control.reserve((count.min(MAX_RESERVED) * bytes) as u64),
            false => Ok(()),
        }
    }
}
