//! The ground written from the contract's definitions, and Dijkstra's method over it.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    grid::Position,
    solver::{
        CellSize, Metric,
        coverage::Request,
        ground::{Effect, Spot, TravelMode},
    },
};

#[derive(Clone, Copy)]
struct Cell {
    /// Infinite for an obstacle.
    cost: f64,
    mode: TravelMode,
    km_per_hour: f64,
}

pub(super) struct Plain<'a> {
    request: &'a Request,
    cells: Vec<Cell>,
    sizes: Vec<CellSize>,
    wraps: bool,
}

impl<'a> Plain<'a> {
    /// `sizes` has each row's.
    pub(super) fn new(request: &'a Request, sizes: Vec<CellSize>, wraps: bool) -> Self {
        let shape = request.city.shape();
        let costing = |cost| Cell { cost, mode: TravelMode::Walking, km_per_hour: 0.0 };
        let of_class = |value: i64| {
            let speeds = &request.land_cover.as_ref().unwrap().speeds;
            let speed = speeds.iter().find(|speed| speed.value == value).unwrap();
            let km_per_hour = speed.km_per_hour;
            Cell { cost: 0.06 / km_per_hour, mode: speed.mode.unwrap(), km_per_hour }
        };
        let cell = |at: Position| match (&request.costs, &request.land_cover) {
            _ if request.city.get(at) == Some(3.0) => costing(f64::INFINITY),
            (Some(costs), _) => costing(costs.get(at).unwrap()),
            (_, Some(cover)) => of_class(cover.classes.get(at).unwrap() as i64),
            _ => costing(1.0),
        };
        let mut cells: Vec<_> =
            (0..shape.cells()).map(|index| cell(shape.position(index))).collect();
        for change in &request.changes {
            for (index, cell) in cells.iter_mut().enumerate() {
                let at = shape.position(index);
                if change.cells.iter().any(|(row, cols)| *row == at.row && cols.contains(&at.col)) {
                    *cell = match change.effect {
                        Effect::Close => costing(f64::INFINITY),
                        Effect::CostFactor(factor) => Cell { cost: cell.cost * factor, ..*cell },
                        Effect::Cost(cost) => costing(cost),
                        Effect::LandClass(value) => of_class(value),
                    };
                }
            }
        }
        Self { request, cells, sizes, wraps }
    }

    pub(super) fn is_open(&self, at: Position) -> bool {
        self.open_cell([at.row as f64, at.col as f64]).is_some()
    }

    /// The cell that holds a point, if it is open.
    fn open_cell(&self, [row, col]: [f64; 2]) -> Option<(Position, Cell)> {
        let shape = self.request.city.shape();
        let (row, col) = (row.round() as isize, col.round() as isize);
        let col = if self.wraps { col.rem_euclid(shape.cols() as isize) } else { col };
        let at = Position::new(row.try_into().ok()?, col.try_into().ok()?);
        let cell = shape.contains(at).then(|| self.cells[shape.index(at)])?;
        cell.cost.is_finite().then_some((at, cell))
    }

    /// The open cells that touch a point: four times over for a point inside one.
    fn touching(&self, [row, col]: [f64; 2]) -> [Option<(Position, Cell)>; 4] {
        [[-0.01, -0.01], [-0.01, 0.01], [0.01, -0.01], [0.01, 0.01]]
            .map(|[down, right]| self.open_cell([row + down, col + right]))
    }

    fn is_place(&self, spot: Spot) -> bool {
        let shape = self.request.city.shape();
        let is_inside = |at: isize, side: usize| (0..=2 * side as isize - 2).contains(&at);
        let [a, b, c, d] = self.touching(point(spot)).map(|cell| cell.is_some());
        let is_pinched = a && d && !b && !c || b && c && !a && !d;
        is_inside(spot[0], shape.rows())
            && (self.wraps || is_inside(spot[1], shape.cols()))
            && (a || b || c || d)
            && (self.request.cut_corners || !is_pinched)
    }

    fn length(&self, from: Spot, [down, right]: Spot) -> f64 {
        let middle = from[0] as f64 / 2.0 + down as f64 / 4.0;
        let row = if down % 2 == 0 { middle } else { middle.floor() + 0.5 };
        let [a, b] = [row.floor(), row.ceil()].map(|row| self.sizes[row as usize]);
        let across = (a.width + b.width) / 2.0 * right as f64 / 2.0;
        let along = (a.height + b.height) / 2.0 * down as f64 / 2.0;
        if self.request.metric == Metric::Chessboard { a.width } else { across.hypot(along) }
    }

    fn factor(&self, (at, cell): (Position, Cell), rise: f64, length: f64) -> Option<f64> {
        let Some(slope) = &self.request.slope else { return Some(1.0) };
        let gradient = if slope.toward_stations { -rise } else { rise } / length;
        match cell.mode {
            _ if slope.exempt.as_ref().is_some_and(|exempt| exempt.get(at) != Some(0.0)) => {
                Some(1.0)
            }
            TravelMode::Motorized => Some(1.0),
            TravelMode::Walking if !slope.factors.is_empty() => {
                let mut pairs = slope.factors.array_windows();
                let [a, b] = pairs.find(|[a, b]| (a.gradient..=b.gradient).contains(&gradient))?;
                let share = (gradient - a.gradient) / (b.gradient - a.gradient);
                Some(a.factor + (b.factor - a.factor) * share)
            }
            _ if gradient.abs() > 2.0 => None,
            TravelMode::Walking => Some((3.5 * (gradient + 0.05).abs() - 0.175).exp()),
            TravelMode::Bicycling => {
                let power = |v: f64, g: f64| v * (931.0 * (0.012 + g) + v * v / 4.0);
                let flat = cell.km_per_hour / 3.6;
                let (mut slow, mut fast) = (0.0, 2.0 * flat);
                for _ in 0..45 {
                    let speed = (slow + fast) / 2.0;
                    *if power(speed, gradient) > power(flat, 0.0) {
                        &mut fast
                    } else {
                        &mut slow
                    } = speed;
                }
                Some(flat / fast)
            }
        }
    }

    fn height(&self, spot: Spot) -> f64 {
        let Some(slope) = &self.request.slope else { return 0.0 };
        let cells = self.touching(point(spot)).into_iter().flatten();
        let heights: Vec<_> = cells.map(|(at, _)| slope.elevations.get(at).unwrap()).collect();
        heights.iter().sum::<f64>() / heights.len() as f64
    }

    /// The moves that the metric has.
    pub(super) fn moves(&self) -> Vec<Spot> {
        let kinds: &[_] = match self.request.metric {
            Metric::Manhattan => &[[0, 2]],
            Metric::Chessboard | Metric::Octile => &[[0, 2], [2, 2]],
            Metric::Euclidean => &[[0, 2], [1, 1], [1, 3]],
        };
        let all = (-3_isize..=3).flat_map(|down| (-3_isize..=3).map(move |right| [down, right]));
        all.filter(|[a, b]| kinds.contains(&[a.abs().min(b.abs()), a.abs().max(b.abs())])).collect()
    }

    /// The cost of a move away from a station, unless it cannot be taken.
    pub(super) fn cost(&self, from: Spot, by: Spot) -> Option<f64> {
        let to = [from[0] + by[0], from[1] + by[1]];
        let sides = [[from[0], to[1]], [to[0], from[1]]];
        let is_cut = by.map(isize::abs) == [2, 2] && !sides.iter().all(|&side| self.is_place(side));
        if !self.is_place(from) || !self.is_place(to) || is_cut && !self.request.cut_corners {
            return None;
        }
        let (length, rise) = (self.length(from, by), self.height(to) - self.height(from));
        // Each sixth of any move lies in one cell, or along one side.
        let sixths = (0..6).map(|sixth| {
            let share = (f64::from(sixth) + 0.5) / 6.0;
            let at = [0, 1].map(|axis| (from[axis] as f64 + share * by[axis] as f64) / 2.0);
            let mut cells = self.touching(at).into_iter().flatten().collect::<Vec<_>>();
            cells.dedup_by_key(|cell| cell.0);
            let cost =
                |cell: (Position, Cell)| Some(cell.1.cost * self.factor(cell, rise, length)?);
            cells.into_iter().filter_map(cost).reduce(f64::min)
        });
        Some(length * sixths.sum::<Option<f64>>()? / 6.0)
    }

    /// Each station's distance to every cell.
    pub(super) fn distances(&self) -> Vec<Vec<f64>> {
        let (shape, moves) = (self.request.city.shape(), self.moves());
        let cols = 2 * shape.cols();
        let index = |[row, col]: Spot| row as usize * cols + col.rem_euclid(cols as isize) as usize;
        let mut steps = vec![None; 4 * shape.cells()];
        let mut search = |number: usize, station: Position| {
            let mut found = vec![f64::INFINITY; 4 * shape.cells()];
            let delay = self.request.delays.get(number).copied().unwrap_or(0.0);
            let mut heap = BinaryHeap::from([Reverse((delay.to_bits(), index(spot(station))))]);
            while let Some(Reverse((bits, place))) = heap.pop() {
                if found[place].is_finite() {
                    continue;
                }
                found[place] = f64::from_bits(bits);
                let from = [place / cols, place % cols].map(|at| at as isize);
                let step = |&by: &Spot| {
                    self.cost(from, by)
                        .map(|cost| (index([from[0] + by[0], from[1] + by[1]]), cost))
                };
                let steps = steps[place]
                    .get_or_insert_with(|| moves.iter().filter_map(step).collect::<Vec<_>>());
                heap.extend(
                    steps.iter().map(|&(to, cost)| Reverse(((found[place] + cost).to_bits(), to))),
                );
            }
            (0..shape.cells()).map(|cell| found[index(spot(shape.position(cell)))]).collect()
        };
        self.request.stations.iter().enumerate().map(|(number, &at)| search(number, at)).collect()
    }
}

pub(super) fn spot(at: Position) -> Spot {
    [at.row, at.col].map(|whole| 2 * whole as isize)
}

fn point(spot: Spot) -> [f64; 2] {
    spot.map(|halves| halves as f64 / 2.0)
}
