"""One tree of a model, and its analyses."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, Unpack, cast

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrays import States, columns, from_npy, to_npy
from ._base import Display, display
from ._maps import Map, ProvedMap, ProvedRegion, Summary
from ._options import At, Axes, Budget, MapOptions, NativeOptions, RunOptions, SamplingOptions, Span, native, varied
from ._results import Chatter, Comparison, Lemmas, Outline, Sweep
from ._runs import Trace
from ._shards import gather, refuse_idle_shards
from ._toml import Formula

if TYPE_CHECKING:
    from ._model import Model

Point: TypeAlias = Mapping[str, float] | Iterable[float]
"""A state: a value for each variable, by name or in the model's order."""


class BehaviorTree:
    """A tree with the model that it acts in: the map (f, r, Δt). `Model.tree` gives one."""

    def __init__(self, model: Model, name: str) -> None:
        self.model = model
        self.name = name
        self._native = model._native.tree(name)

    def __reduce__(self) -> tuple[Any, ...]:
        return BehaviorTree, (self.model, self.name)

    def __repr__(self) -> str:
        return f"<BehaviorTree {self.name} of {self.model!r}>"

    def _repr_mimebundle_(self, **_: object) -> Display:
        return display(self.show().png())

    @property
    def has_memory(self) -> bool:
        """Whether the tree carries anything from tick to tick beside the state."""
        return self._native.has_memory()

    def f(self, x: Point | States) -> NDArray[np.float64]:
        """The state one tick after `x`, with empty memory and nominal disturbances. It takes a batch too."""
        states = self._states(x)
        if states.ndim < 2:
            return np.array(self._native.f(states.tolist()))
        return from_npy(self._native.f_batch(_rows(states))).reshape(states.shape)

    def r(self, x: Point | States) -> Any:
        """The root's status at `x`: `"success"`, `"failure"` or `"running"`. For a batch, an array of those."""
        states = self._states(x)
        if states.ndim < 2:
            return self._native.r(states.tolist())
        codes = np.frombuffer(self._native.r_batch(_rows(states)), np.uint8)
        return np.array(["success", "failure", "running"])[codes].reshape(states.shape[:-1])

    def show(self) -> Outline:
        """The model with only this tree, as text and a diagram."""
        return self.model.show(self.name)

    def simulate(
        self,
        at: At | NDArray[Any] | None = None,
        *,
        horizon: float | None = None,
        seed: int | None = None,
        disturbances: States | None = None,
        axes: Axes | None = None,
    ) -> Trace:
        """Records the run from one start. `at` has each variable that is not pinned, or is a state's array.

        `axes` chooses the variables of its picture: one, a pair, or a pair for each of several paths in one plane.
        """
        start = {"starts": [at]} if isinstance(at, np.ndarray) else {"at": at}
        options = self.model._options(
            start | {"horizon": horizon, "seed": seed, "disturbances": disturbances, "axes": axes}
        )
        return Trace(self._native.simulate(options), self.model._columns)

    def map(self, *, executor: Executor | None = None, shards: int | None = None, **options: Unpack[MapOptions]) -> Map:
        """The outcome and duration of the run from each of many starts.

        With an `executor`, the starts are split into up to `shards` tasks. The result is the same, bit for bit.
        """
        return Map(self._map(True, self.model._options(options), executor, shards))

    def summary(
        self, *, executor: Executor | None = None, shards: int | None = None, **options: Unpack[MapOptions]
    ) -> Summary:
        """The figures of `map` without its arrays, so that memory does not grow with the number of starts."""
        return Summary(self._map(False, self.model._options(options), executor, shards))

    def prove_region(self, *, budget: Budget | None = None, **options: Unpack[RunOptions]) -> ProvedRegion:
        """Proves as much of the region of attraction as the budget allows."""
        return ProvedRegion(self._native.prove_region(native(options, RunOptions, budget)))

    def proved_map(self, *, budget: Budget | None = None, **options: Unpack[MapOptions]) -> ProvedMap:
        """`map` and `prove_region` on the same starts."""
        return ProvedMap(self._native.proved_map(self.model._options(options, budget)))

    def chatter(self, **options: Unpack[SamplingOptions]) -> Chatter:
        """Finds the switching boundaries, and whether runs chatter there."""
        return Chatter(self._native.chatter(native(options, SamplingOptions)))

    def lemmas(self, **options: Unpack[SamplingOptions]) -> Lemmas:
        """Tests the premises and the predictions of the composition lemmas at each node."""
        return Lemmas(self._native.lemmas(native(options, SamplingOptions)))

    def compare_orderings(self, node: str, **options: Unpack[MapOptions]) -> Comparison:
        """Ranks every order of the children of `node`: a tree's name, or a label such as `"Sequence #2"`."""
        return Comparison(self._native.compare_orderings(node, self.model._options(options)))

    def sweep(
        self,
        vary: Mapping[str, Span | Iterable[Formula]],
        *,
        check: str | None = None,
        executor: Executor | None = None,
        shards: int | None = None,
        **options: Unpack[SamplingOptions],
    ) -> Sweep:
        """The tree's figures as one or two parameters vary. Under a `check`, also where its verdict flips.

        With an `executor`, the rows are split into up to `shards` tasks. The result is the same, bit for bit.
        """
        refuse_idle_shards(executor, shards)
        axes = [varied(param, values) for param, values in vary.items()]
        sampling = native(options, SamplingOptions, check=check)
        if executor is None:
            return Sweep(self._native.sweep(axes, sampling))
        rows = self._native.sweep_rows(axes, sampling)
        done = gather(executor, partial(self._shard, "sweep_shard", axes, sampling), rows, shards)
        return Sweep(self._native.assemble_sweep(axes, sampling, done))

    def _map(self, keep: bool, options: NativeOptions, executor: Executor | None, shards: int | None) -> _native.Output:
        refuse_idle_shards(executor, shards)
        if executor is None:
            return self._native.map(options) if keep else self._native.summary(options)
        chunks = self._native.map_chunks(options)
        done = gather(executor, partial(self._shard, "map_shard", keep, options), chunks, shards)
        return self._native.assemble_map(keep, options, done)

    def _shard(self, method: Literal["map_shard", "sweep_shard"], *arguments: object) -> bytes:
        """Unlike the extension's own methods, this one pickles."""
        return cast("bytes", getattr(self._native, method)(*arguments))

    def _states(self, x: Point | States) -> NDArray[np.float64]:
        return columns(cast("States", x), self.model.variables, "a state has the variables")


def _rows(states: NDArray[np.float64]) -> bytes:
    return to_npy(states.reshape(math.prod(states.shape[:-1]), states.shape[-1]))
