"""Probabilities, from the keywords to the tables."""

import pickle

import numpy as np
import pytest

import btspace as bt


def throw():
    """It succeeds with the chance x."""
    return bt.Model(
        dt=1,
        state={"x": (0, 1), "y": (0, 1)},
        disturbances={"u": (0, 1)},
        trees={"main": bt.Condition("Throw", "u < x")},
    )


def test_a_finite_model_is_solved():
    model = bt.Model(
        dt=1,
        disturbances={"clear": bt.Variable(values=[True, False], weights=[3, 1])},
        trees={"main": bt.MemorySequence(bt.Condition("Clear", "clear"), bt.Retry(2, bt.Action("Pick", chance=0.8)))},
        checks={"often": bt.Check(succeeds=True, probability=0.72)},
    )
    result = model.check("often")
    assert (result.verdict, result.probability["estimate"], result.solution["failure"]) == ("proved", 0.72, 0.28)
    assert model.replay(result.certificate).valid
    assert result.to_frame()["probability:exact"].all()


def test_a_normal_disturbance_is_sampled():
    model = bt.Model(
        dt=1,
        disturbances={"d": bt.Variable(normal=(0, 2))},
        trees={"main": bt.Condition("Low", "d < 2")},
        checks={"often": bt.Check(succeeds=True, probability=0.8, confidence=0.999)},
    )
    result = model.check("often")
    assert result.verdict == "unrefuted"
    assert result.probability["lo"] < 0.841345 < result.probability["hi"]


@pytest.mark.parametrize("starts", [{"grid": (4, 2)}, {"samples": 8}])
def test_a_map_has_a_probability_for_each_start(starts):
    chances = throw().tree().map(runs=2000, **starts)
    assert chances.outcome.shape == (*chances.probability.shape, 2000)
    frame = chances.to_frame()
    shares = (frame["outcome"] == "success").groupby(frame["x"]).mean()
    assert np.allclose(shares.index, shares, atol=0.05)


def test_saving_removes_a_certificate_that_is_contradicted(tmp_path):
    model = bt.Model(
        dt=1,
        params={"p": 0.9},
        trees={"main": bt.Action("Pick", chance="p")},
        checks={"often": bt.Check(succeeds=True, probability=0.9)},
    )
    model.check("often").save(tmp_path)
    assert (tmp_path / "often.cert").exists()
    pickle.loads(pickle.dumps(model.with_params(p=0.5).check("often"))).save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["often.png", "often.svg"]


def test_hints_name_keywords():
    with pytest.raises(bt.Error, match=r'at=\{"x": …, "y": …\}'):
        throw().tree().simulate({})
