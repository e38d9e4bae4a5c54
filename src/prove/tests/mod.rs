//! What is proved of random models, against their runs in floats. No hunt for a witness shields the prover here.

mod models;
mod tubes;

use fastrand::Rng;

use super::{Budget, Sampled, Turn};
use crate::eval::Point;
use crate::expr::Interval;
use crate::kernel::cells::{Flow, StoredCell};
use crate::kernel::{Bounds, Cut, Mode, Proof, System, everywhere};
use crate::model::{Model, Region};
use crate::tick::{Machine, Obligation, Stop};
use crate::{Progress, Sampling};
use models::random_model;

/// One run, whose disturbances are always at an end of their range.
struct PlainRun<'a> {
    machine: &'a Machine,
    point: Point<'a>,
    rng: Rng,
    /// The chance that a disturbance changes ends in a tick.
    fickleness: f64,
}

impl<'a> PlainRun<'a> {
    /// From a state, which the memory may follow.
    fn new(machine: &'a Machine, start: &[f64], rng: &mut Rng) -> Self {
        let (mut point, slots) = (machine.start(start), machine.model.state_slots());
        point.set_all(&machine.memory, &start[slots.len()..]);
        machine.model.disturbances().iter().for_each(|each| point.set(each.slot, each.range()[rng.usize(..2)]));
        Self { machine, point, rng: rng.fork(), fickleness: rng.choice([0.0, 0.0, 0.2, 1.0]).unwrap() }
    }

    fn tick(&mut self) -> Option<&'a Stop> {
        for each in self.machine.model.disturbances() {
            if self.rng.f64() < self.fickleness {
                self.point.set(each.slot, each.range()[self.rng.usize(..2)]);
            }
        }
        self.machine.tick(&mut self.point)
    }

    /// How the run ends, if it does by this tick.
    fn end_by(mut self, tick: u64) -> Option<&'a Stop> {
        (0..=tick).find_map(|_| self.tick())
    }

    fn is_in(&self, system: &System, mode: &Mode, bounds: &Bounds) -> bool {
        let slots = [self.machine.model.state_slots(), self.machine.memory.clone()].concat();
        let [lo, hi] = [|range: &Interval| range.lo, |range: &Interval| range.hi]
            .map(|end| system.point(mode, bounds.iter().map(end)));
        // The run is in floats, and the set in reals.
        let near = |(at, value): (usize, f64)| lo[at] - 1e-12 <= value && value <= hi[at] + 1e-12;
        self.point.get_all(&slots).into_iter().enumerate().all(near)
    }
}

/// The corners of a box of two axes, twice each, and points inside it.
fn probes(bounds: &[Interval], rng: &mut Rng) -> Vec<[f64; 2]> {
    let [x, y] = [bounds[0], bounds[1]];
    let mut probes = [[x.lo, y.lo], [x.lo, y.hi], [x.hi, y.lo], [x.hi, y.hi]].repeat(2);
    probes.extend([(); 4].map(|()| [x, y].map(|range| range.lo + rng.f64() * range.width())));
    probes
}

#[test]
fn a_flow_holds_every_run_in_every_tick() {
    let mut held = 0;
    for seed in 0..60 {
        let (model, rng) = (random_model(seed), &mut Rng::with_seed(seed));
        // This machine goes on after the tree has finished.
        let machine = Obligation::of(&model, model.resolved_check("safe").unwrap()).machine();
        let system = System::new(machine, &Region::whole(model.state())).unwrap();
        let mut flow = Flow::new(&system);
        for _ in 0..20 {
            let (mode, width) = (rng.choice(&system.start_modes).unwrap(), 0.5f64.powi(rng.i32(1..9)));
            let bounds: Bounds = [1.1, 0.7]
                .map(|reach| reach * (2.0 * rng.f64() - 1.0))
                .map(|middle| Interval::new(middle - width * rng.f64(), middle + width * rng.f64()))
                .into();
            let mut runs: Vec<PlainRun> = probes(&bounds, rng)
                .into_iter()
                .map(|at| PlainRun::new(&system.machine, &system.point(mode, at), rng))
                .collect();
            flow.start(mode, &bounds, None).unwrap();
            for tick in 0..20 {
                if flow.tick().is_err() {
                    break;
                }
                for run in &mut runs {
                    assert_eq!(run.tick(), None, "seed {seed}, tick {tick}");
                    let is_held = flow.pieces.iter().any(|piece| run.is_in(&system, &piece.mode, &piece.bounds));
                    assert!(is_held, "seed {seed}, tick {tick}, from {bounds:?}");
                    held += 1;
                }
            }
        }
    }
    assert!(held > 100_000, "only {held} states were tried");
}

#[test]
fn runs_from_each_proved_box_succeed_within_its_bound() {
    let (mut boxes, mut tight) = (0, 0);
    for seed in 100..124 {
        let (tree, rng) = (random_model(seed).default_tree(), &mut Rng::with_seed(seed));
        let proved = tree.prove_region(&Sampling::new(), &Budget::new().seconds(1e6).work(8000)).unwrap();
        for ((lo, hi), &ticks) in proved.lo.rows().into_iter().zip(proved.hi.rows()).zip(&proved.ticks) {
            for [x, y] in probes(&[0, 1].map(|axis| Interval::new(lo[axis], hi[axis])), rng) {
                let run = |rng: &mut Rng| PlainRun::new(tree.runs(), &[x, y, lo[2]], rng);
                tight += u32::from(ticks > 0 && run(&mut rng.clone()).end_by(ticks - 1).is_none());
                assert_eq!(run(rng).end_by(ticks), Some(&Stop::Success), "seed {seed}, from {x}, {y} in {ticks}");
            }
            boxes += 1;
        }
    }
    assert!(boxes > 1000 && tight > 1000, "only {boxes} boxes, whose bound {tight} runs met");
}

/// Lists the box and the bound of each proved cell of a stored tree.
fn proved_cells(stored: &mut std::slice::Iter<StoredCell>, bounds: Bounds, found: &mut Vec<(Bounds, u64)>) {
    let &(cut, proof) = stored.next().unwrap();
    found.extend(proof.map(|(_, bound)| (bounds.clone(), bound)));
    if let Some((axis, at, face_is_low)) = cut {
        for is_high in [false, true] {
            proved_cells(stored, Cut { axis, at, face_is_low }.half(&bounds, is_high), found);
        }
    }
}

/// Tries a proof, and runs from each of its cells. Returns whether there was one.
fn runs_bear_out_the_proof(model: &Model, name: &str, rng: &mut Rng) -> bool {
    const WATCHED: u64 = 60;
    let (check, sampled) = (model.resolved_check(name).unwrap(), Sampled { horizon: 40, ticks: None, margin: None });
    let mut meter = Budget::new().seconds(1e6).work(5000).start(&Progress::default()).unwrap();
    let obligation = Obligation::of(model, check);
    let mut method = super::cells::begin(&obligation, &sampled).unwrap().remove(0);
    let Turn::Proposes(proof) = method.advance(&mut meter) else { return false };
    crate::kernel::verify(&obligation, &proof, &Progress::default()).unwrap();
    let Proof::Cells(certificate) = proof else { panic!("cells proposed {proof:?}") };
    let machine = if certificate.counts_ticks { obligation.counting_machine() } else { obligation.machine() };
    let system = System::new(machine, &check.region).unwrap();
    for space in &certificate.spaces {
        let mut cells = Vec::new();
        proved_cells(&mut space.cells.iter(), everywhere(2), &mut cells);
        for (bounds, bound) in cells {
            for at in probes(&bounds, rng) {
                let mut run = PlainRun::new(&system.machine, &system.point(&space.mode.as_slice().into(), at), rng);
                if system.from.is_some_and(|from| space.starts_only && !run.point.holds(from)) {
                    continue;
                }
                let is_timed = obligation.must_end;
                let end = run.end_by(if is_timed { bound } else { WATCHED });
                assert!(end == Some(&Stop::Met) || (end.is_none() && !is_timed), "{name} from {at:?}: {end:?}");
            }
        }
    }
    true
}

#[test]
fn runs_from_each_cell_of_a_certificate_meet_the_claim() {
    let models: Vec<Model> = (200..218).map(random_model).collect();
    for name in models[0].check_names() {
        let rng = &mut Rng::with_seed(1);
        let proved = models.iter().filter(|model| runs_bear_out_the_proof(model, name, rng)).count();
        assert!(proved >= 3, "`{name}` was proved of only {proved} models");
    }
}
