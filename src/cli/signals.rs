//! The signals that stop a command before it has finished its files.

use std::io;

/// Waits for a signal to stop, and gives its number.
#[cfg(unix)]
pub(super) fn interruption() -> io::Result<impl Future<Output = i32>> {
    use tokio::signal::unix::{SignalKind, signal};

    // The same on Linux, macOS and the BSDs.
    const PAST_PROCESSOR_TIME: SignalKind = SignalKind::from_raw(24);
    const PAST_FILE_SIZE: SignalKind = SignalKind::from_raw(25);
    // Once this has a handler, the write that passes the limit fails, as one to a full disk does.
    drop(signal(PAST_FILE_SIZE)?);
    let mut kinds = vec![SignalKind::interrupt(), SignalKind::terminate(), PAST_PROCESSOR_TIME];
    kinds.extend(
        [SignalKind::hangup(), SignalKind::quit()]
            .into_iter()
            .filter(|kind| !is_ignored(kind.as_raw_value())),
    );
    let wait_for = |kind: SignalKind| {
        let mut stream = signal(kind)?;
        Ok(Box::pin(async move {
            stream.recv().await;
            kind.as_raw_value()
        }))
    };
    let waits = kinds.into_iter().map(wait_for).collect::<io::Result<Vec<_>>>()?;
    Ok(async move { futures_util::future::select_all(waits).await.0 })
}

/// Whether the process was started to outlive a signal, as by `nohup`. Where the system does not
/// tell, the sign is that output does not go to a terminal.
#[cfg(unix)]
fn is_ignored(number: i32) -> bool {
    use std::io::IsTerminal;

    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|mask| u64::from_str_radix(mask.trim(), 16).ok());
    mask.map_or_else(|| !io::stderr().is_terminal(), |mask| mask >> (number - 1) & 1 == 1)
}

#[cfg(windows)]
pub(super) fn interruption() -> io::Result<impl Future<Output = i32>> {
    const SIGINT: i32 = 2;
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        SIGINT
    })
}
