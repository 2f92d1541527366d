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
    /// With obstacles or costs: every station's distance to every cell.
    searched: Option<Vec<Vec<f64>>>,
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
        let mut plain = Self { request, stations, window, searched: None };
        if request.costs.is_some() || city.contains(&3) {
            let positions = (0..shape.cells()).map(|cell| shape.position(cell));
            let costs: Vec<f64> = positions.map(|at| plain.cost(at)).collect();
            plain.searched =
                Some(plain.stations.iter().map(|&at| plain.dijkstra(at, &costs)).collect());
        }
        plain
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

    fn straight(&self, from: Position, to: Position) -> f64 {
        let CellSize { width, height } = self.request.cell_size.unwrap_or(CellSize::UNIT);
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

    fn dijkstra(&self, station: Position, costs: &[f64]) -> Vec<f64> {
        let shape = self.request.city.shape();
        let open = |at: Position| shape.contains(at) && costs[shape.index(at)].is_finite();
        let mut distances = vec![f64::INFINITY; shape.cells()];
        let mut heap = BinaryHeap::from([Reverse((0, station))]);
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
                let clear =
                    open(Position::new(at.row, to.col)) && open(Position::new(to.row, at.col));
                let diagonal_allowed =
                    self.request.metric != Metric::Manhattan && (clear || self.request.cut_corners);
                if open(to)
                    && distances[shape.index(to)].is_infinite()
                    && (down * right == 0 || diagonal_allowed)
                {
                    let mean = (costs[shape.index(at)] + costs[shape.index(to)]) / 2.0;
                    heap.push(Reverse((
                        (f64::from_bits(bits) + self.straight(at, to) * mean).to_bits(),
                        to,
                    )));
                }
            }
        }
        distances
    }
}
