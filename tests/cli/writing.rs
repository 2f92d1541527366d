//! Files and pictures.

use std::{
    fs::{self, File},
    io::{BufReader, Read},
    process::{Child, Stdio},
};

use serde_json::{Value, json};
use tiff::{
    decoder::{Decoder, DecodingResult},
    tags::Tag,
};

use crate::{Folder, Run, assert_holds};

const HEADER: &str =
    "ncols 3\nnrows 2\nxllcorner 1000\nyllcorner 2000\ncellsize 2.5\nNODATA_value -1\n";

fn esri_city() -> Folder {
    Folder::new().with("city.asc", format!("{HEADER}1 3 0\n0 0 3\n"))
}

#[test]
fn text_formats_mark_the_cells_that_are_not_reached() {
    let folder = esri_city().with("city.prj", "LOCAL_CS[\"Yard\"]");
    for (name, expected) in [
        ("d.CSV", "0,inf,inf\n2.5,5,inf\n"),
        ("d.tsv", "0\tinf\tinf\n2.5\t5\tinf\n"),
        ("d.asc", &format!("{HEADER}0 -1 -1\n2.5 5 -1\n")),
        ("d.json", &folder.run("coverage city.asc --metric manhattan --json").stdout),
    ] {
        folder.run(&format!("coverage city.asc --metric manhattan -o {name}")).succeeds();
        assert_eq!(folder.read(name), expected);
    }
    assert_eq!(folder.read("d.prj"), folder.read("city.prj"));
    folder.run("coverage city.asc --nearest-file n.csv").succeeds();
    assert_eq!(folder.read("n.csv"), "0,-1,-1\n0,0,-1\n");
}

#[test]
fn npy_holds_doubles_with_infinity_unless_a_type_is_asked_for() {
    let folder = Folder::new().with("city.csv", "1,0,3");
    let open = |arguments| {
        folder.run(arguments).succeeds();
        npyz::NpyFile::new(File::open(folder.path("d.npy")).unwrap()).unwrap()
    };
    assert_eq!(
        open("coverage city.csv -o d.npy").into_vec::<f64>().unwrap(),
        [0.0, 1.0, f64::INFINITY]
    );
    assert_eq!(
        open("coverage city.csv -o d.npy --distance-type uint8").into_vec::<u8>().unwrap(),
        [0, 1, 255]
    );
}

#[test]
fn a_geotiff_lies_where_its_window_of_the_input_does() {
    let folder = Folder::new().with_fixture("101-strips.tif");
    let flags = "--metric manhattan --station-values 0 --window 1,2,1,2 --distance-limit 100";
    folder.run(&format!("coverage 101-strips.tif {flags} -o d.tif")).succeeds();
    let [mut input, mut output] = ["101-strips.tif", "d.tif"]
        .map(|name| Decoder::new(File::open(folder.path(name)).unwrap()).unwrap());
    assert_eq!(
        output.get_tag_f64_vec(Tag::ModelTiepointTag).unwrap()[3..5],
        [500_060.0, 3_999_970.0]
    );
    for tag in [Tag::ModelPixelScaleTag, Tag::GeoKeyDirectoryTag, Tag::GeoAsciiParamsTag] {
        assert_eq!(output.get_tag(tag).unwrap(), input.get_tag(tag).unwrap());
    }
    // The input's nodata is 255, which could be a distance.
    assert_eq!(output.get_tag_ascii_string(Tag::GdalNodata).unwrap(), "-9999");
    let image = output.read_image().unwrap();
    assert!(matches!(image, DecodingResult::F64(cells) if cells == [90.0, -9999.0]));
}

#[test]
fn whole_distances_make_a_geotiff_of_integers() {
    let folder = Folder::new();
    folder.run("coverage --shape 1x600 --station 0,300 -o d.tif").succeeds();
    let image =
        Decoder::new(File::open(folder.path("d.tif")).unwrap()).unwrap().read_image().unwrap();
    let expected: Vec<_> = (-300..300).map(i32::abs).collect();
    assert!(matches!(image, DecodingResult::I32(cells) if cells == expected));
}

#[test]
fn an_answer_of_many_tiles_is_whole_in_every_format() {
    let (rows, cols) = (520, 530);
    let expected: Value =
        (0..rows).map(|row| (0..cols).map(|col| row + col).collect::<Value>()).collect();
    let command = format!("coverage --shape {rows}x{cols} --station 0,0 --distance-type float64");
    assert_eq!(Folder::new().json(&command)["distances"], expected);
    for name in ["d.asc", "d.npy", "d.tif"] {
        let folder = Folder::new();
        folder.run(&format!("{command} -o {name}")).succeeds();
        assert_holds(folder, name, &expected);
    }
}

#[test]
fn a_name_cannot_become_a_formula_or_steer_a_terminal() {
    let folder = Folder::new()
        .with("s.csv", "name,row,col\n=1+1,0,0\n\"a;@b, \"\"c\"\"\",0,1\n\x1b[2Jd,0,2\n");
    let run = folder.run(
        "coverage --shape 1x3 --stations s.csv --station-loads --station-loads-file loads.csv",
    );
    assert!(!run.succeeds().stdout.contains('\x1b'));
    let loads = folder.read("loads.csv");
    let rows: Vec<_> = loads.lines().collect();
    assert_eq!(rows[1..3], [r#"0,"'=1+1",0,0,1,0,2"#, r#"1,"a;'@b, ""c""",0,1,1,0,3"#]);
}

#[test]
fn transfers_are_written_with_their_coordinates() {
    let folder = Folder::new()
        .with("s.asc", "ncols 2\nnrows 1\nxllcorner 100\nyllcorner 200\ncellsize 10\n2 0\n");
    let run = folder.run("stones s.asc -o plan.json --json");
    assert_eq!(folder.read("plan.json"), run.stdout);
    assert_eq!(
        run.json()["transfers"],
        json!([{
            "source": {"row": 0, "col": 0, "x": 105.0, "y": 205.0},
            "destination": {"row": 0, "col": 1, "x": 115.0, "y": 205.0},
            "stones": 1,
            "steps": 1,
        }])
    );
    folder.run("stones s.asc -o plan.csv").succeeds();
    assert_eq!(folder.read("plan.csv").lines().nth(1), Some("0,0,0,1,1,1,105.0,205.0,115.0,205.0"));
}

#[test]
fn station_loads_are_written_with_their_coordinates() {
    let folder = esri_city();
    folder.run("coverage city.asc --station-loads-file loads.csv").succeeds();
    assert_eq!(
        folder.read("loads.csv"),
        "number,name,row,col,cells,buildings,x,y\n0,\"\",0,0,3,0,1001.25,2003.75\n"
    );
    let answer = folder.json("coverage city.asc --station-loads --station-loads-file loads.json");
    let written: Value = serde_json::from_str(&folder.read("loads.json")).unwrap();
    assert_eq!(written, answer["station_loads"]);
    assert_eq!(written[0]["position"], json!({"row": 0, "col": 0, "x": 1001.25, "y": 2003.75}));
}

#[test]
fn a_file_that_cannot_be_written_is_found_before_the_call() {
    let folder = Folder::new().with("grid.csv", "1,1");
    for (arguments, cause) in [
        ("game grid.csv -o nowhere/paths.csv", "cannot write nowhere/paths.csv"),
        ("stones grid.csv -o a.csv --potentials-file a.csv", "two outputs"),
        ("coverage grid.csv --picture a.png --nearest-picture a.png", "two outputs"),
    ] {
        folder.run(&format!("{arguments} --server unix:absent.sock")).fails(1, cause);
    }
}

#[cfg(unix)]
#[test]
fn a_file_that_fills_up_is_named_and_removed() {
    for name in ["d.csv", "d.json", "d.npy", "d.asc", "d.tif"] {
        let folder = Folder::new();
        let script = format!(
            "trap '' XFSZ; ulimit -f 1; \
             exec \"$0\" coverage --shape 50x50 --station 0,0 --metric euclidean -o {name}"
        );
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_gridsolve")]).env_clear();
        let run = Run::from(shell.current_dir(folder.path("")).output().unwrap());
        run.fails(1, &format!("cannot write {name}"));
        assert_eq!(folder.names(), [""; 0]);
    }
}

#[test]
fn a_failure_leaves_old_files_as_they_were() {
    let folder = Folder::new().with("old.csv", "1,0");
    let too_far = "coverage --shape 1x300 --station 0,0 --distance-type uint8";
    folder.run(&format!("{too_far} -o old.csv --picture new.png")).refuses("UINT8");
    folder.run("coverage old.csv -o old.csv").refuses("would replace it");
    folder.run("coverage old.csv -o a.csv --nearest-file a.csv").fails(1, "two outputs");
    assert_eq!(
        (folder.names(), folder.read("old.csv")),
        (vec!["old.csv".to_owned()], "1,0".to_owned())
    );
}

/// Starts a command and waits until it has printed something.
fn started(folder: &Folder, arguments: &str) -> Child {
    let mut child =
        folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    child
}

#[cfg(unix)]
#[test]
fn an_interrupt_leaves_no_file() {
    for (signal, code) in [("INT", 130), ("TERM", 143)] {
        let folder = Folder::new();
        // Nobody reads the rest of its output, so it cannot finish.
        let mut child =
            started(&folder, "coverage --shape 1000x1000 --station 0,0 --json -o d.tif");
        assert_eq!(folder.names().len(), 1);
        let kill = format!("kill -{signal} {}", child.id());
        assert!(std::process::Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!((child.wait().unwrap().code(), folder.names()), (Some(code), vec![]));
    }
}

#[test]
fn a_closed_pipe_is_no_error_and_costs_no_file() {
    for (flags, files) in [("", 0), ("-o d.npy", 1)] {
        let folder = Folder::new();
        let mut child =
            started(&folder, &format!("coverage --shape 500x500 --station 0,0 --json {flags}"));
        drop(child.stdout.take());
        let run = Run::from(child.wait_with_output().unwrap());
        assert_eq!(run.succeeds().stderr, "");
        let sizes: Vec<_> = folder
            .names()
            .iter()
            .map(|name| fs::metadata(folder.path(name)).unwrap().len() / 8000)
            .collect();
        assert_eq!(sizes, vec![250; files]);
    }
}

/// A picture's width, and its pixels.
fn pixels(folder: &Folder, name: &str) -> (usize, Vec<[u8; 3]>) {
    let mut reader = png::Decoder::new(BufReader::new(File::open(folder.path(name)).unwrap()))
        .read_info()
        .unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut bytes).unwrap().width as usize;
    (width, bytes.as_chunks().0.to_vec())
}

/// The colours near the top left corners of the cells in a small grid's first row.
fn first_row<const N: usize>(folder: &Folder, name: &str) -> [[u8; 3]; N] {
    let (width, pixels) = pixels(folder, name);
    std::array::from_fn(|col| pixels[70 * width + 35 + 110 * col])
}

#[test]
fn pictures_colour_cells_by_what_they_hold() {
    let folder = Folder::new().with("city.csv", "1,0,0,1,3,0").with("stones.csv", "2,1,0");
    folder.run("coverage city.csv --picture heat.png --nearest-picture areas.png").succeeds();
    let [near, far, also_far, also_near, obstacle, unreached] = first_row(&folder, "heat.png");
    assert_eq!((near, far), (also_near, also_far));
    assert!(near[1] > far[1] && obstacle != unreached && ![near, far].contains(&unreached));
    let [one, also_one, other, also_other] = first_row(&folder, "areas.png");
    assert!(one == also_one && other == also_other && one != other);

    folder.run("stones stones.csv --picture plan.png").succeeds();
    let [surplus, _, shortage] = first_row(&folder, "plan.png");
    assert!(surplus[0] > surplus[2] && shortage[2] > shortage[0]);
}

#[test]
fn thresholds_make_bands_and_each_overlay_leaves_its_mark() {
    const SITE: [u8; 3] = [0, 150, 90];
    const ROUTE: [u8; 3] = [96, 24, 140];
    let folder = Folder::new().with("city.csv", "1,0,0,0,0").with("d.csv", "row,col\n0,4");
    let folder = folder.with("zones.csv", "1,1,2,2,2");
    let draw = |flags: &str| {
        folder.run(&format!("coverage city.csv --picture p.png {flags}")).succeeds();
        pixels(&folder, "p.png")
    };
    let (width, plain) = draw("--thresholds 1,3");
    let [a, b, c, d, e] = first_row(&folder, "p.png");
    assert!(a == b && c == d && b[1] > c[1] && d[1] > e[1]);
    assert!(!plain.contains(&SITE) && !plain.contains(&ROUTE));
    assert!(draw("--new-stations 1 --radius 1").1.contains(&SITE));
    // The edge between the second cell and the third, at its middle and near its top.
    let (wide, routed) = draw("--destinations d.csv");
    assert_eq!(routed[113 * wide + 244], ROUTE);
    let (wide, zoned) = draw("--thresholds 1,3 --zones zones.csv");
    assert!(zoned[64 * wide + 244][0] < 64 && plain[64 * width + 244][0] > 128);
    assert_ne!(draw("--thresholds 1,3 --picture-title Fire").1, plain);
    assert!((2000..2400).contains(&draw("--picture-size 2000").0));
}

#[test]
fn a_large_grid_is_scaled_down() {
    let folder = Folder::new();
    folder.run("coverage --shape 2x50000 --station 0,0 --picture strip.png").succeeds();
    let (width, pixels) = pixels(&folder, "strip.png");
    assert!(width < 1200 && pixels[64 * width + 100][1] > pixels[64 * width + 900][1]);
}
