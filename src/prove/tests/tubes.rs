//! Tubes of random models, against their runs in floats.

use fastrand::Rng;

use super::{PlainRun, probes, random_model};
use crate::Progress;
use crate::expr::Interval;
use crate::kernel::tube::{Fineness, Section, Tube};
use crate::kernel::{self, Bounds, System};
use crate::model::Region;
use crate::prove::{Budget, Sampled, Turn};
use crate::tick::{Obligation, Stop};

/// Whether the run's state is in the section, as far as its box and some directions can tell.
fn is_in(run: &PlainRun, system: &System, section: &Section, rng: &mut Rng) -> bool {
    let position = run.point.get_all(&system.axes);
    let is_level = |_| {
        let weights = [rng.f64() - 0.5, rng.f64() - 0.5];
        section.range_along(&weights, &position).is_some_and(|range| range.lo <= 1e-11 && range.hi >= -1e-11)
    };
    run.is_in(system, &section.mode, &section.bounds()) && (0..4).all(is_level)
}

#[test]
fn a_tube_holds_every_run_in_every_tick() {
    let (mut held, mut joins, mut constrained) = (0, 0, 0);
    for seed in 0..48 {
        let (model, rng) = (random_model(seed), &mut Rng::with_seed(seed));
        let machine = Obligation::of(&model, model.resolved_check("safe").unwrap()).machine();
        let system = System::new(machine, &Region::whole(model.state())).unwrap();
        for _ in 0..6 {
            let (mode, width) = (rng.choice(&system.start_modes).unwrap(), 0.5f64.powi(rng.i32(1..7)));
            let middles = [1.0, 0.6].map(|reach| reach * (2.0 * rng.f64() - 1.0));
            let bounds: Bounds = middles.map(|middle| Interval::new(middle - width * rng.f64(), middle + width)).into();
            let starts = probes(&bounds, rng).into_iter().map(|at| system.point(mode, at));
            let mut runs: Vec<PlainRun> = starts.map(|start| PlainRun::new(&system.machine, &start, rng)).collect();
            let fineness = Fineness { generators: rng.usize(4..30), sections: rng.usize(1..6) };
            let mut tube = Tube::of_starts(&system, fineness, mode, &bounds).unwrap();
            while tube.ticks < 16 && tube.tick().is_ok() {
                for run in &mut runs {
                    assert_eq!(run.tick(), None, "seed {seed}, tick {}", tube.ticks);
                    let is_held = tube.sections.iter().any(|section| is_in(run, &system, section, rng));
                    assert!(is_held, "seed {seed}, tick {}, from {bounds:?}", tube.ticks);
                    held += 1;
                }
                constrained += tube.sections.iter().filter(|section| !section.zonotope.constraints.is_empty()).count();
            }
            joins += tube.joins;
        }
    }
    assert!(held > 20_000 && joins > 1000 && constrained > 300, "only {held}, {joins} and {constrained} were tried");
}

#[test]
fn runs_bear_out_each_proof_by_tubes() {
    const WATCHED: u64 = 100;
    let mut proved = 0;
    for (seed, name) in
        (300..312).flat_map(|seed| ["ends", "reaches", "safe", "safe_until_done", "calm"].map(|name| (seed, name)))
    {
        let (model, rng) = (random_model(seed), &mut Rng::with_seed(seed));
        let obligation = Obligation::of(&model, model.resolved_check(name).unwrap());
        let mut meter = Budget::new().seconds(1e6).work(20_000).start(&Progress::default()).unwrap();
        let sampled = Sampled { horizon: 40, ticks: None, margin: None };
        let mut method = crate::prove::tube::begin(&obligation, &sampled).unwrap().remove(0);
        let Turn::Proposes(proof) = method.advance(&mut meter) else { continue };
        let ticks = kernel::verify(&obligation, &proof, &Progress::default()).unwrap().ticks;
        let system = System::new(obligation.machine(), &obligation.starts).unwrap();
        for mode in system.start_modes.iter().cycle().take(16) {
            for at in probes(&system.start_bounds, rng) {
                let mut run = PlainRun::new(&system.machine, &system.point(mode, at), rng);
                if system.from.is_none_or(|from| run.point.holds(from)) {
                    let end = run.end_by(ticks.unwrap_or(WATCHED));
                    assert!(
                        end == Some(&Stop::Met) || (end.is_none() && ticks.is_none()),
                        "{seed} {name} {at:?}: {end:?}"
                    );
                }
            }
        }
        proved += 1;
    }
    assert!(proved >= 8, "only {proved} claims were proved");
}

#[test]
fn a_tube_ends_in_an_invariant() {
    // y gains 3 + 1.5 + 0.75, less 0.5 each time, at most; once x is below 0.5 it stands still, so it ends at 3.85 or less.
    let obligation = |limit: &str| {
        let text = format!(
            "dt = 1\nstate = {{ x = [2, 3], y = [0, 0.1] }}\nleaf.A.next = {{ x = 'x / 2', y = 'y + max(x - 0.5, 0)' }}\n\
             tree.main = 'A'\ncheck.it.avoids = 'y > {limit}'"
        );
        let model = crate::Model::from_toml(&text).unwrap();
        Obligation::of(&model, model.resolved_check("it").unwrap())
    };
    let mut meter = Budget::new().seconds(1e6).work(500_000).start(&Progress::default()).unwrap();
    let sampled = Sampled { horizon: 40, ticks: None, margin: Some(1.15) };
    let mut method = crate::prove::tube::handover::begin(&obligation("5"), &sampled).unwrap().remove(0);
    let Turn::Proposes(mut proof) = method.advance(&mut meter) else { panic!("no proof was found") };
    let verified = kernel::verify(&obligation("5"), &proof, &Progress::default()).unwrap();
    assert_eq!(verified.methods, [crate::ProofMethod::Tube, crate::ProofMethod::Invariant]);
    assert!(kernel::verify(&obligation("3.84"), &proof, &Progress::default()).is_err());
    let kernel::Proof::Tube(tube) = &mut proof else { panic!("it is no tube") };
    tube.handover.as_mut().unwrap().bounds[1][1] = 3.8;
    assert!(kernel::verify(&obligation("5"), &proof, &Progress::default()).is_err());
}
