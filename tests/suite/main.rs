//! The integration tests, as one program so that they link once.

mod chatter;
mod check;
mod compare;
mod known_answers;
mod lemmas;
mod loading;
mod map;
mod report;
mod semantics;
mod show;
mod simulate;
mod support;
mod sweep;
mod xml;
