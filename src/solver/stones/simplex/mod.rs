//! One network simplex in integers, and its two sources of arcs.
//!
//! | Module | Job |
//! |---|---|
//! | `network` | Nodes, arcs and flows, and the root that stands for bounds and prices |
//! | `cost` | The integers that hold costs |
//! | `basis` | The spanning tree and its pivots |
//! | `pricing` | The choice of the arcs that enter |
//! | `tour` | The potentials, kept true through pivots, for when cycles are long |
//! | `borders`, `pieces`, `incidence` | Pricing in a time that follows the pivots, for when those are few |
//! | `edges` | The ground's steps: for obstacles, costs, and dense grids under a metric of steps |
//! | `pairs` | Pairs of points, priced on demand: for straight lines, and a few points far apart |
//! | `kd_tree`, `unit_cost`, `geodesic` | Finding the pairs that are worth pricing |
//!
//! Both sources solve the problem at half the scale first, and start from that answer's tree.

mod basis;
mod borders;
mod cost;
pub(super) mod edges;
mod geodesic;
mod incidence;
mod kd_tree;
mod network;
pub(super) mod pairs;
mod pieces;
mod point;
mod pricing;
#[cfg(test)]
mod samples;
mod tour;
mod unit_cost;

pub(super) use self::{
    cost::Cost,
    kd_tree::{KdTree, arrange, bounding_box},
    network::{Arc, CEILING, Carried, Flow, Node, ROOT, UNBOUNDED},
    point::{Point, offset},
    unit_cost::UnitCost,
};
