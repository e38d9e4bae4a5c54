"""Loading, building and checking a model."""

import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeAlias, Unpack

from . import _native, _toml
from ._base import Record, State
from ._errors import Error, ModelWarning, require
from ._nodes import Assignments, Child, Leaf, Node, leaves_of
from ._options import At, Budget, MapOptions, RunOptions, SamplingOptions, native
from ._parts import Check, TreeFile, Variable, table
from ._results import Comparison, Outline
from ._runs import CertificateReport, CheckReport, CheckResult, Columns, Report, Trace
from ._toml import Document, Formula, formula, given
from ._tree import BehaviorTree

Variables: TypeAlias = Mapping[str, Variable | Sequence[Formula]]
"""Variables by name. A pair `(lo, hi)` is short for `Variable((lo, hi))`."""

_UNSAVED = "model"
_EXTENDED = " (extended)"
_MOST_WARNINGS = 10


class _Source(NamedTuple):
    """What a model is loaded from. Only a file that is neither `text` nor in `files` is read from the disk."""

    path: str
    text: str | None
    files: bytes | None
    params: list[tuple[str, str]]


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
        params: Assignments | None = None,
        inputs: Assignments | None = None,
        disturbances: Variables | None = None,
        defines: Assignments | None = None,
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
        self.__setstate__(_Source(_UNSAVED, _toml.write(document | _behavior(leaves, trees, checks)), None, []))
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
        """The text of a model file for this model."""
        return _toml.write(self._document()) if self._source.params else self._native.text

    def with_params(self, params: Assignments | None = None, /, **more: Formula) -> Self:
        """This model with some parameters changed. Whatever is derived from them follows."""
        changes = [(name, formula(value)) for name, value in {**(params or {}), **more}.items()]
        return self._of(self._source._replace(params=list(dict(self._source.params + changes).items())))

    def extend(
        self,
        *,
        params: Assignments | None = None,
        defines: Assignments | None = None,
        leaves: Iterable[Leaf] = (),
        trees: Mapping[str, Child | TreeFile] | None = None,
        checks: Mapping[str, Check] | None = None,
    ) -> Self:
        """This model with more parts. A part that has the name of an old one takes its place."""
        document = self._document()
        for key, parts in (given(params=params, define=defines) | _behavior(leaves, trees or {}, checks)).items():
            document.setdefault(key, {}).update(parts)
        path = self._source.path.removesuffix(_EXTENDED) + _EXTENDED
        return self._of(_Source(path, _toml.write(document), self._source.files, []))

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
        **options: Unpack[SamplingOptions],
    ) -> CheckResult:
        """Proves or refutes one check, about `tree` if given. Without `prove` it only hunts for a violation."""
        return self.check_all(name, tree=tree, prove=prove, budget=budget, **options).checks[name]

    def check_all(
        self,
        *names: str,
        tree: str | None = None,
        prove: bool = True,
        budget: Budget | None = None,
        **options: Unpack[SamplingOptions],
    ) -> CheckReport:
        """Runs `check` on these checks, or on all."""
        output = self._native.check(list(names), tree, prove, native(options, SamplingOptions, budget))
        return CheckReport(output, self._columns)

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

    def replay_witness(self, witness: Record | str | os.PathLike[str]) -> Trace:
        """Repeats the run that refuted a check, from `CheckResult.witness` or from the path of a witness file."""
        if isinstance(witness, str | os.PathLike):
            return Trace(self._native.replay_witness_file(witness), self._columns)
        return Trace(self._native.replay_witness(json.dumps(witness)), self._columns)

    def compare(self, *trees: str, **options: Unpack[MapOptions]) -> Comparison:
        """Runs these trees, or all, from the same starts, and sets each against the first."""
        return Comparison(self._native.compare(list(trees), native(options, MapOptions)))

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
    def params(self) -> State:
        """The value of each parameter."""
        return dict(self._outline["params"])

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
        self._source: _Source = source._replace(text=None, files=self._native.files())

    @classmethod
    def _of(cls, source: _Source) -> Self:
        model = cls.__new__(cls)
        model.__setstate__(source)
        return model

    def _warn(self) -> Self:
        for warning in self._native.warnings()[:_MOST_WARNINGS]:
            warnings.warn(warning.removeprefix("warning: "), ModelWarning, stacklevel=3)
        return self

    def _document(self) -> Document:
        document = _toml.read(self._native.text)
        document.setdefault("params", {}).update(self._source.params)
        return document

    @cached_property
    def _outline(self) -> dict[str, Any]:
        return self.show().record

    @property
    def _columns(self) -> Columns:
        return Columns(self.variables, list(self._outline["inputs"]), list(self._outline["disturbances"]))


def _variables(variables: Variables) -> Document:
    return {name: table(each) if isinstance(each, Variable) else each for name, each in variables.items()}


def _behavior(
    leaves: Iterable[Leaf], trees: Mapping[str, Child | TreeFile], checks: Mapping[str, Check] | None
) -> Document:
    def entry(root: Child | TreeFile) -> object:
        return table(root) if isinstance(root, TreeFile) else str(root) if isinstance(root, Node) else root

    require(trees, Mapping, 'trees by name, such as {"main": root}')
    for check in (checks or {}).values():
        require(check, Check, "a Check")
    return {
        "leaf": leaves_of([*leaves, *trees.values()]),
        "tree": {name: entry(root) for name, root in trees.items()},
        "check": {name: table(check) for name, check in (checks or {}).items()},
    }
