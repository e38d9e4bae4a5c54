//! A constant matrix times a vector, as in a layer of a network.

use std::sync::Arc;

use super::{ExprId, Graph, Interval, Node, Numbers, dispatch, simd_level};

/// Constant weights, row by row.
#[derive(Debug, PartialEq)]
pub struct Matrix {
    weights: Numbers,
    columns: usize,
}

/// The index of a [`Matrix`] in its graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatrixId(u32);

impl Matrix {
    pub fn new(weights: Numbers, columns: usize) -> Self {
        assert!(columns > 0 && weights.len().is_multiple_of(columns), "the weights fill whole rows");
        Self { weights, columns }
    }

    pub fn rows(&self) -> usize {
        self.weights.len() / self.columns
    }

    pub fn row(&self, row: u32) -> &[f64] {
        &self.weights.values[row as usize * self.columns..][..self.columns]
    }

    /// A bound on the distance from a float of [`row`](Self::row) to the real weight.
    #[inline]
    pub fn radius(&self, row: u32, column: usize) -> f64 {
        self.weights.radius(row as usize * self.columns + column)
    }

    /// One row times `vector` in floats: fused multiply-adds onto 0, from left to right.
    pub fn apply(&self, row: u32, vector: &[f64]) -> f64 {
        let weights = self.row(row);
        dispatch!(simd_level(), _ => {
            let mut sum = 0.0;
            for (weight, x) in weights.iter().zip(vector) {
                sum = weight.mul_add(*x, sum);
            }
            sum
        })
    }

    /// Bounds the rounding error of a row's sum, relative to the sum of its terms' sizes. It is twice
    /// what the terms need, which covers the rounding of that second sum too.
    pub fn rounding(&self) -> f64 {
        (self.columns + 4) as f64 * f64::EPSILON
    }

    /// The range of one row times any vector in a box, or `None` if it may be beyond the floats.
    /// The map is linear, so a box of slopes or of changes gives the row's slope or change.
    pub fn range(&self, row: u32, vector: impl IntoIterator<Item = Interval>) -> Option<Interval> {
        let (mut lo, mut hi, mut size, mut doubt) = (0.0, 0.0, 0.0, 0.0);
        for (column, (weight, x)) in self.row(row).iter().zip(vector).enumerate() {
            let (least, most) = if *weight < 0.0 { (x.hi, x.lo) } else { (x.lo, x.hi) };
            (lo, hi) = (lo + weight * least, hi + weight * most);
            size += weight.abs() * x.magnitude();
            doubt += self.radius(row, column) * x.magnitude();
        }
        // The last term allows for underflow in every product.
        let range = Interval::new(lo, hi).widened(doubt + self.rounding() * (size + doubt) + 1e-290);
        range.is_finite().then_some(range)
    }
}

impl Graph {
    /// Each row of `matrix` times `vector`.
    pub fn dense(&mut self, matrix: &Arc<Matrix>, vector: &[ExprId]) -> Vec<ExprId> {
        assert_eq!(matrix.columns, vector.len(), "the caller checks shapes");
        let known = self.matrices.iter().position(|known| Arc::ptr_eq(known, matrix) || known == matrix);
        let index = known.unwrap_or_else(|| {
            self.matrices.push(matrix.clone());
            self.matrices.len() - 1
        });
        let (rows, matrix, vector) = (matrix.rows() as u32, MatrixId(index as u32), self.list(vector));
        (0..rows).map(|row| self.add(Node::Dense { matrix, row, vector })).collect()
    }

    pub fn matrix(&self, id: MatrixId) -> &Matrix {
        &self.matrices[id.0 as usize]
    }

    /// One operand that stands for many, nested evenly. A list of one is that item.
    pub(super) fn list(&mut self, items: &[ExprId]) -> ExprId {
        let (left, right) = items.split_at(items.len() / 2);
        if left.is_empty() {
            return right[0];
        }
        let (left, right) = (self.list(left), self.list(right));
        self.add(Node::List(left, right))
    }

    /// The numbers in the `vector` of a dense row, or in the `arguments` of a table.
    pub fn items(&self, list: ExprId) -> Vec<ExprId> {
        let (mut items, mut waiting) = (Vec::new(), vec![list]);
        while let Some(id) = waiting.pop() {
            match self.node(id) {
                Node::List(left, right) => waiting.extend([right, left]),
                _ => items.push(id),
            }
        }
        items
    }
}
