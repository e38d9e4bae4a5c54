"""How the sampler's cost follows the leaves, the threads, the points, the monitors and the pictures.

python benches/scaling.py [PART ...]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from measure import MODELS, btspace, ticks_of

PENDULUM = MODELS / "pendulum.toml"


def written(folder: Path, text: str) -> Path:
    path = folder / "model.toml"
    path.write_text(text)
    return path


def stages(leaves: int, motion: Callable[[int], str]) -> str:
    """A Sequence whose leaves share [0, 1) evenly, beside a clock that ends every run after 500 ticks."""
    tables = [f'[leaf.S{i}]\nsuccess = "x >= {(i + 1) / leaves}"\nnext.x = "{motion(i)}"' for i in range(leaves)]
    names = ", ".join(f"S{i}" for i in range(leaves))
    head = 'dt = 1\n[state]\nx = [0, 0.4]\nt = { range = [0, 1], start = 0 }\n[plant]\nnext.t = "t + 1"'
    return "\n".join(
        [head, *tables, f'[leaf.Done]\ncondition = "t >= 500"\n[tree]\nmain = "Fallback(Done, Sequence({names}))"']
    )


def leaves(folder: Path) -> None:
    motions: dict[str, Callable[[int], str]] = {
        "neighbours stay together": lambda i: f"x + {0.001 + i * 1e-8:.8f}",
        "neighbours scatter (a chaotic map)": lambda i: f"{3.99 - i * 1e-6:.6f} * x * (1 - x)",
    }
    for name, motion in motions.items():
        costs = {
            count: btspace("map", written(folder, stages(count, motion)), "--grid", 2**19) for count in (4, 16, 64, 640)
        }
        print(
            name + ":",
            ", ".join(f"{count} leaves {cost.cpu / ticks_of(cost.json, 1) * 1e9:.2f}" for count, cost in costs.items()),
            "ns a tick",
        )


def threads(folder: Path) -> None:
    uneven = """dt = 1
        horizon = 1e6
        state = { x = [0, 1], y = [0, 1] }
        leaf.Creep = { success = "x >= 1", next.x = "x + if(y < 0.01, 2e-6, 0.01)" }
        tree.main = "Creep"
    """
    for name, path, grid in [
        ("pendulum", PENDULUM, 1536),
        ("1 % of the runs 5000 times as long", written(folder, uneven), 512),
    ]:
        one, two = (btspace("map", path, "--grid", grid, threads=count).wall for count in (1, 2))
        print(f"two threads, {name}: {one / two:.2f} times as fast as one")


def cycles(folder: Path) -> None:
    settles = """
        dt = 1
        state = { x = [0, 1], y = [0, 1] }
        leaf.Flip.next = { x = "-x", y = "0.5 * y + 1" }
        tree.main = "Flip"
    """
    short, long = (
        btspace("map", written(folder, settles), "--grid", 1024, "--horizon", horizon).cpu for horizon in (1e4, 1e9)
    )
    print(f"runs that end in a cycle: {short:.2f} s to a horizon of 1e4 ticks, {long:.2f} s to one of 1e9")


def points(folder: Path) -> None:
    few, many = (btspace("map", PENDULUM, "--samples", count).cpu for count in (300_000, 3_000_000))
    print(f"ten times the points: {many / few:.1f} times the time")
    names = "abcdef"
    state = "\n".join(f'state.{name} = [-1, 1]\nleaf.Shrink.next.{name} = "0.5 * {name}"' for name in names)
    six = f'dt = 1\n{state}\nleaf.Shrink.success = "hypot({", ".join(names)}) < 0.2"\ntree.main = "Shrink"'
    cost = btspace("map", written(folder, six), "--samples", 10**8, threads=2, repeats=1)
    print(f"1e8 samples of 6 variables: {cost.cpu:.1f} s of CPU, {cost.mib:.0f} MiB")


def monitors(folder: Path) -> None:
    """The slope between two numbers of starts leaves out what a check spends on its local search."""
    for name, obstacle in [("pendulum", "abs(w) > 50"), ("climb", "z > 2"), ("corridor", "abs(y) > 5")]:
        checks = f'\n[check.margin]\navoids = "{obstacle}"\nduring = "run"\n[check.dwell]\ndwells = 0.02\n'
        path = written(folder, (MODELS / f"{name}.toml").read_text() + checks)

        def slope(*command: str, path: Path = path) -> float:
            few, many = (btspace(command[0], path, *command[1:], "--grid", grid).cpu for grid in (128, 768))
            return many - few

        ratios = [
            f"{check} {slope('check', '--sample', '--only', check) / slope('map'):.2f}" for check in ("margin", "dwell")
        ]
        print(f"a tick of check against one of map, {name}:", ", ".join(ratios))


def pictures(folder: Path) -> None:
    plain, drawn = (btspace("map", PENDULUM, "--grid", 1024, *out) for out in ([], ["--out", folder]))
    size = (folder / "map.svg").stat().st_size
    print(
        f"drawing and writing 1024²: {drawn.cpu - plain.cpu:.2f} s, SVG {size / 1e6:.2f} MB, {drawn.mib:.0f} MiB in all"
    )


if __name__ == "__main__":
    for part in (leaves, threads, cycles, points, monitors, pictures):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
