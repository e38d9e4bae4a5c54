"""The method for finite models on one thread: rows of free leaves, and each check of the given models.

python benches/finite.py [MODEL ...]
"""

import sys
import tempfile
import tomllib
from pathlib import Path

from measure import btspace

ROWS = [("Sequence", 100), ("Sequence", 1000), ("Parallel", 12), ("Parallel", 16)]
MODEL = """
dt = 0.01
tree.main = { xml = "tree.xml", free = true, loop = true }
check.in_order.avoids = "started(A1) and not once(started(A0))"
"""


def time_checks(label: str, model: Path) -> None:
    for name in tomllib.loads(model.read_text())["check"]:
        cost = btspace("check", model, "--only", name, repeats=1)
        print(f"{label} {name}: {cost.json['checks'][0]['verdict']} in {cost.cpu:.2f} s and {cost.mib:.0f} MiB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "model.toml")
        model.write_text(MODEL)
        for tag, count in ROWS:
            root = f"<{tag}>{''.join(f'<A{n}/>' for n in range(count))}</{tag}>"
            xml = f'<root BTCPP_format="4"><BehaviorTree ID="Main">{root}</BehaviorTree></root>'
            model.with_name("tree.xml").write_text(xml)
            time_checks(f"{tag} of {count}", model)
    for path in map(Path, sys.argv[1:]):
        time_checks(path.stem, path)
