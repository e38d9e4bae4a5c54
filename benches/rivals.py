"""btspace beside the loops that people write by hand, on one thread.

    pip install -r benches/requirements.txt && python benches/rivals.py

btspace and scalar Rust are timed as whole processes; numba and JAX without their compilation.
"""

import math
import os
import time
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import numba
import numpy as np
from measure import MODELS, binary, built, once, ticks_of

ROUNDS = 8
STAGES = np.arange(1, 65)
ENDS = STAGES.astype(np.float64)
SPEEDS = (40 + STAGES % 17) / 1000
DECAYS = (900 + STAGES) / 1000
DRIFTS = 4 * (7 * STAGES % 11 - 5) / 1000

Work = tuple[int, int]
"""The runs that succeed, and the ticks of all runs."""

# A step gives whether the tree has succeeded, and the next state. The first three are for one point.


@numba.njit(inline="always")
def pendulum_point(th: float, w: float) -> tuple[bool, float, float]:
    if abs(th) < 0.05 and abs(w) < 0.1:
        return True, th, w
    cos = math.cos(th)
    wanted = -30 * th - 8 * w if cos > 0.9 else -2 * w * (w * w / 2 + 9.81 * (cos - 1))
    th, w = th + 0.01 * w, w + 0.01 * (9.81 * math.sin(th) - 0.1 * w + min(max(wanted, -5.0), 5.0))
    if not -math.pi <= th < math.pi:
        th -= math.tau * math.floor((th + math.pi) / math.tau)
    return False, th, w


@numba.njit(inline="always")
def climb_point(x: float, z: float) -> tuple[bool, float, float]:
    if z >= 0.48:
        return x <= 0, x - 0.001, z
    if z >= 0.3:
        return False, x, z + 0.0005
    return False, x, z + 0.0003


@numba.njit(inline="always")
def corridor_point(x: float, y: float) -> tuple[bool, float, float]:
    for stage in range(64):
        if x < ENDS[stage]:
            return False, x + SPEEDS[stage] + 0.01 * y, DECAYS[stage] * y + DRIFTS[stage]
    return True, x, y


def pendulum_arrays(xp: Any, th: Any, w: Any) -> tuple[Any, Any, Any]:
    cos = xp.cos(th)
    wanted = xp.where(cos > 0.9, -30 * th - 8 * w, -2 * w * (w * w / 2 + 9.81 * (cos - 1)))
    moved = th + 0.01 * w
    wrapped = moved - math.tau * xp.floor((moved + math.pi) / math.tau)
    return (abs(th) < 0.05) & (abs(w) < 0.1), wrapped, w + 0.01 * (9.81 * xp.sin(th) - 0.1 * w + xp.clip(wanted, -5, 5))


def climb_arrays(xp: Any, x: Any, z: Any) -> tuple[Any, Any, Any]:
    up = z >= 0.48
    return up & (x <= 0), xp.where(up, x - 0.001, x), xp.where(up, z, z + xp.where(z >= 0.3, 0.0005, 0.0003))


def corridor_arrays(xp: Any, x: Any, y: Any) -> tuple[Any, Any, Any]:
    stage = xp.clip(x, 0, 63).astype(int)
    speed, decay, drift = (xp.asarray(table)[stage] for table in (SPEEDS, DECAYS, DRIFTS))
    return x >= 64, x + speed + 0.01 * y, decay * y + drift


@dataclass(frozen=True)
class Case:
    name: str
    cells: int
    ranges: tuple[tuple[float, float], tuple[float, float]]
    point: Any
    arrays: Callable[..., tuple[Any, Any, Any]]


CASES = [
    Case("pendulum", 1024, ((-math.pi, math.pi), (-8, 8)), pendulum_point, pendulum_arrays),
    Case("climb", 1024, ((0, 0.5), (0, 0.55)), climb_point, climb_arrays),
    Case("corridor", 384, ((0, 64), (-1, 1)), corridor_point, corridor_arrays),
]

Rollout = Callable[[Any, Any], Work]
"""Takes the starts of one block, which is small enough to stay in the cache."""
BLOCK = 4096


def with_numba(case: Case, horizon: int) -> Rollout:
    step = case.point

    @numba.njit
    def rollout(xs: Any, ys: Any) -> Work:
        successes = ticks = 0
        for start in range(len(xs)):
            x, y = xs[start], ys[start]
            for tick in range(horizon + 1):
                done, x, y = step(x, y)
                if done or tick == horizon:
                    successes += done
                    ticks += tick
                    break
        return successes, ticks

    return rollout


def with_numpy(case: Case, horizon: int) -> Rollout:
    def rollout(x: Any, y: Any) -> Work:
        starts, ticks = len(x), 0
        for tick in range(horizon + 1):
            done, x, y = case.arrays(np, x, y)
            if done.any():
                x, y = x[~done], y[~done]
            if len(x) == 0:
                break
            ticks += len(x) * (tick < horizon)
        return starts - len(x), ticks

    return rollout


def with_jax(case: Case, horizon: int) -> Rollout:
    def advance(carry: Any) -> Any:
        tick, x, y, live, ticks = carry
        done, x, y = case.arrays(jax.numpy, x, y)
        live &= ~done
        return tick + 1, x, y, live, ticks + (live & (tick < horizon))

    @jax.jit
    def run(x: Any, y: Any) -> Any:
        start = (0, x, y, jax.numpy.ones(len(x), bool), jax.numpy.zeros(len(x), int))
        *_, live, ticks = jax.lax.while_loop(lambda carry: (carry[0] <= horizon) & carry[3].any(), advance, start)
        return (~live).sum(), ticks.sum()

    def rollout(x: Any, y: Any) -> Work:
        successes, ticks = run(x, y)
        return int(successes), int(ticks)

    return rollout


def timed(case: Case, rollout: Rollout) -> tuple[float, Work]:
    axes = [lo + (np.arange(case.cells) + 0.5) * (hi - lo) / case.cells for lo, hi in case.ranges]
    xs, ys = (grid.reshape(-1, BLOCK) for grid in np.meshgrid(*axes, indexing="ij"))
    rollout(xs[0], ys[0])
    started = time.process_time()
    successes, ticks = np.sum([rollout(x, y) for x, y in zip(xs, ys, strict=True)], axis=0)
    return time.process_time() - started, (successes, ticks)


def timed_map(case: Case, dt: float, *environment: str) -> tuple[float, Work]:
    arguments = [MODELS / f"{case.name}.toml", "--grid", case.cells, "--threads", 1, "--json"]
    cost = once(["env", *environment, binary(), "map", *arguments])
    return cost.cpu, (cost.json["outcomes"]["success"], round(ticks_of(cost.json, dt)))


def timed_scalar(case: Case) -> tuple[float, Work]:
    cost = once([os.environ.get("SCALAR") or built("--bench", "scalar"), case.name, case.cells])
    successes, ticks = map(int, cost.output.split())
    return cost.cpu, (successes, ticks)


def main() -> None:
    # JAX has no setting for one thread, so the whole run is held to one core.
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    jax.config.update("jax_enable_x64", True)
    for case in CASES:
        model = tomllib.loads((MODELS / f"{case.name}.toml").read_text())
        horizon = round(model["horizon"] / model["dt"])
        contestants = {
            "btspace": partial(timed_map, case, model["dt"]),
            "btspace, AVX2": partial(timed_map, case, model["dt"], "BTSPACE_NO_AVX512=1"),
            "numba": partial(timed, case, with_numba(case, horizon)),
            "scalar Rust": partial(timed_scalar, case),
            "JAX": partial(timed, case, with_jax(case, horizon)),
            "NumPy": partial(timed, case, with_numpy(case, horizon)),
        }
        # They take turns, so that a busy spell of the machine does not fall on one alone.
        rounds = [{name: measure() for name, measure in contestants.items()} for _ in range(ROUNDS)]
        best = {name: min(each[name] for each in rounds) for name in contestants}
        (widest, (successes, ticks)), (narrow, _) = best["btspace"], best["btspace, AVX2"]
        print(f"{case.name}, {case.cells}²: {ticks / widest / 1e6:.0f} million ticks a second")
        for name, (seconds, work) in best.items():
            # Each library rounds its sines in its own way, which moves a few runs by a tick.
            if work[0] != successes or not math.isclose(work[1], ticks, rel_tol=1e-4):
                raise SystemExit(f"{name} did other work: {work}, not {(successes, ticks)}")
            ratios = f"{seconds / widest:5.2f} times btspace, {seconds / narrow:5.2f} times its AVX2"
            print(f"  {name:14} {seconds:7.3f} s  {ratios}", flush=True)


if __name__ == "__main__":
    main()
