//! ONNX files: graphs of any operators on any shapes, and their bytes.

use btspace::Network;
use fastrand::Rng;
use rten_onnx::onnx::{
    AttributeProto, DataType, GraphProto, ModelProto, OperatorSetIdProto, TensorProto, ValueInfoProto,
};

use super::grammar::pick;
use super::{fuzz, mutate, uses_data};
use crate::arrays::networks::{input, node, stored};

/// Each operator, with a letter for each input after its first, `f` for floats and `i` for integers, and its attributes.
const OPERATORS: &str = "MatMul:f Gemm:ff:transA:transB:alpha Conv:ff:pads:group:dilations BatchNormalization:ffff:epsilon \
    LayerNormalization:ff:axis Softmax::axis Identity Dropout:ff Cast::to CastLike:i Constant::value ConstantOfShape::value \
    Shape::start:end Expand:i Flatten::axis Reshape:i Squeeze:i:axes Unsqueeze:i:axes Transpose::perm Concat:ff:axis \
    Gather:i:axis Slice:iiii:starts:ends:axes Abs Add:f Clip:ff:min:max Div:f Div:i Elu::alpha Equal:f Erf Exp Gelu \
    Greater:f LessOrEqual:i HardSigmoid::alpha:beta HardSwish LeakyRelu::alpha Log Max:ff Min: Mish Mul:f Neg PRelu:f Pow:f \
    Reciprocal Relu Selu::gamma Sigmoid Softplus Softsign Sqrt Sub:i Sum:ff Swish Tanh Where:ff Scaler::offset:scale";

fn integer(rng: &mut Rng) -> i64 {
    let edges = [i64::MIN, i64::MAX, 1 << 31, 1 << 20, 9, -3];
    if rng.u8(..8) == 0 { rng.choice(edges) } else { rng.choice([-1, 0, 0, 1, 1, 1, 2, 2]) }.unwrap()
}

fn integers(rng: &mut Rng) -> Vec<i64> {
    (0..rng.choice([0, 1, 1, 1, 2, 2, 3]).unwrap()).map(|_| integer(rng)).collect()
}

fn float(rng: &mut Rng) -> f64 {
    let edges = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 3e38, 1e-45, -0.0];
    if rng.u8(..16) == 0 { rng.choice(edges) } else { rng.choice([-1.0, 0.0, 0.5, 1.0, 2.0]) }.unwrap()
}

fn tensor(name: &str, is_integer: bool, rng: &mut Rng) -> TensorProto {
    if is_integer {
        let int64_data = integers(rng);
        let dims = if int64_data.len() == 1 && rng.bool() { Vec::new() } else { vec![int64_data.len() as i64] };
        let (name, data_type) = (Some(name.into()), Some(DataType::INT64));
        return TensorProto { name, dims, data_type, int64_data, ..Default::default() };
    }
    let axes = rng.choice([0, 1, 1, 2, 2, 3]).unwrap();
    let shape: Vec<usize> = (0..axes).map(|_| rng.choice([0, 1, 1, 2, 2, 2, 2, 2, 20]).unwrap()).collect();
    stored(name, &shape, &Vec::from_iter((0..shape.iter().product()).map(|_: usize| float(rng))))
}

fn attribute(name: &str, rng: &mut Rng) -> AttributeProto {
    let named = AttributeProto { name: Some(name.into()), ..Default::default() };
    match rng.u8(..8) {
        0 => AttributeProto { f: Some(float(rng) as f32), ..named },
        1 => AttributeProto { t: Some(tensor("", rng.bool(), rng)), ..named },
        2..5 => AttributeProto { ints: integers(rng), ..named },
        _ => AttributeProto { i: Some(integer(rng)), ..named },
    }
}

fn file(rng: &mut Rng) -> Vec<u8> {
    let (mut graph, count) = (GraphProto::default(), rng.usize(1..4));
    let shapes: [&[_]; 5] = [&[None, Some(2)], &[Some(2)], &[Some(2), Some(2)], &[Some(1), Some(2), Some(1)], &[]];
    graph.input.push(input("x0", rng.choice(shapes).unwrap()));
    for at in 0..count {
        let mut words = pick(rng, OPERATORS).split(':');
        let (kind, letters) = (words.next().unwrap(), words.next().unwrap_or(""));
        let mut inputs = Vec::new();
        for (position, letter) in "x".chars().chain(letters.chars()).enumerate() {
            inputs.push(match (letter, rng.u8(..12)) {
                (_, 0) => format!("x{}", rng.usize(..=at)),
                ('f' | 'i', 1) => String::new(),
                ('f' | 'i', 2) => break,
                ('x', 2..) => format!("x{at}"),
                _ => {
                    let (name, is_integer) =
                        (format!("w{at}_{position}"), letter == 'i' || (letter == 'x' && rng.bool()));
                    graph.initializer.push(tensor(&name, is_integer, rng));
                    name
                }
            });
        }
        let mut node = node(kind, &Vec::from_iter(inputs.iter().map(String::as_str)), &format!("x{}", at + 1));
        node.domain = (kind == "Scaler").then(|| "ai.onnx.ml".to_owned());
        for name in words {
            if rng.bool() {
                node.attribute.push(attribute(name, rng));
            }
        }
        graph.node.push(node);
    }
    graph.output.push(ValueInfoProto { name: Some(format!("x{count}")), r#type: None });
    let opset_import = vec![OperatorSetIdProto { domain: None, version: rng.choice([6, 11, 13, 21]) }];
    ModelProto { graph: Some(graph), opset_import, ..Default::default() }.write_buf().unwrap()
}

fn is_read(bytes: &[u8]) -> bool {
    let Ok(network) = Network::from_bytes(bytes).inspect_err(|error| assert!(!error.to_string().is_empty())) else {
        return false;
    };
    let arguments = Vec::from_iter(["x", "y"].into_iter().cycle().take(network.inputs().min(100))).join(", ");
    uses_data(&format!("network.f.onnx = 'f.onnx'\nplant.next.x = 'sum(f({arguments}))'"), "f.onnx", bytes).is_some()
}

#[test]
fn graphs() {
    fuzz(500, file, |bytes, _| is_read(bytes));
}

#[test]
fn bytes() {
    let make = |rng: &mut Rng| {
        let good = std::iter::repeat_with(|| file(rng)).find(|bytes| Network::from_bytes(bytes).is_ok());
        mutate::any_bytes(good.unwrap(), rng)
    };
    fuzz(500, make, |bytes, _| is_read(bytes));
}
