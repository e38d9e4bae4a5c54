//! The operators that only move elements about, and those with which exporters compute shapes.

use super::{Application, joint_shape, place};
use crate::error::{Error, Result};
use crate::expr::tensor::{self, Dims, Tensor};

impl Application<'_> {
    /// `None` for an operator of another family.
    pub(super) fn rearrangement(&mut self) -> Result<Option<Tensor>> {
        let x = self.input(0);
        Ok(Some(match self.operator.kind.as_str() {
            "Identity" => x?.clone(),
            "Dropout" if self.optional(2).is_some_and(|training| training.data() != [0.0]) => {
                return Err(Error::new("it was exported in training mode"));
            }
            "Dropout" => x?.clone(),
            "Cast" | "CastLike" => self.cast(x?)?,
            "Constant" => {
                let value = self.operator.numbers.values().next();
                value.ok_or_else(|| Error::new("its value is not numbers"))?.clone()
            }
            "ConstantOfShape" => {
                let value = Tensor::exact(&[], vec![self.number("value", 0.0)]);
                self.extended(&value, &lengths(&self.required("shape", 0)?)?)?
            }
            "Shape" => {
                let shape = x?.shape();
                let [start, end] =
                    [("start", 0.0), ("end", f64::MAX)].map(|(name, default)| self.number(name, default) as i64);
                let kept = shape.get(within(start, shape.len())..within(end, shape.len())).unwrap_or(&[]);
                Tensor::exact(&[kept.len()], kept.iter().map(|length| *length as f64).collect())
            }
            "Expand" => {
                let x = x?;
                self.extended(x, &joint_shape(x.shape(), &lengths(&self.required("shape", 1)?)?)?)?
            }
            "Flatten" => {
                let x = x?;
                let (outer, inner) = x.shape().split_at(within(self.number("axis", 1.0) as i64, x.shape().len()));
                x.reshaped(&[outer.iter().product(), inner.iter().product()])
            }
            "Reshape" => self.reshape(x?)?,
            "Squeeze" => self.squeeze(x?)?,
            "Unsqueeze" => self.unsqueeze(x?)?,
            "Transpose" => self.transpose(x?)?,
            "Concat" => self.concatenate(x?)?,
            "Gather" => {
                let (x, indices) = (x?, self.required("indices", 1)?);
                let axis = place(self.number("axis", 0.0) as i64, x.shape().len())?;
                let picked = indices.iter().map(|index| place(*index, x.shape()[axis])).collect::<Result<Vec<_>>>()?;
                self.pick(x, axis, &picked, self.input(1)?.shape())?
            }
            "Slice" => self.slice(x?)?,
            _ => return Ok(None),
        }))
    }

    /// Every float is held as an `f64`, so only a cast to integers would change a value.
    fn cast(&self, x: &Tensor) -> Result<Tensor> {
        let is_integer = |name| self.wiring.integers.contains(name);
        let to_truth = self.number("to", 0.0) == 9.0;
        if to_truth || (is_integer(&self.operator.output) && !is_integer(&self.operator.inputs[0])) {
            return Err(Error::new("it casts to a type that is not a float"));
        }
        Ok(x.clone())
    }

    fn reshape(&self, x: &Tensor) -> Result<Tensor> {
        let wanted = self.required("shape", 1)?;
        // A 0 keeps that axis, and a −1 takes what is left.
        let length = |(axis, length): (usize, &i64)| match length {
            0 => x.shape().get(axis).map_or(0, |kept| *kept as i64),
            -1 => 1,
            length => *length,
        };
        let mut shape = lengths(&wanted.iter().enumerate().map(length).collect::<Vec<_>>())?;
        if let Some(axis) = wanted.iter().position(|length| *length == -1) {
            shape[axis] = x.len() / tensor::count(&shape)?.max(1);
        }
        if tensor::count(&shape)? != x.len() {
            return Err(Error::new(format!("{} does not fit the shape {wanted:?}", x.describe())));
        }
        Ok(x.reshaped(&shape))
    }

    fn squeeze(&self, x: &Tensor) -> Result<Tensor> {
        let (shape, named) = (x.shape(), self.whole_numbers("axes", 1)?);
        let axes: Vec<usize> = match named {
            Some(axes) => axes.iter().map(|axis| place(*axis, shape.len())).collect::<Result<_>>()?,
            None => (0..shape.len()).filter(|axis| shape[*axis] == 1).collect(),
        };
        if axes.iter().any(|axis| shape[*axis] != 1) {
            return Err(Error::new(format!("it drops an axis of {} that is longer than 1", x.describe())));
        }
        Ok(x.reshaped(&(0..shape.len()).filter(|axis| !axes.contains(axis)).map(|axis| shape[axis]).collect::<Dims>()))
    }

    fn unsqueeze(&self, x: &Tensor) -> Result<Tensor> {
        let named = self.required("axes", 1)?;
        let rank = x.shape().len() + named.len();
        tensor::count(&vec![1; rank])?;
        let axes = named.iter().map(|axis| place(*axis, rank)).collect::<Result<Vec<_>>>()?;
        let mut own = x.shape().iter().copied();
        Ok(x.reshaped(
            &(0..rank).map(|axis| if axes.contains(&axis) { 1 } else { own.next().unwrap_or(1) }).collect::<Dims>(),
        ))
    }

    fn transpose(&mut self, x: &Tensor) -> Result<Tensor> {
        let Some(order) = self.whole_numbers("perm", usize::MAX)? else { return self.graph.transposed(x) };
        if order.len() != x.shape().len() || !(0..order.len()).all(|axis| order.contains(&(axis as i64))) {
            return Err(Error::new(format!("{order:?} is not an order of the axes of {}", x.describe())));
        }
        self.graph.permuted(x, &lengths(&order)?)
    }

    fn concatenate(&mut self, first: &Tensor) -> Result<Tensor> {
        let axis = place(self.number("axis", 1.0) as i64, first.shape().len())?;
        let (mut shape, mut parts) = (first.shape().to_vec(), Vec::new());
        shape[axis] = 0;
        for index in 0..self.inputs.len() {
            let part = self.input(index)?;
            let fits = |other: usize| other == axis || part.shape()[other] == shape[other];
            if part.shape().len() != shape.len() || !(0..shape.len()).all(fits) {
                return Err(Error::new(format!(
                    "the shapes do not match: {} and {}",
                    first.describe(),
                    part.describe()
                )));
            }
            shape[axis] += part.shape()[axis];
            self.graph.spend(tensor::count(&shape)?)?;
            parts.push(self.graph.elements(part)?);
        }
        let rows: usize = shape[..axis].iter().product();
        let row =
            |row: usize| parts.iter().flat_map(move |part| &part[row * (part.len() / rows)..][..part.len() / rows]);
        Ok(Tensor::new(&shape, (0..rows).flat_map(row).copied().collect()))
    }

    fn slice(&mut self, x: &Tensor) -> Result<Tensor> {
        let (starts, ends) = (self.required("starts", 1)?, self.required("ends", 2)?);
        let (axes, steps) =
            (self.whole_numbers("axes", 3)?.unwrap_or_default(), self.whole_numbers("steps", 4)?.unwrap_or_default());
        let mut x = x.clone();
        for (at, (start, end)) in starts.into_iter().zip(ends).enumerate() {
            let axis = place(axes.get(at).copied().unwrap_or(at as i64), x.shape().len())?;
            let (length, step) = (x.shape()[axis], steps.get(at).copied().unwrap_or(1));
            if step < 1 {
                return Err(Error::new(format!("it takes steps of {step}")));
            }
            let picked: Vec<usize> = (within(start, length)..within(end, length)).step_by(step as usize).collect();
            x = self.pick(&x, axis, &picked, &[picked.len()])?;
        }
        Ok(x)
    }

    /// The slices at `picked` along one axis, which then has the shape `arranged`.
    fn pick(&mut self, x: &Tensor, axis: usize, picked: &[usize], arranged: &[usize]) -> Result<Tensor> {
        let (outer, length, inner) = (&x.shape()[..axis], x.shape()[axis], &x.shape()[axis + 1..]);
        let (shape, size) = ([outer, arranged, inner].concat(), inner.iter().product::<usize>());
        self.graph.spend(tensor::count(&shape)?)?;
        let starts =
            (0..outer.iter().product()).flat_map(|row: usize| picked.iter().map(move |at| (row * length + at) * size));
        Ok(x.gather(&shape, &starts.flat_map(|start| start..start + size).collect::<Vec<_>>()))
    }
}

fn lengths(numbers: &[i64]) -> Result<Dims> {
    let shape = numbers.iter().map(|length| usize::try_from(*length).ok()).collect::<Option<Dims>>();
    let shape = shape.ok_or_else(|| Error::new("a length is negative"))?;
    tensor::count(&shape).map(|_| shape)
}

/// A bound of a slice, where a negative one counts back from the end.
fn within(bound: i64, length: usize) -> usize {
    if bound < 0 { bound + length as i64 } else { bound }.clamp(0, length as i64) as usize
}
