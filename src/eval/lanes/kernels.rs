//! The loops over a register's groups. Everything here is inlined into code for one instruction set.

use std::cell::Cell;

use fearless_simd::{f64x8, mask64x8, prelude::*};

use super::bits::{pack, unpack};
use super::mask::{GROUPS, Mask, SPANS};
use super::tape::{Number, Predicate, ScaledRegister, Test};
use crate::expr::{Activation, Binary, ReducedAngles, Unary, of_large_angle};

/// One number for each lane. An operation may write the register that it reads.
#[repr(align(64))]
pub struct Register(pub [Cell<[f64; 8]>; GROUPS]);

impl Register {
    pub fn zeros() -> Self {
        Self(std::array::from_fn(|_| Cell::new([0.0; 8])))
    }

    #[inline(always)]
    pub fn lane(&self, lane: usize) -> &Cell<f64> {
        &self.0[lane / 8].as_array_of_cells()[lane % 8]
    }
}

/// The lanes of the block that is running.
#[derive(Clone, Copy)]
pub struct Active {
    pub lanes: Mask,
    groups: u32,
    /// Whether the lanes are so few that picking out their groups is faster than taking whole spans.
    is_sparse: bool,
    /// Whether each span has all its lanes, or none.
    is_solid: bool,
}

impl Active {
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, lanes: Mask) -> Self {
        let (groups, spans) = (lanes.groups(simd), lanes.spans_with(simd, 0) ^ ((1 << SPANS) - 1));
        let is_sparse = groups.count_ones() < 2 * spans.count_ones();
        Self { lanes, groups, is_sparse, is_solid: spans == lanes.spans_with(simd, u32::MAX) }
    }
}

/// Runs `$body` for each group in the bits `$groups`.
macro_rules! each_group {
    ($groups:expr, $group:ident => $body:expr) => {{
        let mut groups: u32 = $groups;
        while groups != 0 {
            let $group = groups.trailing_zeros() as usize % GROUPS;
            groups &= groups - 1;
            $body;
        }
    }};
}

/// Runs `$body` for each span that has some of `$lanes`. The processor foresees these branches, and so
/// starts on the loads before the mask is ready.
macro_rules! each_span {
    ($lanes:expr, $span:ident => $body:expr) => {
        for $span in 0..SPANS {
            if $lanes.span($span) != 0 {
                $body;
            }
        }
    };
}

pub struct Kernels<'a, S> {
    pub simd: S,
    pub registers: &'a [Register],
    pub scratch: &'a [Register; 2],
}

/// A register in which only some lanes are written.
#[derive(Clone, Copy)]
struct Target<'a> {
    register: &'a Register,
    /// The same register, to read the other lanes from.
    old: &'a Register,
}

struct LaneOperand<'a, S: Simd> {
    register: &'a Register,
    scale: f64x8<S>,
    offset: f64x8<S>,
}

impl<S: Simd> LaneOperand<'_, S> {
    #[inline(always)]
    fn at(&self, group: usize) -> f64x8<S> {
        self.scaled(group) + self.offset
    }

    #[inline(always)]
    fn scaled(&self, group: usize) -> f64x8<S> {
        f64x8::load_array(self.scale.simd, self.register.0[group].get()) * self.scale
    }
}

#[inline(always)]
pub fn resolve(masks: &[Mask], test: Test) -> Mask {
    if test.negated { !masks[test.mask] } else { masks[test.mask] }
}

impl<'a, S: Simd> Kernels<'a, S> {
    #[inline(always)]
    fn splat(&self, value: f64) -> f64x8<S> {
        f64x8::splat(self.simd, value)
    }

    #[inline(always)]
    fn load(&self, register: &Register, group: usize) -> f64x8<S> {
        f64x8::load_array(self.simd, register.0[group].get())
    }

    #[inline(always)]
    fn operand(&self, term: ScaledRegister) -> LaneOperand<'a, S> {
        LaneOperand {
            register: &self.registers[term.register],
            scale: self.splat(term.scale),
            offset: self.splat(term.offset),
        }
    }

    #[inline(always)]
    fn among(&self, lanes: &Mask, group: usize) -> mask64x8<S> {
        mask64x8::from_bitmask(self.simd, lanes.group(group))
    }

    #[inline(always)]
    fn target<'r>(&self, register: &'r Register) -> Target<'r> {
        match self.simd.level() {
            // The compiler would turn a blend into a masked store, which takes AMD's AVX2 ten times as long.
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2(_) => Target { register, old: std::hint::black_box(register) },
            _ => Target { register, old: register },
        }
    }

    #[inline(always)]
    fn blend(&self, into: Target, among: mask64x8<S>, group: usize, value: f64x8<S>) {
        into.register.0[group].set(among.select(value, self.load(into.old, group)).to_array());
    }

    #[inline(always)]
    fn merge(&self, into: Target, lanes: &Mask, group: usize, value: f64x8<S>) {
        self.blend(into, self.among(lanes, group), group, value);
    }

    /// Computes `number` into a register. With `keep`, lanes outside `active` keep their values.
    #[inline(always)]
    pub fn number(&self, into: usize, number: &Number, masks: &mut [Mask], active: &Active, keep: bool) {
        let into = &self.registers[into];
        let (target, lanes, level) = (self.target(into), &active.lanes, self.simd.level());
        macro_rules! fill {
            ($group:ident => $value:expr) => {
                if active.is_sparse {
                    each_group!(active.groups, $group => self.merge(target, lanes, $group, $value));
                } else if keep && !active.is_solid {
                    each_span!(active.lanes, span => {
                        let among = unpack(self.simd, lanes.span(span));
                        for at in 0..4 {
                            let $group = 4 * span + at;
                            self.blend(target, among[at], $group, $value);
                        }
                    });
                } else {
                    each_span!(active.lanes, span => for at in 0..4 {
                        let $group = 4 * span + at;
                        into.0[$group].set($value.to_array());
                    });
                }
            };
        }
        match *number {
            Number::Copy(a) => {
                let a = self.operand(a);
                fill!(group => a.at(group));
            }
            Number::Unary(op, a) => {
                let a = self.operand(a);
                match op {
                    Unary::Abs => fill!(group => a.at(group).abs()),
                    Unary::Activation(Activation::Relu) => fill!(group => {
                        let (value, zero) = (a.at(group), self.splat(0.0));
                        value.simd_lt(zero).select(zero, value)
                    }),
                    Unary::Sqrt => fill!(group => a.at(group).sqrt()),
                    _ => self.packed(target, active, &a, None, &|values, _| op.apply_to_groups(level, values)),
                }
            }
            Number::Binary(op, a, b) => {
                // Three additions a group are more than the processor does in the time of a store.
                let is_linear = !(a.has_offset() || b.has_offset());
                let (a, b) = (self.operand(a), self.operand(b));
                match op {
                    Binary::Add if is_linear => fill!(group => a.scaled(group) + b.scaled(group)),
                    Binary::Sub if is_linear => fill!(group => a.scaled(group) - b.scaled(group)),
                    Binary::Add => fill!(group => a.at(group) + b.at(group)),
                    Binary::Sub => fill!(group => a.at(group) - b.at(group)),
                    Binary::Mul => fill!(group => a.at(group) * b.at(group)),
                    Binary::Div => fill!(group => a.at(group) / b.at(group)),
                    Binary::Min => fill!(group => {
                        let (a, b) = (a.at(group), b.at(group));
                        (b.simd_lt(a) | b.is_nan()).select(b, a)
                    }),
                    Binary::Max => fill!(group => {
                        let (a, b) = (a.at(group), b.at(group));
                        (b.simd_gt(a) | b.is_nan()).select(b, a)
                    }),
                    _ => {
                        self.packed(target, active, &a, Some(&b), &|left, right| op.apply_to_groups(level, left, right))
                    }
                }
            }
            Number::Clamp(a, lo, hi) => {
                let a = self.operand(a);
                // Written lane by lane, this compiles to the processor's own maximum and minimum.
                fill!(group => {
                    let mut values = a.at(group).to_array();
                    for value in &mut values {
                        let raised = if lo > *value { lo } else { *value };
                        *value = if hi < raised { hi } else { raised };
                    }
                    f64x8::load_array(self.simd, values)
                });
            }
            Number::Wrap(term, period) => {
                let (a, lo, hi) = (self.operand(term), self.splat(period.lo), self.splat(period.hi));
                if !(term.is_plain() && std::ptr::eq(into, a.register)) {
                    fill!(group => a.at(group));
                }
                // Few lanes cross the seam in a tick, so those are wrapped one by one.
                self.compare(
                    &mut masks[Test::SCRATCH],
                    active,
                    #[inline(always)]
                    |group| {
                        let value = self.load(into, group);
                        value.simd_ge(lo) & value.simd_lt(hi)
                    },
                );
                (*lanes & !masks[Test::SCRATCH])
                    .lanes()
                    .for_each(|lane| into.lane(lane).update(|value| period.wrap(value)));
            }
            Number::Select(test, a, b) => {
                let (taken, a, b) = (resolve(masks, test), self.operand(a), self.operand(b));
                fill!(group => self.among(&taken, group).select(a.at(group), b.at(group)));
            }
        }
    }

    /// Packs the active groups together for an operation that has a routine of its own.
    #[inline(always)]
    fn packed(
        &self,
        into: Target,
        active: &Active,
        a: &LaneOperand<S>,
        b: Option<&LaneOperand<S>>,
        apply: &PackedRoutine,
    ) {
        let (mut left, mut right) = ([[0.0; 8]; GROUPS], [[0.0; 8]; GROUPS]);
        let groups = active.groups;
        let mut count = 0;
        each_group!(groups, group => {
            left[count] = self.tame(&active.lanes, group, a.at(group)).to_array();
            if let Some(b) = b {
                right[count] = self.tame(&active.lanes, group, b.at(group)).to_array();
            }
            count += 1;
        });
        apply(&mut left[..count], &right[..count]);
        count = 0;
        each_group!(groups, group => {
            self.merge(into, &active.lanes, group, f64x8::load_array(self.simd, left[count]));
            count += 1;
        });
    }

    /// An idle lane may hold a huge value, which would send its whole group down a slow path.
    #[inline(always)]
    fn tame(&self, lanes: &Mask, group: usize, value: f64x8<S>) -> f64x8<S> {
        self.among(lanes, group).select(value, self.splat(0.5))
    }

    /// With `keep`, lanes outside `active` keep their values. In one pass, each group would be so long
    /// a chain of steps that the processor could not begin the next one meanwhile.
    #[inline(always)]
    pub fn sin_cos(&self, results: usize, angle: ScaledRegister, active: &Active, keep: bool) {
        let ([quadrants, rests], angles) = (self.scratch, self.operand(angle));
        let mut are_small = mask64x8::splat(self.simd, true);
        each_group!(active.groups, group => {
            let (reduced, is_small) = ReducedAngles::of(angles.at(group));
            quadrants.0[group].set(reduced.quadrant.to_array());
            rests.0[group].set(reduced.rest.to_array());
            are_small &= is_small;
        });
        let (sines, cosines) = (self.target(&self.registers[results]), self.target(&self.registers[results + 1]));
        each_group!(active.groups, group => {
            let [sin, cos] = ReducedAngles { quadrant: self.load(quadrants, group), rest: self.load(rests, group) }.sin_cos();
            if keep {
                self.merge(sines, &active.lanes, group, sin);
                self.merge(cosines, &active.lanes, group, cos);
            } else {
                sines.register.0[group].set(sin.to_array());
                cosines.register.0[group].set(cos.to_array());
            }
        });
        if !are_small.all_true() {
            for lane in active.lanes.lanes() {
                if let Some([sin, cos]) = of_large_angle(angles.register.lane(lane).get() * angle.scale + angle.offset)
                {
                    sines.register.lane(lane).set(sin);
                    cosines.register.lane(lane).set(cos);
                }
            }
        }
    }

    /// Finds the lanes where `holds`. Those outside `active` are arbitrary.
    #[inline(always)]
    fn compare(&self, into: &mut Mask, active: &Active, holds: impl Fn(usize) -> mask64x8<S>) {
        if active.is_sparse {
            let bytes = into.0.as_flattened_mut();
            each_group!(active.groups, group => bytes[group] = holds(group).to_bitmask() as u8);
        } else {
            each_span!(active.lanes, span => {
                let masks = [holds(4 * span), holds(4 * span + 1), holds(4 * span + 2), holds(4 * span + 3)];
                into.set_span(span, pack(self.simd, masks));
            });
        }
    }

    /// Finds the lanes where a comparison holds.
    #[inline(always)]
    pub fn comparison(&self, into: &mut Mask, predicate: &Predicate, active: &Active) {
        macro_rules! bound {
            ($register:expr, $bound:expr, $value:ident $(.$prepare:ident())? => $relation:ident) => {{
                let (register, bound) = (&self.registers[$register], self.splat($bound));
                self.compare(into, active, #[inline(always)] |group| self.load(register, group)$(.$prepare())?.$relation(bound))
            }};
        }
        macro_rules! pair {
            ($a:expr, $b:expr, $relation:ident) => {{
                let (a, b) = (self.operand($a), self.operand($b));
                self.compare(
                    into,
                    active,
                    #[inline(always)]
                    |group| a.at(group).$relation(b.at(group)),
                )
            }};
        }
        match *predicate {
            Predicate::Below(register, bound) => bound!(register, bound, value => simd_lt),
            Predicate::Above(register, bound) => bound!(register, bound, value => simd_gt),
            Predicate::AbsBelow(register, bound) => bound!(register, bound, value.abs() => simd_lt),
            Predicate::Less(a, b) => pair!(a, b, simd_lt),
            Predicate::Equal(a, b) => pair!(a, b, simd_eq),
            Predicate::And(..) | Predicate::Chosen(..) => unreachable!("these read masks, not registers"),
        }
    }

    /// Finds the lanes where `lo <= value * sign < hi`.
    #[inline(always)]
    pub fn between(&self, into: &mut Mask, value: usize, sign: f64, [lo, hi]: [f64; 2], active: &Active) {
        let (register, sign, lo, hi) = (&self.registers[value], self.splat(sign), self.splat(lo), self.splat(hi));
        self.compare(
            into,
            active,
            #[inline(always)]
            |group| {
                let value = self.load(register, group) * sign;
                value.simd_ge(lo) & value.simd_lt(hi)
            },
        );
    }

    /// Finds the lanes where two registers hold the same bits.
    #[inline(always)]
    pub fn identical(&self, into: &mut Mask, a: &Register, b: &Register, active: &Active) {
        self.compare(
            into,
            active,
            #[inline(always)]
            |group| self.load(a, group).to_bits().simd_eq(self.load(b, group).to_bits()),
        );
    }

    #[inline(always)]
    pub fn copy(&self, from: &Register, into: &Register, lanes: &Mask) {
        let into = self.target(into);
        each_group!(lanes.groups(self.simd), group => self.merge(into, lanes, group, self.load(from, group)));
    }
}

type PackedRoutine<'a> = dyn Fn(&mut [[f64; 8]], &[[f64; 8]]) + 'a;
