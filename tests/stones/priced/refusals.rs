//! What a caller is told about a bad request that is not plain.

use gridsolve::{
    Error,
    grid::Grid,
    solver::{
        CellSize, Control, Metric,
        stones::{self, Masses, Request},
    },
};

fn row(values: &[f64]) -> Option<Grid> {
    Grid::new(1, values.len(), values.to_vec()).ok()
}

/// Changes a good request of amounts, and expects that to be refused.
#[track_caller]
fn assert_refused(change: impl Fn(&mut Request), field: &str, message: &str) {
    let mut request = Request::new(row(&[1.5, 0.0, 0.0, 1.0]).unwrap());
    (request.target, request.masses) = (row(&[0.5, 0.0, 2.0, 0.0]), Masses::Amounts);
    change(&mut request);
    let expected = Error::Invalid { field: field.into(), message: message.into() };
    assert_eq!(stones::solve(request, &Control::new()), Err(expected));
}

#[test]
fn a_request_with_no_plan_names_the_region_and_the_amount() {
    assert_refused(
        |request| request.target = row(&[0.5, 0.0, 2.1, 0.0]),
        "target",
        "stones totals 2.5, but target totals 2.6: 0.1 too few, and add_prices offers none",
    );
    assert_refused(
        |request| {
            request.costs = row(&[1.0, f64::INFINITY, 1.0, 1.0]);
            request.remove_prices = row(&[1.0; 4]);
            request.add_prices = row(&[1.0, 1.0, f64::INFINITY, f64::INFINITY]);
        },
        "target",
        "in the region around row 0, column 2, stones totals 1, but target totals 2: 1 too few, \
         and add_prices offers none there",
    );
    assert_refused(
        |request| (request.target, request.at_most) = (None, row(&[0.5; 4])),
        "at_most",
        "stones totals 2.5, but at_most totals 2: 0.5 too many, and remove_prices takes none",
    );
}

#[test]
fn a_cell_at_fault_is_named() {
    assert_refused(
        |request| request.target = row(&[0.5, f64::NAN, 2.0, 0.0]),
        "target",
        "target at row 0, column 1 is NaN; amounts are finite, from 0 up",
    );
    assert_refused(
        |request| request.add_prices = Grid::sparse(1, 4, -1.0, []).ok(),
        "add_prices",
        "add_prices at row 0, column 0 is -1; it must be from 0 up, or Infinity",
    );
    assert_refused(
        |request| {
            request.obstacles = row(&[0.0, 1.0, 0.0, 0.0]);
            request.costs = row(&[1.0, f64::NAN, 1.0, -0.5]);
        },
        "costs",
        "costs at row 0, column 3 is -0.5; costs start at 0, and +Infinity makes an obstacle",
    );
    assert_refused(
        |request| request.costs = row(&[1.0, 1.0, 1.0, f64::INFINITY]),
        "stones",
        "stones at row 0, column 3 is 1; an obstacle must hold 0, and this is one, since its cost is infinite",
    );
    assert_refused(
        |request| (request.at_least, request.at_most) = (request.target.take(), row(&[1.5; 4])),
        "at_least",
        "at_least at row 0, column 2 is 2; at_most there is only 1.5",
    );
}

#[test]
fn options_that_do_not_go_together_are_refused() {
    assert_refused(
        |request| request.squared = true,
        "squared",
        "squared goes with METRIC_EUCLIDEAN only",
    );
    assert_refused(
        |request| {
            (request.metric, request.squared) = (Metric::Euclidean, true);
            request.costs = row(&[1.0; 4]);
        },
        "squared",
        "squared is for open ground, with no obstacles, costs, land_cover or changes",
    );
    assert_refused(
        |request| request.cell_size = Some(CellSize { width: 0.0, height: 1.0 }),
        "cell_size",
        "cell_size has width 0.0 and height 1.0; both must be finite and above 0",
    );
    assert_refused(
        |request| (request.masses, request.target) = (Masses::Shares, None),
        "target",
        "MASSES_SHARES needs a target; for bounds, use MASSES_AMOUNTS",
    );
    assert_refused(
        |request| (request.masses, request.target) = (Masses::Shares, row(&[0.0; 4])),
        "target",
        "target totals 0, so it has no shares",
    );
}

#[test]
fn a_batch_is_checked_grid_by_grid() {
    let batch = |last: &[f64]| {
        let grids = vec![row(&[1.0, 0.0]).unwrap(), row(last).unwrap()];
        Request::for_batch(grids[..1].to_vec(), grids).unwrap()
    };
    assert_refused(
        |request| *request = batch(&[1.0]),
        "batch.targets[1]",
        "batch.targets[1] is 1 x 1, but batch.stones[0] is 1 x 2",
    );
    assert_refused(
        |request| *request = batch(&[0.5, 0.5]),
        "batch.targets[1]",
        "batch.targets[1] at row 0, column 0 is 0.5; counts are whole numbers",
    );
    assert_refused(
        |request| {
            *request = batch(&[0.0, 1.0]);
            request.include_transfers = true;
        },
        "include_transfers",
        "include_transfers and batch are both set; a batch compares its own stones and targets, \
         and gives only their costs",
    );
    assert!(matches!(Request::for_batch(vec![], vec![]), Err(Error::Invalid { .. })));
}
