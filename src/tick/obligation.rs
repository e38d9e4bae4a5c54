//! What each claim asks of a run. A claim is lowered here, once; everything above works from the [`Obligation`].

use std::sync::Arc;

use super::staying::Staying;
use super::{Breach, Detail, Listening, Machine, Stop, Tick};
use crate::eval::{Block, Exit, Label, Program, Step};
use crate::expr::{Constant, ExprId, Graph, Slot, SlotKind};
use crate::model::{Chance, Claim, During, Model, Region, ResolvedCheck, Status, Tree};

/// What must be shown of the runs from some starts: that none ends badly in the obligation's
/// [`machine`](Self::machine), and perhaps that all end well by a deadline. Times are ticks.
#[derive(Clone, Debug)]
pub struct Obligation {
    pub model: Model,
    pub tree: Arc<Tree>,
    pub starts: Region,
    claim: Claim,
    /// Whether a run that goes on for ever breaks the claim.
    pub must_end: bool,
    /// Where runs must end, the last tick at which they may.
    pub deadline: Option<u64>,
    /// Where they need not, the last tick that is watched. Without one they are watched for ever.
    pub watched_until: Option<u64>,
    /// What must not hold.
    pub obstacle: Option<ExprId>,
    /// A margin below this counts as meeting the obstacle. Only a proof asks for one.
    pub margin: Option<f64>,
    /// What must come to hold, if that is not the root's Success.
    pub goal: Option<ExprId>,
    /// Whether each trigger must be answered. A run that then waits for ever breaks the claim.
    pub awaits: bool,
    /// The ticks within which it must be. The machine sees to that, so a proof of safety is then enough.
    pub patience: Option<u64>,
    /// Whether the goal must hold for ever from some tick on.
    pub stays: bool,
    /// The tick from which it must. The machine sees to that, so a proof of safety is then enough.
    pub stays_from: Option<u64>,
    /// The shortest rest that an action may take.
    pub least_rest: Option<u64>,
    /// What is asked of the success region, beside the runs.
    pub clearance: Option<Clearance>,
    /// Whether a run is still watched after its tree has finished.
    pub outlasts_tree: bool,
    /// In place of the claim's own machine, a slice of it.
    slice: Option<Arc<Machine>>,
    /// The probability that suffices, if not every run need meet the claim. A proof for all runs shows that too.
    pub level: Option<Chance>,
    pub hints: Hints,
}

/// What the check suggests for a proof, as it was written. Nothing rests on it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    pub invariant: Option<String>,
    pub decreases: Option<String>,
}

/// Within `inside`, the success region misses the obstacle, and every state within `step` of it is a start.
#[derive(Clone, Copy, Debug)]
pub struct Clearance {
    pub step: Constant,
    pub inside: Option<ExprId>,
}

/// What a claim's machine does about an obstacle or a short rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Watch {
    /// It ends the run at once, as [`Stop::Broken`]. It has no tallies.
    Verdict,
    /// It tallies them and goes on, so that the figures cover the whole run.
    Figures,
}

/// A machine whose runs end in [`Stop::Met`] once they cannot break the claim. Any other stop breaks it.
/// The deadline and the last watched tick are left to whoever counts the ticks.
#[derive(Debug)]
pub struct ClaimMachine {
    pub machine: Machine,
    /// The obstacle's margin in the current tick, if the claim has an obstacle.
    pub margin: Option<Slot>,
    /// Under [`Watch::Figures`], the least margin so far.
    pub least_margin: Option<Slot>,
    /// Under [`Watch::Figures`], 1 once the obstacle has held.
    pub hit: Option<Slot>,
    /// Under [`Watch::Figures`], the shortest rest so far, in ticks.
    pub least_rest: Option<Slot>,
    /// Under [`Watch::Figures`], the longest wait for an answer so far, or the wait for a goal to stay.
    pub longest_wait: Option<Slot>,
    /// Where a goal must stay from some unknown tick on: memory that is 1 if it failed in the last tick.
    pub straying: Option<Slot>,
}

impl Obligation {
    pub fn of(model: &Model, check: &ResolvedCheck) -> Self {
        let [invariant, decreases] =
            [&check.written.invariant, &check.written.decreases].map(|hint| hint.as_ref().map(ToString::to_string));
        Self {
            level: check.level,
            hints: Hints { invariant, decreases },
            ..Self::new(model, &check.tree, check.region.clone(), check.claim)
        }
    }

    pub fn new(model: &Model, tree: &Arc<Tree>, starts: Region, claim: Claim) -> Self {
        let plain = Self {
            model: model.clone(),
            tree: tree.clone(),
            starts,
            claim,
            must_end: false,
            deadline: None,
            watched_until: None,
            obstacle: None,
            margin: None,
            goal: None,
            awaits: false,
            patience: None,
            stays: false,
            stays_from: None,
            least_rest: None,
            clearance: None,
            outlasts_tree: false,
            slice: None,
            level: None,
            hints: Hints::default(),
        };
        match claim {
            Claim::Responds { within, during, .. } => {
                Self { awaits: true, patience: within, outlasts_tree: during != During::Run, ..plain }
            }
            Claim::Succeeds { within, avoiding, .. } => {
                Self { must_end: true, deadline: within, obstacle: avoiding, ..plain }
            }
            Claim::Finishes { within } => Self { must_end: true, deadline: within, ..plain },
            Claim::Stays { goal, within, avoiding } => Self {
                stays: true,
                stays_from: within,
                goal: Some(goal),
                obstacle: avoiding,
                outlasts_tree: true,
                ..plain
            },
            Claim::Reaches { goal, within, avoiding } => Self {
                must_end: true,
                deadline: within,
                goal: Some(goal),
                obstacle: avoiding,
                outlasts_tree: true,
                ..plain
            },
            Claim::Avoids { obstacle, during } => Self {
                obstacle: Some(obstacle),
                watched_until: if let During::Ticks(last) = during { Some(last) } else { None },
                outlasts_tree: during != During::Run,
                ..plain
            },
            Claim::Dwells { ticks } => Self { least_rest: Some(ticks), ..plain },
            Claim::Safeguards { obstacle, step, inside } => {
                Self { must_end: true, obstacle: Some(obstacle), clearance: Some(Clearance { step, inside }), ..plain }
            }
        }
    }

    /// That every run from the starts succeeds by this tick.
    pub fn of_success(model: &Model, tree: &Arc<Tree>, starts: Region, deadline: u64) -> Self {
        Self::new(model, tree, starts, Claim::Succeeds { within: Some(deadline), ensures: None, avoiding: None })
    }

    /// This obligation, to be met by a slice of its machine. Its `margin` is then fixed.
    pub fn on(&self, slice: Machine) -> Self {
        Self { slice: Some(Arc::new(slice)), ..self.clone() }
    }

    /// Only that no run ends badly, up to this tick or for ever.
    pub fn only_safety(&self, watched_until: Option<u64>) -> Self {
        Self { must_end: false, deadline: None, awaits: false, patience: None, watched_until, ..self.clone() }
    }

    /// The same, with another bound on the wait for an answer.
    pub fn with_patience(&self, patience: Option<u64>) -> Self {
        let mut other = self.clone();
        if let Claim::Responds { within, .. } = &mut other.claim {
            (*within, other.patience) = (patience, patience);
        }
        other
    }

    /// The same, with another tick from which the goal must stay.
    pub fn staying_from(&self, tick: Option<u64>) -> Self {
        let mut other = self.clone();
        if let Claim::Stays { within, .. } = &mut other.claim {
            (*within, other.stays_from, other.slice) = (tick, tick, None);
        }
        other
    }

    /// An open-ended obligation, with a bound on its wait.
    pub fn bounded_by(&self, ticks: u64) -> Self {
        self.with_patience(Some(ticks)).staying_from(Some(ticks))
    }

    /// Whether a trigger, or a goal that must stay, may wait for any time, but not for ever. No stop of the machine tells of that.
    pub fn is_open_ended(&self) -> bool {
        (self.awaits && self.patience.is_none()) || (self.stays && self.stays_from.is_none())
    }

    /// Whether it asks for the root's Success, at any time, and for nothing else.
    pub fn is_plain_success(&self) -> bool {
        matches!(self.claim, Claim::Succeeds { within: None, ensures: None, .. }) && self.obstacle.is_none()
    }

    /// The last tick that can matter to the claim, if there is one.
    pub fn last_tick(&self) -> Option<u64> {
        self.deadline.or(self.watched_until)
    }

    /// Whether its machine is a slice, which does not follow all of the state and the memory.
    pub fn is_sliced(&self) -> bool {
        self.slice.is_some()
    }

    /// The machine that ends a run as soon as it has met or broken the claim.
    pub fn machine(&self) -> Machine {
        self.slice.as_deref().map_or_else(|| self.watching(Watch::Verdict).machine, Machine::clone)
    }

    /// The same, but it counts ticks in its memory and so ends a run itself at [`watched_until`](Self::watched_until).
    pub fn counting_machine(&self) -> Machine {
        if let Some((slice, last)) = self.slice.as_ref().zip(self.watched_until) {
            return slice.counting_to(last);
        }
        ClaimMachine::lower(&self.model, &self.tree, self.claim, Watch::Verdict, self.margin, self.watched_until)
            .machine
    }

    pub fn watching(&self, watch: Watch) -> ClaimMachine {
        ClaimMachine::lower(&self.model, &self.tree, self.claim, watch, self.margin, None)
    }
}

impl Machine {
    /// This machine, but with each tick after `last` ending the run well before it does anything.
    fn counting_to(&self, last: u64) -> Self {
        let mut machine = self.clone();
        let (met, Program { graph, blocks }) = (machine.new_stop(Stop::Met), &mut machine.program);
        let clock = graph.new_slot(SlotKind::Discrete);
        let now = graph.read(clock);
        let (condition, later) = (graph.is(now, last as f64 + 1.0), graph.plus(now, 1.0));
        blocks.iter_mut().for_each(|block| block.exit.retarget(|to| Label(to.0 + 3)));
        let first = [
            Block { steps: Vec::new(), exit: Exit::Branch { condition, yes: Label(1), no: Label(2) } },
            Block { steps: Vec::new(), exit: Exit::Stop(met) },
            Block { steps: vec![Step::Assign(vec![(clock, later)])], exit: Exit::Jump(Label(3)) },
        ];
        blocks.splice(..0, first);
        machine.memory.push(clock);
        machine
    }
}

impl ClaimMachine {
    /// For an analysis that watches runs for an obstacle or a short rest, with no check.
    pub fn new(model: &Model, tree: &Tree, claim: Claim, watch: Watch) -> Self {
        Self::lower(model, tree, claim, watch, None, None)
    }

    fn lower(model: &Model, tree: &Tree, claim: Claim, watch: Watch, margin: Option<f64>, last: Option<u64>) -> Self {
        let listening = Listening { claims: &claim.predicates(), ..Default::default() };
        let mut tick = Tick::listening(model, tree, Detail::Watched, listening);
        let (mut obstacle_slots, mut least_rest) = ([None; 3], None);
        let mut staying = Staying::default();
        let mut avoid = |tick: &mut Tick, obstacle: Option<ExprId>| {
            tick.set_inputs();
            obstacle.into_iter().for_each(|obstacle| obstacle_slots = tick.watch_obstacle(obstacle, watch, margin));
        };
        match claim {
            Claim::Succeeds { ensures, avoiding: None, .. } => {
                let ensures = ensures.map(|ensures| tick.recall(ensures));
                tick.expect_success(ensures);
                tick.set_inputs();
            }
            Claim::Succeeds { ensures, avoiding, .. } => {
                let ensures = ensures.map(|ensures| tick.recall(ensures));
                avoid(&mut tick, avoiding);
                tick.expect_success(ensures);
            }
            Claim::Stays { goal, within, avoiding } => {
                avoid(&mut tick, avoiding);
                staying = tick.expect_staying(goal, within, watch);
            }
            Claim::Reaches { goal, avoiding, .. } => {
                avoid(&mut tick, avoiding);
                let goal = tick.observe(goal);
                tick.refuse_nan(&[goal], None, false);
                tick.stop_if(goal, Stop::Met);
            }
            Claim::Avoids { obstacle, during } => {
                tick.set_inputs();
                obstacle_slots = tick.watch_obstacle(obstacle, watch, margin);
                if during == During::Run {
                    tick.when_finished(|tick, _, _| tick.stop(Stop::Met));
                }
                last.into_iter().for_each(|last| tick.meet_at(last));
            }
            Claim::Finishes { .. } => {
                tick.when_finished(|tick, _, _| tick.stop(Stop::Met));
                tick.set_inputs();
            }
            Claim::Responds { trigger, goal, within, during } => {
                tick.set_inputs();
                tick.expect_answers(trigger, goal, within, during);
            }
            Claim::Dwells { ticks } => {
                tick.when_finished(|tick, _, _| tick.stop(Stop::Met));
                match watch {
                    Watch::Verdict => tick.refuse_short_rests(ticks),
                    Watch::Figures => least_rest = Some(tick.least_rest()),
                }
                tick.set_inputs();
            }
            Claim::Safeguards { obstacle, .. } => {
                obstacle_slots = tick.watch_obstacle(obstacle, watch, margin);
                tick.expect_success(None);
                tick.set_inputs();
            }
        }
        let [margin, least_margin, hit] = obstacle_slots;
        let longest_wait = if watch == Watch::Figures { tick.longest_wait().or(staying.settled_at) } else { None };
        Self {
            machine: tick.advance(),
            margin,
            least_margin,
            hit,
            least_rest,
            longest_wait,
            straying: staying.straying,
        }
    }
}

impl Tick<'_> {
    fn meet_at(&mut self, last: u64) {
        let clock = self.new_memory();
        let graph = self.graph();
        let now = graph.read(clock);
        let (is_last, later) = (graph.is(now, last as f64), graph.plus(now, 1.0));
        self.stop_if(is_last, Stop::Met);
        self.program.set(clock, later);
    }

    fn expect_success(&mut self, ensures: Option<ExprId>) {
        self.when_finished(|tick, status, culprit| {
            if status == Status::Failure {
                return tick.stop(Stop::Failure(culprit));
            }
            if let Some(ensures) = ensures {
                tick.refuse_nan(&[ensures], None, false);
                let broken = tick.graph().not(ensures);
                tick.stop_if(broken, Stop::Broken(Breach::NotEnsured));
            }
            tick.stop(Stop::Met);
        });
    }

    /// Returns the slots of the margin, the least margin and the hit.
    fn watch_obstacle(&mut self, obstacle: ExprId, watch: Watch, least: Option<f64>) -> [Option<Slot>; 3] {
        let score = self.graph().margin(obstacle);
        let (obstacle, score) = (self.observe(obstacle), self.observe(score));
        self.refuse_nan(&[obstacle], None, false);
        if watch == Watch::Verdict {
            self.stop_if(obstacle, Stop::Broken(Breach::Obstacle));
            if let Some(least) = least {
                let too_near = self.graph().below(score, least);
                self.stop_if(too_near, Stop::Broken(Breach::Obstacle));
            }
            return [None; 3];
        }
        let margin = self.temporary(SlotKind::Unchecked, score);
        let score = self.graph().read(margin);
        let (least, hit) = (self.least(score), self.new_tally(0.0));
        let after = self.program.only_if(obstacle);
        self.program.set(hit, Graph::ONE);
        self.program.place(after);
        [margin, least, hit].map(Some)
    }
}
