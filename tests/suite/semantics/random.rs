//! Random models, as plain data that both btspace and the naive tick can run.

use btspace::nalgebra::DVector;
use btspace::{Integrator, Leaf, Model, ModelBuilder, Status, Variable};
use fastrand::Rng;

/// The state, then the input, then a leaf's clock. `y` wraps, `z` is clamped and `mode` is discrete.
pub const NAMES: [&str; 6] = ["x", "y", "z", "mode", "u", "elapsed"];
pub const MODE: usize = 3;
pub const INPUT: usize = 4;
pub const ELAPSED: usize = 5;
pub const DT: f64 = 0.1;
pub const HORIZON: u32 = 24;

pub type Values = [f64; 6];

#[derive(Clone, Debug)]
pub enum Number {
    /// `offset + factor * name + factor * name`.
    Linear(f64, [(f64, usize); 2]),
    Sine(usize),
    NextMode,
    /// Leaves the values when `mode` is 2.
    ModePlusOne,
}

#[derive(Clone, Debug)]
pub enum Predicate {
    Always(bool),
    Positive(Number),
    ModeIs(u8),
    /// `elapsed` is at least so many ticks.
    Waited(u32),
    /// Compares a NaN where the variable is below −0.9.
    RootIsLarge(usize),
    And(Box<[Predicate; 2]>),
    Or(Box<[Predicate; 2]>),
}

pub type Writes = Vec<(usize, Number)>;

#[derive(Clone, Debug, Default)]
pub struct Motion {
    pub next: Writes,
    pub rate: Writes,
    pub set: Option<Number>,
}

#[derive(Clone, Debug)]
pub struct RandomLeaf {
    pub success: Predicate,
    /// `None` for a condition.
    pub failure: Option<Predicate>,
    pub motion: Motion,
    /// For Success, then for Failure.
    pub effects: [Writes; 2],
    pub is_closure: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Leaf(usize),
    Sequence,
    Fallback,
    Parallel(usize),
    Invert,
    ForceSuccess,
    ForceFailure,
    Loop,
    MemorySequence,
    MemoryFallback,
    MemoryParallel(usize),
    Repeat(u32),
    Retry(u32),
    /// In hundredths of a second.
    Timeout(u32),
}

#[derive(Clone, Debug)]
pub struct Tree {
    pub kind: Kind,
    pub children: Vec<Tree>,
}

#[derive(Clone, Debug)]
pub struct World {
    rng: Rng,
    /// Whether nodes may have memory, and leaves clocks, instant effects, closures and faults.
    is_rich: bool,
    pub leaves: Vec<RandomLeaf>,
    pub plant: Motion,
    pub integrator: Integrator,
    pub substeps: u32,
}

impl Number {
    pub fn value(&self, values: &Values) -> f64 {
        match *self {
            Self::Linear(offset, [(a, i), (b, j)]) => offset + a * values[i] + b * values[j],
            Self::Sine(i) => values[i].sin(),
            Self::NextMode => (values[MODE] + 1.0) % 3.0,
            Self::ModePlusOne => values[MODE] + 1.0,
        }
    }

    fn text(&self) -> String {
        match *self {
            Self::Linear(offset, [(a, i), (b, j)]) => format!("{offset} + {a} * {} + {b} * {}", NAMES[i], NAMES[j]),
            Self::Sine(i) => format!("sin({})", NAMES[i]),
            Self::NextMode => "mod(mode + 1, 3)".into(),
            Self::ModePlusOne => "mode + 1".into(),
        }
    }
}

impl Predicate {
    /// `None` if it compares a NaN.
    pub fn holds(&self, values: &Values) -> Option<bool> {
        Some(match self {
            Self::Always(truth) => *truth,
            Self::Positive(number) => number.value(values) > 0.0,
            Self::ModeIs(mode) => values[MODE] == f64::from(*mode),
            Self::Waited(ticks) => (values[ELAPSED] / DT).round() >= f64::from(*ticks),
            Self::RootIsLarge(i) => (values[*i] + 0.9).sqrt().partial_cmp(&1.1)?.is_gt(),
            Self::And(sides) => sides[0].holds(values)? && sides[1].holds(values)?,
            Self::Or(sides) => sides[0].holds(values)? || sides[1].holds(values)?,
        })
    }

    fn text(&self) -> String {
        match self {
            Self::Always(truth) => truth.to_string(),
            Self::Positive(number) => format!("{} > 0", number.text()),
            Self::ModeIs(mode) => format!("mode == {mode}"),
            Self::Waited(ticks) => format!("elapsed >= 0.{ticks}"),
            Self::RootIsLarge(i) => format!("sqrt({} + 0.9) > 1.1", NAMES[*i]),
            Self::And(sides) => format!("({} and {})", sides[0].text(), sides[1].text()),
            Self::Or(sides) => format!("({} or {})", sides[0].text(), sides[1].text()),
        }
    }
}

impl RandomLeaf {
    /// `None` if it compares a NaN.
    pub fn status(&self, values: &Values) -> Option<Status> {
        Some(match &self.failure {
            _ if self.success.holds(values)? => Status::Success,
            Some(failure) if !failure.holds(values)? => Status::Running,
            _ => Status::Failure,
        })
    }

    fn build(&self, name: &str) -> Leaf {
        let mut leaf = match &self.failure {
            _ if self.is_closure => self.closures(name),
            None => Leaf::condition(name, self.success.text()),
            Some(failure) => {
                let Motion { next, rate, set } = &self.motion;
                let leaf = Leaf::action(name).success(self.success.text()).failure(failure.text());
                let leaf = next.iter().fold(leaf, |leaf, (i, value)| leaf.next(NAMES[*i], value.text()));
                let leaf = rate.iter().fold(leaf, |leaf, (i, value)| leaf.rate(NAMES[*i], value.text()));
                set.iter().fold(leaf, |leaf, value| leaf.set("u", value.text()))
            }
        };
        leaf = self.effects[0].iter().fold(leaf, |leaf, (i, value)| leaf.on_success(NAMES[*i], value.text()));
        self.effects[1].iter().fold(leaf, |leaf, (i, value)| leaf.on_failure(NAMES[*i], value.text()))
    }

    fn closures(&self, name: &str) -> Leaf {
        let values = |x: &DVector<f64>| [x[0], x[1], x[2], x[3], 0.0, 0.0];
        let (next, leaf) = (self.motion.next.clone(), self.clone());
        let f = move |x: &DVector<f64>| {
            let mut moved = x.clone();
            next.iter().for_each(|(i, number)| moved[*i] = number.value(&values(x)));
            moved
        };
        Leaf::from_fn(name, f, move |x| leaf.status(&values(x)).unwrap())
            .moves(self.motion.next.iter().map(|write| NAMES[write.0]))
    }
}

impl Tree {
    pub fn notation(&self) -> String {
        let head = match self.kind {
            Kind::Leaf(index) => return format!("L{index}"),
            Kind::Timeout(hundredths) => format!("Timeout(0.{hundredths:02}, "),
            kind => {
                let name = format!("{kind:?}");
                name.strip_suffix(')').map_or_else(|| format!("{name}("), |open| format!("{open}, "))
            }
        };
        format!("{head}{})", self.children.iter().map(Self::notation).collect::<Vec<_>>().join(", "))
    }
}

impl World {
    pub const DEFAULT_INPUT: f64 = 0.25;

    pub fn new(seed: u64, is_rich: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let integrator = if rng.bool() { Integrator::Rk4 } else { Integrator::Euler };
        let substeps = rng.choice([1, 1, 2, 3]).unwrap();
        let mut world = Self { rng, is_rich, leaves: Vec::new(), plant: Motion::default(), integrator, substeps };
        world.plant = world.motion(&[0, 1, 2], &[0, 1, 2, MODE, INPUT]);
        world
    }

    fn chance(&mut self, share: f64) -> bool {
        self.rng.f64() < share
    }

    fn linear(&mut self, reads: &[usize]) -> Number {
        let mut term = || (self.rng.f64() * 2.0 - 1.0, *self.rng.choice(reads).unwrap());
        Number::Linear(term().0, [term(), term()])
    }

    fn predicate(&mut self, is_closure: bool) -> Predicate {
        let is_rich = self.is_rich && !is_closure;
        match self.rng.u32(..24) {
            0..=3 => Predicate::Always(false),
            4 => Predicate::Always(true),
            5 | 6 => Predicate::ModeIs(self.rng.u8(..3)),
            7..=12 if is_rich => Predicate::Waited(self.rng.u32(1..5)),
            13 if is_rich => Predicate::RootIsLarge(self.rng.usize(..3)),
            14..=16 => Predicate::And(Box::new([self.predicate(is_closure), self.predicate(is_closure)])),
            17 => Predicate::Or(Box::new([self.predicate(is_closure), self.predicate(is_closure)])),
            _ => Predicate::Positive(self.linear(&[0, 1, 2])),
        }
    }

    fn assignment(&mut self, variable: usize, reads: &[usize]) -> (usize, Number) {
        match variable {
            MODE if self.is_rich && self.chance(0.1) => (MODE, Number::ModePlusOne),
            MODE => (MODE, Number::NextMode),
            _ => (variable, self.linear(reads)),
        }
    }

    fn motion(&mut self, may_move: &[usize], reads: &[usize]) -> Motion {
        let mut motion = Motion::default();
        for &variable in may_move {
            match (variable, self.rng.u32(..8)) {
                (_, 0..=2) => {}
                (INPUT, _) => motion.set = Some(self.linear(&[0, 1, 2])),
                (MODE, _) | (_, 3 | 4) => motion.next.push(self.assignment(variable, reads)),
                (_, 5) => motion.rate.push((variable, Number::Sine(self.rng.usize(..3)))),
                _ => motion.rate.push((variable, self.linear(reads))),
            }
        }
        motion
    }

    fn leaf(&mut self, may_move: &[usize]) -> Tree {
        let is_closure = self.is_rich && self.chance(0.15);
        let failure = (is_closure || self.chance(0.8)).then(|| match self.chance(0.4) {
            true => Predicate::Always(false),
            false => self.predicate(is_closure),
        });
        let is_timed = self.is_rich && self.chance(0.3);
        let motion = match failure {
            None => Motion::default(),
            _ if is_closure => Motion { next: self.motion(may_move, &[0, 1, 2]).next, ..Motion::default() },
            _ => self.motion(may_move, if is_timed { &[0, 1, INPUT, ELAPSED] } else { &[0, 1, 2, MODE, INPUT] }),
        };
        let effects = [(); 2].map(|()| {
            let reads: &[usize] = if is_timed { &[0, 1, ELAPSED] } else { &[0, 1, 2, MODE] };
            let has_effects = self.is_rich && self.chance(0.25);
            let affected: Vec<usize> = (0..=MODE).filter(|_| has_effects && self.chance(0.5)).collect();
            affected.into_iter().map(|variable| self.assignment(variable, reads)).collect()
        });
        let success = self.predicate(is_closure);
        self.leaves.push(RandomLeaf { success, failure, motion, effects, is_closure });
        Tree { kind: Kind::Leaf(self.leaves.len() - 1), children: Vec::new() }
    }

    /// A tree that moves or sets only these variables.
    pub fn tree(&mut self, depth: u32, may_move: &[usize]) -> Tree {
        use Kind::*;
        if depth == 0 || self.chance(0.08) {
            return self.leaf(may_move);
        }
        let count = self.rng.usize(1..=3).max(self.rng.usize(1..=3));
        let (needed, times) = (self.rng.usize(1..=count), self.rng.u32(1..4));
        let mut kinds = vec![Sequence, Sequence, Fallback, Fallback, Parallel(needed), Invert];
        kinds.extend([self.rng.choice([ForceSuccess, ForceFailure]).unwrap(), Loop]);
        if self.is_rich {
            kinds.extend([MemorySequence, MemorySequence, MemoryFallback, MemoryFallback, MemoryParallel(needed)]);
            kinds.extend([Repeat(times), Retry(times), Timeout(self.rng.choice([5, 10, 25, 30, 70]).unwrap())]);
        }
        let kind = self.rng.choice(kinds).unwrap();
        let shares = match kind {
            Sequence | Fallback | MemorySequence | MemoryFallback => vec![may_move.to_vec(); count],
            Parallel(_) | MemoryParallel(_) => {
                let mut shares = vec![Vec::new(); count];
                may_move.iter().for_each(|variable| shares[self.rng.usize(..count)].push(*variable));
                shares
            }
            _ => vec![may_move.to_vec()],
        };
        Tree { kind, children: shares.iter().map(|share| self.tree(depth - 1, share)).collect() }
    }

    pub fn start(&mut self) -> [f64; 4] {
        let mut value = || self.rng.f64() * 2.0 - 1.0;
        [value(), value(), value(), self.rng.u8(..3).into()]
    }

    /// Everything but the trees.
    pub fn builder(&self) -> ModelBuilder {
        let builder = Model::builder(DT)
            .horizon(f64::from(HORIZON) * DT)
            .integrator(self.integrator)
            .substeps(self.substeps)
            .state("x", -1..=1)
            .state("y", Variable::range(-1, 1).wrap())
            .state("z", Variable::range(-1, 1).clamp())
            .state("mode", Variable::values([0, 1, 2]))
            .input("u", Self::DEFAULT_INPUT);
        let Motion { next, rate, .. } = &self.plant;
        let builder = next.iter().fold(builder, |builder, (i, value)| builder.plant_next(NAMES[*i], value.text()));
        let builder = rate.iter().fold(builder, |builder, (i, value)| builder.plant_rate(NAMES[*i], value.text()));
        self.leaves.iter().enumerate().fold(builder, |builder, (i, leaf)| builder.leaf(leaf.build(&format!("L{i}"))))
    }
}
