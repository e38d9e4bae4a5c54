//! Which earlier results a block may reuse.

use crate::eval::Block;

/// The shape of a program's control flow.
pub struct ControlShape {
    /// For each block, the nearest block that every path to it passes, and how many those are.
    dominators: Vec<(usize, usize)>,
    /// Whether the block lies between the two ends of a backward branch.
    pub in_loop: Vec<bool>,
    /// How many branches lead to the block.
    pub entries: Vec<usize>,
}

impl ControlShape {
    pub fn of(blocks: &[Block]) -> Self {
        let mut flow = Self {
            dominators: vec![(0, 0); blocks.len()],
            in_loop: vec![false; blocks.len()],
            entries: vec![0; blocks.len()],
        };
        for (at, block) in blocks.iter().enumerate() {
            for to in block.exit.targets() {
                if to.0 <= at {
                    flow.in_loop[to.0..=at].fill(true);
                } else {
                    let above = if flow.entries[to.0] == 0 { at } else { flow.common(flow.dominators[to.0].0, at) };
                    flow.dominators[to.0] = (above, flow.dominators[above].1 + 1);
                }
                flow.entries[to.0] += 1;
            }
        }
        flow
    }

    fn common(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if a > b { a = self.dominators[a].0 } else { b = self.dominators[b].0 }
        }
        a
    }

    /// Whether every lane in block `later` has been through block `earlier` exactly once.
    /// A loop runs its blocks again for other lanes, so nothing is reused into or out of one.
    pub fn may_reuse(&self, earlier: usize, mut later: usize) -> bool {
        if earlier != later && (self.in_loop[earlier] || self.in_loop[later]) {
            return false;
        }
        while self.dominators[later].1 > self.dominators[earlier].1 {
            later = self.dominators[later].0;
        }
        later == earlier
    }
}

/// When each bit of [`Graph::reads`](crate::expr::Graph::reads) was last written on the way to a point
/// in the program. An expression keeps its value while the latest write that it reads is the same.
#[derive(Clone, PartialEq)]
pub struct Versions([u32; 64]);

impl Versions {
    pub const START: Self = Self([0; 64]);

    pub fn latest(&self, reads: u64) -> u32 {
        (0..64).filter(|bit| reads >> bit & 1 == 1).map(|bit| self.0[bit]).max().unwrap_or(0)
    }

    pub fn write(&mut self, bits: u64, clock: &mut u32) {
        *clock += 1;
        (0..64).filter(|bit| bits >> bit & 1 == 1).for_each(|bit| self.0[bit] = *clock);
    }

    /// Where two paths meet, whatever differs between them counts as written.
    pub fn join(&mut self, other: &Self, clock: &mut u32) {
        let differing = (0..64).filter(|bit| self.0[*bit] != other.0[*bit]).fold(0, |bits, bit| bits | 1 << bit);
        self.write(differing, clock);
    }
}
