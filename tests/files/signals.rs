//! Whatever stops a command, it leaves no part of a file.

use std::{
    io::Read,
    process::{Child, Command, Stdio},
};

use crate::folder::{Folder, Run};

/// Starts a command that writes a file and much output, after a shell has run `before`.
fn start(folder: &Folder, before: &str) -> Child {
    let arguments = "coverage --shape 500x500 --station 0,0 --json -o d.npy";
    Command::new("sh")
        .args(["-c", &format!("{before} \"$0\" {arguments}"), env!("CARGO_BIN_EXE_gridsolve")])
        .current_dir(folder.path("."))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Nobody has read the rest of its output, so it cannot have finished.
fn signal(folder: &Folder, mut child: Child, name: &str) -> Child {
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    assert_eq!(folder.names().len(), 1);
    let kill = format!("kill -{name} {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    child
}

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_or_the_end_of_processor_time_leaves_no_file() {
    for (name, code) in [("HUP", 129), ("QUIT", 131), ("XCPU", 152)] {
        let folder = Folder::new();
        // Whatever runs the tests may itself ignore these.
        let mut child = signal(&folder, start(&folder, "exec env --default-signal"), name);
        assert_eq!((child.wait().unwrap().code(), folder.names()), (Some(code), vec![]));
    }
}

#[test]
fn a_command_that_ignores_hangups_goes_on() {
    let folder = Folder::new();
    let child = signal(&folder, start(&folder, "trap '' HUP; exec"), "HUP");
    Run::from(child.wait_with_output().unwrap()).succeeds();
    assert_eq!(folder.names(), ["d.npy"]);
}

#[test]
fn a_limit_on_file_size_is_an_error_that_leaves_no_file() {
    let folder = Folder::new();
    let run = Run::from(start(&folder, "ulimit -f 100; exec").wait_with_output().unwrap());
    assert_eq!((run.says("cannot write d.npy").code, folder.names()), (Some(1), vec![]));
}
