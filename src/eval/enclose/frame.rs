//! Evaluates expressions over the set of points that have taken one path through a tick.

use smallvec::SmallVec;

use super::affine::{Enclosure, Forms};
use crate::eval::{DrawCounts, Draws};
use crate::expr::{Binary, ExprId, Graph, Interval, Node, Slot, Unary};

/// A step function with more cases than this over the set is enclosed as a whole, not forked.
const MOST_CASES: f64 = 3.0;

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
            return Ok(*self.known[id.index()].insert(Enclosure::of_constant(id, bounds)));
        }
        let value = self.compute(frame, id)?;
        self.known[id.index()] = Some(value);
        self.filled.push(id);
        Ok(value)
    }

    fn compute(&mut self, frame: &mut Frame, id: ExprId) -> Result<Enclosure, Halt> {
        let undefined = Halt::Undefined(id);
        let value = match self.graph.node(id) {
            Node::Read(slot) if frame.unsettled.iter().any(|each| each.0 == slot) => return Err(Halt::Fork(id)),
            Node::Read(slot) => Some(frame.slots[slot.index()]),
            Node::Select { condition, yes, no } => {
                let taken = if self.holds(frame, condition)? { yes } else { no };
                return self.number(frame, taken);
            }
            Node::Unary(op @ (Unary::Sin | Unary::Cos), a) => {
                let a = self.number(frame, a)?;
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
                let a = self.number(frame, a)?;
                frame.forms.unary(op, &a, a.range.unary(op).ok_or(undefined)?)
            }
            Node::Binary(op, a, b) => {
                let (a, b) = (self.number(frame, a)?, self.number(frame, b)?);
                frame.forms.binary(op, &a, &b, a.range.binary(op, b.range).ok_or(undefined)?)
            }
            Node::Wrap { lo, hi, .. } => {
                Some(Enclosure::of(self.number(frame, lo)?.range.hull(self.number(frame, hi)?.range)))
            }
            Node::Dense { matrix, row, vector } => {
                let (matrix, vector) = (self.graph.matrix(matrix), self.items(frame, vector)?);
                let range = matrix.range(row, vector.iter().map(|item| item.range)).ok_or(undefined)?;
                frame.forms.dense(matrix, row, vector, range)
            }
            Node::Lookup { table, arguments } => {
                let (table, arguments) = (self.graph.table(table), self.items(frame, arguments)?);
                frame.forms.look_up(table, arguments)
            }
            _ => return Err(undefined),
        };
        value.ok_or(Halt::Empty)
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
            (Node::Unary(Unary::Sign, a), _) => self.number(frame, a)?.range.unary(Unary::Sign),
            (_, Some((a, start, length))) => {
                (self.number(frame, a)?.range - start).divide(length).and_then(|periods| periods.unary(Unary::Floor))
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
        frame.forms.binary(Binary::Sub, &a, &b, range).ok_or(Halt::Empty)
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
                match compare(sides[0].range, sides[1].range) {
                    Some(truth) => Ok(truth),
                    None => compare(self.difference(frame, id, sides)?.range, Interval::ZERO).ok_or(Halt::Fork(id)),
                }
            }
            _ => Err(Halt::Undefined(id)),
        }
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
