//! Arrays of expressions. They exist only while a model loads: the graph holds their elements.

use std::sync::{Arc, OnceLock};

use smallvec::{SmallVec, smallvec};

use super::{Binary, ExprId, Graph, Matrix, Numbers, Unary};
use crate::error::{Error, Result};
use crate::limits;

/// The length of each axis. A lone number has none.
pub type Dims = SmallVec<[usize; 2]>;

/// Longer sums are nested evenly, and longer rows of constants become one operation.
const LONGEST_WRITTEN_OUT: usize = 16;
/// What making an expression costs, in copies of an element.
const NODE_COST: usize = 16;

/// A number, a condition, or an array of either, with the last axis running fastest.
#[derive(Clone, Debug)]
pub struct Tensor {
    shape: Dims,
    elements: Elements,
}

#[derive(Clone, Debug)]
enum Elements {
    Nodes(SmallVec<[ExprId; 1]>),
    /// Data stay out of the graph unless they are needed one by one.
    Floats(Arc<Floats>),
}

#[derive(Debug)]
struct Floats {
    values: Vec<f64>,
    /// Whether each stands for the shortest decimal that reads back as it, and not for itself.
    are_decimals: bool,
    /// The matrix that they have been used as, on the left and on the right of a product.
    matrices: [OnceLock<Arc<Matrix>>; 2],
}

impl From<ExprId> for Tensor {
    fn from(id: ExprId) -> Self {
        Self { shape: Dims::new(), elements: Elements::Nodes(smallvec![id]) }
    }
}

/// A shape in words, as in "a 2 × 3 matrix".
pub fn describe(shape: &[usize]) -> String {
    let lengths = shape.iter().map(usize::to_string).collect::<Vec<_>>().join(" × ");
    match shape.len() {
        0 => "a number".to_owned(),
        1 => format!("a vector of {lengths}"),
        2 => format!("a {lengths} matrix"),
        _ => format!("a {lengths} array"),
    }
}

/// The number of elements in a shape, unless it is beyond the limits.
pub fn count(shape: &[usize]) -> Result<usize> {
    // An empty axis must not hide the length of the others.
    let bound = shape.iter().fold(1, |count: usize, length| count.saturating_mul(*length.max(&1)));
    if shape.len() > limits::ARRAY_AXES {
        return Err(Error::new(format!("an array has more than {} axes, which is the limit", limits::ARRAY_AXES)));
    }
    if bound > limits::ARRAY_ELEMENTS {
        let most = limits::ARRAY_ELEMENTS;
        return Err(Error::new(format!("{} has more than {most} elements, which is the limit", describe(shape))));
    }
    Ok(shape.iter().product())
}

/// How far apart the neighbours along each axis are stored.
pub fn strides(shape: &[usize]) -> Dims {
    (0..shape.len()).map(|axis| shape[axis + 1..].iter().product()).collect()
}

/// What follows an array's name in the name of an element, as in `[1][0]`.
pub fn subscript(shape: &[usize], element: usize) -> String {
    shape.iter().zip(strides(shape)).map(|(length, stride)| format!("[{}]", element / stride % length)).collect()
}

/// Where each element of `shape` is stored, in order.
pub fn positions(shape: &[usize], strides: &[usize], first: usize) -> Vec<usize> {
    shape.iter().zip(strides).fold(vec![first], |starts, (length, stride)| {
        starts.iter().flat_map(|start| (0..*length).map(move |at| start + at * stride)).collect()
    })
}

impl Tensor {
    pub fn new(shape: &[usize], elements: Vec<ExprId>) -> Self {
        debug_assert_eq!(shape.iter().product::<usize>(), elements.len());
        Self { shape: shape.into(), elements: Elements::Nodes(elements.into()) }
    }

    /// Exactly these floats.
    pub fn exact(shape: &[usize], values: Vec<f64>) -> Self {
        Self::floats(shape, values, false)
    }

    /// The shortest decimals that read back as these floats.
    pub fn decimals(shape: &[usize], values: Vec<f64>) -> Self {
        Self::floats(shape, values, true)
    }

    fn floats(shape: &[usize], values: Vec<f64>, are_decimals: bool) -> Self {
        debug_assert_eq!(shape.iter().product::<usize>(), values.len());
        let floats = Floats { values, are_decimals, matrices: Default::default() };
        Self { shape: shape.into(), elements: Elements::Floats(Arc::new(floats)) }
    }

    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn describe(&self) -> String {
        describe(&self.shape)
    }

    /// The elements that are in the graph: all or none.
    pub fn ids(&self) -> &[ExprId] {
        if let Elements::Nodes(ids) = &self.elements { ids } else { &[] }
    }

    /// The elements that are data: all or none.
    pub fn data(&self) -> &[f64] {
        if let Elements::Floats(floats) = &self.elements { &floats.values } else { &[] }
    }

    pub fn is_predicate(&self, graph: &Graph) -> bool {
        self.ids().first().is_some_and(|id| graph.is_predicate(*id))
    }

    /// The float of each element, if all are constants.
    pub fn values(&self, graph: &Graph) -> Option<Vec<f64>> {
        self.data().iter().copied().map(Some).chain(self.ids().iter().map(|id| graph.value(*id))).collect()
    }

    /// The elements, if all are finite constants.
    pub fn numbers(&self, graph: &Graph) -> Option<Numbers> {
        match &self.elements {
            Elements::Nodes(ids) => Numbers::of(ids.iter().map(|id| graph.constant(*id)).collect::<Option<Vec<_>>>()?),
            Elements::Floats(floats) if !floats.values.iter().all(|value| value.is_finite()) => None,
            Elements::Floats(floats) if floats.are_decimals => Some(Numbers::decimals(&floats.values)),
            Elements::Floats(floats) => Some(Numbers::exact(floats.values.clone())),
        }
    }

    /// The same elements in another shape of as many.
    pub fn reshaped(&self, shape: &[usize]) -> Self {
        debug_assert_eq!(shape.iter().product::<usize>(), self.len());
        Self { shape: shape.into(), elements: self.elements.clone() }
    }

    /// The elements at these positions.
    pub fn gather(&self, shape: &[usize], positions: &[usize]) -> Self {
        match &self.elements {
            Elements::Nodes(ids) => Self::new(shape, positions.iter().map(|at| ids[*at]).collect()),
            Elements::Floats(floats) => {
                Self::floats(shape, positions.iter().map(|at| floats.values[*at]).collect(), floats.are_decimals)
            }
        }
    }
}

impl Graph {
    /// Counts work on arrays, which a few words can ask for without end.
    pub fn spend(&mut self, elements: usize) -> Result<()> {
        self.array_work = self.array_work.saturating_add(elements);
        if self.array_work > limits::ARRAY_WORK {
            return Err(Error::new("the model's arrays take more operations to load than the limit allows"));
        }
        Ok(())
    }

    /// Each element as an expression.
    pub fn elements(&mut self, tensor: &Tensor) -> Result<Vec<ExprId>> {
        let Elements::Floats(floats) = &tensor.elements else { return Ok(tensor.ids().to_vec()) };
        self.make_room(tensor.shape())?;
        let element = |value: &f64| match value.is_finite() {
            true => Ok(if floats.are_decimals { self.shortest_decimal(*value) } else { self.number(*value) }),
            false => Err(Error::new(format!("numbers must be finite, but one is {value}"))),
        };
        floats.values.iter().map(element).collect()
    }

    fn make_room(&mut self, shape: &[usize]) -> Result<()> {
        match count(shape)? {
            1 => Ok(()),
            count if count > limits::COMPUTED_ELEMENTS => {
                let (shape, most) = (describe(shape), limits::COMPUTED_ELEMENTS);
                let error =
                    Error::new(format!("{shape} is too large to compute with element by element; the limit is {most}"));
                Err(error.hint("multiply by the vector first, as in `2 * (W @ x)`"))
            }
            count => self.spend(NODE_COST * count),
        }
    }

    /// Part of a tensor, or its elements in another order.
    pub fn view(&mut self, tensor: &Tensor, shape: &[usize], strides: &[usize], first: usize) -> Result<Tensor> {
        self.spend(count(shape)?)?;
        Ok(tensor.gather(shape, &positions(shape, strides, first)))
    }

    /// The tensor with its axes in this order.
    pub fn permuted(&mut self, tensor: &Tensor, axes: &[usize]) -> Result<Tensor> {
        let pick = |from: &[usize]| axes.iter().map(|axis| from[*axis]).collect::<Dims>();
        self.view(tensor, &pick(tensor.shape()), &pick(&strides(tensor.shape())), 0)
    }

    pub fn transposed(&mut self, tensor: &Tensor) -> Result<Tensor> {
        self.permuted(tensor, &(0..tensor.shape.len()).rev().collect::<Dims>())
    }

    pub fn negated(&mut self, tensor: &Tensor) -> Result<Tensor> {
        let Elements::Floats(floats) = &tensor.elements else {
            return self.each(&[tensor], |graph, x| graph.unary(Unary::Neg, x[0]));
        };
        self.spend(tensor.len())?;
        Ok(Tensor::floats(&tensor.shape, floats.values.iter().map(|value| -value).collect(), floats.are_decimals))
    }

    /// `f` of the operands' elements at each place. They have one shape, except that a number goes with any.
    pub fn each(&mut self, operands: &[&Tensor], mut f: impl FnMut(&mut Self, &[ExprId]) -> ExprId) -> Result<Tensor> {
        let (shape, columns) = self.side_by_side(operands)?;
        let at = |at: usize| {
            let row: SmallVec<[ExprId; 3]> = columns.iter().map(|column| column[at % column.len()]).collect();
            f(self, &row)
        };
        Ok(Tensor { elements: Elements::Nodes((0..shape.iter().product()).map(at).collect()), shape })
    }

    fn side_by_side(&mut self, operands: &[&Tensor]) -> Result<(Dims, Vec<Vec<ExprId>>)> {
        let mut shapes = operands.iter().map(|operand| operand.shape()).filter(|shape| !shape.is_empty());
        let shape = shapes.next().unwrap_or(&[]);
        if let Some(other) = shapes.find(|other| *other != shape) {
            let error = Error::new(format!("the shapes do not match: {} and {}", describe(shape), describe(other)));
            return Err(error.hint_if(match [shape, other] {
                [[1], _] | [_, [1]] => Some("`[0]` takes the number out of a vector of 1"),
                [[.., _, a], [b, ..]] | [[a], [b, _]] if a == b => Some("the product of matrices is `@`"),
                _ => None,
            }));
        }
        self.make_room(shape)?;
        Ok((shape.into(), operands.iter().map(|operand| self.elements(operand)).collect::<Result<_>>()?))
    }

    /// `op` between all the terms, of which there is at least one.
    pub fn fold(&mut self, op: Binary, terms: &[ExprId]) -> ExprId {
        if terms.len() <= LONGEST_WRITTEN_OUT {
            return terms[1..].iter().fold(terms[0], |left, right| self.binary(op, left, *right));
        }
        let (left, right) = terms.split_at(terms.len() / 2);
        let (left, right) = (self.fold(op, left), self.fold(op, right));
        self.binary(op, left, right)
    }

    /// `a @ b`: sums over the last axis of `a` and the first of `b`, which is a vector or a matrix.
    ///
    /// A small product is written out term by term, where every analysis can see into it, unless it `is_layer`.
    pub fn multiply(&mut self, a: &Tensor, b: &Tensor, is_layer: bool) -> Result<Tensor> {
        let (inner, shape): (usize, Dims) = match (a.shape(), b.shape()) {
            ([outer @ .., inner], [first, rest @ ..]) if inner == first && rest.len() <= 1 && a.len() * b.len() > 0 => {
                (*inner, outer.iter().chain(rest).copied().collect())
            }
            _ => {
                let error = Error::new(format!("cannot multiply {} by {}", a.describe(), b.describe()));
                return Err(error.hint(match a.shape.is_empty() || b.shape.is_empty() {
                    true => "`*` multiplies by a number, and `[u]` makes a vector of one",
                    false => "the left side needs as many columns as the right side has rows",
                }));
            }
        };
        self.make_room(&shape)?;
        let (rows, columns) = (a.len() / inner, b.len() / inner);
        self.spend(rows * columns * inner / 8)?;
        let is_dense =
            |weights: &Tensor| is_layer || inner > LONGEST_WRITTEN_OUT || weights.len() > LONGEST_WRITTEN_OUT.pow(2);
        let (left, right) = (a.reshaped(&[rows, inner]), b.reshaped(&[inner, columns]));
        for on_right in [b.len() > a.len(), b.len() <= a.len()] {
            let (weights, other) = if on_right { (&right, &left) } else { (&left, &right) };
            if is_dense(weights)
                && let Some(matrix) = self.as_matrix(weights, on_right)?
            {
                let vectors = if on_right { other.clone() } else { self.transposed(other)? };
                let products = self.elements(&vectors)?.chunks(inner).flat_map(|x| self.dense(&matrix, x)).collect();
                let products = Tensor::new(&[vectors.shape[0], matrix.rows()], products);
                return Ok(if on_right { products } else { self.transposed(&products)? }.reshaped(&shape));
            }
        }
        self.make_room(&[rows * columns * inner])?;
        let right = self.transposed(&right)?;
        let (left, right) = (self.elements(&left)?, self.elements(&right)?);
        let pairs = left.chunks(inner).flat_map(|row| right.chunks(inner).map(move |column| (row, column)));
        Ok(Tensor::new(&shape, pairs.map(|(row, column)| self.written_out(row, column)).collect()))
    }

    /// The rows of constant `weights`, or their columns if they stand `on_right`.
    fn as_matrix(&mut self, weights: &Tensor, on_right: bool) -> Result<Option<Arc<Matrix>>> {
        let inner = weights.shape[usize::from(!on_right)];
        let kept = if let Elements::Floats(floats) = &weights.elements {
            Some(&floats.matrices[usize::from(on_right)])
        } else {
            None
        };
        if let Some(matrix) = kept.and_then(OnceLock::get).filter(|matrix| matrix.row(0).len() == inner) {
            return Ok(Some(matrix.clone()));
        }
        self.spend(weights.len())?;
        let rows = if on_right { self.transposed(weights)? } else { weights.clone() };
        let matrix = rows.numbers(self).map(|numbers| Arc::new(Matrix::new(numbers, inner)));
        if let Some((kept, matrix)) = kept.zip(matrix.as_ref()) {
            kept.get_or_init(|| matrix.clone());
        }
        Ok(matrix)
    }

    /// A dot product as a person would write it: with no factor of 1, and no term that is plainly 0.
    fn written_out(&mut self, row: &[ExprId], column: &[ExprId]) -> ExprId {
        let term = |(a, b): (&ExprId, &ExprId)| match (*a, *b) {
            (Self::ZERO, other) | (other, Self::ZERO) if self.is_always_finite(other) => None,
            (Self::ONE, other) | (other, Self::ONE) => Some(other),
            (a, b) if a == b => Some(self.unary(Unary::Power(2), a)),
            (a, b) => Some(self.binary(Binary::Mul, a, b)),
        };
        let terms: Vec<ExprId> = row.iter().zip(column).filter_map(term).collect();
        if terms.is_empty() { Self::ZERO } else { self.fold(Binary::Add, &terms) }
    }
}
