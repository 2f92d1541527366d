//! `gridsolve stones` with costs, prices, batches and places.

mod grids;
mod places;
