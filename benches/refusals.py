"""What it costs to read, or to refuse, a file that repeats one small thing up to its limit of size.

python benches/refusals.py [--share PART] [WORD ...]

With words, it measures only the shapes whose names hold one. `--share 0.25` takes a quarter of each size.
"""

import argparse
import io
import itertools
import struct
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import apart, binary, once

MIB = 1 << 20
MODEL = 'dt = 1\nstate.x = [0, 1]\nleaf.Go.next.x = "x + 1"\ntree.main = "Go"\ncheck.c.reaches = "x > 2"\n'
TREE = '<root BTCPP_format="4"><BehaviorTree ID="M">%s</BehaviorTree></root>'
BESIDE = '<root BTCPP_format="4"><BehaviorTree ID="M"><A/></BehaviorTree>%s</root>'
WITNESS = '{"format":1,"check":"c","tree":"main","ticks":1,%s}'
CERTIFICATE = '{"btspace_certificate":2,"check":"c","tree":"main","hash":"","margin":null,%s}'


@dataclass(frozen=True)
class Shape:
    """`content` gives so many bytes of `file`. The model `m.toml` ends with `names`, unless it is that file."""

    name: str
    file: str
    command: str
    mib: int
    content: Callable[[int], bytes]
    names: str = ""

    def write(self, folder: Path, share: float) -> None:
        (folder / self.file).write_bytes(self.content(round(self.mib * MIB * share)))


def repeated(frame: str, item: str) -> Callable[[int], bytes]:
    """The frame, with the item in place of its `%s` as often as fits. `#N` in the item counts."""

    def content(size: int) -> bytes:
        count = (size - len(frame)) // len(item.replace("#N", "12345"))
        items = (item.replace("#N", f"{n:05x}") for n in range(min(count, 16**5))) if "#N" in item else [item * count]
        return frame.replace("%s", "".join(items)).encode()

    return content


def npy(size: int) -> bytes:
    header = f"{{'descr': '|u1', 'fortran_order': True, 'shape': ({size // 2 - 64}, 2)}}\n".encode()
    return b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header + bytes(size - 128)


def npz(size: int) -> bytes:
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for n in range(size // 100):
            archive.writestr(str(n), b"")
    return packed.getvalue()


def onnx(*path: int, item: bytes) -> Callable[[int], bytes]:
    """The item again and again, inside the fields of these numbers."""

    def content(size: int) -> bytes:
        message = item * ((size - 64) // len(item))
        for field in reversed(path):
            length = [len(message) >> shift & 127 | 128 * (shift < 28) for shift in range(0, 35, 7)]
            message = bytes([field << 3 | 2, *length]) + message
        return message

    return content


def shapes() -> Iterator[Shape]:
    for name, frame, item in [
        ("values", "state.y.values = [%s]", "1,"),
        ("numbers", "params.p = [%s]", "1,"),
        ("lists", "params.p = [%s]", "[],"),
        ("strings", "leaf.A.args = [%s]", "'',"),
        ("tables", "params.p = [%s]", "{},"),
        ("keys", "%s", "k#N=1\n"),
        ("dotted keys", "%s", "k#N.a.b.c.d.e.f.g=1\n"),
        ("lines", "%s!", "\n"),
        ("signs", "%s", "="),
        ("params", "[params]\n%s", "p#N=1\n"),
        ("variables", "%s", "state.v#N=[0,1]\n"),
        ("leaves", "%s", "leaf.L#N={}\n"),
        ("trees", "%s", "tree.t#N='Go'\n"),
        ("assignments", "[leaf.A.next]\n%s", "v#N=1\n"),
        ("starts", "[check.d]\nsucceeds=true\n[check.d.at]\n%s", "v#N=1\n"),
        ("function's arguments", 'define."f(%sz)" = 1', "a#N,"),
        ("vector in an expression", "define.d = '[%s]'", "x,"),
        ("arguments", "define.d = 'min(%s)'", "x,"),
        ("comparisons", "define.d = '%sx'", "x<"),
        ("children", "tree.t = 'Sequence(%s)'", "Go,"),
    ]:
        yield Shape(f"TOML {name}", "m.toml", "show m.toml", 16, repeated(MODEL + frame, item))
    for command, (name, frame, item) in itertools.product(
        ["show", "lint"],
        [
            ("nodes", TREE % "<Sequence>%s</Sequence>", "<A/>"),
            ("ports", TREE % "<Sequence>%s</Sequence>", "<A" + "".join(f" p{n}=''" for n in range(999)) + "/>"),
            ("comments", TREE % ("%s<Sequence>" + "<A/>" * 1000 + "</Sequence>"), "<!---->"),
            ("items", TREE % "<LoopInt queue='%s'><A/></LoopInt>", "1;"),
            ("trees", BESIDE, "<BehaviorTree ID='T#N'><A/></BehaviorTree>"),
            ("unnamed trees", BESIDE, "<BehaviorTree><A/></BehaviorTree>"),
            ("includes", BESIDE, "<include path='#N'/>"),
            ("models", BESIDE % "<TreeNodesModel>%s</TreeNodesModel>", "<Action ID='A#N'/>"),
            (
                "model's ports",
                BESIDE % "<TreeNodesModel><Action ID='A'>%s</Action></TreeNodesModel>",
                "<i name='p#N'/>",
            ),
        ],
    ):
        yield Shape(f"XML {name}, {command}", "t.xml", f"{command} t.xml", 16, repeated(frame, item))
    for name, frame, item in [
        ("params", '"start":{"x":0},"disturbances":[],"params":{%s"p":1}', '"p#N":1,'),
        ("starts", '"params":{},"disturbances":[],"start":{%s"x":1}', '"v#N":1,'),
        ("list for a value", '"params":{},"disturbances":[],"start":{"x":[%s1]}', "1,"),
        ("changes", '"params":{},"start":{"x":0},"disturbances":[%s0]', '{"tick":0,"values":{}},'),
    ]:
        yield Shape(
            f"witness {name}", "w.json", "simulate m.toml --witness w.json", 16, repeated(WITNESS % frame, item)
        )
    for name, frame, item in [
        ("params", '"at":[],"proof":{"tube":{"parts":[],"closing":[]}},"params":{%s"k":"1"}', '"k[#N]":"1",'),
        ("starts", '"params":{},"proof":{"tube":{"parts":[],"closing":[]}},"at":[%s0]', '["x","1",null],'),
        ("halvings", '"params":{},"at":[],"proof":{"parts":{"proofs":[],"halved":[%s0]}}', "0,"),
        ("cuts", '"params":{},"at":[],"proof":{"tube":{"closing":[],"parts":[%s{"cut":[0,0]}]}}', '{"cut":[0,0.5]},'),
    ]:
        command = "replay m.toml c.cert --ignore-hash"
        yield Shape(
            f"certificate {name}", "c.cert", command, 16, repeated(CERTIFICATE % frame, item), "params.k = [1, 2]"
        )
    for name, item in [("row", "1,"), ("column", "1\n"), ("words", "a,"), ("titles", "a\n"), ("blank lines", "\n")]:
        yield Shape(f"CSV {name}", "a.csv", "show m.toml", 64, repeated("%s", item), "params.p.file = 'a.csv'")
    yield Shape("CSV points", "a.csv", "show m.toml", 64, repeated("%s", "1,1,1\n"), "table.t.file = 'a.csv'")
    yield Shape("npy bytes", "a.npy", "show m.toml", 64, npy, "params.p.file = 'a.npy'")
    yield Shape("npz members", "a.npz", "show m.toml", 64, npz, "params.p.file = 'a.npz'")
    for name, content in [
        ("nodes", onnx(7, item=b"\x0a\x00")),
        ("axes", onnx(7, 5, item=b"\x08\x01")),
        ("integers", onnx(7, 5, 7, item=b"\x01")),
        ("attribute", onnx(7, 1, 5, item=b"\x40\x01")),
    ]:
        yield Shape(f"ONNX {name}", "n.onnx", "show m.toml", 64, content, "network.n.onnx = 'n.onnx'")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--share", type=float, default=1)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for shape in shapes():
            if any(word in shape.name for word in arguments.words):
                Path(scratch, "m.toml").write_text(MODEL + shape.names)
                apart(shape.write, Path(scratch), arguments.share)
                cost = once([binary(), *shape.command.split()], Path(scratch), may_refuse=True)
                first_line = cost.output.partition("\n")[0]
                print(f"{shape.name}: {cost.cpu:.2f} s, {cost.mib:.0f} MiB: {first_line:.110}", flush=True)
