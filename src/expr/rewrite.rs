//! Walking and rewriting expressions.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{ExprId, Graph, Node, Slot};

impl Graph {
    /// Every node under `roots` that is not a constant, operands first.
    pub fn walk(&self, roots: impl IntoIterator<Item = ExprId>) -> Vec<ExprId> {
        let mut seen = FxHashSet::default();
        let mut waiting: Vec<ExprId> = roots.into_iter().collect();
        let mut found = Vec::new();
        while let Some(id) = waiting.pop() {
            if self.constant(id).is_none() && seen.insert(id) {
                found.push(id);
                waiting.extend(self.node(id).operands());
            }
        }
        found.sort_unstable();
        found
    }

    /// The slots that `roots` read.
    pub fn slots_read(&self, roots: impl IntoIterator<Item = ExprId>) -> Vec<Slot> {
        let slot = |id| if let Node::Read(slot) = self.node(id) { Some(slot) } else { None };
        self.walk(roots).into_iter().filter_map(slot).collect()
    }

    /// Rebuilds `roots` from the bottom up. `replace` sees each node with its operands already
    /// rebuilt, and may give another in its place.
    pub fn rewrite(
        &mut self,
        roots: &[ExprId],
        mut replace: impl FnMut(&mut Self, Node) -> Option<ExprId>,
    ) -> Vec<ExprId> {
        let mut rebuilt: FxHashMap<ExprId, ExprId> = FxHashMap::default();
        for id in self.walk(roots.iter().copied()) {
            let new = |id| rebuilt.get(&id).copied().unwrap_or(id);
            let node = match self.node(id) {
                Node::Unary(op, a) => Node::Unary(op, new(a)),
                Node::Binary(op, a, b) => Node::Binary(op, new(a), new(b)),
                Node::Wrap { value, lo, hi } => Node::Wrap { value: new(value), lo, hi },
                Node::Select { condition, yes, no } => {
                    Node::Select { condition: new(condition), yes: new(yes), no: new(no) }
                }
                Node::Dense { matrix, row, vector } => Node::Dense { matrix, row, vector: new(vector) },
                Node::Lookup { table, arguments } => Node::Lookup { table, arguments: new(arguments) },
                Node::List(a, b) => Node::List(new(a), new(b)),
                Node::Less(a, b) => Node::Less(new(a), new(b)),
                Node::Equal(a, b) => Node::Equal(new(a), new(b)),
                Node::IsNan(a) => Node::IsNan(new(a)),
                Node::IsFinite(a) => Node::IsFinite(new(a)),
                Node::Not(a) => Node::Not(new(a)),
                Node::And(a, b) => Node::And(new(a), new(b)),
                Node::Or(a, b) => Node::Or(new(a), new(b)),
                leaf @ (Node::Literal(_) | Node::Pi | Node::Read(_) | Node::Bool(_) | Node::Chosen(..)) => leaf,
            };
            let result = replace(self, node).unwrap_or_else(|| self.add(node));
            rebuilt.insert(id, result);
        }
        roots.iter().map(|id| rebuilt.get(id).copied().unwrap_or(*id)).collect()
    }

    /// `roots` with each listed slot replaced by its expression.
    pub fn substitute(&mut self, roots: &[ExprId], values: &[(Slot, ExprId)]) -> Vec<ExprId> {
        self.rewrite(roots, |_, node| {
            values.iter().find(|(slot, _)| node == Node::Read(*slot)).map(|(_, value)| *value)
        })
    }
}
