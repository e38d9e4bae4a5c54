//! Each real point of a set ends on some path, inside both the intervals and the affine forms of that path.

use fastrand::Rng;
use rustc_hash::FxHashMap;

use super::oracle::{Oracle, Precise, add, divide, lies_in, multiply, real, subtract};
use super::{BINARY, UNARY};
use crate::eval::enclose::{Enclosure, Frame, Paths};
use crate::eval::{Block, Exit, Step};
use crate::expr::{Binary, ExprId, Graph, Interval, Node, Slot, SlotKind, Unary};

const SYMBOLS: usize = 2;
const DECIMALS: [&str; 8] = ["0.1", "0.3", "0.5", "1", "2", "2.7", "1e-9", "3"];

/// Expressions of two numbers that have affine forms, and of a disturbance that has none.
struct Bench {
    graph: Graph,
    oracle: Oracle,
    rng: Rng,
    operands: [Slot; 3],
    /// Each holds one symbol, so that it can be found again after a fork has rescaled it.
    symbols: [Slot; SYMBOLS],
    result: Slot,
    /// The real value of each leaf of the graph.
    values: FxHashMap<ExprId, Precise>,
}

impl Bench {
    fn new(seed: u64) -> Self {
        let (mut graph, mut oracle) = (Graph::new(), Oracle::new());
        let [x, y, wind, first, second, result] = [(); 6].map(|()| graph.new_slot(SlotKind::Finite));
        let mut values: FxHashMap<_, _> =
            DECIMALS.iter().map(|text| (graph.literal(text).unwrap(), oracle.decimal(text))).collect();
        values.insert(graph.add(Node::Pi), oracle.pi());
        Self {
            graph,
            oracle,
            rng: Rng::with_seed(seed),
            operands: [x, y, wind],
            symbols: [first, second],
            result,
            values,
        }
    }

    fn operand(&mut self, index: usize) -> ExprId {
        self.graph.read(self.operands[index])
    }

    fn constant(&mut self) -> ExprId {
        let size = match DECIMALS.get(self.rng.usize(..=DECIMALS.len())) {
            Some(text) => self.graph.literal(text).unwrap(),
            None => self.graph.add(Node::Pi),
        };
        if self.rng.u32(..4) == 0 { self.graph.unary(Unary::Neg, size) } else { size }
    }

    fn wrapped(&mut self, value: ExprId) -> ExprId {
        let hi = if self.rng.bool() { self.graph.add(Node::Pi) } else { self.graph.literal("0.3").unwrap() };
        let lo = self.graph.unary(Unary::Neg, hi);
        self.graph.add(Node::Wrap { value, lo, hi })
    }

    fn number(&mut self, depth: u32, is_constant: bool) -> ExprId {
        if depth == 0 {
            let index = self.rng.usize(..5);
            return if is_constant || index == 4 { self.constant() } else { self.operand(index % 3) };
        }
        let [a, b] = [depth - 1, self.rng.u32(..depth)].map(|depth| self.number(depth, is_constant));
        match self.rng.u32(..12) {
            0..=2 => self.graph.unary(self.rng.choice(UNARY).unwrap(), a),
            3..=5 => self.graph.binary(self.rng.choice(BINARY).unwrap(), a, b),
            6..=8 => self.graph.binary(self.rng.choice([Binary::Add, Binary::Sub, Binary::Mul]).unwrap(), b, a),
            9 => self.wrapped(a),
            _ => {
                let condition = self.predicate(depth - 1, is_constant);
                self.graph.select(condition, a, b)
            }
        }
    }

    fn predicate(&mut self, depth: u32, is_constant: bool) -> ExprId {
        let [a, b] = [depth, 0].map(|depth| self.number(depth, is_constant));
        let test = if self.rng.u32(..6) == 0 { self.graph.equal(a, b) } else { self.graph.less(a, b) };
        match self.rng.u32(..5) {
            0 => self.graph.not(test),
            choice @ (1 | 2) if depth > 0 => {
                let other = self.predicate(depth - 1, is_constant);
                if choice == 1 { self.graph.and(test, other) } else { self.graph.or(test, other) }
            }
            _ => test,
        }
    }

    /// The real value, with 0 and 1 for a predicate. `None` if it is undefined.
    fn value(&mut self, id: ExprId) -> Option<Precise> {
        let truth = |holds: bool| Some(real(holds.into()));
        match self.graph.node(id) {
            Node::Literal(_) | Node::Pi | Node::Read(_) => Some(self.values[&id].clone()),
            Node::Unary(op, a) => self.value(a).and_then(|a| self.oracle.unary(op, &a)),
            Node::Binary(op, a, b) => {
                self.value(a).zip(self.value(b)).and_then(|(a, b)| self.oracle.binary(op, &a, &b))
            }
            Node::Wrap { value, lo, hi } => {
                let (value, lo, hi) = (self.value(value)?, self.value(lo)?, self.value(hi)?);
                self.oracle.wrap(&value, &lo, &hi)
            }
            Node::Select { condition, yes, no } => {
                let taken = if self.value(condition)?.is_zero() { no } else { yes };
                self.value(taken)
            }
            Node::Bool(holds) => truth(holds),
            Node::Less(a, b) => truth(self.value(a)? < self.value(b)?),
            Node::Equal(a, b) => truth(self.value(a)? == self.value(b)?),
            Node::Not(a) => truth(self.value(a)?.is_zero()),
            Node::And(a, b) => truth(!self.value(a)?.is_zero() && !self.value(b)?.is_zero()),
            Node::Or(a, b) => truth(!self.value(a)?.is_zero() || !self.value(b)?.is_zero()),
            node => unreachable!("{node:?} is not drawn"),
        }
    }

    /// A centre and a coefficient for each symbol. Round numbers put points right on a jump or a kink.
    fn form(&mut self, scale: f64) -> (f64, [f64; SYMBOLS]) {
        let is_round = self.rng.u32(..4) == 0;
        let mut within = |size: f64| {
            size * if is_round { f64::from(self.rng.i32(-2..=2)) / 2.0 } else { 2.0 * self.rng.f64() - 1.0 }
        };
        (within(2.0), [within(scale), within(scale)])
    }

    /// Encloses `expression` over a random set, and tries points of that set. Returns the paths, if there was no doubt.
    fn trial(&mut self, expression: ExprId) -> Option<Vec<Frame>> {
        // Wide sets try the remainders, and narrow ones the rounding.
        let scale = 0.5f64.powi(self.rng.choice([0, 0, 1, 2, 3, 6, 20, 30, 40]).unwrap());
        let forms = [self.form(scale), self.form(scale)];
        let gust = scale * self.rng.choice([0.0, 0.01, 0.25]).unwrap();

        let mut paths = Paths::new(&self.graph);
        let frame = paths.start(SYMBOLS);
        let units = [(0.0, [1.0, 0.0]), (0.0, [0.0, 1.0])];
        for (slot, (centre, row)) in self.operands.iter().zip(forms).chain(self.symbols.iter().zip(units)) {
            frame.slots[slot.index()] = frame.forms.enclose(centre, &row, Interval::new(-1e9, 1e9)).unwrap();
        }
        frame.slots[self.operands[2].index()] = Enclosure::of(Interval::new(-gust, gust));
        let mut ends = Vec::new();
        let block = Block { steps: vec![Step::Assign(vec![(self.result, expression)])], exit: Exit::Next };
        let keep = |frame: &Frame, _| {
            ends.push(frame.clone());
            Ok(())
        };
        paths.follow(&[block], keep).ok()?;

        let mut inner = || [(); 2].map(|()| 2.0 * self.rng.f64() - 1.0);
        for at in [[-1.0, -1.0], [-1.0, 1.0], [1.0, -1.0], [1.0, 1.0], [0.0, 0.0], inner(), inner(), inner()] {
            let [x, y] = forms.map(|(centre, row)| {
                row.iter().zip(at).fold(real(centre), |sum, (a, b)| add(&sum, &multiply(&real(*a), &real(b))))
            });
            let wind = real(self.rng.choice([-gust, 0.0, gust]).unwrap());
            let mut point: Vec<(Slot, Precise)> = self.operands.into_iter().zip([x, y, wind]).collect();
            point.iter().for_each(|(slot, value)| drop(self.values.insert(self.graph.read(*slot), value.clone())));
            let value = self.value(expression);
            let case = || format!("{} at {at:?} of {forms:?} ± {gust}", self.text(expression));
            point.push((self.result, value.unwrap_or_else(|| panic!("{} is undefined", case()))));
            assert!(ends.iter().any(|frame| self.holds(frame, at, &point)), "{} is on no path", case());
        }
        Some(ends)
    }

    /// Whether the frame holds these values where the symbols were `at` before any fork.
    fn holds(&self, frame: &Frame, at: [f64; SYMBOLS], point: &[(Slot, Precise)]) -> bool {
        // Each symbol's value now, give or take the rounding of its rescaling.
        let now = [0, 1].map(|index| {
            let symbol = &frame.slots[self.symbols[index].index()];
            match frame.forms.coefficients(symbol)[index] {
                0.0 => (real(0.0), real(1.0)),
                scale => [subtract(&real(at[index]), &real(symbol.centre)), real(symbol.error)]
                    .map(|length| divide(&length, &real(scale)))
                    .into(),
            }
        });
        let fits = |(slot, value): &(Slot, Precise)| {
            let enclosure = &frame.slots[slot.index()];
            let (mut miss, mut allowed) = (subtract(value, &real(enclosure.centre)), real(enclosure.error));
            for (coefficient, (symbol, doubt)) in frame.forms.coefficients(enclosure).iter().zip(&now) {
                miss = subtract(&miss, &multiply(&real(*coefficient), symbol));
                allowed = add(&allowed, &multiply(&real(coefficient.abs()), doubt));
            }
            lies_in(value, enclosure.range) && miss.abs() <= allowed
        };
        self.symbols.iter().zip(at).all(|(slot, at)| frame.slots[slot.index()].range.contains(at))
            && point.iter().all(fits)
    }

    fn text(&self, id: ExprId) -> String {
        let operands: Vec<String> = self.graph.node(id).operands().iter().map(|each| self.text(*each)).collect();
        format!("{:?}{operands:?}", self.graph.node(id)).replace(['"', '\\'], "")
    }

    /// Tries an operation on operands with and without an error of their own. Returns how often the result had a form.
    fn forms_of(&mut self, operation: impl Fn(&mut Self, ExprId, ExprId) -> ExprId) -> usize {
        let [x, y, wind] = [0, 1, 2].map(|index| self.operand(index));
        let (blown, mut kept) = (self.graph.binary(Binary::Add, x, wind), 0);
        for round in 0..80 {
            let (a, b) = match round % 8 {
                0 => (x, self.constant()),
                1 => (self.constant(), y),
                2 => (blown, y),
                3 => (y, blown),
                _ => (x, y),
            };
            let expression = operation(self, a, b);
            let ends = self.trial(expression).unwrap_or_default();
            kept += usize::from(ends.iter().any(|frame| frame.slots[self.result.index()].has_form()));
        }
        kept
    }
}

#[test]
fn unary_operations_keep_a_sound_form() {
    for op in UNARY {
        let kept = Bench::new(1).forms_of(|bench, a, _| bench.graph.unary(op, a));
        assert!(kept >= 10 || matches!(op, Unary::Sign | Unary::Floor), "{op:?} kept {kept} forms");
    }
    assert!(Bench::new(1).forms_of(|bench, a, _| bench.wrapped(a)) >= 10);
}

#[test]
fn binary_operations_keep_a_sound_form() {
    for op in BINARY {
        let kept = Bench::new(2).forms_of(|bench, a, b| bench.graph.binary(op, a, b));
        assert!(kept >= 10, "{op:?} kept {kept} forms");
    }
}

#[test]
fn random_expressions_lose_no_point() {
    let (mut bench, mut forked) = (Bench::new(3), 0);
    for depth in [2, 3, 4].repeat(400) {
        let expression = bench.number(depth, false);
        forked += usize::from(bench.trial(expression).is_some_and(|ends| ends.len() > 1));
    }
    assert!(forked > 100, "only {forked} sets forked");
}

#[test]
fn narrowing_at_a_guard_loses_no_point() {
    let (mut bench, mut forked) = (Bench::new(4), 0);
    let [x, y] = [0, 1].map(|index| bench.operand(index));
    let mut guards = BINARY.map(|op| bench.graph.binary(op, x, y)).to_vec();
    guards.extend(UNARY[..6].iter().map(|op| bench.graph.unary(*op, x)));
    for guard in guards.repeat(60) {
        let level = bench.constant();
        let is_below = bench.graph.less(guard, level);
        let expression = bench.graph.select(is_below, x, y);
        forked += usize::from(bench.trial(expression).is_some_and(|ends| ends.len() > 1));
    }
    assert!(forked > 100, "only {forked} sets forked");
}

#[test]
fn constants_derived_from_decimals_are_enclosed() {
    let (mut bench, mut bounded) = (Bench::new(5), 0);
    for depth in [0, 1, 2, 3].repeat(400) {
        let expression = bench.number(depth, true);
        if let Some(bounds) = bench.graph.constant(expression).unwrap().bounds {
            let value = bench.value(expression);
            assert!(value.is_some_and(|value| lies_in(&value, bounds)), "{} in {bounds:?}", bench.text(expression));
            bounded += 1;
        }
    }
    assert!(bounded > 1000, "only {bounded} constants have bounds");
}
