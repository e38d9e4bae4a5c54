//! Nodes with their ports and scripts resolved. What each does is in `tick::xml`.

use indexmap::IndexMap;

use super::GateKind;
use crate::expr::ExprId;
use crate::model::leaf::Writes;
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
}

/// When a sequence keeps its place, beside while it is Running.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Keeps {
    Nothing,
    OnFailure,
    OnFailureAndHalt,
}

#[derive(Clone, Debug)]
pub struct Script {
    /// In order: each sees those before it.
    pub writes: Writes,
    /// Whether the script's value is true, once the writes are done.
    pub holds: ExprId,
}

impl Script {
    pub fn test(holds: ExprId) -> Self {
        Self { writes: Vec::new(), holds }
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
    pub on_success: Writes,
    pub on_failure: Writes,
    pub on_halted: Writes,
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
pub enum XmlRule {
    Leaf(LeafUse),
    /// Success if it holds, else Failure.
    Script(Script),
    Sleep(ExprId),
    /// Ticks its child, or succeeds if it has none, once the variable has been written.
    Updated {
        variable: usize,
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
        items: Vec<Writes>,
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
}

#[derive(Clone, Debug)]
pub struct XmlNode {
    pub rule: XmlRule,
    pub hooks: Hooks,
    /// Every node has it, since any node can serve as a root.
    pub driver: Driver,
}

impl XmlNode {
    /// The state variables that the node assigns in the middle of a tick.
    pub fn affected(&self) -> Vec<usize> {
        let hooks = &self.hooks;
        let tests = hooks.overrides.iter().map(|each| &each.0).chain(&hooks.only_while);
        let mut writes: Vec<&Writes> = tests.map(|test| &test.writes).collect();
        writes.extend([&hooks.on_success, &hooks.on_failure, &hooks.on_halted]);
        match &self.rule {
            XmlRule::Leaf(leaf) => writes.extend([&leaf.on_success, &leaf.on_failure, &leaf.on_start, &leaf.on_halt]),
            XmlRule::Script(script) | XmlRule::Precondition { test: script, .. } => writes.push(&script.writes),
            XmlRule::Loop { items, .. } => writes.extend(items),
            XmlRule::Gate(gate) => writes.push(&gate.restart),
            _ => {}
        }
        let index = if let XmlRule::Persistent { variable } = self.rule { Some(variable) } else { None };
        writes.into_iter().flatten().map(|write| write.0).chain(index).collect()
    }

    /// Whether what the node does depends on earlier ticks.
    pub fn has_memory(&self, scope: &Scope) -> bool {
        let by_rule = match &self.rule {
            XmlRule::Leaf(leaf) => leaf.has_memory(scope),
            XmlRule::Script(_) | XmlRule::Reactive(_) | XmlRule::Map(..) | XmlRule::SubTree | XmlRule::GoalUpdater => {
                false
            }
            _ => true,
        };
        by_rule || self.hooks.has_preconditions() || !self.hooks.on_halted.is_empty()
    }

    /// Whether the node can return Running even if no child does.
    pub fn runs_by_itself(&self) -> bool {
        match &self.rule {
            XmlRule::Leaf(leaf) => leaf.may_run(),
            XmlRule::Script(_) | XmlRule::Reactive(_) | XmlRule::SubTree => false,
            XmlRule::Chain { yields, .. } => *yields,
            XmlRule::Map(success, _) => *success == Status::Running,
            _ => true,
        }
    }

    /// Whether the node can return Skipped even if no child does.
    pub fn skips_by_itself(&self) -> bool {
        let by_rule = match self.rule {
            XmlRule::RunOnce { then_skips } => then_skips,
            XmlRule::Updated { otherwise, .. }
            | XmlRule::Precondition { otherwise, .. }
            | XmlRule::Loop { if_empty: otherwise, .. } => otherwise == Returned::Skipped,
            _ => false,
        };
        by_rule
            || self.hooks.only_while.is_some()
            || self.hooks.overrides.iter().any(|each| each.1 == Returned::Skipped)
    }
}
