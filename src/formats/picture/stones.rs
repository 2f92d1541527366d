//! Surplus, shortage, and where stones move.

use std::{collections::HashMap, io::Write};

use anyhow::Result;

use super::{
    backdrop::{Backdrop, CoverOf, OBSTACLE},
    canvas::{Colour, INK, PAPER, Point, mix},
    figure::{Figure, Heading, LEGIBLE_CELL},
    frame::Frame,
    key::{Key, Orientation, Symbol},
    labels::Labels,
    memory,
    side::{ColourScale, Side, round_step},
};
use crate::{
    formats::{rounded, shortened},
    grid::Position,
};

/// More arrows than this cannot be followed, so the flow is drawn in their place. Those between
/// places are mostly short.
const MOST_ARROWS: [usize; 2] = [120, 1000];
/// More places than this are drawn as the cells that they are in.
const MOST_DOTS: usize = 2000;
const MOST_NAMES: usize = 12;
/// The points between the arrows of a flow.
const FLOW_SPACING: f64 = 30.0;
const LAND: Colour = [244, 244, 240];

/// Stones that go from one cell to another.
pub(crate) struct Transfer {
    pub(crate) source: Position,
    pub(crate) destination: Position,
    pub(crate) stones: f64,
    /// They are new, and so no surplus of the source.
    pub(crate) added: bool,
    /// They are discarded, and so meet no shortage.
    pub(crate) removed: bool,
}

impl Transfer {
    /// What it takes from a cell's surplus, or as a negative number gives to a cell's shortage.
    fn ends(&self) -> impl Iterator<Item = (Position, f64)> {
        let gives = (!self.added).then_some((self.source, self.stones));
        gives.into_iter().chain((!self.removed).then_some((self.destination, -self.stones)))
    }
}

pub(crate) struct Drawing<'a> {
    pub(crate) frame: Frame,
    pub(crate) plan: Vec<Transfer>,
    pub(crate) cover: Option<CoverOf<'a>>,
    /// With their names, which may be empty. There are none if the stones came as a grid.
    pub(crate) places: Vec<(Position, &'a str)>,
    /// Whether stones are counted, and not weighed.
    pub(crate) is_whole: bool,
    /// What the stones are, in the plural.
    pub(crate) noun: &'a str,
    pub(crate) orientation: Orientation,
    pub(crate) heading: Heading,
}

pub(crate) fn draw(drawing: &Drawing, out: impl Write) -> Result<()> {
    let &Drawing { frame, ref plan, ref places, is_whole, .. } = drawing;
    let has_dots = (1..=MOST_DOTS).contains(&places.len());
    let (mut given, mut at_places) = (memory::zeroed::<f32>(frame.bin_count())?, HashMap::new());
    for (at, stones) in plan.iter().flat_map(Transfer::ends) {
        match has_dots {
            true => *at_places.entry(at).or_insert(0.0) += stones,
            false => given[frame.bin_of_cell(at)] += stones as f32,
        }
    }
    // A bin shows the mean of a grid's cells, but the sum of its places.
    let surplus = |bin: usize| {
        f64::from(given[bin]) / if places.is_empty() { frame.cells_in(bin) } else { 1.0 }
    };
    let all = (0..frame.bin_count()).map(surplus).chain(at_places.values().copied());
    let most = Some(all.map(f64::abs).fold(0.0, f64::max)).filter(|most| most.is_normal());
    let most = most.unwrap_or(1.0);
    // Red for surplus and blue for shortage, short of the darkest, on which arrows would be lost.
    let colour =
        |surplus: f64| colorous::RED_BLUE.eval_continuous(0.5 - 0.4 * surplus / most).into_array();
    let is_counted = is_whole && (!frame.is_reduced() || !places.is_empty());
    let tick = round_step(2.0 * most).max(if is_counted { 1.0 } else { 0.0 });
    let scale = ColourScale { label: drawing.noun, least: -most, most, colour: &colour, tick };

    let moves: Vec<_> = plan.iter().filter(|it| it.source != it.destination).collect();
    let is_few = moves.len() <= MOST_ARROWS[usize::from(has_dots)];
    let mark = if has_dots { Symbol::Dot } else { Symbol::Patch };
    let paint = |bin| Some(if has_dots { LAND } else { colour(surplus(bin)) });
    let backdrop = Backdrop::paint(frame, drawing.cover, paint)?;
    let mut key = Key::default();
    key.add(mark(colour(0.8 * most)), "surplus");
    key.add(mark(colour(-0.8 * most)), "shortage");
    key.add(Symbol::Arrow, if is_few { "transfer" } else { "net flow" });
    backdrop.add_to(&mut key);
    key.orient(frame, &drawing.orientation);
    let mut figure =
        Figure::new(frame, &drawing.heading, &Side::Scale(scale), &key, &backdrop.colours)?;

    // Dots and arrows shrink in a crowd.
    let radius = (60.0 / (places.len() as f64).sqrt()).clamp(2.5, 8.0);
    match (is_few, has_dots) {
        (true, true) => draw_between_dots(&mut figure, &moves, radius),
        (true, false) => draw_transfers(&mut figure, frame, &moves),
        (false, _) => draw_flow(&mut figure, frame, &moves, &backdrop),
    }
    let net = |at: &Position| at_places.get(at).copied().unwrap_or(0.0);
    let mut dots: Vec<_> = places.iter().filter(|_| has_dots).collect();
    dots.sort_by(|one, other| net(&one.0).abs().total_cmp(&net(&other.0).abs()));
    for (at, _) in &dots {
        let centre = figure.centre(*at);
        let radius = if net(at) == 0.0 { 0.6 * radius } else { radius };
        figure.canvas.line(centre, centre, radius + 0.8, mix(INK, PAPER, 0.45));
        figure.canvas.line(centre, centre, radius, colour(net(at)));
    }
    let mut labels = Labels::new(frame.size());
    dots.iter().for_each(|(at, _)| labels.keep_clear(frame.centre(*at), radius));
    for (at, name) in dots.iter().rev().filter(|(_, name)| !name.is_empty()).take(MOST_NAMES) {
        labels.write(&mut figure, frame.centre(*at), radius + 2.0, &shortened(name, 24));
    }
    figure.number_cells(&backdrop.colours, |bin| {
        let sign = if surplus(bin) > 0.0 { "+" } else { "" };
        (is_few && surplus(bin) != 0.0).then(|| format!("{sign}{}", rounded(surplus(bin))))
    });
    figure.canvas.write_png(out)
}

fn draw_between_dots(figure: &mut Figure, plan: &[&Transfer], radius: f64) {
    let most = plan.iter().map(|transfer| transfer.stones).fold(0.0, f64::max);
    for transfer in plan {
        let (from, to) = (figure.centre(transfer.source), figure.centre(transfer.destination));
        let trim = ((radius + 2.0) / length(from, to)).min(0.35);
        let width = radius / 8.0 * (0.7 + 1.3 * transfer.stones / most);
        figure.canvas.arrow(between(from, to, trim), between(to, from, trim), width.max(0.45));
    }
}

/// The point a `share` of the way from one point to another.
fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

fn length(from: Point, to: Point) -> f64 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

fn draw_transfers(figure: &mut Figure, frame: Frame, plan: &[&Transfer]) {
    let most = plan.iter().map(|transfer| transfer.stones).fold(0.0, f64::max);
    // Arrows stop short of the numbers in the cells.
    let clearance =
        if frame.cell_size() >= LEGIBLE_CELL { (0.32 * frame.cell_size()).min(22.0) } else { 0.0 };
    for transfer in plan {
        let (from, to) = (figure.centre(transfer.source), figure.centre(transfer.destination));
        let trim = clearance / length(from, to);
        // One that runs straight through other cells moves aside from their numbers and arrows.
        let (down, across) = (
            transfer.source.row.abs_diff(transfer.destination.row),
            transfer.source.col.abs_diff(transfer.destination.col),
        );
        let skips = if down.min(across) == 0 { (down.max(across) - 1).min(3) as f64 } else { 0.0 };
        let aside = trim * skips.sqrt();
        let shift = [(to[1] - from[1]) * aside, (from[0] - to[0]) * aside];
        let [from, to] = [from, to].map(|[x, y]| [x + shift[0], y + shift[1]]);
        figure.canvas.arrow(
            between(from, to, trim),
            between(to, from, trim),
            0.7 + transfer.stones / most,
        );
    }
}

/// Sums, in each square of a coarse lattice, the straight lines of the transfers that cross it.
/// Gives each square's centre and its sum.
fn net_flows(frame: Frame, plan: &[&Transfer]) -> Vec<(Point, Point)> {
    let squares = frame
        .size()
        .map(|side| (side / FLOW_SPACING.max(frame.cell_size())).round().max(1.0) as usize);
    let side = [0, 1].map(|axis| frame.size()[axis] / squares[axis] as f64);
    let mut flows = vec![[0.0; 2]; squares[0] * squares[1]];
    for transfer in plan {
        let (from, to) = (frame.centre(transfer.source), frame.centre(transfer.destination));
        let pieces = (2.0 * length(from, to) / FLOW_SPACING).ceil();
        for piece in 0..pieces as usize {
            let at = between(from, to, (piece as f64 + 0.5) / pieces);
            let flow =
                &mut flows[(at[1] / side[1]) as usize * squares[0] + (at[0] / side[0]) as usize];
            *flow =
                [0, 1].map(|axis| flow[axis] + transfer.stones * (to[axis] - from[axis]) / pieces);
        }
    }
    let centre = |index: usize| {
        let square = [index % squares[0], index / squares[0]];
        [0, 1].map(|axis| (square[axis] as f64 + 0.5) * side[axis])
    };
    (0..).map(centre).zip(flows).collect()
}

/// Draws an arrow for the net flow in each square, unless it is slight or lies on obstacles.
fn draw_flow(figure: &mut Figure, frame: Frame, plan: &[&Transfer], backdrop: &Backdrop) {
    let flows = net_flows(frame, plan);
    let most =
        flows.iter().map(|&(_, flow)| length([0.0; 2], flow)).fold(f64::MIN_POSITIVE, f64::max);
    for (centre, flow) in flows {
        let size = length([0.0; 2], flow);
        let weight = (size / most).sqrt();
        if weight > 0.1 && backdrop.colours[frame.bin_at(centre)] != OBSTACLE {
            let reach = FLOW_SPACING * (0.12 + 0.32 * weight) / size;
            let [from, to] = [-reach, reach]
                .map(|reach| figure.on_sheet([0, 1].map(|axis| centre[axis] + reach * flow[axis])));
            figure.canvas.arrow(from, to, 0.45 + 0.85 * weight);
        }
    }
}
