//! A minimum-cost flow problem in integers.
//!
//! Each node has a surplus, and may keep from none of it up to its room. Arcs carry any amount.
//! One more node, the *root*, takes what is kept or removed and gives what is added. Its
//! potential is 0, and along no arc may the potential fall by more than the arc's cost.

use super::cost::Cost;

/// The limits of costs in 64 bits.
pub(crate) const CEILING: i64 = Cost::CEILING;
pub(crate) const ARTIFICIAL: i64 = Cost::ARTIFICIAL;

/// More room than there are stones.
pub(crate) const UNBOUNDED: i64 = 1 << 62;

/// The root, as an end of a [`Carried`].
pub(crate) const ROOT: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Node<C = i64> {
    /// Its stones, less the fewest that it may end with.
    pub(crate) surplus: i64,
    pub(crate) room: i64,
    /// Prices are at least 1, so that keeping is preferred to a free trade with the root.
    pub(crate) add: C,
    pub(crate) remove: C,
}

impl<C: Cost> Node<C> {
    pub(crate) const EMPTY: Self =
        Self { surplus: 0, room: 0, add: C::CEILING, remove: C::CEILING };

    /// Takes `other` in, as a part of one coarse node.
    pub(super) fn absorb(&mut self, other: &Self) {
        self.surplus += other.surplus;
        self.room = self.room.saturating_add(other.room).min(UNBOUNDED);
        self.add = self.add.min(other.add);
        self.remove = self.remove.min(other.remove);
    }

    /// Takes what it has room for out of `kept`.
    pub(super) fn keep(&self, kept: &mut i64) -> i64 {
        let share = self.room.min(*kept);
        *kept -= share;
        share
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Arc<C = i64> {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) cost: C,
}

impl<C> Arc<C> {
    pub(super) fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }
}

/// What an arc carries. From [`ROOT`] it is added, and to there removed.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) amount: i64,
}

/// The cheapest flow, and the potentials that prove it.
pub(crate) struct Flow<C = i64> {
    /// The arcs that carry something.
    pub(crate) arcs: Vec<Carried>,
    pub(crate) potentials: Vec<C>,
}
