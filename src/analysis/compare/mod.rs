//! Trees side by side on the same starts.
