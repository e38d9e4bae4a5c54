//! The text, files and pictures of `map`.
