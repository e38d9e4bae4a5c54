"""Random scripts over integers, reals and strings, with subtrees that remap some keys and not others.

Each step that succeeds adds a digit to `trail`. Both sides must agree on the trail, and on whether the
one tick succeeds or throws. A tree is left out if btspace warns that it cannot tell what the library does.
"""

from __future__ import annotations

import json
import random
import subprocess
import tempfile
from collections import Counter
from pathlib import Path
from xml.sax.saxutils import quoteattr

import behaviortreepy as bt  # type: ignore[import-untyped]

KEYS = ("a", "b")
# In 4.8.2 a bare `true` is still an integer.
NUMBERS = ("0", "1", "1", "2", "0.0", "1.0", "(!true)", "(!false)")
STRINGS = ("'1'", "'1.0'", "'2'", "'true'")
MODEL = "dt = 1\ntree.main.xml = 'tree.xml'\n[state]\n" + "".join(
    f"{name} = {{ range = [0, 1], start = 0 }}\n" for name in ("trail", *KEYS, *(f"Sub_{key}" for key in KEYS))
)


class Case:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.literals = NUMBERS + (STRINGS if self.random.random() < 0.5 else ())
        # The Switch of 4.8.2 takes 1.5 for 1, so a tree has either.
        self.has_fractions = self.random.random() < 0.5
        self.literals += ("1.5", "(1 / 2)") if self.has_fractions else ()
        pick = self.random.choice
        remaps = pick(["", 'a="{a}"', 'a="{b}"', 'a="{b}" b="{=}"', '_autoremap="true"', '_autoremap="1" b="{a}"'])
        self.main = self.script("; ".join(f"{key} := {pick(self.literals)}" for key in KEYS))
        self.main += f'{self.steps()}<SubTree ID="Sub" {remaps}/>{self.steps()}'
        # An own entry that nothing writes would stand for the model's `Sub_a`, which has a value.
        self.subtree = self.steps() + "".join(self.script(f"{key} := {pick(self.literals)}") for key in KEYS)

    def script(self, code: str, tag: str = "Script", more: str = "") -> str:
        return f"<{tag} code={quoteattr(code)} {more}/>"

    def term(self, depth: int) -> str:
        pick = self.random.choice
        if depth == 0 or self.random.random() < 0.4:
            return pick([pick(KEYS), pick(self.literals)])
        a, b, c = (self.term(depth - 1) for _ in range(3))
        sign = pick(["+", "-", "*", "==", "!=", "<", ">=", "&&", "||"])
        return pick([f"({a} {sign} {b})"] * 4 + [f"(!{a})", f"({a} ? {b} : {c})"])

    def step(self) -> str:
        pick, key = self.random.choice, self.random.choice(KEYS)
        mark = f'_onSuccess="@trail = 10 * @trail + {self.random.randint(1, 9)}"'
        cases = f'case_1="{pick(["1", "true"])}" case_2="{pick(["0", "2.0"])}"'
        branches = "".join(self.script(f"@trail = 10 * @trail + {digit}") for digit in (1, 2, 3))
        steps = [
            self.script(f"{key} {pick([':=', ':=', '=', '+=', '*='])} {self.term(1)}", more=mark),
            self.script(f"{key} := {self.term(1)}", more=f"{mark} _skipIf={quoteattr(self.term(1))}"),
            f"<ForceSuccess>{self.script(self.term(2), 'ScriptCondition', mark)}</ForceSuccess>",
        ]
        switch = f'<Switch2 variable="{{{key}}}" {cases}>{branches}</Switch2>'
        return pick(steps if self.has_fractions else [*steps, switch])

    def steps(self) -> str:
        return "".join(self.step() for _ in range(self.random.randint(0, 2)))

    def xml(self) -> str:
        trees = {"Main": self.main, "Sub": self.subtree}
        body = "".join(f'<BehaviorTree ID="{n}"><Sequence>{t}</Sequence></BehaviorTree>\n' for n, t in trees.items())
        return f'<root BTCPP_format="4" main_tree_to_execute="Main">{body}</root>'


def run_library(xml: str) -> tuple[str, float]:
    board = bt.Blackboard.create()
    board.set_double("trail", 0.0)
    tree = bt.BehaviorTreeFactory().create_tree_from_text(xml, board)
    try:
        ending = "success" if tree.tick_once() == bt.NodeStatus.SUCCESS else "failure"
    except RuntimeError:
        ending = "diverged"
    return ending, board.get_double("trail")


def compare(program: str, seeds: range) -> tuple[int, int]:
    """How many trees were compared, and on how many the two sides differ."""
    endings: Counter[str] = Counter()
    differing = 0
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.toml")
        model.write_text(MODEL)
        for seed in seeds:
            xml = Case(seed).xml()
            model.with_name("tree.xml").write_text(xml)
            command = [program, "simulate", str(model), "--json"]
            done = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
            if "joins these strings" in done.stderr or "BehaviorTree.CPP throws" in done.stderr:
                continue
            result = json.loads(done.stdout) if done.returncode == 0 else None
            ours, theirs = result and (result["outcome"], result["final"]["trail"]), run_library(xml)
            endings[theirs[0]] += 1
            if ours != theirs:
                differing += 1
                print(f"seed {seed}:\n{xml}\nbtspace: {ours} {done.stderr}\nlibrary: {theirs}\n")
    print(f"{len(seeds)} trees of typed scripts; endings: {dict(endings)}")
    return endings.total(), differing
