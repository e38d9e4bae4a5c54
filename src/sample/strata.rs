//! Random points of the unit cube that are independent, and yet spread evenly.
//!
//! The Z-order curve maps [0, 1) onto the cube and keeps volumes. Point i of n is drawn from the image of
//! [i/n, (i + 1)/n), so each of n equal parts of the cube has one point. This is stratified sampling: a share of
//! the points has the mean that it would have under plain random draws and no greater variance, so a
//! confidence interval for those holds here too. A fixed sequence would have no such interval.

use crate::eval::mix;

#[derive(Clone, Debug)]
pub struct Strata {
    key: u64,
    dimensions: u32,
    /// The length of a point's part of the curve, as a fraction of 2⁶⁴.
    length: u64,
    /// The leading bits of a place on the curve that are shared out among the coordinates. The rest are random.
    bits: u32,
}

impl Strata {
    pub fn new(count: u64, dimensions: usize, seed: u64) -> Self {
        let count = count.max(1);
        Self { length: u64::MAX / count, bits: (count.ilog2() + 5).min(48), ..Self::none(dimensions, seed) }
    }

    /// Points that are each uniform over the whole cube, so that any number of the first ones is a fair sample.
    pub fn none(dimensions: usize, seed: u64) -> Self {
        Self { key: mix(!seed), dimensions: dimensions.max(1) as u32, length: 0, bits: 0 }
    }

    /// The coordinates of a point, each in [0, 1).
    #[inline]
    pub fn point(&self, index: u64) -> impl Iterator<Item = f64> {
        let key = mix(self.key ^ mix(index));
        let place = index * self.length + ((u128::from(key) * u128::from(self.length)) >> 64) as u64;
        (0..self.dimensions).map(move |axis| {
            let random = mix(key.wrapping_add(mix(u64::from(axis) + 1)));
            let own_bits = (axis..self.bits).step_by(self.dimensions as usize).rev();
            let fraction = own_bits.fold(random, |rest, bit| (place << bit) & (1 << 63) | rest >> 1);
            (fraction >> 11) as f64 / (1u64 << 53) as f64
        })
    }
}
