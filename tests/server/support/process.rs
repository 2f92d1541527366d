//! `gridsolve serve` as a child process, seen through its log, its metrics and `/proc`.

use std::{
    env, fs,
    io::{self, BufRead, BufReader},
    process::{Child, Command, ExitStatus, Stdio},
    sync::{Arc, Mutex},
    thread,
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};
use tonic::transport::{Channel, Endpoint};

use super::{Client, Raw, eventually, pause};

/// `GRIDSOLVE_BINARY` names another build to test, such as an optimised one.
pub(crate) fn serve_command(flags: &str) -> Command {
    let binary = env::var_os("GRIDSOLVE_BINARY");
    let mut command = Command::new(binary.unwrap_or(env!("CARGO_BIN_EXE_gridsolve").into()));
    command.arg("serve").args(flags.split_whitespace()).env_clear();
    command.env("GRIDSOLVE_LISTEN", "127.0.0.1:0").env("GRIDSOLVE_METRICS_LISTEN", "127.0.0.1:0");
    command.env("GRIDSOLVE_THREADS", "2");
    command
}

/// Killed on drop.
pub(crate) struct Process {
    child: Child,
    log: Arc<Mutex<Vec<String>>>,
    /// The first address that it listens on.
    pub(crate) address: String,
    metrics_address: String,
}

impl Process {
    pub(crate) async fn start(flags: &str) -> Self {
        Self::spawn(&mut serve_command(flags)).await
    }

    pub(crate) async fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let log = Arc::new(Mutex::new(Vec::new()));
        let sink = log.clone();
        thread::spawn(move || lines.for_each(|line| sink.lock().unwrap().push(line)));

        let mut process = Self { child, log, address: "".into(), metrics_address: "".into() };
        process.address = process.logged_after("listening on ", '"').await;
        process.metrics_address = process.logged_after("metrics are at http://", '/').await;
        process
    }

    async fn logged_after(&self, before: &str, end: char) -> String {
        let line = self.logged(&[before]).await;
        line.split_once(before).unwrap().1.split(end).next().unwrap().to_owned()
    }

    pub(crate) fn endpoint(&self) -> Endpoint {
        let scheme = if self.address.starts_with("unix:") { "" } else { "http://" };
        Endpoint::from_shared(format!("{scheme}{}", self.address)).unwrap()
    }

    pub(crate) async fn channel(&self) -> Channel {
        self.endpoint().connect().await.unwrap()
    }

    /// A client with the default limits, on a connection of its own.
    pub(crate) async fn client(&self) -> Client {
        Client::new(self.channel().await)
    }

    pub(crate) async fn raw(&self) -> Raw {
        Raw::connect(&self.address).await
    }

    pub(crate) async fn socket(&self) -> TcpStream {
        TcpStream::connect(&self.address).await.unwrap()
    }

    pub(crate) fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    /// Waits for a line that has all of `words`.
    pub(crate) async fn logged(&self, words: &[&str]) -> String {
        let has_all = |line: &String| words.iter().all(|word| line.contains(word));
        eventually(&format!("{words:?} in the log"), async || self.log().into_iter().find(has_all))
            .await
    }

    /// The whole HTTP response from the metrics port.
    pub(crate) async fn scrape(&self, path: &str) -> String {
        let mut socket = TcpStream::connect(&self.metrics_address).await.unwrap();
        let request = format!("GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n");
        socket.write_all(request.as_bytes()).await.unwrap();
        let mut page = String::new();
        socket.read_to_string(&mut page).await.unwrap();
        page
    }

    /// The value of a series, which is written with its labels.
    pub(crate) async fn metric(&self, series: &str) -> Option<u64> {
        let page = self.scrape("/metrics").await;
        page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok())
    }

    pub(crate) async fn await_metric(&self, series: &str, holds: impl Fn(u64) -> bool) {
        eventually(series, async || self.metric(series).await.filter(|&value| holds(value))).await;
    }

    /// Waits until no call runs, and only the named grids have memory reserved.
    pub(crate) async fn await_no_calls(&self) {
        let bytes = |line: &String| {
            line.split_once("named grid")?.1.split_once("bytes=")?.1.parse::<u64>().ok()
        };
        let grids: u64 = self.log().iter().filter_map(bytes).sum();
        for (gauge, at_rest) in
            [("calls_running", 0), ("calls_queued", 0), ("memory_reserved_bytes", grids)]
        {
            self.await_metric(&format!("gridsolve_{gauge}"), |value| value == at_rest).await;
        }
    }

    pub(crate) fn signal(&self, name: &str) {
        let kill = format!("kill -{name} {}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub(crate) fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub(crate) async fn exit_status(&mut self) -> ExitStatus {
        eventually("the server to exit", async || self.child.try_wait().unwrap()).await
    }

    fn proc(&self, file: &str) -> String {
        format!("/proc/{}/{file}", self.child.id())
    }

    fn memory(&self, field: &str) -> u64 {
        let status = fs::read_to_string(self.proc("status")).unwrap();
        let value = status.lines().find_map(|line| line.strip_prefix(field)).unwrap();
        value.trim().trim_end_matches(" kB").parse::<u64>().unwrap() << 10
    }

    /// Resident bytes, less the program's own code.
    pub(crate) fn heap(&self) -> u64 {
        self.memory("RssAnon:")
    }

    /// The most bytes that have ever been resident.
    pub(crate) fn peak(&self) -> u64 {
        self.memory("VmHWM:")
    }

    pub(crate) fn descriptors(&self) -> usize {
        fs::read_dir(self.proc("fd")).unwrap().count()
    }

    /// Processor time so far, which a loaded machine does not stretch. Linux counts hundredths.
    pub(crate) fn cpu_millis(&self) -> u64 {
        let stat = fs::read_to_string(self.proc("stat")).unwrap();
        let fields = stat.rsplit_once(')').unwrap().1.split_whitespace();
        fields.skip(11).take(2).map(|ticks| ticks.parse::<u64>().unwrap() * 10).sum()
    }

    /// Waits until it has used the processor for a while from now.
    pub(crate) async fn await_busy(&self) {
        let enough = self.cpu_millis() + 200;
        eventually("the server to work", async || (self.cpu_millis() >= enough).then_some(()))
            .await;
    }

    /// Whether any thread is running or waiting for a processor, as none does in a server at rest.
    fn is_runnable(&self) -> bool {
        let stat = |task: io::Result<fs::DirEntry>| fs::read_to_string(task?.path().join("stat"));
        let mut stats = fs::read_dir(self.proc("task")).unwrap().flat_map(stat);
        stats.any(|stat| stat.contains(") R "))
    }

    /// Waits until it stops using the processor, and returns how much it used until then.
    pub(crate) async fn await_idle(&self) -> u64 {
        let start = self.cpu_millis();
        eventually("the server to rest", async || {
            let before = self.cpu_millis();
            pause(200).await;
            (!self.is_runnable() && self.cpu_millis() == before).then(|| before - start)
        })
        .await
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
        if thread::panicking() {
            let log = self.log();
            eprintln!("The server's log ends:\n{}", log[log.len().saturating_sub(20)..].join("\n"));
        }
    }
}
