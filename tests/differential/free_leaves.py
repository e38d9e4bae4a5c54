"""Random claims about the order of events, in random trees of free leaves.

Each claim must be decided. The library replays each witness, and must break the claim in its last tick and no sooner.
It also makes random runs, none of which may break a proved claim, or a refuted one sooner than the witness does.
"""

from __future__ import annotations

import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import behaviortreepy as bt  # type: ignore[import-untyped]

RANDOM_RUNS = 10
TICKS = 8
MOST_EVENTS = 2000
"""A tick with more is taken never to return, which breaks every claim as an exception does."""
STATUSES = {"success": bt.NodeStatus.SUCCESS, "failure": bt.NodeStatus.FAILURE, "running": bt.NodeStatus.RUNNING}
EVENTS = ("ticked", "started", "succeeded", "failed", "halted")
CHAINS = (
    "Sequence", "Fallback", "AsyncSequence", "AsyncFallback", "SequenceWithMemory",
    "ReactiveSequence", "ReactiveFallback", "Parallel", "ParallelAll",
)  # fmt: skip
DECORATORS = (
    "Inverter", "ForceSuccess", "ForceFailure", "KeepRunningUntilFailure", "RunOnce",
    'Repeat num_cycles="2"', 'RetryUntilSuccessful num_attempts="3"',
)  # fmt: skip

Log = list[list[str]]
"""The events of each tick so far, as a claim writes them."""
Chooser = Callable[[int, str, int], str]
"""The status of a leaf, given the tick, its name and how often this tick has asked it before."""


class Case:
    """Conditions are named `C…` and actions `A…`."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.leaves: list[str] = []
        self.driver = self.random.choice(["tickOnce", "tickExactlyOnce"])
        root = self.inner(self.random.randint(1, 2))
        kinds = "".join(f'<Condition ID="{leaf}"/>' for leaf in self.leaves if leaf.startswith("C"))
        body = f'<BehaviorTree ID="Main">{root}</BehaviorTree><TreeNodesModel>{kinds}</TreeNodesModel>'
        self.xml = f'<root BTCPP_format="4">{body}</root>'
        self.claims = [self.claim() for _ in range(6)]

    def leaf(self, kind: str) -> str:
        self.leaves.append(f"{kind}{len(self.leaves)}")
        return f"<{self.leaves[-1]}/>\n"

    def node(self, depth: int) -> str:
        if depth == 0 or self.random.random() < 0.3:
            return self.leaf(self.random.choice("CAA"))
        return self.inner(depth - 1)

    def inner(self, depth: int) -> str:
        tag = self.random.choice([*CHAINS, *CHAINS, *DECORATORS, "IfThenElse", "WhileDoElse"])
        if tag in CHAINS:
            children = [self.node(depth) for _ in range(self.random.randint(2, 3))]
        elif tag in DECORATORS:
            children = [self.node(depth)]
        else:
            # These do not reset their first child, where the library's actions would repeat their result unseen.
            children = [self.leaf("C"), self.node(depth), self.node(depth)]
        return f"<{tag}>\n{''.join(children)}</{tag.split()[0]}>\n"

    def claim(self) -> tuple[str, Callable[[Log], bool]]:
        """An obstacle, as text and as a test of the last tick."""
        pick = self.random.choice
        a, b = (f"{pick(EVENTS)}({pick(self.leaves)})" for _ in range(2))
        runs = f"running({pick(self.leaves)})"

        def before(now: list[str]) -> bool:
            return a in now and b in now and now.index(a) < now.index(b)

        claims: list[tuple[str, Callable[[Log], bool]]] = [
            (f"{a} and {runs}", lambda log: a in log[-1] and runs in log[-1]),
            (f"{a} and not once({b})", lambda log: a in log[-1] and not any(b in tick for tick in log)),
            (f"{a} and previously({runs})", lambda log: a in log[-1] and len(log) > 1 and runs in log[-2]),
            (f"{a} and count({b}) >= 3", lambda log: a in log[-1] and sum(b in tick for tick in log) >= 3),
            (f"{a} and held({runs}, 2)", lambda log: a in log[-1] and [runs in t for t in log[-3:]] == [True] * 3),
        ]
        return pick(claims if a == b else [*claims, (f"before({a}, {b})", lambda log: before(log[-1]))])

    def model(self) -> str:
        tree = f'tree.main = {{ xml = "tree.xml", free = true, loop = true, driver = "{self.driver}" }}'
        return "\n".join(["dt = 1", tree, *(f'check.c{n}.avoids = "{c[0]}"' for n, c in enumerate(self.claims))])


def run_library(case: Case, ticks: int, choose: Chooser) -> Log:
    log: Log = []
    running: set[str] = set()
    factory = bt.BehaviorTreeFactory()

    def register(leaf: str) -> None:
        def step(_node: Any) -> Any:
            status = choose(len(log) - 1, leaf, log[-1].count(f"ticked({leaf})"))
            if len(log[-1]) > MOST_EVENTS:
                status = "failure"  # This ends the library's loop.
            log[-1] += [f"ticked({leaf})"] + [f"started({leaf})"] * (leaf not in running)
            log[-1] += {"success": [f"succeeded({leaf})"], "failure": [f"failed({leaf})"], "running": []}[status]
            (running.add if status == "running" else running.discard)(leaf)
            return STATUSES[status]

        def halt(_node: Any) -> None:
            log[-1].append(f"halted({leaf})")
            running.remove(leaf)

        if leaf.startswith("C"):
            factory.register_simple_condition(leaf, step)
        else:
            factory.register_simple_stateful_action(leaf, step, step, halt)

    for leaf in case.leaves:
        register(leaf)
    tree = factory.create_tree_from_text(case.xml, bt.Blackboard.create())
    for _ in range(ticks):
        log.append([])
        try:
            tree.tick_once() if case.driver == "tickOnce" else tree.tick_exactly_once()
        except RuntimeError:
            log[-1] = ["throws"]
            break
        log[-1] += [f"running({leaf})" for leaf in running]
    # The library halts what is Running when it drops the tree.
    return [list(tick) for tick in log]


def as_witnessed(choices: list[dict[str, Any]]) -> Chooser:
    def choose(tick: int, leaf: str, earlier: int) -> str:
        lists = [each["does"] for each in choices if each["node"] == leaf and each["tick"] <= tick]
        does: list[str] = (lists and lists[-1]) or ["success"]
        return does[min(earlier, len(does) - 1)]

    return choose


def first_violation(log: Log, holds: Callable[[Log], bool]) -> int | None:
    def diverges(events: list[str]) -> bool:
        return events == ["throws"] or len(events) > MOST_EVENTS

    return next((tick for tick in range(len(log)) if diverges(log[tick]) or holds(log[: tick + 1])), None)


def disagreements(case: Case, checks: list[dict[str, Any]]) -> list[str]:
    def at_random(_tick: int, leaf: str, _earlier: int) -> str:
        return case.random.choice(list(STATUSES)[: 2 if leaf.startswith("C") else 3])

    logs = [run_library(case, TICKS, at_random) for _ in range(RANDOM_RUNS)]
    found = []
    for (text, holds), check in zip(case.claims, checks, strict=True):
        witness = check["witness"]
        shortest = witness["ticks"] if witness else TICKS
        if check["verdict"] == "unknown":
            found.append(f"{text}: unknown")
        if witness:
            log = run_library(case, shortest + 1, as_witnessed(witness.get("choices", [])))
            if first_violation(log, holds) != shortest:
                found.append(f"{text}: the witness of {shortest} ticks gives {log}")
        found += [f"{text}: missed {log}" for log in logs if first_violation(log[:shortest], holds) is not None]
    return found


def compare(program: str, seeds: range) -> tuple[int, int]:
    """How many trees were compared, and on how many the two sides differ."""
    verdicts: Counter[str] = Counter()
    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.toml")
        for seed in seeds:
            case = Case(seed)
            model.write_text(case.model())
            model.with_name("tree.xml").write_text(case.xml)
            command = [program, "check", str(model), "--json"]
            done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
            checks = json.loads(done.stdout)["checks"] if done.stdout else []
            verdicts.update(check["verdict"] for check in checks)
            found = disagreements(case, checks) if checks else [done.stderr]
            if found:
                differing += 1
                print(f"seed {seed}, {case.driver}:\n{case.xml}", *found, "", sep="\n")
    print(f"{len(seeds)} trees of free leaves; verdicts: {dict(verdicts)}")
    return len(seeds), differing
