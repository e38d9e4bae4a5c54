"""The claims of `benches/suite` that take an invariant, on one thread, with a hint and with none.

python benches/invariants.py
"""

import tempfile
from pathlib import Path

from measure import ROOT, btspace

HINTS = [
    ("cruise", "safe", 'invariant = "gap - need - 0.3 * v >= 1"'),
    ("fence", "fenced", 'invariant = "abs(x + vx * abs(vx) / 5 + 0.012 * vx) <= 19.88 and abs(x) <= 19.9"'),
    ("unicycle", "no_collision", 'invariant = "hypot(x, y) >= 0.95"'),
    ("cartpole", "on_track", 'invariant = "abs(x + v * abs(v) / (2 * amax)) <= 2.39 and abs(x) <= 2.395"'),
    ("cartpole", "ellipsoid_invariant", 'invariant = "V <= 5.5"'),
    ("cartpole", "ellipsoid_balances", 'decreases = "V"'),
    ("two_robots", "separated", 'invariant = "d >= 0.7"'),
]


def proof(path: Path, check: str) -> str:
    """The whole `check`: the hunt, the search, the tightening and the verification."""
    whole = btspace("check", path, "--only", check, "--budget", 10, repeats=1)
    return f"{whole.json['checks'][0]['verdict']} in {whole.cpu:.2f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for model, check, hint in HINTS:
            plain, hinted = ROOT / "benches" / "suite" / f"{model}.toml", Path(scratch, "hinted.toml")
            hinted.write_text(plain.read_text().replace(f"[check.{check}]\n", f"[check.{check}]\n{hint}\n"))
            print(f"{model} {check}: hinted, {proof(hinted, check)}; guessed, {proof(plain, check)}", flush=True)
