//! `gridsolve stones` on real files. The costs for Oslo and Maunga Whau are from SciPy's `linprog` with HiGHS.

use crate::{folder::Folder, read};

#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn two_maps_of_belgiums_people_are_797_metres_apart() {
    let folder = Folder::of(&[("maps.csv", &read("points/belgium_two_maps.csv"))]);
    let job = "maps.csv --count h1 --target h2 --masses shares --metric manhattan --omit-transfers";
    let cost = folder.json(&format!("stones {job}"))["total_cost"].as_f64().unwrap();
    assert_eq!(format!("{cost:.3}"), "797.130");
}

/// The programme had a variable for each pair of docks, at their metres in pyproj's UTM zone 32.
#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn oslos_bikes_are_rebalanced_at_the_least_cost() {
    let folder = Folder::of(&[("docks.csv", &read("points/oslo_docks.csv"))]);
    let job = "docks.csv --count bikes --at-least 3 --at-most capacity --metric euclidean";
    folder.assert_costs(job, 336_243.242_656_99);
    folder.run(&format!("stones {job}")).prints(" to Blindern T-Bane (");
}

/// The programme had a variable for each step between cells, one for the pit and one for the tip.
#[test]
#[ignore = "needs GRIDSOLVE_DATA"]
fn maunga_whau_is_levelled_with_a_pit_and_a_tip() {
    let priced_at = |index: usize, price: &'static str| {
        let cells: Vec<_> =
            (0..61 * 87).map(|at| if at == index { price } else { "NaN" }).collect();
        cells.chunks(87).map(|row| row.join(",") + "\n").collect::<String>()
    };
    let folder = Folder::of(&[
        ("hill.csv", &read("rasters/maunga_whau_elevation.csv")),
        ("pit.csv", &priced_at(0, "30")),
        ("tip.csv", &priced_at(61 * 87 - 1, "20")),
    ]);
    let job =
        "hill.csv --masses amounts --cell-size 10 --add-prices pit.csv --remove-prices tip.csv";
    folder.assert_costs(&format!("{job} --target 125.5"), 36_485_625.0);
    folder.assert_costs(&format!("{job} --target 135.25"), 33_550_650.0);
}
