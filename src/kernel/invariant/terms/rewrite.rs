//! Replacing parts of a term.

use rustc_hash::FxHashMap;

use super::{Term, TermId, Terms};

impl Terms {
    /// Rebuilds each term under `root`, and maps the old to the new. `replace` sees an old term and the map so far,
    /// and may give its new one.
    pub fn rewrite(
        &mut self,
        root: TermId,
        mut replace: impl FnMut(&Self, TermId, &FxHashMap<TermId, TermId>) -> Option<TermId>,
    ) -> FxHashMap<TermId, TermId> {
        let mut new = FxHashMap::default();
        for id in self.walk(root) {
            let rebuilt = replace(self, id, &new).unwrap_or_else(|| {
                if self.term(id).operands().iter().all(|operand| new[operand] == *operand) {
                    return id;
                }
                match self.term(id).clone() {
                    Term::Variable(_) | Term::Constant(..) => id,
                    Term::Table(table, at) => {
                        self.intern(Term::Table(table, at.iter().map(|each| new[each]).collect()))
                    }
                    Term::Sum(sum) => self.sum(sum.constant, sum.parts.into_iter().map(|part| (new[&part.0], part.1))),
                    Term::Apply(function, a) => self.apply(function, new[&a]),
                    Term::Product(a, b) => self.times(new[&a], new[&b]),
                    Term::Hypot(a, b) => self.intern(Term::Hypot(new[&a], new[&b])),
                    Term::Angle(a, b) => self.intern(Term::Angle(new[&a], new[&b])),
                    Term::Pow(a, b) => self.intern(Term::Pow(new[&a], new[&b])),
                    Term::Max { a, b, .. } => self.max(new[&a], new[&b]),
                    Term::If(condition, yes, no) => self.choose(new[&condition], new[&yes], new[&no]),
                    Term::Negative(a) => self.negative(new[&a]),
                    Term::Not(a) => self.not(new[&a]),
                    Term::All(all) => self.all(all.iter().map(|each| new[each])),
                }
            });
            new.insert(id, rebuilt);
        }
        new
    }

    /// `root` with some variables replaced.
    pub fn substitute(&mut self, root: TermId, values: &FxHashMap<usize, TermId>) -> TermId {
        let value = |terms: &Self, id, _: &_| match terms.term(id) {
            Term::Variable(index) => values.get(index).copied(),
            _ => None,
        };
        self.rewrite(root, value)[&root]
    }
}
