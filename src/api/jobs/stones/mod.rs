//! SpreadStones: its request as a problem.

mod reply;
mod request;

use tonic::Status;

use self::reply::{Form, ReplyFormat};
use super::{context::Context, job::Job, locate::Locator};
use crate::{
    Error, Result,
    api::v1,
    grid::{Position, Shape},
    solver::{Control, stones::Problem},
};

pub(crate) struct StonesJob {
    problem: Box<Problem>,
    format: ReplyFormat,
    locator: Locator,
}

impl Job for StonesJob {
    type Request = v1::SpreadStonesRequest;
    type Output = v1::SpreadStonesResponse;

    fn cells_to_check(message: &Self::Request, context: &Context) -> u64 {
        let cells = request::grids(message).map(|(_, grid)| context.claimed_cells(Some(grid)));
        let locating = Locator::work(message.placement.as_ref(), &message.changes);
        let batch =
            message.batch.as_ref().map_or(0, |batch| batch.stones.len() + batch.targets.len());
        cells.fold(locating, u64::max).saturating_mul(batch.max(1) as u64)
    }

    fn check(message: Self::Request, context: &Context, control: &Control) -> Result<Self, Status> {
        let first = message.stones.as_ref().or_else(|| message.batch.as_ref()?.stones.first());
        let (form, as_columns) =
            (first.map_or(Form::Values, Form::of), message.transfers_as_columns);
        let (request, locator) = request::read(message, context, control)?;
        let format = ReplyFormat::new(&request, form, as_columns, locator.is_placed());
        let problem = Problem::check(request, control).map_err(|error| located(error, &locator))?;
        Ok(Self { problem: Box::new(problem), format, locator })
    }

    fn shape(&self) -> Shape {
        self.problem.shape()
    }

    fn cells(&self) -> u64 {
        self.problem.plan.work()
    }

    fn memory(&self) -> u64 {
        self.problem.memory().max(self.format.memory(&self.problem))
    }

    fn is_tiny(&self) -> bool {
        self.problem.is_tiny()
    }

    fn run(self, control: &Control) -> Result<Self::Output> {
        let solution =
            self.problem.solve(control).map_err(|error| located(error, &self.locator))?;
        self.format.response(solution, &self.locator, control)
    }
}

/// On a map, follows the cell that a refusal names with its place, which is what the caller gave.
fn located(mut error: Error, locator: &Locator) -> Error {
    let with_place = |message: &str| {
        let (row, rest) = message.split_once(" row ")?.1.split_once(", column ")?;
        let after = rest.trim_start_matches(|next: char| next.is_ascii_digit());
        let col = rest.strip_suffix(after)?;
        let at = locator.position(Position::new(row.parse().ok()?, col.parse().ok()?));
        Some(format!(
            "{} (lat {:.6}, lon {:.6}){after}",
            message.strip_suffix(after)?,
            at.lat?,
            at.lon?
        ))
    };
    if let Error::Invalid { message, .. } = &mut error
        && let Some(longer) = with_place(message)
    {
        *message = longer;
    }
    error
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::grid::Grid;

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
            forms.into_iter().flat_map(|form| (0..32).map(move |bits| (form, bits)))
        {
            let message = v1::SpreadStonesRequest {
                stones: Some(form(1)),
                target: Some(form(101)),
                include_transfers: options & 1 > 0,
                transfers_as_columns: options & 2 > 0,
                include_potentials: options & 4 > 0,
                masses: if options & 8 > 0 { v1::Masses::Shares.into() } else { 0 },
                placement: (options & 16 > 0).then(|| v1::Placement {
                    crs: "EPSG:4326".into(),
                    cell_width: 0.5,
                    cell_height: 0.5,
                    ..Default::default()
                }),
                ..Default::default()
            };
            let job = StonesJob::check(message, &Context::default(), &control).unwrap();
            let stated = job.memory();
            let answer = || drop(job.run(&control).unwrap().encode_to_vec());
            let used = allocation_counter::measure(answer).bytes_max;
            assert!(used <= stated, "options {options:05b} took {used} bytes of {stated}");
        }
    }
}
