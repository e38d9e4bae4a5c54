"""Each analysis, and what all results can do."""

import json
import pickle
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from IPython.core.formatters import DisplayFormatter

import btspace as bt
from btspace._base import Field

WORK = bt.Budget(work=20_000)


def test_a_map_has_arrays_along_its_axes(walk):
    result = walk.tree().map(grid=10, horizon=4)
    assert result.axes["x"].tolist() == [0.5 + cell for cell in range(10)]
    assert result.outcome.tolist() == [bt.Outcome.SUCCESS] * 8 + [bt.Outcome.RUNNING] * 2
    np.testing.assert_array_equal(result.time, [0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, np.nan, np.nan])
    assert (result.tau, result.success_fraction, result.margin) == (4, 0.8, None)
    assert walk.tree().map(grid=10, check="stops").margin.tolist() == [1.5] * 10
    assert walk.tree().summary(grid=10, check="hurries").violated == 6


@pytest.mark.parametrize("starts", [{"grid": (5, 7)}, {"samples": 35}])
def test_a_maps_table_pairs_each_start_with_its_run(example, starts):
    frame = example("humanoid").tree("walk_only").map(**starts).to_frame()
    assert len(frame) == 35
    assert ((frame.outcome == "success") == ((frame.z >= 0.48) | (frame.x <= 0))).all()


def test_a_start_outside_a_check_has_no_row(example):
    result = example("battery").tree().map(grid=10, check="never_empty", horizon=100, at={"dist": 50})
    assert (result.outcome == bt.Outcome.NONE).tolist() == [True] + [False] * 9
    assert result.to_frame().battery.tolist() == list(range(15, 100, 10))


def test_a_trace(walk):
    trace = walk.tree().simulate({"x": 2})
    assert (trace.times.tolist(), trace.states["x"].tolist()) == ([0, 0.5, 1], [2, 1, 0])
    assert trace.statuses["Walk"].tolist() == [bt.Outcome.RUNNING, bt.Outcome.RUNNING, bt.Outcome.NONE]
    assert trace.acting["Walk"].tolist() == [True, True, False]
    assert trace.to_frame()["status:Home"].tolist() == ["failure", "failure", "success"]


def test_a_variable_keeps_a_name_that_a_column_wants():
    model = bt.Model(dt=1, state={"time": (5, 7)}, trees={"main": bt.Condition("Yes", True)})
    for result in model.tree().simulate({"time": 6}), model.tree().map(grid=1):
        assert result.to_frame()[["time", "run:time"]].to_numpy().tolist() == [[6, 0]]


def test_verdicts_and_their_evidence(walk, tmp_path):
    report = walk.check_all()
    verdicts = {name: check.verdict for name, check in report.checks.items()}
    assert verdicts == {"arrives": "proved", "hurries": "refuted", "stops": "proved"}
    assert (report.verdict, walk.check("arrives", prove=False).verdict) == ("refuted", "unrefuted")
    assert walk.check("arrives", tree="give_up").verdict == "refuted"
    with pytest.raises(TypeError, match="verdict"):
        bool(report.checks["hurries"])

    report.save(tmp_path)
    for certificate in report.checks["arrives"].certificate, tmp_path / "arrives.cert":
        assert 5 <= walk.replay(certificate).proved_tau <= 6
        assert not walk.with_params(step=0.5).replay(certificate, ignore_hash=True)
    for witness in report.checks["hurries"].witness, str(tmp_path / "hurries.witness.json"):
        trace = walk.replay_witness(witness)
        assert trace.replay["reproduced"]
        assert trace.start["x"] > 4


def test_a_proved_region(walk):
    result = walk.tree().proved_map(grid=10, horizon=2, budget=WORK)
    proved = result.proved
    assert 0.39 < proved.fraction <= result.success_fraction == 0.4
    assert (proved.hi[:, 0] <= proved.ticks).all()
    assert (proved.hi - proved.lo).sum() == pytest.approx(proved.volume)
    assert proved == walk.tree().prove_region(horizon=2, budget=WORK)


def test_comparisons(walk):
    comparison = walk.compare(grid=10)
    assert comparison.to_frame().set_index("name").lost.to_dict() == {"main": 0, "give_up": 10}
    assert comparison.success_curves["main"][-1].tolist() == [5, 1]
    assert walk.tree().compare_orderings("main", grid=10).to_frame().success.tolist() == [10, 0]


def test_a_sweep(walk):
    assert walk.tree().sweep({"step": np.array([1, 2, 5])}, grid=10).to_frame().tau.tolist() == [5, 2.5, 1]
    [flip] = walk.tree().sweep({"step": bt.Span(1, 4, 3)}, check="hurries", grid=10).flips
    assert flip["between"][0] < 10 / 4 <= flip["between"][1]


def test_chatter(example):
    result = example("thermostat").tree().chatter(grid=50)
    assert result.to_frame()[["first", "second"]].to_numpy().tolist() == [["Heat", "Idle"]]
    [point] = result.boundary_points[0][:1]
    assert (point["class"], point["state"]["temp"], result.min_dwell) == ("chattering", pytest.approx(20), 0.1)


def test_lemmas(example):
    result = example("humanoid").tree().lemmas(grid=64)
    assert result.to_frame().loc[0, ["applies", "tau_bound", "tau"]].tolist() == [True, 5 + 4 + 10, 19]
    assert all(premise["holds"] for premise in result.premises if not premise["textbook"])


def test_a_report(walk, tmp_path):
    report = walk.report(prove=False, grid=10, axes="x")
    assert (report.verdict, report.to_frame().name.tolist()) == ("refuted", walk.checks)
    assert report.save(tmp_path / "new") == [tmp_path / "new" / "report.html"]
    assert report.html().startswith("<!doctype html>")


def test_records_are_the_commands_json(root, example):
    command = [root / "target/debug/btspace", "map", "examples/models/rover.toml", "--grid=9", "--seed=3", "--json"]
    printed = subprocess.run(command, cwd=root, capture_output=True, check=True).stdout
    assert json.loads(printed) == example("rover").tree().map(grid=9, seed=3).record


@pytest.fixture(scope="module")
def results(walk, root):
    tree, checks = walk.tree(), walk.check_all()
    return [
        walk.show(),
        walk.replay_witness(checks.checks["hurries"].witness),
        tree.map(samples=10, check="stops"),
        tree.summary(samples=10, check="stops"),
        tree.proved_map(samples=10, axes="x", budget=WORK),
        tree.prove_region(budget=WORK),
        checks,
        checks.checks["arrives"],
        walk.replay(checks.checks["arrives"].certificate),
        tree.chatter(grid=10),
        tree.lemmas(grid=10),
        walk.compare(grid=10),
        tree.sweep({"step": [1, 2]}, check="stops", grid=10),
        walk.report(grid=10, budget=WORK),
        bt.lint(root / "examples/models/nav/patrol.xml"),
    ]


def test_every_kind_of_result_pickles(results):
    kinds = {kind for kind in vars(bt).values() if isinstance(kind, type) and issubclass(kind, bt.Result)}
    assert {type(result) for result in results} == kinds - {bt.Result}
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, repr(copy), copy.files()) == (result, repr(result), result.files())
        assert copy.to_frame().equals(result.to_frame())


def test_results_that_differ_only_in_their_arrays_are_unequal(walk):
    assert walk.tree("give_up").map(grid=2, at={"x": (1, 2)}) != walk.tree("give_up").map(grid=2, at={"x": (3, 4)})


def test_every_attribute_names_a_field_of_the_record(results):
    for result in results:
        fields = {name for name in dir(result) if isinstance(getattr(type(result), name, None), Field)}
        needs_a_check = {"worst"} if isinstance(result, bt.ProvedMap) else set()
        needs_chance = {"runs", "solution"}
        assert fields - result.record.keys() - needs_chance == needs_a_check, type(result)


def test_results_draw_themselves_in_jupyter(walk, results):
    for result in [*results, walk.tree()]:
        shown, _ = DisplayFormatter().format(result)
        is_text = isinstance(result, bt.Summary | bt.ProvedRegion | bt.CertificateReport | bt.LintReport)
        assert bool(shown.keys() & {"image/png", "text/html"}) != is_text, type(result)
        assert shown["text/plain"]


def test_a_picture_is_shown_at_the_size_of_its_svg(walk):
    result = walk.tree().map(grid=4)
    _, metadata = DisplayFormatter().format(result)
    assert metadata["image/png"]["width"] == int(ElementTree.fromstring(result.svg()).get("width"))


def test_a_models_text_stays_text_in_jupyter(walk):
    model = bt.Model.from_toml('description = "<script>alert(1)</script>"\n' + walk.to_toml())
    for result in model.show(), model.report(prove=False, grid=4):
        assert "<script>" not in DisplayFormatter().format(result)[0]["text/html"]


def test_each_verdict_is_announced(walk):
    announced = []
    report = walk.check_all(prove=False, announce=announced.append)
    assert [check.name for check in announced] == ["hurries", "arrives", "stops"]
    assert all(check.record == report.checks[check.name].record and not check.cut_short for check in announced)
    with pytest.raises(ZeroDivisionError):
        walk.check_all(prove=False, announce=lambda _: 1 / 0)


def test_the_budget_cuts_a_hunt_short(walk):
    assert walk.check("arrives", prove=False, samples=10**10, budget=bt.Budget(seconds=0.01)).cut_short
