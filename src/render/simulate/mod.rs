//! The text, files and pictures of `simulate`.
