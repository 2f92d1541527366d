//! What a caller is told about a bad request.

use gridsolve::{
    Error,
    grid::Grid,
    solver::{
        Control, Limit,
        stones::{self, Request},
    },
};

use crate::case::Case;

#[track_caller]
fn assert_refused(case: Case, field: &str, message: &str) {
    assert_eq!(case.solve(), Err(Error::Invalid { field: field.into(), message: message.into() }));
}

fn row(stones: &[i64]) -> Case {
    Case::new(stones.len(), stones)
}

#[test]
fn totals_that_conflict_are_both_given() {
    assert_refused(
        Case::new(3, &[2, 1, 1, 1, 1, 1, 1, 1, 1]),
        "stones",
        "there are 10 stones for 9 cells; set target, at_least or at_most",
    );
    assert_refused(
        Case { obstacles: Some(vec![0, 1]), ..row(&[2, 0]) },
        "stones",
        "there are 2 stones for 1 open cell; set target, at_least or at_most",
    );
    assert_refused(
        Case { target: Some(vec![0, 1]), ..row(&[2, 0]) },
        "target",
        "there are 2 stones, but target totals 1",
    );
    assert_refused(
        Case { at_least: Some(vec![1, 1]), ..row(&[1, 0]) },
        "at_least",
        "there is 1 stone, but at_least totals 2",
    );
    assert_refused(
        Case { at_most: Some(vec![1, 9]), obstacles: Some(vec![0, 1]), ..row(&[2, 0]) },
        "at_most",
        "there are 2 stones, but at_most totals 1 over the open cells",
    );
}

#[test]
fn an_enclosed_region_is_named_by_a_cell_inside_it() {
    let walled = Case { obstacles: Some(vec![0, 1, 0, 0]), ..row(&[3, 0, 1, 1]) };
    assert_refused(
        Case { at_least: Some(vec![0, 0, 0, 4]), ..walled },
        "at_least",
        "obstacles enclose the region around row 0, column 2, where there are 2 stones, but \
         at_least totals 4",
    );
}

#[test]
fn a_cell_at_fault_is_named() {
    assert_refused(
        Case::new(3, &[1, 1, 1, 1, 6, -4]),
        "stones",
        "stones at row 1, column 2 is -4; counts start at 0",
    );
    assert_refused(
        Case { at_most: Some(vec![9, -1]), ..row(&[1, 1]) },
        "at_most",
        "at_most at row 0, column 1 is -1; counts start at 0",
    );
    assert_refused(
        Case { at_least: Some(vec![0, 2]), at_most: Some(vec![5, 1]), ..row(&[1, 1]) },
        "at_least",
        "at_least at row 0, column 1 is 2; at_most there is only 1",
    );
    assert_refused(
        Case { target: Some(vec![0, 1]), obstacles: Some(vec![0, 7]), ..row(&[1, 0]) },
        "target",
        "target at row 0, column 1 is 1; an obstacle must hold 0",
    );
}

#[test]
fn grids_must_agree_in_shape_and_purpose() {
    assert_refused(
        Case { obstacles: Some(vec![0; 4]), ..row(&[1, 1]) },
        "obstacles",
        "obstacles is 2 x 2, but stones is 1 x 2",
    );
    assert_refused(
        Case { target: Some(vec![1, 1]), at_most: Some(vec![1, 1]), ..row(&[1, 1]) },
        "target",
        "target and at_most are both set; set a target or bounds, not both",
    );
}

#[test]
fn each_grid_must_total_less_than_two_to_the_62() {
    for counts in [vec![1 << 61, 1 << 61, 0], vec![i64::MAX, i64::MAX, 3]] {
        let bounded = Case { at_most: Some(counts.clone()), ..row(&[1, 1, 1]) };
        assert!(matches!(bounded.solve(), Err(Error::OutOfRange(_))));
        assert!(matches!(row(&counts).solve(), Err(Error::OutOfRange(_))));
    }
}

#[test]
fn cells_count_against_the_limit_however_they_are_sent() {
    for allowed in [1000, u64::MAX] {
        let mut request = Request::new(Grid::sparse(1 << 30, 1 << 30, 1.0, []).unwrap());
        request.limits.stones_cells = allowed;
        let error = stones::solve(request, &Control::new()).unwrap_err();
        assert!(matches!(error, Error::TooLarge { limit: Limit::StonesCells, .. }), "{error}");
    }
}
