//! The service's answer, transfer by transfer.

use anyhow::{Context, Result};

use crate::{
    api::v1,
    cli::reply,
    grid::{Grid, Position},
};

pub(super) struct Plan {
    pub(super) total: Total,
    /// `None` if they were not asked for.
    pub(super) transfers: Option<Vec<Transfer>>,
    /// None, the one grid that proves a number of moves, or the two that prove a cost.
    pub(super) potentials: Vec<Grid>,
}

#[derive(Clone, Copy)]
pub(super) enum Total {
    Moves(i64),
    Cost { cost: f64, error_bound: f64 },
}

pub(super) struct Transfer {
    pub(super) source: Position,
    pub(super) destination: Position,
    /// Only where stones are whole.
    pub(super) stones: i64,
    pub(super) amount: f64,
    /// The steps, where the total is a number of moves.
    pub(super) unit_cost: f64,
    pub(super) added: bool,
    pub(super) removed: bool,
}

impl Plan {
    pub(super) fn read(
        answer: v1::SpreadStonesResponse,
        request: &v1::SpreadStonesRequest,
    ) -> Result<Self> {
        let error_bound = answer.error_bound();
        let cost = answer.total_cost.map(|cost| Total::Cost { cost, error_bound });
        let total = cost.or(answer.total_moves.map(Total::Moves));
        let total = total.context("the server's answer has no total")?;
        let transfers = transfers(&answer.transfer_columns.unwrap_or_default());
        let grids = usize::from(request.include_potentials) * (1 + usize::from(cost.is_some()));
        let potentials = [answer.potentials, answer.target_potentials].into_iter().take(grids);
        Ok(Self {
            total,
            transfers: request.include_transfers.then_some(transfers),
            potentials: potentials.map(reply::grid).collect::<Result<_>>()?,
        })
    }
}

/// A column is empty where its field does not apply.
fn transfers(columns: &v1::TransferColumns) -> Vec<Transfer> {
    fn at<T: Copy + Default>(column: &[T], index: usize) -> T {
        column.get(index).copied().unwrap_or_default()
    }
    let cell = |rows: &[i32], cols: &[i32], index| {
        Position::new(at(rows, index) as usize, at(cols, index) as usize)
    };
    let transfer = |index| Transfer {
        source: cell(&columns.source_rows, &columns.source_cols, index),
        destination: cell(&columns.destination_rows, &columns.destination_cols, index),
        stones: at(&columns.stones, index),
        amount: columns
            .stones
            .get(index)
            .map_or(at(&columns.amounts, index), |&stones| stones as f64),
        unit_cost: columns
            .unit_costs
            .get(index)
            .copied()
            .unwrap_or(at(&columns.steps, index).into()),
        added: at(&columns.added, index),
        removed: at(&columns.removed, index),
    };
    (0..columns.source_rows.len()).map(transfer).collect()
}
