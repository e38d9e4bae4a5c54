//! When evaluating an expression compares a NaN.

use rustc_hash::FxHashMap;

use super::{ExprId, Graph, Node};

impl Graph {
    /// A predicate that holds where evaluating any of `roots` compares a NaN. Untaken branches
    /// and skipped sides do not count. For most guards it is plainly `FALSE`.
    pub fn compares_nan(&mut self, roots: &[ExprId]) -> ExprId {
        let mut known = FxHashMap::default();
        let each: Vec<ExprId> = roots.iter().map(|root| self.nan_test(*root, &mut known)).collect();
        self.any(&each)
    }

    fn nan_test(&mut self, id: ExprId, known: &mut FxHashMap<ExprId, ExprId>) -> ExprId {
        if self.constant(id).is_some_and(|constant| constant.bounds.is_some()) {
            return Self::FALSE;
        }
        if let Some(test) = known.get(&id) {
            return *test;
        }
        let node = self.node(id);
        let mut tests: Vec<ExprId> = node.operands().into_iter().map(|operand| self.nan_test(operand, known)).collect();
        match node {
            Node::And(a, _) => tests[1] = self.only_if(a, true, tests[1]),
            Node::Or(a, _) => tests[1] = self.only_if(a, false, tests[1]),
            Node::Select { condition, .. } => {
                tests[1] = self.only_if(condition, true, tests[1]);
                tests[2] = self.only_if(condition, false, tests[2]);
            }
            Node::Less(a, b) | Node::Equal(a, b) => {
                for side in [a, b] {
                    if self.facts(side).magnitude.is_nan() {
                        tests.push(self.add(Node::IsNan(side)));
                    }
                }
            }
            _ => {}
        }
        let test = tests.into_iter().fold(Self::FALSE, |any, test| if any == test { any } else { self.or(any, test) });
        known.insert(id, test);
        test
    }

    fn only_if(&mut self, condition: ExprId, truth: bool, test: ExprId) -> ExprId {
        if test == Self::FALSE {
            return test;
        }
        let reached = if truth { condition } else { self.not(condition) };
        self.and(reached, test)
    }
}
