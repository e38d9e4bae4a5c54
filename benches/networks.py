"""Networks on one thread: `map` beside NumPy, a proof beside immrax, and loading a million weights.

python benches/networks.py [map] [proof] [load]
"""

import os

# NumPy and JAX read these when they are imported.
os.environ |= {"OPENBLAS_NUM_THREADS": "1", "XLA_FLAGS": "--xla_cpu_multi_thread_eigen=false", "JAX_ENABLE_X64": "1"}

import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from measure import MODELS, btspace

sys.path.append(str(MODELS / "learned"))
from train import Array, Layers, to_onnx, train

DT, TICKS = 0.1, 30
CART = f"""
dt = {DT}
horizon = {TICKS * DT:g}
network.policy.onnx = "policy.onnx"
state = {{ gap = [2, 3], v = [0, 1] }}
leaf.Learned.next = {{ gap = "gap - dt * v", v = "v + dt * policy(gap, v)[0]" }}
tree.main = "Learned"
check.clear = {{ avoids = "gap <= 0", during = {TICKS * DT:g} }}
"""
ACTIVATIONS: dict[str, Callable[[Array], object]] = {
    "Relu": lambda x: np.maximum(x, 0, out=x),
    "Tanh": lambda x: np.tanh(x, out=x),
    "Sigmoid": lambda x: np.reciprocal(np.add(np.exp(np.negative(x, out=x), out=x), 1, out=x), out=x),
}


def as_stored(layers: Layers) -> Layers:
    return [
        (weights.astype(np.float32).astype(float), bias.astype(np.float32).astype(float)) for weights, bias in layers
    ]


def random_layers(*widths: int) -> Layers:
    rng = np.random.default_rng(0)
    return as_stored([(rng.normal(0, n**-0.5, (n, m)), rng.normal(0, 0.1, m)) for n, m in pairwise(widths)])


def cart(folder: Path, layers: Layers, activation: str = "Relu") -> Path:
    onnx.save(to_onnx(layers, activation), folder / "policy.onnx")
    (folder / "cart.toml").write_text(CART)
    return folder / "cart.toml"


def cpu(work: Callable[[], Any]) -> tuple[float, Any]:
    """The least CPU time of three calls, and the result."""
    times = []
    for _ in range(3):
        started, result = time.process_time(), work()
        times.append(time.process_time() - started)
    return min(times), result


def least_gap(layers: Layers, activation: str, cells: int, batch: int) -> float:
    """The runs of `map`, in batches and in place."""
    centres = (np.arange(cells) + 0.5) / cells
    starts, least = np.stack(np.meshgrid(2 + centres, centres), axis=-1).reshape(-1, 2), np.inf
    for x in np.split(starts, len(starts) // batch):
        for _ in range(TICKS):
            value = x
            for at, (weights, bias) in enumerate(layers):
                value = value @ weights
                value += bias
                if at + 1 < len(layers):
                    ACTIVATIONS[activation](value)
            x[:, 0] -= DT * x[:, 1]
            x[:, 1] += DT * value[:, 0]
            least = min(least, x[:, 0].min())
    return float(least)


def compare_map(folder: Path, cells: int = 128) -> None:
    layers = random_layers(2, 64, 64, 64, 1)
    for activation in ACTIVATIONS:
        model = cart(folder, layers, activation)
        ours = btspace("map", model, "--grid", cells)
        margin = btspace("map", model, "--grid", 32, "--check", "clear", repeats=1).json["margin"]
        assert abs(margin - min(least_gap(layers, activation, 32, 1024), 2 + 1 / 64)) < 1e-9
        cached, whole = (cpu(lambda: least_gap(layers, activation, cells, batch))[0] for batch in (512, cells**2))  # noqa: B023
        print(
            f"3 × 64, {activation}: btspace {ours.cpu:.2f} s; "
            f"NumPy takes {whole / ours.cpu:.2f} times as long in one batch, "
            f"and {cached / ours.cpu:.2f} times in batches of 512",
            flush=True,
        )


def compare_proof(folder: Path) -> None:
    """Both bound the least gap in 30 ticks from below. immrax does not round outwards."""
    import immrax
    import jax
    import jax.numpy as jnp

    layers = as_stored(train())
    ours = btspace("check", cart(folder, layers), "--samples", 100)
    [check] = ours.json["checks"]
    print(
        f"least gap {check['margin']:.4f}; btspace proves {check['proved_margin']:.4f} in {ours.cpu:.2f} s", flush=True
    )

    def tick(x: Any) -> Any:
        value = x
        for weights, bias in layers[:-1]:
            value = jax.nn.relu(weights.T @ value + bias)
        return np.array([[1, -DT], [0, 1]]) @ x + np.array([[0], [DT]]) @ (layers[-1][0].T @ value + layers[-1][1])

    def bound(lo: Any, hi: Any) -> Any:
        def step(box: Any, _: None) -> Any:
            after = immrax.crown(tick)(box)(box)
            return after, after.lower[0]

        return jax.lax.scan(step, immrax.interval(lo, hi), length=TICKS)[1].min()

    for cells in (1, 16, 128, 512):
        corners = np.stack(np.meshgrid(2 + np.arange(cells) / cells, np.arange(cells) / cells), axis=-1).reshape(-1, 2)
        ends, started = (jnp.asarray(corners), jnp.asarray(corners + 1 / cells)), time.process_time()
        compiled = (
            jax.jit(lambda lo, hi: jax.lax.map(lambda box: bound(*box), (lo, hi), batch_size=256).min())
            .lower(*ends)
            .compile()
        )
        compiling = time.process_time() - started
        seconds, least = cpu(lambda: float(compiled(*ends)))  # noqa: B023
        print(
            f"immrax, {cells}² boxes: {least:.4f} in {seconds:.3f} s, after {compiling:.1f} s of compiling", flush=True
        )


def load(folder: Path) -> None:
    cost = btspace("map", cart(folder, random_layers(2, 1000, 1000, 1)), "--grid", 1, "--horizon", DT)
    print(f"a million weights: loaded, compiled and ticked in {cost.cpu:.2f} s and {cost.mib:.0f} MiB", flush=True)


if __name__ == "__main__":
    parts = {"load": load, "map": compare_map, "proof": compare_proof}
    with tempfile.TemporaryDirectory() as temporary:
        for name in sys.argv[1:] or parts:
            parts[name](Path(temporary))
