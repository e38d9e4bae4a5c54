"""Arrays, tables and batches, against NumPy."""

import pickle

import numpy as np
import pandas as pd
import pytest

import btspace as bt

RNG = np.random.default_rng(0)
POINTS = RNG.uniform(-3, 3, (300, 2))


def moved(expression, **parts):
    state = {"p": bt.Variable((-3, 3), size=2)}
    return bt.Model(dt=1, state=state, trees={"main": bt.Action("Move", next={"p": expression})}, **parts)


@pytest.mark.parametrize("width", [3, 500])
def test_layers_written_with_matrices(width):
    first, bias, second = (
        RNG.normal(size=(width, 2)).astype(np.float32),
        RNG.normal(size=width),
        RNG.normal(size=(width, 2)),
    )
    model = moved("transpose(V) @ sigmoid(W @ p + b)", params={"W": first, "b": bias, "V": second, "k": 2})
    expected = 1 / (1 + np.exp(-(POINTS @ first.T.astype(float) + bias))) @ second
    np.testing.assert_allclose(model.tree().f(POINTS), expected, atol=1e-12)
    assert np.array_equal(model.params["W"], first) and model.params["k"] == 2

    doubled = model.with_params({"V[0][0]": 7}).with_params(V=2 * second)
    for copy in [doubled, pickle.loads(pickle.dumps(doubled)), bt.Model.from_toml(doubled.to_toml()), doubled.extend()]:
        assert np.array_equal(copy.tree().f(POINTS), 2 * model.tree().f(POINTS))


def test_tables_from_arrays_and_files(tmp_path):
    x, y = np.sort(RNG.uniform(-2, 2, 30)), np.linspace(-2, 2, 20)
    values = RNG.normal(size=(30, 20))
    expected = [np.interp(a, x, [np.interp(b, y, row) for row in values]) for a, b in POINTS]
    np.savez_compressed(tmp_path / "t.npz", x=x, y=y, values=np.asfortranarray(values).astype(">f8"))
    np.savetxt(tmp_path / "values.txt", values)
    pd.DataFrame(values, index=x, columns=y).to_csv(tmp_path / "grid.csv")
    pd.DataFrame(values, index=x, columns=y).stack().rename_axis(["x", "y"]).rename("z").to_csv(tmp_path / "list.csv")
    tables = [bt.Table([x, y], values), bt.Table([x, y], file=tmp_path / "values.txt")]
    for table in tables + [bt.Table(file=tmp_path / name) for name in ["t.npz", "grid.csv", "list.csv"]]:
        np.testing.assert_allclose(moved("t(p)", tables={"t": table}).tree().f(POINTS)[:, 0], expected, atol=1e-12)


def test_a_parameter_from_a_file(tmp_path):
    np.save(tmp_path / "A.npy", np.array([[0.5, 0], [1, 2]], np.float16))
    assert moved("A @ p", params={"A": tmp_path / "A.npy"}).tree().f({"p": [2, 3]}).tolist() == [1, 8]


def test_a_mismatch_gives_both_shapes():
    with pytest.raises(bt.Error, match="a 3 × 3 matrix by a vector of 2"):
        moved("A @ p", params={"A": np.eye(3)})


def test_a_batch_is_its_states_one_by_one(example):
    tree = example("humanoid").tree()
    states = RNG.uniform(0, 0.55, (2, 150, 2))
    assert np.array_equal(tree.f(states), [[tree.f(x) for x in row] for row in states])
    assert tree.r(states).tolist() == [[tree.r(x) for x in row] for row in states]
    frame = pd.DataFrame(states[0], columns=tree.model.variables)
    assert np.array_equal(tree.f(frame.iloc[:, ::-1]), tree.f(states[0]))
    assert tree.f(np.zeros((0, 2))).shape == (0, 2)


def test_a_batch_names_the_row_that_diverges():
    tree, states = moved("sqrt(p)").tree(), np.ones((300, 2))
    states[280, 1] = -1
    assert set(tree.r(states)) == {"running"}
    with pytest.raises(bt.Error, match="in row 280, the tick diverges"):
        tree.f(states)


def test_a_list_is_a_point_of_a_vector_and_a_tuple_a_range():
    trace = moved("p / 2").tree().simulate({"p": np.array([4, 2])}, horizon=1)
    assert trace.states["p"].tolist() == [[4, 2], [2, 1]]
    assert moved("p").tree().map(at={"p": ([0, 2], [1, 4])}, grid=1).axes["p[1]"].tolist() == [3]

    checks = {
        name: bt.Check(at={"p": at}, avoids="p[0] > 1.5", during=0)
        for name, at in [("point", [1, 2]), ("box", [(1, 2), 0])]
    }
    report = moved("p", checks=checks).check_all(samples=10)
    assert [result.verdict for result in report.checks.values()] == ["proved", "refuted"]


def test_a_tree_takes_arguments():
    go = bt.Action("Go", args=["p", "goal"], next={"p": "goal"})
    trees = {
        "robot(p, goal)": go("p", "2 * goal"),
        "main": bt.Parallel(2, "robot(a, [1, 2])", go("b", np.array([5, 6]))),
    }
    model = bt.Model(dt=1, state={"a": [(0, 9), (0, 9)], "b": np.array([[0, 9], [0, 9]])}, trees=trees)
    assert model.tree().f(np.zeros(4)).tolist() == [2, 4, 5, 6]


@pytest.fixture
def pushed():
    leaf = bt.Action("Drift", success="x >= 10", next={"x": "x + w[0] - w[1]"})
    return bt.Model(
        dt=1, horizon=20, state={"x": (0, 10)}, disturbances={"w": bt.Variable((0, 2), size=2)}, trees={"main": leaf}
    )


def test_runs_from_given_starts_under_given_disturbances(pushed):
    starts, gusts = RNG.uniform(-5, 10, (1500, 1)), RNG.uniform([1, 0], [2, 1], (1500, 21, 2))
    steps = np.cumsum(np.concatenate([starts, gusts[:, :20, 0] - gusts[:, :20, 1]], axis=1), axis=1)
    result = pushed.tree().map(starts=starts, disturbances=gusts)
    assert np.array_equal(result.ticks, np.where((steps >= 10).any(axis=1), (steps >= 10).argmax(axis=1), 20))
    assert np.array_equal(result.axes["x"], starts[:, 0]) and result.success_interval is None and result.png()

    trace = pushed.tree().simulate(starts[7], disturbances={"w": gusts[7]})
    np.testing.assert_allclose(trace.states["x"], steps[7, : result.ticks[7] + 1])


def test_the_last_disturbances_go_on(pushed):
    assert pushed.tree().map(grid=2, disturbances=[[0, 0], [2, 0]]).ticks.tolist() == [5, 3]


def test_given_runs_must_fit(pushed):
    for options, message in [
        ({"starts": np.zeros((3, 2))}, "has 1 variables, not 2"),
        ({"starts": [[np.nan]]}, "in row 0"),
        ({"starts": [[1]], "grid": 4}, "not both"),
        ({"disturbances": np.zeros((5, 3))}, "2 disturbances"),
        ({"starts": [[1]], "disturbances": np.zeros((4, 5, 2))}, "for 4 runs"),
    ]:
        with pytest.raises(bt.Error, match=message):
            pushed.tree().map(**options)
