//! The integration tests, as one program so that they link once.

mod arrays;
mod chance;
mod chatter;
mod check;
mod compare;
mod compatibility;
mod doubtful_models;
mod finite;
mod fuzz;
mod known_answers;
mod lemmas;
mod lint;
mod loading;
#[cfg(feature = "cli")]
mod manual;
mod map;
#[cfg(feature = "cli")]
mod output_files;
mod pictures;
mod prove;
mod report;
mod sampling;
mod schema;
mod semantics;
mod show;
mod simulate;
mod starts;
mod support;
mod sweep;
#[cfg(feature = "cli")]
mod terminal;
mod witnesses;
mod xml;
