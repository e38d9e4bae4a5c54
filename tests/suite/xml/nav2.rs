//! Nav2's nodes. Each expected run is worked out from the node's rule.

use btspace::Outcome::{Diverged, Failure, Running, Success};
use btspace::Sampling;

use super::{Case, v3, v4};
use crate::support::example;

/// `gate` throttles a child that logs the time, for the 9 ticks that the pipeline lasts.
fn throttled(gate: &str, ports: &str) -> Case {
    v4(&format!(
        "<PipelineSequence><{gate} {ports}><Yes id='{{t}}'/></{gate}><Drive _while='t < 9'/></PipelineSequence>"
    ))
}

#[test]
fn recovery_gives_its_action_one_more_try_than_it_has_retries() {
    v4("<RecoveryNode number_of_retries='2'><No id='1'/><Yes id='2'/></RecoveryNode>").ends(Failure, 0, 12121);
    v4("<RecoveryNode><Fail id='1' n='1'/><Work id='2' n='2'/></RecoveryNode>").ends(Failure, 4, 121);
    v4("<RecoveryNode number_of_retries='5'><No id='1'/><No id='2'/></RecoveryNode>").ends(Failure, 0, 12);
}

#[test]
fn round_robin_fails_after_its_last_child_unless_it_wraps() {
    let tree = "<RecoveryNode number_of_retries='3'><No id='9'/><RoundRobin><Yes id='1'/><Yes id='2'/></RoundRobin></RecoveryNode>";
    assert_eq!(v4(tree).ends(Failure, 0, 9192).reason.unwrap(), "RoundRobin");
    v4(tree).option("defaults.RoundRobin.wrap_around = true").ends(Failure, 0, 9192919);
    v3(tree).ends(Failure, 0, 9192919);
    let all_fail = "<RoundRobin wrap_around='true'><Yes id='1' _failureIf='log > 0'/><Fail id='2' n='1'/><No id='3'/></RoundRobin>";
    v4(&format!("<Repeat num_cycles='2'>{all_fail}</Repeat>")).ends(Failure, 1, 123);
}

#[test]
fn a_pipeline_ticks_earlier_children_again() {
    v4("<PipelineSequence><Yes id='1'/><Work id='2' n='2'/></PipelineSequence>").ends(Success, 2, 1112);
    // The decorator resets the first child, so it is Running again at tick 3, and is halted when the last one succeeds.
    let first = "<ForceSuccess><Work id='1' n='2' _onHalted='log *= 10'/></ForceSuccess>";
    v4(&format!("<PipelineSequence>{first}<Work id='2' n='1'/></PipelineSequence>")).ends(Success, 3, 120);
}

#[test]
fn a_rate_controller_throttles_only_while_it_is_not_reset() {
    throttled("RateController", "hz='0.4'").ends(Success, 9, 369);
    let gate = "<RateController hz='0.4'><Yes id='1'/></RateController>";
    v4(&format!("<ReactiveSequence>{gate}<Work id='2' n='3'/></ReactiveSequence>")).ends(Success, 3, 11112);
}

#[test]
fn a_distance_controller_needs_the_model_to_keep_its_anchor() {
    let case = throttled("DistanceController", "distance='4'");
    case.refused("`DistanceController` reads how far", 2);
    let case = case.with("state.x0 = { range = [0, 1], start = 7 }");
    case.option("gates.DistanceController = { open = 'abs(x - x0) >= distance', restart.x0 = 'x' }")
        .ends(Success, 9, 48);
}

#[test]
fn a_speed_controller_takes_its_period_at_each_expiry() {
    // The first period is 1 s. At speed 0.25 the rate is 0.4 Hz, so 3 ticks; from tick 4 on it is 0.2 Hz.
    let case = throttled("SpeedController", "min_rate='0.2' max_speed='1'");
    case.option("gates.SpeedController.speed = 'if(t < 4, 0.25, -1)'").ends(Success, 9, 149);
}

#[test]
fn a_goal_updated_controller_ticks_once_for_each_goal() {
    let case = throttled("GoalUpdatedController", "").with("state.seen = { values = [0, 1, 2], start = 0 }");
    let gate = "gates.GoalUpdatedController = { open = 'floor(t / 4) != seen', restart.seen = 'floor(t / 4)' }";
    case.option(gate).ends(Success, 9, 48);
}

#[test]
fn path_longer_on_approach_succeeds_without_halting_its_child() {
    let case = v4("<Sequence><PathLongerOnApproach><Drive/></PathLongerOnApproach><Work id='1' n='2'/></Sequence>");
    let trace = case.option("gates.PathLongerOnApproach.open = 't < prox_len'").ends(Success, 5, 1);
    assert_eq!(trace.final_state["x"], 5.0);
}

#[test]
fn pausing_halts_the_work_and_runs_the_transitions() {
    let case = v4(
        "<PauseResumeController><Work id='1' n='3'/><Yes id='2'/><Yes id='3'/><Yes id='4'/></PauseResumeController>",
    );
    case.option("gates.PauseResumeController.open = 'not 2 <= t < 5'").ends(Success, 9, 32241);
}

#[test]
fn the_other_sequences() {
    v4("<NonblockingSequence><Work id='1' n='1'/><Work id='2' n='3'/></NonblockingSequence>").ends(Success, 3, 12);
    v4("<NonblockingSequence><Drive _skipIf='true'/></NonblockingSequence>").ends(Diverged, 0, 0);
    let steps =
        "<PersistentSequence current_child_idx='{step}'><Yes id='1'/><Yes id='2'/><Drive/></PersistentSequence>";
    let case =
        v4(&format!("<Timeout msec='3000'>{steps}</Timeout>")).with("state.step = { values = [0, 1, 2], start = 1 }");
    assert_eq!(case.option("loop = true").ends(Running, 20, 2).final_state["step"], 2.0);
}

#[test]
fn a_single_trigger_fails_until_it_is_reset() {
    v4("<PipelineSequence><SingleTrigger><Yes id='1'/></SingleTrigger><Drive/></PipelineSequence>").ends(Failure, 1, 1);
    // It is reset at tick 1, but a precondition takes the place of the tick that would rearm it.
    let case = v4(
        "<PipelineSequence><SingleTrigger _successIf='t == 2'><Script code='log += t'/></SingleTrigger><Drive/></PipelineSequence>",
    );
    case.option("loop = true").ends(Running, 20, (4..=20).step_by(2).sum());
}

#[test]
fn the_example_runs_its_battery_down_until_it_is_fixed() {
    let model = example("nav/deliver");
    let start = Sampling::new().at("dist", 20).at("battery", 25).at("stuck", 0);
    // One tick of planning and 79 of driving cost 40 %.
    let broken = model.tree("main").unwrap().simulate(&start).unwrap();
    assert_eq!((broken.outcome, broken.time, broken.final_state["battery"]), (Success, 40.0, -15.0));
    for check in ["fixed_keeps_charge", "fixed_arrives"] {
        let summary = model.tree("fixed").unwrap().summary(&Sampling::new().grid([12, 12]).check(check)).unwrap();
        assert_eq!((summary.success_fraction, summary.violated), (1.0, Some(0)));
    }
}
