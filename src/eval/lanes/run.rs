//! Steers the lanes through a tape's blocks.

use fearless_simd::{Level, Simd};
use nalgebra::DVector;

use super::bulk::Gathered;
use super::kernels::{Active, Kernels, Register, resolve};
use super::ladder::Ladder;
use super::mask::{LANES, Mask};
use super::tape::{Jump, Op, Predicate, Reg, Tape, TapeBlock, Test};
use crate::eval::{Call, Dice, Exit, Label, StopId};
use crate::expr::{Slot, dispatch, simd_level};

/// After a rung of a ladder with fewer lanes, the rest are taken to be too scattered to sort by whole registers.
const FEWEST_LANES_OF_A_RUNG: u32 = 8;

/// The slots of [`LANES`] runs, and the scratch space to tick them. Each thread has its own.
pub struct Lanes<'a> {
    tape: &'a Tape,
    level: Level,
    registers: Vec<Register>,
    scratch: Box<[Register; 2]>,
    saved: Vec<Register>,
    steering: Steering,
}

/// Where each lane is, and what it has chosen, within a tick.
struct Steering {
    waiting: Vec<Mask>,
    /// One bit for each block that has lanes waiting.
    due: Vec<u64>,
    /// No word of `due` before this one has a bit.
    first_due: usize,
    masks: Vec<Mask>,
    memos: Vec<Mask>,
    /// For each choice, the lanes that have made it, and those of each value.
    choices: Vec<(Mask, Vec<(u32, Mask)>)>,
    made: Vec<usize>,
    marked: Vec<bool>,
    stopped: Vec<(StopId, Mask)>,
    gathered: Vec<Gathered>,
    /// For each lane, its dice and the draws that it has made.
    dice: Vec<(Dice, u64)>,
}

impl<'a> Lanes<'a> {
    /// Lanes with every slot 0.
    pub fn new(tape: &'a Tape) -> Self {
        Self::with_level(tape, simd_level())
    }

    pub fn with_level(tape: &'a Tape, level: Level) -> Self {
        let steering = Steering {
            waiting: vec![Mask::NONE; tape.blocks.len()],
            due: vec![0; tape.blocks.len().div_ceil(64)],
            first_due: 0,
            masks: vec![Mask::NONE; tape.masks],
            memos: vec![Mask::NONE; tape.memos],
            choices: vec![Default::default(); tape.choices],
            made: Vec::new(),
            marked: vec![false; tape.marks],
            stopped: Vec::new(),
            gathered: Vec::new(),
            dice: vec![Default::default(); LANES],
        };
        Self {
            tape,
            level,
            registers: (0..tape.registers).map(|_| Register::zeros()).collect(),
            scratch: Box::new([Register::zeros(), Register::zeros()]),
            saved: Vec::new(),
            steering,
        }
    }

    #[inline]
    pub fn get(&self, slot: Slot, lane: usize) -> f64 {
        self.registers[slot.index()].lane(lane).get()
    }

    #[inline]
    pub fn set(&self, slot: Slot, lane: usize, value: f64) {
        self.registers[slot.index()].lane(lane).set(value);
    }

    /// Sets a slot in every lane.
    #[inline(always)]
    pub fn fill(&self, slot: Slot, value: impl Fn(usize) -> f64) {
        for (group, values) in self.registers[slot.index()].0.iter().enumerate() {
            values.set(std::array::from_fn(
                #[inline(always)]
                |lane| value(group * 8 + lane),
            ));
        }
    }

    /// Gives a lane the dice for its next tick. They are nominal at first.
    pub fn set_dice(&mut self, lane: usize, dice: Dice) {
        self.steering.dice[lane] = (dice, 0);
    }

    /// Runs one tick in the lanes `live`. Other lanes keep their slots.
    #[inline]
    pub fn tick(&mut self, live: Mask) {
        let Self { tape, registers, scratch, steering, .. } = self;
        dispatch!(self.level, simd => steering.run(tape, &Kernels { simd, registers, scratch }, live));
    }

    /// The lanes that the last tick stopped, and how.
    pub fn stopped(&self) -> &[(StopId, Mask)] {
        &self.steering.stopped
    }

    /// For each mark, whether any lane has passed it since these lanes were made.
    pub fn marked(&self) -> &[bool] {
        &self.steering.marked
    }

    /// Remembers `slots` in `lanes`. Every call names the same slots.
    pub fn save(&mut self, slots: &[Slot], lanes: Mask) {
        self.saved.resize_with(slots.len(), Register::zeros);
        let Self { registers, scratch, saved, .. } = self;
        dispatch!(self.level, simd => for (slot, copy) in slots.iter().zip(saved.iter()) {
            Kernels { simd, registers, scratch }.copy(&registers[slot.index()], copy, &lanes);
        });
    }

    /// Those of `lanes` in which `slots`, the saved ones or the first of them, have their saved bits.
    pub fn unchanged(&mut self, slots: &[Slot], mut lanes: Mask) -> Mask {
        let Self { registers, scratch, saved, steering, .. } = self;
        let same = &mut steering.masks[Test::SCRATCH];
        dispatch!(self.level, simd => for (slot, copy) in slots.iter().zip(saved.iter()) {
            if lanes.any() {
                Kernels { simd, registers, scratch }.identical(same, &registers[slot.index()], copy, &Active::new(simd, lanes));
                lanes &= *same;
            }
        });
        lanes
    }
}

impl Steering {
    #[inline(always)]
    fn send(&mut self, lanes: Mask, to: Label) {
        if lanes.any() {
            self.waiting[to.0] |= lanes;
            self.make_due(to);
        }
    }

    #[inline(always)]
    fn make_due(&mut self, block: Label) {
        self.due[block.0 / 64] |= 1 << (block.0 % 64);
        self.first_due = self.first_due.min(block.0 / 64);
    }

    #[inline(always)]
    fn next_block(&mut self) -> Option<(usize, Mask)> {
        while *self.due.get(self.first_due)? == 0 {
            self.first_due += 1;
        }
        let word = &mut self.due[self.first_due];
        let block = self.first_due * 64 + word.trailing_zeros() as usize;
        *word &= *word - 1;
        Some((block, std::mem::take(&mut self.waiting[block])))
    }

    #[inline(always)]
    fn run<S: Simd>(&mut self, tape: &Tape, kernels: &Kernels<S>, live: Mask) {
        self.stopped.clear();
        self.memos.fill(Mask::NONE);
        for choice in self.made.drain(..) {
            self.choices[choice].0 = Mask::NONE;
            self.choices[choice].1.clear();
        }
        let mut next = live.any().then_some((0, live));
        while let Some((mut block, lanes)) = next {
            let active = Active::new(kernels.simd, lanes);
            // While the lanes agree and no others are before them, they need no steering.
            loop {
                let TapeBlock { ops, jump, .. } = &tape.blocks[block];
                for op in &tape.ops[ops.clone()] {
                    self.operate(op, kernels, &active);
                }
                match self.leave(tape, jump, kernels, &active) {
                    Some(to) if self.is_before_all_due(to) => block = to.0,
                    Some(to) => break self.send(active.lanes, to),
                    None => break,
                }
            }
            next = self.next_block();
        }
    }

    /// It may say no where the answer is yes.
    #[inline(always)]
    fn is_before_all_due(&self, block: Label) -> bool {
        self.due.get(self.first_due).is_none_or(|word| block.0 < self.first_due * 64 + word.trailing_zeros() as usize)
    }

    #[inline(always)]
    fn operate<S: Simd>(&mut self, op: &Op, kernels: &Kernels<S>, active: &Active) {
        match op {
            Op::Compute(into, number) | Op::Store(into, number) => {
                kernels.number(*into, number, &mut self.masks, active, matches!(op, Op::Store(..)))
            }
            Op::SinCos { angle, results, memo } => {
                let known = memo.map_or(Mask::NONE, |memo| self.memos[memo]);
                memo.iter().for_each(|memo| self.memos[*memo] |= active.lanes);
                kernels.sin_cos(*results, *angle, &Active::new(kernels.simd, active.lanes & !known), known.any());
            }
            Op::Bulk(bulk) => bulk.run(kernels.simd.level(), kernels.registers, &active.lanes, &mut self.gathered),
            Op::Test(into, Predicate::And(a, b)) => {
                self.masks[*into] = resolve(&self.masks, *a) & resolve(&self.masks, *b)
            }
            Op::Test(into, Predicate::Chosen(choice, value)) => {
                let made = self.choices[choice.index()].1.iter().filter(|made| made.0 == *value);
                self.masks[*into] = made.fold(Mask::NONE, |lanes, made| lanes | made.1);
            }
            Op::Test(into, predicate) => kernels.comparison(&mut self.masks[*into], predicate, active),
            Op::Choose(choice, value) => {
                let (chosen, values) = &mut self.choices[choice.index()];
                if values.is_empty() {
                    self.made.push(choice.index());
                } else if (*chosen & active.lanes).any() {
                    values.retain_mut(|made| {
                        made.1 &= !active.lanes;
                        made.1.any()
                    });
                }
                *chosen |= active.lanes;
                values.push((*value, active.lanes));
            }
            Op::Mark(mark) => self.marked[*mark] = true,
            Op::Call(call) => call_each(call, kernels.registers, active.lanes),
            Op::Draw(draw) => {
                let (draw, values) = &**draw;
                for lane in active.lanes.lanes() {
                    let (dice, earlier) = &mut self.dice[lane];
                    kernels.registers[draw.slot.index()].lane(lane).set(values[dice.option(draw, *earlier)]);
                    *earlier += 1;
                }
            }
        }
    }

    /// Returns the block that all the lanes go on to, or else sends each on its way.
    #[inline(always)]
    fn leave<S: Simd>(&mut self, tape: &Tape, jump: &Jump, kernels: &Kernels<S>, active: &Active) -> Option<Label> {
        let mut lanes = active.lanes;
        match jump {
            Jump::To(to) => return Some(*to),
            Jump::Branch { test, yes, no } => {
                let holds = resolve(&self.masks, *test);
                let (taken, others) = (lanes & holds, lanes & !holds);
                if !taken.any() {
                    return Some(*no);
                } else if !others.any() {
                    return Some(*yes);
                }
                self.send(taken, *yes);
                self.send(others, *no);
            }
            Jump::Switch { choice, cases, otherwise } => {
                for at in 0..self.choices[choice.index()].1.len() {
                    let (value, chosen) = self.choices[choice.index()].1[at];
                    self.send(lanes & chosen, Exit::case(cases, *otherwise, Some(value)));
                }
                self.send(lanes & !self.choices[choice.index()].0, *otherwise);
            }
            Jump::Ladder(value, ladder) => {
                let (values, mut left) = (&kernels.registers[*value], lanes.count());
                while let Some(first) = lanes.lanes().next() {
                    let rung = ladder.rung(values.lane(first).get());
                    let same = &mut self.masks[Test::SCRATCH];
                    kernels.between(same, *value, ladder.sign, ladder.range(rung), &Active::new(kernels.simd, lanes));
                    let together = lanes & *same;
                    self.send(together, ladder.targets[rung]);
                    lanes &= !together;
                    left -= together.count();
                    // An infinite value is in no range.
                    if together.count() < FEWEST_LANES_OF_A_RUNG.min(left) {
                        self.scatter(tape, kernels.registers, values, ladder, lanes);
                        break;
                    }
                }
            }
            Jump::Stop(stop) => self.stopped.push((*stop, lanes)),
            Jump::Next => {}
        }
        None
    }

    /// Takes each lane alone up a ladder and, if it can, through the block that it comes to. That costs less than steering a mask of one or two lanes.
    #[inline(never)]
    fn scatter(&mut self, tape: &Tape, registers: &[Register], values: &Register, ladder: &Ladder, lanes: Mask) {
        // All are found first, so that the processor can fetch one lane's block while it works on another's.
        let mut targets = [Label(0); LANES];
        lanes.lanes().for_each(|lane| targets[lane] = ladder.targets[ladder.rung(values.lane(lane).get())]);
        for lane in lanes.lanes() {
            let (mut to, block) = (targets[lane], &tape.blocks[targets[lane].0]);
            if block.suits_one_lane {
                for op in &tape.ops[block.ops.clone()] {
                    match op {
                        Op::Compute(into, number) | Op::Store(into, number) => {
                            let read = |register: Reg| registers[register].lane(lane).get();
                            let holds = |test| resolve(&self.masks, test).contains(lane);
                            registers[*into].lane(lane).set(number.in_lane(read, holds));
                        }
                        Op::Mark(mark) => self.marked[*mark] = true,
                        _ => unreachable!("the block only computes"),
                    }
                }
                let Jump::To(next) = block.jump else { continue };
                to = next;
            }
            self.waiting[to.0].insert(lane);
            self.make_due(to);
        }
    }
}

fn call_each(call: &Call, registers: &[Register], lanes: Mask) {
    let mut arguments = DVector::zeros(call.arguments.len());
    let mut results = vec![0.0; call.results.len()];
    for lane in lanes.lanes() {
        for (argument, slot) in arguments.iter_mut().zip(&call.arguments) {
            *argument = registers[slot.index()].lane(lane).get();
        }
        (call.function)(&arguments, &mut results);
        call.results.iter().zip(&results).for_each(|(slot, result)| registers[slot.index()].lane(lane).set(*result));
    }
}
