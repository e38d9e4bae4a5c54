//! Reads the part of an ONNX graph that computes one output.

use std::path::{Component, Path};
use std::sync::Arc;

use indexmap::IndexMap;
use rten_onnx::onnx::{DataLocation, DataType, GraphProto, ModelProto, NodeProto, TensorProto, ValueInfoProto};
use rustc_hash::FxHashSet;
use sha2::{Digest, Sha256};

use super::binary::Encoding;
use super::protobuf::{damaged, refuse_unframed};
use super::spend;
use crate::error::{Error, Result};
use crate::expr::Formula;
use crate::expr::tensor::{self, Dims, Tensor};
use crate::model::{Network, Operator, Wiring};

/// Decodes tensors.
struct Weights<'a> {
    numbers: &'a mut usize,
    beside: &'a mut dyn FnMut(&str) -> Result<Arc<Vec<u8>>>,
    /// The files that weights have come from.
    files: IndexMap<String, Arc<Vec<u8>>>,
}

/// `output` is the first by default, and `beside` reads a file of weights.
pub fn read(
    bytes: &[u8],
    output: Option<&Formula>,
    numbers: &mut usize,
    mut beside: impl FnMut(&str) -> Result<Arc<Vec<u8>>>,
) -> Result<Network> {
    refuse_unframed(bytes)?;
    let model = ModelProto::parse_buf(bytes).map_err(damaged)?;
    let graph = model.graph.as_ref().ok_or_else(|| damaged("it has no graph"))?;
    let standard = model.opset_import.iter().find(|set| is_standard(set.domain.as_deref()));
    let mut wiring = Wiring {
        output: chosen_output(graph, output)?.to_owned(),
        version: standard.and_then(|set| set.version).unwrap_or(1),
        ..Wiring::default()
    };

    let mut needed = FxHashSet::from_iter([wiring.output.clone()]);
    let mut nodes: Vec<(usize, &NodeProto)> = Vec::new();
    for (index, node) in graph.node.iter().enumerate().rev() {
        if node.output.iter().any(|name| !name.is_empty() && needed.contains(name)) {
            needed.extend(node.input.iter().cloned());
            nodes.push((index, node));
        }
    }
    let mut weights = Weights { numbers, beside: &mut beside, files: IndexMap::new() };
    for stored in graph.initializer.iter().filter(|stored| needed.contains(text(&stored.name))) {
        let name = text(&stored.name);
        let tensor =
            weights.tensor(stored).map_err(|error| error.reworded(|message| format!("in `{name}`, {message}")))?;
        wiring.constants.insert(name.to_owned(), tensor);
        wiring.integers.extend((!is_float(stored.data_type)).then(|| name.to_owned()));
    }
    // Early files list their weights among the inputs.
    let stored: FxHashSet<&str> = graph.initializer.iter().map(|stored| text(&stored.name)).collect();
    for input in graph.input.iter().filter(|input| !stored.contains(text(&input.name))) {
        let (shape, kind) = input_type(input)?;
        wiring.inputs.push((text(&input.name).to_owned(), shape));
        wiring.integers.extend((!is_float(kind)).then(|| text(&input.name).to_owned()));
    }
    for (index, node) in nodes.into_iter().rev() {
        let operator = operator(index, node, &mut weights)?;
        if gives_integers(node, &operator, &wiring.integers) {
            wiring.integers.insert(operator.output.clone());
        }
        wiring.operators.push(operator);
    }
    let files = [bytes].into_iter().chain(weights.files.values().map(|file| file.as_slice()));
    wiring.digest = files.flat_map(Sha256::digest).collect();
    with_one_sample(wiring).map(|wiring| Network(Arc::new(wiring)))
}

/// A first axis of a fixed length is the batch that the exporter was shown, unless the network only works with all of it.
fn with_one_sample(mut wiring: Wiring) -> Result<Wiring> {
    let declared = wiring.inputs.clone();
    wiring.inputs.iter_mut().filter(|input| input.1.len() > 1).for_each(|input| input.1[0] = 1);
    if let Err(error) = wiring.try_out() {
        wiring.inputs = declared;
        wiring.try_out().map_err(|_| error)?;
    }
    Ok(wiring)
}

fn text(field: &Option<String>) -> &str {
    field.as_deref().unwrap_or("")
}

fn is_standard(domain: Option<&str>) -> bool {
    matches!(domain, None | Some("" | "ai.onnx"))
}

fn chosen_output<'a>(graph: &'a GraphProto, wanted: Option<&Formula>) -> Result<&'a str> {
    let names = || graph.output.iter().map(|output| text(&output.name));
    match wanted {
        None => names().next().ok_or_else(|| damaged("it has no output")),
        Some(wanted) => names()
            .find(|name| *name == wanted.text())
            .ok_or_else(|| wanted.error(format!("it has no output `{wanted}`")).suggest(wanted.text(), names())),
    }
}

/// An axis of any length counts as 1.
fn input_type(input: &ValueInfoProto) -> Result<(Dims, Option<DataType>)> {
    let kind = input.r#type.as_ref().and_then(|kind| kind.tensor_type.as_ref());
    let Some((kind, shape)) = kind.and_then(|kind| Some((kind.elem_type, kind.shape.as_ref()?))) else {
        return Err(Error::new(format!("its input `{}` is not a tensor of a known shape", text(&input.name))));
    };
    let shape: Dims = shape.dim.iter().map(|axis| axis.dim_value.unwrap_or(1).max(1) as usize).collect();
    tensor::count(&shape).map(|_| (shape, kind))
}

fn operator(index: usize, node: &NodeProto, weights: &mut Weights) -> Result<Operator> {
    let (name, kind, domain) = (text(&node.name), text(&node.op_type), text(&node.domain));
    let output = node.output[0].clone();
    let mut operator = Operator {
        label: if name.is_empty() {
            format!("node {index}, which gives `{output}`")
        } else {
            format!("the node `{name}`")
        },
        kind: if is_standard(Some(domain)) { kind.to_owned() } else { format!("{domain}.{kind}") },
        inputs: node.input.clone(),
        output,
        ..Operator::default()
    };
    for attribute in &node.attribute {
        let single = attribute.f.map(f64::from).or(attribute.i.map(|whole| whole as f64));
        let floats = attribute.floats.iter().map(|value| f64::from(*value));
        let list: Vec<f64> = floats.chain(attribute.ints.iter().map(|whole| *whole as f64)).collect();
        let value = match (&attribute.s, &attribute.t, single) {
            (Some(word), ..) => {
                operator.texts.insert(text(&attribute.name).to_owned(), word.clone());
                continue;
            }
            (_, Some(stored), _) => weights.tensor(stored)?,
            (.., Some(single)) => Tensor::exact(&[], vec![single]),
            // Some writers leave out a number that is 0.
            _ if attribute.r#type.is_some_and(|kind| matches!(kind.0, 1 | 2)) => Tensor::exact(&[], vec![0.0]),
            _ if list.is_empty() && attribute.r#type.is_none_or(|kind| !matches!(kind.0, 6 | 7)) => continue,
            _ => Tensor::exact(&[tensor::count(&[list.len()])?], list),
        };
        operator.numbers.insert(text(&attribute.name).to_owned(), value);
    }
    Ok(operator)
}

fn gives_integers(node: &NodeProto, operator: &Operator, integers: &FxHashSet<String>) -> bool {
    let is_integer = |input: usize| node.input.get(input).is_some_and(|name| integers.contains(name));
    match operator.kind.as_str() {
        "Shape" | "Greater" | "GreaterOrEqual" | "Less" | "LessOrEqual" | "Equal" => true,
        "Cast" => !is_float(operator.numbers.get("to").and_then(|to| to.data().first()).map(|to| DataType(*to as i32))),
        "CastLike" | "Where" => is_integer(1),
        "ai.onnx.ml.Scaler" => false,
        "Constant" | "ConstantOfShape" => node.attribute.iter().any(|attribute| match &attribute.t {
            Some(stored) => !is_float(stored.data_type),
            None => text(&attribute.name).starts_with("value_int"),
        }),
        _ => is_integer(0),
    }
}

fn encoding(kind: Option<DataType>) -> Option<Encoding> {
    Some(match kind? {
        DataType::FLOAT16 => Encoding::Float(2),
        DataType::BFLOAT16 => Encoding::BrainFloat,
        DataType::FLOAT => Encoding::Float(4),
        DataType::DOUBLE => Encoding::Float(8),
        DataType::INT8 => Encoding::Signed(1),
        DataType::INT16 => Encoding::Signed(2),
        DataType::INT32 => Encoding::Signed(4),
        DataType::INT64 => Encoding::Signed(8),
        DataType::UINT8 | DataType::BOOL => Encoding::Unsigned(1),
        _ => return None,
    })
}

fn is_float(kind: Option<DataType>) -> bool {
    matches!(encoding(kind), Some(Encoding::Float(_) | Encoding::BrainFloat))
}

impl Weights<'_> {
    fn tensor(&mut self, stored: &TensorProto) -> Result<Tensor> {
        let kind = stored.data_type.unwrap_or(DataType(0));
        let encoding = encoding(Some(kind)).ok_or_else(|| Error::new(format!("the type {kind} is not supported")))?;
        let shape =
            stored.dims.iter().map(|length| usize::try_from(*length)).collect::<Result<Dims, _>>().map_err(damaged)?;
        let count = tensor::count(&shape)?;
        spend(self.numbers, count)?;
        let values = match &stored.raw_data {
            _ if stored.data_location == Some(DataLocation::EXTERNAL) => self.external(stored, encoding, count)?,
            Some(bytes) => encoding.decode(&bytes.borrow(), count, false)?,
            None => {
                let floats =
                    stored.float_data.iter().map(|value| f64::from(*value)).chain(stored.double_data.iter().copied());
                // Short floats are held as their bits.
                let wholes =
                    stored.int32_data.iter().map(|bits| i64::from(*bits)).chain(stored.int64_data.iter().copied());
                floats.chain(wholes.map(|bits| encoding.value(bits as u64))).take(count + 1).collect()
            }
        };
        if values.len() != count {
            return Err(damaged(format!("{} has {} numbers", tensor::describe(&shape), values.len())));
        }
        Ok(Tensor::exact(&shape, values))
    }

    fn external(&mut self, stored: &TensorProto, encoding: Encoding, count: usize) -> Result<Vec<f64>> {
        let entry = |key: &str| {
            stored.external_data.iter().find(|entry| text(&entry.key) == key).map(|entry| text(&entry.value))
        };
        let number = |key: &str, default: usize| entry(key).map_or(Ok(default), str::parse).map_err(damaged);
        let name = entry("location").ok_or_else(|| damaged("it does not say where its weights are"))?;
        if !Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir)) {
            return Err(Error::new(format!("the weights are in `{name}`, which is outside the network's folder")));
        }
        let file = (self.beside)(name)?;
        self.files.insert(name.to_owned(), file.clone());
        let (offset, length) = (number("offset", 0)?, number("length", count * encoding.bytes())?);
        let bytes = file.get(offset..).and_then(|rest| rest.get(..length));
        encoding.decode(bytes.ok_or_else(|| Error::new(format!("the file `{name}` is cut off")))?, count, false)
    }
}
