//! The log on standard error.
//!
//! Lines are written in batches by a thread of their own. A system call for each would cost a tiny
//! call much of its speed, and a pipe that nobody reads would stop the server.

use std::{
    io::{self, Write},
    mem,
    sync::{Arc, Condvar, Mutex},
    thread,
    time::{Duration, SystemTime},
};

use tracing::{Level, error, level_filters::LevelFilter, warn};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, format::Writer, time::FormatTime},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use crate::{
    server::{LogFormat, ServeError, Settings},
    sync::lock,
};

/// Past this many unwritten bytes, lines are counted and dropped.
const MAX_BACKLOG: usize = 4 << 20;
/// Room for a busy server's batch.
const KEPT_BYTES: usize = 128 << 10;
/// The least time between two writes.
const BATCH_INTERVAL: Duration = Duration::from_millis(5);
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);

/// Sends [tracing]'s events and any panic to standard error, until the guard is dropped.
pub(crate) fn install(settings: &Settings) -> Result<FlushOnDrop, ServeError> {
    let log = Arc::new(Log::default());
    let targets = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), settings.log_level)
        // Libraries can log headers at their lower levels, and so tokens.
        .with_default(settings.log_level.min(LevelFilter::from(Level::WARN)));
    let lines = fmt::layer().with_writer(log.clone()).with_timer(Clock).with_target(false);
    let registry = tracing_subscriber::registry().with(targets);
    match settings.log_format {
        LogFormat::Text => registry.with(lines).try_init(),
        LogFormat::Json => registry.with(lines.json().flatten_event(true)).try_init(),
    }
    .map_err(|cause| ServeError::new("cannot start the log", cause))?;

    let writer = log.clone();
    thread::Builder::new()
        .name("log".to_owned())
        .spawn(move || writer.write_forever())
        .map_err(|cause| ServeError::new("cannot start the log", cause))?;
    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(tracing::field::display);
        error!(location, error = panic.payload_as_str(), "panic");
    }));
    Ok(FlushOnDrop(log))
}

/// The default timer's text, in a fraction of its time.
struct Clock;

impl FormatTime for Clock {
    fn format_time(&self, line: &mut Writer<'_>) -> std::fmt::Result {
        let now = SystemTime::now().max(SystemTime::UNIX_EPOCH);
        write!(line, "{}", humantime::format_rfc3339_micros(now))
    }
}

#[derive(Default)]
struct Log {
    backlog: Mutex<Backlog>,
    changed: Condvar,
}

#[derive(Default)]
struct Backlog {
    lines: Vec<u8>,
    dropped: u64,
    /// Whether the writer has written everything and waits to be woken.
    asleep: bool,
}

impl Log {
    fn write_forever(&self) {
        let mut lines = Vec::new();
        loop {
            let mut backlog = lock(&self.backlog);
            if backlog.lines.is_empty() {
                backlog.asleep = true;
                self.changed.notify_all();
                drop(self.changed.wait_while(backlog, |backlog| backlog.asleep));
                continue;
            }
            // Two buffers take turns, so that no call waits while one grows.
            mem::swap(&mut lines, &mut backlog.lines);
            let dropped = mem::take(&mut backlog.dropped);
            drop(backlog);
            // There is nowhere to report a failure to log.
            io::stderr().write_all(&lines).ok();
            lines.clear();
            lines.shrink_to(KEPT_BYTES);
            if dropped > 0 {
                warn!(lines = dropped, "dropped log lines: standard error is not being read");
            }
            thread::sleep(BATCH_INTERVAL);
        }
    }
}

/// The formatter writes each line whole, in one call.
impl Write for &Log {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut backlog = lock(&self.backlog);
        if backlog.lines.len() < MAX_BACKLOG {
            backlog.lines.extend_from_slice(line);
        } else {
            backlog.dropped += 1;
        }
        if mem::take(&mut backlog.asleep) {
            self.changed.notify_all();
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        let backlog = lock(&self.backlog);
        drop(self.changed.wait_timeout_while(backlog, FLUSH_TIMEOUT, |backlog| !backlog.asleep));
        Ok(())
    }
}

pub(crate) struct FlushOnDrop(Arc<Log>);

impl Drop for FlushOnDrop {
    fn drop(&mut self) {
        (&*self.0).flush().ok();
    }
}
