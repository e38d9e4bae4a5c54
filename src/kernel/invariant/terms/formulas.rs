//! Making the terms that are true or false.

use dashu_ratio::RBig;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Term, TermId, Terms};

/// A comparison is taken apart by the cases of its term only if they are no more than this.
const MOST_CASES: u32 = 256;

impl Terms {
    pub fn less(&mut self, a: TermId, b: TermId) -> TermId {
        let difference = self.minus(a, b);
        self.negative(difference)
    }

    pub fn at_most(&mut self, a: TermId, b: TermId) -> TermId {
        let greater = self.less(b, a);
        self.not(greater)
    }

    pub fn between(&mut self, lo: TermId, value: TermId, hi: TermId) -> TermId {
        let sides = [self.at_most(lo, value), self.at_most(value, hi)];
        self.all(sides)
    }

    pub fn equal(&mut self, a: TermId, b: TermId) -> TermId {
        self.between(b, a, b)
    }

    /// The only atom of a term that reads any variable, with its weight.
    pub fn lone_atom(&self, id: TermId) -> Option<(TermId, RBig)> {
        let mut varying = self.linear(id).parts.into_iter().filter(|part| self.facts(part.0).reads != 0);
        varying.next().filter(|_| varying.next().is_none())
    }

    /// The formula t < 0. If t is a lone `Max` or `If`, each side is compared, so that a clamp keeps its bound exactly.
    pub fn negative(&mut self, id: TermId) -> TermId {
        if let Some(number) = self.rational(id) {
            return if *number < RBig::ZERO { Self::TRUE } else { Self::FALSE };
        }
        if let Some(known) = self.comparisons.get(&id) {
            return *known;
        }
        let lone = self.lone_atom(id).filter(|lone| self.facts(lone.0).cases <= MOST_CASES);
        let formula = match lone.map(|(atom, weight)| (self.term(atom).clone(), atom, weight)) {
            Some((term @ (Term::Max { a, b, .. } | Term::If(_, a, b)), atom, weight)) => {
                let sides = [a, b].map(|side| {
                    let with_side = self.sum(RBig::ZERO, [(id, RBig::ONE), (atom, -&weight), (side, weight.clone())]);
                    self.negative(with_side)
                });
                match term {
                    Term::If(condition, ..) => self.choose(condition, sides[0], sides[1]),
                    _ if weight > RBig::ZERO => self.all(sides),
                    _ => self.any(sides),
                }
            }
            _ => {
                let unit = self.unit(id);
                self.intern(Term::Negative(unit))
            }
        };
        self.comparisons.insert(id, formula);
        formula
    }

    pub fn not(&mut self, id: TermId) -> TermId {
        if let Term::Not(inner) = self.term(id) { *inner } else { self.intern(Term::Not(id)) }
    }

    /// The formulas that must all hold for this one to.
    pub fn conjuncts(&self, id: TermId) -> Vec<TermId> {
        if let Term::All(all) = self.term(id) { all.clone() } else { vec![id] }
    }

    /// The conjunction, in the order given.
    pub fn all(&mut self, formulas: impl IntoIterator<Item = TermId>) -> TermId {
        let all: IndexSet<TermId, FxBuildHasher> = formulas.into_iter().flat_map(|id| self.conjuncts(id)).collect();
        let is_denied = |id: &TermId| matches!(self.term(*id), Term::Not(inner) if all.contains(inner));
        match all.len() {
            _ if all.contains(&Self::FALSE) || all.iter().any(is_denied) => Self::FALSE,
            1 => all[0],
            _ => self.intern(Term::All(all.into_iter().collect())),
        }
    }

    pub fn any(&mut self, formulas: impl IntoIterator<Item = TermId>) -> TermId {
        let opposites: Vec<TermId> = formulas.into_iter().map(|id| self.not(id)).collect();
        let none = self.all(opposites);
        self.not(none)
    }

    /// The formulas of which one must hold for this one to.
    pub fn disjuncts(&mut self, id: TermId) -> Vec<TermId> {
        let opposite = self.not(id);
        self.conjuncts(opposite).into_iter().map(|each| self.not(each)).collect()
    }
}
