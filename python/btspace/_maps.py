"""Regions of attraction, sampled and proved."""

from __future__ import annotations

import json
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ._base import Field, Record, Result, State, beside
from ._errors import Error

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


class Outcome(IntEnum):
    """The codes in `Map.outcome` and `Trace.statuses`."""

    SUCCESS = 0
    FAILURE = 1
    RUNNING = 2
    DIVERGED = 3
    NONE = 255
    """A start outside a check's `from`, or a node that was not ticked."""


def outcome_names(codes: NDArray[np.uint8]) -> NDArray[np.object_]:
    """The codes as words, and None for `Outcome.NONE`."""
    names = np.full(Outcome.NONE + 1, None)
    names[: Outcome.DIVERGED + 1] = ["success", "failure", "running", "diverged"]
    return names[codes]


class _Figures(Result):
    tree = Field[str]()
    points = Field[int]()
    """The number of starts."""
    runs = Field[int | None]()
    """The runs from each start, if that was set. The other counts are of runs."""
    outcomes = Field[dict[str, int]]()
    success_fraction = Field[float]()
    success_interval = Field[list[float] | None]()
    """For `samples` and for `runs`, a 95 % confidence interval of that share."""
    tau = Field[float | None]()
    """The longest sampled time to Success, in seconds."""
    mean_time = Field[float | None]()
    slowest = Field[State | None]()
    """The first start that takes `tau`."""
    failed_by = Field[dict[str, int]]()
    diverged_by = Field[dict[str, int]]()
    never_acted = Field[list[str]]()
    solution = Field[Record | None]()
    """For a finite model with chance in it, the exact figures."""
    worst = Field[State | None]()
    """Under a check, the start with the least margin."""


class Summary(_Figures):
    """What became of the runs from many starts."""

    violated = Field[int | None]()
    """Under a check, how many runs violate it."""
    margin = Field[float | None]()
    """Under a check, the least margin of any run, if that is finite."""


class Map(_Figures):
    """The run from each start. The arrays have an axis for each of `axes`, or a single axis for `samples`.

    With several `runs` from each start, those are a further axis, the last.
    """

    @property
    def axes(self) -> dict[str, NDArray[np.float64]]:
        """Each variable that is not pinned, with its values along its axis of the grid, or in each sample."""
        return {name.removeprefix("axis_"): values for name, values in self._arrays.items() if name.startswith("axis_")}

    @property
    def outcome(self) -> NDArray[np.uint8]:
        """How each run ended, as an `Outcome`."""
        return self._arrays["outcome"]

    @property
    def ticks(self) -> NDArray[np.uint32]:
        """The tick at which each run ended."""
        return self._arrays["ticks"]

    @property
    def time(self) -> NDArray[np.float64]:
        """Seconds to Success, and NaN for any other outcome."""
        return np.where(self.outcome == Outcome.SUCCESS, self.ticks * self._arrays["dt"], np.nan)

    @property
    def violated(self) -> NDArray[np.bool_] | None:
        """Under a check, whether each run violates it."""
        return self._arrays.get("violated")

    @property
    def margin(self) -> NDArray[np.float64] | None:
        """Under a check with an obstacle, each run's least margin. It is NaN where there is no run."""
        return self._arrays.get("margin")

    @property
    def probability(self) -> NDArray[np.float64] | None:
        """With `runs`, the share of each start's runs that succeed."""
        return self._arrays.get("probability")

    @property
    def claim_probability(self) -> NDArray[np.float64] | None:
        """With `runs` and a check, the share of each start's runs that are known to keep its claim."""
        return self._arrays.get("claim_probability")

    @property
    def layers(self) -> list[str]:
        """The names of what `plot` can draw."""
        return list(self._layers)

    def plot(self, layer: str = "outcome", *, ax: Axes | None = None, legend: bool = True, **style: Any) -> Artist:
        """Draws one of the `layers` on matplotlib axes, by default the current ones. This needs matplotlib.

        Cells with nothing to show are clear, so layers can lie over each other. With `legend` it adds a legend or a
        colour bar. It returns the image, or the line of a map over one variable; `style` goes to that.
        """
        if not self._layers:
            raise Error("a map of one start has no layers to plot")
        if layer not in self._layers:
            raise Error(f"this map has no layer {layer!r}; it has {', '.join(self._layers)}")
        from ._plot import draw

        return draw(self._layers[layer], ax, legend, style)

    @cached_property
    def _layers(self) -> dict[str, Record]:
        return {layer["name"]: layer for layer in json.loads(self._output.layers())}

    def files(self) -> dict[str, bytes]:
        """The pictures, and the arrays as `map.npz`."""
        return super().files() | {"map.npz": self._output.arrays()}

    def _table(self) -> Record:
        starts: Any = self.axes.values()
        each = self.runs or 1
        if self.outcome.ndim - (each > 1) > 1:
            starts = np.meshgrid(*starts, indexing="ij")
        starts = [np.repeat(values, each) for values in starts]
        runs = {"outcome": outcome_names(self.outcome), "ticks": self.ticks, "time": self.time}
        runs |= {name: self._arrays[name] for name in ("violated", "margin") if name in self._arrays}
        has_run = np.ravel(self.outcome != Outcome.NONE)
        columns = beside(dict(zip(self.axes, starts, strict=True)), runs, "run:")
        return {name: np.ravel(values)[has_run] for name, values in columns.items()}


class ProvedRegion(Result):
    """Boxes of starts from which the tree is certain to succeed. The arrays have a row for each box."""

    volume = Field[float]()
    fraction = Field[float]()
    """That volume as a share of the starts'."""
    tau = Field[float | None]()
    """Seconds within which every start in the boxes succeeds."""
    stopped_by = Field[str | None]()
    """The limit that ended the search, if any did."""
    blocked_by = Field[str | None]()
    """Why no proof could be tried, if so."""

    @property
    def lo(self) -> NDArray[np.float64]:
        """The least corner of each box, with a column for each state variable."""
        return self._arrays["lo"]

    @property
    def hi(self) -> NDArray[np.float64]:
        """The greatest corner of each box."""
        return self._arrays["hi"]

    @property
    def ticks(self) -> NDArray[np.int64]:
        """The ticks within which every start in each box succeeds."""
        return self._arrays["ticks"]


class ProvedMap(Map):
    """A sampled map, with the region that is proved."""

    @cached_property
    def proved(self) -> ProvedRegion:
        """What is certain. Every other attribute is sampled."""
        return ProvedRegion(self._output.parts()[0])
