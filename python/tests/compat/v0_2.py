"""A program written for btspace 0.2. Every later release must run it unchanged, so never edit it."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

import btspace as bt

STORED = Path(__file__).resolve().parents[3] / "tests" / "frozen" / "0.2"
budget = bt.Budget(seconds=600, work=100_000)

halve = bt.Action("Halve", success="norm(x) < 0.3", next={"x": "gain(0.5) * (A @ x) + gust"})
model = bt.Model(
    dt=1,
    params={"A": 0.5 * np.eye(2)},
    tables={"gain": bt.Table(axes=[[0, 1]], values=[1, 1])},
    networks={"policy": bt.Network(STORED / "policy.onnx")},
    state={"x": bt.Variable((-1, 1), size=2)},
    disturbances={"gust": bt.Variable((-0.01, 0.01), size=2)},
    trees={"main": halve},
    checks={
        "ends": bt.Check(finishes=True, within=5),
        "arrives": bt.Check(succeeds=True, avoiding="x[0] > 2", decreases="dot(x, x)"),
        "rests": bt.Check(reaches="norm(x) < 0.5", stays=True, within=5),
        "bounded": bt.Check(avoids="x[0] > 2", invariant="abs(x[0]) <= 1.5 and abs(x[1]) <= 1.5"),
    },
)

# The first start is halved twice, and the second is there already.
tree, starts = model.tree(), np.array([[1, 0], [0.25, 0]])
assert (tree.f(starts)[0].tolist(), tree.map(starts=starts).ticks.tolist()) == ([0.5, 0], [2, 0])
assert tree.simulate({"x": [1, 0]}, disturbances={"gust": [[0.01, 0], [0, 0]]}).states["x"][1].tolist() == [0.51, 0]

report = model.check_all(samples=64, budget=budget)
assert all(check.verdict == "proved" and check.methods for check in report.checks.values())
assert "<testcase" in report.junit()
with ThreadPoolExecutor() as executor:
    assert model.check("ends", samples=64, budget=budget, executor=executor, shards=2).verdict == "proved"

dock = bt.Model(
    dt=0.1,
    trees={"main": bt.TreeFile(STORED / "dock.xml", nodes_model=STORED / "nodes.xml", free=True, loop=True)},
    checks={"responds": bt.Check(after="succeeded(BatteryLow)", reaches="ticked(Dock)", within=0)},
)
assert dock.check("responds", budget=budget).methods == ["finite"]

linted = bt.lint(STORED / "patrol.xml")
assert isinstance(linted, bt.LintReport)
assert [(finding["rule"], finding["line"]) for finding in linted.findings] == [("ticked-once", 4)]
assert (linted.passes, linted.complete, "ticked-once" in linted.to_sarif()) == (False, True, True)
assert bt.lint(STORED / "patrol.xml", allow="ticked-once").passes

lucky = bt.Model(
    dt=1,
    trees={"main": bt.Fallback(bt.Condition("Luck", "true", chance=0.5), bt.Condition("More", "true", chance=0.5))},
    checks={"mostly": bt.Check(succeeds=True, probability=0.7, confidence=0.9)},
)
mostly = lucky.check("mostly", budget=budget)
assert (mostly.verdict, mostly.probability["estimate"], mostly.probability["exact"]) == ("proved", 0.75, True)
assert lucky.tree().summary(runs=100).record["runs"] == 100
