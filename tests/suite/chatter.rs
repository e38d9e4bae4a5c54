//! Tests of chatter.
