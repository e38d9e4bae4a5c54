"""Long work lets other threads run, and stops on Ctrl-C. No call here would end by itself in the time allowed."""

import subprocess
import sys

import pytest

PROGRAM = """
import os, signal, threading, time
import btspace as bt

signal.signal(signal.SIGINT, signal.default_int_handler)
model = bt.Model.load("examples/models/pendulum.toml")
tree, long = model.tree(), bt.Budget(seconds=1e6, memory_mib=8192)

def meanwhile(started):
    # So much processor time can have been spent only inside the extension.
    while time.process_time() < started + 0.5:
        time.sleep(0.01)
    {meanwhile}

threading.Thread(target=meanwhile, args=[time.process_time()], daemon=True).start()
try:
    {work}
except KeyboardInterrupt:
    print("interrupted, and then", tree.summary(grid=2).points)
"""


def run(root, work, meanwhile):
    command = [sys.executable, "-c", PROGRAM.format(work=work, meanwhile=meanwhile)]
    return subprocess.run(command, cwd=root, stdout=subprocess.PIPE, text=True, timeout=120, check=True).stdout


def test_other_threads_run(root):
    assert run(root, "tree.summary(samples=10**10)", "print('ran', flush=True); os._exit(0)") == "ran\n"


@pytest.mark.parametrize(
    "work",
    [
        "tree.summary(samples=10**10)",
        "tree.sweep({'torque': [4, 5]}, samples=10**9)",
        "model.check('swings_up', samples=10**9)",
        "tree.prove_region(budget=long)",
    ],
)
def test_ctrl_c(root, work):
    assert run(root, work, "os.kill(os.getpid(), signal.SIGINT)") == "interrupted, and then 4\n"
