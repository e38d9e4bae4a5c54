//! Sets of lanes.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

/// Runs that are ticked together, whatever the instruction set.
pub const LANES: usize = 256;
/// Lanes are computed in groups of eight.
pub const GROUPS: usize = LANES / 8;
const WORDS: usize = LANES / 64;

/// One bit for each lane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
#[repr(align(32))]
pub struct Mask(pub(super) [u64; WORDS]);

impl Mask {
    pub const NONE: Self = Self([0; WORDS]);
    pub const ALL: Self = Self([u64::MAX; WORDS]);

    #[inline(always)]
    pub fn from_fn(contains: impl Fn(usize) -> bool) -> Self {
        Self(std::array::from_fn(|word| {
            (0..64).fold(0, |bits, bit| bits | u64::from(contains(word * 64 + bit)) << bit)
        }))
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] != 0
    }

    #[inline(always)]
    pub fn contains(self, lane: usize) -> bool {
        self.0[lane / 64] >> (lane % 64) & 1 == 1
    }

    #[inline(always)]
    pub fn insert(&mut self, lane: usize) {
        self.0[lane / 64] |= 1 << (lane % 64);
    }

    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        let (mut word, mut bits) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                word += 1;
                bits = *self.0.get(word)?;
            }
            let lane = word * 64 + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(lane)
        })
    }

    /// The lanes of one group, in the low eight bits.
    #[inline(always)]
    pub(super) fn group(&self, group: usize) -> u64 {
        self.0[group / 8 % WORDS] >> (group % 8 * 8) & 0xff
    }

    /// One bit for each group that has a lane in the set.
    #[inline(always)]
    pub(super) fn groups(self) -> u32 {
        const LOW: u64 = 0x7f7f_7f7f_7f7f_7f7f;
        let mut groups = 0;
        for (at, word) in self.0.into_iter().enumerate() {
            // The top bit of each byte says whether the byte is nonzero; the product gathers those bits.
            let tops = (((word & LOW) + LOW) | word) & !LOW;
            groups |= ((tops.wrapping_mul(0x0002_0408_1020_4081) >> 56) as u32) << (8 * at);
        }
        groups
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        let Self([a, b, c, d]) = self;
        Self([!a, !b, !c, !d])
    }
}

macro_rules! bitwise {
    ($operator:tt, $trait:ident::$method:ident, $assign_trait:ident::$assign:ident) => {
        impl $trait for Mask {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let (a, b) = (self.0, other.0);
                Self([a[0] $operator b[0], a[1] $operator b[1], a[2] $operator b[2], a[3] $operator b[3]])
            }
        }

        impl $assign_trait for Mask {
            #[inline(always)]
            fn $assign(&mut self, other: Self) {
                *self = $trait::$method(*self, other);
            }
        }
    };
}
bitwise!(&, BitAnd::bitand, BitAndAssign::bitand_assign);
bitwise!(|, BitOr::bitor, BitOrAssign::bitor_assign);
