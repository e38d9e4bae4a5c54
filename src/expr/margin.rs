//! How far a predicate is from holding.

use rustc_hash::FxHashMap;

use super::{Binary, ExprId, Graph, Node, Unary};

impl Graph {
    /// The score of a discrete test. It stands for infinity, which exact arithmetic lacks.
    pub const FAR: f64 = 1e300;

    /// A number that is positive where `predicate` is clear of holding, and negative deep inside it.
    ///
    /// `a <= b` scores a − b, `a == b` |a − b| and a discrete test ∓[`FAR`](Self::FAR); `or` takes
    /// the minimum, `and` the maximum, and `not` negates.
    pub fn margin(&mut self, predicate: ExprId) -> ExprId {
        self.score(predicate, &mut FxHashMap::default())
    }

    fn score(&mut self, id: ExprId, known: &mut FxHashMap<ExprId, ExprId>) -> ExprId {
        if let Some(score) = known.get(&id) {
            return *score;
        }
        let score = match self.node(id) {
            _ if self.is_discrete(id) => self.discrete_score(id),
            Node::Less(a, b) => self.binary(Binary::Sub, a, b),
            Node::Equal(a, b) => {
                let difference = self.binary(Binary::Sub, a, b);
                self.unary(Unary::Abs, difference)
            }
            Node::Not(a) if let Node::Less(left, right) = self.node(a) => self.binary(Binary::Sub, right, left),
            Node::Not(a) => {
                let score = self.score(a, known);
                self.unary(Unary::Neg, score)
            }
            node @ (Node::And(a, b) | Node::Or(a, b)) => {
                let (left, right) = (self.score(a, known), self.score(b, known));
                let right = self.or_else(right, left);
                self.binary(if matches!(node, Node::And(..)) { Binary::Max } else { Binary::Min }, left, right)
            }
            _ => self.discrete_score(id),
        };
        known.insert(id, score);
        score
    }

    fn discrete_score(&mut self, predicate: ExprId) -> ExprId {
        let (inside, outside) = (self.number(-Self::FAR), self.number(Self::FAR));
        self.select(predicate, inside, outside)
    }

    /// A side that is undefined where the other side shields it leaves the score to the other.
    fn or_else(&mut self, score: ExprId, instead: ExprId) -> ExprId {
        if !self.facts(score).magnitude.is_nan() {
            return score;
        }
        let undefined = self.add(Node::IsNan(score));
        self.select(undefined, instead, score)
    }
}
