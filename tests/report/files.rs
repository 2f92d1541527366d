//! No output destroys what the user has, and nothing outlasts its limits.

use std::{
    fs::{self, File},
    process::Stdio,
};

use crate::{Folder, Run, esri};

const PRJ: &str = "LOCAL_CS[\"Yard\"]";

fn city() -> Folder {
    Folder::new().with("city.asc", esri(1.0, "1 0 0")).with("city.prj", PRJ)
}

#[test]
fn another_files_prj_is_never_replaced() {
    let folder = ["shp", "dbf", "prj"].iter().fold(city(), |folder, side| {
        folder.with_copy(&format!("tests/files/fixtures/docks.{side}"))
    });
    let before = folder.read("docks.prj");
    for command in ["coverage --stations docks.shp --cell-size 100", "coverage city.asc"] {
        folder.run(&format!("{command} -o docks.asc")).refuses("the .prj file of docks.shp");
    }
    assert_eq!(folder.read("docks.prj"), before);
}

#[cfg(unix)]
#[test]
fn an_input_is_known_by_any_name() {
    let folder =
        Folder::new().with("r.csv", "1,0").with("token.json", "a-token-that-is-long-enough");
    std::os::unix::fs::symlink("r.csv", folder.path("soft.csv")).unwrap();
    fs::hard_link(folder.path("r.csv"), folder.path("hard.csv")).unwrap();
    for command in [
        "coverage r.csv -o soft.csv",
        "coverage r.csv -o hard.csv",
        "coverage - -o r.csv",
        "stones - --at-most 1 -o r.csv",
        "game - -o r.csv",
        "game r.csv --token-file token.json -o token.json",
    ] {
        let run = folder.command(command).stdin(File::open(folder.path("r.csv")).unwrap()).output();
        Run::from(run.unwrap()).refuses("would replace it");
    }
    let printing = folder
        .command("coverage r.csv -o out.csv")
        .stdout(File::create(folder.path("out.csv")).unwrap())
        .output();
    Run::from(printing.unwrap()).refuses("would replace standard output");
    assert_eq!(folder.read("r.csv"), "1,0");
}

#[test]
fn a_read_only_file_is_kept() {
    for (kept, output) in [("d.csv", "d.csv"), ("d.prj", "d.asc"), ("d.tif.ovr", "d.tif")] {
        let folder = city().with(kept, "precious");
        let mut permissions = fs::metadata(folder.path(kept)).unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(folder.path(kept), permissions).unwrap();
        folder.run(&format!("coverage city.asc -o {output}")).fails(1, "read-only");
        assert_eq!(folder.read(kept), "precious");
    }
}

#[test]
fn the_side_files_of_what_is_replaced_go_with_it() {
    let old = [
        "d.tif",
        "d.tif.ovr",
        "d.tif.aux.xml",
        "d.tif.msk",
        "d.TFW",
        "d.prj",
        "n.prj",
        "p.png",
        "p.pgw",
    ];
    let folder = old
        .iter()
        .fold(Folder::new().with("c.csv", "1,0"), |folder, name| folder.with(name, "old"));
    let outputs = "-o d.tif --nearest-file n.asc --picture p.png";
    folder
        .run(&format!("coverage --shape 1x300 --station 0,0 --distance-type uint8 {outputs}"))
        .refuses("UINT8");
    assert_eq!(folder.names().len(), old.len() + 1);
    folder.run(&format!("coverage c.csv {outputs}")).succeeds();
    assert_eq!(folder.names(), ["c.csv", "d.tif", "n.asc", "p.png"]);
}

#[test]
fn a_side_file_that_another_file_needs_stays() {
    let folder = city().with("other.asc", "unread").with("other.prj", PRJ).with("lone.prj", PRJ);
    for _ in 0..2 {
        folder
            .run("coverage city.asc -o city.tif --nearest-file other.tif --picture lone.png")
            .succeeds();
    }
    assert_eq!(["city.prj", "other.prj", "lone.prj"].map(|name| folder.read(name)), [PRJ; 3]);
}

#[test]
fn the_timeout_holds_while_any_format_is_written() {
    let command = "coverage --shape 30000x30000 --station 0,0 --metric euclidean --timeout 500ms";
    for output in ["-o d.csv", "-o d.json", "-o d.asc", "-o d.npy", "-o d.tif", "--picture d.png"] {
        let folder = Folder::new();
        folder.run(&format!("{command} {output}")).fails(3, "no answer within 500ms");
        assert_eq!(folder.names(), [""; 0]);
    }
    // Nobody reads this, so the command is held up in a write.
    let folder = Folder::new();
    let mut child =
        folder.command(&format!("{command} --json")).stdout(Stdio::piped()).spawn().unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[cfg(target_os = "linux")]
#[test]
fn a_picture_that_cannot_fit_in_memory_is_past_a_limit() {
    let under = |kibibytes: usize, flags: &str| {
        let folder = Folder::new();
        let script = format!("ulimit -v {kibibytes}; exec \"$0\" coverage --station 0,0 {flags}");
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", &script, env!("CARGO_BIN_EXE_gridsolve")]).env_clear();
        Run::from(shell.current_dir(folder.path("")).output().unwrap())
    };
    let mut limits = (4..200).map(|step| step << 14);
    let enough =
        limits.find(|&limit| under(limit, "--shape 9x9 --picture p.png").code == Some(0)).unwrap();
    let large = "--shape 4000x4000 --picture-size 4000 --picture p.png --nearest-picture q.png";
    under(enough + (1 << 14), large).fails(4, "the picture needs more memory");
}

#[test]
fn an_id_that_is_a_number_needs_no_guard() {
    let folder = Folder::new().with("s.csv", "id,row,col\n-101,0,0\n-1+1,0,1\n");
    folder.run("coverage --shape 1x2 --stations s.csv --station-loads-file l.csv").succeeds();
    let loads = folder.read("l.csv");
    assert!(loads.contains(",-101,") && loads.contains("\"'-1+1\""), "{loads}");
}
