//! One run, tick by tick.
