//! The coverage solver.
