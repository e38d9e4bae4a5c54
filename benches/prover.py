"""The prover on one thread: every check of the example models, and three regions of attraction.

python benches/prover.py
"""

import math
import tomllib

from measure import MODELS, btspace

# The Van der Pol areas are from dense simulation. The pendulum succeeds from all but a set of measure zero.
REGIONS = [
    ("vanderpol", "main", 12.105, 0.9),
    ("vanderpol", "main", 12.105, 9),
    ("vanderpol", "obstacle", 10.152, 9),
    ("pendulum", "main", 32 * math.pi, 9),
]
FIGURES = ["tau", "proved_tau", "margin", "proved_margin"]

if __name__ == "__main__":
    for model, tree, area, budget in REGIONS:
        cost = btspace("map", MODELS / f"{model}.toml", "--tree", tree, "--prove", "--budget", budget, repeats=1)
        share = cost.json["proved"]["volume"] / area
        print(f"{model} {tree}: {share:.3%} of the region in {cost.cpu:.2f} s and {cost.mib:.0f} MiB", flush=True)
    for path in sorted(MODELS.rglob("*.toml")):
        for name in tomllib.loads(path.read_text()).get("check", {}):
            cost = btspace("check", path, "--only", name, repeats=1)
            [check] = cost.json["checks"]
            figures = "".join(f", {figure} {check[figure]:.5g}" for figure in FIGURES if check[figure] is not None)
            print(
                f"{path.stem} {name}: {check['verdict']} in {cost.cpu:.2f} s and {cost.mib:.0f} MiB{figures}",
                flush=True,
            )
