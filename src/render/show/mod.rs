//! The text, files and pictures of `show`.
