//! The library's several ideas of when two values are equal.

use super::entries::Entries;
use super::types::Type;
use super::values::{Content, Operand};
use crate::error::{Place, Result};
use crate::expr::{Binary, ExprId, Graph, Unary};

/// The library takes two reals this close for equal.
const TOLERANCE: f64 = f32::EPSILON as f64;

#[derive(Clone, Copy, PartialEq)]
pub enum Equality {
    /// Two strings are compared as text, and anything else as numbers.
    Script,
    /// Both are turned into text, and compared so.
    Text,
    /// Likewise, but texts that spell equal numbers are equal too. This is the Switch of version 4.
    Case,
    /// Both are turned into numbers.
    Number,
}

impl Entries<'_, '_> {
    /// Whether the values are equal. One that is not set equals nothing.
    pub fn equal(&mut self, a: &Operand, b: &Operand, equality: Equality, place: &Place) -> Result<ExprId> {
        self.by_type(&a.types, |entries, left| {
            entries.by_type(&b.types, |entries, right| match entries.decide(left, right, equality, place) {
                Some(are_equal) => Ok(Graph::truth(are_equal)),
                None => entries.equal_numbers(a, b),
            })
        })
    }

    /// The answer, where the types alone give it.
    fn decide(&mut self, a: &Type, b: &Type, equality: Equality, place: &Place) -> Option<bool> {
        use Type::{Boolean, Integer, Real, Spelled, Unset, Word};
        let as_text = matches!(equality, Equality::Text | Equality::Case);
        let spells_boolean = a.spells_boolean() || b.spells_boolean();
        match (a, b) {
            (Unset, _) | (_, Unset) => Some(false),
            _ if equality == Equality::Number => None,
            (Spelled(_), Spelled(_) | Word) | (Word, Spelled(_)) if equality != Equality::Case || spells_boolean => {
                Some(a == b)
            }
            (Integer | Real | Boolean, _) | (_, Integer | Real | Boolean) if as_text && spells_boolean => {
                let message = "this never matches: BehaviorTree.CPP turns a boolean into the text 0 or 1";
                self.scope.warn(place.error(message).hint("write 1 for true and 0 for false"));
                Some(false)
            }
            (Integer | Real, Word) | (Word, Integer | Real) if equality == Equality::Script => {
                let message =
                    "a number is compared with a string, so BehaviorTree.CPP throws unless that names an enum";
                self.doubt(place, message.to_owned());
                None
            }
            _ => None,
        }
    }

    fn equal_numbers(&mut self, a: &Operand, b: &Operand) -> Result<ExprId> {
        if let (Content::Word(a), Content::Word(b)) = (&a.content, &b.content) {
            return Ok(Graph::truth(a.text() == b.text()));
        }
        let (left, right) = (self.number(a)?, self.number(b)?);
        let are_whole = self.is_whole(left) && self.is_whole(right);
        let graph = &mut self.scope.graph;
        if are_whole {
            return Ok(graph.equal(left, right));
        }
        let difference = graph.binary(Binary::Sub, left, right);
        let (distance, tolerance) = (graph.unary(Unary::Abs, difference), graph.number(TOLERANCE));
        Ok(graph.at_most(distance, tolerance))
    }

    /// Whether `a` comes before `b` in a script. Two strings are ordered as text.
    pub fn less(&mut self, a: &Operand, b: &Operand, place: &Place) -> Result<ExprId> {
        self.by_type(&a.types, |entries, left| {
            entries.by_type(&b.types, |entries, right| match (left, right) {
                (Type::Word, _) | (_, Type::Word) => {
                    Err(place.error("strings can only be assigned and compared for equality"))
                }
                (Type::Spelled(left), Type::Spelled(right)) => Ok(Graph::truth(left < right)),
                _ => {
                    let (left, right) = (entries.number(a)?, entries.number(b)?);
                    Ok(entries.scope.graph.less(left, right))
                }
            })
        })
    }
}
