//! Evaluates expressions over the set of points that have taken one path through a tick.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::affine::{Enclosure, Forms};
use crate::eval::{DrawCounts, Draws};
use crate::expr::{Binary, ExprId, Fraction, Graph, Interval, Node, Slot, Unary};

/// A step function with more cases than this over the set is enclosed as a whole, not forked.
const MOST_CASES: f64 = 3.0;

/// The edition of the enclosures. A stored proof rests on their exact bits, so an edition never changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EnclosureRule {
    First,
    /// Also knows that `a * a` is a square, that `a < b` rules out `a == b`, and the exact value of a small
    /// fraction. It forks at the cut of `atan2`.
    Second,
}

/// Which way a comparison or a step function went, for every point on a path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    pub node: ExprId,
    pub(super) case: f64,
}

/// The slots and choices of one path.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    pub forms: Forms,
    pub slots: Vec<Enclosure>,
    /// Decisions stand until a slot that they read is written.
    pub decisions: SmallVec<[Decision; 4]>,
    /// Slots that may hold any of some constants. Reading one forks.
    pub unsettled: Vec<(Slot, Vec<ExprId>)>,
    /// The options of the draws, if one run is followed. Otherwise a draw forks.
    pub draws: Option<(Draws, DrawCounts)>,
    /// A fingerprint of the assignments on the path.
    pub route: u64,
    pub(super) choices: Vec<Option<u32>>,
    /// The block and the step to run next.
    pub(super) position: (usize, usize),
}

/// Why an expression has no one enclosure on this path.
#[derive(Clone, Copy, Debug)]
pub(super) enum Halt {
    /// No point takes the path.
    Empty,
    /// This operation may be undefined, or beyond the floats.
    Undefined(ExprId),
    /// The points differ on this comparison, step function or unsettled slot.
    Fork(ExprId),
}

/// Evaluates in one frame at a time, and remembers results until told of a write.
pub(super) struct Evaluator<'a> {
    pub graph: &'a Graph,
    pub rule: EnclosureRule,
    /// How many numbers have been computed.
    pub operations: u64,
    /// About how many products the rows of matrices among those have taken.
    pub products: u64,
    known: Vec<Option<Enclosure>>,
    verdicts: Vec<Option<Result<bool, Halt>>>,
    filled: Vec<ExprId>,
    /// The last angle's range, and the sine and cosine over it and at its middle.
    angle: (Interval, [(Interval, Interval); 2]),
    /// The list that was evaluated last, and its items. The rows of a layer share it.
    list: Option<(ExprId, Vec<Enclosure>)>,
}

impl<'a> Evaluator<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            graph,
            rule: EnclosureRule::Second,
            operations: 0,
            products: 0,
            known: vec![None; graph.len()],
            verdicts: vec![None; graph.len()],
            filled: Vec::new(),
            angle: (Interval::ZERO, [Interval::ZERO.sin_cos(); 2]),
            list: None,
        }
    }

    /// Forgets each result that reads any of these bits.
    pub fn forget(&mut self, bits: u64) {
        self.list = None;
        self.filled.retain(|id| {
            let stands = bits != u64::MAX && self.graph.reads(*id) & bits == 0;
            if !stands {
                (self.known[id.index()], self.verdicts[id.index()]) = (None, None);
            }
            stands
        });
    }

    #[inline]
    pub fn number(&mut self, frame: &mut Frame, id: ExprId) -> Result<Enclosure, Halt> {
        if let Some(known) = self.known[id.index()] {
            return Ok(known);
        }
        if let Some(bounds) = self.graph.constant(id).and_then(|constant| constant.bounds) {
            let mut value = Enclosure::of_constant(id, bounds);
            value.fraction =
                self.graph.fraction(id).filter(|_| self.rule != EnclosureRule::First && !bounds.is_point());
            return Ok(*self.known[id.index()].insert(value));
        }
        let value = self.compute(frame, id)?;
        let value = frame.forms.with_error_symbol(value);
        self.operations += 1;
        self.known[id.index()] = Some(value);
        self.filled.push(id);
        Ok(value)
    }

    /// A number whose range decides how well the next operation is enclosed.
    #[inline]
    fn tight(&mut self, frame: &mut Frame, id: ExprId) -> Result<Enclosure, Halt> {
        let value = self.number(frame, id)?;
        if !frame.forms.is_tied() {
            return Ok(value);
        }
        Ok(*self.known[id.index()].insert(frame.forms.tightened(value).ok_or(Halt::Empty)?))
    }

    fn compute(&mut self, frame: &mut Frame, id: ExprId) -> Result<Enclosure, Halt> {
        let (undefined, is_first) = (Halt::Undefined(id), self.rule == EnclosureRule::First);
        let value = match self.graph.node(id) {
            Node::Read(slot) if frame.unsettled.iter().any(|each| each.0 == slot) => return Err(Halt::Fork(id)),
            Node::Read(slot) if !is_first && let Some(constant) = frame.slots[slot.index()].constant => {
                return self.number(frame, constant);
            }
            Node::Read(slot) => Some(frame.slots[slot.index()]),
            Node::Select { condition, yes, no } => {
                let taken = if self.holds(frame, condition)? { yes } else { no };
                return self.number(frame, taken);
            }
            Node::Unary(op @ (Unary::Sin | Unary::Cos), a) => {
                let a = self.tight(frame, a)?;
                if self.angle.0 != a.range {
                    self.angle = (a.range, [a.range.sin_cos(), Interval::point(a.range.middle()).sin_cos()]);
                }
                let [(sin, cos), (sin_middle, cos_middle)] = self.angle.1;
                let (range, value, slope) =
                    if op == Unary::Sin { (sin, sin_middle, cos_middle) } else { (cos, cos_middle, -sin_middle) };
                frame.forms.expanded(&a, [value, slope, -range], range)
            }
            Node::Unary(Unary::Sign | Unary::Floor, _) | Node::Wrap { .. } | Node::Binary(Binary::Mod, ..)
                if let Some(case) = self.case(frame, id)? =>
            {
                return self.in_case(frame, id, case);
            }
            Node::Unary(op, a) => {
                let a = if op == Unary::Neg { self.number(frame, a)? } else { self.tight(frame, a)? };
                match a.fraction.and_then(|a| a.unary(op)) {
                    Some(exact) => Some(Enclosure::of_fraction(exact)),
                    None => frame.forms.unary(op, &a, a.range.unary(op).ok_or(undefined)?),
                }
            }
            Node::Binary(Binary::Mul, a, b) if a == b && !is_first => {
                let a = self.tight(frame, a)?;
                frame.forms.unary(Unary::Power(2), &a, a.range.unary(Unary::Power(2)).ok_or(undefined)?)
            }
            Node::Binary(Binary::Atan2, y, x) if !is_first && let Some(angle) = self.beside_cut(frame, id, y, x)? => {
                Some(angle)
            }
            Node::Binary(op, left, right) => {
                let (mut a, mut b) = (self.number(frame, left)?, self.number(frame, right)?);
                let is_linear = match op {
                    // `min` and `max` tighten the difference instead.
                    Binary::Add | Binary::Sub | Binary::Min | Binary::Max => true,
                    Binary::Mul => !a.has_form() || !b.has_form(),
                    Binary::Div => !b.has_form(),
                    _ => false,
                };
                if !is_linear && frame.forms.is_tied() {
                    (a, b) = (self.tight(frame, left)?, self.tight(frame, right)?);
                }
                match fractions(&a, &b).and_then(|(a, b)| a.binary(op, b)) {
                    Some(exact) => Some(Enclosure::of_fraction(exact)),
                    None => frame.forms.binary(op, &a, &b, a.range.binary(op, b.range).ok_or(undefined)?),
                }
            }
            Node::Wrap { lo, hi, .. } => {
                Some(Enclosure::of(self.number(frame, lo)?.range.hull(self.number(frame, hi)?.range)))
            }
            Node::Dense { matrix, row, vector } => {
                /// Each weight also multiplies a range and an error, which costs as much as so many symbols.
                const FOR_THE_RANGE: usize = 64;
                let matrix = self.graph.matrix(matrix);
                self.products += (matrix.row(row).len() * (frame.forms.symbols + FOR_THE_RANGE)) as u64;
                let vector = self.items(frame, vector)?;
                let range = matrix.range(row, vector.iter().map(|item| item.range)).ok_or(undefined)?;
                frame.forms.dense(matrix, row, vector, range)
            }
            Node::Lookup { table, arguments } => {
                self.graph.items(arguments).into_iter().try_for_each(|item| self.tight(frame, item).map(drop))?;
                let (table, arguments) = (self.graph.table(table), self.items(frame, arguments)?);
                frame.forms.look_up(table, arguments)
            }
            _ => return Err(undefined),
        };
        value.ok_or(Halt::Empty)
    }

    /// `atan2(y, x)` where the set lies across the negative x-axis. It forks on the sign of y.
    fn beside_cut(&mut self, frame: &mut Frame, id: ExprId, y: ExprId, x: ExprId) -> Result<Option<Enclosure>, Halt> {
        let (y, x) = (self.tight(frame, y)?, self.tight(frame, x)?);
        if !(y.range.contains(0.0) && x.range.hi < 0.0) {
            return Ok(None);
        }
        let sign = frame.decisions.iter().find(|decision| decision.node == id).ok_or(Halt::Fork(id))?.case;
        // atan2(y, x) is atan2(−y, −x) ± π, which is smooth here.
        let half_turn = Enclosure::of(Interval::point(sign) * Interval::PI);
        let [y, x] = [y, x].map(|part| frame.forms.unary(Unary::Neg, &part, -part.range).ok_or(Halt::Empty));
        let (y, x) = (y?, x?);
        let range = y.range.binary(Binary::Atan2, x.range).ok_or(Halt::Undefined(id))?;
        let turned = frame.forms.binary(Binary::Atan2, &y, &x, range).ok_or(Halt::Empty)?;
        let angle = frame.forms.binary(Binary::Add, &turned, &half_turn, turned.range + half_turn.range);
        angle.and_then(|angle| angle.within(Interval::PI.hull(-Interval::PI))).map(Some).ok_or(Halt::Empty)
    }

    fn items(&mut self, frame: &mut Frame, list: ExprId) -> Result<&[Enclosure], Halt> {
        let items = match self.list.take() {
            Some((known, items)) if known == list => items,
            _ => self.graph.items(list).into_iter().map(|item| self.number(frame, item)).collect::<Result<_, _>>()?,
        };
        Ok(&self.list.insert((list, items)).1)
    }

    /// A step function as its operand, and the start and length of its period. Case k is the k-th period.
    pub fn periods(&mut self, frame: &mut Frame, id: ExprId) -> Result<Option<(ExprId, Interval, Interval)>, Halt> {
        Ok(match self.graph.node(id) {
            Node::Unary(Unary::Floor, a) => Some((a, Interval::ZERO, Interval::ONE)),
            Node::Binary(Binary::Mod, a, b) if self.graph.constant(b).is_some() => {
                Some((a, Interval::ZERO, self.number(frame, b)?.range))
            }
            Node::Wrap { value, lo, hi } => {
                let lo = self.number(frame, lo)?.range;
                Some((value, lo, self.number(frame, hi)?.range.binary(Binary::Sub, lo).ok_or(Halt::Undefined(id))?))
            }
            _ => None,
        })
    }

    /// The whole numbers that may be the case of a step function, unless it cannot be forked.
    pub fn cases(&mut self, frame: &mut Frame, id: ExprId) -> Result<Option<Interval>, Halt> {
        let cases = match (self.graph.node(id), self.periods(frame, id)?) {
            (Node::Unary(Unary::Sign, a), _) => self.tight(frame, a)?.range.unary(Unary::Sign),
            (_, Some((a, start, length))) => {
                (self.tight(frame, a)?.range - start).divide(length).and_then(|periods| periods.unary(Unary::Floor))
            }
            _ => return Ok(None),
        };
        Ok(Some(cases.ok_or(Halt::Undefined(id))?)
            .filter(|cases| cases.width() < MOST_CASES && cases.magnitude() < 1e15))
    }

    fn case(&mut self, frame: &mut Frame, id: ExprId) -> Result<Option<f64>, Halt> {
        if let Some(decision) = frame.decisions.iter().find(|decision| decision.node == id) {
            return Ok(Some(decision.case));
        }
        match self.cases(frame, id)? {
            Some(cases) if !cases.is_point() => Err(Halt::Fork(id)),
            cases => Ok(cases.map(|case| case.lo)),
        }
    }

    fn in_case(&mut self, frame: &mut Frame, id: ExprId, case: f64) -> Result<Enclosure, Halt> {
        let periodic = self.periods(frame, id)?.filter(|_| !matches!(self.graph.node(id), Node::Unary(..)));
        let Some((a, start, length)) = periodic else { return Ok(Enclosure::of(Interval::point(case))) };
        let (a, shift) = (self.number(frame, a)?, Enclosure::of(length * Interval::point(case)));
        let range = a.range.binary(Binary::Sub, shift.range).ok_or(Halt::Undefined(id))?;
        let shifted = if case == 0.0 { Some(a) } else { frame.forms.binary(Binary::Sub, &a, &shift, range) };
        shifted.and_then(|value| value.within(start.hull(start + length))).ok_or(Halt::Empty)
    }

    /// `a − b`, for comparing them.
    pub fn difference(&mut self, frame: &mut Frame, id: ExprId, [a, b]: [Enclosure; 2]) -> Result<Enclosure, Halt> {
        let range = a.range.binary(Binary::Sub, b.range).ok_or(Halt::Undefined(id))?;
        let difference = frame.forms.binary(Binary::Sub, &a, &b, range);
        difference.and_then(|difference| frame.forms.tightened(difference)).ok_or(Halt::Empty)
    }

    /// Whether a predicate holds, if all points agree. It forks only on a comparison that matters.
    pub fn holds(&mut self, frame: &mut Frame, id: ExprId) -> Result<bool, Halt> {
        let node = self.graph.node(id);
        match node {
            Node::Bool(truth) => Ok(truth),
            Node::Chosen(choice, value) => Ok(frame.choices[choice.index()] == Some(value)),
            Node::Not(a) => self.holds(frame, a).map(|truth| !truth),
            // A number that can be enclosed is a finite real.
            Node::IsNan(a) => self.number(frame, a).map(|_| false),
            Node::IsFinite(a) => self.number(frame, a).map(|_| true),
            Node::And(a, b) | Node::Or(a, b) => {
                let decisive = matches!(node, Node::Or(..));
                match self.remembered(frame, a) {
                    Ok(truth) if truth != decisive => self.remembered(frame, b),
                    Err(Halt::Fork(_))
                        if self.is_defined(frame, a)
                            && matches!(self.remembered(frame, b), Ok(truth) if truth == decisive) =>
                    {
                        Ok(decisive)
                    }
                    first => first,
                }
            }
            Node::Less(a, b) | Node::Equal(a, b) => {
                if let Some(decision) = frame.decisions.iter().find(|decision| decision.node == id) {
                    return Ok(decision.case != 0.0);
                }
                let is_less = matches!(node, Node::Less(..));
                let compare = if is_less { Interval::less } else { Interval::equal };
                let sides = [self.number(frame, a)?, self.number(frame, b)?];
                if a == b || (sides[0].constant.is_some() && sides[0].constant == sides[1].constant) {
                    return Ok(!is_less);
                }
                if let Some((a, b)) = fractions(&sides[0], &sides[1]) {
                    return Ok(if is_less { a < b } else { a == b });
                }
                match compare(sides[0].range, sides[1].range).or_else(|| self.implied(frame, node, [a, b])) {
                    Some(truth) => Ok(truth),
                    None => compare(self.difference(frame, id, sides)?.range, Interval::ZERO).ok_or(Halt::Fork(id)),
                }
            }
            _ => Err(Halt::Undefined(id)),
        }
    }

    /// The truth of a comparison of a with b, if the path's other decisions on the same two settle it.
    fn implied(&self, frame: &Frame, comparison: Node, [a, b]: [ExprId; 2]) -> Option<bool> {
        // Exactly one of a < b, a == b and a > b holds.
        let which = |node| match node {
            Node::Less(..) => [Node::Less(a, b), Node::Less(b, a)].iter().position(|each| *each == node),
            _ => [Node::Equal(a, b), Node::Equal(b, a)].contains(&node).then_some(2),
        };
        let (asked, mut possible) = (which(comparison).filter(|_| self.rule != EnclosureRule::First)?, [true; 3]);
        for decision in &frame.decisions {
            if let Some(decided) = which(self.graph.node(decision.node)) {
                (0..3)
                    .filter(|each| (*each == decided) != (decision.case != 0.0))
                    .for_each(|each| possible[each] = false);
            }
        }
        (!possible[asked] || possible.iter().filter(|each| **each).count() == 1).then_some(possible[asked])
    }

    /// Whether every operation in a predicate is defined, whichever way its comparisons go.
    /// Only then may a fork on it be skipped.
    fn is_defined(&mut self, frame: &mut Frame, id: ExprId) -> bool {
        const MOST_PARTS: usize = 64;
        let mut waiting: SmallVec<[ExprId; 8]> = smallvec::smallvec![id];
        for _ in 0..MOST_PARTS {
            match waiting.pop() {
                None => return true,
                Some(part) if self.graph.is_predicate(part) => waiting.extend(self.graph.node(part).operands()),
                Some(part) if self.number(frame, part).is_err() => return false,
                Some(_) => {}
            }
        }
        false
    }

    /// [`holds`](Self::holds), computed once for a predicate that many others share.
    fn remembered(&mut self, frame: &mut Frame, id: ExprId) -> Result<bool, Halt> {
        if let Some(known) = self.verdicts[id.index()] {
            return known;
        }
        let verdict = self.holds(frame, id);
        self.verdicts[id.index()] = Some(verdict);
        self.filled.push(id);
        verdict
    }
}

/// The exact values of two numbers, where floats would not be exact and small fractions are.
#[inline]
fn fractions(a: &Enclosure, b: &Enclosure) -> Option<(Fraction, Fraction)> {
    a.fraction.or(b.fraction)?;
    let exact = |value: &Enclosure| {
        value.fraction.or_else(|| value.range.is_point().then(|| Fraction::of_float(value.range.lo))?)
    };
    exact(a).zip(exact(b))
}
