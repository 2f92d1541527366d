//! One network simplex in integers, and its two sources of arcs.
//!
//! | Module | Job |
//! |---|---|
//! | `network` | Nodes, arcs and flows, and the ground node that stands for bounds and prices |
//! | `basis` | The spanning tree and its pivots |
//! | `pricing` | The choice of the arcs that enter |
//! | `edges` | A grid's own edges: for obstacles, costs, and dense grids under a metric of steps |
//! | `pairs` | Pairs of points, priced on demand: for straight lines, and a few points far apart |
//!
//! Both sources solve the problem at half the scale first, and start from that answer's tree.

mod basis;
pub(super) mod edges;
mod kd_tree;
mod network;
pub(super) mod pairs;
mod pricing;
mod ruler;

pub(super) use self::{
    kd_tree::{KdTree, arrange},
    network::{ARTIFICIAL, Arc, CEILING, Carried, Flow, GROUND, Node, UNBOUNDED},
    ruler::{Point, Ruler},
};
