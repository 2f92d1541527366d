//! Turning a flow on the lattice into transfers.

use super::{cells::Lattice, flow::Flow, network::Network};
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
    fn arcs(&self, node: usize) -> impl Iterator<Item = (usize, i64)> + Clone {
        let [up, left, right, down] = self.lattice.around(node);
        let arcs = [up, down, left, right];
        arcs.map(|link| (link.to as usize, self.flow.leaving(node, link))).into_iter()
    }
}

/// The transfers of a flow that has been verified, sorted by source and then destination.
pub(super) fn transfers(
    lattice: &Lattice,
    flow: &Flow,
    control: &Control,
) -> Result<Vec<Transfer>> {
    let deliveries = deliver(&Downhill { lattice, flow }, control)?;
    let packets = &deliveries.packets;

    // A counting sort by source, fed in order of destination.
    let mut slots = vec![0_u32; lattice.nodes()];
    for packet in packets {
        control.check()?;
        slots[packet.source as usize] += 1;
    }
    let mut transfers = Vec::with_capacity(packets.len());
    for (node, source) in lattice.cells() {
        control.check()?;
        for _ in 0..std::mem::replace(&mut slots[node], transfers.len() as u32) {
            control.check()?;
            transfers.push(Transfer { source, ..Transfer::default() });
        }
    }
    for (node, destination) in lattice.cells() {
        for &Packet { source, stones } in deliveries.at(node) {
            control.check()?;
            let source = source as usize;
            let transfer = &mut transfers[slots[source] as usize];
            slots[source] += 1;
            // Every move is one step downhill, and no path can fall faster.
            let steps = flow.potentials[source].abs_diff(flow.potentials[node]);
            *transfer = Transfer { destination, stones, steps, ..*transfer };
        }
    }
    Ok(transfers)
}
