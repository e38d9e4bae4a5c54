//! The operations of many operands: dense layers and tables.

use std::sync::Arc;

use fearless_simd::{Level, f64x8, prelude::*};

use super::kernels::Register;
use super::mask::{GROUPS, Mask};
use super::tape::{Reg, ScaledRegister};
use crate::expr::{Lookup, Matrix, dispatch};

/// Rows that are summed together. Their sums fill twelve of the sixteen registers of AVX2.
const PANEL: usize = 6;

/// An operation that fills temporaries. Lanes outside the block get arbitrary values.
#[derive(Clone, Debug)]
pub struct Bulk {
    pub operands: Vec<ScaledRegister>,
    pub results: Vec<Reg>,
    pub kind: BulkKind,
}

#[derive(Clone, Debug)]
pub enum BulkKind {
    /// The weights of each panel of rows, column by column.
    Dense(Arc<[[f64; PANEL]]>),
    Lookup(Arc<Lookup>),
}

/// One operand in one group of lanes.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Gathered([f64; 8]);

impl BulkKind {
    pub fn dense(matrix: &Matrix) -> Self {
        let weight = |row: usize, column: usize| if row < matrix.rows() { matrix.row(row as u32)[column] } else { 0.0 };
        let panel =
            |top| (0..matrix.row(0).len()).map(move |column| std::array::from_fn(|row| weight(top + row, column)));
        Self::Dense((0..matrix.rows()).step_by(PANEL).flat_map(panel).collect())
    }
}

impl Bulk {
    #[inline(never)]
    pub fn run(&self, level: Level, registers: &[Register], lanes: &Mask, scratch: &mut Vec<Gathered>) {
        let groups: smallvec::SmallVec<[usize; GROUPS]> =
            (0..GROUPS).filter(|group| lanes.group(*group) != 0).collect();
        // Registers lie a power of two apart, so they would evict each other from the cache. The gap spares the copies that.
        let stride = self.operands.len() + 1;
        scratch.resize(scratch.len().max(stride * groups.len()), Gathered::default());
        dispatch!(level, simd => for (column, term) in self.operands.iter().enumerate() {
            for (group, gathered) in groups.iter().zip(scratch.chunks_mut(stride)) {
                let values = f64x8::load_array(simd, registers[term.register].0[*group].get());
                gathered[column].0 = (values * term.scale + term.offset).to_array();
            }
        });
        let gathered = groups.iter().copied().zip(scratch.chunks(stride));
        match &self.kind {
            BulkKind::Dense(weights) => dispatch!(level, simd => {
                for (panel, results) in weights.chunks(self.operands.len()).zip(self.results.chunks(PANEL)) {
                    for (group, vector) in gathered.clone() {
                        for (result, sum) in results.iter().zip(multiply(simd, panel, vector)) {
                            registers[*result].0[group].set(sum.to_array());
                        }
                    }
                }
            }),
            BulkKind::Lookup(table) => {
                for (group, arguments) in gathered {
                    for lane in (0..8).filter(|lane| lanes.group(group) >> lane & 1 == 1) {
                        let value = table.apply(arguments.iter().map(|argument| argument.0[lane]));
                        registers[self.results[0]].lane(8 * group + lane).set(value);
                    }
                }
            }
        }
    }
}

/// Each lane and row gets the bits of [`Matrix::apply`].
#[inline(always)]
fn multiply<S: Simd>(simd: S, panel: &[[f64; PANEL]], vector: &[Gathered]) -> [f64x8<S>; PANEL] {
    let [mut a, mut b, mut c, mut d, mut e, mut f] = [f64x8::splat(simd, 0.0); PANEL];
    for (weights, x) in panel.iter().zip(vector) {
        let x = f64x8::load_array(simd, x.0);
        a = x.mul_add_precise(weights[0], a);
        b = x.mul_add_precise(weights[1], b);
        c = x.mul_add_precise(weights[2], c);
        d = x.mul_add_precise(weights[3], d);
        e = x.mul_add_precise(weights[4], e);
        f = x.mul_add_precise(weights[5], f);
    }
    [a, b, c, d, e, f]
}
