import pickle
import subprocess
import sys

import numpy as np
import pytest
from matplotlib.figure import Figure

import btspace

WALK = """
dt = 0.5
state = { x = { range = [0, 4], unit = "m" }, y = [0, 2] }
leaf.Walk = { success = "x <= 0", failure = "y > 1", next.x = "x - 1" }
tree.main = "Walk"
check.near = { avoids = "x > 3", during = "run" }
"""


@pytest.fixture
def ax():
    return Figure().add_subplot()


def walk(**options):
    return btspace.Model.from_toml(WALK).tree().map(**options)


def test_a_map_is_drawn_on_the_given_axes(ax):
    image = walk(grid=[4, 2]).plot("time", ax=ax, cmap="magma")
    np.testing.assert_array_equal(image.get_array().filled(np.nan), [[0.5, 1, 1.5, 2], [np.nan] * 4])
    assert (image.axes, image.origin, list(image.get_extent())) == (ax, "lower", [0, 4, 0, 2])
    assert (ax.get_xlabel(), ax.get_ylabel(), image.cmap.name) == ("x (m)", "y", "magma")
    assert image.colorbar.ax.get_ylabel() == "time to success (s)"


def test_kinds_join_the_users_legend(ax):
    pickle.loads(pickle.dumps(walk(grid=4))).plot(ax=ax, legend=False)
    assert ax.get_legend() is None
    ax.plot([0, 4], [0, 2], label="mine")
    assert [text.get_text() for text in ax.legend().get_texts()] == ["succeeds", "fails", "mine"]


def test_one_variable_gives_a_curve_over_bands(ax):
    line = walk(grid=4, at={"y": 0})
    assert line.plot("time", ax=ax).get_xydata().tolist() == [[0.5, 0.5], [1.5, 1], [2.5, 1.5], [3.5, 2]]
    limits = ax.get_ylim()
    line.plot("acting", ax=ax)
    assert ax.get_ylim() == limits


@pytest.mark.parametrize(("limits", "ends"), [({}, [-0.5, 2.5]), ({"vmin": -2, "vmax": 4}, [-2, 4])])
def test_a_margin_has_ticks_on_both_sides_of_zero(ax, limits, ends):
    # The margin is 3 - x at the start, and x is at most 3.5 and at least 0.5.
    image = walk(grid=4, check="near").plot("margin", ax=ax, **limits)
    assert (image.cmap.name, list(image.colorbar.get_ticks()[::2])) == ("RdBu", [ends[0], 0, ends[1]])


def test_every_layer_draws():
    model = btspace.Model.from_toml(WALK)
    maps = [walk(grid=4, check="near", runs=2), model.tree().proved_map(grid=4, budget=btspace.Budget(work=2000))]
    assert {"margin", "obstacle", "claim_probability", "proved"} <= {name for each in maps for name in each.layers}
    for each in maps:
        for name in each.layers:
            figure = Figure()
            assert each.plot(name, ax=figure.add_subplot()).get_array().count() > 0, name
            figure.draw_without_rendering()
    with pytest.raises(btspace.Error, match="no layer 'margin'; it has outcome, time"):
        maps[1].plot("margin")


def test_matplotlib_is_optional():
    program = f"import btspace, sys; btspace.Model.from_toml({WALK!r}).tree().map(grid=2).png(); print(*sys.modules)"
    assert "matplotlib" not in subprocess.check_output([sys.executable, "-c", program], text=True).split()


def test_runs_take_a_pair_of_axes_for_each_path():
    model, axes = btspace.Model.from_toml(WALK), [("x", "y"), ("y", "x")]
    check = model.check("near", prove=False, axes=axes)
    traces = [model.tree().simulate({"x": 3, "y": 0}, axes=axes), model.replay_witness(check.witness, axes=axes)]
    assert all(">(y, x)</text>" in each.svg() for each in [check, check.trace, *traces])
    with pytest.raises(btspace.Error, match="do not make pairs"):
        model.check("near", axes=["x", "y", "x"])
