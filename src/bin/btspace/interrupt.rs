//! Ctrl-C: it cancels a proof, which then returns what it has, or else ends the program and leaves no partial file.

use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use btspace::Progress;

use crate::{INTERRUPTED, Problem, Result};

/// What the handler acts on. It waits for whoever holds this, so steps taken under the lock are never cut in two.
pub struct Interrupts {
    is_handled: bool,
    /// The work that the first Ctrl-C cancels.
    work: Option<Progress>,
    /// Files to remove before the program ends.
    pub partial_files: Vec<PathBuf>,
}

static INTERRUPTS: Mutex<Interrupts> =
    Mutex::new(Interrupts { is_handled: false, work: None, partial_files: Vec::new() });

fn lock() -> MutexGuard<'static, Interrupts> {
    INTERRUPTS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn on_interrupt() {
    let interrupts = lock();
    if let Some(work) = interrupts.work.as_ref().filter(|work| !work.is_cancelled()) {
        return work.cancel();
    }
    // A file that is gone already needs no removing.
    interrupts.partial_files.iter().for_each(|path| drop(std::fs::remove_file(path)));
    std::process::exit(INTERRUPTED.into());
}

/// Handles Ctrl-C from now on, and holds it back until the guard is dropped.
pub fn hold_interrupts() -> Result<MutexGuard<'static, Interrupts>> {
    let mut interrupts = lock();
    if !std::mem::replace(&mut interrupts.is_handled, true) {
        ctrlc::set_handler(on_interrupt).map_err(Problem::new)?;
    }
    Ok(interrupts)
}

/// Makes Ctrl-C cancel the work. A second one ends the program.
pub fn cancel_on_interrupt(progress: &Progress) -> Result<()> {
    hold_interrupts().map(|mut interrupts| interrupts.work = Some(progress.clone()))
}
