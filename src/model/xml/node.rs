//! Nodes with their ports and scripts resolved. What each does is in `tick::xml`.

use indexmap::IndexMap;

use super::{GateKind, Liberties};
use crate::expr::{ExprId, Graph, Slot};
use crate::model::motion::Writes;
use crate::model::{LeafUse, Scope, Status};

/// What a tick of a node returns. The first three are numbered like `Status`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Returned {
    Success,
    Failure,
    Running,
    Skipped,
}

/// How the host program ticks the root.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    /// Whether a Running root is ticked again at once while the wake-up flag is up, as by `tickOnce`.
    pub passes_again: bool,
    /// Whether the run goes on whatever the root returns.
    pub loops: bool,
    /// Whether nothing is counted: a timer may expire in any later tick, and a loop may go round for ever.
    pub is_untimed: bool,
}

/// When a sequence keeps its place, beside while it is Running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keeps {
    Nothing,
    OnFailure,
    OnFailureAndHalt,
}

/// One step of a script.
#[derive(Clone, Debug)]
pub enum Effect {
    /// Writes a state variable, and with it the record of the entry's type.
    Assign { variable: usize, value: ExprId, record: Option<(Slot, ExprId)> },
    /// Writes a record alone.
    Record(Slot, ExprId),
    /// Gives a slot 0 or 1, freely.
    Draw(Slot),
    /// The library throws where this holds, for this reason.
    Throw(ExprId, String),
}

impl Effect {
    pub fn throw(condition: ExprId, reason: String) -> Option<Self> {
        (condition != Graph::FALSE).then_some(Self::Throw(condition, reason))
    }

    pub fn variable(&self) -> Option<usize> {
        if let Self::Assign { variable, .. } = self { Some(*variable) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Script {
    /// In order: each sees those before it.
    pub effects: Vec<Effect>,
    /// Whether the script's value is true, once the effects are done.
    pub holds: ExprId,
}

impl Script {
    pub fn test(holds: ExprId) -> Self {
        Self { effects: Vec::new(), holds }
    }
}

/// A node's pre- and postconditions.
#[derive(Clone, Debug)]
pub struct Hooks {
    /// The text of each, by its attribute.
    pub written: IndexMap<&'static str, String>,
    /// `_failureIf`, `_successIf` and `_skipIf`, with what each returns.
    pub overrides: Vec<(Script, Returned)>,
    pub only_while: Option<Script>,
    pub on_success: Vec<Effect>,
    pub on_failure: Vec<Effect>,
    pub on_halted: Vec<Effect>,
}

impl Hooks {
    pub fn has_preconditions(&self) -> bool {
        !self.overrides.is_empty() || self.only_while.is_some()
    }
}

/// A whole number from a port: a constant, or a function of a discrete variable.
#[derive(Clone, Copy, Debug)]
pub struct Setting {
    pub value: ExprId,
    pub least: f64,
    pub greatest: f64,
}

#[derive(Clone, Debug)]
pub struct Gate {
    pub kind: GateKind,
    pub open: ExprId,
    /// Assigned together.
    pub restart: Writes,
    /// A SpeedController's ticks between updates: at first, and at the present speed.
    pub periods: [ExprId; 2],
}

/// Durations are in ticks, and variables are indices into the state.
#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "most nodes are leaves")]
pub enum XmlRule {
    Leaf(LeafUse),
    /// Success if it holds, else Failure.
    Script(Script),
    /// SetBlackboard. Without a value it writes nothing, and in version 4 fails.
    Copy {
        has_value: ExprId,
        effects: Vec<Effect>,
        fails: bool,
    },
    Sleep(ExprId),
    /// Ticks its child, or succeeds if it has none, once the variable has been written.
    Updated {
        variable: usize,
        is_set: ExprId,
        otherwise: Returned,
    },
    Chain {
        goes_on: Status,
        yields: bool,
        keeps: Keeps,
    },
    Reactive(Status),
    Parallel {
        needed: ExprId,
        fatal: ExprId,
        counts_skips: ExprId,
    },
    ParallelV3 {
        needed: ExprId,
        fatal: ExprId,
    },
    ParallelAll {
        fatal: ExprId,
    },
    IfThenElse,
    WhileDoElse,
    /// Whether each case matches.
    Switch(Vec<ExprId>),
    TryCatch {
        catches_halt: bool,
    },
    /// What the child's Success and Failure become.
    Map(Status, Status),
    SubTree,
    /// Repeat counts Success, and Retry Failure. −1 times is endless.
    Count {
        counted: Status,
        times: Setting,
        yields: bool,
    },
    Timeout(ExprId),
    TimeoutV3(ExprId),
    Delay(ExprId),
    RunOnce {
        then_skips: bool,
    },
    Precondition {
        test: Script,
        otherwise: Returned,
    },
    /// What each item of the queue assigns.
    Loop {
        items: Vec<Vec<Effect>>,
        if_empty: Returned,
    },
    BlackboardCheck {
        equal: ExprId,
        otherwise: Returned,
    },
    Pipeline,
    Nonblocking,
    Persistent {
        variable: usize,
    },
    Recovery {
        retries: Setting,
    },
    RoundRobin {
        wraps: bool,
    },
    Rate(ExprId),
    SingleTrigger,
    GoalUpdater,
    Gate(Gate),
    /// An inner node that does as it likes.
    Free,
}

#[derive(Clone, Debug)]
pub struct XmlNode {
    pub rule: XmlRule,
    pub hooks: Hooks,
    /// Every node has it, since any node can serve as a root.
    pub driver: Driver,
    /// What it throws at as it reads its ports.
    pub checks: Vec<Effect>,
    /// For a timer, the share of a tick by which it really expires before the tick that it is rounded up to.
    pub lead: f64,
    /// At the root, the records of entries' types that the tree must keep.
    pub records: Vec<Slot>,
    pub liberties: Liberties,
}

impl XmlNode {
    /// The steps of each of its scripts.
    pub fn scripts(&self) -> Vec<&[Effect]> {
        let hooks = &self.hooks;
        let tests = hooks.overrides.iter().map(|each| &each.0).chain(&hooks.only_while);
        let mut scripts: Vec<&[Effect]> = tests.map(|test| &test.effects[..]).collect();
        scripts.extend([&hooks.on_success, &hooks.on_failure, &hooks.on_halted].map(Vec::as_slice));
        match &self.rule {
            XmlRule::Script(script) | XmlRule::Precondition { test: script, .. } => scripts.push(&script.effects),
            XmlRule::Copy { effects, .. } => scripts.push(effects),
            XmlRule::Loop { items, .. } => scripts.extend(items.iter().map(Vec::as_slice)),
            _ => {}
        }
        scripts
    }

    /// The state variables that the node assigns in the middle of a tick.
    pub fn affected(&self) -> Vec<usize> {
        let mut affected: Vec<usize> = self.scripts().into_iter().flatten().filter_map(Effect::variable).collect();
        affected.extend(self.liberties.writes.iter().map(|write| write.variable));
        match &self.rule {
            XmlRule::Leaf(leaf) => affected.extend(leaf.affected()),
            XmlRule::Gate(gate) => affected.extend(gate.restart.iter().map(|write| write.0)),
            XmlRule::Persistent { variable } => affected.push(*variable),
            _ => {}
        }
        affected
    }

    /// Whether what the node does depends on earlier ticks.
    pub fn has_memory(&self, scope: &Scope) -> bool {
        self.rule.traits().remembers
            || matches!(&self.rule, XmlRule::Leaf(leaf) if leaf.has_memory(scope))
            || self.hooks.has_preconditions()
            || !self.liberties.given.is_empty()
            || !(self.hooks.on_halted.is_empty() && self.records.is_empty())
    }

    /// Whether the node can return Skipped even if no child does.
    pub fn skips_by_itself(&self) -> bool {
        self.rule.traits().skips
            || self.hooks.only_while.is_some()
            || self.hooks.overrides.iter().any(|each| each.1 == Returned::Skipped)
    }
}
