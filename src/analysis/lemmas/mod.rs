//! The composition lemmas, tested on each node.
