//! Verdicts on a model's checks.
