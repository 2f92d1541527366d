//! Amounts, metrics, prices and batches, on grids whose answers can be worked out by hand.

use serde_json::json;

use crate::{Folder, esri_at};

fn corners() -> Folder {
    Folder::of(&[
        ("a.csv", "2,0,0\n0,0,0"),
        ("b.csv", "0,0,0\n0,0,2"),
        ("half.csv", "0,0.5,0\n0,0,0"),
        ("dear.csv", "1,9,9\n1,1,1"),
        ("a.asc", &esri_at([1000.0, 2000.0], [10.0, 30.0], "2 0 0\n0 0 0")),
        ("pit.asc", &esri_at([1000.0, 2000.0], [10.0, 30.0], "-9999 -9999 -9999\n-9999 1 -9999")),
        ("lake.asc", &esri_at([1000.0, 2000.0], [10.0, 10.0], "5 -9999 0\n0 0 0")),
    ])
}

#[test]
fn each_flag_reaches_the_solver() {
    let (folder, root) = (corners(), f64::sqrt);
    for (arguments, cost) in [
        ("a.csv --target b.csv --metric Chessboard", 4.0),
        ("a.csv --target b.csv --metric octile", 2.0 + 2.0 * root(2.0)),
        ("a.csv --target b.csv --metric euclidean", 2.0 * root(5.0)),
        ("a.csv --target b.csv --metric euclidean --squared", 10.0),
        ("a.csv --target b.csv --cell-size 3x5", 22.0),
        ("a.csv --target b.csv --costs dear.csv", 6.0),
        ("a.csv --target half.csv --masses shares", 1.0),
        ("half.csv --at-most 0.25 --masses amounts", 0.25),
        ("a.csv --target half.csv --masses amounts --remove-prices 7", 11.0),
        ("a.csv --target b.csv --add-prices 0.5 --remove-prices 0.25", 1.5),
        // A raster's own cells, and a pit where its prices have data.
        ("a.asc --target b.csv --metric manhattan", 100.0),
        ("a.asc --target b.csv --metric manhattan --cell-size 1", 6.0),
        ("a.asc --target b.csv --add-prices pit.asc --remove-prices 0", 22.0),
        // Straight lines cross the cell with no data, but no stone ends there.
        ("lake.asc --metric euclidean", 30.0 + 10.0 * (root(2.0) + root(5.0))),
        ("lake.asc --metric manhattan", 100.0),
    ] {
        folder.assert_costs(arguments, cost);
    }
}

#[test]
fn a_plain_move_is_one_cell_whatever_its_shape() {
    let folder = corners();
    folder.run("stones a.asc --target b.csv").prints("takes 6 moves");
    assert_eq!(folder.json("stones a.csv --target b.csv --metric manhattan")["total_moves"], 6);
}

#[test]
fn a_priced_plan_is_told_in_words_tables_and_columns() {
    let folder = corners();
    let job = "a.csv --target half.csv --masses amounts --remove-prices 7";
    let words = "\
Remove 1.5 at row 0, column 0 (7 each).
Move 0.5 from row 0, column 0 to row 0, column 1 (1 each).
The cheapest plan costs 11: an amount of 2 in 2 transfers, with 0 added and 1.5 removed. Metric: manhattan.
";
    assert_eq!(
        folder.run(&format!("stones {job} -o plan.csv --picture plan.png")).succeeds().stdout,
        words
    );
    let table = folder.read("plan.csv").replace('"', "");
    let [headings, removal, _] = table.lines().collect::<Vec<_>>()[..] else { panic!("{table}") };
    assert!(headings.ends_with("destination_col,amount,unit_cost,added,removed"), "{table}");
    assert_eq!(removal, "0,0,0,0,1.5,7.0,false,true");

    let columns = &folder.json(&format!("stones {job} --transfers-as-columns"))["transfer_columns"];
    assert_eq!(columns["destination_cols"], json!([0, 1]));
    assert_eq!(columns["amounts"], json!([1.5, 0.5]));
    assert_eq!(columns["removed"], json!([true, false]));
}

#[test]
fn the_two_grids_of_potentials_prove_the_cost() {
    let folder = corners();
    let job = "a.csv --target b.csv --metric octile --potentials --target-potentials-file q.json";
    let answer = folder.json(&format!("stones {job}"));
    let (p, q) = (&answer["potentials"][0][0], &answer["target_potentials"][1][2]);
    let proved = 2.0 * (p.as_f64().unwrap() - q.as_f64().unwrap());
    assert!((proved - answer["total_cost"].as_f64().unwrap()).abs() < 1e-8, "{answer}");
    assert_eq!(
        answer["target_potentials"],
        folder.read("q.json").parse::<serde_json::Value>().unwrap()
    );
    folder
        .run("stones a.csv --target b.csv --target-potentials-file q.csv")
        .refuses("only one grid");
}

#[test]
fn a_batch_gives_the_matrix_of_all_pairs() {
    let folder = corners();
    let answer = folder.json("stones --batch a.csv b.csv half.csv --masses shares");
    assert_eq!(answer["total_costs"], json!([[0, 3, 1], [3, 0, 2], [1, 2, 0]]));
    assert_eq!(answer["targets"], json!(["a.csv", "b.csv", "half.csv"]));
    let words =
        "       a.csv  b.csv\na.csv      0      6\nb.csv      6      0\nMetric: manhattan.\n";
    assert_eq!(folder.run("stones --batch a.csv b.csv").succeeds().stdout, words);

    folder.run("stones --batch a.asc --batch-targets a.csv b.csv -o costs.csv").prints("2 pairs");
    assert_eq!(folder.read("costs.csv"), "0,100\n");
    folder.run("stones --batch a.csv half.csv --masses amounts").refuses("half.csv");
    folder.run("stones --batch a.csv b.csv --max-batch-cells 1").fails(4, "--max-batch-cells");
}

#[test]
fn the_band_applies_to_every_file_that_has_it() {
    let folder = Folder::of(&[("grey.csv", "0,9")]);
    let file = std::fs::File::create(folder.path("colour.png")).unwrap();
    let mut encoder = png::Encoder::new(file, 2, 1);
    encoder.set_color(png::ColorType::Rgb);
    encoder.write_header().unwrap().write_image_data(&[0, 9, 0, 9, 0, 0]).unwrap();
    assert_eq!(folder.json("stones colour.png --band 2 --target colour.png")["total_moves"], 0);
    assert_eq!(folder.json("stones colour.png --band 2 --at-most grey.csv")["total_moves"], 9);
}

#[test]
fn a_scale_and_an_offset_apply_to_stones() {
    let sidecar = "<PAMDataset><PAMRasterBand band=\"1\"><Offset>1</Offset><Scale>0.5</Scale>\
                   </PAMRasterBand></PAMDataset>";
    let folder = Folder::of(&[
        ("a.asc", &esri_at([1000.0, 2000.0], [10.0, 10.0], "4 0")),
        ("a.asc.aux.xml", sidecar),
    ]);
    assert_eq!(folder.json("stones a.asc --target 2")["total_moves"], 1);
}

#[test]
fn flags_that_cannot_work_name_the_way_out() {
    let folder = corners();
    for (arguments, words) in [
        ("a.csv --squared", "--squared needs --metric euclidean"),
        ("a.csv --metric euclidean --squared --costs dear.csv", "takes no obstacles"),
        ("a.csv --masses shares", "needs --target"),
        ("half.csv --at-most 1", "--masses amounts"),
        ("a.csv --add-prices -1", "--add-prices is -1"),
        ("a.csv --at-least nan", "--at-least is nan"),
        ("a.csv -o plan.npy", ".geojson"),
        ("--batch a.csv -o costs.geojson", ".npy"),
        ("a.csv --target b.csv -o plan.geojson", "coordinate system"),
        ("a.asc --target b.csv -o plan.geojson", "coordinate system"),
        ("--batch a.csv lake.asc", "lake.asc: row 0, column 1 has no data"),
    ] {
        folder.run(&format!("stones {arguments}")).refuses(words);
    }
}
