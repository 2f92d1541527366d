//! Rooted trees over the nodes of a network, each of which knows its size.

use crate::{
    Result,
    solver::{Control, blocks::tabulate},
};

/// The parent of a root.
pub(super) const NONE: u32 = u32::MAX;

/// A node's tie to its parent.
#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub(super) edge: u32,
    /// The nodes that hang from the edge, this one included.
    pub(super) size: i32,
}

pub(super) struct Trees {
    /// Apart from the branches, so that the loads that a climb must wait for stay in cache.
    pub(super) parents: Vec<u32>,
    pub(super) branches: Vec<Branch>,
}

impl Trees {
    /// Each node on its own.
    pub(super) fn new(nodes: usize, control: &Control) -> Result<Self> {
        Ok(Self {
            parents: tabulate(nodes, control, |_| NONE)?,
            branches: tabulate(nodes, control, |_| Branch { edge: 0, size: 1 })?,
        })
    }

    #[inline(always)]
    pub(super) fn size(&self, node: usize) -> i32 {
        self.branches[node].size
    }

    /// Turns a tree of `size` nodes so that `node` is its top, and hangs that from `parent` by
    /// `edge`. The sizes above are left to the caller.
    #[inline(always)]
    pub(super) fn hang(
        &mut self,
        mut node: u32,
        (mut parent, edge): (u32, u32),
        size: i32,
        control: &Control,
    ) -> Result<()> {
        let (parents, branches) = (&mut self.parents[..], &mut self.branches[..]);
        let mut branch = Branch { edge, size };
        while node != NONE {
            control.check()?;
            let old = std::mem::replace(&mut branches[node as usize], branch);
            branch = Branch { edge: old.edge, size: size - old.size };
            (parent, node) = (node, std::mem::replace(&mut parents[node as usize], parent));
        }
        Ok(())
    }
}
