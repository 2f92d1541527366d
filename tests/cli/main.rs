//! The `gridsolve` command, run as a user runs it.

mod answers;
mod images;
mod planning;
mod remote;
mod stations;
mod text;
mod travel;
mod writing;

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// A folder of its own for one test, in which commands run.
struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Copies in a file of the repository, under its own name.
    fn with_copy(self, path: &str) -> Self {
        let content = fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        self.with(path.rsplit('/').next().unwrap(), content)
    }

    fn with_fixture(self, name: &str) -> Self {
        self.with_copy(&format!("tests/cli/fixtures/{name}"))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are split at spaces.
    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gridsolve"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("GRIDSOLVE_")) {
            command.env_remove(name);
        }
        command
    }

    fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).json()
    }
}

#[derive(Debug)]
struct Run {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Run {
    #[track_caller]
    fn succeeds(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "no {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    fn fails(&self, code: i32, words: &str) {
        assert_eq!(
            (self.code, self.stdout.as_str()),
            (Some(code), ""),
            "expected {words:?}: {self:#?}"
        );
        self.says(words);
    }

    #[track_caller]
    fn refuses(&self, words: &str) {
        self.fails(2, words);
    }

    #[track_caller]
    fn json(&self) -> Value {
        serde_json::from_str(&self.succeeds().stdout).unwrap()
    }
}

/// An Esri ASCII grid of `rows`, with a corner at 0, 0 and -9999 for no data.
fn esri(cell_size: f64, rows: &str) -> String {
    let cols = rows.lines().next().unwrap().split(' ').count();
    format!(
        "ncols {cols}\nnrows {}\nxllcorner 0\nyllcorner 0\ncellsize {cell_size}\n\
         NODATA_value -9999\n{rows}\n",
        rows.lines().count()
    )
}

/// Runs a command that succeeds with no moves only if `file` holds exactly the `expected` counts.
#[track_caller]
fn assert_holds(folder: Folder, file_and_flags: &str, expected: &Value) -> Run {
    let folder = folder.with("expected.json", expected.to_string());
    let run = folder.run(&format!("stones {file_and_flags} --target expected.json --json"));
    assert_eq!(run.json()["total_moves"], 0, "{file_and_flags}: {run:#?}");
    run
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    assert!((actual.as_f64().unwrap() - expected).abs() <= tolerance, "{actual} is not {expected}");
}
