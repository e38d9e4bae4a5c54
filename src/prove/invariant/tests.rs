//! The method alone, with no hunt for a witness to shield it. Most models have a parameter `p`, at one value of which
//! the claim holds and at another of which it just fails.

use super::hints::{self, HintFinding};
use super::*;
use crate::kernel::{self, Verified};
use crate::model::Model;
use crate::progress::Progress;
use crate::prove::Budget;

const SAMPLED: Sampled = Sampled { horizon: 200, ticks: None, margin: None };

fn meter(work: u64) -> Meter {
    let mut meter = Budget::new().seconds(1e6).work(work).start(&Progress::default()).unwrap();
    meter.begin_turn(f64::INFINITY);
    meter
}

/// Of the check `c` of a model with a tick of 0.1 s.
fn obligation(text: &str, p: &str) -> Obligation {
    let text = format!("dt = 0.1\nparams.p = '{p}'\n{text}");
    let model = Model::from_toml(&text).unwrap_or_else(|error| panic!("{error}"));
    Obligation::of(&model, model.resolved_check("c").unwrap())
}

/// By its hints if it has any, and else by guesses.
fn proof(obligation: &Obligation, work: u64) -> Option<Proof> {
    if obligation.hints != crate::tick::Hints::default() {
        return hints::examine(obligation, &SAMPLED, &mut meter(work)).1.map(Proof::Invariant);
    }
    let turn = begin(obligation, &SAMPLED).unwrap().remove(0).advance(&mut meter(work));
    if let Turn::Proposes(proof) = turn { Some(proof) } else { None }
}

/// The claim is proved at `right`. At `wrong`, neither a new search nor that proof gets past the kernel.
#[track_caller]
fn only_at(right: &str, wrong: &str, text: &str) -> Verified {
    let [right, wrong] = [right, wrong].map(|p| obligation(text, p));
    let found = proof(&right, 400_000).expect("the true claim is proved");
    assert!(kernel::verify(&wrong, &found, &Progress::default()).is_err(), "its proof passes for the false claim");
    assert!(proof(&wrong, 30_000).is_none(), "the false claim is proved");
    kernel::verify(&right, &found, &Progress::default()).unwrap()
}

const BRAKING: &str = "integrator = 'euler'
    state = { x = { range = [-50, 0] }, v = { range = [0, 10], clamp = true, start = 0 } }
    input.a = 0
    plant.rate = { x = 'v', v = 'a' }
    leaf.Clear.condition = 'x + v^2 / 4 + 0.5 * v < 0'
    leaf.Brake.set.a = '-2'
    leaf.Go.set.a = '1'
    tree.main = 'Sequence(Fallback(Clear, Brake), Go)'
    [check.c]\n";

#[test]
fn a_bound_that_is_met_exactly_at_rest_is_proved() {
    // While it brakes, x + v²/4 + 0.1 v falls. At rest it does not change, and it may be exactly at its bound.
    let hint = "invariant = 'x + v^2 / 4 + 0.1 * v <= 1'";
    only_at("1", "0.99999999999999999999", &format!("{BRAKING}at.x = [-50, 1]\navoids = 'x > p'\n{hint}"));
}

#[test]
fn a_guard_is_tilted_into_an_invariant() {
    let verified = only_at("0.5", "0.001", &format!("{BRAKING}avoids = 'x > p'"));
    assert!(verified.conjecture.unwrap().invariant.contains("v^2"));
}

#[test]
fn a_quantity_that_braking_conserves_is_kept() {
    let text = "state = { x = [-1, 1], v = [-1, 1] }
        input.a = 0
        plant.rate = { x = 'v', v = 'a' }
        leaf.Clear.condition = 'x + v * abs(v) / 6 < 2'
        leaf.Brake.set.a = '-p'
        leaf.Go.set.a = 'clamp(1 - v, -1, 1)'
        tree.main = 'Sequence(Fallback(Clear, Brake), Go)'
        check.c = { avoids = 'x + v * abs(v) / 6 > 3', invariant = 'x + v * abs(v) / 6 <= 2.5 and v <= 1.5' }";
    let [right, wrong] =
        ["3", "2.9999999"].map(|p| hints::examine(&obligation(text, p), &SAMPLED, &mut meter(400_000)).0);
    assert!(matches!(right, HintFinding::Holds), "{right:?}");
    assert!(!matches!(wrong, HintFinding::Holds));
}

#[test]
fn a_bound_that_is_approached_for_ever_is_proved() {
    let text = "integrator = 'euler'
        state.x = [-5, 0.7]
        leaf.A.rate.x = '3 * (p - x)'
        tree.main = 'A'
        check.c.avoids = 'x > 0.7'";
    only_at("0.7", "0.70000000000000000001", text);
    let text = "state = { x = [-5, 0], y = [-5, 0] }
        leaf.A.next = { x = 'x + 0.3 * (p - x - y)', y = 'y + 0.1 * (p - x - y)' }
        tree.main = 'A'
        check.c.avoids = 'x + y > 0.7'";
    let [right, wrong] =
        ["0.7", "0.7000000001"].map(|p| obligation(&format!("{text}\ncheck.c.from = 'x + y >= -5'"), p));
    assert!(proof(&wrong, 30_000).is_none());
    assert!(proof(&right, 400_000).is_some());
}

#[test]
fn unbounded_variables_are_proved_in_their_differences() {
    let text = "state = { a = [0, 1], b = [5, 6] }
        disturbance.w = [1, 3]
        plant.rate.b = 'w'
        leaf.Far.condition = 'b - a > 2'
        leaf.Slow.rate.a = 'p'
        leaf.Fast.rate.a = '5'
        tree.main = 'Sequence(Fallback(Far, Slow), Fast)'
        check.c.avoids = 'b - a < 1'";
    only_at("1", "1.000001", text);
}

#[test]
fn memory_and_discrete_variables_take_part() {
    let text = "integrator = 'euler'
        state = { x = [0, 1], up = { values = [false, true] } }
        disturbance.gain = { values = [1, 0.5, 2] }
        leaf.Rise = { success = 'x > 1', on_success.up = 'false', rate.x = 'if(x > 1, 0, gain)' }
        leaf.Wait = { success = 'elapsed >= 3' }
        leaf.Sink = { success = 'x < 0', on_success.up = 'true', rate.x = 'if(x < 0, 0, if(up, -0.5, -1))' }
        tree.main = 'Loop(MemorySequence(Rise, Wait, Repeat(2, Sink)))'
        check.c.avoids = 'x > p'";
    only_at("1.2", "1.19999999999", text);
}

#[test]
fn an_ignored_variable_must_not_diverge() {
    let with = |motion: &str| {
        format!(
            "state = {{ x = [0, 1], y = [1, 2], z = [0, 1] }}
            plant.next = {{ y = '{motion}', z = 'z + y' }}
            leaf.A.rate.x = '-x'
            tree.main = 'A'
            check.c = {{ avoids = 'x > 2', invariant = 'x <= 1 and y >= 1' }}"
        )
    };
    only_at("1", "1.001", &with("p * y + 1"));
    only_at("0", "1.001", &with("y + 1 + atan(sqrt(y - p))"));
    only_at("0", "1", &with("y + 1 + atan(1 / (y - 1000 * p))^2"));
    only_at("-1", "1", &with("y + 1 + tanh(exp(p * y))"));
    only_at("4", "64", &with("y + 2 + sin(y^p)"));
}

#[test]
fn an_ellipsoid_is_proved_in_coordinates_of_its_own() {
    // A turn and a scaling, seen through the shear u = x − 30 y.
    let text = "state = { x = [-40, 40], y = [-1, 1] }
        define = { u = 'x - 30 * y', V = 'x^2 - 60 * x * y + 901 * y^2', next_y = 'p * (0.8 * u + 0.6 * y)' }
        leaf.A.next = { y = 'next_y', x = 'p * (0.6 * u - 0.8 * y) + 30 * next_y' }
        tree.main = 'A'
        check.c = { from = 'V <= 1', avoids = 'V > 1' }";
    assert!(only_at("0.9999", "1.0001", text).sets < 100);
}

#[test]
fn a_stable_loop_gets_a_quadratic() {
    let text = "state = { x = [-1, 1], v = [-1, 1] }
        disturbance.w = [-0.2, 0.2]
        leaf.A.rate = { x = 'v', v = 'w - 2 * (x - 0.5) - p * v' }
        tree.main = 'A'
        check.c.avoids = 'x > 6'";
    only_at("1", "0", text);
}

#[test]
fn a_decrease_bounds_the_time() {
    let text = "state.x = [0, 10]
        leaf.A = { success = 'x <= 1', next.x = 'x - p' }
        tree.main = 'A'
        check.c = { succeeds = true, decreases = 'x', within = 2 }";
    // From 10, steps of 0.5 take 18 ticks, and steps of 0.449 take 21.
    assert!((18..=20).contains(&only_at("0.5", "0.449", text).ticks.unwrap()));
    // It creeps towards p, and never gets below that.
    let text = "state.x = [1, 10]
        leaf.A = { success = 'x < 1', next.x = 'p + 0.9 * (x - p)' }
        tree.main = 'A'
        check.c.succeeds = true";
    only_at("0.99", "1", text);
}

#[test]
fn a_wrong_hint_gets_a_state_that_shows_it() {
    let obligation = obligation(&format!("{BRAKING}avoids = 'x > 2'\ninvariant = 'x + v^2 / 5 <= p'"), "1");
    let (HintFinding::Fails(rebuttal, _), None) = hints::examine(&obligation, &SAMPLED, &mut meter(400_000)) else {
        panic!()
    };
    let (machine, level) = (obligation.machine(), |state: &[f64]| state[0] + state[1] * state[1] / 5.0);
    let mut point = machine.start(&rebuttal.state);
    assert_eq!(machine.tick(&mut point), None);
    assert!(
        level(&rebuttal.state) <= 1.0 && level(&point.get_all(&obligation.model.state_slots())) > 1.0,
        "{rebuttal:?}"
    );
}

#[test]
fn a_proof_with_a_part_left_out_or_changed_is_refused() {
    let obligation = obligation(&format!("{BRAKING}avoids = 'x > p'\ninvariant = 'x + v^2 / 4 + 0.1 * v <= 1'"), "2");
    let Some(Proof::Invariant(proof)) = proof(&obligation, 400_000) else { panic!() };
    let changes: [fn(&mut InvariantProof); 7] = [
        |proof| proof.ticks.iter_mut().for_each(|answer| answer.truncate(1)),
        |proof| drop(proof.ticks.pop()),
        |proof| proof.starts.clear(),
        |proof| proof.conjecture.invariant = "x + v^2 / 4 <= 1".to_owned(),
        |proof| proof.conjecture.invariant = "a > 0".to_owned(),
        |proof| proof.conjecture.in_range = vec![0, 1],
        |proof| proof.conjecture.levels = vec![9],
    ];
    assert!(kernel::verify(&obligation, &Proof::Invariant(proof.clone()), &Progress::default()).is_ok());
    for (index, change) in changes.into_iter().enumerate() {
        let mut changed = proof.clone();
        change(&mut changed);
        assert!(kernel::verify(&obligation, &Proof::Invariant(changed), &Progress::default()).is_err(), "{index}");
    }
}
