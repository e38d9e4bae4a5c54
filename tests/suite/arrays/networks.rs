//! ONNX files that the tests write. The Python tests compare every operator with onnxruntime.

use btspace::nalgebra::{DMatrix, DVector, dvector};
use btspace::{Check, Leaf, Model, ModelFiles, Network, Variable, Verdict};
use rten_onnx::onnx::{
    AttributeProto, DataLocation, DataType, Dimension, GraphProto, ModelProto, NodeProto, StringStringEntryProto,
    TensorProto, TensorShapeProto, TypeProto, TypeProtoTensor, ValueInfoProto,
};

use super::verdict;

/// Layers of `y = activation(W x + b)`, with weights that `f32` holds.
struct Layers(Vec<(DMatrix<f64>, DVector<f64>, &'static str)>);

impl Layers {
    fn random(widths: &[usize], activation: &'static str) -> Self {
        let mut rng = fastrand::Rng::with_seed(1);
        let layer = |pair: &[usize]| {
            let mut weight = |_, _| f64::from((2.0 * rng.f32() - 1.0) / (pair[0] as f32).sqrt());
            (DMatrix::from_fn(pair[1], pair[0], &mut weight), DVector::from_fn(pair[1], &mut weight), activation)
        };
        Self(widths.windows(2).map(layer).collect())
    }

    fn apply(&self, x: DVector<f64>) -> DVector<f64> {
        self.0.iter().fold(x, |x, (weights, bias, activation)| {
            (weights * x + bias).map(|sum| match *activation {
                "Relu" => sum.max(0.0),
                "Tanh" => sum.tanh(),
                _ => 1.0 / (1.0 + (-sum).exp()),
            })
        })
    }

    fn graph(&self) -> GraphProto {
        let mut graph = GraphProto::default();
        for (at, (weights, bias, activation)) in self.0.iter().enumerate() {
            let [x, w, b, sum] = ["x", "w", "b", "sum"].map(|name| format!("{name}{at}"));
            // nalgebra stores by columns, which is the transpose that Gemm takes.
            graph.initializer.push(stored(&w, &[weights.ncols(), weights.nrows()], weights.as_slice()));
            graph.initializer.push(stored(&b, &[bias.len()], bias.as_slice()));
            graph.node.push(node("Gemm", &[&x, &w, &b], &sum));
            graph.node.push(node(activation, &[&sum], &format!("x{}", at + 1)));
        }
        graph.input.push(input("x0", &[None, Some(self.0[0].0.ncols() as i64)]));
        graph.output.push(ValueInfoProto { name: Some(format!("x{}", self.0.len())), r#type: None });
        graph
    }
}

pub fn input(name: &str, lengths: &[Option<i64>]) -> ValueInfoProto {
    let dim = lengths.iter().map(|length| Dimension { dim_value: *length, dim_param: None }).collect();
    let tensor = TypeProtoTensor { elem_type: Some(DataType::FLOAT), shape: Some(TensorShapeProto { dim }) };
    ValueInfoProto { name: Some(name.into()), r#type: Some(TypeProto { tensor_type: Some(tensor), sequence: None }) }
}

pub fn stored(name: &str, shape: &[usize], values: &[f64]) -> TensorProto {
    TensorProto {
        name: Some(name.into()),
        dims: shape.iter().map(|length| *length as i64).collect(),
        data_type: Some(DataType::FLOAT),
        raw_data: Some(values.iter().flat_map(|value| (*value as f32).to_le_bytes()).collect::<Vec<u8>>().into()),
        ..Default::default()
    }
}

pub fn node(kind: &str, inputs: &[&str], output: &str) -> NodeProto {
    NodeProto {
        name: Some(format!("makes_{output}")),
        op_type: Some(kind.into()),
        input: inputs.iter().map(|name| name.to_string()).collect(),
        output: vec![output.into()],
        ..Default::default()
    }
}

fn file(graph: GraphProto) -> Vec<u8> {
    ModelProto { graph: Some(graph), ..Default::default() }.write_buf().unwrap()
}

fn closed_loop(layers: &Layers) -> btspace::ModelBuilder {
    Model::builder(1)
        .network("policy", Network::from_bytes(&file(layers.graph())).unwrap())
        .state("p", Variable::range(-1, 1).size(2))
        .tree("main", Leaf::action("Follow").next("p", "policy(p[0], [p[1]])"))
}

#[test]
fn a_network_computes_its_layers() {
    for (widths, activation) in [(&[2, 500, 2][..], "Relu"), (&[2, 64, 64, 64, 2], "Sigmoid"), (&[2, 7, 2], "Tanh")] {
        let layers = Layers::random(widths, activation);
        let tree = closed_loop(&layers).build().unwrap().default_tree();
        for x in [dvector![0.3, -0.8], dvector![-40.0, 7.0]] {
            assert!((tree.f(&x).unwrap() - layers.apply(x)).norm() < 1e-13, "{widths:?}");
        }
    }
}

#[test]
fn a_bound_on_a_network_is_proved_and_one_short_by_a_sliver_is_not() {
    for activation in ["Relu", "Tanh", "Sigmoid"] {
        let layers = Layers::random(&[2, 12, 12, 2], activation);
        let grid = (0..101 * 101).map(|at| dvector![f64::from(at / 101), f64::from(at % 101)] / 50.0);
        let most = grid.map(|x| layers.apply(x.add_scalar(-1.0)).sum()).fold(f64::MIN, f64::max);
        let above = |level: f64| Check::avoids(format!("sum(policy(p)) > {level}")).during(0);
        let model = closed_loop(&layers).check("true", above(most + 0.01)).check("false", above(most - 1e-9));
        let model = model.build().unwrap();
        assert_eq!(verdict(&model, "true"), Verdict::Proved, "{activation}");
        assert_ne!(verdict(&model, "false"), Verdict::Proved, "{activation}");
    }
}

#[test]
fn weights_may_lie_in_a_file_beside_the_network() {
    let layers = Layers::random(&[2, 2], "Tanh");
    let load = |location: &str| {
        let (mut graph, mut files) = (layers.graph(), ModelFiles::default());
        let weights = &mut graph.initializer[0];
        files.insert_data("nets/weights", [vec![0; 8], weights.raw_data.take().unwrap().into_inner()].concat());
        weights.data_location = Some(DataLocation::EXTERNAL);
        let entry =
            |(key, value): (&str, &str)| StringStringEntryProto { key: Some(key.into()), value: Some(value.into()) };
        weights.external_data = [("location", location), ("offset", "8")].map(entry).into();
        files.insert_data("nets/net.onnx", file(graph));
        let text = "dt = 1\nstate.p = [[0, 1], [0, 1]]\nnetwork.f.onnx = 'nets/net.onnx'\nleaf.A.next.p = 'f(p)'\ntree.main = 'A'";
        files.insert("model.toml", text);
        files.load("model.toml")
    };
    let x = dvector![0.5, 1.0];
    assert!((load("weights").unwrap().default_tree().f(&x).unwrap() - layers.apply(x)).norm() < 1e-15);
    assert!(load("../nets/weights").unwrap_err().message().contains("outside the network's folder"));
}

#[test]
fn what_cannot_be_read_is_named() {
    type Change = fn(&mut GraphProto);
    let cases: [(Change, &str); 7] = [
        (|graph| graph.node[1].op_type = Some("LSTM".into()), "the node `makes_x1` (LSTM) is not supported"),
        (|graph| graph.node[1].domain = Some("custom".into()), "(custom.Relu) is not supported"),
        (|graph| graph.node[0].op_type = Some("Conv".into()), "(Conv) cannot be used: it is not a dense layer"),
        (|graph| graph.initializer[0].dims = vec![3, 2], "cannot multiply a 1 × 2 matrix by a 3 × 2 matrix"),
        (|graph| graph.initializer[0].dims = vec![1 << 40, 1 << 40], "limit"),
        (|graph| graph.initializer[1] = stored("b0", &[3], &[0.0, f64::NAN, 0.0]), "must be finite"),
        (|graph| graph.node.swap(0, 1), "which no node before it gives"),
    ];
    for (change, message) in cases {
        let mut graph = Layers::random(&[2, 3], "Relu").graph();
        change(&mut graph);
        let error = Network::from_bytes(&file(graph)).unwrap_err();
        assert!(error.message().contains(message), "{error}");
    }
    let error = closed_loop(&Layers::random(&[3, 2], "Relu")).build().unwrap_err();
    assert!(error.message().contains("takes a vector of 3, but its arguments make a vector of 2"), "{error}");
}

#[test]
fn a_damaged_file_is_refused_without_a_panic() {
    let good = file(Layers::random(&[2, 3, 2], "Relu").graph());
    (0..good.len()).for_each(|length| assert!(Network::from_bytes(&good[..length]).is_err()));
    let mut rng = fastrand::Rng::with_seed(1);
    let mutated = |_| {
        let mut bytes = good.clone();
        (0..rng.usize(1..4)).for_each(|_| bytes[rng.usize(..good.len())] = rng.u8(..));
        Network::from_bytes(&bytes)
    };
    assert!((0..3000).map(mutated).filter(Result::is_err).count() > 1000);

    // A name that claims 2⁶⁰ bytes, and graphs inside graphs.
    assert!(Network::from_bytes(&[0x12, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x10]).is_err());
    let nested = (0..10).fold(GraphProto::default(), |inner, _| {
        let attribute = vec![AttributeProto { g: Some(inner), ..Default::default() }];
        GraphProto { node: vec![NodeProto { attribute, ..Default::default() }], ..Default::default() }
    });
    assert!(Network::from_bytes(&file(nested)).unwrap_err().message().contains("nested too deep"));
}
