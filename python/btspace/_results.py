"""Results that are tables of records."""

import numpy as np
from numpy.typing import NDArray

from ._base import Field, Record, Result, beside, flat


class Outline(Result):
    """A model or a tree file as text, with a diagram of each tree."""

    trees = Field[dict[str, Record]]()


class Chatter(Result):
    """The switching boundaries of a tree, and how its runs switch. Its table has a row for each boundary."""

    tree = Field[str]()
    not_applicable = Field[str | None]()
    """Why the λ test says nothing of this tree, if so."""
    cause = Field[str | None]()
    """The kind of that reason, as a stable word."""
    boundaries = Field[list[Record]]()
    runs = Field[int]()
    max_switches = Field[int]()
    mean_switches = Field[float]()
    min_dwell = Field[float | None]()
    """The shortest rest of an action that acted again, in seconds."""

    @property
    def boundary_points(self) -> list[list[Record]]:
        """For each boundary, its points: each with a `state`, a `class` and the two `lambda`."""
        points: list[list[Record]] = self._details
        return points

    def _table(self) -> list[Record]:
        return [dict(zip(("first", "second"), each["between"], strict=True)) | flat(each) for each in self.boundaries]


class Lemmas(Result):
    """The composition lemmas, tested on samples. Its table has a row for each node."""

    tree = Field[str]()
    points = Field[int]()
    nodes = Field[list[Record]]()

    @property
    def premises(self) -> list[Record]:
        """Each premise of each node's composition lemma."""
        return [{"node": node["node"]} | premise for node in self.nodes for premise in node["premises"]]

    def _table(self) -> list[Record]:
        return [flat(node) for node in self.nodes]


class Comparison(Result):
    """Trees side by side on the same starts. Its table has a row for each tree."""

    trees = Field[list[Record]]()

    @property
    def success_curves(self) -> dict[str, NDArray[np.float64]]:
        """For each tree, rows of a time and the share of the starts that has succeeded by then."""
        curves = zip(self.trees, self._details, strict=True)
        return {tree["name"]: np.array(curve, dtype=np.float64).reshape(-1, 2) for tree, curve in curves}

    def _table(self) -> list[Record]:
        return [flat(tree) for tree in self.trees]


class Sweep(Result):
    """A tree's figures against one or two parameters. Its table has a row for each setting."""

    tree = Field[str]()
    rows = Field[list[Record]]()
    flips = Field[list[Record] | None]()
    """Under a check, the places where its verdict changes."""

    def _table(self) -> list[Record]:
        return [beside(row["params"], flat(row), "row:") for row in self.rows]
