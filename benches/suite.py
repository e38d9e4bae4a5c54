"""The prover on one thread, on the models of `benches/suite`, and on linear loops whose margin is known.

python benches/suite.py [FOLDER OF FURTHER MODELS]

Each check is timed as a whole, and as the thorough hunt of `--sample` alone. It is also run with a tiny budget.
The exit status is 1 if any run takes longer than twice its budget plus two seconds.
"""

import sys
import tempfile
import tomllib
from pathlib import Path

import numpy as np
from measure import ROOT, btspace

BUDGET = 10
TINY_BUDGET = 0.2
TICKS = 500


def report(path: Path, name: str, exact_margin: float | None = None) -> bool:
    """Prints a line for a check, and returns whether it kept to its budgets."""
    whole, hurried = (btspace("check", path, "--only", name, "--budget", b, repeats=1) for b in (BUDGET, TINY_BUDGET))
    hunt = btspace("check", path, "--only", name, "--sample", repeats=1)
    [check] = whole.json["checks"]
    figures = [f"{key} {check[key]:.4g}" for key in ("tau", "proved_tau", "margin", "proved_margin") if check[key]]
    figures += [f"exact margin {exact_margin:.4g}"] if exact_margin else []
    figures += ["hunt cut short"] if check["cut_short"] else []
    cost = f"{whole.cpu:.2f} s, {whole.mib:.0f} MiB, hunt alone {hunt.cpu:.2f} s"
    waits = [(whole.wall, 2 * BUDGET + 2), (hurried.wall, 2 * TINY_BUDGET + 2)]
    waited = "waited " + " and ".join(f"{wall:.1f} of {most:g} s" for wall, most in waits)
    print(f"{path.stem} {name}: {check['verdict']} {check['methods']}", cost, waited, *figures, sep="; ", flush=True)
    return all(wall <= most for wall, most in waits)


def linear_loop(size: int) -> tuple[str, float]:
    """A dense stable loop under a disturbance, whose obstacle lies half its peak beyond that peak; and the margin."""
    rng = np.random.default_rng(size)
    turn = rng.normal(size=(size, size)) / np.sqrt(size)
    a, b, dt = (turn - turn.T - 0.5 * np.eye(size)).round(3), rng.normal(size=size).round(3), 0.02
    # One step of RK4 is a polynomial in the matrix, and the greatest x0 is a support function.
    series = sum(np.linalg.matrix_power(dt * a, k) / factorial for k, factorial in enumerate([1, 2, 6, 24]))
    step, push = np.eye(size) + dt * a @ series, dt * series @ b
    direction, pushed, peak = np.eye(size)[0], 0.0, 0.0
    for _ in range(TICKS + 1):
        peak = max(peak, 0.5 * np.abs(direction).sum() + pushed)
        pushed, direction = pushed + 0.2 * abs(direction @ push), direction @ step
    lines = [f"dt = {dt}", "disturbance.w = [-0.2, 0.2]", "tree.main = 'Loop_'"]
    for row in range(size):
        terms = " + ".join(f"{a[row, column]} * x{column}" for column in range(size))
        lines += [f"state.x{row} = [-0.5, 0.5]", f"leaf.Loop_.rate.x{row} = '{terms} + {b[row]} * w'"]
    lines.append(f"check.bounded = {{ avoids = 'x0 >= {1.5 * peak}', during = {TICKS * dt} }}")
    return "\n".join(lines), 0.5 * peak


if __name__ == "__main__":
    folders = [ROOT / "benches" / "suite", *map(Path, sys.argv[1:])]
    kept = []
    for model in (path for folder in folders for path in sorted(folder.glob("*.toml"))):
        for check_name in tomllib.loads(model.read_text())["check"]:
            kept.append(report(model, check_name))
    with tempfile.TemporaryDirectory() as scratch:
        for variables in (4, 12, 40):
            text, margin = linear_loop(variables)
            model = Path(scratch, f"linear_{variables}.toml")
            model.write_text(text)
            kept.append(report(model, "bounded", margin))
    print(f"{sum(kept)} of {len(kept)} checks kept to their budgets")
    sys.exit(not all(kept))
