"""A program written for btspace 0.1. Every later release must run it unchanged, so never edit it."""

import pickle
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import btspace as bt

NAMES = """
Action BehaviorTree Budget CertificateReport Chatter Check CheckReport CheckResult Comparison Condition Error Fallback
ForceFailure ForceSuccess Invert Leaf Lemmas Loop Map MemoryFallback MemoryParallel MemorySequence Model ModelWarning
Node Outcome Outline Parallel ProvedMap ProvedRegion Repeat Report Result Retry Sequence Span Summary Sweep Timeout
Trace TreeFile Variable
"""
assert set(NAMES.split()) <= set(bt.__all__)

# Standing takes up to 4 ticks, and then walking up to 4.
stand = bt.Action("Stand", success="z >= 1", next={"z": "z + 0.25"})
walk = bt.Action("Walk", success="x <= 0", rate={"x": "-speed"})
model = bt.Model(
    name="walker",
    dt=1,
    horizon=20,
    integrator="euler",
    params={"speed": 0.5},
    state={"x": (0, 2), "z": bt.Variable((0, 1), unit="m")},
    trees={"main": bt.Sequence(stand, walk)},
    checks={"home": bt.Check(succeeds=True, within=9), "quick": bt.Check(succeeds=True, within=5, from_="z < 0.5")},
)
model = pickle.loads(pickle.dumps(bt.Model.from_toml(model.to_toml())))
assert (model.name, model.dt, model.params) == ("walker", 1, {"speed": 0.5})
assert (model.variables, model.trees, model.checks) == (["x", "z"], ["main"], ["home", "quick"])

tree = model.tree("main")
assert (list(tree.f([2, 0])), tree.r({"x": 0, "z": 1}), tree.has_memory) == ([2, 0.25], "success", False)
assert model.compose(bt.Sequence(bt.Condition("Up", "z >= 1"), "Walk")).r([2, 0]) == "failure"

trace = tree.simulate({"x": 1, "z": 0.5})
assert (trace.outcome, trace.ticks, trace.time, trace.switches, trace.final) == ("success", 4, 4, 1, {"x": 0, "z": 1})
assert (list(trace.times), list(trace.states["x"])) == ([0, 1, 2, 3, 4], [1, 1, 1, 0.5, 0])
assert (trace.statuses["Stand"][0], trace.acting["Stand"][0]) == (bt.Outcome.RUNNING, True)

sampled = tree.map(grid=(4, 8))
assert (sampled.points, sampled.success_fraction, sampled.tau, sampled.record["tau"]) == (32, 1, 8, 8)
assert (sampled.outcome.shape, sampled.ticks.max(), sampled.time.min(), sampled.axes["x"][0]) == ((4, 8), 8, 2, 0.25)
assert {"x", "z", "outcome", "ticks", "time"} <= set(sampled.to_frame().columns)
assert sampled.png().startswith(b"\x89PNG")
assert "<svg" in sampled.svg()
assert tree.summary(samples=10, seed=1, horizon=0, at={"x": (1, 2), "z": 0}).outcomes["running"] == 10
assert model.with_params(speed=1).tree().summary(grid=4).tau == 6

with ThreadPoolExecutor() as executor:
    assert tree.map(grid=(4, 8), executor=executor, shards=2) == sampled
    sweep = tree.sweep({"speed": bt.Span(0.5, 1, 2)}, grid=4, executor=executor)
assert [row["tau"] for row in sweep.rows] == [8, 6]

budget = bt.Budget(seconds=600, work=100_000, memory_mib=256)
home, quick = model.check("home", budget=budget), model.check_all(prove=False).checks["quick"]
assert (home.verdict, quick.verdict, home.tau) == ("proved", "refuted", 8)
assert model.replay(home.certificate).valid
assert model.replay_witness(quick.witness).start == quick.trace.start
assert tree.prove_region(budget=budget).fraction > 0.9
assert tree.proved_map(grid=4, budget=budget).proved.lo.shape[1] == 2

assert tree.chatter(grid=8).max_switches == 1
assert tree.lemmas(grid=8).nodes[0]["tau_bound"] == 8
assert model.extend(trees={"flat": "Walk"}).compare("main", "flat", grid=4).trees[1]["tau"] == 4
assert len(tree.compare_orderings("main", grid=4).trees) == 2
assert list(model.show().trees) == ["main"]

with tempfile.TemporaryDirectory() as folder:
    assert Path(folder, "report.html") in model.report(prove=False, grid=4).save(folder)
    Path(folder, "bad.toml").write_text("\ndt = ")
    try:
        bt.Model.load(Path(folder, "bad.toml"))
    except bt.Error as error:
        assert (error.line, bool(error.message)) == (2, True)
    else:
        raise AssertionError("a bad model loaded")
