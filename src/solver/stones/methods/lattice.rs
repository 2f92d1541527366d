//! A comparison in which every step is as long as any other, and nothing has a price.

use super::outcome::{MassError, Outcome};
use crate::{
    Result,
    grid::Grid,
    solver::{
        Control,
        stones::{
            lattice::{Effort, Instance, Room},
            masses::WholeMasses,
            numbers::Sum,
            request::Masses,
            sites::Comparison,
        },
    },
};

/// `None` if the lattice solver gives up, or the rooms of real amounts total more than it can count.
pub(super) fn solve(
    comparison: Comparison,
    mut masses: WholeMasses,
    effort: Effort,
    control: &Control,
) -> Result<Option<Outcome>> {
    let Comparison { request, ground, .. } = comparison;
    let (shape, regions) = (ground.shape, masses.regions);
    let step = if shape.rows() == 1 { ground.cell_size.width } else { ground.cell_size.height };
    let room = match request.at_most {
        Some(_) => Room::Each(()),
        None if request.has_no_most() => Room::Unbounded,
        None => Room::None,
    };
    let error = MassError::new(comparison, &masses);
    let sites = std::mem::take(&mut masses.sites);
    let is_open = |cell| regions.is_open(cell);
    let Some(instance) = Instance::new(shape, is_open, sites, room, control)? else {
        return Ok(None);
    };
    let Some(proven) = instance.solve(effort, control)? else { return Ok(None) };

    let mut total = Sum::default();
    if request.masses == Masses::Counts {
        total.add(proven.moves as f64);
    } else if regions.count() == 1 {
        total.add(masses.real(0, proven.moves as f64));
    } else {
        proven.visit_moves(control, |cell, moves| {
            total.add(masses.real(regions.of(cell), moves as f64));
        })?;
    }
    let dearest = if proven.moves > 0 { step } else { 0.0 };
    let mut outcome = error.outcome(total.value() * step, 0.0, dearest)?;
    outcome.moves = proven.moves;

    if request.include_transfers {
        outcome.transfers = proven.transfers(control)?;
        let is_plain = request.is_plain();
        for transfer in &mut outcome.transfers {
            control.check()?;
            let region = regions.of(shape.index(transfer.source));
            transfer.amount = masses.real(region, transfer.stones as f64);
            transfer.unit_cost = f64::from(transfer.steps) * step;
            transfer.steps *= u32::from(is_plain);
            transfer.stones *= i64::from(request.masses == Masses::Counts);
        }
    }
    if request.include_potentials {
        let steps = proven.potentials(control)?;
        outcome.potentials = if request.is_plain() {
            [Some(Grid::new(shape.rows(), shape.cols(), steps)?), None]
        } else {
            comparison.same_potentials(|cell| f64::from(steps[cell]) * step, control)?
        };
    }
    Ok(Some(outcome))
}
