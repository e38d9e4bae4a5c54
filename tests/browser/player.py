"""The player: stepping through a run, the witness, and runs that are too long to keep whole."""

import math
import re
import shutil

from pages import HUMANOID, MODELS, STALE_MEMORY, at_share, humanoid_seconds, row, state_in
from playwright.sync_api import expect


def test_a_click_shows_a_run_and_the_slider_lights_the_tree(reports):
    page = reports.open(*HUMANOID)
    page.click("#map", position=at_share(page, 0.4, 0.3))
    clicked, start = state_in(page.locator("#readout b")), state_in(page.locator("#story b"))
    assert math.dist(clicked.values(), start.values()) < 0.03, (clicked, start)
    expect(page.locator("#story")).to_contain_text(f"succeeds at {humanoid_seconds(**start)} s")
    expect(page.locator(".node .status")).to_have_text(["running", "failure", "failure", "running, acting"])
    page.locator("#time").fill(str(humanoid_seconds(**start) - 1))
    expect(page.locator(".node .status")).to_have_text(["running", "running, acting", "", ""])


def test_a_witness_opens_at_its_violation_with_the_terms_of_the_claim(reports):
    page = reports.open(*STALE_MEMORY)
    page.get_by_role("link", name="Step through the witness").click()
    expect(page.locator("#clock")).to_contain_text("the claim is broken here")
    expect(page.locator(".claim .name")).to_have_text(
        ["avoids threat and not acting(Evade)", "threat", "acting(Evade)"]
    )
    expect(page.locator(".claim .value")).to_have_text(["true", "true", "false"])
    expect(page.locator(".disturbances .value")).to_have_text(["true"])
    expect(page.locator(".strip .broken")).to_have_count(page.locator(".strip").count())
    clock = page.locator("#clock").inner_text()

    page.get_by_role("button", name="Step back").click()
    expect(page.locator("#clock")).not_to_contain_text("broken")
    expect(page.locator(".claim .value")).to_have_text(["false", "false", "false"])
    page.get_by_role("button", name="To the violation").click()
    expect(page.locator("#clock")).to_have_text(clock)

    with page.expect_download() as download:
        page.get_by_role("link", name="evades.witness.json").click()
    download.value.save_as(reports.folder / download.value.suggested_filename)
    shutil.copy(MODELS / STALE_MEMORY[0], reports.folder)
    trace = reports.repeat(page.locator("#repetition .command code"), reports.folder)
    assert trace["replay"]["reproduced"] and f"tick {trace['ticks']} " in clock


def test_a_witness_tells_the_order_of_events_within_a_tick(reports):
    model = """
        dt = 1
        state.x = { values = [0, 1, 2], start = 0 }
        leaf.Ready = { condition = "x < 2" }
        leaf.Go = { next.x = "x + 1" }
        tree.main = "Sequence(Ready, Go)"
        check.calm = { avoids = "halted(Go)", during = 2 }
    """
    page = reports.open(reports.write("halting.toml", model), "--sample", address="#maps/1")
    expect(page.locator("#clock")).to_contain_text("tick 2")
    expect(page.locator("#events li")).to_contain_text([re.compile("Ready.* fails"), re.compile("Go.* is halted")])
    page.get_by_role("button", name="Step back").click()
    expect(page.locator("#events")).to_contain_text("Nothing")


def test_a_map_without_violations_does_not_deny_its_witness(reports):
    page = reports.open(*STALE_MEMORY, address="#maps/1")
    expect(page.locator("#claim .badge")).to_contain_text("refuted")
    expect(page.locator("#claim")).to_contain_text("The witness violates the claim, though no run of this map does")
    keys = ["no violation in the nominal run", "violated by the witness", "★ the start of the witness"]
    expect(page.locator("#legend li")).to_have_text(keys)
    page.click("#map", position=at_share(page, 0.9, 0.7))
    expect(page.locator("#story")).to_contain_text("This run shows no violation")
    page.get_by_role("button", name="The witness").click()
    expect(page.locator("#clock")).to_contain_text("broken")


def test_every_tick_near_a_late_violation_is_kept(reports):
    model = """
        dt = 1
        horizon = 4000
        state.x = { range = [0, 1], start = 0 }
        input.u = 0
        plant.next.x = "x + u"
        leaf.Go.set.u = 1
        tree.main = "Go"
        check.near = { avoids = "x > 3000 - 1e-7" }
    """
    page = reports.open(reports.write("late.toml", model), "--sample", address="#maps/1")
    expect(row(page, "u").locator(".value")).to_have_text("1")
    page.get_by_label("Only the ticks near the violation").check()
    expect(page.locator(".row.ends")).to_contain_text("3000 s")
    ticks = page.evaluate("""() => Array.from({ length: 100 }, () => {
        document.getElementById("back").click();
        return Number(document.querySelector(".state .value").textContent);
    })""")
    assert ticks == list(range(2999, 2899, -1))


def test_a_violation_by_a_sliver_is_not_rounded_away(reports):
    model = """
        dt = 1
        state.x = { range = [0, 20], start = 19 }
        leaf.Go.next.x = "x - 1.0000001"
        tree.main = "Go"
        check.warm = { avoids = "x < 18", during = 3 }
    """
    page = reports.open(reports.write("sliver.toml", model), "--sample", address="#maps/1")
    expect(row(page, "x").locator(".value")).to_have_text("17.9999999")


def test_chattering_is_drawn_as_a_band(reports):
    page = reports.open("thermostat.toml", "--sample", "--grid", "16", address="#maps/0")
    page.click("#map", position=at_share(page, 0.55, 0.7))
    trace = reports.repeat(page.locator("#repetition .command code"))
    assert trace["switches"] > 1400
    expect(page.locator("#story")).to_contain_text(f"after {trace['switches']:,} switches")
    for name in ["temp", "heat"]:
        # Boxes are in hundredths of the strip. No line may wander through the band.
        band = (
            row(page, name)
            .locator(".band")
            .evaluate("path => { const { x, width } = path.getBBox(); return [x, x + width]; }")
        )
        assert band[0] < 8 and band[1] > 97, band
        assert (
            not row(page, name)
            .locator(".line")
            .evaluate(
                "path => path.getAttribute('d').match(/M[\\d.]+/g).some((move) => Math.abs(move.slice(1) - 50) < 40)"
            )
        )
    warm = row(page, "Warm")
    assert all(warm.locator(kind).evaluate("path => path.getBBox().width") > 90 for kind in [".success", ".failure"])
    expect(page.locator(".timeline .keys")).to_contain_text("swings within this band")
