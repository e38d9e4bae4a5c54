"""Trains the policy of dock.toml to imitate a careful driver, and writes it to policy.onnx beside this script.

pip install numpy onnx && python examples/models/learned/train.py
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[np.float64]
Layers = list[tuple[Array, Array]]


def driver(gap: Array, v: Array) -> Array:
    """The push towards the dock, 1 m from the wall, of a driver who never goes faster than half braking can undo."""
    left = gap - 1
    wanted = np.sign(left) * np.minimum(1.5 * np.abs(left), np.sqrt(2 * np.abs(left)))
    return np.asarray(2 * (wanted - v))


def forward(layers: Layers, x: Array) -> list[Array]:
    """The input of each layer, and then the output."""
    values = [x]
    for weights, bias in layers[:-1]:
        values.append(np.maximum(values[-1] @ weights + bias, 0))
    return [*values, values[-1] @ layers[-1][0] + layers[-1][1]]


def train(widths: tuple[int, ...] = (2, 16, 16, 1), steps: int = 3000, seed: int = 0) -> Layers:
    """Least squares by Adam. The driver is watched only within 3 m of the wall."""
    rng = np.random.default_rng(seed)
    layers = [(rng.normal(0, n**-0.5, (n, m)), np.zeros(m)) for n, m in pairwise(widths)]
    moments = [(np.zeros_like(part), np.zeros_like(part)) for layer in layers for part in layer]
    for step in range(steps):
        x = rng.uniform([0, -1], [3, 2.5], (128, 2))
        values = forward(layers, x)
        error = (values[-1] - driver(x[:, :1], x[:, 1:])) / len(x)
        gradients: list[Array] = []
        for (weights, _), value in zip(layers[::-1], values[-2::-1], strict=True):
            gradients = [value.T @ error, error.sum(axis=0), *gradients]
            error = error @ weights.T * (value > 0)
        parts = [part for layer in layers for part in layer]
        for part, gradient, (mean, square) in zip(parts, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= 0.01 * (1 - step / steps) * mean / (np.sqrt(square) + 1e-8)
    return layers


def to_onnx(layers: Layers, activation: str = "Relu") -> onnx.ModelProto:
    """The network as a framework would export it: in `float32`, with a batch axis."""
    nodes, stored = [], []
    for at, (weights, bias) in enumerate(layers):
        stored += [
            numpy_helper.from_array(part.astype(np.float32), f"{name}{at}")
            for name, part in [("w", weights), ("b", bias)]
        ]
        nodes.append(helper.make_node("Gemm", [f"x{at}", f"w{at}", f"b{at}"], [f"y{at}"]))
        nodes.append(helper.make_node(activation, [f"y{at}"], [f"x{at + 1}"]))
    ends = [("x0", layers[0][0].shape[0]), (f"y{len(layers) - 1}", layers[-1][0].shape[1])]
    first, last = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["batch", size]) for name, size in ends)
    graph = helper.make_graph(nodes[:-1], "policy", [first], [last], stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


if __name__ == "__main__":
    onnx.save(to_onnx(train()), Path(__file__).with_name("policy.onnx"))
