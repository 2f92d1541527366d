//! What calls share, and compete for.

use std::sync::Arc;

use bytesize::ByteSize;

use crate::api::jobs::Context;
use crate::server::{
    admission::{Budget, Pools, Queue, Turns},
    error::ServeError,
    grids::{self, NamedGrid},
    settings::{MIN_MEMORY_BUDGET, Settings},
};

pub(crate) struct Resources {
    pub(crate) settings: Settings,
    pub(crate) threads: usize,
    /// The limits on problems, and the named grids.
    pub(crate) context: Context,
    pub(crate) budget: Arc<Budget>,
    pub(crate) queue: Queue,
    pub(crate) turns: Turns,
    pub(crate) pools: Pools,
}

impl Resources {
    pub(crate) fn new(settings: Settings, grids: Vec<NamedGrid>) -> Result<Self, ServeError> {
        settings.check()?;
        let (threads, budget) = (settings.threads(), settings.memory_budget()?);
        let grids = grids::load(grids, budget)?;
        let for_grids = grids.bytes();
        let memory = budget.saturating_sub(for_grids);
        if memory < MIN_MEMORY_BUDGET {
            return Err(ServeError::setting(format!(
                "the named grids take {}, which leaves calls no room in a budget of {}; \
                 raise --memory-budget",
                ByteSize(for_grids),
                ByteSize(budget),
            )));
        }
        Ok(Self {
            threads,
            context: Context { limits: settings.limits(memory), grids },
            budget: Budget::new(memory, for_grids, settings.queue_timeout),
            queue: Queue::new(settings.max_queued_calls, memory),
            turns: Turns::new(threads),
            pools: Pools::new(threads),
            settings,
        })
    }
}
