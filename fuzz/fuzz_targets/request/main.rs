//! From a request's bytes through checking to solving, under small limits.
//!
//! No input may panic, hang, fail a solver's check of its own answer, or take more memory than the
//! server would have reserved for it.

#![no_main]

mod maps;
mod parts;
mod recipes;

use gridsolve::server::fuzzing::{self, Answer};
use libfuzzer_sys::{arbitrary::Unstructured, fuzz_target};
use peak_alloc::PeakAlloc;
use recipes::Recipe;

#[global_allocator]
static HEAP: PeakAlloc = PeakAlloc;

/// For what threads and pools allocate once, whichever call comes first.
const SLACK: u64 = 128 << 10;

fuzz_target!(init: fuzzing::init(), |input: &[u8]| check(input));

fn check(input: &[u8]) {
    let [mode, rest @ ..] = input else { return };
    let (answer, generate): (Answer, Recipe) = match mode % 3 {
        0 => (fuzzing::spread_stones, recipes::stones),
        1 => (fuzzing::compute_coverage, recipes::coverage),
        _ => (fuzzing::play_grid_game, recipes::game),
    };
    // Raw bytes try the decoder. They seldom pass the checks, so half the inputs are recipes.
    let request = match mode / 3 % 2 {
        0 => rest.to_vec(),
        _ => generate(&mut Unstructured::new(rest)).unwrap_or_default(),
    };

    HEAP.reset_peak_usage();
    let before = HEAP.current_usage();
    let reserved = answer(request.into());
    let taken = HEAP.peak_usage().saturating_sub(before) as u64;
    assert!(taken <= reserved + SLACK, "took {taken} bytes, but reserved {reserved}");
}
