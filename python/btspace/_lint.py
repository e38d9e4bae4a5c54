"""Finding the bugs in tree files, with no model."""

import os
from collections.abc import Iterable
from typing import TypeAlias

from . import _native
from ._base import Field, Record, Result

_Path: TypeAlias = str | os.PathLike[str]


class LintReport(Result):
    """What `lint` has found. Its table has a row for each finding, and `save` writes them as `report.html`."""

    findings = Field[list[Record]]()
    """Each has a `rule`, `level`, `file`, `line`, `node` and `message`, and a `witness` if a run shows it."""
    complete = Field[bool]()
    """Whether every run of every tree was searched."""

    @property
    def passes(self) -> bool:
        """Whether there is no error and no warning."""
        return all(finding["level"] == "note" for finding in self.findings)

    def to_sarif(self) -> str:
        """The text of a SARIF file with these findings."""
        text: str = self._details
        return text

    def _table(self) -> list[Record]:
        return [{key: value for key, value in finding.items() if key != "witness"} for finding in self.findings]


def _listed(paths: _Path | Iterable[_Path]) -> list[_Path]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def lint(
    *paths: _Path | Iterable[_Path],
    nodes_model: _Path | Iterable[_Path] = (),
    include_dir: _Path | Iterable[_Path] = (),
    allow: str | Iterable[str] = (),
) -> LintReport:
    """Finds the bugs in tree files, in the tree files under folders, and in the trees of model files."""
    files = [path for each in paths for path in _listed(each)]
    allowed = [allow] if isinstance(allow, str) else list(allow)
    return LintReport(_native.lint(files, _listed(nodes_model), _listed(include_dir), allowed))
