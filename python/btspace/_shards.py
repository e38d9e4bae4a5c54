"""Sharing work out over an executor. Retries and placement are the executor's business."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from itertools import pairwise

from . import _native
from ._errors import Error

DEFAULT_SHARDS = 64


def refuse_idle_shards(executor: Executor | None, shards: int | None) -> None:
    """Refuses a number of shards that could not be used."""
    if shards is not None and executor is None:
        raise Error("`shards` needs an `executor`")
    if shards is not None and shards < 1:
        raise Error(f"`shards` must be at least 1, not {shards}")


def gather(executor: Executor, work: Callable[[int, int], bytes], units: int, shards: int | None) -> list[bytes]:
    """Has `work(start, end)` done for consecutive ranges that cover `units`, and returns the results in order."""
    count = min(units, shards or DEFAULT_SHARDS)
    task = partial(_shard, _native.VERSION, work)
    futures: list[Future[bytes]] = []
    try:
        for start, end in pairwise(units * index // count for index in range(count + 1)):
            futures.append(executor.submit(task, start, end))
        return [future.result() for future in futures]
    except BaseException:
        for future in futures:
            future.cancel()
        raise


def _shard(version: str, work: Callable[[int, int], bytes], start: int, end: int) -> bytes:
    if version != _native.VERSION:
        raise Error(f"a worker has btspace {_native.VERSION}, but its client has {version}")
    return work(start, end)
