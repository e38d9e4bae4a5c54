//! The text, files and pictures of `chatter`.
