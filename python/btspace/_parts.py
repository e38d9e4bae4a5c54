"""The parts of a model other than its nodes. Each field is a key of the model file."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

from numpy.typing import NDArray

from . import _native
from ._nodes import Assignments
from ._options import At
from ._results import Outline
from ._toml import Array, Document, Formula, given


@dataclass(frozen=True)
class Variable:
    """A state variable or a disturbance: continuous over `range`, or discrete with `values`."""

    range: Sequence[Array] | NDArray[Any] | None = None
    _: KW_ONLY
    values: Iterable[Formula] | None = None
    weights: Iterable[Formula] | None = None
    """How often a disturbance takes each of its `values`."""
    normal: Sequence[Formula] | None = None
    """The mean and the standard deviation of a disturbance, which is cut off at its `range` or at five deviations."""
    size: int | str | None = None
    """Makes it a vector of so many parts. So does a `range` for each part."""
    unit: str | None = None
    wrap: bool | None = None
    clamp: bool | None = None
    start: Array | None = None
    """Pins the variable, so that every run starts there."""


@dataclass(frozen=True, kw_only=True)
class Check:
    """One claim about every run from some starts, such as `succeeds`, `reaches` or `avoids`."""

    tree: str | None = None
    at: At | None = None
    from_: str | None = None
    """Keeps only the starts at which this holds."""
    succeeds: bool | None = None
    finishes: bool | None = None
    after: str | None = None
    """Asks for `reaches` each time that this holds."""
    reaches: str | None = None
    avoids: str | None = None
    dwells: Formula | None = None
    safeguards: str | None = None
    within: Formula | None = None
    ensures: str | None = None
    during: Formula | None = None
    step: Formula | None = None
    inside: str | None = None
    probability: Formula | None = None
    """Asks only that the claim hold at least this often."""
    confidence: Formula | None = None
    avoiding: str | None = None
    """Adds to `succeeds` or `reaches` that this holds at no tick until then."""
    stays: bool | None = None
    """Adds to `reaches` that from some tick on the goal holds for ever."""
    invariant: str | None = None
    """A hint: this holds at the starts, and each tick keeps it."""
    decreases: str | None = None
    """A hint: this number is bounded below, and falls in each tick until the run ends."""


@dataclass(frozen=True)
class Table:
    """A function that is multilinear between the points of a grid, and constant beyond them."""

    axes: Sequence[Array] | None = None
    values: Array | None = None
    _: KW_ONLY
    file: str | os.PathLike[str] | None = None
    """An `.npz` or `.csv` file, in place of both or of `values`."""


@dataclass(frozen=True)
class Network:
    """A feed-forward network: the path or the contents of an ONNX file."""

    onnx: str | os.PathLike[str] | bytes
    _: KW_ONLY
    output: str | None = None
    """Which of its outputs it returns; the first by default."""


@dataclass(frozen=True)
class TreeFile:
    """A BehaviorTree.CPP file or a Groot2 project, with what a model says of it."""

    xml: str | os.PathLike[str]
    _: KW_ONLY
    id: str | None = None
    version: Literal[3, 4] | None = None
    driver: Literal["tickOnce", "tickExactlyOnce"] | None = None
    loop: bool | None = None
    free: bool | None = None
    """Lets whatever the model does not describe do anything."""
    nodes_model: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | None = None
    defaults: Mapping[str, Assignments] | None = None
    nodes: Mapping[str, str] | None = None
    gates: Mapping[str, Mapping[str, Formula | Assignments]] | None = None

    def show(self) -> Outline:
        """Its trees, or only that of `id`, as text and diagrams. This needs no model."""
        return Outline(_native.show_tree_file(self.xml, self.id))

    def starter_model(self, folder: str | os.PathLike[str] | None = None) -> str:
        """The text of a model for the file, with each leaf ready to fill in.

        It names the file by its path from `folder`, or without one by its absolute path.
        """
        return _native.starter_model(self.xml, folder)


def table(part: Variable | Check | TreeFile | Table | Network) -> Document:
    """A part as its table in a model file."""
    keys = given(**{key.removesuffix("_"): value for key, value in vars(part).items()})
    for key in ("xml", "file", "onnx"):
        # A model file's own paths are relative to its folder, but a script's to the working directory.
        if isinstance(keys.get(key), str | os.PathLike):
            keys[key] = os.path.abspath(keys[key])
    if (models := keys.get("nodes_model")) is not None:
        paths = [models] if isinstance(models, str | os.PathLike) else models
        keys["nodes_model"] = [os.path.abspath(path) for path in paths]
    return keys
