//! Refusals, progress and stopping.

use std::{
    thread,
    time::{Duration, Instant},
};

use gridsolve::{
    Error,
    solver::{Control, Limit, coverage},
};

use super::{GOALS, sites, siting};
use crate::random::Random;

#[test]
fn sets_that_would_not_fit_are_refused_from_a_sample() {
    for (goal, limit) in GOALS.into_iter().zip([Limit::CoverageCells, Limit::SitingMemory]) {
        let mut request = Random::new(3).region(100, siting(goal, 3, 15.0));
        match limit {
            Limit::CoverageCells => request.limits.coverage_cells = 1 << 20,
            _ => request.limits.siting_memory = 1 << 20,
        }
        let control = Control::new();
        let error = coverage::solve(request, &control).unwrap_err();
        assert!(
            matches!(error, Error::TooLarge { limit: named, asked, .. } if named == limit && asked > 2 << 20),
            "{error:?}"
        );
        assert!(control.progress().done < control.progress().total / 20);
    }
}

#[test]
fn sets_that_only_just_do_not_fit_are_refused_too() {
    let mut request = Random::new(3).region(24, siting(GOALS[1], 1, 4.0));
    request.limits.siting_memory = 1;
    let Err(Error::TooLarge { asked, .. }) = sites(request.clone()) else { panic!("it fitted") };
    // The sample lets both of these pass.
    request.limits.siting_memory = asked * 85 / 100;
    assert!(matches!(
        sites(request.clone()),
        Err(Error::TooLarge { limit: Limit::SitingMemory, .. })
    ));
    request.limits.siting_memory = asked * 115 / 100;
    assert!(sites(request).unwrap().optimal);
}

#[test]
fn it_stops_while_it_makes_the_sets_and_while_it_chooses() {
    for share in [0.1, 0.5] {
        // No search proves this one: it ends only when it is stopped.
        let mut request = Random::new(4).region(64, siting(GOALS[0], 40, 6.0));
        request.limits.siting_steps = u64::MAX;
        let control = Control::new();
        thread::scope(|scope| {
            let solver = scope.spawn(|| coverage::solve(request, &control));
            let deadline = Instant::now() + Duration::from_secs(60);
            let has_come =
                || control.progress().done as f64 >= share * control.progress().total.max(1) as f64;
            while !has_come() && !solver.is_finished() && Instant::now() < deadline {
                thread::sleep(Duration::from_millis(1));
            }
            let has_come = has_come();
            control.stop();
            assert_eq!((solver.join().unwrap(), has_come), (Err(Error::Stopped), true));
        });
    }
}
