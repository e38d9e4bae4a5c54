//! The text, files and pictures of `compare`.
