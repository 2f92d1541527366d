//! Runs the `gridsolve` command as a user does, in a folder of its own.

// Each test program uses a part of it.
#![allow(dead_code)]

use std::{
    fs,
    path::PathBuf,
    process::{Command, Output, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;

/// A folder of its own for one test, in which commands run.
pub(crate) struct Folder(TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn of(files: &[(&str, &str)]) -> Self {
        files.iter().fold(Self::new(), |folder, (name, text)| folder.with(name, text))
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        fs::write(self.path(name), content).unwrap();
        self
    }

    /// Copies in a file of the repository, under its own name.
    pub(crate) fn with_copy(self, path: &str) -> Self {
        let content = fs::read(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        self.with(path.rsplit('/').next().unwrap(), content)
    }

    pub(crate) fn with_fixture(self, name: &str) -> Self {
        self.with_copy(&format!("tests/cli/fixtures/{name}"))
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        let entries = fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `arguments` are split at spaces.
    pub(crate) fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gridsolve"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path()).stdin(Stdio::null());
        for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("GRIDSOLVE_")) {
            command.env_remove(name);
        }
        command
    }

    pub(crate) fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    pub(crate) fn json(&self, arguments: &str) -> Value {
        self.run(&format!("{arguments} --json")).json()
    }

    /// Checks the cost that `gridsolve stones` finds.
    #[track_caller]
    pub(crate) fn assert_costs(&self, arguments: &str, expected: f64) {
        let cost =
            self.json(&format!("stones {arguments}"))["total_cost"].as_f64().expect(arguments);
        assert!((cost - expected).abs() <= 1e-8 * expected, "{arguments}: {cost}, not {expected}");
    }
}

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) code: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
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
    pub(crate) fn succeeds(&self) -> &Self {
        assert_eq!(self.code, Some(0), "{self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn prints(&self, words: &str) -> &Self {
        assert!(self.succeeds().stdout.contains(words), "no {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn says(&self, words: &str) -> &Self {
        assert!(self.stderr.contains(words), "no {words:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub(crate) fn fails(&self, code: i32, words: &str) {
        assert_eq!(
            (self.code, self.stdout.as_str()),
            (Some(code), ""),
            "expected {words:?}: {self:#?}"
        );
        self.says(words);
    }

    #[track_caller]
    pub(crate) fn refuses(&self, words: &str) {
        self.fails(2, words);
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.succeeds().stdout).unwrap()
    }
}

/// Runs a command that succeeds with no moves only if `file` holds exactly the `expected` counts.
#[track_caller]
pub(crate) fn assert_holds(folder: Folder, file_and_flags: &str, expected: &Value) -> Run {
    let folder = folder.with("expected.json", expected.to_string());
    let run = folder.run(&format!("stones {file_and_flags} --target expected.json --json"));
    assert_eq!(run.json()["total_moves"], 0, "{file_and_flags}: {run:#?}");
    run
}

#[track_caller]
pub(crate) fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    assert!((actual.as_f64().unwrap() - expected).abs() <= tolerance, "{actual} is not {expected}");
}

/// An Esri ASCII grid of `rows`, with a corner at 0, 0 and -9999 for no data.
pub(crate) fn esri(cell_size: f64, rows: &str) -> String {
    esri_at([0.0; 2], [cell_size; 2], rows)
}

/// The same, with any south-west corner and with cells of any width and height.
pub(crate) fn esri_at([west, south]: [f64; 2], [width, height]: [f64; 2], rows: &str) -> String {
    let (nrows, ncols) =
        (rows.lines().count(), rows.lines().next().unwrap().split_whitespace().count());
    let size = match width == height {
        true => format!("cellsize {width}"),
        false => format!("dx {width}\ndy {height}"),
    };
    format!(
        "ncols {ncols}\nnrows {nrows}\nxllcorner {west}\nyllcorner {south}\n{size}\n\
         NODATA_value -9999\n{rows}\n"
    )
}
