//! Sets of lanes.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use fearless_simd::{prelude::*, u8x32, u32x8};

/// Runs that are ticked together, whatever the instruction set.
pub const LANES: usize = 256;
/// Lanes are computed in groups of eight.
pub const GROUPS: usize = LANES / 8;
/// Where most lanes take part, four groups at a time are computed in one unrolled step.
pub const SPANS: usize = LANES / 32;
const WORDS: usize = LANES / 64;

/// One bit for each lane, and so one byte for each group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
#[repr(align(32))]
pub struct Mask(pub(super) [[u8; 8]; WORDS]);

impl Mask {
    pub const NONE: Self = Self([[0; 8]; WORDS]);

    #[inline(always)]
    fn word(&self, word: usize) -> u64 {
        u64::from_le_bytes(self.0[word])
    }

    #[inline(always)]
    fn from_words([a, b, c, d]: [u64; WORDS]) -> Self {
        Self([a.to_le_bytes(), b.to_le_bytes(), c.to_le_bytes(), d.to_le_bytes()])
    }

    pub fn from_fn(contains: impl Fn(usize) -> bool) -> Self {
        let mut mask = Self::NONE;
        (0..LANES).filter(|lane| contains(*lane)).for_each(|lane| mask.insert(lane));
        mask
    }

    #[inline(always)]
    pub fn any(self) -> bool {
        self.word(0) | self.word(1) | self.word(2) | self.word(3) != 0
    }

    #[inline(always)]
    pub fn count(self) -> u32 {
        self.word(0).count_ones() + self.word(1).count_ones() + self.word(2).count_ones() + self.word(3).count_ones()
    }

    #[inline(always)]
    pub fn contains(&self, lane: usize) -> bool {
        self.group(lane / 8) >> (lane % 8) & 1 == 1
    }

    #[inline(always)]
    pub fn insert(&mut self, lane: usize) {
        self.0.as_flattened_mut()[lane / 8] |= 1 << (lane % 8);
    }

    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = usize> {
        // Empty words are skipped without a branch, which the processor would guess wrongly.
        let mut words = (0..WORDS).fold(0, |words, word| words | u32::from(self.word(word) != 0) << word);
        let (mut word, mut bits) = (0, 0);
        std::iter::from_fn(move || {
            if bits == 0 {
                word = words.trailing_zeros() as usize;
                bits = u64::from_le_bytes(*self.0.get(word)?);
                words &= words - 1;
            }
            let lane = word * 64 + bits.trailing_zeros() as usize;
            bits &= bits - 1;
            Some(lane)
        })
    }

    /// The lanes of one group, in the low eight bits.
    #[inline(always)]
    pub(super) fn group(&self, group: usize) -> u64 {
        self.0.as_flattened()[group].into()
    }

    /// The lanes of one span.
    #[inline(always)]
    pub(super) fn span(&self, span: usize) -> u32 {
        u32::from_le_bytes(self.0.as_flattened().as_chunks().0[span])
    }

    #[inline(always)]
    pub(super) fn set_span(&mut self, span: usize, lanes: u32) {
        self.0.as_flattened_mut().as_chunks_mut().0[span] = lanes.to_le_bytes();
    }

    /// One bit for each span that has exactly the lanes `pattern`.
    #[inline(always)]
    pub(super) fn spans_with<S: Simd>(&self, simd: S, pattern: u32) -> u32 {
        u32x8::from_bytes(u8x32::from_slice(simd, self.0.as_flattened())).simd_eq(pattern).to_bitmask() as u32
    }

    /// One bit for each group that has a lane in the set.
    #[inline(always)]
    pub(super) fn groups<S: Simd>(&self, simd: S) -> u32 {
        u8x32::from_slice(simd, self.0.as_flattened()).simd_ne(u8x32::splat(simd, 0)).to_bitmask() as u32
    }
}

impl Not for Mask {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self::from_words([!self.word(0), !self.word(1), !self.word(2), !self.word(3)])
    }
}

macro_rules! bitwise {
    ($operator:tt, $trait:ident::$method:ident, $assign_trait:ident::$assign:ident) => {
        impl $trait for Mask {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self::from_words([
                    self.word(0) $operator other.word(0),
                    self.word(1) $operator other.word(1),
                    self.word(2) $operator other.word(2),
                    self.word(3) $operator other.word(3),
                ])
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
