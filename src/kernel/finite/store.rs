//! What a run holds at one moment, and the values of expressions there, in exact arithmetic.
//!
//! A number is an interval, and mostly a point. A value that the run is free to choose stays open until it is
//! read, and a comparison that its intervals do not decide may go either way. Both are forks.

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Obstruction;
use crate::expr::{Binary, Choice, ExprId, Graph, Interval, Node, Slot, Unary};
use crate::kernel::slice::place_of;
use crate::tick::Machine;

/// Where an open value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueSource {
    /// The start of the state variable of this index.
    Start(usize),
    /// The disturbance of this index, in the present tick.
    Disturbance(usize),
    /// The latest draw at this site.
    Draw(usize),
}

/// A real number.
#[derive(Clone, Copy, Debug)]
pub struct Real {
    pub range: Interval,
    /// The constant that it is. So 0.1 equals 0.1, although neither is a point.
    constant: Option<ExprId>,
}

impl From<Interval> for Real {
    fn from(range: Interval) -> Self {
        Self { range, constant: None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Stored {
    /// The bits of the ends, and the constant.
    Real([u64; 2], Option<ExprId>),
    Open(ValueSource),
    /// The value of a choice.
    Case(u32),
}

/// Why an expression has no value yet.
#[derive(Clone, Copy, Debug)]
pub enum Pause {
    Open(Slot, ValueSource),
    Undecided(ExprId),
    Obstructed(Obstruction),
}

pub struct Store {
    machine: Arc<Machine>,
    /// Places with their codes, sorted. Code 0 is left out: a slot that holds 0, an unset choice. After the
    /// slots and the choices come the comparisons, with 1 where a fork has made one false and 2 where true.
    pub entries: Vec<(u32, u32)>,
    /// What each code of a slot or a choice means.
    contents: IndexSet<Stored, FxBuildHasher>,
    /// For each expression, its value and the `version` at which that was computed.
    known: Vec<(u64, Real)>,
    version: u64,
}

impl Store {
    pub fn new(machine: Arc<Machine>) -> Self {
        let contents = IndexSet::from_iter([Stored::Real([0, 0], None)]);
        let known = vec![(0, Interval::ZERO.into()); machine.program.graph.len()];
        Self { machine, entries: Vec::new(), contents, known, version: 1 }
    }

    fn graph(&self) -> &Graph {
        &self.machine.program.graph
    }

    /// About how much memory it takes to tell what the codes mean.
    pub fn bytes(&self) -> usize {
        self.contents.capacity() * (size_of::<Stored>() + 3 * size_of::<usize>())
    }

    pub fn load(&mut self, entries: &[(u32, u32)]) {
        self.entries.clear();
        self.entries.extend_from_slice(entries);
        self.version += 1;
    }

    fn code(entries: &[(u32, u32)], place: usize) -> u32 {
        entries.binary_search_by_key(&(place as u32), |entry| entry.0).map_or(0, |at| entries[at].1)
    }

    fn put(&mut self, place: usize, code: u32) {
        self.version += 1;
        match (self.entries.binary_search_by_key(&(place as u32), |entry| entry.0), code) {
            (Ok(at), 0) => _ = self.entries.remove(at),
            (Ok(at), _) => self.entries[at].1 = code,
            (Err(_), 0) => {}
            (Err(at), _) => self.entries.insert(at, (place as u32, code)),
        }
    }

    pub fn set(&mut self, slot: Slot, Real { range, constant }: Real) {
        // Adding 0 turns −0 into 0.
        let content = Stored::Real([range.lo, range.hi].map(|end| (end + 0.0).to_bits()), constant);
        let code = self.contents.insert_full(content).0;
        self.put(slot.index(), code as u32);
    }

    pub fn open(&mut self, slot: Slot, source: ValueSource) {
        let code = self.contents.insert_full(Stored::Open(source)).0;
        self.put(slot.index(), code as u32);
    }

    /// What a slot holds among these entries.
    pub fn read(&self, entries: &[(u32, u32)], slot: Slot) -> Result<Real, Pause> {
        match self.contents[Self::code(entries, slot.index()) as usize] {
            Stored::Real([lo, hi], constant) => {
                Ok(Real { range: Interval::new(f64::from_bits(lo), f64::from_bits(hi)), constant })
            }
            Stored::Open(source) => Err(Pause::Open(slot, source)),
            Stored::Case(_) => unreachable!("only a choice holds a case"),
        }
    }

    pub fn choose(&mut self, choice: Choice, value: u32) {
        let code = self.contents.insert_full(Stored::Case(value)).0;
        self.put(place_of(self.graph(), choice), code as u32);
    }

    pub fn chosen(&self, choice: Choice) -> Option<u32> {
        match self.contents[Self::code(&self.entries, place_of(self.graph(), choice)) as usize] {
            Stored::Case(value) => Some(value),
            _ => None,
        }
    }

    /// The place of the first comparison.
    pub fn decisions(&self) -> usize {
        self.graph().slot_count() + self.graph().choice_count()
    }

    pub fn decide(&mut self, comparison: ExprId, truth: bool) {
        self.put(self.decisions() + comparison.index(), 1 + u32::from(truth));
    }

    /// Ends a step that has written these bits of [`Graph::reads`]. A decision on continuous values stands until
    /// they change, so that a guard answers alike twice. Forgetting one is always sound.
    pub fn end_step(&mut self, written: u64) {
        let (graph, first) = (&self.machine.program.graph, self.decisions() as u32);
        if self.entries.last().is_some_and(|last| last.0 >= first) {
            let stands = |id| !graph.is_discrete(id) && graph.reads(id) & written == 0;
            self.entries.retain(|entry| entry.0 < first || stands(ExprId::from_index(entry.0 - first)));
        }
    }

    pub fn holds(&mut self, predicate: ExprId) -> Result<bool, Pause> {
        Ok(match self.graph().node(predicate) {
            Node::Bool(truth) => truth,
            Node::Chosen(choice, value) => self.chosen(choice) == Some(value),
            Node::Not(a) => !self.holds(a)?,
            Node::And(..) | Node::Or(..) => self.remembered(predicate)?.range == Interval::ONE,
            // A number that has an interval is a finite real.
            Node::IsNan(a) => self.number(a).map(|_| false)?,
            Node::IsFinite(a) => self.number(a).map(|_| true)?,
            node @ (Node::Less(a, b) | Node::Equal(a, b)) => {
                let (x, y, is_less) = (self.number(a)?, self.number(b)?, matches!(node, Node::Less(..)));
                match if is_less { x.range.less(y.range) } else { x.range.equal(y.range) } {
                    Some(truth) => truth,
                    None if x.constant.is_some() && x.constant == y.constant => !is_less,
                    None => match Self::code(&self.entries, self.decisions() + predicate.index()) {
                        0 => return Err(Pause::Undecided(predicate)),
                        code => code == 2,
                    },
                }
            }
            _ => return Err(undefined(predicate)),
        })
    }

    pub fn number(&mut self, id: ExprId) -> Result<Real, Pause> {
        if let Some(constant) = self.graph().constant(id) {
            let range = constant.bounds.ok_or(undefined(id))?;
            return Ok(Real { range, constant: (!range.is_point()).then_some(id) });
        }
        if let Node::Read(slot) = self.graph().node(id) { self.read(&self.entries, slot) } else { self.remembered(id) }
    }

    /// The value of an operation, computed once although many others may share it.
    fn remembered(&mut self, id: ExprId) -> Result<Real, Pause> {
        if self.known[id.index()].0 != self.version {
            self.known[id.index()] = (self.version, self.compute(id)?);
        }
        Ok(self.known[id.index()].1)
    }

    fn compute(&mut self, id: ExprId) -> Result<Real, Pause> {
        let range = match self.graph().node(id) {
            Node::Select { condition, yes, no } => {
                let taken = if self.holds(condition)? { yes } else { no };
                return self.number(taken);
            }
            Node::And(a, b) => Some(Interval::point((self.holds(a)? && self.holds(b)?).into())),
            Node::Or(a, b) => Some(Interval::point((self.holds(a)? || self.holds(b)?).into())),
            Node::Unary(op, a) => self.range(a)?.unary(op),
            Node::Binary(op, a, b) => self.range(a)?.binary(op, self.range(b)?),
            Node::Wrap { value, lo, hi } => self.range(value)?.wrap(self.range(lo)?, self.range(hi)?),
            Node::Dense { matrix, row, vector } => {
                let vector = self.ranges(vector)?;
                self.graph().matrix(matrix).range(row, vector)
            }
            Node::Lookup { table, arguments } => {
                let arguments = self.ranges(arguments)?;
                Some(self.graph().table(table).range(&arguments))
            }
            _ => None,
        };
        range.filter(|range| range.is_finite()).map(Real::from).ok_or(undefined(id))
    }

    fn range(&mut self, id: ExprId) -> Result<Interval, Pause> {
        self.number(id).map(|value| value.range)
    }

    fn ranges(&mut self, list: ExprId) -> Result<Vec<Interval>, Pause> {
        self.graph().items(list).into_iter().map(|item| self.range(item)).collect()
    }

    /// Intervals of a and b such that the expression is a · x + b, where x is the value of the slot.
    pub fn linear_in(
        &mut self,
        x: Slot,
        id: ExprId,
        known: &mut FxHashMap<ExprId, [Interval; 2]>,
    ) -> Result<[Interval; 2], Pause> {
        if let Some(form) = known.get(&id) {
            return Ok(*form);
        }
        let varies = |store: &Self, id| store.graph().reads(id) & x.bit() != 0;
        let form = match self.graph().node(id) {
            _ if !varies(self, id) => [Interval::ZERO, self.range(id)?],
            Node::Read(slot) if slot == x => [Interval::ONE, Interval::ZERO],
            Node::Select { condition, yes, no } => {
                let taken = if self.holds(condition)? { yes } else { no };
                self.linear_in(x, taken, known)?
            }
            Node::Unary(Unary::Neg, a) => self.linear_in(x, a, known)?.map(|part| -part),
            Node::Binary(op @ (Binary::Add | Binary::Sub | Binary::Min | Binary::Max), a, b) => {
                let (a, b) = (self.linear_in(x, a, known)?, self.linear_in(x, b, known)?);
                [0, 1].map(|part| match op {
                    Binary::Add => a[part] + b[part],
                    Binary::Sub => a[part] - b[part],
                    _ => a[part].hull(b[part]),
                })
            }
            Node::Binary(Binary::Mul, a, b) => {
                let (a, factor) = if varies(self, a) { (a, self.range(b)?) } else { (b, self.range(a)?) };
                self.linear_in(x, a, known)?.map(|part| part * factor)
            }
            Node::Binary(Binary::Div, a, b) => {
                let factor = Interval::ONE.divide(self.range(b)?).ok_or(undefined(id))?;
                self.linear_in(x, a, known)?.map(|part| part * factor)
            }
            _ => [Interval::ZERO, self.range(id)?],
        };
        known.insert(id, form);
        form.iter().all(|part| part.is_finite()).then_some(form).ok_or(undefined(id))
    }
}

fn undefined(id: ExprId) -> Pause {
    Pause::Obstructed(Obstruction::Undefined(id))
}
