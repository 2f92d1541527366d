//! A unit that a file states is obeyed, or refused.

use crate::{Folder, assert_near, esri, esri_at};

const COSTS: &str = "coverage --costs c.asc --station 0,0";
const TIMED: &str = "coverage --land-cover c.asc --speeds speeds.csv --stations s.csv";

fn strip(row: &str) -> Folder {
    Folder::new().with_map("c", row).with("s.csv", "row,col\n0,0\n")
}

#[test]
fn friction_is_for_each_metre_kilometre_or_cell_or_is_a_speed() {
    for (unit, step, symbol) in [
        ("min/m", 600.0, "min"),
        ("minutes per kilometre", 0.6, "min"),
        ("h km-1", 0.6, "h"),
        ("seconds per pixel", 6.0, "s"),
        ("min/mile", 600.0 / 1609.344, "min"),
        ("km/h", 1.0, "min"),
        ("m/s", 100.0 / 6.0 / 60.0, "min"),
    ] {
        let stated = strip("6 6").with_unit("c", unit).json(COSTS);
        assert_near(&stated["distances"][0][1], step, 1e-9);
        assert_eq!(stated["summary"]["unit"], symbol, "{unit}");
    }
    let unclear = strip("6 6").with_unit("c", "minutes");
    unclear.run(COSTS).refuses("the unit \"minutes\" is not understood; --cost-unit");
    assert_near(
        &unclear.json(&format!("{COSTS} --cost-unit min/km"))["distances"][0][1],
        0.6,
        1e-9,
    );
    assert_near(
        &unclear.json(&format!("{COSTS} --cost-unit none"))["distances"][0][1],
        600.0,
        1e-9,
    );
}

#[test]
fn a_cost_for_each_cell_is_that_of_a_step_even_where_cells_are_oblong() {
    let folder = Folder::new().with("c.asc", esri_at([10.0, 60.0], [0.01; 2], "2 2\n2 2"));
    let distances =
        &folder.with("c.prj", "EPSG:4326").with_unit("c", "min/cell").json(COSTS)["distances"];
    assert_near(&distances[0][1], 2.0, 1e-9);
    assert_near(&distances[1][0], 2.0, 1e-9);
}

#[test]
fn speeds_are_in_their_headings_unit() {
    for (heading, flags, minutes) in [
        ("speed", "", 1.0),
        ("Speed (mph)", "", 1.0 / 1.609344),
        ("speed_m_s", "", 1.0 / 3.6),
        ("speed", "--speed-unit knots", 1.0 / 1.852),
    ] {
        let folder = strip("1 1").with("speeds.csv", format!("class,{heading}\n1,6\n"));
        assert_near(&folder.json(&format!("{TIMED} {flags}"))["distances"][0][1], minutes, 1e-9);
    }
    let leagues = strip("1 1").with("speeds.csv", "class,speed (leagues)\n1,6\n");
    leagues.run(TIMED).refuses("--speed-unit");
}

#[test]
fn delays_become_the_unit_of_distances() {
    let folder = |heading: &str| {
        let speeds = strip("1 1").with("speeds.csv", "class,speed\n1,6\n");
        speeds.with("s.csv", format!("row,col,{heading}\n0,0,3\n"))
    };
    for (heading, minutes) in [("wait", 3.0), ("wait_s", 0.05), ("wait(hours)", 180.0)] {
        let answer = folder(heading).json(&format!("{TIMED} --delay-column {heading}"));
        assert_near(&answer["distances"][0][0], minutes, 1e-9);
    }
    let (seconds, costs) =
        (folder("wait_s"), "coverage --costs c.asc --stations s.csv --delay-column wait_s");
    seconds.run(costs).refuses("give --cost-unit");
    assert_near(
        &seconds.json(&format!("{costs} --cost-unit h/km"))["distances"][0][0],
        3.0 / 3600.0,
        1e-12,
    );
    let lengths = "coverage c.asc --obstacle-values 3 --stations s.csv --delay-column wait_s";
    seconds.run(lengths).refuses("one is a time and the other a length");
}

#[test]
fn heights_and_gradients_are_in_their_own_units() {
    // A step of 100 m costs 100 + 1000 times its gradient.
    let command = "coverage --elevations c.asc --slope-factors f.csv --station 0,0";
    let hill = |heading: &str, top: f64| {
        strip("0 10").with("f.csv", format!("{heading},factor\n-{top},1\n0,1\n{top},11\n"))
    };
    let step = |folder: Folder, flags: &str| {
        folder.json(&format!("{command} {flags}"))["distances"][0][1].clone()
    };
    assert_near(&step(hill("gradient", 1.0), ""), 200.0, 1e-9);
    assert_near(&step(hill("slope (%)", 100.0), ""), 200.0, 1e-9);
    assert_near(&step(hill("gradient_deg", 45.0), ""), 200.0, 1e-9);
    assert_near(&step(hill("gradient", 100.0), "--gradient-unit percent"), 200.0, 1e-9);
    hill("gradient", 100.0).run(command).refuses("--gradient-unit");

    assert_near(&step(hill("gradient", 1.0).with_unit("c", "feet"), ""), 130.48, 1e-9);
    assert_near(&step(hill("gradient", 1.0), "--height-unit us-ft"), 130.480_061, 1e-6);
    assert_near(
        &step(hill("gradient", 1.0).with("c.prj", "EPSG:32633+6360"), ""),
        130.480_061,
        1e-6,
    );
    hill("gradient", 1.0).with_unit("c", "fathoms").run(command).refuses("--height-unit");
}

#[test]
fn a_map_in_feet_keeps_them_but_must_say_what_its_heights_are_in() {
    let folder = Folder::new()
        .with("c.asc", esri_at([984_250.0, 200_000.0], [100.0; 2], "0 3"))
        .with("c.prj", "EPSG:2263")
        .with("f.csv", "gradient,factor\n-1,1\n0,1\n1,11\n");
    let answer = folder.json("coverage c.asc --station-values 0");
    assert_eq!(
        (&answer["distances"][0][1], &answer["summary"]["unit"]),
        (&100.into(), &"ft".into())
    );
    let command = "coverage --elevations c.asc --slope-factors f.csv --station 0,0";
    folder.run(command).refuses("--height-unit ft or --height-unit m");
    let answer = folder.json(&format!("{command} --height-unit m"));
    assert_near(&answer["distances"][0][1], 100.0 + 30.0 * 3937.0 / 1200.0, 1e-6);
    let timed = folder.json(&format!("{COSTS} --cost-unit min/m"));
    assert_near(&timed["distances"][0][1], 1.5 * 100.0 * 1200.0 / 3937.0, 1e-6);
}

#[test]
fn the_usual_words_for_modes_are_known_and_heights_need_one() {
    let command = format!("{TIMED} --elevations h.asc");
    let hill = |table: String| strip("1 1").with_map("h", "0 5").with("speeds.csv", table);
    let step = |mode: &str| {
        let answer = hill(format!("class,speed,mode\n1,6,{mode}\n")).json(&command);
        answer["distances"][0][1].as_f64().unwrap()
    };
    let [walking, cycling, driving] = ["On foot", "Bike", "MOTORISED"].map(step);
    assert!((driving - 1.0).abs() < 1e-9 && walking > 1.1 && cycling > 2.0, "{walking}, {cycling}");
    assert_eq!(["WALKING", "cycling", "car"].map(step), [walking, cycling, driving]);
    hill("class,speed,mode\n1,6,camel\n".into())
        .run(&command)
        .refuses("line 2: the mode \"camel\"");
    let unsaid = hill("class,speed\n1,6\n".into());
    unsaid.run(&command).refuses("line 2 has no mode");
    assert_eq!(
        unsaid.json(&format!("{command} --travel-mode walking"))["distances"][0][1],
        walking
    );
}

#[test]
fn a_density_counts_for_the_true_area_of_its_cells() {
    let total = |folder: &Folder, flags: &str| {
        let answer = folder.json(&format!("coverage --weights c.asc --station 0,0 {flags}"));
        answer["summary"]["demand"]["total"].clone()
    };
    assert_near(&total(&strip("300 500").with_unit("c", "persons/km²"), ""), 8.0, 0.01);
    assert_near(&total(&strip("3 5"), "--weights-per ha"), 8.0, 0.01);
    // By PROJ, this cell of one degree has 6,123.1 square kilometres.
    let degrees = Folder::new().with("c.asc", esri_at([10.0, 60.0], [1.0; 2], "1"));
    assert_near(&total(&degrees.with("c.prj", "EPSG:4326"), "--weights-per km2"), 6123.1, 1.0);
    let plain = Folder::new().with("c.asc", esri(500.0, "4 8"));
    assert_near(&total(&plain, "--weights-per km2"), 3.0, 1e-9);
    strip("1 1").with_unit("c", "density").run("coverage --weights c.asc").refuses("--weights-per");
}
