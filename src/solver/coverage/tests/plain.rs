//! Coverage written from the contract's definitions, with no thought for speed.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::{
    grid::{Position, Window},
    solver::coverage::{CellSize, Metric, Request},
};

/// A request, with its stations numbered.
pub(super) struct Plain<'a> {
    pub(super) request: &'a Request,
    pub(super) stations: Vec<Position>,
    pub(super) window: Window,
    /// Unless on open ground: every station's distance to every cell.
    searched: Option<Vec<Vec<f64>>>,
    costs: Vec<f64>,
}

impl<'a> Plain<'a> {
    pub(super) fn new(request: &'a Request) -> Self {
        let shape = request.city.shape();
        let window = request.window.clone().unwrap_or(Window::whole(shape));
        // A vast city has only the request's own list, on open ground.
        let city = if shape.cells() < 1 << 20 { request.city.to_vec::<u8>() } else { Vec::new() };
        let in_city =
            (0..city.len()).filter(|&cell| city[cell] == 1).map(|cell| shape.position(cell));
        let stations: Vec<_> = request.stations.iter().copied().chain(in_city).collect();
        let mut plain = Self { request, stations, window, searched: None, costs: Vec::new() };
        let has_options =
            request.slope.is_some() || !request.row_sizes.is_empty() || request.has_delays();
        if request.costs.is_some() || city.contains(&3) || has_options || request.include_backup {
            let positions = (0..shape.cells()).map(|cell| shape.position(cell));
            plain.costs = positions.map(|at| plain.cost(at)).collect();
            plain.searched =
                Some((0..plain.stations.len()).map(|number| plain.dijkstra(number)).collect());
        }
        plain
    }

    pub(super) fn is_open_ground(&self) -> bool {
        self.searched.is_none()
    }

    pub(super) fn cells(&self) -> impl Iterator<Item = Position> {
        let Window { rows, cols } = self.window.clone();
        rows.flat_map(move |row| cols.clone().map(move |col| Position::new(row, col)))
    }

    /// Infinite for an obstacle.
    pub(super) fn cost(&self, at: Position) -> f64 {
        match (self.request.city.get(at), &self.request.costs) {
            (Some(3.0), _) => f64::INFINITY,
            (_, Some(costs)) => costs.get(at).unwrap(),
            (_, None) => 1.0,
        }
    }

    /// The distance from station `number` to a cell, whatever the limit.
    pub(super) fn distance(&self, number: usize, at: Position) -> f64 {
        match &self.searched {
            Some(searched) => searched[number][self.request.city.shape().index(at)],
            None => self.straight(self.stations[number], at),
        }
    }

    /// The distance to the nearest station, and the lowest number at that distance.
    pub(super) fn nearest(&self, at: Position) -> (f64, Option<usize>) {
        let numbers = 0..self.stations.len();
        let number = if self.request.metric == Metric::Euclidean && self.request.cell_size.is_none()
        {
            let square = |from: Position| {
                from.row.abs_diff(at.row).pow(2) + from.col.abs_diff(at.col).pow(2)
            };
            numbers.min_by_key(|&number| square(self.stations[number]))
        } else {
            numbers.min_by_key(|&number| self.distance(number, at).to_bits())
        };
        (number.map_or(f64::INFINITY, |number| self.distance(number, at)), number)
    }

    pub(super) fn straight(&self, from: Position, to: Position) -> f64 {
        let size = |row: usize| {
            self.request
                .row_sizes
                .get(row)
                .copied()
                .or(self.request.cell_size)
                .unwrap_or(CellSize::UNIT)
        };
        let (a, b) = (size(from.row), size(to.row));
        let (width, height) = (a.width.midpoint(b.width), a.height.midpoint(b.height));
        let (rows, cols) = (from.row.abs_diff(to.row) as f64, from.col.abs_diff(to.col) as f64);
        let both = rows.min(cols);
        match self.request.metric {
            Metric::Manhattan => rows * height + cols * width,
            Metric::Chessboard => rows.max(cols) * width,
            Metric::Octile => {
                both * width.hypot(height) + (rows - both) * height + (cols - both) * width
            }
            Metric::Euclidean => (rows * height).hypot(cols * width),
        }
    }

    pub(super) fn delay(&self, number: usize) -> f64 {
        self.request.delays.get(number).copied().unwrap_or(0.0)
    }

    /// The cost of a step away from a station, unless it cannot be taken.
    pub(super) fn step(&self, from: Position, to: Position) -> Option<f64> {
        let shape = self.request.city.shape();
        let cost = |at: Position| self.costs.get(shape.index(at)).copied().unwrap_or(1.0);
        let open = |at: Position| shape.contains(at) && cost(at).is_finite();
        let is_straight = from.row == to.row || from.col == to.col;
        let clear =
            || open(Position::new(from.row, to.col)) && open(Position::new(to.row, from.col));
        if !open(to)
            || !is_straight
                && (self.request.metric == Metric::Manhattan
                    || !self.request.cut_corners && !clear())
        {
            return None;
        }
        let length = self.straight(from, to);
        let factor = |at: Position| {
            let Some(slope) = &self.request.slope else { return Some(1.0) };
            if slope.exempt.as_ref().is_some_and(|exempt| exempt.get(at) != Some(0.0)) {
                return Some(1.0);
            }
            let rise = slope.elevations.get(to)? - slope.elevations.get(from)?;
            let gradient = if slope.toward_stations { -rise } else { rise } / length;
            if slope.factors.is_empty() {
                return (-2.0..=2.0)
                    .contains(&gradient)
                    .then(|| (3.5 * (gradient + 0.05).abs() - 0.175).exp());
            }
            let pair = slope
                .factors
                .windows(2)
                .find(|pair| (pair[0].gradient..=pair[1].gradient).contains(&gradient))?;
            let share = (gradient - pair[0].gradient) / (pair[1].gradient - pair[0].gradient);
            Some(pair[0].factor + (pair[1].factor - pair[0].factor) * share)
        };
        Some(length * (cost(from) * factor(from)? + cost(to) * factor(to)?) / 2.0)
    }

    fn dijkstra(&self, number: usize) -> Vec<f64> {
        let shape = self.request.city.shape();
        let mut distances = vec![f64::INFINITY; shape.cells()];
        let mut heap =
            BinaryHeap::from([Reverse((self.delay(number).to_bits(), self.stations[number]))]);
        while let Some(Reverse((bits, at))) = heap.pop() {
            if distances[shape.index(at)].is_finite() {
                continue;
            }
            distances[shape.index(at)] = f64::from_bits(bits);
            for (down, right) in
                [-1, 0, 1].into_iter().flat_map(|down| [-1, 0, 1].map(|right| (down, right)))
            {
                let to = Position::new(
                    at.row.wrapping_add_signed(down),
                    at.col.wrapping_add_signed(right),
                );
                if shape.contains(to) && distances[shape.index(to)].is_infinite() {
                    heap.extend(
                        self.step(at, to)
                            .map(|cost| Reverse(((f64::from_bits(bits) + cost).to_bits(), to))),
                    );
                }
            }
        }
        distances
    }
}
