//! From a file's bytes, and those of the files beside it, to a grid, to places and to a small table.
//!
//! No input may panic, hang or pass the limit on cells.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gridsolve::fuzz_readers(bytes));
