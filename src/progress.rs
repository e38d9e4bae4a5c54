//! Watching and stopping long work from another thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::Instant;

use crate::error::{Error, Result};

/// A handle shared between running work and whoever watches it. Clones share one state.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<Shared>, Option<Arc<Deadline>>);

/// When one part of the work must stop, although the rest goes on.
#[derive(Debug)]
struct Deadline {
    at: Instant,
    is_lifted: AtomicBool,
}

#[derive(Debug, Default)]
struct Shared {
    done: AtomicU64,
    planned: AtomicU64,
    cancelled: AtomicBool,
}

impl Progress {
    /// Units of work done, and units planned so far. The plan grows as stages begin.
    pub fn position(&self) -> (u64, u64) {
        (self.0.done.load(Relaxed), self.0.planned.load(Relaxed))
    }

    /// Asks the work to stop. A proof then returns what it has; anything else returns an error.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        let has_passed = |deadline: &Arc<Deadline>| !deadline.is_lifted.load(Relaxed) && Instant::now() >= deadline.at;
        self.0.cancelled.load(Relaxed) || self.1.as_ref().is_some_and(has_passed)
    }

    /// A handle for a part of the work, which also counts as cancelled from this time on.
    pub(crate) fn until(&self, at: Instant) -> Self {
        Self(self.0.clone(), Some(Arc::new(Deadline { at, is_lifted: AtomicBool::new(false) })))
    }

    /// Ends the deadline, for a result that keeps this handle and works with it later.
    pub(crate) fn lift_deadline(&self) {
        self.1.iter().for_each(|deadline| deadline.is_lifted.store(true, Relaxed));
    }

    pub(crate) fn plan(&self, units: u64) {
        self.0.planned.fetch_add(units, Relaxed);
    }

    pub(crate) fn advance(&self, units: u64) {
        self.0.done.fetch_add(units, Relaxed);
    }

    pub(crate) fn fail_if_cancelled(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::cancelled()) } else { Ok(()) }
    }
}
