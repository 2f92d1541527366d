//! Surplus, shortage, and where stones move.

use anyhow::Result;

use super::{
    Frame, Reduced,
    canvas::{Point, mix},
    figure::{Caption, ColourScale, Figure, LEGIBLE_CELL, OBSTACLE, Symbol, round_step},
};
use crate::grid::Position;

/// More arrows than this cannot be followed, so the flow is drawn in their place.
const MOST_ARROWS: usize = 120;
/// The pixels between the arrows of a flow.
const FLOW_SPACING: f64 = 30.0;

/// Stones that go from one cell to another.
pub(crate) struct Transfer {
    pub(crate) source: Position,
    pub(crate) destination: Position,
    pub(crate) stones: f64,
}

/// Draws a plan. `obstacles` has a value in each cell that is one.
pub(crate) fn draw(
    frame: Frame,
    plan: &[Transfer],
    obstacles: &Reduced,
    subtitle: &str,
) -> Result<Vec<u8>> {
    let mut given = Reduced::new(frame);
    for transfer in plan {
        given.add(transfer.source, transfer.stones);
        given.add(transfer.destination, -transfer.stones);
    }
    let surplus = |bin| given.sum(bin) / frame.cells_in(bin);
    let most = (0..frame.bin_count()).map(|bin| surplus(bin).abs()).fold(0.0, f64::max);
    let most = if most > 0.0 { most } else { 1.0 };
    // Red for surplus and blue for shortage, short of the darkest, on which arrows would be lost.
    let colour =
        |surplus: f64| colorous::RED_BLUE.eval_continuous(0.5 - 0.4 * surplus / most).into_array();
    let tick = round_step(2.0 * most).max(if frame.is_reduced() { 0.0 } else { 1.0 });
    let scale = ColourScale { label: "stones", least: -most, most, colour: &colour, tick };

    let is_few = plan.len() <= MOST_ARROWS;
    let mut key = vec![
        (Symbol::Patch(colour(0.8 * most)), "surplus"),
        (Symbol::Patch(colour(-0.8 * most)), "shortage"),
        (Symbol::Arrow, if is_few { "transfer" } else { "net flow" }),
    ];
    if !obstacles.is_empty() {
        key.push((Symbol::Patch(OBSTACLE), "obstacle"));
    }
    let caption = Caption { title: "Where stones move", subtitle, key };
    let mut figure = Figure::new(frame, &caption, Some(&scale), |bin| {
        mix(colour(surplus(bin)), OBSTACLE, obstacles.share(bin))
    });
    if is_few {
        draw_transfers(&mut figure, frame, plan);
    } else {
        draw_flow(&mut figure, frame, plan, obstacles);
    }
    figure
        .number_cells(|bin| (is_few && surplus(bin) != 0.0).then(|| format!("{:+}", surplus(bin))));
    figure.to_png()
}

/// The point a `share` of the way from one point to another.
fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

fn length(from: Point, to: Point) -> f64 {
    (to[0] - from[0]).hypot(to[1] - from[1])
}

fn draw_transfers(figure: &mut Figure, frame: Frame, plan: &[Transfer]) {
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
        let lane = if down.min(across) == 0 { (down.max(across) - 1).min(3) as f64 } else { 0.0 };
        let aside = trim * lane.sqrt();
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
fn net_flows(frame: Frame, plan: &[Transfer]) -> Vec<(Point, Point)> {
    let squares = frame.pixels.map(|pixels| {
        (pixels as f64 / FLOW_SPACING.max(frame.cell_size())).round().max(1.0) as usize
    });
    let side = [0, 1].map(|axis| frame.pixels[axis] as f64 / squares[axis] as f64);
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
fn draw_flow(figure: &mut Figure, frame: Frame, plan: &[Transfer], obstacles: &Reduced) {
    let flows = net_flows(frame, plan);
    let most =
        flows.iter().map(|&(_, flow)| length([0.0; 2], flow)).fold(f64::MIN_POSITIVE, f64::max);
    for (centre, flow) in flows {
        let size = length([0.0; 2], flow);
        let weight = (size / most).sqrt();
        if weight > 0.1 && obstacles.share(frame.bin_of_pixel(centre.map(|at| at as usize))) < 0.5 {
            let reach = FLOW_SPACING * (0.12 + 0.32 * weight) / size;
            let [from, to] = [-reach, reach]
                .map(|reach| figure.on_sheet([0, 1].map(|axis| centre[axis] + reach * flow[axis])));
            figure.canvas.arrow(from, to, 0.45 + 0.85 * weight);
        }
    }
}
