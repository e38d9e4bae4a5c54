from pathlib import Path

import pytest

import btspace as bt


@pytest.fixture(scope="session")
def root():
    return Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def example(root):
    return lambda name: bt.Model.load(root / "examples" / "models" / f"{name}.toml")


@pytest.fixture(scope="session")
def walk():
    """From the cell centres 0.5 … 9.5, it succeeds after 1 … 10 ticks, and ends at x = -0.5."""
    return bt.Model(
        dt=0.5,
        horizon=20,
        params={"step": 1},
        state={"x": (0, 10)},
        trees={
            "main": bt.Fallback(bt.Condition("Home", "x <= 0"), bt.Action("Walk", next={"x": "x - step"})),
            "give_up": "Home",
        },
        checks={
            "arrives": bt.Check(succeeds=True, within=6),
            "hurries": bt.Check(succeeds=True, within=2),
            "stops": bt.Check(avoids="x <= -2", during="run"),
        },
    )
