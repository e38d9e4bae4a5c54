"""Ticks random trees in btspace and in py_trees, and compares every node's status in every tick.

Usage: python py_trees_test.py path/to/btspace
"""

import argparse
import csv
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from py_trees import composites, decorators
from py_trees.behaviour import Behaviour
from py_trees.common import Status

SEED = 1
TREES = 1200
TREES_IN_A_RUN = 60
TICKS = 40

# `bit` is 2 to the power of the tick, so that a whole number can hold a leaf's script.
MODEL = f"""
dt = 1
horizon = {TICKS - 1}
[state]
bit = {{ range = [0, 1], start = 1 }}
[plant]
next.bit = "2 * bit"
[leaf.Scripted]
args = ["delay", "successes", "failures"]
success = "elapsed >= delay and mod(floor(successes / bit), 2) == 1"
failure = "elapsed >= delay and mod(floor(failures / bit), 2) == 1"
[tree]
"""

CHAINS: dict[str, Callable[[list[Behaviour]], Behaviour]] = {
    "Sequence": lambda children: composites.Sequence("", False, children),
    "Fallback": lambda children: composites.Selector("", False, children),
    "MemorySequence": lambda children: composites.Sequence("", True, children),
    "MemoryFallback": lambda children: composites.Selector("", True, children),
}
DECORATORS: dict[str, Callable[[str, Behaviour], Behaviour]] = {
    "Invert": decorators.Inverter,
    "Loop": decorators.SuccessIsRunning,
    "ForceSuccess": decorators.FailureIsSuccess,
    "ForceFailure": decorators.SuccessIsFailure,
}
COUNTERS: dict[str, Callable[[str, Behaviour, int], Behaviour]] = {
    "Repeat": decorators.Repeat,
    "Retry": decorators.Retry,
}

# For each tick, each node's status, parents first. It is empty if the node was not ticked.
History = list[list[str]]


class Scripted(Behaviour):
    """Runs for `delay` ticks after it starts, and then returns what its script has for the tick."""

    def __init__(self, delay: int, script: list[Status]) -> None:
        super().__init__("")
        self.delay = delay
        self.script = script
        self.now = 0
        self.started = 0

    def initialise(self) -> None:
        self.started = self.now

    def update(self) -> Status:
        if self.now - self.started < self.delay:
            return Status.RUNNING
        return self.script[self.now]


@dataclass(frozen=True)
class Tree:
    """One tree, in both libraries."""

    notation: str
    root: Behaviour


def random_leaf(rng: random.Random) -> Tree:
    statuses = [Status.SUCCESS, Status.FAILURE, Status.RUNNING]
    script = rng.choices(statuses, [rng.random() ** 2 for _ in statuses], k=TICKS)
    successes, failures = (sum(1 << tick for tick in range(TICKS) if script[tick] == status) for status in statuses[:2])
    delay = rng.choice([0, 0, 0, 1, 2, 3])
    return Tree(f"Scripted({delay}, {successes}, {failures})", Scripted(delay, script))


def random_tree(rng: random.Random, depth: int) -> Tree:
    if depth == 0:
        return random_leaf(rng)
    kind = rng.choice([*CHAINS, *CHAINS, *DECORATORS, *COUNTERS, *COUNTERS])
    count = rng.randint(1, 4) if kind in CHAINS else 1
    children = [random_tree(rng, rng.randrange(depth // 2, depth)) for _ in range(count)]
    inner = ", ".join(child.notation for child in children)
    roots = [child.root for child in children]
    if kind in CHAINS:
        return Tree(f"{kind}({inner})", CHAINS[kind](roots))
    if kind in DECORATORS:
        return Tree(f"{kind}({inner})", DECORATORS[kind]("", roots[0]))
    times = rng.randint(1, 4)
    return Tree(f"{kind}({times}, {inner})", COUNTERS[kind]("", roots[0], times))


def parents_first(node: Behaviour) -> Iterator[Behaviour]:
    yield node
    for child in node.children:
        yield from parents_first(child)


def tick_in_py_trees(tree: Tree) -> History:
    nodes = list(parents_first(tree.root))
    history = []
    for tick in range(TICKS):
        for node in nodes:
            if isinstance(node, Scripted):
                node.now = tick
        # A status is read as it is returned, since a parent may stop the node afterwards.
        returned = {node.id: node.status.name.lower() for node in tree.root.tick()}
        history.append([returned.get(node.id, "") for node in nodes])
    return history


def tick_in_btspace(btspace: Path, trees: list[Tree]) -> list[History]:
    """Ticks all the trees in one run, under nodes that never finish and never interrupt them."""
    branches = ", ".join(f"Loop(ForceSuccess({tree.notation}))" for tree in trees)
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.toml")
        model.write_text(f'{MODEL}main = "Parallel(1, {branches})"\n', encoding="utf-8")
        command = [str(btspace), "simulate", str(model), "--out", folder]
        ran = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if ran.returncode != 0:
            sys.exit(f"btspace failed:\n{ran.stderr}")
        with Path(folder, "trace.csv").open(encoding="utf-8", newline="") as file:
            header, *rows = csv.reader(file)
    histories = []
    end = header.index("status:Parallel(1)") + 1
    for tree in trees:
        first = end + 2  # past the tree's Loop and ForceSuccess
        end = first + len(list(parents_first(tree.root)))
        histories.append([row[first:end] for row in rows])
    return histories


def agrees(tree: Tree, ours: History) -> bool:
    for tick, (got, expected) in enumerate(zip(ours, tick_in_py_trees(tree), strict=True)):
        if got != expected:
            print(f"{tree.notation}\n  tick {tick}\n  btspace  {got}\n  py_trees {expected}")
            return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("btspace", type=Path, help="the btspace program")
    btspace = parser.parse_args().btspace.resolve()
    rng = random.Random(SEED)
    passed = 0
    for _ in range(TREES // TREES_IN_A_RUN):
        trees = [random_tree(rng, rng.randint(2, 5)) for _ in range(TREES_IN_A_RUN)]
        passed += sum(map(agrees, trees, tick_in_btspace(btspace, trees)))
    print(f"{passed} passed, {TREES - passed} failed")
    return 0 if passed == TREES else 1


if __name__ == "__main__":
    sys.exit(main())
