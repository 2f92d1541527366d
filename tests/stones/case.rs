//! Requests as plain arrays, and the checks that a caller can make on an answer.

use std::collections::VecDeque;

use gridsolve::{
    Error,
    grid::{Grid, Position},
    solver::{
        Control,
        stones::{self, Request, Solution},
    },
};

#[derive(Clone, Debug, Default)]
pub(crate) struct Case {
    pub(crate) cols: usize,
    pub(crate) stones: Vec<i64>,
    pub(crate) target: Option<Vec<i64>>,
    pub(crate) at_least: Option<Vec<i64>>,
    pub(crate) at_most: Option<Vec<i64>>,
    pub(crate) obstacles: Option<Vec<i64>>,
}

impl Case {
    pub(crate) fn new(cols: usize, stones: &[i64]) -> Self {
        Self { cols, stones: stones.to_vec(), ..Self::default() }
    }

    pub(crate) fn request(&self) -> Request {
        let grid = |cells: &Vec<i64>| {
            Grid::new(cells.len() / self.cols, self.cols, cells.clone()).unwrap()
        };
        let mut request = Request::new(grid(&self.stones));
        request.target = self.target.as_ref().map(grid);
        request.at_least = self.at_least.as_ref().map(grid);
        request.at_most = self.at_most.as_ref().map(grid);
        request.obstacles = self.obstacles.as_ref().map(grid);
        (request.include_transfers, request.include_potentials) = (true, true);
        request
    }

    pub(crate) fn solve(&self) -> Result<Solution, Error> {
        stones::solve(self.request(), &Control::new())
    }

    pub(crate) fn is_open(&self, cell: usize) -> bool {
        self.obstacles.as_ref().is_none_or(|obstacles| obstacles[cell] == 0)
    }

    /// The fewest and the most stones that `cell` may end with.
    pub(crate) fn bounds(&self, cell: usize) -> (i64, i64) {
        let at = |grid: &Option<Vec<i64>>| grid.as_ref().map(|cells| cells[cell]);
        match (at(&self.target), at(&self.at_least), at(&self.at_most)) {
            _ if !self.is_open(cell) => (0, 0),
            (Some(target), ..) => (target, target),
            (None, None, None) => (1, 1),
            (None, fewest, most) => (fewest.unwrap_or(0), most.unwrap_or(i64::MAX)),
        }
    }

    /// The open cells one move from `cell`; none if it is an obstacle.
    pub(crate) fn neighbours(&self, cell: usize) -> Vec<usize> {
        let (cols, col) = (self.cols, cell % self.cols);
        let sides = [
            cell.checked_sub(cols),
            Some(cell + cols).filter(|&below| below < self.stones.len()),
            (col > 0).then(|| cell - 1),
            (col + 1 < cols).then_some(cell + 1),
        ];
        sides
            .into_iter()
            .flatten()
            .filter(|&next| self.is_open(cell) && self.is_open(next))
            .collect()
    }

    /// The moves from `source` to each cell that it can reach.
    pub(crate) fn distances(&self, source: usize) -> Vec<Option<u32>> {
        let mut distances = vec![None; self.stones.len()];
        let mut queue = VecDeque::from([(source, 0)]);
        while let Some((cell, distance)) = queue.pop_front() {
            if distances[cell].is_none() {
                distances[cell] = Some(distance);
                queue.extend(self.neighbours(cell).into_iter().map(|next| (next, distance + 1)));
            }
        }
        distances
    }

    /// Solves the case, and checks that the plan is legal and that the proof holds.
    pub(crate) fn proven_total(&self) -> i64 {
        let solution = self.solve().unwrap();
        self.replay(&solution);
        self.check_proof(&solution);
        solution.total_moves
    }

    pub(crate) fn replay(&self, solution: &Solution) {
        let index = |at: Position| at.row * self.cols + at.col;
        let transfers = &solution.transfers;
        assert!(
            transfers.is_sorted_by(|a, b| (a.source, a.destination) < (b.source, b.destination))
        );
        let (mut given, mut received) = (vec![0; self.stones.len()], vec![0; self.stones.len()]);
        let mut moves = 0;
        // Around obstacles each distance takes a search, so a large plan is sampled.
        let stride = 1 + transfers.len() * self.stones.len() / 50_000;
        for (number, transfer) in transfers.iter().enumerate() {
            let (from, to) = (transfer.source, transfer.destination);
            if self.obstacles.is_none() {
                assert_eq!(
                    transfer.steps as usize,
                    from.row.abs_diff(to.row) + from.col.abs_diff(to.col)
                );
            } else if number % stride == 0 {
                assert_eq!(Some(transfer.steps), self.distances(index(from))[index(to)]);
            }
            assert!(transfer.stones > 0);
            given[index(from)] += transfer.stones;
            received[index(to)] += transfer.stones;
            moves += transfer.stones * i64::from(transfer.steps);
        }
        assert_eq!(moves, solution.total_moves);
        for (cell, stones) in self.stones.iter().enumerate() {
            assert!(given[cell] == 0 || received[cell] == 0, "cell {cell} gives and receives");
            let (fewest, most) = self.bounds(cell);
            assert!((fewest..=most).contains(&(stones - given[cell] + received[cell])));
        }
    }

    fn check_proof(&self, solution: &Solution) {
        let potentials = solution.potentials.as_ref().unwrap().to_vec::<i32>();
        let mut proven = 0;
        for (cell, &potential) in potentials.iter().enumerate() {
            assert!(self.is_open(cell) || potential == 0);
            assert!(
                self.neighbours(cell).iter().all(|&next| potentials[next].abs_diff(potential) <= 1)
            );
            let (fewest, most) = self.bounds(cell);
            let bound = if potential > 0 { most } else { fewest };
            proven += i128::from(self.stones[cell] - bound) * i128::from(potential);
        }
        assert_eq!(proven, solution.total_moves.into());
    }
}
