//! The built-in nodes: their names, children and ports.

use std::ops::RangeInclusive;

use self::PortKind::{Count, Entry, Flag, Millis, Output, Queue, Real, Text, Unused, Value};
use super::Keeps;
use crate::model::Status::{self, Failure, Success};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    V3,
    V4,
}

impl Version {
    pub fn number(self) -> u8 {
        if self == Self::V3 { 3 } else { 4 }
    }

    pub fn other(self) -> Self {
        if self == Self::V3 { Self::V4 } else { Self::V3 }
    }
}

/// The Nav2 nodes that read something of the robot, which the model must supply.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GateKind {
    Distance,
    GoalUpdated,
    PathLonger,
    PauseResume,
    Speed,
}

/// An [`XmlRule`](super::XmlRule) before its ports are read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Behavior {
    Chain {
        goes_on: Status,
        yields: bool,
        keeps: Keeps,
    },
    Reactive(Status),
    Parallel,
    ParallelAll,
    IfThenElse,
    WhileDoElse,
    Switch,
    TryCatch,
    /// What the child's Success and Failure become.
    Map(Status, Status),
    Count(Status),
    Timeout,
    Delay,
    RunOnce,
    Precondition,
    /// Over items of this kind.
    Loop(PortKind),
    SkipUnlessUpdated,
    WaitValueUpdate,
    WasEntryUpdated,
    /// Compares values of this kind.
    BlackboardCheck(PortKind),
    Sleep,
    Script,
    ScriptCondition,
    SetBlackboard,
    UnsetBlackboard,
    Always(Status),
    Pipeline,
    Nonblocking,
    Persistent,
    Recovery,
    RoundRobin,
    Rate,
    SingleTrigger,
    GoalUpdater,
    Gate(GateKind),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PortKind {
    /// An `int`.
    Count,
    /// An `unsigned` number of milliseconds.
    Millis,
    Real,
    Text,
    Flag,
    Status,
    Script,
    /// A value of any type.
    Value,
    /// A list of values between semicolons.
    Queue,
    /// The entry that the node writes or watches, with or without braces.
    Entry,
    /// The entry that the node writes, in braces.
    Output,
    /// Something that the model need not know.
    Unused,
}

impl PortKind {
    pub fn is_number(self) -> bool {
        matches!(self, Count | Millis | Real)
    }

    /// The C++ type of the port, if it has one that the library checks.
    pub fn type_name(self) -> Option<&'static str> {
        Some(match self {
            Count => "int",
            Millis => "unsigned",
            Real => "double",
            Text => "string",
            Flag => "bool",
            Self::Status => "NodeStatus",
            _ => return None,
        })
    }
}

#[derive(Debug)]
pub struct PortSpec {
    pub name: &'static str,
    pub kind: PortKind,
    pub default: Option<&'static str>,
}

#[derive(Debug)]
pub struct Builtin {
    pub ids: &'static [&'static str],
    /// The only version that has the node, if not both do.
    only: Option<Version>,
    pub children: RangeInclusive<usize>,
    pub behavior: Behavior,
    pub ports: &'static [PortSpec],
    /// Nav2's nodes go on with a default where they cannot read a port. The library's own throw.
    pub is_nav2: bool,
}

impl Builtin {
    pub fn find(id: &str, version: Version) -> Option<&'static Self> {
        Self::all(version).find(|builtin| builtin.ids.contains(&id))
    }

    pub fn all(version: Version) -> impl Iterator<Item = &'static Self> {
        BUILTINS.iter().filter(move |builtin| builtin.only.is_none_or(|only| only == version))
    }

    pub fn id(&self) -> &'static str {
        self.ids[0]
    }

    pub fn port(&self, name: &str) -> Option<&PortSpec> {
        self.ports.iter().find(|port| port.name == name)
    }
}

const fn node(
    ids: &'static [&'static str],
    only: Option<Version>,
    children: RangeInclusive<usize>,
    behavior: Behavior,
    ports: &'static [PortSpec],
) -> Builtin {
    Builtin { ids, only, children, behavior, ports, is_nav2: false }
}

const fn nav2(builtin: Builtin) -> Builtin {
    Builtin { is_nav2: true, ..builtin }
}

const fn queue_loop(ids: &'static [&'static str], item: PortKind) -> Builtin {
    node(ids, V4, ONE, Behavior::Loop(item), LOOP_PORTS)
}

const fn blackboard_check(ids: &'static [&'static str], compared: PortKind) -> Builtin {
    node(ids, V3, ONE, Behavior::BlackboardCheck(compared), CHECK_PORTS)
}

const fn port(name: &'static str, kind: PortKind) -> PortSpec {
    PortSpec { name, kind, default: None }
}

const fn optional(name: &'static str, kind: PortKind, default: &'static str) -> PortSpec {
    PortSpec { name, kind, default: Some(default) }
}

const fn chain(goes_on: Status, yields: bool, keeps: Keeps) -> Behavior {
    Behavior::Chain { goes_on, yields, keeps }
}

const fn switch(ids: &'static [&'static str], cases: usize) -> Builtin {
    node(ids, BOTH, cases + 1..=cases + 1, Behavior::Switch, SWITCH_PORTS.split_at(cases + 1).0)
}

const BOTH: Option<Version> = None;
const V3: Option<Version> = Some(Version::V3);
const V4: Option<Version> = Some(Version::V4);
const NONE: RangeInclusive<usize> = 0..=0;
const ONE: RangeInclusive<usize> = 1..=1;
const MANY: RangeInclusive<usize> = 1..=usize::MAX;

const LOOP_PORTS: &[PortSpec] =
    &[port("queue", Queue), optional("value", Output, ""), optional("if_empty", PortKind::Status, "SUCCESS")];
const CHECK_PORTS: &[PortSpec] =
    &[port("value_A", Value), port("value_B", Value), optional("return_on_mismatch", PortKind::Status, "FAILURE")];

#[rustfmt::skip]
const SWITCH_PORTS: &[PortSpec] = &[
    port("variable", Text), port("case_1", Text), port("case_2", Text), port("case_3", Text),
    port("case_4", Text), port("case_5", Text), port("case_6", Text),
];

#[rustfmt::skip]
static BUILTINS: &[Builtin] = &[
    node(&["Sequence"], BOTH, MANY, chain(Success, false, Keeps::Nothing), &[]),
    node(&["Fallback"], BOTH, MANY, chain(Failure, false, Keeps::Nothing), &[]),
    node(&["AsyncSequence"], V4, MANY, chain(Success, true, Keeps::Nothing), &[]),
    node(&["AsyncFallback"], V4, MANY, chain(Failure, true, Keeps::Nothing), &[]),
    node(&["SequenceWithMemory"], V4, MANY, chain(Success, true, Keeps::OnFailureAndHalt), &[]),
    node(&["SequenceStar"], V3, MANY, chain(Success, false, Keeps::OnFailure), &[]),
    node(&["ReactiveSequence"], BOTH, MANY, Behavior::Reactive(Success), &[]),
    node(&["ReactiveFallback"], BOTH, MANY, Behavior::Reactive(Failure), &[]),
    node(&["Parallel"], V4, MANY, Behavior::Parallel,
        &[optional("success_count", Count, "-1"), optional("failure_count", Count, "1")]),
    node(&["Parallel"], V3, MANY, Behavior::Parallel,
        &[port("success_threshold", Count), optional("failure_threshold", Count, "1")]),
    node(&["ParallelAll"], V4, MANY, Behavior::ParallelAll, &[optional("max_failures", Count, "1")]),
    node(&["IfThenElse"], BOTH, 2..=3, Behavior::IfThenElse, &[]),
    node(&["WhileDoElse"], V4, 2..=3, Behavior::WhileDoElse, &[]),
    node(&["WhileDoElse"], V3, 3..=3, Behavior::WhileDoElse, &[]),
    switch(&["Switch2"], 2), switch(&["Switch3"], 3), switch(&["Switch4"], 4), switch(&["Switch5"], 5),
    switch(&["Switch6"], 6),
    node(&["TryCatch"], V4, 2..=usize::MAX, Behavior::TryCatch, &[optional("catch_on_halt", Flag, "false")]),

    node(&["Inverter"], BOTH, ONE, Behavior::Map(Failure, Success), &[]),
    node(&["ForceSuccess"], BOTH, ONE, Behavior::Map(Success, Success), &[]),
    node(&["ForceFailure"], BOTH, ONE, Behavior::Map(Failure, Failure), &[]),
    node(&["KeepRunningUntilFailure"], BOTH, ONE, Behavior::Map(Status::Running, Failure), &[]),
    node(&["Repeat"], BOTH, ONE, Behavior::Count(Success), &[port("num_cycles", Count)]),
    node(&["RetryUntilSuccessful"], BOTH, ONE, Behavior::Count(Failure), &[port("num_attempts", Count)]),
    node(&["RetryUntilSuccesful"], V3, ONE, Behavior::Count(Failure), &[port("num_attempts", Count)]),
    node(&["Timeout"], BOTH, ONE, Behavior::Timeout, &[port("msec", Millis)]),
    node(&["Delay"], BOTH, ONE, Behavior::Delay, &[port("delay_msec", Millis)]),
    node(&["RunOnce"], V4, ONE, Behavior::RunOnce, &[optional("then_skip", Flag, "true")]),
    node(&["Precondition"], V4, ONE, Behavior::Precondition,
        &[port("if", PortKind::Script), optional("else", PortKind::Status, "FAILURE")]),
    queue_loop(&["LoopInt"], Count), queue_loop(&["LoopBool"], Flag),
    queue_loop(&["LoopDouble"], Real), queue_loop(&["LoopString"], Text),
    node(&["SkipUnlessUpdated"], V4, ONE, Behavior::SkipUnlessUpdated, &[port("entry", Entry)]),
    node(&["WaitValueUpdate"], V4, ONE, Behavior::WaitValueUpdate, &[port("entry", Entry)]),
    blackboard_check(&["BlackboardCheckInt"], Count), blackboard_check(&["BlackboardCheckBool"], Flag),
    blackboard_check(&["BlackboardCheckDouble"], Real), blackboard_check(&["BlackboardCheckString"], Text),

    node(&["AlwaysSuccess"], BOTH, NONE, Behavior::Always(Success), &[]),
    node(&["AlwaysFailure"], BOTH, NONE, Behavior::Always(Failure), &[]),
    node(&["SetBlackboard"], BOTH, NONE, Behavior::SetBlackboard, &[port("output_key", Entry), port("value", Value)]),
    node(&["UnsetBlackboard"], V4, NONE, Behavior::UnsetBlackboard, &[port("key", Unused)]),
    node(&["WasEntryUpdated"], V4, NONE, Behavior::WasEntryUpdated, &[port("entry", Entry)]),
    node(&["Sleep"], V4, NONE, Behavior::Sleep, &[port("msec", Millis)]),
    node(&["Script"], V4, NONE, Behavior::Script, &[port("code", PortKind::Script)]),
    node(&["ScriptCondition"], V4, NONE, Behavior::ScriptCondition, &[port("code", PortKind::Script)]),

    nav2(node(&["PipelineSequence"], BOTH, MANY, Behavior::Pipeline, &[])),
    nav2(node(&["NonblockingSequence"], V4, MANY, Behavior::Nonblocking, &[])),
    nav2(node(&["PersistentSequence"], V4, MANY, Behavior::Persistent, &[port("current_child_idx", Entry)])),
    nav2(node(&["RecoveryNode"], BOTH, 2..=2, Behavior::Recovery, &[optional("number_of_retries", Count, "1")])),
    nav2(node(&["RoundRobin"], V4, MANY, Behavior::RoundRobin, &[optional("wrap_around", Flag, "false")])),
    // Every Nav2 release on v3 wraps.
    nav2(node(&["RoundRobin"], V3, MANY, Behavior::RoundRobin, &[optional("wrap_around", Flag, "true")])),
    nav2(node(&["RateController"], BOTH, ONE, Behavior::Rate, &[optional("hz", Real, "10")])),
    nav2(node(&["SingleTrigger"], BOTH, ONE, Behavior::SingleTrigger, &[])),
    nav2(node(&["GoalUpdater"], BOTH, ONE, Behavior::GoalUpdater,
        &[port("input_goal", Unused), port("output_goal", Unused), port("input_goals", Unused), port("output_goals", Unused)])),
    nav2(node(&["DistanceController"], BOTH, ONE, Behavior::Gate(GateKind::Distance),
        &[optional("distance", Real, "1"), port("global_frame", Unused), port("robot_base_frame", Unused)])),
    nav2(node(&["GoalUpdatedController"], BOTH, ONE, Behavior::Gate(GateKind::GoalUpdated),
        &[port("goal", Unused), port("goals", Unused)])),
    nav2(node(&["PathLongerOnApproach"], BOTH, ONE, Behavior::Gate(GateKind::PathLonger),
        &[optional("prox_len", Real, "3"), optional("length_factor", Real, "2"), port("path", Unused)])),
    nav2(node(&["PauseResumeController"], V4, 1..=4, Behavior::Gate(GateKind::PauseResume),
        &[port("pause_service_name", Unused), port("resume_service_name", Unused)])),
    nav2(node(&["SpeedController"], BOTH, ONE, Behavior::Gate(GateKind::Speed),
        &[optional("min_rate", Real, "0.1"), optional("max_rate", Real, "1"), optional("min_speed", Real, "0"),
          optional("max_speed", Real, "0.5"), port("filter_duration", Unused), port("goal", Unused), port("goals", Unused)])),
];
