//! The operators that mix the elements of a vector.

use super::{Application, place};
use crate::error::{Error, Result};
use crate::expr::tensor::Tensor;
use crate::expr::{Binary, ExprId, Graph, Unary};

impl Application<'_> {
    /// `None` for an operator of another family.
    pub(super) fn layer(&mut self) -> Result<Option<Tensor>> {
        Ok(Some(match self.operator.kind.as_str() {
            "MatMul" => self.graph.multiply(self.input(0)?, self.input(1)?, true)?,
            "Gemm" => self.gemm()?,
            "Conv" => self.convolution()?,
            "BatchNormalization" => self.batch_normalization()?,
            "LayerNormalization" => self.layer_normalization()?,
            "Softmax" => self.along_last_axis(if self.wiring.version < 13 { 1.0 } else { -1.0 }, &softmax)?,
            _ => return Ok(None),
        }))
    }

    fn gemm(&mut self) -> Result<Tensor> {
        let (a, b) = (self.input(0)?, self.input(1)?);
        // MATLAB gives it images, which early versions flatten.
        let rows = a.shape().first().copied().unwrap_or(1).max(1);
        let mut a = a.reshaped(&[rows, a.len() / rows]);
        let [turns_a, turns_b] = ["transA", "transB"].map(|name| self.number(name, 0.0) != 0.0);
        if turns_a != turns_b {
            a = self.graph.transposed(&a)?;
        }
        let product = if turns_b {
            let turned = self.graph.multiply(b, &a, true)?;
            self.graph.transposed(&turned)?
        } else {
            self.graph.multiply(&a, b, true)?
        };
        let (alpha, beta) = (self.constant("alpha", 1.0)?, self.constant("beta", 1.0)?);
        let operands: Vec<&Tensor> = [&product].into_iter().chain(self.optional(2)).collect();
        self.broadcast(&operands, &|graph, x| {
            let scaled =
                |(x, by): (&ExprId, ExprId)| if by == Graph::ONE { *x } else { graph.binary(Binary::Mul, by, *x) };
            let terms: Vec<ExprId> = x.iter().zip([alpha, beta]).map(scaled).collect();
            graph.fold(Binary::Add, &terms)
        })
    }

    /// A kernel that covers its whole input is a dense layer.
    fn convolution(&mut self) -> Result<Tensor> {
        let (x, kernel) = (self.input(0)?, self.input(1)?);
        let all = |name: &str, wanted: f64| {
            self.operator.numbers.get(name).is_none_or(|values| values.data().iter().all(|value| *value == wanted))
        };
        let pads_itself = self.operator.texts.get("auto_pad").is_some_and(|mode| mode.starts_with("SAME"));
        let is_dense = match (x.shape(), kernel.shape()) {
            ([1, channels, image @ ..], [outputs, depth, window @ ..])
                if *outputs > 0 && channels == depth && image == window =>
            {
                let is_pixel = window.iter().all(|length| *length == 1);
                all("pads", 0.0) && all("group", 1.0) && (is_pixel || (all("dilations", 1.0) && !pads_itself))
            }
            _ => false,
        };
        if !is_dense {
            return Err(Error::new("it is not a dense layer, whose kernel covers the whole input with no padding"));
        }
        let outputs = kernel.shape()[0];
        let sums = self.graph.multiply(&kernel.reshaped(&[outputs, x.len()]), &x.reshaped(&[x.len()]), true)?;
        let operands: Vec<&Tensor> = [&sums].into_iter().chain(self.optional(2)).collect();
        let biased = self.graph.each(&operands, |graph, terms| graph.fold(Binary::Add, terms))?;
        Ok(biased.reshaped(&(0..x.shape().len()).map(|axis| if axis == 1 { outputs } else { 1 }).collect::<Vec<_>>()))
    }

    fn batch_normalization(&mut self) -> Result<Tensor> {
        if self.number("training_mode", 0.0) != 0.0 {
            return Err(Error::new("it was exported in training mode"));
        }
        let (x, epsilon) = (self.input(0)?, self.constant("epsilon", 1e-5)?);
        let mut operands = vec![x.clone()];
        for index in 1..5 {
            let by_channel = self.input(index)?;
            let shape: Vec<usize> = [by_channel.len()].into_iter().chain(x.shape().iter().skip(2).map(|_| 1)).collect();
            operands.push(by_channel.reshaped(&shape));
        }
        self.broadcast(&operands.iter().collect::<Vec<_>>(), &|graph, all| {
            let (centred, spread) = (graph.binary(Binary::Sub, all[0], all[3]), deviation(graph, all[4], epsilon));
            let gain = graph.binary(Binary::Div, all[1], spread);
            let scaled = graph.binary(Binary::Mul, centred, gain);
            graph.binary(Binary::Add, scaled, all[2])
        })
    }

    fn layer_normalization(&mut self) -> Result<Tensor> {
        let epsilon = self.constant("epsilon", 1e-5)?;
        let normal = self.along_last_axis(-1.0, &|graph, row| {
            let mean = |graph: &mut Graph, terms: &[ExprId]| {
                let (sum, count) = (graph.fold(Binary::Add, terms), graph.number(terms.len() as f64));
                graph.binary(Binary::Div, sum, count)
            };
            let centre = mean(graph, row);
            let centred: Vec<ExprId> = row.iter().map(|x| graph.binary(Binary::Sub, *x, centre)).collect();
            let squares: Vec<ExprId> = centred.iter().map(|x| graph.unary(Unary::Power(2), *x)).collect();
            let variance = mean(graph, &squares);
            let spread = deviation(graph, variance, epsilon);
            centred.iter().map(|x| graph.binary(Binary::Div, *x, spread)).collect()
        })?;
        let operands: Vec<&Tensor> = [&normal, self.input(1)?].into_iter().chain(self.optional(2)).collect();
        self.broadcast(&operands, &|graph, all| {
            let scaled = graph.binary(Binary::Mul, all[0], all[1]);
            all.get(2).map_or(scaled, |bias| graph.binary(Binary::Add, scaled, *bias))
        })
    }

    /// `f` of each row along the operator's `axis`, after which no axis may be longer than 1.
    fn along_last_axis(&mut self, default: f64, f: &RowFunction) -> Result<Tensor> {
        let x = self.input(0)?;
        let axis = place(self.number("axis", default) as i64, x.shape().len())?;
        if x.len() == 0 || x.shape()[axis + 1..].iter().any(|length| *length != 1) {
            return Err(Error::new(format!("it works along an axis of {} that is not the last", x.describe())));
        }
        let elements = self.graph.each(&[x], |_, x| x[0])?;
        Ok(Tensor::new(x.shape(), elements.ids().chunks(x.shape()[axis]).flat_map(|row| f(self.graph, row)).collect()))
    }
}

type RowFunction<'a> = dyn Fn(&mut Graph, &[ExprId]) -> Vec<ExprId> + 'a;

fn deviation(graph: &mut Graph, variance: ExprId, epsilon: ExprId) -> ExprId {
    let padded = graph.binary(Binary::Add, variance, epsilon);
    graph.unary(Unary::Sqrt, padded)
}

fn softmax(graph: &mut Graph, row: &[ExprId]) -> Vec<ExprId> {
    // Less the greatest, no power overflows, and one of them is 1.
    let greatest = graph.fold(Binary::Max, row);
    let power = |x: &ExprId| {
        let shifted = graph.binary(Binary::Sub, *x, greatest);
        let shifted = graph.binary(Binary::Min, shifted, Graph::ZERO);
        graph.unary(Unary::Exp, shifted)
    };
    let powers: Vec<ExprId> = row.iter().map(power).collect();
    let sum = graph.fold(Binary::Add, &powers);
    let sum = graph.binary(Binary::Max, sum, Graph::ONE);
    powers.iter().map(|power| graph.binary(Binary::Div, *power, sum)).collect()
}
