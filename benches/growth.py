"""How the cost of each command grows: at a usual size, and at ten times that.

python benches/growth.py [--times N] [--keep FOLDER] [WORD ...]

It prints the rows of a Markdown table; with words, only those that hold them all. `--times` multiplies both sizes.
"""

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import sized
from measure import Cost, apart, binary, once


@dataclass(frozen=True)
class Row:
    """A command, with `{n}` for the size. It runs in the folder that `write` has filled, after the command `first`."""

    command: str
    grows: str
    usual: int
    write: Callable[[Path, int], None]
    first: str | None = None

    @property
    def label(self) -> str:
        name, *words = self.command.split()
        flags = [word for word in words if word in ("--out", "--sample", "--witness")]
        return f"`{' '.join([name, *flags])}`"


def rows() -> list[Row]:
    sampled = [
        "map m.toml --samples 4096",
        "chatter m.toml",
        "lemmas m.toml",
        "compare m.toml main other --samples 4096",
    ]
    sampled += ["sweep m.toml --vary step=0.4:0.6:5 --samples 4096", "check m.toml --sample --samples 4096"]
    sampled += ["report m.toml --sample --out out"]
    every = ["show m.toml", "simulate m.toml --at x=9", *sampled]
    found = [Row(command, "leaves", 100, sized.leaves) for command in every]
    found += [Row(command, "nodes of a tree file", 100, sized.nodes) for command in every]
    found += [Row(command.replace("x=9", "x=1"), "variables", 25, sized.variables) for command in every]
    found += [Row(command, "ticks", 1000, sized.ticks) for command in every[1:]]
    for command in sampled:
        found.append(Row(command.replace(" --samples 4096", "") + " --samples {n}", "starts", 10_000, sized.plain))
    proves = "check m.toml --out out"
    return [
        *found,
        Row("sweep m.toml --vary step=0.4:0.6:{n} --samples 4096", "rows", 20, sized.plain),
        Row("simulate m.toml --at x=9 --out out", "ticks", 1000, sized.ticks),
        Row("simulate m.toml --witness out/late.witness.json", "ticks", 1000, sized.late, proves),
        Row("init t.xml", "nodes of a tree file", 100, sized.nodes),
        Row("init t.xml", "blackboard entries", 25, sized.entries),
        Row("lint t.xml", "nodes of a tree file", 100, sized.free_leaves),
        Row("lint t.xml", "blackboard entries", 25, sized.entries),
        Row("lint .", "files", 20, sized.files),
        Row("check m.toml", "free leaves in a row", 100, sized.free_leaves),
        Row("replay m.toml out/in_order.cert", "free leaves in a row", 100, sized.free_leaves, proves),
        Row("check m.toml", "leaves with a chance", 50, sized.chances),
        Row("map m.toml --runs {n}", "runs with a chance", 100_000, lambda folder, _: sized.chances(folder, 5)),
        Row("check m.toml", "checks", 10, sized.checks),
        Row("replay m.toml out/stays.cert", "ticks of a tube", 500, sized.tube, proves),
        Row("map m.toml --samples 4096", "weights of a network", 10_000, sized.network),
        Row("check m.toml", "weights of a network", 10_000, sized.network),
        Row("map m.toml --samples 4096", "points of a table", 100_000, sized.table),
    ]


def cost(row: Row, size: int, folder: Path) -> Cost:
    folder.mkdir(parents=True, exist_ok=True)
    apart(row.write, folder, size)
    commands = [[binary(), *each.format(n=size).split(), "--threads", 1] for each in (row.first, row.command) if each]
    costs = [once(command, folder) for command in commands][-1:]
    # Noise only ever adds time, and matters most where that is short.
    while len(costs) < 3 and costs[0].cpu < 0.3:
        costs.append(once(commands[-1], folder))
    return min(costs, key=lambda each: each.cpu)


def measure(row: Row, times: float, folder: Path) -> str:
    sizes = [round(row.usual * times), round(row.usual * times * 10)]
    small, large = (cost(row, size, folder / f"{row.write.__name__}_{size}") for size in sizes)
    cells = [row.label, f"{sizes[0]:,} {row.grows}", f"{small.cpu:.3f} s", f"{large.cpu / small.cpu:.1f}"]
    return f"| {' | '.join(cells)} | {large.mib / small.mib:.1f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--times", type=float, default=1)
    parser.add_argument("--keep", type=Path)
    arguments = parser.parse_args()
    print("| Command | Usual size | CPU | CPU at ten times | Memory at ten times |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for row in rows():
            if all(word in f"{row.label} {row.grows}" for word in arguments.words):
                print(measure(row, arguments.times, arguments.keep or Path(scratch)), flush=True)
