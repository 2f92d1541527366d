//! The stones solver.
