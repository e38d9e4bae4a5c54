//! A draw in a loop, on each evaluator.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::eval::enclose::Paths;
use crate::eval::{Dice, Draw, Draws, LANES, Lanes, Mask, Passed, Point, Program, ProgramBuilder, Tape};
use crate::expr::{Binary, Graph, Slot, SlotKind};

/// Draws three digits from 1 to 3, and leaves the number that they spell in the slot.
fn three_digits() -> (Program, Slot) {
    let mut program = ProgramBuilder::new(Graph::new());
    let [number, digit] = [(); 2].map(|()| program.graph.new_slot(SlotKind::Discrete));
    let again = program.label();
    program.set(number, Graph::ZERO);
    program.place(again);
    let values = [1.0, 2.0, 3.0].map(|value| program.graph.number(value)).into();
    program.draw(Draw { site: 0, slot: digit, values, steers_loop: false, chance: None });
    let graph = &mut program.graph;
    let (so_far, last, ten) = (graph.read(number), graph.read(digit), graph.number(10.0));
    let shifted = graph.binary(Binary::Mul, so_far, ten);
    let (longer, is_short) = (graph.binary(Binary::Add, shifted, last), graph.below(so_far, 100.0));
    program.set(number, longer);
    program.jump_if(is_short, again);
    (program.finish(), number)
}

fn on_a_point(draws: Draws) -> f64 {
    let (program, number) = three_digits();
    let mut point = Point::new(&program.graph);
    point.draws = draws;
    point.tick(&program);
    let digit = |passed: &Passed| if let Passed::Draw { option, .. } = passed { *option as f64 + 1.0 } else { 0.0 };
    assert_eq!(point.passed.iter().map(digit).fold(0.0, |sum, digit| 10.0 * sum + digit), point.get(number));
    point.get(number)
}

fn on_enclosures(draws: Option<Draws>) -> BTreeSet<u32> {
    let ((program, number), mut found) = (three_digits(), BTreeSet::new());
    let mut paths = Paths::new(&program.graph);
    paths.start(0).draws = draws.map(|draws| (draws, Default::default()));
    let ended = paths.follow(&program.blocks, |frame, _| {
        assert!(frame.slots[number.index()].range.is_point());
        found.insert(frame.slots[number.index()].range.lo as u32);
        Ok(())
    });
    assert_eq!(ended, Ok(()));
    found
}

fn all_numbers() -> BTreeSet<u32> {
    (0..27).map(|index| 111 + index / 9 * 100 + index / 3 % 3 * 10 + index % 3).collect()
}

#[test]
fn a_list_gives_its_options_in_turn_and_then_the_last() {
    let listed = Draws::Listed(Arc::new(vec![vec![2, 1]]));
    assert_eq!(on_a_point(Draws::default()), 111.0);
    assert_eq!(on_a_point(listed.clone()), 322.0);
    assert_eq!(on_enclosures(Some(listed)), [322].into());
}

#[test]
fn enclosures_follow_every_option() {
    assert_eq!(on_enclosures(None), all_numbers());
}

#[test]
fn lanes_roll_the_dice_as_a_point_does() {
    let (program, number) = three_digits();
    let tape = Tape::compile(&program);
    let rolled = |dice: fn(u64) -> Dice| {
        let mut lanes = Lanes::new(&tape);
        (0..LANES).for_each(|lane| lanes.set_dice(lane, dice(lane as u64)));
        lanes.tick(!Mask::NONE);
        let same = |lane| {
            assert_eq!(lanes.get(number, lane), on_a_point(Draws::Rolled(dice(lane as u64))));
            lanes.get(number, lane) as u32
        };
        (0..LANES).map(same).collect::<BTreeSet<u32>>()
    };
    assert_eq!(rolled(Dice::Fresh), all_numbers());
    assert_eq!(rolled(Dice::Steady), [111, 222, 333].into());
}
