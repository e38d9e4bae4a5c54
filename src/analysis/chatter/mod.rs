//! Switching boundaries, and whether runs chatter along them.
