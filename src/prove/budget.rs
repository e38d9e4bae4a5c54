//! When a proof must stop.

use std::fmt;
use std::time::{Duration, Instant};

use serde::Serialize;

use crate::error::{Error, Result};
use crate::progress::Progress;

/// What one proof may spend. At any limit it returns what it has.
///
/// With its search for a witness and its verification, a check ends within twice the time plus two seconds.
#[derive(Clone, Debug)]
#[must_use]
pub struct Budget {
    seconds: f64,
    work: Option<u64>,
    memory_mib: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { seconds: 30.0, work: None, memory_mib: 2048 }
    }
}

impl Budget {
    /// 30 seconds and 2 GiB.
    pub fn new() -> Self {
        Self::default()
    }

    /// Limits the wall time of the search.
    pub fn seconds(self, seconds: f64) -> Self {
        Self { seconds, ..self }
    }

    /// Limits the work, counted in ticks of a set of states. A proof that stops here gives the
    /// same result on every machine.
    pub fn work(self, ticks: u64) -> Self {
        Self { work: Some(ticks), ..self }
    }

    /// Limits the memory of the proof's cells.
    pub fn memory_mib(self, memory_mib: u64) -> Self {
        Self { memory_mib, ..self }
    }

    pub(crate) fn validate(&self) -> Result<()> {
        if self.seconds.is_nan() || self.seconds <= 0.0 {
            return Err(Error::new(format!("the budget must be a positive number of seconds, not {}", self.seconds)));
        }
        Ok(())
    }

    /// The time of a budget that is valid.
    pub(crate) fn time(&self) -> Duration {
        const LONGEST_SECONDS: f64 = 1e8;
        Duration::from_secs_f64(self.seconds.min(LONGEST_SECONDS))
    }

    /// Starts the clock.
    pub(crate) fn start(&self, progress: &Progress) -> Result<Meter> {
        self.validate()?;
        let (started, time) = (Instant::now(), self.time());
        progress.plan(Meter::PROGRESS_UNITS);
        Ok(Meter {
            started,
            time,
            verifying_ends: started + 2 * time + Duration::from_secs(1),
            work: 0,
            most_work: self.work.unwrap_or(u64::MAX),
            part: (time, self.work.unwrap_or(u64::MAX)),
            turn_ends: f64::INFINITY,
            most_bytes: self.memory_mib.saturating_mul(1 << 20),
            progress: progress.clone(),
            reported: 0,
        })
    }
}

/// Why a proof stopped short.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProofLimit {
    /// Its time ran out.
    Time,
    /// Its work limit was reached.
    Work,
    /// Its memory limit was reached.
    Memory,
    /// It was cancelled.
    Cancelled,
    /// The cells that remain are too small to cut.
    Resolution,
}

impl fmt::Display for ProofLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Time => "its time ran out",
            Self::Work => "it reached its work limit",
            Self::Memory => "it reached its memory limit",
            Self::Cancelled => "it was interrupted",
            Self::Resolution => "its cells became too small to cut",
        })
    }
}

/// What a proof has spent of its [`Budget`].
pub(crate) struct Meter {
    started: Instant,
    time: Duration,
    /// The kernel may go on after the search, until then.
    verifying_ends: Instant,
    pub work: u64,
    most_work: u64,
    /// The time and work at which the part that is running must stop.
    part: (Duration, u64),
    /// The [`spent`](Self::spent) at which the running method should pause.
    turn_ends: f64,
    most_bytes: u64,
    pub progress: Progress,
    reported: u64,
}

impl Meter {
    const PROGRESS_UNITS: u64 = 1 << 20;
    /// About how long one unit of work takes.
    const SECONDS_OF_WORK: f64 = 2e-6;

    pub fn verifying_by(mut self, deadline: Instant) -> Self {
        self.verifying_ends = deadline;
        self
    }

    /// The work that so many ticks on the lanes take for the weights of a program's networks.
    pub fn work_of_sampling(ticks: u64, weights: u64) -> u64 {
        const WEIGHTS_A_UNIT: u64 = 16_000;
        ticks.saturating_mul(weights) / WEIGHTS_A_UNIT
    }

    /// What stops a long step of the search, at the end of the part that is running.
    pub fn searching(&self) -> Progress {
        self.progress.until(self.part_ends())
    }

    fn part_ends(&self) -> Instant {
        self.verifying_ends.min(self.started + self.part.0)
    }

    /// What stops the kernel. It takes no notice of a cancellation, after which a proof still returns what it has.
    pub fn overtime(&self) -> Progress {
        Progress::default().until(self.verifying_ends)
    }

    /// Runs a part that the proof can do without, so that even its verifying must end with the budget.
    pub fn without_overtime<T>(&mut self, part: impl FnOnce(&mut Self) -> T) -> T {
        let whole = self.verifying_ends;
        self.verifying_ends = whole.min(self.started + self.time);
        let result = part(self);
        self.verifying_ends = whole;
        result
    }

    /// Stops the search's clock for work that has a time of its own.
    pub fn paused<T>(&mut self, other: impl FnOnce() -> T) -> T {
        let began = Instant::now();
        let result = other();
        self.started += began.elapsed();
        result
    }

    /// The seconds spent. Under a limit on work they are reckoned from the work, so that methods take the same turns everywhere.
    pub fn spent(&self) -> f64 {
        if self.most_work == u64::MAX {
            self.started.elapsed().as_secs_f64()
        } else {
            self.work as f64 * Self::SECONDS_OF_WORK
        }
    }

    /// The seconds that are left, reckoned in the same way.
    pub fn left(&self) -> f64 {
        let ends = if self.most_work == u64::MAX {
            self.part.0.as_secs_f64()
        } else {
            self.part.1 as f64 * Self::SECONDS_OF_WORK
        };
        (ends - self.spent()).max(0.0)
    }

    pub fn work_left(&self) -> u64 {
        self.part.1.saturating_sub(self.work)
    }

    pub fn begin_turn(&mut self, seconds: f64) {
        self.turn_ends = self.spent() + seconds;
    }

    /// Whether the running method should pause at its next convenient point.
    pub fn is_turn_over(&self) -> bool {
        self.spent() >= self.turn_ends || self.interruption().is_some() || self.work >= self.part.1
    }

    /// The limits that cannot wait for a step of the search to end.
    pub fn interruption(&self) -> Option<ProofLimit> {
        let cancelled = self.progress.is_cancelled().then_some(ProofLimit::Cancelled);
        cancelled.or_else(|| (Instant::now() >= self.part_ends()).then_some(ProofLimit::Time))
    }

    /// Fails at any limit, given the memory that the search holds.
    pub fn check(&mut self, bytes: usize) -> Result<(), ProofLimit> {
        self.check_time_and_work()?;
        if bytes as u64 >= self.most_bytes { Err(ProofLimit::Memory) } else { Ok(()) }
    }

    pub fn check_time_and_work(&mut self) -> Result<(), ProofLimit> {
        let spent = (self.started.elapsed().div_duration_f64(self.time)).max(self.work as f64 / self.most_work as f64);
        self.report((spent.min(1.0) * Self::PROGRESS_UNITS as f64) as u64);
        match self.interruption() {
            Some(limit) => Err(limit),
            None if self.work >= self.part.1 => Err(ProofLimit::Work),
            None => Ok(()),
        }
    }

    /// Runs `part` with at most this share of the time and work that are left, and at most `work`.
    pub fn limited<T>(&mut self, share: f64, work: u64, part: impl FnOnce(&mut Self) -> T) -> T {
        let whole = self.part;
        let (now, left) = (self.started.elapsed(), whole.1.saturating_sub(self.work));
        self.part = (
            now + whole.0.saturating_sub(now).mul_f64(share),
            self.work.saturating_add(work.min((left as f64 * share) as u64)),
        );
        let result = part(self);
        self.part = whole;
        result
    }

    fn report(&mut self, units: u64) {
        self.progress.advance(units.saturating_sub(self.reported));
        self.reported = self.reported.max(units);
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        self.report(Self::PROGRESS_UNITS);
    }
}
