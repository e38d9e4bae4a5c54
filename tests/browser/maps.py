"""The maps: what the cursor reads, and which run a click shows."""

import math
import re

from pages import HUMANOID, at_share, humanoid_seconds, state_in, visit_every_layer
from playwright.sync_api import expect

# The regions end just past the centres of a grid of 8, so any finer grid sees them on the other side.
EDGES = """
    dt = 1
    horizon = 20
    state = { x = [0, 8], y = [0, 8] }
    leaf.Go = { success = "x > 6.501", failure = "x < 2.501 and y > 1.501", next.x = "x + 1" }
    tree.main = "Go"
    tree.timid = "Timeout(2, Go)"
"""
# Neighbouring starts take times that have nothing to do with each other.
ROUGH = """
    dt = 0.1
    horizon = 60
    params.rate = 1
    state.p = { range = [0, 1], size = 2 }
    state.t = { range = [0, 1], start = 0 }
    state.on = { values = [false, true], start = true }
    disturbance.push = [0, 1]
    leaf.Wait = { success = "t > 12 + 10 * sin(1e7 * p[0] + 1e6 * p[1])", rate.t = "rate + push" }
    tree.main = "Wait"
    tree.other = "Sequence(Wait)"
"""


def every_readout(page):
    return page.locator("#map").evaluate("""canvas => {
        const [box, texts] = [canvas.getBoundingClientRect(), new Set()];
        for (let clientX = box.left; clientX < box.right; clientX += 30)
            for (let clientY = box.top; clientY < box.bottom; clientY += 30) {
                canvas.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
                texts.add(document.getElementById("readout").innerText);
            }
        return [...texts].filter((text) => text.includes("="));
    }""")


def test_hovering_reads_a_start(reports):
    page = reports.open(*HUMANOID)
    page.hover("#map", position=at_share(page, 0.8, 0.3))
    start = state_in(page.locator("#readout b"))
    assert start["x"] > 0.35 and start["z"] < 0.2, start
    expect(page.locator("#readout")).to_contain_text(
        f"success · after {humanoid_seconds(**start)} s · SitUp acts first"
    )


def test_a_readout_is_about_one_start(reports):
    page = reports.open(reports.write("edges.toml", EDGES), "--grid", "8", "--work", "100000")
    readouts = every_readout(page)
    assert len(readouts) == 64
    for text in readouts:
        x, y = map(float, re.findall(r"= ([\d.]+)", text))
        ticks = max(0, math.ceil(6.501 - x))
        acts = " · Go acts first" if ticks else ""
        facts, proof = text.splitlines()[1].rsplit(" · ", 1)
        if x < 2.501 and y > 1.501:
            assert (facts, proof) == ("failure", "not proved"), text
        else:
            assert facts == f"success · after {ticks} s{acts}", text
            assert proof == "not proved" or float(proof.split()[2]) >= ticks, text
    assert sum("proved within" in text for text in readouts) > 32


def test_a_readout_of_several_starts_says_so_and_agrees_with_itself(reports):
    page = reports.open(reports.write("edges.toml", EDGES), "--samples", "300", "--work", "100000")
    readouts = every_readout(page)
    proved = [text for text in readouts if "proved within" in text]
    assert proved and all(text.startswith("The cell at") for text in readouts)
    assert not any("fails" in text for text in proved), proved
    page.select_option("#view", label="tree timid")
    lost = [text for text in every_readout(page) if "is lost" in text]
    assert lost and all("some run fails" in text for text in lost), lost


def test_a_click_owns_up_to_a_neighbours_run_and_offers_both_commands(reports):
    flags = ["--sample", "--grid", "96", "--set", "rate=1/3", "--seed", "7", "--tree", "other", "--horizon", "50"]
    page = reports.open(reports.write("rough model.toml", ROUGH), *flags)
    page.hover("#map", position=at_share(page, 0.37, 0.41))
    picked = page.locator("#readout").inner_text()
    page.click("#map", position=at_share(page, 0.37, 0.41))
    expect(page.locator("#detour")).to_contain_text(f"You picked {picked.splitlines()[0]}")
    expect(page.locator("#detour")).to_contain_text("neighbour's run")
    shown = page.locator("#readout").inner_text()
    assert shown != picked
    expect(page.locator("#story b")).to_contain_text(shown.splitlines()[0])
    for readout, command in [(picked, "#detour .command code"), (shown, "#repetition .command code")]:
        trace = reports.repeat(page.locator(command), reports.folder)
        assert (trace["tree"], f"after {trace['time']:g} s" in readout) == ("other", True), (trace, readout)
    expect(page.locator("#story")).to_contain_text(f"succeeds at {trace['time']:g} s")
    # The cursor is now on a start whose run is recorded.
    page.keyboard.press("Enter")
    expect(page.locator("#detour")).to_be_empty()


def test_each_layer_is_a_picture_of_its_own(reports):
    page = reports.open(*HUMANOID)
    pictures = set()
    for title in ["Outcome", "Time", "Acting leaf", "Proved region", "Chattering boundaries"]:
        page.get_by_role("radio", name=title).check()
        expect(page.locator("#caption .tag")).to_have_text("proved" if title == "Proved region" else "sampled")
        pictures.add(page.locator("#map").evaluate("canvas => canvas.toDataURL()"))
    assert len(pictures) == 5


def test_a_scale_runs_from_the_least_value_to_the_greatest(reports):
    model = """
        dt = 1
        horizon = 200
        state.x = [100, 104]
        leaf.Go = { success = "x <= 0", next.x = "x - 1" }
        tree.main = "Go"
    """
    page = reports.open(reports.write("far.toml", model), "--sample", "--grid", "4")
    expect(page.locator("#legend .ticks span")).to_have_text(["101", "102.5", "104"])


def test_a_map_of_chance_reads_probabilities(reports):
    page = reports.open("crossing.toml", "--sample", "--grid", "8", "--runs", "32")
    expect(page.get_by_role("radio", name="Probability")).to_be_checked()
    for text in every_readout(page):
        probability = float(re.search(r"probability of success ([\d.]+)", text)[1])
        assert (probability == 1) == ("all runs succeed" in text), text
    visit_every_layer(page)


def test_the_keyboard_is_enough(reports):
    page = reports.open(*HUMANOID)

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
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    expect(page.locator(".node").first).to_have_attribute("data-status", "running")
    expect(page.locator(".node").first).to_have_attribute("data-status", "success")


def test_states_of_any_shape_work(reports):
    tree = '\ndt = 1\nleaf.Done = { condition = "true" }\ntree.main = "Done"\ncheck.ends = { succeeds = true }'
    states = ["", "state.x = { range = [0, 1], start = 0.5 }", "state.on = { values = [false, true] }"]
    for at, state in enumerate(states):
        page = reports.open(reports.write(f"shape{at}.toml", state + tree))
        visit_every_layer(page)
        expect(page.locator("#story")).to_contain_text("succeeds at 0 s")
    for model in ["rendezvous.toml", "thermostat.toml", "nav/deliver.toml"]:
        visit_every_layer(reports.open(model, "--sample", "--samples", "200", "--horizon", "20"))


def test_a_wide_tree_stays_under_five_megabytes(reports):
    page = reports.open("corridor.toml", "--sample")
    assert reports.make("corridor.toml", "--sample").stat().st_size < 5e6
    expect(page.locator(".node")).to_have_count(65)
