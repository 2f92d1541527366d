//! Requests that are not plain, as arrays, and what the contract says of their answers.

use gridsolve::{
    grid::{Grid, Position},
    solver::{
        CellSize, Metric,
        stones::{Masses, Request, Solution},
    },
};

use super::legs;
use crate::case::Case;

/// Whole numbers of `unit`, so that the reference can be exact.
#[derive(Clone, Debug, Default)]
pub(crate) struct Priced {
    pub(crate) counts: Case,
    pub(crate) masses: Masses,
    pub(crate) unit: f64,
    pub(crate) metric: Metric,
    pub(crate) squared: bool,
    pub(crate) cell_size: Option<CellSize>,
    pub(crate) costs: Option<Vec<f64>>,
    pub(crate) add_prices: Option<Vec<f64>>,
    pub(crate) remove_prices: Option<Vec<f64>>,
}

impl Priced {
    pub(crate) fn cells(&self) -> usize {
        self.counts.stones.len()
    }

    pub(crate) fn request(&self) -> Request {
        let (rows, cols) = (self.cells() / self.counts.cols, self.counts.cols);
        let real = |cells: &Vec<f64>| Grid::new(rows, cols, cells.clone()).unwrap();
        let mut request = self.counts.request();
        if self.masses != Masses::Counts {
            let goals = [&mut request.target, &mut request.at_least, &mut request.at_most];
            for grid in goals.into_iter().flatten().chain([&mut request.stones]) {
                *grid = real(&grid.to_vec::<f64>().iter().map(|count| count * self.unit).collect());
            }
        }
        (request.masses, request.metric, request.squared) =
            (self.masses, self.metric, self.squared);
        request.cell_size = self.cell_size.or(Some(CellSize { width: 1.0, height: 1.0 }));
        request.costs = self.costs.as_ref().map(real);
        request.add_prices = self.add_prices.as_ref().map(real);
        request.remove_prices = self.remove_prices.as_ref().map(real);
        request
    }

    pub(crate) fn is_open(&self, cell: usize) -> bool {
        self.counts.is_open(cell) && self.costs.as_ref().is_none_or(|costs| costs[cell].is_finite())
    }

    /// Each cell's stones, fewest and most as whole numbers, and the amount that 1 stands for.
    pub(crate) fn whole_masses(&self) -> (Vec<[i64; 3]>, f64) {
        let (mut factors, mut unit) = ([1, 1], self.unit);
        if self.masses == Masses::Shares {
            factors =
                [self.counts.target.as_ref().unwrap(), &self.counts.stones].map(|g| g.iter().sum());
            unit = 1.0 / (factors[0] * factors[1]) as f64;
        }
        let masses = (0..self.cells()).map(|cell| {
            let (fewest, most) = if self.is_open(cell) { self.counts.bounds(cell) } else { (0, 0) };
            [self.counts.stones[cell] * factors[0], fewest * factors[1], most * factors[1]]
        });
        (masses.collect(), unit)
    }

    /// The prices of adding and of removing at `cell`.
    pub(crate) fn prices(&self, cell: usize) -> [f64; 2] {
        [&self.add_prices, &self.remove_prices].map(|prices| match prices {
            Some(prices) if self.is_open(cell) => prices[cell],
            _ => f64::INFINITY,
        })
    }

    /// The cost of a unit from each cell to each other.
    pub(crate) fn unit_costs(&self) -> Vec<Vec<f64>> {
        let (cells, cols) = (self.cells(), self.counts.cols);
        let CellSize { width, height } = self.request().cell_size.unwrap();
        let is_open_ground = self.costs.is_none() && (0..cells).all(|cell| self.is_open(cell));
        if self.metric == Metric::Euclidean && !is_open_ground {
            let cost = |cell: usize| match self.is_open(cell) {
                true => self.costs.as_ref().map_or(1.0, |costs| costs[cell]),
                false => f64::INFINITY,
            };
            let costs: Vec<_> = (0..cells).map(cost).collect();
            let mut paths = shortest_paths(legs::costs(&costs, cols, [height, width]));
            paths.truncate(cells);
            paths.iter_mut().for_each(|row| row.truncate(cells));
            return paths;
        }
        let direct = |a: usize, b: usize| {
            let (down, across) = ((a / cols).abs_diff(b / cols), (a % cols).abs_diff(b % cols));
            let line = (down as f64 * height).hypot(across as f64 * width);
            let corners = [a, b, a / cols * cols + b % cols, b / cols * cols + a % cols];
            let length = match self.metric {
                Metric::Euclidean => return if self.squared { line * line } else { line },
                _ if down.max(across) > 1 || !corners.iter().all(|&cell| self.is_open(cell)) => {
                    None
                }
                _ if down + across < 2 => Some(line),
                Metric::Chessboard => Some(width),
                Metric::Octile => Some(line),
                _ => None,
            };
            let mean = self.costs.as_ref().map_or(1.0, |costs| (costs[a] + costs[b]) / 2.0);
            length.map_or(f64::INFINITY, |length| length * mean)
        };
        let costs = (0..cells).map(|a| (0..cells).map(|b| direct(a, b)).collect()).collect();
        if self.metric == Metric::Euclidean { costs } else { shortest_paths(costs) }
    }

    /// For each cell, the least cost of a new unit that ends there, and of discarding one from there.
    pub(crate) fn trade_costs(&self, costs: &[Vec<f64>]) -> Vec<[f64; 2]> {
        let prices: Vec<_> = (0..self.cells()).map(|cell| self.prices(cell)).collect();
        let least = |row: &Vec<f64>, kind: usize| {
            row.iter()
                .zip(&prices)
                .map(|(cost, prices)| cost + prices[kind])
                .fold(f64::INFINITY, f64::min)
        };
        costs.iter().map(|row| [least(row, 0), least(row, 1)]).collect()
    }

    /// Checks the plan, the proof and the error bound, and gives what rounding may change in a total.
    pub(crate) fn check(&self, solution: &Solution, is_dense: bool) -> f64 {
        let ((masses, unit), costs) = (self.whole_masses(), self.unit_costs());
        let total = |kind: usize| masses.iter().map(|masses| masses[kind]).sum::<i64>();
        let amount = total(0).max(total(1)) as f64;
        let mut dearest = solution.transfers.iter().map(|t| t.unit_cost).fold(0.0, f64::max);
        let sources = costs.iter().zip(&masses).filter(|(_, masses)| masses[0] > 0);
        for (row, _) in sources.filter(|_| self.costs.is_none()) {
            let ends =
                row.iter().zip(&masses).filter(|(cost, masses)| cost.is_finite() && masses[2] > 0);
            dearest = ends.fold(dearest, |dearest, (&cost, _)| dearest.max(cost));
        }
        let error_bound = solution.error_bound.unwrap();
        assert!((0.0..=1e-9 * amount * unit * dearest).contains(&error_bound), "{error_bound}");

        // Everything below is in whole numbers of the unit.
        let (total_cost, slack) = (solution.total_cost.unwrap() / unit, 1e-11 * dearest + 1e-300);
        let paid = self.replay(solution, &costs, slack, 1e-13 * amount);
        assert!((paid - total_cost).abs() <= slack * amount, "the plan costs {paid}");
        let proven = self.check_proof(solution, &costs, slack, is_dense);
        assert!(
            (proven - total_cost).abs() <= slack * amount,
            "{proven} is proven of {total_cost}"
        );
        1e-14 * amount * unit * dearest.max(1.0)
    }

    fn replay(&self, solution: &Solution, costs: &[Vec<f64>], slack: f64, dust: f64) -> f64 {
        let (masses, unit) = self.whole_masses();
        let transfers = &solution.transfers;
        let order = transfers.iter().map(|t| (t.source, t.destination, t.added, t.removed));
        assert!(order.is_sorted_by(|a, b| a < b));
        let (mut given, mut received) = (vec![0.0; self.cells()], vec![0.0; self.cells()]);
        let mut paid = 0.0;
        for transfer in transfers {
            let index = |at: Position| at.row * self.counts.cols + at.col;
            let (from, to, amount) =
                (index(transfer.source), index(transfer.destination), transfer.amount / unit);
            let price = match (transfer.added, transfer.removed) {
                (true, false) => self.prices(from)[0],
                (false, true) => self.prices(to)[1],
                (false, false) if from != to => 0.0,
                _ => panic!("{transfer:?}"),
            };
            assert!((transfer.unit_cost - costs[from][to] - price).abs() <= slack, "{transfer:?}");
            assert!(amount > 0.0);
            let stones = if self.masses == Masses::Counts { amount } else { 0.0 };
            assert_eq!(transfer.stones as f64, stones);
            given[from] += if transfer.added { 0.0 } else { amount };
            received[to] += if transfer.removed { 0.0 } else { amount };
            paid += amount * transfer.unit_cost;
        }
        for (cell, [stones, fewest, most]) in masses.iter().map(|m| m.map(|m| m as f64)).enumerate()
        {
            assert!(self.squared || given[cell] == 0.0 || received[cell] == 0.0, "cell {cell}");
            assert!(given[cell] <= stones + dust, "cell {cell} gives {}", given[cell]);
            let end = stones - given[cell] + received[cell];
            assert!((fewest - dust..=most + dust).contains(&end), "cell {cell} ends with {end}");
        }
        paid
    }

    fn check_proof(
        &self,
        solution: &Solution,
        costs: &[Vec<f64>],
        slack: f64,
        is_dense: bool,
    ) -> f64 {
        let [p, q] = [&solution.potentials, &solution.target_potentials]
            .map(|grid| grid.as_ref().unwrap().to_vec::<f64>());
        let (masses, trades) = (self.whole_masses().0, self.trade_costs(costs));
        let mut proven = 0.0;
        for (a, &[stones, fewest, most]) in masses.iter().enumerate() {
            assert!(self.is_open(a) || [p[a], q[a]] == [0.0; 2], "cell {a}");
            assert!(most < i64::MAX || q[a] <= 0.0, "cell {a}");
            assert!(stones == 0 || p[a] <= trades[a][1] + slack, "cell {a}");
            assert!(most == 0 || -q[a] <= trades[a][0] + slack, "cell {a}");
            for b in (0..masses.len()).filter(|&b| is_dense || stones > 0 && masses[b][2] > 0) {
                assert!(p[a] - q[b] <= costs[a][b] * (1.0 + 1e-11) + slack, "cells {a} and {b}");
            }
            proven += stones as f64 * p[a] - if q[a] > 0.0 { most } else { fewest } as f64 * q[a];
        }
        proven
    }
}

/// Floyd and Warshall's method.
fn shortest_paths(mut costs: Vec<Vec<f64>>) -> Vec<Vec<f64>> {
    for via in 0..costs.len() {
        let onward = costs[via].clone();
        for row in &mut costs {
            let first = row[via];
            row.iter_mut().zip(&onward).for_each(|(cost, rest)| *cost = cost.min(first + rest));
        }
    }
    costs
}

/// The same request with every grid sparse, and a limit that only its sites are within, so that it
/// is solved over pairs.
pub(crate) fn as_points(mut request: Request) -> Request {
    let shape = request.stones.shape();
    let sparse = |grid: &mut Grid, fill: f64| {
        let cells =
            grid.to_vec::<f64>().into_iter().enumerate().filter(|&(_, value)| value != fill);
        let cells = cells
            .map(|(cell, value)| (Position::new(cell / shape.cols(), cell % shape.cols()), value));
        *grid = Grid::sparse(shape.rows(), shape.cols(), fill, cells).unwrap();
    };
    let goals = [&mut request.target, &mut request.at_least, &mut request.at_most];
    goals.into_iter().flatten().chain([&mut request.stones]).for_each(|grid| sparse(grid, 0.0));
    for grid in [&mut request.add_prices, &mut request.remove_prices].into_iter().flatten() {
        sparse(grid, grid.get(Position::new(0, 0)).unwrap());
    }
    request.limits.stones_cells = shape.cells() as u64 - 1;
    request
}
