//! A minimum-cost flow problem in integers.
//!
//! Each node has a surplus, and may keep from none of it up to its room. Arcs carry any amount.
//! One more node, the *ground*, takes what is kept or removed and gives what is added. Its
//! potential is 0, and along no arc may the potential fall by more than the arc's cost.

/// No cost is higher. A caller scales costs so that the optimum pays nothing near [`ARTIFICIAL`],
/// and cuts any that would pass this, infinite ones too.
pub(crate) const CEILING: i64 = 1 << 60;

/// The price at which a start may add or remove anywhere, so that every start is feasible.
pub(crate) const ARTIFICIAL: i64 = CEILING / 2;

/// More room than there are stones.
pub(crate) const UNBOUNDED: i64 = 1 << 62;

/// The ground, as an end of a [`Carried`].
pub(crate) const GROUND: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(crate) struct Node {
    /// Its stones, less the fewest that it may end with.
    pub(crate) surplus: i64,
    pub(crate) room: i64,
    /// Prices are at least 1, so that keeping is preferred to a free trade with the ground.
    pub(crate) add: i64,
    pub(crate) remove: i64,
}

impl Node {
    pub(crate) const EMPTY: Self = Self { surplus: 0, room: 0, add: CEILING, remove: CEILING };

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
pub(crate) struct Arc {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) cost: i64,
}

/// What an arc carries. From [`GROUND`] it is added, and to there removed.
#[derive(Clone, Copy)]
pub(crate) struct Carried {
    pub(crate) from: u32,
    pub(crate) to: u32,
    pub(crate) amount: i64,
}

/// The cheapest flow, and the potentials that prove it.
pub(crate) struct Flow {
    /// The arcs that carry something.
    pub(crate) arcs: Vec<Carried>,
    pub(crate) potentials: Vec<i64>,
}
