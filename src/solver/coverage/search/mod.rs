//! One search outward from the stations: for ground that is not open, and for steps with delays, with
//! backup or on a map whose cells differ in size.
//!
//! Dijkstra's order jumps all over a large city, and waits on memory at every cell. Here only
//! *blocks* are taken in that order (`rounds`), and each is searched some way ahead while it is in
//! the cache (`visit`). A cell may be improved later from another block, and is then searched from
//! again. Sums of doubles never fall as their terms grow, so every order ends at the same distances
//! as Dijkstra's, to the last digit. This is after the parallel heap-cell method of Chacon and
//! Vladimirsky (2015). Where that undoes much work, as behind dear walls, a block goes over to
//! Dijkstra's exact order (`queue`). A block is made when the search first enters it, so a search
//! costs what it reaches.
//!
//! | Parameter | Serves |
//! |---|---|
//! | Seeds: a cell, a starting distance and a number | Stations, delays and siting's candidates |
//! | A step's cost (`steps`) | Equal steps, any other ground, and Euclid's legs |
//! | The labels that a cell keeps (`block`) | `nearest`, routes and backup |
//! | Where to stop | The distance limit, the window and destinations, and siting's old distances |

mod block;
mod blocks;
mod field;
mod memory;
mod moves;
mod neighbours;
mod probe;
mod queue;
mod rounds;
mod steps;
#[cfg(test)]
mod tests;
mod tiling;
mod visit;

pub(super) use self::{
    field::{Field, work},
    memory::of_search as memory,
    probe::Probe,
};
