//! What the method needs to know of all the rooms together.

use crate::{
    Result,
    solver::{
        Control,
        stones::lattice::{
            cells::Lattice,
            network::Network,
            supplies::{Room, Supplies},
        },
    },
};

/// Bounds are tight if their slack is at most this share of the cells' imbalance.
const TIGHT: f64 = 0.02;
/// Rooms are alike if none is more than this many times the mean.
const ALIKE: f64 = 16.0;

fn joined(lattice: &Lattice) -> impl Iterator<Item = usize> {
    (0..lattice.nodes()).filter(|&node| !lattice.is_isolated(node))
}

/// The share of all the room that is to be filled.
pub(super) fn share(lattice: &Lattice, supplies: &Supplies, control: &Control) -> Result<f64> {
    if matches!(supplies.room, Room::None) {
        return Ok(0.0);
    }
    let (mut surplus, mut room) = (0.0, 0.0);
    for node in joined(lattice) {
        control.check()?;
        surplus += supplies.surplus[node] as f64;
        room += supplies.room.at(node) as f64;
    }
    Ok(surplus / room.max(1.0))
}

/// Whether the method suits the supplies. All rooms take stones in at one slow rate, so it does not
/// where a few of them have to change by a great deal.
pub(crate) fn suits(lattice: &Lattice, supplies: &Supplies, control: &Control) -> Result<bool> {
    if matches!(supplies.room, Room::None) {
        return Ok(true);
    }
    let share = share(lattice, supplies, control)?;
    let (mut count, mut total, mut largest, mut imbalance) = (0.0, 0.0, 0, 0.0);
    for node in joined(lattice) {
        control.check()?;
        let room = supplies.room.at(node);
        (count, total, largest) = (count + 1.0, total + room as f64, room.max(largest));
        imbalance += (supplies.surplus[node] as f64 - share * room as f64).abs();
    }
    let is_tight = share.min(1.0 - share) * total <= TIGHT * imbalance;
    Ok(is_tight
        || matches!(supplies.room, Room::Each(_)) && largest as f64 * count <= ALIKE * total)
}

/// Shifts the potentials so that the rooms above 0 could not hold more than all the stones, and
/// those from 0 up could hold them all. In nearly full rooms, that level is the last to settle.
pub(super) fn level(
    lattice: &Lattice,
    supplies: &Supplies,
    potentials: &mut [i32],
    control: &Control,
) -> Result<()> {
    const REACH: i32 = 64;
    if matches!(supplies.room, Room::None) {
        return Ok(());
    }
    let (mut rooms, mut stones) = ([0_i128; 2 * REACH as usize + 1], 0);
    for node in joined(lattice) {
        control.check()?;
        rooms[(potentials[node].clamp(-REACH, REACH) + REACH) as usize] +=
            i128::from(supplies.room.at(node));
        stones += i128::from(supplies.surplus[node]);
    }
    let mut levels = (-REACH..REACH + 1).zip(rooms).rev();
    let level = levels.find(|&(_, room)| {
        stones -= room;
        stones <= 0 && room > 0
    });
    let level = level.map_or(0, |(level, _)| level);
    let most = if let Room::Unbounded = supplies.room { 0 } else { i32::MAX };
    for node in joined(lattice) {
        control.check()?;
        potentials[node] = most.min(potentials[node] - level);
    }
    Ok(())
}
