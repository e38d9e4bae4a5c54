"""Loading, building and changing models, and their errors."""

import pickle
import shutil
from fractions import Fraction

import numpy as np
import pytest

import btspace as bt


def test_a_built_model_equals_its_file(example):
    walk = bt.Action("WalkHome", success="x <= 0", failure="z < 0.48", next={"x": "x - 0.1"})
    stand = bt.Action("StandUp", success="z >= 0.48", failure="z < 0.3", next={"z": "z + 0.05"})
    sit = bt.Action("SitUp", success="z >= 0.3", next={"z": "z + 0.03"})
    state = {"x": (0, 0.5), "z": bt.Variable((0, 0.55), unit="m")}
    built = bt.Model(dt=1, horizon=60, state=state, trees={"main": bt.Fallback(walk, stand, sit)})
    assert built.variables == ["x", "z"]
    assert built.tree().map(grid=64) == example("humanoid").tree().map(grid=64)


def test_every_part_reaches_the_model():
    go = bt.Action("Go", args=["goal"], success="θ >= goal", set={"u": "gain"}, on_success={"done": True})
    model = bt.Model(
        name='a "name"\n\x7f😀',
        dt=Fraction(1, 4),
        integrator="euler",
        substeps=2,
        params={"gain": np.float32(2)},
        state={"θ": np.array([0, 1]), "done": bt.Variable(values=[False, True], start=False)},
        inputs={"u": 0},
        disturbances={"wind": (1, 3)},
        defines={"push": "u + wind"},
        plant_rate={"θ": "push"},
        trees={"main": go(3)},
    )
    assert (model.name, model.dt, model.params) == ('a "name"\n\x7f😀', 0.25, {"gain": 2})
    trace = model.tree().simulate({"θ": 0})
    assert (trace.ticks, trace.final) == (3, {"θ": 3, "done": True})
    assert (trace.inputs["u"][0], trace.disturbances["wind"][0]) == (2, 2)


YES, NO, WAIT = bt.Condition("Yes", True), bt.Condition("No", False), bt.Action("Wait")


@pytest.mark.filterwarnings("ignore::btspace.ModelWarning")
@pytest.mark.parametrize(
    ("root", "outcome", "ticks", "has_memory"),
    [
        (bt.Sequence(YES, NO), "failure", 0, False),
        (bt.Fallback(NO, YES), "success", 0, False),
        (bt.Parallel(1, WAIT, YES), "success", 0, False),
        (bt.MemorySequence(YES, WAIT), "running", 9, True),
        (bt.MemoryFallback(NO, WAIT), "running", 9, True),
        (bt.MemoryParallel(2, NO, WAIT), "running", 9, True),
        (bt.Invert(YES), "failure", 0, False),
        (bt.ForceSuccess(NO), "success", 0, False),
        (bt.ForceFailure(YES), "failure", 0, False),
        (bt.Loop(YES), "running", 9, False),
        (bt.Repeat(3, YES), "success", 2, True),
        (bt.Retry(4, NO), "failure", 3, True),
        (bt.Timeout(5, WAIT), "failure", 5, True),
    ],
    ids=str,
)
def test_each_node(root, outcome, ticks, has_memory):
    tree = bt.Model(dt=1, horizon=9, state={"x": (0, 1)}, trees={"main": root}).tree()
    trace = tree.simulate({"x": 0})
    assert (trace.outcome, trace.ticks, tree.has_memory) == (outcome, ticks, has_memory)


def test_a_tree_is_a_map(walk):
    tree = walk.tree()
    assert tree.f([3]).tolist() == tree.f({"x": 3}).tolist() == [2]
    assert (tree.r([3]), tree.r(np.zeros(1)), walk.tree("give_up").r([3])) == ("running", "success", "failure")


def test_changes_leave_the_model_alone_and_add_up(walk):
    quick = walk.with_params(step=2)
    tree = quick.compose(bt.Sequence(bt.Condition("Near", "x < 4"), "main"))
    assert tree.summary(grid=10).outcomes["success"] == 4
    assert tree.f([3]).tolist() == [1]
    assert (walk.params, walk.trees) == ({"step": 1}, ["main", "give_up"])
    assert bt.Model.from_toml(quick.to_toml()).params == {"step": 2}
    assert quick.extend(params={"step": 3}).params == {"step": 3}


def test_a_leaf_is_reused_by_compose_and_replaced_by_extend(walk):
    assert walk.compose(bt.Invert(bt.Condition("Home", "x <= 0"))).r([3]) == "success"
    assert walk.extend(leaves=[bt.Condition("Home", "x <= 5")]).tree().r([3]) == "success"


def test_every_example_survives_being_rewritten(root):
    paths = sorted((root / "examples" / "models").rglob("*.toml"))
    assert paths
    for path in paths:
        model = bt.Model.load(path)
        rewritten = model.extend().tree().summary(samples=16, horizon=50 * model.dt)
        assert rewritten == model.tree().summary(samples=16, horizon=50 * model.dt), path
        assert (model.extend().trees, model.extend().checks) == (model.trees, model.checks)


def test_a_rewritten_model_keeps_its_decimals():
    digits = "0.10000000000000000000001"
    model = bt.Model.from_toml(f"\ufeffdt = 1\r\nstate.x = [0, {digits}]\r\nleaf.A = {{}}\r\ntree.main = 'A'\r\n")
    assert digits in model.extend().to_toml()


def test_a_pickled_model_carries_its_files(root, tmp_path):
    folder = shutil.copytree(root / "examples" / "models" / "nav", tmp_path / "nav")
    tree = bt.Model.load(folder / "deliver.toml").tree("fixed")
    sent = pickle.dumps(tree)
    shutil.rmtree(folder)
    assert pickle.loads(sent).summary(grid=4) == tree.summary(grid=4)
    assert pickle.loads(sent).model.extend().tree("fixed").summary(grid=4) == tree.summary(grid=4)


def test_a_tree_file(tmp_path, walk):
    path = tmp_path / "tree.xml"
    path.write_text('<root BTCPP_format="4"><BehaviorTree ID="T"><Inverter><Home/></Inverter></BehaviorTree></root>')
    file = bt.TreeFile(path)
    assert list(file.show().trees) == ["T"]
    assert "[leaf.Home]" in file.starter_model()
    assert walk.compose(file).r([3]) == "success"


def test_an_error_is_located_and_pickles(tmp_path):
    path = tmp_path / "typo.toml"
    path.write_text('dt = 1\nstate.speed = [0, 1]\nleaf.Go.success = "sped > 1"\ntree.main = "Go"\n')
    with pytest.raises(bt.Error) as raised:
        bt.Model.load(path)
    for error in raised.value, pickle.loads(pickle.dumps(raised.value)):
        assert (error.line, "sped" in error.message, "\n" in error.message) == (3, True, False)
        assert all(part in str(error) for part in ("typo.toml:3", "^^^^", "`speed`"))


def test_a_likely_mistake_is_a_warning_at_the_callers_line():
    with pytest.warns(bt.ModelWarning, match="Wait") as caught:
        bt.Model(dt=1, state={"x": (0, 1)}, leaves=[WAIT], trees={"main": YES})
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("mistake", "kind", "words"),
    [
        (lambda _: bt.Model.load("absent.toml"), bt.Error, "cannot read absent.toml"),
        (lambda _: bt.Sequence(YES, bt.Condition("Yes", False)), bt.Error, "two different leaves"),
        (lambda _: bt.Sequence([YES, NO]), TypeError, "a child is a node"),
        (lambda _: bt.Model(dt=1, state={}, trees=YES), TypeError, "trees by name"),
        (lambda model: model.extend(checks={"ends": {"succeeds": True}}), TypeError, "a Check"),
        (lambda model: model.compose(bt.Sequence(bt.Condition("Home", "x < 5"), "main")), bt.Error, "different leaf"),
        (lambda model: model.replay("absent.cert"), bt.Error, "cannot read absent.cert"),
        (lambda model: model.tree().simulate([3]), TypeError, "starts by name"),
        (lambda model: model.tree().prove_region(grid=8), TypeError, "grid"),
        (lambda model: model.tree("mian"), bt.Error, "main"),
        (lambda model: model.with_params(stp=1), bt.Error, "step"),
        (lambda model: model.with_params(step=None), TypeError, "None"),
        (lambda model: model.with_params(step=np.nan), bt.Error, "nan"),
        (lambda model: model.check("arives"), bt.Error, "arrives"),
        (lambda model: model.check("arrives", budget=3), TypeError, "Budget"),
        (lambda model: model.check("arrives", budget=bt.Budget(seconds=-1)), bt.Error, "budget"),
        (lambda model: model.replay_witness({"start": 1}), bt.Error, "not a witness"),
        (lambda model: model.tree().f([1, 2]), bt.Error, "2"),
        (lambda model: model.tree().f({"y": 1}), bt.Error, "not y"),
        (lambda model: model.tree().simulate(), bt.Error, "x"),
        (lambda model: model.tree().map(gird=4), TypeError, "gird"),
        (lambda model: model.tree().map(grid=4, samples=4), bt.Error, "not both"),
        (lambda model: model.tree().map(grid=-1), bt.Error, "grid"),
        (lambda model: model.tree().map(grid=0), bt.Error, "grid"),
        (lambda model: model.tree().map(grid=2.5), TypeError, "whole number"),
        (lambda model: model.tree().map(samples=10**9), bt.Error, "at most"),
        (lambda model: model.tree().map(horizon=np.inf), bt.Error, "horizon"),
        (lambda model: model.tree().map(at={"x": (1, 2, 3)}), bt.Error, "one value or in a range"),
        (lambda model: model.tree().map(shards=2), bt.Error, "executor"),
        (lambda model: model.tree().sweep({"step": 1}), TypeError, "Span"),
        (lambda model: model.tree().sweep({}), bt.Error, "one or two"),
        (lambda model: model.tree().summary(grid=2).png(), bt.Error, "no picture"),
    ],
)
def test_a_mistake_is_named(walk, mistake, kind, words):
    with pytest.raises(kind, match=words):
        mistake(walk)
