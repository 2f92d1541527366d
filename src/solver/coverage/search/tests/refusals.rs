//! Ground that is refused, and named grids with cells that have no data.

use super::*;
use crate::{
    Error,
    solver::{
        CellSize,
        coverage::learn,
        ground::{Change, ClassSpeed, Effect, LandCover, Slope, TravelMode},
    },
};

/// A metre a minute in class 1, half of that in class 2, and none in class 3.
fn covered(classes: Grid) -> Request {
    let mut request = Request::shaped_like(&classes);
    let speed = |(value, speed)| ClassSpeed::new(value, speed, Some(TravelMode::Walking));
    let speeds = [(1, 0.06), (2, 0.03), (3, 0.0)].map(speed).to_vec();
    request.land_cover = Some(LandCover::new(classes, speeds));
    request.cell_size = Some(CellSize { width: 1.0, height: 1.0 });
    request.stations = vec![Position::new(0, 0)];
    request
}

fn row(cells: &[f64]) -> Grid {
    Grid::new(1, cells.len(), cells.to_vec()).unwrap()
}

fn change(col: usize, effect: Effect) -> Vec<Change> {
    vec![Change::new(vec![(0, col..col + 1)], effect)]
}

#[test]
fn each_fault_is_refused_by_its_field() {
    fn speeds(request: &mut Request) -> &mut Vec<ClassSpeed> {
        &mut request.land_cover.as_mut().unwrap().speeds
    }
    type Spoil = fn(&mut Request);
    let faults: [(&str, &str, Spoil); 15] = [
        ("land_cover", "place of costs", |to| to.costs = Some(row(&[1.0; 3]))),
        ("land_cover", "cell_size", |to| to.cell_size = None),
        ("land_cover.classes", "column 1 is 1.5", |to| *to = covered(row(&[1.0, 1.5]))),
        ("land_cover.classes", "is NaN", |to| *to = covered(row(&[1.0, f64::NAN]))),
        ("land_cover.speeds", "classes 7, 9;", |to| *to = covered(row(&[1.0, 9.0, 7.0]))),
        ("land_cover.speeds[2]", "twice", |to| speeds(to)[2].value = 1),
        ("land_cover.speeds[0]", "NaN", |to| speeds(to)[0].km_per_hour = f64::NAN),
        ("land_cover.speeds[1]", "no mode", |to| {
            (speeds(to)[1].mode, to.slope) = (None, Some(Slope::new(row(&[0.0; 3]))))
        }),
        ("changes[0].cost", "land_class", |to| to.changes = change(1, Effect::Cost(1.0))),
        ("changes[0].cost_factor", "above 0", |to| to.changes = change(1, Effect::CostFactor(0.0))),
        ("changes[0].land_class", "is 8", |to| to.changes = change(1, Effect::LandClass(8))),
        ("changes[0]", "outside", |to| to.changes = change(3, Effect::Close)),
        ("changes[0]", "no cell", |to| to.changes = vec![Change::new(Vec::new(), Effect::Close)]),
        ("stations[0]", "a change closes it", |to| to.changes = change(0, Effect::Close)),
        ("stations[0]", "no speed", |to| speeds(to)[0].km_per_hour = 0.0),
    ];
    for (expected, words, spoil) in faults {
        let mut request = covered(row(&[1.0, 2.0, 3.0]));
        spoil(&mut request);
        match Plan::new(request, &Control::new()) {
            Err(Error::Invalid { field, message }) => {
                assert!(field == expected && message.contains(words), "{field}: {message}")
            }
            other => panic!("{expected}, {words}: {other:?}"),
        }
    }
}

#[test]
fn a_named_cell_with_no_class_or_height_is_an_obstacle_until_a_change_opens_it() {
    let named = |cells: &[f64]| learn(row(cells), -9.0).unwrap().with_gaps(-9.0, f64::NAN);
    let mut request = covered(named(&[1.0, -9.0, 2.0, 1.0, 3.0]));
    request.slope = Some(Slope::new(named(&[5.0, 5.0, 5.0, -9.0, 5.0])));
    let far = f64::INFINITY;
    for (opened, expected) in [
        (0, [0.0, far, far, far, far]),
        (1, [0.0, 1.0, 2.5, far, far]),
        (3, [0.0, 1.0, 2.5, 4.0, far]),
    ] {
        request.changes.extend(change(opened, Effect::LandClass(1)));
        let found = distances(&request, Tuning::default());
        assert!(found.iter().zip(expected).all(|(&a, b)| close(a, b)), "{found:?}");
        assert_eq!(ground(&request).obstacles.count(), 3 - opened.min(2));
    }
}

#[test]
fn a_leg_too_dear_for_a_double_is_refused_and_not_taken_as_out_of_reach() {
    let mut request = Request::shaped_like(&row(&[0.0; 4]));
    (request.costs, request.metric) = (Some(row(&[f64::MAX; 4])), Metric::Euclidean);
    request.stations = vec![Position::new(0, 0)];
    let solved = solve_planned(plan(&request, Tuning::default()), &Control::new());
    assert!(matches!(solved, Err(Error::OutOfRange(_))), "{solved:?}");
}
