//! SpreadStones: its request as a problem.

mod reply;

use tonic::Status;

use self::reply::{Form, Layout};
use super::{
    context::{self, Context},
    job::Job,
};
use crate::{
    Error, Result,
    api::v1,
    grid::{Grid, Shape},
    solver::{
        Control,
        stones::{Masses, Problem, Request},
    },
};

pub(crate) struct StonesJob {
    problem: Box<Problem>,
    layout: Layout,
}

impl Job for StonesJob {
    type Request = v1::SpreadStonesRequest;
    type Output = v1::SpreadStonesResponse;

    fn cells_to_check(message: &Self::Request, context: &Context) -> u64 {
        let batch =
            message.batch.iter().flat_map(|batch| batch.stones.iter().chain(&batch.targets));
        let cells =
            message.stones.iter().chain(batch).map(|grid| context.claimed_cells(Some(grid)));
        cells.fold(0, u64::saturating_add)
    }

    fn check(message: Self::Request, context: &Context, control: &Control) -> Result<Self, Status> {
        super::unbuilt::in_stones(&message)?;
        let first = message.stones.as_ref().or_else(|| message.batch.as_ref()?.stones.first());
        let (form, as_columns) =
            (first.map_or(Form::Values, Form::of), message.transfers_as_columns);
        let request = request(message, context)?;
        let layout = Layout::new(&request, form, as_columns);
        Ok(Self { problem: Box::new(Problem::check(request, control)?), layout })
    }

    fn shape(&self) -> Shape {
        self.problem.shape()
    }

    fn cells(&self) -> u64 {
        self.problem.cells()
    }

    fn memory(&self) -> u64 {
        self.problem.memory().max(self.layout.memory(&self.problem))
    }

    fn is_tiny(&self) -> bool {
        self.problem.is_tiny()
    }

    fn run(self, control: &Control) -> Result<Self::Output> {
        Ok(self.layout.response(self.problem.solve(control)?))
    }
}

fn request(message: v1::SpreadStonesRequest, context: &Context) -> Result<Request, Status> {
    let mut request = match (message.batch, message.stones) {
        (None, stones) => Request::new(context.required("stones", stones)?),
        (Some(batch), None) => Request::for_batch(
            list("batch.stones", batch.stones, context)?,
            list("batch.targets", batch.targets, context)?,
        )?,
        (Some(_), Some(_)) => {
            let message = "stones and batch are both set; put the grid in batch.stones";
            return Err(Error::invalid("stones", message).into());
        }
    };
    request.target = context.optional("target", message.target)?;
    request.at_least = context.optional("at_least", message.at_least)?;
    request.at_most = context.optional("at_most", message.at_most)?;
    request.obstacles = context.optional("obstacles", message.obstacles)?;
    request.include_transfers = message.include_transfers;
    request.include_potentials = message.include_potentials;
    request.limits = context.limits;
    request.masses = masses(message.masses)?;
    request.metric = context::metric(message.metric)?;
    request.squared = message.squared;
    request.cell_size = message.cell_size.map(Into::into);
    request.costs = context.filled("costs", "cost", message.costs, f64::INFINITY)?;
    let prices = |field, grid| context.filled(field, "price", grid, f64::INFINITY);
    request.add_prices = prices("add_prices", message.add_prices)?;
    request.remove_prices = prices("remove_prices", message.remove_prices)?;
    Ok(request)
}

fn list(field: &str, grids: Vec<v1::Grid>, context: &Context) -> Result<Vec<Grid>, Status> {
    let grid = |(index, grid)| context.required(&format!("{field}[{index}]"), Some(grid));
    grids.into_iter().enumerate().map(grid).collect()
}

fn masses(number: i32) -> Result<Masses> {
    Ok(match v1::Masses::try_from(number).map_err(|_| context::unknown("masses", number))? {
        v1::Masses::Unspecified | v1::Masses::Counts => Masses::Counts,
        v1::Masses::Amounts => Masses::Amounts,
        v1::Masses::Shares => Masses::Shares,
    })
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::grid::Position;

    #[test]
    fn the_stated_memory_covers_the_reply_and_its_encoding() {
        let (control, side) = (Control::new(), 24);
        let heights = |step: usize| (0..side * side).map(move |cell| (cell * step % 576) as f64);
        let sparse = |step| {
            let cells =
                heights(step).enumerate().map(|(i, x)| (Position::new(i / side, i % side), x));
            v1::Grid::from(Grid::sparse(side, side, 0.0, cells).unwrap())
        };
        let packed = |step| v1::Grid::from(Grid::new(side, side, heights(step).collect()).unwrap());
        let values =
            |step| v1::Grid { values: heights(step).collect(), packed: None, ..packed(step) };
        let forms: [&dyn Fn(usize) -> v1::Grid; 3] = [&sparse, &packed, &values];
        for (form, options) in
            forms.into_iter().flat_map(|form| (0..16).map(move |bits| (form, bits)))
        {
            let message = v1::SpreadStonesRequest {
                stones: Some(form(1)),
                target: Some(form(101)),
                include_transfers: options & 1 > 0,
                transfers_as_columns: options & 2 > 0,
                include_potentials: options & 4 > 0,
                masses: if options & 8 > 0 { v1::Masses::Shares.into() } else { 0 },
                ..Default::default()
            };
            let job = StonesJob::check(message, &Context::default(), &control).unwrap();
            let stated = job.memory();
            let answer = || drop(job.run(&control).unwrap().encode_to_vec());
            let used = allocation_counter::measure(answer).bytes_max;
            assert!(used <= stated, "options {options:04b} took {used} bytes of {stated}");
        }
    }
}
