//! Closes situations in which an inequality is met with nothing to spare, as by a robot at rest.
//!
//! No enclosure in floats can do that. So the cases that the box decides are settled, inequalities are added
//! in exact arithmetic, and variables are moved to the faces where the sum is least.

use dashu_ratio::RBig;

use crate::expr::Interval;
use crate::kernel::invariant::{Enclosures, Face, Inference, Refuter, Situation, Term, bit, exactly};

/// A situation with the inferences that have led to it.
#[derive(Clone)]
struct InferenceChain {
    situation: Situation,
    inferences: Vec<Inference>,
}

impl InferenceChain {
    fn then(&self, refuter: &mut Refuter, inference: Inference) -> Option<Self> {
        let situation = refuter.infer(&self.situation, &inference)?.pop()?;
        let mut inferences = self.inferences.clone();
        inferences.extend((situation.formula != self.situation.formula).then_some(inference));
        Some(Self { situation, inferences })
    }

    /// The same for an inference that adds an inequality, with the place of that. It is the last one.
    fn deriving(&self, refuter: &mut Refuter, inference: Inference) -> Option<(Self, usize)> {
        let chain = self.then(refuter, inference).filter(|chain| chain.situation.formula != self.situation.formula)?;
        let last = refuter.outline(chain.situation.formula).inequalities.len().saturating_sub(1);
        Some((chain, last))
    }

    /// Moves one variable after another to a face that the box touches, until the inequality is plainly false.
    fn closed(mut self, refuter: &mut Refuter, mut index: usize, work: &mut u64) -> Option<Vec<Inference>> {
        const MOST_FACES: usize = 6;
        for _ in 0..=MOST_FACES {
            let outline = refuter.outline(self.situation.formula);
            *work += 2 + outline.terms.len() as u64 / 16;
            let Some(enclosures) = refuter.enclose(&self.situation) else {
                self.inferences.push(Inference::Close(Vec::new()));
                return Some(self.inferences);
            };
            let reads = refuter.terms.facts(outline.inequalities.get(index)?.term).reads;
            let mut touched = outline
                .faces
                .iter()
                .enumerate()
                .filter(|(_, face)| reads & bit(face.variable) != 0 && touches(&enclosures, face));
            (self, index) = touched.find_map(|(face, _)| self.deriving(refuter, Inference::Face(index, face)))?;
        }
        None
    }
}

fn weight(index: usize, number: &RBig) -> Option<(usize, u64, u64)> {
    Some((index, number.numerator().try_into().ok()?, number.denominator().try_into().ok()?))
}

/// The inferences that close a situation, if they are found. `weights` are those of the best sum in floats.
pub fn close(
    refuter: &mut Refuter,
    situation: &Situation,
    weights: &[(usize, f64)],
    work: &mut u64,
) -> Option<Vec<Inference>> {
    let start = InferenceChain { situation: situation.clone(), inferences: Vec::new() };
    if let [(first, unit), _, ..] = *weights {
        let simplest = |&(index, each): &(usize, f64)| {
            let [lo, hi] = [1.0 - 1e-10, 1.0 + 1e-10].map(|factor| exactly(each / unit * factor));
            weight(index, &if index == first { RBig::ONE } else { RBig::simplest_in(lo?, hi?) })
        };
        let simple: Option<Vec<_>> = weights.iter().map(simplest).collect();
        let simple = simple.filter(|all| all.iter().all(|each| each.2 < 1 << 14 && each.1 < 1 << 20));
        let sum = simple.and_then(|weights| start.deriving(refuter, Inference::Add(weights)));
        if let Some(found) = sum.and_then(|(chain, last)| chain.closed(refuter, last, work)) {
            return Some(found);
        }
    }
    let settled = start.then(refuter, Inference::Settle)?;
    // The first two say that a part of the invariant fails, and that it has lost room.
    let expanded = |refuter: &mut Refuter, chain: &InferenceChain, goal| {
        chain.then(refuter, Inference::Expand(goal)).unwrap_or_else(|| chain.clone())
    };
    let at_faces = |refuter: &mut Refuter, chain: &InferenceChain, work: &mut u64| {
        [1, 0].into_iter().find_map(|goal| expanded(refuter, chain, goal).closed(refuter, goal, work))
    };
    at_faces(refuter, &settled, work)
        .or_else(|| {
            let chain = expanded(refuter, &settled, 0);
            cancelled(refuter, &chain, work)
        })
        .or_else(|| {
            let chain = anchored(refuter, &settled)?;
            at_faces(refuter, &chain, work)
        })
}

/// Moves to 0 the faces that the box touches, of the variables that the second inequality reads.
fn anchored(refuter: &mut Refuter, settled: &InferenceChain) -> Option<InferenceChain> {
    let (mut chain, mut moved) = (settled.clone(), 0);
    while let Some(enclosures) = refuter.enclose(&chain.situation) {
        let outline = refuter.outline(chain.situation.formula);
        let reads =
            refuter.terms.facts(outline.inequalities.get(1).or(outline.inequalities.first())?.term).reads & !moved;
        let is_due =
            |face: &Face| touches(&enclosures, face) && reads & bit(face.variable) != 0 && face.range != Interval::ZERO;
        let Some(face) = outline.faces.iter().position(is_due) else { break };
        moved |= bit(outline.faces[face].variable);
        chain = chain.then(refuter, Inference::Anchor(face))?;
    }
    (moved != 0).then_some(chain)
}

pub fn touches(enclosures: &Enclosures, face: &Face) -> bool {
    let range = enclosures.bounds[face.variable];
    face.range.contains(if face.is_upper { range.hi } else { range.lo })
}

/// Adds to the first inequality a multiple of another that cancels one of its atoms.
fn cancelled(refuter: &mut Refuter, chain: &InferenceChain, work: &mut u64) -> Option<Vec<Inference>> {
    const MOST_SUMS: usize = 6;
    let outline = refuter.outline(chain.situation.formula);
    let (goal, mut sums) = (outline.inequalities.first()?, Vec::new());
    let own = refuter.terms.linear(goal.term).parts;
    for (index, other) in outline.inequalities.iter().enumerate().skip(1) {
        let parts = refuter.terms.linear(other.term).parts;
        // A face does as much for a single variable.
        if matches!(parts[..], [(atom, _)] if matches!(refuter.terms.term(atom), Term::Variable(_))) {
            continue;
        }
        for (atom, theirs) in &parts {
            let Some((_, ours)) = own.iter().find(|part| part.0 == *atom) else { continue };
            let ratio = if goal.is_strict == other.is_strict { -ours / theirs } else { ours / theirs };
            sums.extend(weight(index, &ratio).filter(|new| !sums.contains(new)));
        }
    }
    sums.into_iter().take(MOST_SUMS).find_map(|other| {
        let (sum, last) = chain.deriving(refuter, Inference::Add(vec![(0, 1, 1), other]))?;
        sum.then(refuter, Inference::Expand(last)).unwrap_or(sum).closed(refuter, last, work)
    })
}
