//! From a file's bytes to a grid, and to a table of stations.
//!
//! No input may panic, hang or pass the limit on cells. `samples/` and `tests/cli/fixtures/` make
//! a good first corpus.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| gridsolve::fuzz_readers(bytes));
