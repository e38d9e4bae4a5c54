"""Single runs, and the checks and reports that they are evidence for."""

import html
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._arrays import ByName
from ._base import Display, Field, Record, Result, State, beside, flat
from ._maps import outcome_names

Verdict: TypeAlias = Literal["proved", "refuted", "unrefuted", "unknown"]


class Columns(NamedTuple):
    """The names of a model's variables."""

    states: list[str]
    inputs: list[str]
    disturbances: list[str]


class Trace(Result):
    """One run. Each array has an entry for each tick from 0 to `ticks`, and booleans are 0 and 1."""

    _context: Columns

    tree = Field[str]()
    outcome = Field[Literal["success", "failure", "running", "diverged"]]()
    reason = Field[str | None]()
    """The node that caused a Failure, or why the run diverged."""
    ticks = Field[int]()
    time = Field[float]()
    start = Field[State]()
    final = Field[State]()
    switches = Field[int]()
    replay = Field[Record | None]()
    """For a witness, whether it was `reproduced`, and an `account` of it."""

    @property
    def times(self) -> NDArray[np.float64]:
        """The time of each tick, in seconds."""
        return self._arrays["times"]

    @property
    def states(self) -> dict[str, NDArray[np.float64]]:
        """Each state variable at the start of each tick."""
        return self._named("states", self._context.states)

    @property
    def inputs(self) -> dict[str, NDArray[np.float64]]:
        """Each input in each tick."""
        return self._named("inputs", self._context.inputs)

    @property
    def disturbances(self) -> dict[str, NDArray[np.float64]]:
        """Each disturbance in each tick."""
        return self._named("disturbances", self._context.disturbances)

    @property
    def statuses(self) -> dict[str, NDArray[np.uint8]]:
        """What each node returned in each tick, as an `Outcome`."""
        return self._named("statuses", self._details)

    @property
    def acting(self) -> dict[str, NDArray[np.bool_]]:
        """Whether each node is an acting leaf in each tick."""
        return self._named("acting", self._details)

    def _named(self, array: str, names: list[str]) -> dict[str, NDArray[Any]]:
        return ByName(zip(names, self._arrays[array].T, strict=True))

    def _table(self) -> Record:
        nodes = np.array(self._details)
        own = {"time": self.times, "acting": [" + ".join(nodes[tick]) for tick in self._arrays["acting"]]}
        statuses = {f"status:{node}": outcome_names(codes) for node, codes in self.statuses.items()}
        return beside(self.states | self.inputs | self.disturbances, own, "run:") | statuses


class _Judged(Result):
    def __bool__(self) -> bool:
        """Refuses, so that `assert model.check(...)` cannot pass for a claim that is refuted."""
        raise TypeError('there are four verdicts, so test for one, as in `result.verdict == "proved"`')


class CheckResult(_Judged):
    """What one check came to. A figure is None where the claim or the runs give none."""

    name = Field[str]()
    tree = Field[str]()
    claim = Field[str]()
    starts = Field[str | None]()
    """Which starts it is about, in words, unless they are all of the model's."""
    verdict = Field[Verdict]()
    samples = Field[int]()
    cut_short = Field[bool]()
    """Whether the search for a witness found none, and had to leave out some of its work for lack of time."""
    tau = Field[float | None]()
    """The longest sampled time to Success or to the goal."""
    margin = Field[float | None]()
    """The least sampled margin to the obstacle."""
    dwell = Field[float | None]()
    """The shortest sampled rest of an action."""
    max_step = Field[float | None]()
    """The largest `step` that the samples allow."""
    methods = Field[list[str]]()
    """What proved the claim."""
    ignored = Field[list[str]]()
    """The state variables that the proof did not need."""
    proved_tau = Field[float | None]()
    """A time that no run exceeds."""
    proved_margin = Field[float | None]()
    """A margin that every run keeps."""
    proved_fraction = Field[float | None]()
    """About how much of the starts an unfinished proof has covered."""
    confirmed = Field[bool | None]()
    """Whether the witness is shown to break the claim in exact arithmetic too."""
    assumption = Field[str | None]()
    """What `safeguards` takes for granted."""
    probability = Field[Record | None]()
    """For a check with a `probability`: its `estimate`, `lo` and `hi`, and whether they are `exact`."""
    solution = Field[Record | None]()
    """For such a check of a finite model: the probability of each outcome, the `mean_time` and `success_by`."""
    witness = Field[Record | None]()
    """The run that refutes the claim, for `Model.replay_witness`."""
    unknown = Field[Record | None]()
    """The `cause` of an unknown verdict as one word, `why` in full, `where`, and what to `try`."""
    warnings = Field[list[str]]()

    @property
    def certificate(self) -> Record | None:
        """The proof, for `Model.replay`."""
        certificate: Record | None = self._details
        return certificate

    @cached_property
    def trace(self) -> Trace:
        """The witness's run, or else the worst one sampled."""
        return Trace(self._output.parts()[0], self._context)

    def _table(self) -> list[Record]:
        return [_row(self.record)]


def _row(check: Record) -> Record:
    row = flat({key: value for key, value in check.items() if key not in ("witness", "unknown", "probability")})
    return row | {f"probability:{key}": value for key, value in (check["probability"] or {}).items()}


class CheckReport(_Judged):
    """What several checks came to. Its table has a row for each."""

    @property
    def verdict(self) -> Verdict:
        """The gravest verdict: refuted, else unknown, else unrefuted, else proved."""
        verdict: Verdict = self._details[0]
        return verdict

    def junit(self) -> str:
        """A JUnit report with one test for each check."""
        xml: str = self._details[1]
        return xml

    @cached_property
    def checks(self) -> dict[str, CheckResult]:
        """Each check by name, in the order of the model."""
        checks = [CheckResult(part, self._context) for part in self._output.parts()]
        return {check.name: check for check in checks}

    def _table(self) -> list[Record]:
        return [_row(check) for check in self.record["checks"]]


class Report(_Judged):
    """What every analysis says of a model. `save` writes it as `report.html`, and its table has the checks."""

    @property
    def verdict(self) -> Verdict | None:
        """The gravest verdict of the checks, if there are any."""
        verdict: Verdict | None = self._details
        return verdict

    def html(self) -> str:
        """The page, which needs no other file."""
        return self.files()["report.html"].decode()

    def _repr_mimebundle_(self, **_: object) -> Display:
        frame = 'title="btspace report" sandbox="allow-scripts" style="width: 100%; height: 48em; border: 0"'
        return {"text/html": f'<iframe {frame} srcdoc="{html.escape(self.html())}"></iframe>'}, {}

    def _table(self) -> list[Record]:
        return [_row(check) for check in self.record["checks"]]


class CertificateReport(Result):
    """What a certificate was found to prove. It is true if the certificate is valid."""

    valid = Field[bool]()
    reason = Field[str | None]()
    """Why it is not valid."""
    check = Field[str | None]()
    proved_tau = Field[float | None]()
    proved_margin = Field[float | None]()
    cells = Field[int]()

    def __bool__(self) -> bool:
        return self.valid
