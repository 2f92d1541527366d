//! The roots that wait their turn, smallest tree first.

/// The lists in each class. Trees taken strictly in order of place would each join the one before
/// and form a long chain, so they are dealt onto lists at random, by a fixed hash.
const LISTS: u32 = 4;

/// The `next` of a node that is not waiting.
const ABSENT: u32 = 0;

/// First-in-first-out lists, linked through the nodes. A node waits in at most one.
pub(super) struct Queue {
    /// One more than the next node. The last of a list names itself.
    next: Vec<u32>,
    /// Each list's first and last node.
    ends: [[u32; 2]; u128::BITS as usize],
    /// A bit for each list that has nodes.
    occupied: u128,
}

impl Queue {
    pub(super) fn new(nodes: usize) -> Self {
        Self { next: vec![ABSENT; nodes], ends: [[0; 2]; _], occupied: 0 }
    }

    /// Adds `node` to `class`, which is less than 32, unless it is waiting already.
    #[inline]
    pub(super) fn push(&mut self, node: usize, class: u32) {
        if self.next[node] != ABSENT {
            return;
        }
        let hash = (node as u32).wrapping_mul(0x9e37_79b9) >> (u32::BITS - LISTS.ilog2());
        let list = class * LISTS + hash;
        let [first, last] = &mut self.ends[list as usize];
        if self.occupied >> list & 1 == 0 {
            *first = node as u32;
        } else {
            self.next[*last as usize] = node as u32 + 1;
        }
        (*last, self.next[node]) = (node as u32, node as u32 + 1);
        self.occupied |= 1 << list;
    }

    /// Takes a node of the lowest class, if that is less than `classes`, and gives the class too.
    #[inline]
    pub(super) fn pop(&mut self, classes: u32) -> Option<(usize, u32)> {
        let list = self.occupied.trailing_zeros();
        let [first, last] = self.ends[..(classes * LISTS) as usize].get_mut(list as usize)?;
        let node = *first as usize;
        self.occupied ^= u128::from(first == last) << list;
        *first = std::mem::replace(&mut self.next[node], ABSENT) - 1;
        Some((node, list / LISTS))
    }
}
