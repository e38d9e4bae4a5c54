"""Networks that these tests generate, against onnxruntime and NumPy."""

import pickle

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

import btspace as bt

INPUTS = 4
STATES = np.random.default_rng(0).uniform(-2, 2, (20, INPUTS)).astype(np.float32)


class Graph:
    """Writes a network node by node. An operand is the name of a result, or a constant."""

    def __init__(self, dtype=np.float32, opset=20):
        self.nodes, self.stored, self.dtype, self.opset = [], [], dtype, opset
        self.rng = np.random.default_rng(1)

    def __call__(self, kind, *operands, **attributes):
        output = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, [self.name(each) for each in operands], [output], **attributes))
        return output

    def name(self, operand):
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype(np.int64 if array.dtype.kind == "i" else self.dtype)
        self.stored.append(numpy_helper.from_array(array, f"c{len(self.stored)}"))
        return self.stored[-1].name

    def random(self, *shape):
        return self.rng.normal(0, 0.7, shape)

    def linear(self, x, inputs, outputs):
        return self("Gemm", x, self.random(outputs, inputs), self.random(outputs), transB=1)

    def model(self, *outputs, shape=("batch", INPUTS), kind=TensorProto.FLOAT):
        results = [helper.make_tensor_value_info(name, kind, None) for name in outputs]
        graph = helper.make_graph(
            self.nodes, "net", [helper.make_tensor_value_info("x", kind, shape)], results, self.stored
        )
        sets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        return helper.make_model(graph, opset_imports=sets, ir_version=9)


def closed_loop(network, outputs):
    leaf = bt.Action("Ask", next={"y": "net(x)"})
    state = {"x": bt.Variable((-2, 2), size=INPUTS), "y": bt.Variable((0, 1), size=outputs)}
    return bt.Model(dt=1, state=state, networks={"net": network}, trees={"main": leaf})


def results(model):
    return model.tree().f({"x": STATES, "y": np.zeros(len(model.variables) - INPUTS)})[:, INPUTS:]


def assert_agrees(graph, *outputs, shape=("batch", INPUTS)):
    file = graph.model(*outputs, shape=shape).SerializeToString()
    session = onnxruntime.InferenceSession(file)
    one = [1 if isinstance(length, str) else length for length in shape]
    expected = np.array([session.run(None, {"x": x.reshape(one)})[0].ravel() for x in STATES])
    np.testing.assert_allclose(results(closed_loop(file, expected.shape[1])), expected, rtol=2e-5, atol=2e-5)


ACTIVATIONS = [
    *[
        (kind, {})
        for kind in ["Relu", "Sigmoid", "Tanh", "Softplus", "Softsign", "Erf", "Neg", "Abs", "Identity", "Dropout"]
    ],
    *[(kind, {}) for kind in ["LeakyRelu", "Elu", "Selu", "HardSigmoid", "HardSwish", "Mish", "Gelu", "Softmax"]],
    ("LeakyRelu", {"alpha": 1.5}),
    ("Elu", {"alpha": 0.3}),
    ("HardSigmoid", {"alpha": 0.4, "beta": 0.1}),
    ("Gelu", {"approximate": "tanh"}),
]


@pytest.mark.parametrize(("kind", "attributes"), ACTIVATIONS)
def test_an_activation(kind, attributes):
    g = Graph()
    assert_agrees(g, g.linear(g(kind, g.linear("x", INPUTS, 9), **attributes), 9, 2))


def test_arithmetic_with_constants():
    g = Graph()
    scaled = g("Div", g("Sub", "x", g.random(1, INPUTS)), [0.5, 2.0, 3.0, -1.0])
    size = g("Add", g("Pow", g("Mul", 0.3, scaled), 2.0), 1.0)
    mixed = g("Sum", g("Log", size), g("Sqrt", size), g("Reciprocal", size), g("Exp", g("Min", scaled, 0.5)))
    assert_agrees(g, g("PRelu", g("Sub", 3.0, g("Max", mixed, scaled)), g.random(INPUTS)))


@pytest.mark.parametrize("bounds", [(-0.5, 0.7), ("", 0.7), (0.0,), (-np.inf, 1.0)])
def test_clip(bounds):
    g = Graph()
    assert_agrees(g, g("Clip", "x", *bounds))


@pytest.mark.parametrize("kind", ["Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"])
def test_a_choice(kind):
    g = Graph()
    holds = g(kind, g("Relu", "x"), [0.0, 0.0, 1.0, 1.0])
    assert_agrees(g, g("Where", holds, g("Softplus", "x"), g("Sub", g("Cast", holds, to=TensorProto.FLOAT), "x")))


def test_the_settings_of_early_versions():
    g = Graph(opset=9)
    column = g("Unsqueeze", g("Slice", g("Clip", "x", min=-1.0, max=0.5), starts=[1], ends=[9], axes=[1]), axes=[2])
    assert_agrees(g, g("Softmax", g("Squeeze", column, axes=[2])))


@pytest.mark.parametrize("turns_a", [0, 1])
@pytest.mark.parametrize("turns_b", [0, 1])
def test_gemm(turns_a, turns_b):
    g = Graph()
    a, b = g("Reshape", "x", [2, 2]), g.random(*((3, 2) if turns_b else (2, 3)))
    assert_agrees(g, g("Gemm", a, b, g.random(3), transA=turns_a, transB=turns_b, alpha=0.7, beta=-2.0))


def test_the_layout_of_pytorch():
    """`x.view(x.size(0), -1)` with a batch of any size, a residual connection, and both kinds of normalization."""
    g = Graph()
    size = g("Unsqueeze", g("Gather", g("Shape", "x"), g("Constant", value_int=0), axis=0), [0])
    flat = g("Reshape", "x", g("Concat", size, [-1], axis=0))
    hidden = g("BatchNormalization", g.linear(flat, INPUTS, 4), *g.random(3, 4), [1.0, 2.0, 0.5, 3.0], epsilon=0.1)
    normal = g("LayerNormalization", g("Add", g("Mul", hidden, g("Sigmoid", hidden)), flat), *g.random(2, 4))
    assert_agrees(g, g("Concat", g("Slice", normal, [-3], [2**63 - 1], [1], [2]), flat, axis=-1), shape=("batch", 2, 2))


def test_the_layout_of_keras():
    g = Graph()
    hidden = g("Relu", g("Add", g("MatMul", "x", g.random(2, 5)), g.random(5)))
    flat = g("Flatten", g("Transpose", hidden, perm=[0, 2, 1]))
    assert_agrees(g, g("MatMul", flat, g.random(10, 3)), shape=("unk__1", 2, 2))


def test_the_layout_of_scikit_learn():
    g = Graph()
    scaled = g("Scaler", "x", domain="ai.onnx.ml", offset=[0.1, 0.2, 0.3, 0.4], scale=[2.0, 1.0, 0.5, 3.0])
    hidden = g("Tanh", g("Add", g("MatMul", g("Cast", scaled, to=TensorProto.FLOAT), g.random(4, 5)), g.random(1, 5)))
    assert_agrees(g, g("Reshape", g("MatMul", hidden, g.random(5, 1)), [-1, 1]))


def test_the_layout_of_matlab():
    g = Graph()
    hidden = g("Relu", g("Conv", g("Sub", "x", g.random(1, 2, 1, 2)), g.random(6, 2, 1, 2), g.random(6), pads=[0] * 4))
    assert_agrees(g, g("Flatten", g("Conv", hidden, g.random(2, 6, 1, 1))), shape=(1, 2, 1, 2))


def test_the_layout_of_stable_baselines():
    """Actions come first. Another output needs an operator that is not supported."""
    g = Graph()
    features = g("Flatten", g("Cast", "x", to=TensorProto.FLOAT))
    mean = g.linear(g("Tanh", g.linear(features, INPUTS, 8)), 8, 2)
    spread = g("Mul", g("ConstantOfShape", g("Shape", mean)), g("Exp", g.random(2)))
    actions = g("Reshape", g("Expand", mean, g("Shape", g("Add", mean, spread))), [-1, 2])
    best = g("Cast", g("ArgMax", mean, axis=1, name="choose"), to=TensorProto.FLOAT)
    assert_agrees(g, actions, best, shape=(1, INPUTS))
    with pytest.raises(bt.Error, match=r"`choose` \(ArgMax\) is not supported"):
        closed_loop(bt.Network(g.model(actions, best).SerializeToString(), output=best), 1)


@pytest.mark.parametrize("is_raw", [True, False])
@pytest.mark.parametrize("kind", [TensorProto.FLOAT16, TensorProto.BFLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE])
def test_weights_are_exact_in_any_type_and_a_fixed_batch_is_dropped(kind, is_raw):
    g = Graph(helper.tensor_dtype_to_np_dtype(kind))
    weights = (g.random(INPUTS, 3) * [1, 1e-6, 100]).astype(g.dtype)
    output = g("MatMul", "x", weights.astype(float))
    if not is_raw:
        g.stored = [helper.make_tensor("c0", kind, weights.shape, weights.ravel())]
    model = closed_loop(g.model(output, shape=(32, INPUTS), kind=kind).SerializeToString(), 3)
    np.testing.assert_allclose(results(model), STATES.astype(float) @ weights.astype(float), rtol=1e-12)


def test_a_network_and_its_weights_travel_with_a_pickle_and_count_in_the_hash(tmp_path):
    def saved(gain):
        g = Graph()
        network = g.model(g("Tanh", g("MatMul", "x", gain * g.random(INPUTS, 2))))
        onnx.save(network, tmp_path / "net.onnx", save_as_external_data=True, location="weights", size_threshold=0)
        model = closed_loop(tmp_path / "net.onnx", 2).extend(
            checks={"bounded": bt.Check(avoids="y[0] > 1.5", during=2)}
        )
        for file in tmp_path.iterdir():
            file.unlink()
        return model

    model, retrained = saved(1), saved(2)
    copy = pickle.loads(pickle.dumps(model))
    assert np.array_equal(results(copy), results(model))
    certificate = model.check("bounded", samples=100, budget=bt.Budget(work=10_000)).certificate
    assert copy.replay(certificate).valid
    assert not retrained.replay(certificate).valid
