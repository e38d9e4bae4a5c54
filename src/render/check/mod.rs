//! The text, files and pictures of `check`.
