//! Under `ulimit -v`, a file is read or refused with exit code 4, and the process never aborts.

use std::process::Command;

use crate::{Folder, Run};

fn limited(folder: &Folder, mebibytes: usize, pipe: &str, arguments: &str) -> Run {
    let program = env!("CARGO_BIN_EXE_gridsolve");
    let script = format!("ulimit -v {}; {pipe} '{program}' {arguments}", mebibytes << 10);
    let mut shell = Command::new("sh");
    shell.args(["-c", &script]).current_dir(folder.path(".")).env("RAYON_NUM_THREADS", "2");
    shell.env("TOKIO_WORKER_THREADS", "2").output().unwrap().into()
}

#[test]
fn what_cannot_fit_is_refused() {
    let image = [&b"P5 8000 8000 255\n"[..], &vec![1; 64_000_000]].concat();
    let folder = Folder::new().with("big.pgm", image);
    // Each cost becomes a double.
    let converted = "coverage --costs big.pgm --cost-unit min/km --cell-size 1 --station 0,0";
    limited(&folder, 600, "", converted).fails(4, "of memory");
    limited(&folder, 600, "head -c 900000000 /dev/zero |", "coverage -").fails(4, "of memory");
}

#[test]
fn skipping_stations_takes_no_more_memory_than_keeping_them() {
    let rows = (0..400_000).map(|index| format!("{},{}\n", index / 500, index % 500));
    let folder = Folder::new().with("s.csv", format!("row,col\n{}", rows.collect::<String>()));
    let arguments = "coverage --shape 799x500 --stations s.csv --skip-misplaced";
    let run = limited(&folder, 600, "", arguments);
    assert!(run.stdout.starts_with("399,500 stations"), "{run:?}");
}
