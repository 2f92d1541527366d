//! Siting from the contract's definitions: one whole distance grid for each candidate.

use gridsolve::{
    grid::{Grid, Position},
    solver::{
        Control,
        coverage::{self, Goal, Request, Siting},
    },
};

pub(crate) struct Plain {
    pub(crate) siting: Siting,
    pub(crate) candidates: Vec<Position>,
    /// 0 on obstacles.
    weights: Vec<f64>,
    old: Vec<f64>,
    /// By candidate.
    new: Vec<Vec<f64>>,
}

pub(crate) fn is_open(request: &Request, at: Position) -> bool {
    let cost = request.costs.as_ref().and_then(|costs| costs.get(at));
    request.city.get(at) != Some(3.0) && cost != Some(f64::INFINITY)
}

fn distances(request: Request) -> Vec<f64> {
    coverage::solve(request, &Control::new()).unwrap().distances.unwrap().to_vec()
}

impl Plain {
    pub(crate) fn new(request: &Request) -> Self {
        let mut whole = request.clone();
        let (siting, shape) = (whole.siting.take().unwrap(), request.city.shape());
        (whole.window, whole.distance_limit) = (None, None);
        let cells = (0..shape.rows())
            .flat_map(|row| (0..shape.cols()).map(move |col| Position::new(row, col)));
        let spacing = siting.spacing.unwrap_or(1);
        let is_spaced =
            |at: &Position| at.row.is_multiple_of(spacing) && at.col.is_multiple_of(spacing);
        let mut candidates = siting.candidates.clone();
        if candidates.is_empty() {
            candidates.extend(cells.clone().filter(is_spaced).filter(|&at| is_open(request, at)));
        }
        let weight = |at| match &request.weights {
            _ if !is_open(request, at) => 0.0,
            Some(weights) => weights.get(at).unwrap(),
            None => 1.0,
        };

        let mut alone = whole.clone();
        let land =
            request.city.to_vec::<u8>().into_iter().map(|cell| if cell == 1 { 0 } else { cell });
        alone.city = Grid::new(shape.rows(), shape.cols(), land.collect()).unwrap();
        let from = |(index, &at): (usize, &Position)| {
            alone.stations = vec![at];
            alone.delays = siting.delays.get(index).copied().into_iter().collect();
            distances(alone.clone())
        };
        let new = candidates.iter().enumerate().map(from).collect();
        Self {
            weights: cells.map(weight).collect(),
            old: distances(whole),
            new,
            candidates,
            siting,
        }
    }

    fn distance(&self, chosen: &[usize], cell: usize) -> f64 {
        chosen.iter().map(|&index| self.new[index][cell]).fold(self.old[cell], f64::min)
    }

    fn is_within(&self, distance: f64) -> bool {
        distance <= self.siting.radius * (1.0 + 1e-12)
    }

    fn value_over(&self, chosen: &[usize], cells: impl Iterator<Item = usize>) -> f64 {
        let term = |cell: usize| match (self.siting.goal, self.distance(chosen, cell)) {
            (Goal::MostCovered, distance) => f64::from(u8::from(self.is_within(distance))),
            (_, distance) => distance.min(self.siting.radius),
        };
        cells.map(|cell| self.weights[cell] * term(cell)).sum()
    }

    pub(crate) fn value(&self, chosen: &[usize]) -> f64 {
        self.value_over(chosen, 0..self.old.len())
    }

    /// What `max_gap` is a share of.
    pub(crate) fn stake(&self, chosen: &[usize]) -> f64 {
        if self.siting.goal == Goal::MostCovered {
            return self.value(chosen) - self.value(&[]);
        }
        let all: Vec<_> = (0..self.new.len()).collect();
        let cells = (0..self.old.len()).filter(|&cell| self.is_within(self.distance(&all, cell)));
        self.value_over(chosen, cells)
    }

    /// 1 where more is better, and -1 where less is.
    pub(crate) fn sense(&self) -> f64 {
        if self.siting.goal == Goal::MostCovered { 1.0 } else { -1.0 }
    }

    /// The best value of any subset.
    pub(crate) fn optimum(&self) -> f64 {
        self.sense() * self.best_from(&mut Vec::new())
    }

    fn best_from(&self, chosen: &mut Vec<usize>) -> f64 {
        if chosen.len() == self.siting.count {
            return self.sense() * self.value(chosen);
        }
        let mut best = f64::NEG_INFINITY;
        for next in chosen.last().map_or(0, |last| last + 1)..self.new.len() {
            chosen.push(next);
            best = best.max(self.best_from(chosen));
            chosen.pop();
        }
        best
    }
}
