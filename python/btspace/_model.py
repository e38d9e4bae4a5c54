"""Loading, building and checking a model."""

import json
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias, Unpack

import numpy as np
from numpy.typing import NDArray

from . import _arrays, _native, _toml
from ._base import Record
from ._errors import Error, ModelWarning, require
from ._nodes import Assignments, Child, Leaf, Node, leaves_of
from ._options import (
    At,
    Axes,
    Budget,
    MapOptions,
    NativeOptions,
    RunOptions,
    SamplingOptions,
    axis_names,
    native,
    with_runs,
)
from ._parts import Check, Network, Table, TreeFile, Variable, table
from ._results import Comparison, Outline
from ._runs import CertificateReport, CheckReport, CheckResult, Columns, Report, Trace
from ._shards import DEFAULT_SHARDS, gather, refuse_idle_shards
from ._toml import Array, Document, Formula, formula, given
from ._tree import BehaviorTree

Variables: TypeAlias = Mapping[str, Variable | Sequence[Array] | NDArray[Any]]
"""Variables by name. `(lo, hi)`, or such a pair for each part of a vector, is short for a `Variable` of that range."""

Params: TypeAlias = Mapping[str, Array | os.PathLike[str]]
"""Parameters by name. A path names the file of an array."""

Networks: TypeAlias = Mapping[str, Network | str | os.PathLike[str] | bytes]
"""Networks by name. A path, or the contents of a file, is short for a `Network` of that."""

_UNSAVED = "model"
_EXTENDED = " (extended)"
_MOST_WARNINGS = 10


class _Source(NamedTuple):
    """What a model is loaded from. Only a file that is neither `text` nor in `files` is read from the disk."""

    path: str
    text: str | None
    files: bytes | None
    params: list[tuple[str, str | bytes]]
    """Changes, each as text or as the contents of a `.npy` file."""
    data: list[tuple[str, bytes]] = []  # noqa: RUF012
    """Files beside the model that are not yet in `files`."""


class Model:
    """A system to analyse: its variables, its behavior trees and the checks on them.

    Each keyword is a key or a table of the model file. A model never changes, and it pickles with its files.
    """

    def __init__(
        self,
        *,
        dt: Formula,
        trees: Mapping[str, Child | TreeFile],
        state: Variables | None = None,
        name: str | None = None,
        description: str | None = None,
        horizon: Formula | None = None,
        integrator: Literal["rk4", "euler"] | None = None,
        substeps: int | None = None,
        params: Params | None = None,
        inputs: Assignments | None = None,
        disturbances: Variables | None = None,
        defines: Assignments | None = None,
        tables: Mapping[str, Table] | None = None,
        networks: Networks | None = None,
        plant_rate: Assignments | None = None,
        plant_next: Assignments | None = None,
        leaves: Iterable[Leaf] = (),
        checks: Mapping[str, Check] | None = None,
    ) -> None:
        document = given(
            name=name,
            description=description,
            dt=dt,
            horizon=horizon,
            integrator=integrator,
            substeps=substeps,
            params=params,
            state=_variables(state or {}),
            input=inputs,
            disturbance=_variables(disturbances or {}),
            define=defines,
            plant=given(rate=plant_rate, next=plant_next),
        )
        vectors = {name for name, written in document["state"].items() if _is_vector(written)}
        document |= _functions(tables, networks) | _behavior(leaves, trees, checks, vectors)
        self.__setstate__(_written(_UNSAVED, document, None))
        self._warn()

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Loads a model file."""
        return cls._of(_Source(os.fspath(path), None, None, []))._warn()

    @classmethod
    def from_toml(cls, text: str) -> Self:
        """Loads the text of a model file. Files that it names are relative to the working directory."""
        return cls._of(_Source(_UNSAVED, text, None, []))._warn()

    def to_toml(self) -> str:
        """The text of a model file for this model, with every array that came from no file written out."""
        if not self._source.params and _arrays.IN_MEMORY not in self._native.text:
            return self._native.text
        return _toml.write(self._written_out(self._document()))

    def with_params(self, params: Assignments | None = None, /, **more: Array) -> Self:
        """This model with some parameters changed. Whatever is derived from them follows."""
        changes = dict(self._source.params)
        for name, value in {**(params or {}), **more}.items():
            _replace(changes, name, _arrays.to_npy(np.asarray(value)) if _arrays.is_large(value) else formula(value))
        return self._of(self._source._replace(params=list(changes.items())))

    def extend(
        self,
        *,
        params: Params | None = None,
        defines: Assignments | None = None,
        tables: Mapping[str, Table] | None = None,
        networks: Networks | None = None,
        leaves: Iterable[Leaf] = (),
        trees: Mapping[str, Child | TreeFile] | None = None,
        checks: Mapping[str, Check] | None = None,
    ) -> Self:
        """This model with more parts. A part that has the name of an old one takes its place."""
        document = self._document()
        behavior = _behavior(leaves, trees or {}, checks, _arrays.vectors(self.variables))
        for key, parts in (given(params=params, define=defines) | _functions(tables, networks) | behavior).items():
            document.setdefault(key, {}).update(parts)
        path = self._source.path.removesuffix(_EXTENDED) + _EXTENDED
        return self._of(_written(path, document, self._source.files))

    def tree(self, name: str | None = None) -> BehaviorTree:
        """The tree of this name. By default `main`, else the first."""
        return BehaviorTree(self, self._outline["default_tree"] if name is None else name)

    def compose(self, root: Child | TreeFile, name: str = "composed") -> BehaviorTree:
        """A new tree over this model's state, which may name the model's leaves and trees but not change a leaf."""
        model = self.extend(trees={name: root})
        leaves = model._document().get("leaf", {})
        for leaf, definition in self._document().get("leaf", {}).items():
            if leaves[leaf] != definition:
                raise Error(f"the model has a different leaf named `{leaf}`; rename yours, or replace it with `extend`")
        return model.tree(name)

    def show(self, tree: str | None = None) -> Outline:
        """The model as text, and its trees as diagrams."""
        return Outline(self._native.show(tree))

    def check(
        self,
        name: str,
        *,
        tree: str | None = None,
        prove: bool = True,
        budget: Budget | None = None,
        executor: Executor | None = None,
        shards: int | None = None,
        axes: Axes | None = None,
        **options: Unpack[SamplingOptions],
    ) -> CheckResult:
        """Proves or refutes one check, about `tree` if given. Without `prove` it only hunts for a violation.

        With an `executor`, the starts are cut into up to `shards` parts, each of which a task proves with the whole
        budget. The proofs are then verified and put together here. `axes` is for its picture, as in `simulate`.
        """
        report = self.check_all(
            name, tree=tree, prove=prove, budget=budget, executor=executor, shards=shards, axes=axes, **options
        )
        return report.checks[name]

    def check_all(
        self,
        *names: str,
        tree: str | None = None,
        prove: bool = True,
        budget: Budget | None = None,
        executor: Executor | None = None,
        shards: int | None = None,
        axes: Axes | None = None,
        announce: Callable[[CheckResult], object] | None = None,
        **options: Unpack[SamplingOptions],
    ) -> CheckReport:
        """Runs `check` on these checks, or on all.

        `announce`, such as `print`, gets each result as soon as it is known. It is called on another thread.
        """
        refuse_idle_shards(executor, shards)
        shared, done = native(options, SamplingOptions, budget, axes=axes), []
        if executor is not None and prove:
            count = shards or DEFAULT_SHARDS
            hunted = self.check_all(*names, tree=tree, prove=False, budget=budget, **options)
            for name, sampled in hunted.checks.items():
                if sampled.verdict != "refuted":
                    done += gather(executor, partial(self._proof_shard, name, tree, shared, count), count, count)
        columns = self._columns
        each = None if announce is None else lambda output: announce(CheckResult(output, columns))
        return CheckReport(self._native.check(list(names), tree, prove, shared, done, each), columns)

    def _proof_shard(
        self, name: str, tree: str | None, options: NativeOptions, count: int, start: int, end: int
    ) -> bytes:
        return self._native.proof_shard(name, tree, options, [start, end, count])

    def replay(
        self,
        certificate: Record | str | os.PathLike[str],
        *,
        tree: str | None = None,
        at: At | None = None,
        ignore_hash: bool = False,
    ) -> CertificateReport:
        """Verifies a proof with no search: `CheckResult.certificate`, or the path of a `.cert` file."""
        if isinstance(certificate, str | os.PathLike):
            try:
                text = Path(certificate).read_text(encoding="utf-8", errors="replace")
            except OSError as error:
                raise Error(f"cannot read {certificate}: {error.strerror}") from error
        else:
            text = json.dumps(certificate)
        return CertificateReport(self._native.replay(text, tree, ignore_hash, native({"at": at}, RunOptions)))

    def replay_witness(self, witness: Record | str | os.PathLike[str], *, axes: Axes | None = None) -> Trace:
        """Repeats the run that refuted a check, from `CheckResult.witness` or from the path of a witness file."""
        if isinstance(witness, str | os.PathLike):
            return Trace(self._native.replay_witness_file(witness, axis_names(axes)), self._columns)
        return Trace(self._native.replay_witness(json.dumps(witness), axis_names(axes)), self._columns)

    def compare(self, *trees: str, **options: Unpack[MapOptions]) -> Comparison:
        """Runs these trees, or all, from the same starts, and sets each against the first."""
        return Comparison(self._native.compare(list(trees), self._options(options)))

    def report(
        self,
        *,
        tree: str | None = None,
        prove: bool = True,
        budget: Budget | None = None,
        axes: str | Sequence[str] | None = None,
        **options: Unpack[SamplingOptions],
    ) -> Report:
        """Runs every analysis, for one HTML page. `tree` is the one that is mapped; each check keeps its own."""
        return Report(self._native.report(tree, prove, native(options, SamplingOptions, budget, axes=axes)))

    @property
    def name(self) -> str | None:
        """The model's name, if it has one."""
        name: str | None = self._outline.get("name")
        return name

    @property
    def dt(self) -> float:
        """Seconds in a tick."""
        return float(self._outline["dt"])

    @property
    def params(self) -> dict[str, Any]:
        """The value of each parameter: a number, a boolean or an array."""
        numbers = {name: value for name, value in self._outline["params"].items() if "[" not in name}
        return numbers | {
            name: _arrays.from_npy(self._native.param_array(name) or b"") for name in self._outline["shapes"]
        }

    @property
    def variables(self) -> list[str]:
        """The names of the state variables, in the order of the axes."""
        return list(self._outline["state"])

    @property
    def trees(self) -> list[str]:
        """The names of the trees."""
        return list(self._outline["trees"])

    @property
    def checks(self) -> list[str]:
        """The names of the checks."""
        return list(self._outline["checks"])

    def __repr__(self) -> str:
        return f"<Model {self.name or self._source.path}: {', '.join(self.variables)}>"

    def __getstate__(self) -> _Source:
        return self._source

    def __setstate__(self, source: _Source) -> None:
        self._native = _native.Model(*source)
        self._source: _Source = source._replace(text=None, files=self._native.files(), data=[])

    @classmethod
    def _of(cls, source: _Source) -> Self:
        model = cls.__new__(cls)
        model.__setstate__(source)
        return model

    def _warn(self) -> Self:
        for warning in self._native.warnings()[:_MOST_WARNINGS]:
            warnings.warn(warning.removeprefix("warning: "), ModelWarning, stacklevel=3)
        return self

    def _options(self, options: Mapping[str, Any], budget: Budget | None = None) -> NativeOptions:
        if options.get("starts") is not None or options.get("disturbances") is not None:
            options = with_runs(options, self._columns.states, self._columns.disturbances)
        return native(options, MapOptions, budget)

    def _document(self) -> Document:
        document = _toml.read(self._native.text)
        params = document.setdefault("params", {})
        for name, value in self._source.params:
            _replace(params, name, _arrays.from_npy(value) if isinstance(value, bytes) else value)
        return document

    def _written_out(self, part: Any) -> Any:
        """Part of the model with the arrays that it keeps in memory in place of their names."""
        if not isinstance(part, Mapping):
            return part
        if str(part.get("onnx")).startswith(_arrays.IN_MEMORY):
            raise Error("a model file cannot hold a network: save it to a file, and give the model its path")
        if str(part.get("file")).startswith(_arrays.IN_MEMORY):
            return _arrays.from_npy(self._native.data(Path(self._source.path).parent / part["file"]) or b"")
        return {key: self._written_out(value) for key, value in part.items()}

    @cached_property
    def _outline(self) -> dict[str, Any]:
        return self.show().record

    @property
    def _columns(self) -> Columns:
        return Columns(self.variables, list(self._outline["inputs"]), list(self._outline["disturbances"]))


def _variables(variables: Variables) -> Document:
    return {name: table(each) if isinstance(each, Variable) else each for name, each in variables.items()}


def _is_vector(variable: Any) -> bool:
    if isinstance(variable, Mapping):
        return "size" in variable or _is_vector(variable.get("range"))
    return np.asarray(variable, dtype=object).ndim > 1


def _replace(params: dict[str, Any], name: str, value: object) -> None:
    """A whole array replaces the elements that were set before it."""
    for part in set(_arrays.parts_of(name, params)) - {name}:
        del params[part]
    params[name] = value


def _written(path: str, document: Document, files: bytes | None) -> _Source:
    data: dict[str, bytes] = {}
    for key in document.keys() & {"params", "table", "network"}:
        document[key] = _arrays.set_aside(document[key], data)
    return _Source(path, _toml.write(document), files, [], sorted(data.items()))


def _functions(tables: Mapping[str, Table] | None, networks: Networks | None) -> Document:
    for each in (tables or {}).values():
        require(each, Table, "a Table")
    return {
        "table": {name: table(each) for name, each in (tables or {}).items()},
        "network": {
            name: table(each if isinstance(each, Network) else Network(each)) for name, each in (networks or {}).items()
        },
    }


def _behavior(
    leaves: Iterable[Leaf], trees: Mapping[str, Child | TreeFile], checks: Mapping[str, Check] | None, vectors: set[str]
) -> Document:
    def claim(check: Check) -> Document:
        def start(name: str, value: Any) -> object:
            # A model file would read a point of two parts as a range.
            is_pair = name in vectors and isinstance(value, list | np.ndarray) and len(value) == 2
            is_point = is_pair and all(np.ndim(part) == 0 for part in value)
            return formula(value) if is_point else value

        keys = table(check)
        return keys | {"at": {name: start(name, value) for name, value in keys["at"].items()}} if "at" in keys else keys

    def entry(root: Child | TreeFile) -> object:
        return table(root) if isinstance(root, TreeFile) else str(root) if isinstance(root, Node) else root

    require(trees, Mapping, 'trees by name, such as {"main": root}')
    for check in (checks or {}).values():
        require(check, Check, "a Check")
    return {
        "leaf": leaves_of([*leaves, *trees.values()]),
        "tree": {name: entry(root) for name, root in trees.items()},
        "check": {name: claim(check) for name, check in (checks or {}).items()},
    }
