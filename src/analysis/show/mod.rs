//! What a model holds, and what looks wrong in it.
