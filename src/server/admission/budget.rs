//! The memory that calls may hold between them.
//!
//! A call learns what it needs in steps: its request's length, then what that decodes to, then
//! what solving takes. So calls wait for more while holding some, and four rules keep them moving:
//!
//! 1. The first in line must fit once the running calls finish. If other waiting calls hold too
//!    much for that, the largest of them is turned away. So there is no deadlock.
//! 2. Calls that do not know their full need yet take at most half, which makes rule 1 rare.
//! 3. Large calls leave a margin, and small calls go ahead of them.
//! 4. Any call may pass the first in line, if that still fits once the calls before it finish.

use std::{
    collections::BTreeMap,
    fmt,
    pin::pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use bytesize::ByteSize;
use futures_util::FutureExt;
use tokio::sync::oneshot;

use crate::{
    Error, Result,
    solver::{Allowance, Control},
    sync::lock,
};

const MAX_MARGIN: u64 = 64 << 20;
/// The margin has room for this many of the largest small calls.
const SMALL_CALLS_IN_MARGIN: u64 = 16;
/// Giving back this much is not worth taking the lock.
const NEGLIGIBLE: u64 = 16 << 10;
/// How often a solver's thread that waits for memory looks whether it has come.
const GROWTH_POLL: Duration = Duration::from_millis(5);

pub(crate) struct Budget {
    /// What the named grids hold for good.
    for_grids: u64,
    /// The rest of `--memory-budget`.
    total: u64,
    /// The total less the margin.
    for_large: u64,
    /// The most that a small call holds.
    small: u64,
    /// How long a running call may wait for more.
    patience: Duration,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    used: u64,
    /// By call number, which rises with time.
    accounts: BTreeMap<u64, Account>,
    calls: u64,
    line: Vec<Waiter>,
}

#[derive(Default)]
struct Account {
    held: u64,
    /// Whether the call has all that it will need.
    settled: bool,
}

#[derive(Clone, Copy)]
struct Claim {
    call: u64,
    held: u64,
    wanted: u64,
}

struct Waiter {
    claim: Claim,
    /// Sent to when the claim is granted, and dropped when it is turned away.
    granted: oneshot::Sender<()>,
}

impl Budget {
    pub(crate) fn new(total: u64, for_grids: u64, patience: Duration) -> Arc<Self> {
        let margin = (total / 16).min(MAX_MARGIN);
        let small = margin / SMALL_CALLS_IN_MARGIN;
        Arc::new(Self {
            for_grids,
            total,
            for_large: total - margin,
            small,
            patience,
            ledger: Mutex::default(),
        })
    }

    pub(crate) fn total(&self) -> u64 {
        self.total
    }

    pub(crate) fn for_grids(&self) -> u64 {
        self.for_grids
    }

    pub(crate) fn used(&self) -> u64 {
        lock(&self.ledger).used
    }

    /// How many calls there have been.
    #[cfg(feature = "cli")]
    pub(crate) fn calls(&self) -> u64 {
        lock(&self.ledger).calls
    }

    /// The most that one call can ever hold.
    pub(crate) fn largest(&self) -> u64 {
        self.for_large
    }

    /// An empty reservation for a new call.
    pub(crate) fn open(self: &Arc<Self>) -> Arc<Reservation> {
        let mut ledger = lock(&self.ledger);
        ledger.calls += 1;
        let call = ledger.calls;
        ledger.accounts.insert(call, Account::default());
        Arc::new(Reservation {
            budget: self.clone(),
            call,
            held: AtomicU64::new(0),
            growing: Mutex::default(),
        })
    }

    fn ceiling(&self, claim: Claim) -> u64 {
        if claim.wanted <= self.small { self.total } else { self.for_large }
    }

    fn fits(&self, ledger: &Ledger, claim: Claim) -> bool {
        let has_room = (ledger.used - claim.held) <= self.ceiling(claim) - claim.wanted;
        if claim.held > 0 || claim.wanted <= self.small {
            return has_room;
        }
        let unsettled = |account: &&Account| !account.settled && account.held > self.small;
        let arriving: u64 = ledger.accounts.values().filter(unsettled).map(|a| a.held).sum();
        has_room && (arriving == 0 || arriving + claim.wanted <= self.for_large / 2)
    }

    /// Grants what can be granted, in order: small calls, calls under way, and then new ones.
    fn serve_line(&self, ledger: &mut Ledger) {
        let rank = |claim: Claim| (claim.wanted > self.small, claim.held == 0, claim.call);
        loop {
            let places = 0..ledger.line.len();
            let claim_at = |place: usize| ledger.line[place].claim;
            let Some(first) = places.clone().min_by_key(|&place| rank(claim_at(place))) else {
                return;
            };
            let claim = claim_at(first);
            if self.fits(ledger, claim) {
                ledger.grant(first);
                continue;
            }
            let others = places.filter(|&place| place != first);
            let stuck: u64 = others.clone().map(|place| claim_at(place).held).sum();
            match others.max_by_key(|&place| (claim_at(place).held, claim_at(place).call)) {
                Some(largest) if stuck > self.ceiling(claim) - claim.wanted => {
                    ledger.line.swap_remove(largest);
                }
                _ => return self.let_pass(ledger, claim),
            }
        }
    }

    /// Grants the claims of later calls that fit beside the one that is `first` in line.
    fn let_pass(&self, ledger: &mut Ledger, first: Claim) {
        let later = ledger.accounts.range(first.call + 1..).map(|(_, account)| account.held);
        let mut spare = (self.ceiling(first) - first.wanted).saturating_sub(later.sum());
        for place in (0..ledger.line.len()).rev() {
            let claim = ledger.line[place].claim;
            let more = claim.wanted - claim.held;
            if claim.call > first.call && more <= spare && self.fits(ledger, claim) {
                spare -= more;
                ledger.grant(place);
            }
        }
    }
}

impl Ledger {
    fn account(&mut self, call: u64) -> &mut Account {
        self.accounts.entry(call).or_default()
    }

    fn grant(&mut self, place: usize) {
        let Waiter { claim, granted } = self.line.swap_remove(place);
        self.set(claim.call, claim.wanted);
        granted.send(()).ok();
    }

    fn set(&mut self, call: u64, bytes: u64) {
        let before = std::mem::replace(&mut self.account(call).held, bytes);
        self.used = self.used - before + bytes;
    }
}

/// One call's part of the budget, given back on drop. Threads that work for the call share it, so
/// that it outlasts their memory when the call is abandoned.
pub(crate) struct Reservation {
    budget: Arc<Budget>,
    call: u64,
    /// A copy of the ledger's figure, so that reading it takes no lock.
    held: AtomicU64,
    /// Held by the thread that is adding to it, since a call has one place in the line.
    growing: Mutex<()>,
}

impl Reservation {
    pub(crate) fn held(&self) -> u64 {
        self.held.load(Relaxed)
    }

    /// Holds `wanted` bytes in all, waiting if that is more than before and they are not free.
    pub(crate) async fn resize(&self, wanted: u64) -> Result<()> {
        let spare = self.held().checked_sub(wanted);
        if spare.is_none_or(|spare| spare > NEGLIGIBLE.min(self.budget.small)) {
            self.claim(wanted).await?;
            self.held.store(wanted, Relaxed);
        }
        Ok(())
    }

    async fn claim(&self, wanted: u64) -> Result<()> {
        let Self { budget, call, .. } = self;
        if wanted > budget.for_large {
            let grids = match budget.for_grids {
                0 => String::new(),
                bytes => format!(", less {} of named grids,", ByteSize(bytes)),
            };
            return Err(Error::OverBudget(format!(
                "the call needs {} of memory, but a budget of {}{grids} allows one call {}; \
                 raise --memory-budget",
                ByteSize(wanted),
                ByteSize(budget.total + budget.for_grids),
                ByteSize(budget.for_large),
            )));
        }
        let verdict = {
            let mut ledger = lock(&budget.ledger);
            let claim = Claim { call: *call, held: ledger.account(*call).held, wanted };
            if wanted <= claim.held || (ledger.line.is_empty() && budget.fits(&ledger, claim)) {
                ledger.set(*call, wanted);
                budget.serve_line(&mut ledger);
                return Ok(());
            }
            let (granted, verdict) = oneshot::channel();
            ledger.line.push(Waiter { claim, granted });
            budget.serve_line(&mut ledger);
            verdict
        };
        let _leave_line = LeaveLine(self);
        verdict.await.map_err(|_| short_of_memory())
    }

    /// Says that the call has what it needs to finish.
    pub(crate) fn settle(&self) {
        self.update(|ledger| ledger.account(self.call).settled = true);
    }

    fn update(&self, change: impl FnOnce(&mut Ledger)) {
        let mut ledger = lock(&self.budget.ledger);
        change(&mut ledger);
        self.budget.serve_line(&mut ledger);
    }
}

impl Allowance for Reservation {
    fn grow(&self, bytes: u64, control: &Control) -> Result<()> {
        let (_growing, started) = (lock(&self.growing), Instant::now());
        let mut grown = pin!(self.resize(self.held().saturating_add(bytes)));
        loop {
            if let Some(verdict) = grown.as_mut().now_or_never() {
                return verdict;
            }
            // Any other thread is the reactor's, which must not sleep.
            if rayon::current_thread_index().is_none() || started.elapsed() > self.budget.patience {
                return Err(short_of_memory());
            }
            thread::sleep(GROWTH_POLL);
            control.check()?;
        }
    }
}

impl fmt::Debug for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} bytes for call {}", self.held(), self.call)
    }
}

fn short_of_memory() -> Error {
    Error::Busy("the server is short of memory; try again".into())
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.update(|ledger| {
            ledger.used -= ledger.accounts.remove(&self.call).map_or(0, |account| account.held);
        });
    }
}

/// Takes an abandoned claim out of the line.
struct LeaveLine<'a>(&'a Reservation);

impl Drop for LeaveLine<'_> {
    fn drop(&mut self) {
        self.0.update(|ledger| ledger.line.retain(|waiter| waiter.claim.call != self.0.call));
    }
}

#[cfg(test)]
mod tests {
    use std::task::Poll;

    use futures_util::{future::join_all, poll};
    use proptest::prelude::*;

    use super::*;

    /// Leaves 1500 for large calls, and counts 6 as small.
    const TOTAL: u64 = 1600;

    fn holding(budget: &Arc<Budget>, bytes: u64) -> Arc<Reservation> {
        let reservation = budget.open();
        reservation.resize(bytes).now_or_never().unwrap().unwrap();
        reservation
    }

    #[tokio::test]
    async fn of_two_calls_that_wait_for_each_other_the_younger_gives_way() {
        let budget = Budget::new(TOTAL, 0, Duration::MAX);
        let (older, younger) = (holding(&budget, 300), holding(&budget, 300));
        let mut older_grows = pin!(older.resize(1400));
        assert!(poll!(&mut older_grows).is_pending());

        assert_eq!(younger.resize(1400).await, Err(short_of_memory()));
        drop(younger);
        older_grows.await.unwrap();
        assert_eq!(budget.used(), 1400);
    }

    #[tokio::test]
    async fn a_small_call_passes_a_full_budget_and_its_line() {
        let budget = Budget::new(TOTAL, 0, Duration::MAX);
        let (_running, queued) = (holding(&budget, 1500), budget.open());
        let mut waits = pin!(queued.resize(7));
        assert!(poll!(&mut waits).is_pending());
        assert_eq!(holding(&budget, 6).held(), 6);
    }

    #[tokio::test]
    async fn later_calls_pass_a_large_one_only_while_they_cannot_starve_it() {
        let budget = Budget::new(TOTAL, 0, Duration::MAX);
        let running = holding(&budget, 700);
        running.settle();
        let large = budget.open();
        let mut large_waits = Box::pin(large.resize(1000));
        assert!(poll!(&mut large_waits).is_pending());

        let (_passed, later) = (holding(&budget, 450), budget.open());
        let mut later_waits = pin!(later.resize(100));
        assert!(poll!(&mut later_waits).is_pending());
        drop(large_waits);
        assert!(matches!(poll!(&mut later_waits), Poll::Ready(Ok(()))));
    }

    #[tokio::test]
    async fn requests_in_arrival_leave_room_for_solving() {
        let budget = Budget::new(TOTAL, 0, Duration::MAX);
        let (first, second) = (holding(&budget, 500), budget.open());
        let mut waits = pin!(second.resize(500));
        assert!(poll!(&mut waits).is_pending());
        first.settle();
        assert!(matches!(poll!(&mut waits), Poll::Ready(Ok(()))));
    }

    #[test]
    fn a_running_solver_grows_once_others_end_and_never_past_the_budget() {
        let budget = Budget::new(TOTAL, 0, Duration::MAX);
        let (solver, other) = (holding(&budget, 100), holding(&budget, 600));
        let control = Control::with_allowance(solver.clone());
        assert_eq!(control.reserve(1000), Err(short_of_memory()));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let release = || {
            while lock(&budget.ledger).line.is_empty() {
                thread::yield_now();
            }
            drop(other);
        };
        pool.join(|| control.reserve(1000), release).0.unwrap();
        assert_eq!((solver.held(), budget.used()), (1100, 1100));
        assert!(matches!(control.reserve(401), Err(Error::OverBudget(_))));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: prop::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn any_mix_of_growing_calls_ends_within_the_budget(
            calls in prop::collection::vec(
                prop::collection::vec(prop_oneof![0..7_u64, 0..1501_u64], 1..5),
                1..30,
            ),
        ) {
            let budget = Budget::new(TOTAL, 0, Duration::MAX);
            let call = async |steps: &Vec<u64>| {
                let reservation = budget.open();
                for &bytes in steps {
                    reservation.resize(bytes).await?;
                    assert!(budget.used() <= TOTAL);
                    futures_util::pending!();
                }
                Ok::<_, Error>(())
            };
            let mut all = pin!(join_all(calls.iter().map(call)));
            let ends = (0..1000).find_map(|_| all.as_mut().now_or_never()).expect("a deadlock");
            prop_assert!(ends.iter().any(Result::is_ok));
            prop_assert_eq!(budget.used(), 0);
        }
    }
}
