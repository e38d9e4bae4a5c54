"""Compare btspace with the real BehaviorTree.CPP on random trees, tick by tick.

Usage: python btcpp_test.py path/to/btspace [TREES [FIRST_SEED]]

It needs behaviortreepy 0.1.4, a binding of version 4.8.2. Each tree runs under both
drivers. Every result of a leaf and every postcondition is folded into the entry `log`,
which leaves and scripts also read, so one wrong step changes all that follows. Both
sides must agree on `log` and on the Running leaves at each tick, and on how the run ends.
As many trees of typed scripts and subtrees follow; see `typed_scripts.py`.
Then `free_leaves.py` tests the verdicts and witnesses of a tenth as many.
"""

from __future__ import annotations

import json
import random
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.sax.saxutils import quoteattr

import behaviortreepy as bt  # type: ignore[import-untyped]
import free_leaves
import typed_scripts

TICKS = 12
MODULUS = 1_000_003
MOST_PASSES = 1500
DRIVERS = ("tickOnce", "tickExactlyOnce")
CHAINS = (
    "Sequence", "Fallback", "AsyncSequence", "AsyncFallback", "SequenceWithMemory",
    "ReactiveSequence", "ReactiveFallback",
)  # fmt: skip
MAPS = ("Inverter", "ForceSuccess", "ForceFailure", "KeepRunningUntilFailure")
# Longer than any run, since the library's timers use real time.
NEVER_MSEC = "1000000"
ENDINGS = {bt.NodeStatus.SUCCESS: "success", bt.NodeStatus.FAILURE: "failure", bt.NodeStatus.SKIPPED: "failure"}
CREATE_MODE = '<root BTCPP_format="4"><BehaviorTree ID="A"><Script code="mode := 0.0"/></BehaviorTree></root>'


@dataclass
class Node:
    tag: str
    ports: dict[str, str] = field(default_factory=dict)
    children: list[Node] = field(default_factory=list)


@dataclass
class Leaf:
    """Succeeds or fails by a die that depends on the tick, `log` and its own age."""

    number: int
    stride: int
    successes: int
    failures: int
    least_age: int

    @property
    def is_synchronous(self) -> bool:
        return self.successes + self.failures >= 7 and self.least_age == 0

    def status(self, tick: int, log: int, age: int) -> Any:
        die = (self.stride * tick + log + self.number) % 7
        if age < self.least_age or die >= self.successes + self.failures:
            return bt.NodeStatus.RUNNING
        return bt.NodeStatus.SUCCESS if die < self.successes else bt.NodeStatus.FAILURE

    def table(self) -> str:
        die = f"mod({self.stride} * t + log + {self.number}, 7)"
        is_old = f"elapsed >= {self.least_age}"
        life = f'''
on_start.log = "mod(7 * log + {self.number}, {MODULUS})"
on_halt.log = "mod(11 * log + elapsed + {self.number}, {MODULUS})"'''
        # One that is Running at first latches by default.
        life += "\nlatches = true" if self.least_age == 0 else ""
        return f"""
[leaf.L{self.number}]{"" if self.is_synchronous else life}
success = "{is_old} and {die} < {self.successes}"
failure = "{is_old} and {die} < {self.successes + self.failures}"
on_success.log = "mod(31 * log + notes + {2 * self.number + 1}, {MODULUS})"
on_failure.log = "mod(31 * log + notes + {2 * self.number + 2}, {MODULUS})"
next.ran{self.number} = "ran{self.number} + 2^t"
"""


@dataclass
class Run:
    """How a run ended, at which tick, and what each tick before that did."""

    ending: str
    ticks: int
    history: list[tuple[int, int, int, list[int]]]
    last: tuple[int, int, int] | None


class Case:
    """A random tree. `notes` takes what scripts record, and `mode` is what they test."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.leaves: list[Leaf] = []
        self.subtrees: list[Node] = []
        self.hook_chance = self.random.choice([0.0, 0.1, 0.3])
        self.loops = self.random.random() < 0.7
        self.root = self.node(self.random.randint(2, 4), "mode")
        self.root.ports.setdefault("_onSuccess", self.note())
        self.root.ports.setdefault("_onFailure", self.note())

    def note(self) -> str:
        amount = self.random.randint(1, 500)
        return f"@notes = (@notes > 100000 ? @notes - 99991 : @notes) + {amount}"

    def effect(self, mode: str) -> str:
        return self.random.choice([
            self.note(),
            f"{mode} = {mode} >= 3 ? 0 : {mode} + 1; {self.note()}",
            f"{mode} *= -1; {mode} += 3",
        ])  # fmt: skip

    def test(self, mode: str) -> str:
        a, b = self.random.randint(0, 3), self.random.randint(0, TICKS)
        return self.random.choice([
            f"{mode} == {a}",
            f"{mode} != {a} && @t > {b}",
            f"!({mode} < {a}) || @t == {b}",
            f"{b - 4} <= @t < {b + 1}",
            f"@log / 2 - {a} * 1000 > {MODULUS // 4}",
        ])  # fmt: skip

    def node(self, depth: int, mode: str) -> Node:
        is_leaf = depth == 0 or self.random.random() < 0.12
        node = self.leaf(mode) if is_leaf else self.inner(depth - 1, mode)
        for name in ("_failureIf", "_successIf", "_skipIf", "_skipIf", "_while"):
            if self.random.random() < self.hook_chance / 2:
                node.ports[name] = self.test(mode)
        for name in ("_onSuccess", "_onFailure", "_post", "_onHalted", "_onHalted"):
            if self.random.random() < self.hook_chance:
                node.ports[name] = self.effect(mode)
        return node

    def leaf(self, mode: str) -> Node:
        pick, between = self.random.choice, self.random.randint
        if self.random.random() < 0.25:
            return pick([
                Node("Script", {"code": self.effect(mode)}),
                Node("ScriptCondition", {"code": self.test(mode)}),
                Node("AlwaysSuccess"),
                Node("AlwaysFailure"),
                # A Sleep that is halted races with its own timer thread, so none lasts.
                Node("Sleep", {"msec": "0"}),
                Node("WasEntryUpdated", {"entry": mode}),
            ])  # fmt: skip
        number = len(self.leaves)
        odds = between(1, 5), pick([0, 1, 2, 7])
        self.leaves.append(Leaf(number, between(1, 6), *odds, pick([0, 0, 0, 1, 2])))
        return Node(f"L{number}")

    def inner(self, depth: int, mode: str) -> Node:
        pick, between = self.random.choice, self.random.randint
        if self.random.random() < 0.07:
            return self.subtree(depth, mode)
        if self.random.random() < 0.04:
            # Version 4.8.2 does not halt the child of these two, so theirs is never Running.
            tag = pick(["SkipUnlessUpdated", "WaitValueUpdate"])
            watcher = Node(tag, {"entry": mode}, [Node("Script", {"code": self.effect(mode)})])
            return Node("Inverter", {}, [watcher])
        n = between(1, 4)
        times = str(pick([-1, 0, 1, 2, 2, 3]))
        status = pick(["SUCCESS", "FAILURE", "SKIPPED"])
        counts = {"success_count": between(-2, n), "failure_count": between(-1, n)}
        cases = {"variable": f"{{{mode}}}", "case_1": "1", "case_2": str(between(0, 3))}
        options: list[tuple[str, dict[str, str], int]] = [
            *[(tag, {}, n) for tag in CHAINS * 2],
            *[(tag, {}, 1) for tag in MAPS],
            ("Parallel", {}, n),
            ("Parallel", {port: str(count) for port, count in counts.items()}, n),
            ("ParallelAll", {"max_failures": str(between(-1, n))}, n),
            ("IfThenElse", {}, between(2, 3)),
            ("WhileDoElse", {}, between(2, 3)),
            ("Switch2", cases, 3),
            ("Repeat", {"num_cycles": times}, 1),
            ("RetryUntilSuccessful", {"num_attempts": times}, 1),
            ("RunOnce", {"then_skip": pick(["true", "false"])}, 1),
            ("Precondition", {"if": self.test(mode), "else": status}, 1),
            ("Precondition", {"if": self.test(mode), "else": "RUNNING"}, 1),
            ("Timeout", {"msec": pick(["0", NEVER_MSEC])}, 1),
            ("LoopDouble", {"queue": "3;0;2", "value": f"{{{mode}}}", "if_empty": status}, 1),
        ]
        tag, ports, count = pick(options)
        return Node(tag, ports, [self.node(depth, mode) for _ in range(count)])

    def subtree(self, depth: int, mode: str) -> Node:
        is_shared = self.random.random() < 0.5
        inner = mode if is_shared else f"{mode}_in"
        self.subtrees.append(self.node(depth, inner))
        ports = {"_autoremap": "true"} if is_shared else {inner: f"{{{mode}}}"}
        return Node("SubTree", {"ID": f"Sub{len(self.subtrees) - 1}", **ports})

    def xml(self, *, for_library: bool) -> str:
        def write(node: Node) -> str:
            ports = "".join(f" {key}={quoteattr(text)}" for key, text in node.ports.items())
            return f"<{node.tag}{ports}>\n{''.join(map(write, node.children))}</{node.tag}>\n"

        main = write(self.root)
        trees = {f"Sub{number}": write(root) for number, root in enumerate(self.subtrees)}
        trees["Main"] = f"<CountPasses>{main}</CountPasses>" if for_library else main
        body = "".join(f'<BehaviorTree ID="{name}">{root}</BehaviorTree>' for name, root in trees.items())
        return f'<root BTCPP_format="4" main_tree_to_execute="Main">{body}</root>'

    def model(self) -> str:
        """The plant copies the entries of each tick into variables of their own."""
        copies = {f"{name}_{k}": (name, k) for name in ("log", "notes", "mode") for k in range(TICKS)}
        names = ["t", "log", "notes", "mode", *copies, *(f"ran{leaf.number}" for leaf in self.leaves)]
        loops = str(self.loops).lower()
        lines = [
            f"dt = 1\nhorizon = {TICKS}\n[state]",
            *(f"{name} = {{ range = [0, 1], start = 0 }}" for name in names),
            '[plant]\nnext.t = "t + 1"',
            *(f'next.{copy} = "if(t == {k}, {name}, {copy})"' for copy, (name, k) in copies.items()),
            "[tree]",
            *(f'{each} = {{ xml = "tree.xml", driver = "{each}", loop = {loops} }}' for each in DRIVERS),
            *(leaf.table() for leaf in self.leaves),
        ]
        return "\n".join(lines)


def run_btspace(program: str, model: Path, driver: str, case: Case) -> Run:
    command = [program, "simulate", str(model), "--tree", driver, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    if done.returncode != 0:
        return Run(done.stderr, 0, [], None)
    result = json.loads(done.stdout)
    final = {name: int(value) for name, value in result["final"].items()}
    history = [
        (
            final[f"log_{k}"],
            final[f"notes_{k}"],
            final[f"mode_{k}"],
            [leaf.number for leaf in case.leaves if final[f"ran{leaf.number}"] >> k & 1],
        )
        for k in range(result["ticks"])
    ]
    if result["outcome"] == "diverged":
        endings = [each for each in ("never returns", "throws") if each in result["reason"]]
        return Run(endings[0] if endings else result["reason"], result["ticks"], history, None)
    return Run(result["outcome"], result["ticks"], history, (final["log"], final["notes"], final["mode"]))


class Library:
    """One run of the real library."""

    def __init__(self, case: Case) -> None:
        self.case = case
        self.tick = 0
        self.passes = 0
        self.started: dict[int, int] = {}
        self.board = bt.Blackboard.create()
        for name in ("t", "log", "notes"):
            self.board.set_double(name, 0.0)
        self.factory = bt.BehaviorTreeFactory()
        # An entry that a script creates has no fixed type, so ports of any type may use it.
        bt.BehaviorTreeFactory().create_tree_from_text(CREATE_MODE, self.board).tick_once()
        self.factory.register_simple_decorator("CountPasses", self.count_pass)
        for leaf in case.leaves:
            self.register(leaf)

    def entry(self, name: str) -> int:
        return int(self.board.get_double(name))

    def count_pass(self, status: Any, _node: Any) -> Any:
        self.passes += 1
        return status if self.passes <= MOST_PASSES else bt.NodeStatus.FAILURE

    def register(self, leaf: Leaf) -> None:
        def step(_node: Any) -> Any:
            age = self.tick - self.started.setdefault(leaf.number, self.tick)
            status = leaf.status(self.tick, self.entry("log"), age)
            if status != bt.NodeStatus.RUNNING:
                code = 2 * leaf.number + (1 if status == bt.NodeStatus.SUCCESS else 2)
                self.board.set_double("log", (31 * self.entry("log") + self.entry("notes") + code) % MODULUS)
                del self.started[leaf.number]
            return status

        def start(node: Any) -> Any:
            self.board.set_double("log", (7 * self.entry("log") + leaf.number) % MODULUS)
            return step(node)

        def halt(_node: Any) -> None:
            age = self.tick - self.started.pop(leaf.number)
            self.board.set_double("log", (11 * self.entry("log") + age + leaf.number) % MODULUS)

        if leaf.is_synchronous:
            self.factory.register_simple_action(f"L{leaf.number}", step)
        else:
            self.factory.register_simple_stateful_action(f"L{leaf.number}", start, step, halt)

    def run(self, driver: str) -> Run:
        tree = self.factory.create_tree_from_text(self.case.xml(for_library=True), self.board)
        tick = tree.tick_once if driver == "tickOnce" else tree.tick_exactly_once
        endings = {} if self.case.loops else ENDINGS
        history: list[tuple[int, int, int, list[int]]] = []
        while True:
            self.board.set_double("t", self.tick)
            self.passes = 0
            try:
                status = tick()
            except RuntimeError as error:
                is_about_skip = "IfThenElseNode" in str(error) or "status to IDLE" in str(error)
                return Run("throws" if is_about_skip else str(error), self.tick, history, None)
            if self.passes > MOST_PASSES:
                return Run("never returns", self.tick, history, None)
            entries = self.entry("log"), self.entry("notes"), self.entry("mode")
            if status in endings or self.tick == TICKS:
                return Run(endings.get(status, "running"), self.tick, history, entries)
            history.append((*entries, sorted(self.started)))
            self.tick += 1


def main() -> int:
    program = sys.argv[1]
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 1000
    first = int(sys.argv[3]) if len(sys.argv) > 3 else 0
    endings: Counter[str] = Counter()
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.toml")
        for seed in range(first, first + count):
            case = Case(seed)
            model.write_text(case.model())
            model.with_name("tree.xml").write_text(case.xml(for_library=False))
            for driver in DRIVERS:
                ours, theirs = run_btspace(program, model, driver, case), Library(case).run(driver)
                endings[theirs.ending] += 1
                if ours != theirs:
                    failed += 1
                    print(f"seed {seed}, {driver}:\n{case.xml(for_library=False)}")
                    print(f"btspace: {ours}\nlibrary: {theirs}\n")
    print(f"{count} trees under {len(DRIVERS)} drivers; endings: {dict(endings)}")
    scripts = typed_scripts.compare(program, range(first, first + count))
    claims = free_leaves.compare(program, range(first, first + count // 10))
    compared = scripts[0] + claims[0]
    failed += scripts[1] + claims[1]
    print(f"{count * len(DRIVERS) + compared - failed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
