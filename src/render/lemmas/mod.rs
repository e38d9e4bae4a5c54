//! The text, files and pictures of `lemmas`.
