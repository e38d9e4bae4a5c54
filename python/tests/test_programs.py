"""The manual's snippets, and programs that earlier releases ran."""

import re
import runpy
from pathlib import Path

import pytest


def test_the_manual(root, tmp_path, monkeypatch):
    snippets = re.findall(r"^```python\n(.*?)^```", (root / "docs" / "python.md").read_text("utf-8"), re.M | re.S)
    assert snippets
    (tmp_path / "examples").symlink_to(root / "examples")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(snippets), {"__name__": "__main__"})


@pytest.mark.parametrize("program", sorted(Path(__file__).with_name("compat").glob("*.py")), ids=lambda path: path.stem)
def test_a_frozen_program(program):
    runpy.run_path(str(program))
