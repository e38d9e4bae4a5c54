//! Splits a path at a fork, and narrows each side to the points that take it.

use super::affine::Enclosure;
use super::frame::{Decision, Evaluator, Frame, Halt};
use crate::expr::{Binary, ExprId, Interval, Node, Unary};

const NOT_POSITIVE: Interval = Interval::new(f64::NEG_INFINITY, 0.0);
const NOT_NEGATIVE: Interval = Interval::new(0.0, f64::INFINITY);
const ANY: Interval = Interval::new(f64::NEG_INFINITY, f64::INFINITY);
/// Narrowing is optional, so it stops after this many nodes of an expression.
const MOST_NARROWED: usize = 64;

impl Evaluator<'_> {
    /// The frames that together hold every point of `frame`, and in which `node` no longer forks.
    pub(super) fn fork(&mut self, frame: &mut Frame, node: ExprId, sides: &mut Vec<Frame>) -> Result<(), Halt> {
        // Each case says that `a − b` lies in an interval.
        let (operands, cases): ([ExprId; 2], Vec<(f64, Interval)>) = match self.graph.node(node) {
            Node::Read(slot) => {
                let at = frame.unsettled.iter().position(|each| each.0 == slot).ok_or(Halt::Undefined(node))?;
                for value in frame.unsettled.swap_remove(at).1 {
                    frame.slots[slot.index()] = self.number(frame, value)?;
                    sides.push(frame.clone());
                }
                return Ok(());
            }
            Node::Less(a, b) => ([a, b], vec![(1.0, NOT_POSITIVE), (0.0, NOT_NEGATIVE)]),
            Node::Equal(a, b) => ([a, b], vec![(1.0, Interval::ZERO), (0.0, ANY)]),
            Node::Binary(Binary::Atan2, y, _) => {
                ([y, crate::expr::Graph::ZERO], vec![(-1.0, NOT_POSITIVE), (1.0, NOT_NEGATIVE)])
            }
            Node::Unary(Unary::Sign, a) => {
                let signs = self.cases(frame, node)?.ok_or(Halt::Undefined(node))?;
                let all = [(-1.0, NOT_POSITIVE), (0.0, Interval::ZERO), (1.0, NOT_NEGATIVE)];
                ([a, crate::expr::Graph::ZERO], all.into_iter().filter(|case| signs.contains(case.0)).collect())
            }
            _ => {
                let ((a, start, length), cases) =
                    self.periods(frame, node)?.zip(self.cases(frame, node)?).ok_or(Halt::Undefined(node))?;
                let period = |case: i64| (case as f64, start + length * Interval::new(case as f64, case as f64 + 1.0));
                ([a, crate::expr::Graph::ZERO], (cases.lo as i64..=cases.hi as i64).map(period).collect())
            }
        };
        let values = [self.number(frame, operands[0])?, self.number(frame, operands[1])?];
        let difference = self.difference(frame, node, values)?;
        for (case, allowed) in cases {
            let Some(allowed_here) = difference.range.meet(allowed) else { continue };
            let mut bounds = Vec::new();
            let wanted = [values[1].range + allowed_here, values[0].range - allowed_here];
            let mut fuel = MOST_NARROWED;
            let feasible = operands
                .into_iter()
                .zip(wanted)
                .all(|(operand, wanted)| self.trace_back(frame, operand, wanted, &mut bounds, &mut fuel).is_some());
            if let Some(mut side) = feasible.then(|| narrowed(frame, &difference, allowed, &bounds)).flatten() {
                side.decisions.push(Decision { node, case });
                sides.push(side);
            }
        }
        Ok(())
    }

    /// Adds to `bounds` what the slots must be for `id` to lie in `wanted`. `None` if it cannot.
    fn trace_back(
        &mut self,
        frame: &mut Frame,
        id: ExprId,
        wanted: Interval,
        bounds: &mut Vec<(usize, Interval)>,
        fuel: &mut usize,
    ) -> Option<()> {
        let node = self.graph.node(id);
        let mut range = |id| self.number(frame, id).map_or(ANY, |value| value.range);
        let own = range(id);
        if *fuel == 0 || !(own.is_finite() && wanted.is_finite()) {
            return Some(());
        }
        *fuel -= 1;
        let wanted = own.meet(wanted)?;
        // The values of either sign whose size is in `size`.
        let signed = |x: Interval, size: Interval| {
            [size, -size].into_iter().filter_map(|side| x.meet(side)).reduce(Interval::hull)
        };
        let leg = |other: Interval| {
            (wanted.unary(Unary::Power(2))? - other.unary(Unary::Power(2))?).meet(NOT_NEGATIVE)?.unary(Unary::Sqrt)
        };
        let implied: [Option<(ExprId, Interval)>; 2] = match node {
            _ if wanted == own => return Some(()),
            Node::Read(slot) => {
                bounds.push((slot.index(), wanted));
                return Some(());
            }
            Node::Unary(op, a) => {
                let operand = match op {
                    Unary::Neg => Some(-wanted),
                    Unary::Abs => signed(range(a), wanted),
                    Unary::Power(2) => wanted.unary(Unary::Sqrt).and_then(|size| signed(range(a), size)),
                    Unary::Sqrt => wanted.unary(Unary::Power(2)),
                    _ => None,
                };
                [operand.map(|operand| (a, operand)), None]
            }
            Node::Binary(op, a, b) => {
                let (x, y) = (range(a), range(b));
                let (left, right) = match op {
                    Binary::Add => (Some(wanted - y), Some(wanted - x)),
                    Binary::Sub => (Some(wanted + y), Some(x - wanted)),
                    Binary::Mul => (wanted.divide(y), wanted.divide(x)),
                    Binary::Div => (Some(wanted * y), x.divide(wanted)),
                    Binary::Min => [x, y].map(|side| side.meet(Interval::new(wanted.lo, f64::INFINITY))).into(),
                    Binary::Max => [x, y].map(|side| side.meet(Interval::new(f64::NEG_INFINITY, wanted.hi))).into(),
                    Binary::Hypot => (leg(y).and_then(|size| signed(x, size)), leg(x).and_then(|size| signed(y, size))),
                    Binary::Mod | Binary::Pow | Binary::Atan2 => (None, None),
                };
                [left.map(|left| (a, left)), right.map(|right| (b, right))]
            }
            _ => return Some(()),
        };
        implied
            .into_iter()
            .flatten()
            .try_for_each(|(operand, wanted)| self.trace_back(frame, operand, wanted, bounds, fuel))
    }
}

/// The part of `frame` in which `difference` is `allowed` and some slots have these bounds, if there is any.
fn narrowed(frame: &Frame, difference: &Enclosure, allowed: Interval, bounds: &[(usize, Interval)]) -> Option<Frame> {
    // Tied symbols cannot be rescaled, so their forms take a constraint instead.
    let parts = if frame.forms.is_tied() { Vec::new() } else { frame.forms.symbols_allowing(difference, allowed)? };
    let mut side = frame.clone();
    for (slot, bounds) in bounds {
        side.slots[*slot] = side.slots[*slot].within(*bounds)?;
    }
    if frame.forms.is_tied() {
        side.forms.constrain(difference, allowed)?;
    } else if parts.iter().any(|part| part.width() < 2.0) {
        for value in &mut side.slots {
            *value = side.forms.rescale(value, &parts)?;
        }
    }
    Some(side)
}
