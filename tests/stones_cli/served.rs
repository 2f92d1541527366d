//! `name:land` in place of a file.

use std::{
    io::{BufRead, BufReader},
    process::{Child, Stdio},
};

use crate::Folder;

struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

#[test]
fn a_served_grid_gives_the_answer_of_its_file() {
    let folder = Folder::with(&[
        ("a", "5,0,0\n0,0,1"),
        ("b", "0,0,4\n2,0,0"),
        ("wall", "0,1,0\n0,0,0"),
        ("dear", "1,9,2\n3,1,1"),
    ]);
    let mut serve = folder.command("serve --listen 127.0.0.1:0 --grid a=a,b=b,wall=wall,dear=dear");
    let mut server = Server(serve.stderr(Stdio::piped()).spawn().unwrap());
    let mut log = BufReader::new(server.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address = log.find_map(|line| Some(line.split_once("listening on ")?.1.to_owned()));
    let remote = format!("--server http://{}", address.unwrap());

    for line in [
        "stones name:a --json",
        "stones name:a --at-most 2 --obstacles wall --json",
        "stones a --target name:b --obstacles name:wall --json",
        "stones name:a --target b --costs name:dear --remove-prices name:dear --add-prices 1 --omit-transfers",
        "game name:dear --json",
    ] {
        let served = folder.exits(0, &format!("{line} {remote}"));
        assert_eq!(served.0, folder.exits(0, &line.replace("name:", "")).0, "{line}");
    }
    let answer = folder.json(&format!("--batch name:a b {remote}"));
    assert_eq!(answer["total_costs"][0][1], folder.json("a --target b")["total_moves"]);

    folder.exits(0, &format!("game name:dear -o paths.csv {remote}")).prints("steps down in");
    assert_eq!(folder.text("paths.csv").lines().last(), Some("2,1,2"));
    folder.refuses(&format!("name:land {remote}"), "\"land\"");
    folder.refuses("name:a", "named grid");
}
