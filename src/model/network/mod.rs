//! Feed-forward networks, as the ONNX operators that they are made of.

mod activations;
mod layers;
mod layout;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::lower::refuse_large;
use crate::error::{Error, Result};
use crate::expr::tensor::{self, Dims, Tensor};
use crate::expr::{ExprId, Graph, SlotKind};

/// A feed-forward network from an ONNX file. [`ModelBuilder::network`](crate::ModelBuilder::network) names it,
/// and expressions call it. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Network(pub(crate) Arc<Wiring>);

/// What a network computes, with every tensor known by its name.
#[derive(Debug, Default)]
pub(crate) struct Wiring {
    /// Each with a batch of one.
    pub inputs: Vec<(String, Dims)>,
    pub constants: FxHashMap<String, Tensor>,
    /// The tensors of an integer type, whose division is not that of numbers.
    pub integers: FxHashSet<String>,
    /// Each comes after those that it reads.
    pub operators: Vec<Operator>,
    pub output: String,
    pub output_count: usize,
    /// The version of ONNX's operator set.
    pub version: i64,
    /// Of the files that it was read from.
    pub digest: Vec<u8>,
}

/// A node of an ONNX graph.
#[derive(Debug, Default)]
pub(crate) struct Operator {
    /// How errors name the node.
    pub label: String,
    pub kind: String,
    /// An optional input that is left out has an empty name.
    pub inputs: Vec<String>,
    pub output: String,
    pub numbers: FxHashMap<String, Tensor>,
    pub texts: FxHashMap<String, String>,
}

/// An operator with the values of its inputs.
struct Application<'a> {
    operator: &'a Operator,
    inputs: Vec<Option<&'a Tensor>>,
    wiring: &'a Wiring,
    graph: &'a mut Graph,
}

impl Network {
    /// The length of the vector that it takes.
    pub fn inputs(&self) -> usize {
        self.0.input_count()
    }

    /// The length of the vector that it returns.
    pub fn outputs(&self) -> usize {
        self.0.output_count
    }

    pub(crate) fn apply(&self, input: &[ExprId], graph: &mut Graph) -> Result<Tensor> {
        self.0.apply(input, graph)
    }
}

impl Wiring {
    fn input_count(&self) -> usize {
        self.inputs.iter().map(|input| input.1.iter().product::<usize>()).sum()
    }

    /// Finds whatever would go wrong in a call, and the length of its result.
    pub fn try_out(&mut self) -> Result<()> {
        let mut graph = Graph::new();
        let slot = graph.new_slot(SlotKind::Finite);
        self.output_count =
            self.apply(&vec![graph.read(slot); tensor::count(&[self.input_count()])?], &mut graph)?.len();
        Ok(())
    }

    fn apply(&self, mut input: &[ExprId], graph: &mut Graph) -> Result<Tensor> {
        let mut values: FxHashMap<&str, Tensor> = FxHashMap::default();
        for (name, shape) in &self.inputs {
            let own = input.split_off(..shape.iter().product()).expect("the caller checks the length");
            values.insert(name, Tensor::new(shape, own.to_vec()));
        }
        for operator in &self.operators {
            let result = self.run(operator, &values, graph).map_err(|error| {
                error.reworded(|message| format!("{} ({}) {message}", operator.label, operator.kind))
            })?;
            values.insert(&operator.output, result);
        }
        match self.find(&self.output, &values) {
            Some(output) if output.len() > 0 => Ok(Tensor::new(&[output.len()], graph.elements(output)?)),
            _ => Err(Error::new(format!("nothing computes its output `{}`", self.output))),
        }
    }

    fn find<'a>(&'a self, name: &str, values: &'a FxHashMap<&str, Tensor>) -> Option<&'a Tensor> {
        values.get(name).or_else(|| self.constants.get(name))
    }

    fn run(&self, operator: &Operator, values: &FxHashMap<&str, Tensor>, graph: &mut Graph) -> Result<Tensor> {
        let input = |name: &String| match self.find(name, values) {
            None if !name.is_empty() => Err(Error::new(format!("reads `{name}`, which no node before it gives"))),
            found => Ok(found),
        };
        let inputs = operator.inputs.iter().map(input).collect::<Result<_>>()?;
        let mut application = Application { operator, inputs, wiring: self, graph };
        let mut result = Ok(None);
        for family in [Application::layer, Application::elementwise, Application::rearrangement] {
            result = result.and_then(|found| if found.is_some() { Ok(found) } else { family(&mut application) });
        }
        let unfit = |error: Error| error.reworded(|message| format!("cannot be used: {message}"));
        let result = result.map_err(unfit)?.ok_or_else(|| {
            Error::new("is not supported")
                .hint("a network is dense layers, activations and arithmetic; the manual lists the operators")
        })?;
        graph.spend(64 + result.ids().len()).and_then(|()| refuse_large(graph, &result)).map_err(unfit)?;
        Ok(result)
    }
}

impl<'a> Application<'a> {
    fn optional(&self, index: usize) -> Option<&'a Tensor> {
        self.inputs.get(index).copied().flatten()
    }

    fn input(&self, index: usize) -> Result<&'a Tensor> {
        self.optional(index).ok_or_else(|| Error::new(format!("its input {} is missing", index + 1)))
    }

    /// An attribute that is one number.
    fn number(&self, name: &str, default: f64) -> f64 {
        self.operator.numbers.get(name).and_then(|value| value.data().first().copied()).unwrap_or(default)
    }

    /// Likewise as an expression. The file holds it as an `f32`.
    fn constant(&mut self, name: &str, default: f32) -> Result<ExprId> {
        Ok(self.graph.elements(&Tensor::exact(&[], vec![self.number(name, default.into())]))?[0])
    }

    /// What early versions of an operator have as an attribute, and later ones as an input.
    fn setting(&self, name: &str, input: usize) -> Option<&'a Tensor> {
        self.operator.numbers.get(name).or(self.optional(input))
    }

    fn whole_numbers(&self, name: &str, input: usize) -> Result<Option<Vec<i64>>> {
        let varies = || Error::new(format!("its `{name}` depends on the network's input"));
        let values =
            self.setting(name, input).map(|tensor| tensor.values(self.graph).ok_or_else(varies)).transpose()?;
        Ok(values.map(|values| values.into_iter().map(|value| value as i64).collect()))
    }

    fn required(&self, name: &str, input: usize) -> Result<Vec<i64>> {
        self.whole_numbers(name, input)?.ok_or_else(|| Error::new(format!("it has no `{name}`")))
    }

    /// `f` at each place, with shapes extended as in NumPy.
    fn broadcast(&mut self, operands: &[&Tensor], f: &dyn Fn(&mut Graph, &[ExprId]) -> ExprId) -> Result<Tensor> {
        let shape = operands.iter().try_fold(Dims::new(), |shape, operand| joint_shape(&shape, operand.shape()))?;
        let extended = operands.iter().map(|operand| self.extended(operand, &shape)).collect::<Result<Vec<_>>>()?;
        self.graph.each(&extended.iter().collect::<Vec<_>>(), f)
    }

    /// A tensor repeated along the axes that it lacks of a `shape` which it fits.
    fn extended(&mut self, tensor: &Tensor, shape: &[usize]) -> Result<Tensor> {
        let own = tensor.shape().iter().zip(tensor::strides(tensor.shape()));
        let lacking = std::iter::repeat_n(0, shape.len() - tensor.shape().len());
        let strides: Dims = lacking.chain(own.map(|(length, stride)| if *length == 1 { 0 } else { stride })).collect();
        self.graph.view(tensor, shape, &strides, 0)
    }
}

fn joint_shape(a: &[usize], b: &[usize]) -> Result<Dims> {
    let length = |shape: &[usize], back: usize| shape.len().checked_sub(back).map_or(1, |axis| shape[axis]);
    let joint = |back| match (length(a, back), length(b, back)) {
        (1, other) | (other, 1) => Ok(other),
        (one, other) if one == other => Ok(one),
        _ => Err(Error::new(format!("the shapes do not match: {} and {}", tensor::describe(a), tensor::describe(b)))),
    };
    (1..=a.len().max(b.len())).rev().map(joint).collect()
}

/// One of `count` places, where a negative index counts back from the end.
fn place(index: i64, count: usize) -> Result<usize> {
    let counted = if index < 0 { index + count as i64 } else { index };
    let found = usize::try_from(counted).ok().filter(|at| *at < count);
    found.ok_or_else(|| Error::new(format!("{index} is not one of {count} axes or elements")))
}
