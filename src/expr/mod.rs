//! Expressions: their syntax, a shared graph of them, and what each operation means.

pub(crate) mod comma;
mod decimal;
mod derivative;
mod dispatch;
mod elementary;
mod facts;
mod formula;
mod graph;
mod interval;
mod lexer;
mod margin;
mod nan;
mod ops;
mod rewrite;
mod sine;
pub(crate) mod syntax;

pub(crate) use dispatch::dispatch;
pub(crate) use facts::Constant;
pub use formula::Formula;
pub(crate) use graph::{Choice, ExprId, Graph, Node, Slot, SlotKind};
pub(crate) use interval::Interval;
pub(crate) use ops::{Binary, Period, Unary};
pub(crate) use sine::sin_cos;
