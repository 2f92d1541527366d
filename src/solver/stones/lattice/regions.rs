//! Refusing a plain request in which obstacles enclose a region that has no plan.

use super::{network::Network, supplies::Board};
use crate::{
    Result,
    solver::{
        Control,
        blocks::tabulate,
        stones::{request::Request, totals::Totals},
    },
};

/// Checks that each region that obstacles enclose has a plan of its own.
pub(super) fn check(request: &Request, board: &Board, control: &Control) -> Result<()> {
    if request.obstacles.is_none() {
        return Ok(());
    }
    let mut unseen = tabulate(board.lattice.nodes(), control, |_| true)?;
    let mut region: Vec<u32> = Vec::with_capacity(unseen.len());
    for (start, first_cell) in board.lattice.cells() {
        control.check()?;
        if !std::mem::take(&mut unseen[start]) {
            continue;
        }
        region.clear();
        region.push(start as u32);
        let (mut surplus, mut room, mut visited) = (0, 0_i64, 0);
        while let Some(&node) = region.get(visited) {
            control.check()?;
            visited += 1;
            surplus += board.supplies.surplus[node as usize];
            room = room.saturating_add(board.supplies.room.at(node as usize));
            for link in board.lattice.around(node as usize) {
                if std::mem::take(&mut unseen[link.to as usize]) {
                    region.push(link.to);
                }
            }
        }
        if !(0..=room).contains(&surplus) {
            let mut stones = 0;
            for &node in &region {
                control.check()?;
                let mut count = [0];
                let cell = board.lattice.shape().index(board.lattice.position(node as usize));
                request.stones.read_counts("stones", cell, &mut count)?;
                stones += count[0];
            }
            let fewest = stones - surplus;
            let most = fewest.saturating_add(room);
            let totals = Totals { open_cells: region.len() as i64, stones, fewest, most };
            return totals.check(request, Some(first_cell));
        }
    }
    Ok(())
}
