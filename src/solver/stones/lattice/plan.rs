//! Turning a flow on the lattice into transfers.

use super::{
    board::Board,
    flow::Flow,
    network::{Lattice, Network},
};
use crate::{
    Result,
    solver::{
        Control,
        stones::{
            paths::{Acyclic, Packet, deliver},
            solution::Transfer,
        },
    },
};

struct Downhill<'a> {
    lattice: &'a Lattice,
    flow: &'a Flow,
}

impl Acyclic for Downhill<'_> {
    fn nodes(&self) -> usize {
        self.lattice.nodes()
    }

    #[inline(always)]
    fn arcs(&self, cell: usize) -> impl Iterator<Item = (usize, i64)> + Clone {
        let [up, left, right, down] = self.lattice.around(cell);
        let arcs = [up, down, left, right];
        arcs.map(|link| (link.to as usize, self.flow.leaving(cell, link))).into_iter()
    }
}

/// The transfers of a flow that has been verified, sorted by source and then destination.
pub(super) fn transfers(board: &Board, flow: &Flow, control: &Control) -> Result<Vec<Transfer>> {
    let shape = board.shape;
    let deliveries = deliver(&Downhill { lattice: &board.lattice, flow }, control)?;
    let packets = &deliveries.packets;

    // A counting sort by source, fed in order of destination.
    let mut slots = vec![0_u32; shape.cells() + 1];
    for packet in packets {
        control.check()?;
        slots[packet.source as usize + 1] += 1;
    }
    let mut transfers = Vec::with_capacity(packets.len());
    for cell in 0..shape.cells() {
        control.check()?;
        let source = shape.position(cell);
        for _ in 0..slots[cell + 1] {
            control.check()?;
            transfers.push(Transfer { source, ..Transfer::default() });
        }
        slots[cell + 1] += slots[cell];
    }
    for cell in 0..shape.cells() {
        let destination = shape.position(cell);
        for &Packet { source, stones } in deliveries.at(cell) {
            control.check()?;
            let source = source as usize;
            let transfer = &mut transfers[slots[source] as usize];
            slots[source] += 1;
            // Every move is one step downhill, and no path can fall faster.
            let steps = flow.potentials[source].abs_diff(flow.potentials[cell]);
            *transfer = Transfer { destination, stones, steps, ..*transfer };
        }
    }
    Ok(transfers)
}
