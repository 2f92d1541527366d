//! A solution of stones as a response, and the memory that takes.

use crate::{
    api::{grid, v1},
    grid::{Grid, Position},
    solver::stones::{Masses, PricedTransfer, Problem, Request, Solution, Transfer},
};

/// The most bytes that a transfer takes: in columns, and encoded as a plain or any other message.
const COLUMN_BYTES: u64 = 42;
const ENCODED_BYTES: [u64; 2] = [46, 60];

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
pub(super) struct Layout {
    form: Form,
    is_plain: bool,
    is_batch: bool,
    has_counts: bool,
    has_prices: bool,
    as_columns: bool,
}

impl Layout {
    pub(super) fn new(request: &Request, form: Form, as_columns: bool) -> Self {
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
            as_columns: as_columns && request.include_transfers,
        }
    }

    /// The most bytes held while the solution becomes a response, and while that is encoded.
    pub(super) fn memory(&self, problem: &Problem) -> u64 {
        let transfers = problem.most_transfers();
        let grids = 1 + u64::from(!self.is_plain);
        let cells = grids * problem.most_potentials() + problem.pairs();
        let transfer =
            if self.as_columns { COLUMN_BYTES } else { size_of::<v1::Transfer>() as u64 };
        let (cell, encoded_cell) = if self.form == Form::Sparse { (16, 18) } else { (8, 8) };
        let response = transfers * transfer + cells * cell;
        let encoding =
            transfers * ENCODED_BYTES[usize::from(!self.is_plain)] + cells * encoded_cell;
        1024 + response + encoding.max(problem.solution_bytes())
    }

    pub(super) fn response(&self, solution: Solution) -> v1::SpreadStonesResponse {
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
        let (plain, priced) = (&solution.transfers, &solution.priced_transfers);
        match (self.as_columns, self.is_plain) {
            (false, true) => response.transfers = plain.iter().map(plain_message).collect(),
            (false, false) => response.transfers = priced.iter().map(priced_message).collect(),
            (true, true) => response.transfer_columns = Some(plain_columns(plain)),
            (true, false) => response.transfer_columns = Some(self.priced_columns(priced)),
        }
        response
    }

    fn priced_columns(&self, transfers: &[PricedTransfer]) -> v1::TransferColumns {
        let only_if = |applies: bool| if applies { transfers } else { &[] }.iter();
        v1::TransferColumns {
            stones: only_if(self.has_counts).map(|transfer| transfer.stones).collect(),
            amounts: transfers.iter().map(|transfer| transfer.amount).collect(),
            unit_costs: transfers.iter().map(|transfer| transfer.unit_cost).collect(),
            added: only_if(self.has_prices).map(|transfer| transfer.added).collect(),
            removed: only_if(self.has_prices).map(|transfer| transfer.removed).collect(),
            ..end_columns(transfers.iter().map(|transfer| [transfer.source, transfer.destination]))
        }
    }
}

fn plain_message(transfer: &Transfer) -> v1::Transfer {
    v1::Transfer {
        source: Some(transfer.source.into()),
        destination: Some(transfer.destination.into()),
        stones: transfer.stones,
        steps: transfer.steps as i32,
        ..Default::default()
    }
}

fn priced_message(transfer: &PricedTransfer) -> v1::Transfer {
    v1::Transfer {
        source: Some(transfer.source.into()),
        destination: Some(transfer.destination.into()),
        stones: transfer.stones,
        steps: 0,
        amount: transfer.amount,
        unit_cost: Some(transfer.unit_cost),
        added: transfer.added,
        removed: transfer.removed,
    }
}

fn plain_columns(transfers: &[Transfer]) -> v1::TransferColumns {
    v1::TransferColumns {
        stones: transfers.iter().map(|transfer| transfer.stones).collect(),
        steps: transfers.iter().map(|transfer| transfer.steps as i32).collect(),
        ..end_columns(transfers.iter().map(|transfer| [transfer.source, transfer.destination]))
    }
}

fn end_columns(ends: impl Iterator<Item = [Position; 2]> + Clone) -> v1::TransferColumns {
    v1::TransferColumns {
        source_rows: ends.clone().map(|[source, _]| source.row as i32).collect(),
        source_cols: ends.clone().map(|[source, _]| source.col as i32).collect(),
        destination_rows: ends.clone().map(|[_, destination]| destination.row as i32).collect(),
        destination_cols: ends.map(|[_, destination]| destination.col as i32).collect(),
        ..Default::default()
    }
}
