//! Converts between the bits of a span of lanes and the processor's own masks.
//!
//! AVX-512 keeps its masks as bits. AVX2 keeps them as vectors, and converting those one at a time
//! costs more than the comparison or the store that they serve.

use fearless_simd::{Level, i64x8, mask64x8, prelude::*};

/// The masks of a span's four groups.
#[inline(always)]
pub fn unpack<S: Simd>(simd: S, lanes: u32) -> [mask64x8<S>; 4] {
    let mut masks = [mask64x8::splat(simd, false); 4];
    for (group, mask) in masks.iter_mut().enumerate() {
        *mask = match simd.level() {
            // A blend reads the sign alone, so this compiles to one shift.
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(_) => {
                let to_sign = i64x8::load_array(simd, [63, 62, 61, 60, 59, 58, 57, 56]) - 8 * group as i64;
                (i64x8::splat(simd, lanes.into()) << to_sign).simd_lt(0)
            }
            _ => mask64x8::from_bitmask(simd, u64::from(lanes) >> (8 * group)),
        };
    }
    masks
}

/// The lanes of a span, from the masks of its four groups.
#[inline(always)]
pub fn pack<S: Simd>(simd: S, [a, b, c, d]: [mask64x8<S>; 4]) -> u32 {
    match simd.level() {
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(avx2) => avx2::pack(avx2, [a.into(), b.into(), c.into(), d.into()]),
        _ => (a.to_bitmask() | b.to_bitmask() << 8 | c.to_bitmask() << 16 | d.to_bitmask() << 24) as u32,
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::{
        __m256i, _mm256_movemask_epi8, _mm256_packs_epi16, _mm256_packs_epi32, _mm256_permute4x64_epi64,
        _mm256_shuffle_epi8,
    };

    use fearless_simd::{i64x8, prelude::*, u8x32};

    /// Narrowing works on each half of a vector alone. This order of bytes puts the pairs of lanes back in theirs.
    const INTERLEAVED: [u8; 16] = [0, 1, 8, 9, 2, 3, 10, 11, 4, 5, 12, 13, 6, 7, 14, 15];

    fearless_simd::kernel!(
        /// Narrows each lane to a byte.
        #[inline(always)]
        pub fn pack(avx2: Avx2, groups: [[i64; 8]; 4]) -> u32 {
            let narrowed = |group: usize| {
                let (low, high) = i64x8::load_array(avx2, groups[group]).split();
                _mm256_packs_epi32(low.into(), high.into())
            };
            let halves = [_mm256_packs_epi32(narrowed(0), narrowed(1)), _mm256_packs_epi32(narrowed(2), narrowed(3))];
            let bytes = _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(halves[0], halves[1]));
            let order: __m256i = u8x32::from_slice(avx2, [INTERLEAVED; 2].as_flattened()).into();
            _mm256_movemask_epi8(_mm256_shuffle_epi8(bytes, order)) as u32
        }
    );
}
