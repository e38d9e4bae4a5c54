"""Uses the pages of `btspace report` in headless Chromium.

Usage: python tests/browser/report_test.py path/to/btspace
It needs the `playwright` package, and `chromium` on PATH.
"""

import json
import math
import re
import shutil
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

MODELS = Path(__file__).resolve().parents[2] / "examples" / "models"
QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
HOSTILE = "</script></title><img src=x onerror=alert(1)><b>&amp;"
TESTS = []


def test(function):
    TESTS.append(function)
    return function


class Reports:
    """Makes each report once, and opens it in a page that notes whatever it should not do."""

    def __init__(self, binary, folder, browser):
        self.binary, self.folder, self.browser = binary, folder, browser
        self.made, self.faults = {}, []

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def make(self, model, *flags):
        if (model, flags) not in self.made:
            out = self.folder / str(len(self.made))
            ran = subprocess.run(
                [self.binary, "report", MODELS / model, "--out", out, *flags], capture_output=True, check=False
            )
            assert ran.returncode in (0, 1, 3), ran.stderr.decode()
            self.made[model, flags] = out / "report.html"
        return self.made[model, flags]

    def open(self, model, *flags, width=1280, scripts=True):
        url = self.make(model, *flags).as_uri()
        page = self.browser.new_page(viewport={"width": width, "height": 900}, java_script_enabled=scripts)
        note = self.faults.append
        page.on("console", lambda message: message.type in ("error", "warning") and note(message.text))
        page.on("pageerror", lambda error: note(str(error)))
        page.on("dialog", lambda dialog: (note("a dialog opened"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or note(request.url))
        page.goto(url)
        if scripts:
            page.wait_for_selector("#story b")
        return page

    def humanoid(self, **options):
        return self.open("humanoid.toml", "--work", "200000", **options)


def at_share(page, across, up):
    """A position on the map, by shares of its width and height."""
    box = page.locator("#map").bounding_box()
    return {"x": across * box["width"], "y": (1 - up) * box["height"]}


def state_in(locator):
    return {name: float(value) for name, value in re.findall(r"(\w+) = (-?[\d.]+(?:e-?\d+)?)", locator.inner_text())}


def humanoid_seconds(x, z):
    """Sit up to 0.3 m, stand up to 0.48 m, then walk."""
    sitting = max(0, math.ceil((0.3 - z) / 0.03))
    standing = max(0, math.ceil((0.48 - z - 0.03 * sitting) / 0.05))
    return sitting + standing + math.ceil(x / 0.1)


def picture(page):
    return page.locator("#map").evaluate("canvas => canvas.toDataURL()")


def visit_every_layer(page):
    for view in range(page.locator("#view option").count()):
        page.select_option("#view", index=view)
        for layer in page.get_by_role("radio").all():
            layer.check()
            page.click("#map", position=at_share(page, 0.6, 0.6))
            expect(page.locator("#legend")).not_to_be_empty()
        assert not re.search(r"\b(NaN|undefined|null)\b", page.locator("#maps").inner_text())


@test
def verdicts_come_first_and_proofs_stand_apart(reports):
    page = reports.humanoid()
    titles = ["Verdicts", "Trees", "Maps and runs", "Chattering", "Lemmas", "Comparison", "Model"]
    expect(page.locator("h2")).to_have_text(titles)
    card = page.locator(".card.proved")
    expect(card.locator(".side.proved")).to_contain_text("τ ≤")
    expect(card.locator(".side.sampled")).to_contain_text("τ =")
    expect(page.locator("#model pre")).to_contain_text("[leaf.WalkHome]")
    expect(page.locator("#comparison tbody tr")).to_have_count(3)
    assert page.locator("#trees img").first.evaluate("image => image.naturalWidth") > 0


@test
def samples_are_never_shown_as_proof(reports):
    page = reports.open("humanoid.toml", "--sample", "--grid", "16")
    expect(page.locator(".card.unrefuted")).to_have_count(1)
    expect(page.locator(".card .proved")).to_have_count(0)
    expect(page.get_by_label("Proved region")).to_have_count(0)


@test
def hovering_reads_a_start(reports):
    page = reports.humanoid()
    page.hover("#map", position=at_share(page, 0.8, 0.3))
    start = state_in(page.locator("#readout b"))
    assert start["x"] > 0.35 and start["z"] < 0.2, start
    expect(page.locator("#readout")).to_contain_text(f"success · after {humanoid_seconds(**start)} s · acting: SitUp")


@test
def a_click_shows_a_run_and_the_slider_lights_the_tree(reports):
    page = reports.humanoid()
    page.click("#map", position=at_share(page, 0.4, 0.3))
    clicked, start = state_in(page.locator("#readout b")), state_in(page.locator("#story b"))
    assert math.dist(clicked.values(), start.values()) < 0.03, (clicked, start)
    expect(page.locator("#story")).to_contain_text(f"succeeds at {humanoid_seconds(**start)} s")
    expect(page.locator(".node .status")).to_have_text(["running", "failure", "failure", "running, acting"])
    page.locator("#time").fill(str(humanoid_seconds(**start) - 1))
    expect(page.locator(".node .status")).to_have_text(["running", "running, acting", "", ""])


@test
def each_layer_is_a_picture_of_its_own(reports):
    page = reports.humanoid()
    pictures = set()
    for title in ["Outcome", "Time", "Acting leaf", "Proved region", "Chattering boundaries"]:
        page.get_by_role("radio", name=title).check()
        expect(page.locator("#caption .tag")).to_have_text("proved" if title == "Proved region" else "sampled")
        pictures.add(picture(page))
    assert len(pictures) == 5


@test
def the_keyboard_is_enough(reports):
    page = reports.humanoid()

    def tab_to(selector):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.locator(f"{selector}:focus").count():
                return
        raise AssertionError(f"Tab never reaches {selector}")

    # Every start succeeds, so the page opens on the times.
    expect(page.locator("#legend")).to_contain_text("time to success")
    tab_to("[name=layer]")
    page.keyboard.press("ArrowRight")
    expect(page.locator("#legend")).to_contain_text("SitUp")
    tab_to("#map")
    for key in ["ArrowUp"] * 15 + ["ArrowLeft"] * 8 + ["Enter"]:
        page.keyboard.press(key)
    start = state_in(page.locator("#story b"))
    assert start["z"] > 0.48 and abs(start["x"] - 0.125) < 0.03, start
    tab_to("#time")
    page.keyboard.press("End")
    expect(page.locator(".node").first).to_have_attribute("data-status", "success")
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".node").first).to_have_attribute("data-status", "running")
    expect(page.locator(".node").first).to_have_attribute("data-status", "success")


@test
def a_narrow_window_does_not_scroll_sideways(reports):
    page = reports.humanoid(width=340)
    visit_every_layer(page)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("#map").bounding_box()["width"] > 280


@test
def a_verdict_leads_to_its_witness(reports):
    page = reports.open("battery.toml", "--sample", "--grid", "24", "--set", "reserve=5")
    page.locator(".card.refuted", has_text="never_empty").get_by_role("button", name="Show the witness").click()
    expect(page.locator("#story")).to_contain_text("The witness from")
    expect(page.get_by_role("radio", name="Violations")).to_be_checked()
    page.keyboard.press("End")
    assert float(page.locator(".state .value").last.inner_text().split()[0]) <= 0
    page.get_by_role("radio", name="Margin").check()
    expect(page.locator("#legend")).to_contain_text("least margin")
    expect(page.locator("#model")).to_contain_text("reserve = 5")


@test
def a_verdict_names_its_starts_and_a_refutation_is_not_marked_proved(reports):
    model = """
        dt = 1
        state = { x = [0, 4], y = [0, 1] }
        leaf.Go = { success = "x <= 0", next.x = "x - 1" }
        tree.main = "Go"
        check.near = { succeeds = true, within = 3, at.x = [0, 2], from = "y < 0.5" }
        check.far = { succeeds = true, within = 3 }
    """
    page = reports.open(reports.write("starts.toml", model), "--grid", "8")
    expect(page.locator(".card.proved")).to_contain_text("Starts: x from 0 to 2, where y < 0.5")
    expect(page.locator(".card.refuted")).to_contain_text("in exact arithmetic too")
    expect(page.locator(".card.refuted .proved")).to_have_count(0)


@test
def names_stay_text(reports):
    text = json.dumps(HOSTILE)
    model = f"""
        name = {text}
        description = {text}
        dt = 1
        state.x = {{ range = [0, 4], unit = {text} }}
        leaf.Go = {{ success = "x <= 0", next.x = "x - 1" }}
        tree.main = "Go"
        check.{text} = {{ succeeds = true }}
    """
    page = reports.open(reports.write("hostile.toml", model), "--sample", width=340)
    visit_every_layer(page)
    for selector in ["h1", "header p:not(.note)", ".card.unrefuted h3", "#story", "#model pre"]:
        expect(page.locator(selector)).to_contain_text(HOSTILE)
    assert page.title().startswith(HOSTILE)
    expect(page.locator("img:not(#trees img)")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


@test
def states_of_any_shape_work(reports):
    tree = '\ndt = 1\nleaf.Done = { condition = "true" }\ntree.main = "Done"\ncheck.ends = { succeeds = true }'
    states = ["", "state.x = { range = [0, 1], start = 0.5 }", "state.on = { values = [false, true] }"]
    for at, state in enumerate(states):
        page = reports.open(reports.write(f"shape{at}.toml", state + tree))
        visit_every_layer(page)
        expect(page.locator("#story")).to_contain_text("succeeds at 0 s")
    for model in ["rendezvous.toml", "thermostat.toml", "nav/deliver.toml"]:
        visit_every_layer(reports.open(model, "--sample", "--samples", "500"))


@test
def a_wide_tree_stays_under_five_megabytes(reports):
    page = reports.open("corridor.toml", "--sample")
    assert reports.make("corridor.toml", "--sample").stat().st_size < 5e6
    expect(page.locator(".node")).to_have_count(65)


@test
def the_verdicts_read_without_scripts(reports):
    expect(reports.humanoid(scripts=False).locator("pre")).to_contain_text("gets_home: proved")


def main():
    chromium = shutil.which("chromium")
    if len(sys.argv) != 2 or not chromium:
        sys.exit(__doc__)
    failed = 0
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        reports = Reports(Path(sys.argv[1]).resolve(), Path(folder), browser)
        for function in TESTS:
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
    print(f"{len(TESTS) - failed} passed, {failed} failed")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
