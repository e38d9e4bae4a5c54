"""Builds the release binaries, and measures whole processes."""

import json
import multiprocessing
import os
import subprocess
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
MODELS = ROOT / "examples" / "models"


@dataclass(frozen=True)
class Cost:
    """What a process took, and what it printed."""

    cpu: float
    wall: float
    mib: float
    output: str

    @property
    def json(self) -> Any:
        return json.loads(self.output)


@cache
def built(*target: str) -> str:
    """The path of a release executable, such as `built("--bin", "btspace")`."""
    command = ["cargo", "build", "--release", "--message-format=json", *target]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout.splitlines()
    messages = [json.loads(line) for line in lines]
    return next(
        str(each["executable"])
        for each in messages
        if each.get("target", {}).get("name") == target[-1] and each["executable"]
    )


def once(command: Sequence[object], folder: Path | None = None, may_refuse: bool = False) -> Cost:
    """Runs a command in a folder. If it `may_refuse`, its errors count as output."""
    errors = subprocess.STDOUT if may_refuse else subprocess.DEVNULL
    started = time.perf_counter()
    with subprocess.Popen(
        [str(word) for word in command], cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True
    ) as process:
        assert process.stdout is not None
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if not output:
        raise RuntimeError(f"{command} printed nothing and ended with status {status}")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024, output)


def apart(work: Callable[..., None], *arguments: object) -> None:
    """Does some work in another process, since the memory of this one counts in that of each command it starts."""
    process = multiprocessing.get_context("fork").Process(target=work, args=arguments)
    process.start()
    process.join()
    if process.exitcode:
        raise RuntimeError(f"{work} failed")


def best(command: Sequence[object], repeats: int = 3) -> Cost:
    """The quickest of some runs, since noise only ever adds time."""
    return min((once(command) for _ in range(repeats)), key=lambda cost: cost.wall)


def binary() -> str:
    """The release build, or the binary that BTSPACE names."""
    return os.environ.get("BTSPACE") or built("--bin", "btspace")


def btspace(*arguments: object, threads: int = 1, repeats: int = 3) -> Cost:
    return best([binary(), *arguments, "--threads", threads, "--json"], repeats)


def ticks_of(summary: dict[str, Any], dt: float) -> float:
    """The ticks of all runs of a map in which none fails."""
    outcomes = summary["outcomes"]
    return float((outcomes["success"] * (summary["mean_time"] or 0) + outcomes["running"] * summary["horizon"]) / dt)
