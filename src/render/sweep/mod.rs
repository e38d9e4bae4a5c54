//! The text, files and pictures of `sweep`.
