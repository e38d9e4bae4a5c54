//! Boxes of states, and cuts through them.

use smallvec::SmallVec;

use crate::expr::Interval;

/// An interval for each continuous variable.
pub type Bounds = SmallVec<[Interval; 2]>;

/// The width of the widest axis, in units of each axis's scale.
pub fn size(bounds: &[Interval], scales: &[f64]) -> f64 {
    bounds.iter().zip(scales).map(|(range, scale)| range.width() / scale).fold(0.0, f64::max)
}

pub fn hull(a: &[Interval], b: &[Interval]) -> Bounds {
    a.iter().zip(b).map(|(a, b)| a.hull(*b)).collect()
}

/// Divides a box into two closed halves, which share a face.
#[derive(Clone, Copy, Debug)]
pub struct Cut {
    pub axis: usize,
    pub at: f64,
    /// Which half takes a box that lies wholly in the shared face.
    pub face_is_low: bool,
}

impl Cut {
    /// `None` if no float lies between the ends.
    pub fn through_middle(bounds: &[Interval], axis: usize) -> Option<Self> {
        let (range, at) = (bounds[axis], bounds[axis].middle());
        (range.lo < at && at < range.hi).then_some(Self { axis, at, face_is_low: false })
    }

    /// Which of the low and the high half are needed to cover `bounds`.
    #[inline]
    pub fn needs(&self, bounds: &[Interval]) -> [bool; 2] {
        let range = bounds[self.axis];
        let low = range.lo < self.at || (range.hi <= self.at && self.face_is_low);
        [low, range.hi > self.at || !low]
    }

    pub fn half(&self, bounds: &Bounds, is_high: bool) -> Bounds {
        let mut half = bounds.clone();
        *if is_high { &mut half[self.axis].lo } else { &mut half[self.axis].hi } = self.at;
        half
    }
}

pub fn everywhere(axes: usize) -> Bounds {
    Bounds::from_elem(Interval::new(f64::NEG_INFINITY, f64::INFINITY), axes)
}
