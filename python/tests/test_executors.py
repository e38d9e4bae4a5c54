"""Sharded work gives the local result, bit for bit."""

import multiprocessing
import os
import signal
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor

import pytest
from distributed import Client, LocalCluster

import btspace as bt

WINDY = {"grid": 70, "seed": 3, "horizon": 6, "check": "reckless_collides"}
RESERVES = {"reserve": bt.Span(0, 20, 5)}
BATTERY = {"check": "never_empty", "grid": 8, "horizon": 3000}


@pytest.mark.parametrize("shards", [None, 1, 3, 1000])
def test_any_number_of_shards(example, shards):
    rover, battery = example("rover").tree("reckless"), example("battery").tree()
    with ThreadPoolExecutor(2) as executor:
        assert rover.map(executor=executor, shards=shards, **WINDY) == rover.map(**WINDY)
        assert rover.summary(executor=executor, shards=shards, samples=5000) == rover.summary(samples=5000)
        assert battery.sweep(RESERVES, executor=executor, shards=shards, **BATTERY) == battery.sweep(
            RESERVES, **BATTERY
        )


def test_infinite_margins_and_boolean_parameters_travel(example):
    tree = example("pitfalls/stale_memory").extend(params={"unused": True}).tree()
    options = {"check": "evades", "grid": 2000, "seed": 1, "horizon": 1}
    with ThreadPoolExecutor(2) as executor:
        assert tree.map(executor=executor, **options) == tree.map(**options)
        sharded, local = (tree.sweep({"unused": [False, True]}, executor=each, **options) for each in (executor, None))
    assert (sharded, repr(sharded)) == (local, repr(local))


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_process_pool(example, method):
    tree = example("battery").with_params(reserve=3).tree()
    local = tree.map(grid=50, horizon=500)
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context(method)) as executor:
        assert tree.map(grid=50, horizon=500, executor=executor) == local
        assert executor.submit(tree.map, grid=50, horizon=500).result() == local
        with pytest.raises(bt.Error, match="`reserve` is a number, so it cannot be `true`"):
            tree.sweep({"reserve": [True]}, executor=executor, grid=2)


def test_a_proof_is_shared_out(example):
    model, budget = example("pendulum"), bt.Budget(seconds=1e6, work=100_000)
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as executor:
        result = model.check("catches", executor=executor, shards=4, samples=16, budget=budget)
    assert (result.verdict, len(result.certificate["proof"]["parts"]["proofs"])) == ("proved", 4)
    assert model.replay(result.certificate).proved_tau == result.proved_tau


class Fatal(Executor):
    """The first worker to finish the third task is killed before it can answer, and leaves its id in `grave`."""

    def __init__(self, executor, grave):
        self.executor, self.grave, self.tasks = executor, grave, 0

    def submit(self, work, *arguments):
        self.tasks += 1
        grave, is_fatal = self.grave, self.tasks == 3

        def task():
            result = work(*arguments)
            if is_fatal and not grave.exists():
                grave.write_text(str(os.getpid()))
                os.kill(os.getpid(), signal.SIGKILL)
            return result

        return self.executor.submit(task)


@pytest.mark.parametrize(
    "analysis",
    [
        lambda example, executor: example("rover").tree("reckless").map(executor=executor, **WINDY),
        lambda example, executor: example("battery").tree().sweep(RESERVES, executor=executor, **BATTERY),
        lambda example, executor: example("humanoid").check("gets_home", executor=executor, samples=16).verdict,
    ],
    ids=["map", "sweep", "check"],
)
def test_a_dask_cluster_that_loses_a_worker(example, analysis, tmp_path):
    grave = tmp_path / "grave"
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        workers = set(client.run(os.getpid).values())
        assert len(workers - {os.getpid()}) == 2
        assert analysis(example, Fatal(client.get_executor(), grave)) == analysis(example, None)
    assert int(grave.read_text()) in workers
