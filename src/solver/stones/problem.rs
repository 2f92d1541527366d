//! The pipeline: check, plan, solve and prove.

use super::{
    batch, check,
    methods::{Method, Outcome, Solver},
    plan::Plan,
    request::Request,
    sites::Comparison,
    solution::Solution,
};
use crate::{
    Error, Result,
    grid::Shape,
    solver::{Control, ground::Ground},
};

/// Problems of this many cells take some tens of microseconds at most, on the lattice and otherwise.
const TINY_CELLS: [usize; 2] = [64, 16];

/// A request that is well formed and within its limits. Whether each region has a plan takes
/// memory to tell, so solving opens with that.
pub(crate) struct Problem {
    request: Request,
    ground: Ground,
    pub(crate) plan: Plan,
}

impl Problem {
    pub(crate) fn check(request: Request, control: &Control) -> Result<Self> {
        check::fields(&request)?;
        let ground = check::ground(&request, control)?;
        let plan = Plan::new(&request, &ground, control)?;
        check::cells(&request, &ground, control)?;
        Ok(Self { request, ground, plan })
    }

    pub(crate) fn shape(&self) -> Shape {
        self.ground.shape
    }

    /// The most bytes that solving holds at once, the solution included, unless it reserves more.
    pub(crate) fn memory(&self) -> u64 {
        self.plan.memory(&self.request, &self.ground)
    }

    /// Whether solving takes some tens of microseconds at most, on the calling thread.
    pub(crate) fn is_tiny(&self) -> bool {
        let is_simplex = matches!(self.plan.method, Method::Edges | Method::Pairs);
        self.request.batch.is_none() && self.shape().cells() <= TINY_CELLS[usize::from(is_simplex)]
    }

    pub(crate) fn solve(self, control: &Control) -> Result<Solution> {
        let Self { request, ground, plan } = &self;
        let solver = Solver::new(plan.method, request, ground, plan.cells, plan.width, control)?;
        let own = Comparison::of(request, ground);
        if let Some(batch) = &request.batch {
            return batch::solve(own, batch, plan.width, &solver, control);
        }
        let Outcome { moves, total_cost, error_bound, transfers, potentials } =
            solver.compare(own, control)?;
        let [potentials, target_potentials] = potentials;
        let mut solution =
            Solution { transfers, potentials, target_potentials, ..Solution::default() };
        if request.is_plain() {
            solution.total_moves = moves.try_into().map_err(|_| {
                let limit = "total_moves holds less than 2^63";
                Error::OutOfRange(format!("the fewest moves are {moves}, but {limit}"))
            })?;
        } else {
            (solution.total_cost, solution.error_bound) = (Some(total_cost), Some(error_bound));
        }
        Ok(solution)
    }
}
