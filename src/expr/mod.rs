//! Expressions: their syntax, a shared graph of them, and what each operation means.

#[allow(dead_code)]
mod activation;
pub(crate) mod comma;
mod decimal;
#[allow(dead_code)]
mod dense;
mod derivative;
mod dispatch;
mod elementary;
mod facts;
mod formula;
mod graph;
mod interval;
mod lexer;
#[allow(dead_code)]
mod lookup;
mod margin;
mod nan;
#[allow(dead_code)]
mod numbers;
mod ops;
mod rewrite;
mod sine;
pub(crate) mod syntax;

pub(crate) use activation::Activation;
pub(crate) use dense::{Matrix, MatrixId};
pub(crate) use dispatch::dispatch;
pub(crate) use facts::Constant;
pub use formula::Formula;
pub(crate) use graph::{Choice, ExprId, Graph, Node, Slot, SlotKind};
pub(crate) use interval::Interval;
pub(crate) use lookup::{Lookup, LookupId};
pub(crate) use numbers::Numbers;
pub(crate) use ops::{Binary, Period, Unary};
pub(crate) use sine::sin_cos;
