//! A solution of stones as a response, and the memory that takes.

use crate::{
    Result,
    api::{grid, jobs::locate::Locator, v1},
    grid::Grid,
    solver::{
        Control,
        stones::{Masses, Problem, Request, Solution, Transfer},
    },
};

/// The most bytes that a transfer takes: in columns, and encoded in a plain request, in any other and
/// on a map.
const COLUMN_BYTES: u64 = 42;
const ENCODED_BYTES: [u64; 3] = [46, 60, 96];

/// How a grid came, which is how the answer's grids go.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Values,
    Packed,
    Sparse,
}

impl Form {
    pub(super) fn of(grid: &v1::Grid) -> Self {
        match grid {
            v1::Grid { sparse: Some(_), .. } => Self::Sparse,
            v1::Grid { values, .. } if values.is_empty() => Self::Packed,
            _ => Self::Values,
        }
    }
}

/// Which fields a response has, and in what form.
pub(super) struct ReplyFormat {
    form: Form,
    is_plain: bool,
    is_batch: bool,
    has_counts: bool,
    has_prices: bool,
    as_columns: bool,
    is_placed: bool,
}

impl ReplyFormat {
    pub(super) fn new(request: &Request, form: Form, as_columns: bool, is_placed: bool) -> Self {
        let (is_plain, is_batch) = (request.is_plain(), request.batch.is_some());
        let form = match form {
            Form::Sparse if is_batch => Form::Packed,
            Form::Sparse if is_plain => Form::Values,
            form => form,
        };
        Self {
            form,
            is_plain,
            is_batch,
            has_counts: request.masses == Masses::Counts,
            has_prices: request.has_prices(),
            is_placed,
            as_columns: as_columns && request.include_transfers,
        }
    }

    /// The most bytes held while the solution becomes a response, and while that is encoded.
    pub(super) fn memory(&self, problem: &Problem) -> u64 {
        let transfers = problem.plan.most_transfers;
        let grids = 1 + u64::from(!self.is_plain);
        let cells = grids * problem.plan.most_potentials + problem.plan.pairs;
        let transfer =
            if self.as_columns { COLUMN_BYTES } else { size_of::<v1::Transfer>() as u64 };
        let (cell, encoded_cell) = if self.form == Form::Sparse { (16, 18) } else { (8, 8) };
        let response = transfers * transfer + cells * cell;
        let encoding = transfers
            * ENCODED_BYTES[usize::from(!self.is_plain) + usize::from(self.is_placed)]
            + cells * encoded_cell;
        1024 + response + encoding.max(problem.plan.solution_bytes)
    }

    pub(super) fn response(
        &self,
        solution: Solution,
        locator: &Locator,
        control: &Control,
    ) -> Result<v1::SpreadStonesResponse> {
        let grid = |grid: Grid| grid::answer(grid, self.form != Form::Values);
        let mut response = v1::SpreadStonesResponse {
            total_moves: (self.is_plain && !self.is_batch).then_some(solution.total_moves),
            total_cost: solution.total_cost,
            error_bound: solution.error_bound,
            potentials: solution.potentials.map(grid),
            target_potentials: solution.target_potentials.map(grid),
            total_costs: solution.total_costs.map(grid),
            ..Default::default()
        };
        let transfers = &solution.transfers;
        if self.as_columns {
            response.transfer_columns = Some(self.columns(transfers));
        } else {
            response.transfers.reserve_exact(transfers.len());
            for transfer in transfers {
                control.check()?;
                response.transfers.push(self.message(transfer, locator));
            }
        }
        Ok(response)
    }

    fn message(&self, transfer: &Transfer, locator: &Locator) -> v1::Transfer {
        v1::Transfer {
            source: Some(locator.position(transfer.source)),
            destination: Some(locator.position(transfer.destination)),
            stones: transfer.stones,
            steps: transfer.steps as i32,
            amount: if self.is_plain { 0.0 } else { transfer.amount },
            unit_cost: (!self.is_plain).then_some(transfer.unit_cost),
            added: transfer.added,
            removed: transfer.removed,
        }
    }

    fn columns(&self, transfers: &[Transfer]) -> v1::TransferColumns {
        let only_if = |applies: bool| if applies { transfers } else { &[] }.iter();
        let column = |field: fn(&Transfer) -> usize| {
            transfers.iter().map(|transfer| field(transfer) as i32).collect()
        };
        v1::TransferColumns {
            source_rows: column(|transfer| transfer.source.row),
            source_cols: column(|transfer| transfer.source.col),
            destination_rows: column(|transfer| transfer.destination.row),
            destination_cols: column(|transfer| transfer.destination.col),
            stones: only_if(self.has_counts).map(|transfer| transfer.stones).collect(),
            steps: only_if(self.is_plain).map(|transfer| transfer.steps as i32).collect(),
            amounts: only_if(!self.is_plain).map(|transfer| transfer.amount).collect(),
            unit_costs: only_if(!self.is_plain).map(|transfer| transfer.unit_cost).collect(),
            added: only_if(self.has_prices).map(|transfer| transfer.added).collect(),
            removed: only_if(self.has_prices).map(|transfer| transfer.removed).collect(),
        }
    }
}
