"""Uses the pages of `btspace report` in headless Chromium.

Usage: python tests/browser/report_test.py path/to/btspace [part of a test's name]
It needs the `playwright` package, and `chromium` on PATH.
"""

import shutil
import sys
import tempfile
import traceback
from pathlib import Path

import looks
import maps
import place
import player
import verdicts
from pages import Reports
from playwright.sync_api import sync_playwright

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def main():
    chromium = shutil.which("chromium")
    if len(sys.argv) not in (2, 3) or not chromium:
        sys.exit(__doc__)
    functions = [each for subject in (verdicts, maps, player, looks, place) for each in vars(subject).items()]
    tests = [function for name, function in functions if name.startswith("test_") and "".join(sys.argv[2:]) in name]
    failed = 0
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        reports = Reports(Path(sys.argv[1]).resolve(), Path(folder), browser)
        for function in tests:
            try:
                function(reports)
                assert not reports.faults, reports.faults
                print(f"ok      {function.__name__}", flush=True)
            except Exception:  # noqa: BLE001 - any error fails this test alone
                failed += 1
                print(f"FAILED  {function.__name__}\n{traceback.format_exc()}{reports.faults}", flush=True)
            reports.faults.clear()
            for context in browser.contexts:
                context.close()
        browser.close()
    print(f"{len(tests) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
