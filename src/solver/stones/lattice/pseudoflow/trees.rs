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

pub(super) struct Trees<'a> {
    /// Apart from the branches, so that the loads that a climb must wait for stay in cache.
    pub(super) parents: &'a mut [u32],
    pub(super) branches: &'a mut [Branch],
}

impl Trees<'_> {
    /// Has `work` start from each node on its own.
    pub(super) fn with<T>(
        nodes: usize,
        control: &Control,
        work: impl FnOnce(Trees) -> Result<T>,
    ) -> Result<T> {
        work(Trees {
            parents: &mut tabulate(nodes, control, |_| NONE)?,
            branches: &mut tabulate(nodes, control, |_| Branch { edge: 0, size: 1 })?,
        })
    }

    /// The first `nodes` and the rest, which are all on their own, each numbered from 0.
    pub(super) fn split(&mut self, nodes: usize) -> [Trees<'_>; 2] {
        let (parents, branches) =
            (self.parents.split_at_mut(nodes), self.branches.split_at_mut(nodes));
        [
            Trees { parents: parents.0, branches: branches.0 },
            Trees { parents: parents.1, branches: branches.1 },
        ]
    }

    /// Undoes that: the rest are numbered after the first `nodes` and `edges` again.
    pub(super) fn join(&mut self, nodes: usize, edges: usize) {
        for (parent, branch) in self.parents[nodes..].iter_mut().zip(&mut self.branches[nodes..]) {
            *parent = parent.saturating_add(nodes as u32);
            branch.edge += edges as u32;
        }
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
