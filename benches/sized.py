"""Models of any size. Each function writes `m.toml` into a folder, and what that needs; a tree file is `t.xml`."""

import sys
from collections.abc import Callable
from pathlib import Path

from measure import MODELS

HEAD = """
dt = 0.5
horizon = {horizon}
params.step = 0.5
state.x = [0, 10]
state.y = {{ range = [-1, 1], start = 0.5 }}
plant.next.y = "0.9 * y"
leaf.Done.condition = "x <= 0.5"
leaf.Go.next.x = "x - step"
tree.other = "Fallback(Done, Go)"
check.inside = {{ avoids = "x > 11", during = "run" }}
"""
FREE = """
dt = 0.01
tree.main = { xml = "t.xml", free = true, loop = true }
check.in_order.avoids = "started(A1) and not once(started(A0))"
"""


def each(count: int, item: Callable[[int], str], separator: str = "\n") -> str:
    return separator.join(map(item, range(count)))


def write_model(folder: Path, *parts: str) -> None:
    (folder / "m.toml").write_text("\n".join(parts))


def write_tree(path: Path, root: str) -> None:
    path.write_text(f'<root BTCPP_format="4"><BehaviorTree ID="Main">\n{root}\n</BehaviorTree></root>')


def stages(count: int) -> str:
    """Leaves that share the range of `x` evenly."""
    return each(
        count,
        lambda n: (
            f'leaf.A{n} = {{ failure = "x > {10.5 * (n + 1) / count}", success = "x <= 0.5", next.x = "x - step" }}'
        ),
    )


def leaves(folder: Path, count: int) -> None:
    names = each(count, lambda n: f"A{n}", ", ")
    write_model(folder, HEAD.format(horizon=20), stages(count), f'tree.main = "Fallback(Done, {names})"')


def plain(folder: Path, _: int) -> None:
    leaves(folder, 4)


def nodes(folder: Path, count: int) -> None:
    groups = count // 4
    group = "<ReactiveSequence><Inverter><Done/></Inverter><A{}/></ReactiveSequence>"
    write_tree(folder / "t.xml", f"<ReactiveFallback><Done/>{each(groups, group.format)}</ReactiveFallback>")
    write_model(folder, HEAD.format(horizon=20), stages(groups), 'tree.main.xml = "t.xml"')


def variables(folder: Path, count: int) -> None:
    """Each variable decays, and the guard between two leaves reads them all."""
    write_model(
        folder,
        HEAD.format(horizon=20),
        f'state.v = {{ range = [-1, 1], size = {count - 2}, start = 0.5 }}\nplant.next.v = "0.9 * v + 0.001 * x"',
        f'leaf.Near = {{ failure = "x + sum(v) / {count} > 5", next.x = "x - step / 2" }}',
        'tree.main = "Fallback(Done, Near, Go)"',
    )


def ticks(folder: Path, count: int) -> None:
    write_model(
        folder,
        HEAD.format(horizon=count / 2),
        f'leaf.Near = {{ failure = "x > 5", next.x = "x - 20 * step / {count}" }}',
        f'leaf.Far.next.x = "x - 30 * step / {count}"',
        'tree.main = "Fallback(Done, Near, Far)"',
    )


def late(folder: Path, count: int) -> None:
    write_model(
        folder,
        f"dt = 1\nhorizon = {2 * count}\nstate.x = [0, 1]\ndisturbance.w = [0.9, 1]",
        f'leaf.Go.next.x = "x + w"\ntree.main = "Go"\ncheck.late.avoids = "x > {count}"',
    )


def free_leaves(folder: Path, count: int) -> None:
    write_tree(folder / "t.xml", f"<Sequence>{each(count, lambda n: f'<A{n}/>')}</Sequence>")
    write_model(folder, FREE)


def entries(folder: Path, count: int) -> None:
    step = '<Script code="k{0} := 1"/><A{0} _skipIf="k{0} == 2"/>'
    write_tree(folder / "t.xml", f"<Sequence>{each(count, step.format)}</Sequence>")


def files(folder: Path, count: int) -> None:
    for n in range(count):
        write_tree(folder / f"{n}.xml", f"<ReactiveFallback>{each(10, lambda n: f'<A{n}/>')}</ReactiveFallback>")


def chances(folder: Path, count: int) -> None:
    write_model(
        folder,
        "dt = 1\nleaf.Try.chance = 0.9\ncheck.likely = { succeeds = true, probability = 0.5 }",
        f'tree.main = "MemorySequence({each(count, lambda _: "Retry(4, Try)", ", ")})"',
    )


def checks(folder: Path, count: int) -> None:
    claims = each(count - 1, lambda n: f'check.c{n} = {{ avoids = "x > {12 + n}", during = "run" }}')
    write_model(folder, HEAD.format(horizon=20), claims)


def tube(folder: Path, count: int) -> None:
    write_model(
        folder,
        f"dt = 0.01\nhorizon = {count / 100}\nstate.p = {{ range = [0.9, 1], size = 6 }}",
        'leaf.Turn.rate.p = "[p[1], -p[0], p[3], -2 * p[2], p[5], -3 * p[4]]"\ntree.main = "Turn"',
        f'check.stays = {{ avoids = "sum(p) > 9", during = {count / 100} }}',
    )


def network(folder: Path, weights: int) -> None:
    import numpy as np
    import onnx

    sys.path.append(str(MODELS / "learned"))
    from train import to_onnx

    rng, width = np.random.default_rng(0), round(weights**0.5)
    layers = [(rng.normal(0, n**-0.5, (n, m)), np.zeros(m)) for n, m in [(2, width), (width, width), (width, 1)]]
    onnx.save(to_onnx(layers, "Tanh"), folder / "policy.onnx")
    write_model(
        folder,
        HEAD.format(horizon=20),
        'network.policy.onnx = "policy.onnx"\nleaf.Learned.next.x = "x - step + 0.1 * tanh(policy(x, y)[0])"',
        'tree.main = "Fallback(Done, Learned)"',
    )


def table(folder: Path, points: int) -> None:
    (folder / "drag.csv").write_text(each(points, lambda n: f"{10 * n / points},{n % 7 / 100}"))
    write_model(
        folder,
        HEAD.format(horizon=20),
        'table.drag.file = "drag.csv"\nleaf.Slowed.next.x = "x - step + drag(x)"\ntree.main = "Fallback(Done, Slowed)"',
    )
