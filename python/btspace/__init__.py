"""State-space analysis of behavior trees.

Load a `Model` or build one from expressions, take a `BehaviorTree` from it, and call an analysis on either.
"""

from . import _native
from ._base import Result
from ._errors import Error, ModelWarning
from ._lint import LintReport, lint
from ._maps import Map, Outcome, ProvedMap, ProvedRegion, Summary
from ._model import Model
from ._nodes import (
    Action,
    Condition,
    Fallback,
    ForceFailure,
    ForceSuccess,
    Invert,
    Leaf,
    Loop,
    MemoryFallback,
    MemoryParallel,
    MemorySequence,
    Node,
    Parallel,
    Repeat,
    Retry,
    Sequence,
    Timeout,
)
from ._options import Budget, Span
from ._parts import Check, Network, Table, TreeFile, Variable
from ._results import Chatter, Comparison, Lemmas, Outline, Sweep
from ._runs import CertificateReport, CheckReport, CheckResult, Report, Trace
from ._tree import BehaviorTree

__version__ = _native.VERSION

__all__ = [
    "Action",
    "BehaviorTree",
    "Budget",
    "CertificateReport",
    "Chatter",
    "Check",
    "CheckReport",
    "CheckResult",
    "Comparison",
    "Condition",
    "Error",
    "Fallback",
    "ForceFailure",
    "ForceSuccess",
    "Invert",
    "Leaf",
    "Lemmas",
    "LintReport",
    "Loop",
    "Map",
    "MemoryFallback",
    "MemoryParallel",
    "MemorySequence",
    "Model",
    "ModelWarning",
    "Network",
    "Node",
    "Outcome",
    "Outline",
    "Parallel",
    "ProvedMap",
    "ProvedRegion",
    "Repeat",
    "Report",
    "Result",
    "Retry",
    "Sequence",
    "Span",
    "Summary",
    "Sweep",
    "Table",
    "Timeout",
    "Trace",
    "TreeFile",
    "Variable",
    "lint",
]
