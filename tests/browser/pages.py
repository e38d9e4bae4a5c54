"""What the tests of the page share: making reports, opening them, and pointing at their maps."""

import json
import math
import re
import shlex
import subprocess
from pathlib import Path

from playwright.sync_api import expect

MODELS = Path(__file__).resolve().parents[2] / "examples" / "models"
HUMANOID = ("humanoid.toml", "--work", "200000", "--grid", "64")
STALE_MEMORY = ("pitfalls/stale_memory.toml", "--sample", "--grid", "32")


class Reports:
    """Makes each report once, and opens it in a page that notes whatever it should not do."""

    def __init__(self, binary, folder, browser):
        self.binary, self.folder, self.browser = binary, folder, browser
        self.made, self.faults = {}, []

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.folder / name

    def run(self, *arguments, folder=None):
        ran = subprocess.run([self.binary, *arguments], capture_output=True, check=False, cwd=folder)
        assert ran.returncode in (0, 1, 3), ran.stderr.decode()
        return ran.stdout

    def repeat(self, command, folder=MODELS):
        """The JSON of a command that the page offers."""
        program, *arguments = shlex.split(command.text_content())
        assert program == "btspace"
        return json.loads(self.run(*arguments, "--json", folder=folder))

    def make(self, model, *flags):
        if (model, flags) not in self.made:
            out = self.folder / str(len(self.made))
            self.run("report", MODELS / model, "--out", out, *flags)
            self.made[model, flags] = out / "report.html"
        return self.made[model, flags]

    def open(self, model, *flags, width=1280, height=900, address="", **options):
        url = self.make(model, *flags).as_uri()
        page = self.browser.new_page(viewport={"width": width, "height": height}, **options)
        note = self.faults.append
        page.on("console", lambda message: message.type in ("error", "warning") and note(message.text))
        page.on("pageerror", lambda error: note(str(error)))
        page.on("dialog", lambda dialog: (note("a dialog opened"), dialog.dismiss()))
        page.on("request", lambda request: request.url.startswith((url, "data:")) or note(request.url))
        page.goto(url + address)
        if options.get("java_script_enabled", True):
            page.wait_for_selector("html.ready")
        return page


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


def row(page, name):
    """The last row of the timeline with this name."""
    return page.locator(".row").filter(has=page.locator(".name", has_text=re.compile(f"^{re.escape(name)}"))).last


def scrolls_sideways(page):
    return page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth")


def visit_every_layer(page):
    for view in range(page.locator("#view option").count()):
        page.select_option("#view", index=view)
        for layer in page.get_by_role("radio").all():
            layer.check()
            page.click("#map", position=at_share(page, 0.6, 0.6))
            expect(page.locator("#legend")).not_to_be_empty()
            assert not re.search(r"\b(NaN|undefined|null)\b", page.locator("#maps").inner_text())
        assert not re.search(r"NaN|undefined|null", page.locator("#maps").inner_html())
