//! What each claim asks of a run.

use serde::{Deserialize, Serialize};

use super::{Breach, Detail, Machine, Stop, Tick};
use crate::expr::{ExprId, Graph, Slot, SlotKind};
use crate::model::{Claim, During, Model, Status, Tree};

/// What a claim's machine does about an obstacle or a short rest.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Watch {
    /// It ends the run at once, as [`Stop::Broken`]. It has no tallies.
    Verdict,
    /// It tallies them and goes on, so that the figures cover the whole run.
    Figures,
}

/// What a proof may add to a claim's machine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Demands {
    /// A margin below this counts as meeting the obstacle.
    pub margin: Option<f64>,
    /// The machine ends a `during` of some seconds itself. Otherwise it watches for ever.
    pub counts_ticks: bool,
}

/// A machine whose runs end in [`Stop::Met`] once they cannot break the claim. Any other stop breaks it.
/// Bounds on time, `within` and `during`, are left to whoever counts the ticks.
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
}

impl ClaimMachine {
    pub fn new(model: &Model, tree: &Tree, claim: Claim, watch: Watch) -> Self {
        Self::of(Tick::decide(model, tree, Detail::Watched), claim, watch, Demands::default())
    }

    /// The machine of [`Watch::Verdict`], with more asked of it.
    pub fn demanding(model: &Model, tree: &Tree, claim: Claim, demands: Demands) -> Machine {
        Self::of(Tick::decide(model, tree, Detail::Watched), claim, Watch::Verdict, demands).machine
    }

    fn of(mut tick: Tick, claim: Claim, watch: Watch, demands: Demands) -> Self {
        let (mut obstacle_slots, mut least_rest) = ([None; 3], None);
        match claim {
            Claim::Succeeds { ensures, .. } => {
                tick.expect_success(ensures);
                tick.set_inputs();
            }
            Claim::Reaches { goal, .. } => {
                tick.set_inputs();
                let goal = tick.observe(goal);
                tick.refuse_nan(&[goal], None, false);
                tick.stop_if(goal, Stop::Met);
            }
            Claim::Avoids { obstacle, during } => {
                tick.set_inputs();
                obstacle_slots = tick.watch_obstacle(obstacle, watch, demands.margin);
                match during {
                    During::Run => tick.when_finished(|tick, _, _| tick.stop(Stop::Met)),
                    During::Ticks(last) if demands.counts_ticks => tick.meet_at(last),
                    During::Ticks(_) | During::Forever => {}
                }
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
                obstacle_slots = tick.watch_obstacle(obstacle, watch, demands.margin);
                tick.expect_success(None);
                tick.set_inputs();
            }
        }
        let [margin, least_margin, hit] = obstacle_slots;
        Self { machine: tick.advance(), margin, least_margin, hit, least_rest }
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
