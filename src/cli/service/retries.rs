//! When to try a call again.

use std::{
    error::Error,
    hash::{BuildHasher, RandomState},
    io,
    time::{Duration, Instant},
};

use tonic::{Code, Status};

const MOST_RETRIES: u32 = 7;
const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(5);
/// Finding a server frozen takes most of half a minute, so connections that keep failing get only
/// this long, however few the tries.
const LONGEST_OUTAGE: Duration = Duration::from_secs(15);

/// The failures since a call last made headway.
#[derive(Default)]
pub(super) struct Retries {
    count: u32,
    outage_began: Option<Instant>,
}

impl Retries {
    /// Notes that the server has spoken, though perhaps with nothing new.
    pub(super) fn end_outage(&mut self) {
        self.outage_began = None;
    }

    /// Waits until the next attempt is due, or gives the `failure` back if there is to be none.
    pub(super) async fn wait(&mut self, failure: Status) -> Result<(), Status> {
        // A status with a source was made on this side, from a connection that failed.
        let may_pass = match failure.source() {
            Some(cause) if is_refused_by_tls(cause) => false,
            Some(_) => {
                self.outage_began.get_or_insert_with(Instant::now).elapsed() < LONGEST_OUTAGE
            }
            None => {
                self.end_outage();
                failure.code() == Code::Unavailable
            }
        };
        let pushback = pushback(&failure).filter(|_| may_pass && self.count < MOST_RETRIES);
        let pushback = pushback.ok_or(failure)?;
        // From half to all of it, so that callers who failed together do not return together.
        let jitter = 0.5 + (RandomState::new().hash_one(self.count) % 512) as f64 / 1024.0;
        let backoff = LONGEST_BACKOFF.min(FIRST_BACKOFF * (1 << self.count)).mul_f64(jitter);
        self.count += 1;
        tokio::time::sleep(pushback + backoff).await;
        Ok(())
    }
}

/// A certificate that is not trusted now will not be later.
fn is_refused_by_tls(cause: &(dyn Error + 'static)) -> bool {
    let causes = std::iter::successors(Some(cause), |&cause| cause.source());
    causes
        .filter_map(|cause| cause.downcast_ref::<io::Error>())
        .any(|cause| cause.kind() == io::ErrorKind::InvalidData)
}

/// How long the server asks its caller to wait. In gRPC, anything but a number says not to retry.
fn pushback(failure: &Status) -> Option<Duration> {
    match failure.metadata().get("grpc-retry-pushback-ms") {
        Some(millis) => millis.to_str().ok()?.parse::<u32>().ok().map(u64::from),
        None => Some(0),
    }
    .map(Duration::from_millis)
}
