//! The log on standard error.
//!
//! Lines are written in batches by a thread of their own. A system call for each would cost a tiny
//! call much of its speed, and a pipe that nobody reads would stop the server.

use std::{
    io::{self, BufWriter, Stderr, Write},
    sync::{Arc, OnceLock},
    thread,
    time::{Duration, SystemTime},
};

use tokio::{task::spawn_blocking, time::timeout};
use tracing::{Level, error, level_filters::LevelFilter, warn};
use tracing_appender::non_blocking::{ErrorCounter, NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::{
    filter::Targets,
    fmt::{self, format::Writer, time::FormatTime},
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

use crate::server::{
    error::ServeError,
    settings::{LogFormat, Settings},
};

/// Past this many unwritten lines, further ones are counted and dropped.
const MAX_BACKLOG: usize = 1 << 14;
const BUFFER_SIZE: usize = 64 << 10;
/// The least time between two batches.
const BATCH_INTERVAL: Duration = Duration::from_millis(5);
const FLUSH_TIMEOUT: Duration = Duration::from_millis(500);

/// Sends [tracing]'s events and any panic to standard error, until the guard is dropped.
pub(super) fn install(settings: &Settings) -> Result<WorkerGuard, ServeError> {
    let dropped = Arc::new(OnceLock::new());
    let out = BufWriter::with_capacity(BUFFER_SIZE, io::stderr());
    let (log, guard) = NonBlockingBuilder::default()
        .buffered_lines_limit(MAX_BACKLOG)
        .thread_name("log")
        .finish(Batches { out, dropped: dropped.clone(), reported: 0 });
    dropped.get_or_init(|| log.error_counter());

    let targets = Targets::new()
        .with_target(env!("CARGO_CRATE_NAME"), settings.log_level)
        // Libraries can log headers at their lower levels, and so tokens.
        .with_default(settings.log_level.min(LevelFilter::from(Level::WARN)));
    let lines = fmt::layer().with_writer(log).with_timer(Clock).with_target(false);
    let registry = tracing_subscriber::registry().with(targets);
    match settings.log_format {
        LogFormat::Text => registry.with(lines).try_init(),
        LogFormat::Json => registry.with(lines.json().flatten_event(true)).try_init(),
    }
    .map_err(|cause| ServeError::new("cannot start the log", cause))?;

    std::panic::set_hook(Box::new(|panic| {
        let location = panic.location().map(tracing::field::display);
        error!(location, error = panic.payload_as_str(), "panic");
    }));
    Ok(guard)
}

/// Writes the last lines, unless nobody is reading them.
pub(super) async fn flush(guard: WorkerGuard) {
    timeout(FLUSH_TIMEOUT, spawn_blocking(|| drop(guard))).await.ok();
}

/// The default timer's text, in a fraction of its time.
struct Clock;

impl FormatTime for Clock {
    fn format_time(&self, line: &mut Writer<'_>) -> std::fmt::Result {
        let now = SystemTime::now().max(SystemTime::UNIX_EPOCH);
        write!(line, "{}", humantime::format_rfc3339_micros(now))
    }
}

/// Standard error, as the log's thread writes to it. There is nowhere to report a failure.
struct Batches {
    out: BufWriter<Stderr>,
    dropped: Arc<OnceLock<ErrorCounter>>,
    reported: usize,
}

impl Write for Batches {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.out.write_all(line).ok();
        Ok(line.len())
    }

    /// Ends a batch. While the thread sleeps, a call can log without having to wake it.
    fn flush(&mut self) -> io::Result<()> {
        self.out.flush().ok();
        let dropped = self.dropped.get().map_or(0, ErrorCounter::dropped_lines);
        let lines = dropped - std::mem::replace(&mut self.reported, dropped);
        if lines > 0 {
            warn!(lines, "dropped log lines: standard error is not being read");
        }
        thread::sleep(BATCH_INTERVAL);
        Ok(())
    }
}
