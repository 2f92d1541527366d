//! The game solver.
