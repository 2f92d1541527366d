//! `gridsolve stones`, run as a user runs it.
//!
//! The real jobs are ignored by default: `GRIDSOLVE_DATA=DIR cargo test --test stones_cli -- --ignored`.

mod grids;
mod places;
mod real_jobs;
mod served;

use std::{
    fs,
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder with some files, in which commands run.
struct Folder(TempDir);

/// A command's standard output, and its standard error.
#[derive(Debug)]
struct Said(String, String);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
        Self(folder)
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gridsolve"));
        command.args(line.split_whitespace()).current_dir(&self.0).env_clear().stdin(Stdio::null());
        command
    }

    #[track_caller]
    fn exits(&self, code: i32, line: &str) -> Said {
        let output = self.command(line).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let said = Said(text(output.stdout), text(output.stderr));
        assert_eq!(output.status.code(), Some(code), "{line}: {said:#?}");
        said
    }

    #[track_caller]
    fn stones(&self, arguments: &str) -> Said {
        self.exits(0, &format!("stones {arguments}"))
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.stones(&format!("{arguments} --json")).0).unwrap()
    }

    #[track_caller]
    fn costs(&self, arguments: &str, expected: f64) {
        let cost = self.json(arguments)["total_cost"].as_f64().expect(arguments);
        assert!((cost - expected).abs() <= 1e-8 * expected, "{arguments}: {cost}, not {expected}");
    }

    #[track_caller]
    fn refuses(&self, arguments: &str, words: &str) {
        self.exits(2, &format!("stones {arguments}")).warns(words);
    }
}

impl Said {
    #[track_caller]
    fn prints(&self, words: &str) -> &Self {
        assert!(self.0.contains(words), "no {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    fn warns(&self, words: &str) -> &Self {
        assert!(self.1.contains(words), "no {words:?} in {self:#?}");
        self
    }
}

/// An Esri ASCII grid with cells of a `width` and `height`, in which -9 is no data.
fn esri([width, height]: [u32; 2], rows: &[&str]) -> String {
    let (nrows, ncols, cells) = (rows.len(), rows[0].split(' ').count(), rows.join("\n"));
    format!(
        "ncols {ncols}\nnrows {nrows}\nxllcorner 1000\nyllcorner 2000\ndx {width}\ndy {height}\n\
         NODATA_value -9\n{cells}\n"
    )
}
