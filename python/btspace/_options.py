"""The keywords that analyses share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, TypeAlias, TypedDict

import numpy as np

from ._arrays import States, columns, to_npy
from ._errors import Error, require
from ._toml import Array, Formula, formula

At: TypeAlias = Mapping[str, Array]
"""For some state variables, a starting value or a range `(lo, hi)` of them. For a vector, a list is one value."""

Axes: TypeAlias = str | Sequence[str | Sequence[str]]
"""The variables of a picture. A vector stands for its parts. That of a run takes a pair for each of several paths."""

NativeOptions: TypeAlias = dict[str, Any]


class RunOptions(TypedDict, total=False):
    """Where runs start and how long they last."""

    at: At | None
    horizon: float | None
    """Seconds that a run may last."""


class SamplingOptions(RunOptions, total=False):
    """How many runs there are, and what disturbs them."""

    grid: int | Sequence[int] | None
    """Cells along every continuous axis, or along each."""
    samples: int | None
    """The number of random starts, evenly spread, in place of a grid."""
    runs: int | None
    """Runs from each start, each with random draws of its own."""
    seed: int | None
    """Draws the disturbances at random; without it they are nominal."""


class MapOptions(SamplingOptions, total=False):
    """What a map counts and draws."""

    check: str | None
    """Takes the starts of this check, and counts the runs that violate it."""
    axes: str | Sequence[str] | None
    """The one or two variables that pictures are drawn over."""
    starts: States | None
    """A row for each start, in place of a grid."""
    disturbances: States | None
    """A row for each tick, whose last goes on for ever; or such rows for each run."""


@dataclass(frozen=True)
class Budget:
    """What one proof may spend. At any limit it returns what it has."""

    seconds: float | None = None
    """Wall time; 30 by default. With its search for a witness, a check ends within twice this plus two seconds."""
    work: int | None = None
    """Ticks of a set of states. A proof that stops here gives the same result on every machine."""
    memory_mib: int | None = None
    """Memory for the proof's cells; 2048 by default."""


@dataclass(frozen=True)
class Span:
    """For a sweep: `count` even steps from `lo` to `hi`, both included. A flip between two is narrowed down."""

    lo: Formula
    hi: Formula
    count: int


def native(
    options: Mapping[str, Any], known: type[RunOptions], budget: Budget | None = None, **own: object
) -> NativeOptions:
    """The shared options and a method's `own`, as the extension reads them. `known` lists the shared ones."""
    if unknown := options.keys() - known.__annotations__:
        expected = ", ".join(sorted(known.__annotations__))
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}; the shared ones here are {expected}")
    options = {**options, **own}
    grid, horizon = options.get("grid"), options.get("horizon")
    if grid is not None:
        if options.get("samples") is not None:
            raise Error("give `grid` or `samples`, not both")
        grid = [_whole("grid", cells) for cells in (grid if isinstance(grid, Iterable) else [grid])]
    budget = Budget() if budget is None else budget
    require(budget, Budget, "a Budget, such as Budget(seconds=10)")
    at = {} if options.get("at") is None else options["at"]
    require(at, Mapping, 'starts by name, such as {"x": 0}')
    return {
        "at": [_start(variable, value) for variable, value in at.items()],
        "grid": grid,
        "samples": _whole("samples", options.get("samples")),
        "runs": _whole("runs", options.get("runs")),
        "starts": options.get("starts"),
        "disturbances": options.get("disturbances"),
        "horizon": None if horizon is None else float(horizon),
        "seed": _whole("seed", options.get("seed")),
        "check": options.get("check"),
        "axes": axis_names(options.get("axes")),
        "seconds": None if budget.seconds is None else float(budget.seconds),
        "work": _whole("work", budget.work),
        "memory_mib": _whole("memory_mib", budget.memory_mib),
    }


def axis_names(axes: Axes | None) -> list[str]:
    """The variables of a picture, across and up in turn."""
    if axes is None or isinstance(axes, str):
        return [axes] if axes else []
    if not isinstance(axes, Iterable):
        raise TypeError(f'`axes` are the names of variables, such as ("x", "y"), not {axes!r}')
    return [name for each in axes for name in axis_names(each)]


def with_runs(options: Mapping[str, Any], variables: Sequence[str], disturbances: Sequence[str]) -> dict[str, Any]:
    """The options with any `starts` and `disturbances` as the extension reads them."""
    packed = dict(options)
    if options.get("starts") is not None:
        if options.get("grid") is not None or options.get("samples") is not None:
            raise Error("give `starts`, or else `grid` or `samples`, not both")
        starts = columns(options["starts"], variables, "a state has the variables")
        if starts.ndim != 2:
            raise Error(
                f"`starts` has a row for each start and a column for each variable, not the shape {starts.shape}"
            )
        packed["starts"] = to_npy(starts)
    if options.get("disturbances") is not None:
        values = columns(options["disturbances"], disturbances, "the model has the disturbances")
        if values.ndim == 1 and len(disturbances) == 1:
            values = values[:, np.newaxis]
        if values.ndim > 3:
            raise Error(f"`disturbances` goes by run, tick and disturbance, so it cannot have the shape {values.shape}")
        packed["disturbances"] = to_npy(np.array(values, ndmin=3))
    return packed


def varied(param: str, values: Span | Iterable[Formula]) -> tuple[str, list[str], int | None]:
    """One parameter of a sweep, as the extension reads it."""
    if isinstance(values, Span):
        return param, [formula(values.lo), formula(values.hi)], _whole("count", values.count)
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise TypeError(f"`{param}` needs a list of values or a Span, not {values!r}")
    return param, [formula(value) for value in values], None


def _whole(name: str, value: Any) -> int | None:
    if value is None:
        return None
    if not hasattr(value, "__index__"):
        raise TypeError(f"`{name}` must be a whole number, not {value!r}")
    if not 0 <= value < 2**64:
        raise Error(f"`{name}` must be from 0 to 2^64 - 1, not {value}")
    return index(value)


def _start(variable: str, value: object) -> tuple[str, str, str | None]:
    if isinstance(value, str) or not isinstance(value, Iterable):
        return variable, formula(value), None
    if isinstance(value, list | np.ndarray):
        shape = np.asarray(value, dtype=object).shape
        if len(shape) == 2 and shape[1] == 2:
            return variable, formula([part[0] for part in value]), formula([part[1] for part in value])
        # The library reads a pair as a range, unless the variable is a vector.
        return variable, formula(value), None
    ends = [formula(end) for end in value]
    if len(ends) != 2:
        raise Error(f"`{variable}` starts at one value or in a range (lo, hi), not at {value!r}")
    return variable, ends[0], ends[1]
