//! A `gridsolve serve` of the test's own.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use crate::Folder;

pub(crate) struct Server {
    process: Child,
    pub(crate) address: String,
}

impl Server {
    pub(crate) fn start(folder: &Folder, flags: &str) -> Self {
        let mut process =
            folder.command(&format!("serve {flags}")).stderr(Stdio::piped()).spawn().unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let address =
            log.find_map(|line| Some(line.split_once("listening on ")?.1.trim().to_owned()));
        std::thread::spawn(move || log.count());
        Self { process, address: address.expect("the server should start") }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
