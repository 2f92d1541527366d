//! Swaps a chosen set for another while that helps, by Whitaker's fast interchange (1983): one
//! pass over the set that would enter finds the best one to leave.

use std::ops::Range;

use super::{effort::Effort, node::Node};
use crate::{
    Result,
    solver::reals::{greatest, least},
};

/// A swap must save this share of the cost, so that rounding cannot make swaps go round.
const LEAST_SAVING: f64 = 1e-11;
/// Nearly all that swaps can save is saved in the first few passes.
const MOST_PASSES: usize = 12;

/// How one client is served.
#[derive(Clone, Copy)]
struct Service {
    paid: f64,
    /// What it would pay if its set left.
    fallback: f64,
    /// Its set's place among the chosen. If none serves it, any: `fallback` is then `paid`.
    place: u32,
}

struct Interchange<'a> {
    node: &'a Node,
    chosen: &'a mut [u32],
    services: Vec<Service>,
    /// How much the cost would rise if each of the chosen left.
    losses: Vec<f64>,
}

/// How much the cost would rise if each of `chosen` alone left.
pub(super) fn losses(node: &Node, chosen: &mut [u32], effort: &mut Effort) -> Result<Vec<f64>> {
    Ok(Interchange::new(node, chosen, effort)?.losses)
}

/// Improves `chosen` with sets from `others`, which are not among them.
pub(super) fn improve(
    node: &Node,
    chosen: &mut [u32],
    others: &mut [u32],
    effort: &mut Effort,
) -> Result<()> {
    let mut state = Interchange::new(node, chosen, effort)?;
    let enough = LEAST_SAVING * state.services.iter().map(|service| service.paid).sum::<f64>();

    let (mut losses, mut tries_left) = (Vec::new(), others.len());
    for other in (0..others.len()).cycle().take(MOST_PASSES * others.len()) {
        if tries_left == 0 || effort.is_exhausted() {
            break;
        }
        tries_left -= 1;
        let entering = node.set(others[other]);
        let (place, saving) = state.best_swap(others[other], &mut losses);
        effort.spend(2 * entering.steps() + losses.len())?;
        if saving > enough {
            std::mem::swap(&mut state.chosen[place], &mut others[other]);
            let (a, b) = (entering.span(), node.set(others[other]).span());
            if a.start < b.end && b.start < a.end {
                state.reassign(a.start.min(b.start)..a.end.max(b.end), effort)?;
            } else {
                state.reassign(a, effort)?;
                state.reassign(b, effort)?;
            }
            tries_left = others.len();
        }
    }
    Ok(())
}

impl<'a> Interchange<'a> {
    /// At least one set is `chosen`.
    fn new(node: &'a Node, chosen: &'a mut [u32], effort: &mut Effort) -> Result<Self> {
        let services = vec![Service { paid: 0.0, fallback: 0.0, place: 0 }; node.caps.len()];
        let mut state = Self { node, losses: vec![0.0; chosen.len()], chosen, services };
        state.reassign(0..node.caps.len(), effort).map(|()| state)
    }

    /// The place to give to `entering`, and what that saves.
    fn best_swap(&self, entering: u32, losses: &mut Vec<f64>) -> (usize, f64) {
        losses.clone_from(&self.losses);
        // Neighbours mostly share a place, so its sum is kept in a register.
        let (mut gain, mut place, mut regained) = (0.0, 0, 0.0);
        self.node.set(entering).for_each(&self.services, |_, service, cost| {
            if service.place != place {
                losses[place as usize] -= regained;
                (place, regained) = (service.place, 0.0);
            }
            gain += greatest(service.paid - cost, 0.0);
            regained += greatest(service.fallback - greatest(cost, service.paid), 0.0);
        });
        losses[place as usize] -= regained;
        let best = (1..losses.len()).fold(0, |a, b| if losses[b] < losses[a] { b } else { a });
        (best, gain - losses[best])
    }

    /// Serves these clients anew from the chosen.
    fn reassign(&mut self, clients: Range<usize>, effort: &mut Effort) -> Result<()> {
        let caps = &self.node.caps[clients.clone()];
        for (service, &cap) in self.services[clients.clone()].iter_mut().zip(caps) {
            self.losses[service.place as usize] -= service.fallback - service.paid;
            (service.paid, service.fallback) = (cap, cap);
        }
        for (place, &index) in (0..).zip(&*self.chosen) {
            let set = self.node.set(index);
            if set.span().start < clients.end && clients.start < set.span().end {
                set.update(&mut self.services, clients.clone(), |service, cost| {
                    service.fallback = least(service.fallback, greatest(cost, service.paid));
                    service.place = if cost < service.paid { place } else { service.place };
                    service.paid = least(service.paid, cost);
                });
                effort.spend(2 * set.steps())?;
            }
        }
        for service in &self.services[clients.clone()] {
            self.losses[service.place as usize] += service.fallback - service.paid;
        }
        effort.spend(4 * (clients.len() + self.chosen.len()))
    }
}
