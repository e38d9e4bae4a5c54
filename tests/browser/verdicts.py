"""What the page says: verdicts with their pictures, lint findings, and users' text."""

import json
import shutil

from pages import HUMANOID, MODELS, scrolls_sideways, visit_every_layer
from playwright.sync_api import expect

HOSTILE = "</script></title><img src=x onerror=alert(1)><b>&amp;"


def test_verdicts_come_first_and_proofs_stand_apart(reports):
    page = reports.open(*HUMANOID)
    titles = ["Verdicts", "Trees", "Maps and runs", "Chattering", "Lemmas", "Comparison", "Model"]
    expect(page.locator("h2")).to_have_text(titles)
    card = page.locator(".card.proved")
    expect(card.locator(".side.proved")).to_contain_text("τ ≤")
    expect(card.locator(".side.sampled")).to_contain_text("τ =")
    expect(page.locator("#model pre")).to_contain_text("[leaf.WalkHome]")
    expect(page.locator("#comparison tbody tr")).to_have_count(3)
    assert page.locator("#trees img").first.evaluate("image => image.naturalWidth") > 0


def test_samples_are_never_shown_as_proof(reports):
    page = reports.open("humanoid.toml", "--sample", "--grid", "16")
    expect(page.locator(".card.unrefuted")).to_have_count(1)
    expect(page.locator(".card .proved")).to_have_count(0)
    expect(page.get_by_label("Proved region")).to_have_count(0)


def test_a_verdict_names_its_starts_and_a_refutation_is_not_marked_proved(reports):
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


def test_each_kind_of_evidence_has_its_picture(reports):
    model = """
        dt = 0.1
        horizon = 5
        state = { x = [-1, 1], y = [-1, 1], z = [-1, 1], w = [-1, 1] }
        leaf.Turn.rate = { x = "y - x", y = "-x - y", z = "w - z", w = "x - z - w" }
        tree.main = "Turn"
        check.brief = { avoids = "abs(w) > 1.3", during = 3 }
        check.kept = { avoids = "x^2 + y^2 + z^2 + w^2 > 9", invariant = "x^2 + y^2 + z^2 + w^2 <= 5" }
        check.wrong = { avoids = "x > 0.99" }
    """
    page = reports.open(reports.write("turn.toml", model), "--samples", "256", "--work", "100000")
    for name, title in [("brief", "The tube"), ("kept", "The invariant"), ("wrong", "The timeline of the witness")]:
        card = page.locator(".card", has=page.locator("h3", has_text=name))
        expect(card.locator("summary")).to_have_text(title)
        expect(card.locator("img")).to_be_visible()
        assert card.locator("img").evaluate("image => image.naturalWidth") > 300


def test_a_probability_is_shown_as_solved_and_its_refutation_not_as_proved(reports):
    model = """
        dt = 1
        horizon = 5
        leaf.Try = { success = "true", chance = 0.5 }
        tree.main = "Retry(2, Try)"
        check.often = { succeeds = true, probability = 0.7 }
        check.mostly = { succeeds = true, probability = 0.8 }
    """
    page = reports.open(reports.write("coin.toml", model), "--runs", "4000", "--work", "100000")
    for verdict in ["proved", "refuted"]:
        expect(page.locator(f".card.{verdict} .side.certain")).to_contain_text("probability 0.75")
        expect(page.locator(f".card.{verdict} summary")).to_have_text("The probability")
    expect(page.locator(".card.refuted .proved")).to_have_count(0)
    page.locator(".card.proved .button").click()
    expect(page.locator("#claim")).to_contain_text("not on each run")
    expect(page.locator("#readout")).to_contain_text("probability of the claim 0.7")
    page.get_by_role("button", name="violates the check").click()
    expect(page.locator("#story")).to_contain_text("The tree fails")


def test_lint_findings_are_those_of_the_command(reports):
    shutil.copy(MODELS / "nav/patrol.xml", reports.folder)
    model = reports.write("patrol.toml", reports.run("init", "patrol.xml", folder=reports.folder).decode())
    for path, flags in [(MODELS / "nav/patrol.xml", ()), (model, ("--sample",))]:
        findings = json.loads(reports.run("lint", path, "--json"))["findings"]
        cards = reports.open(path, *flags).locator("#lint .card")
        assert 0 < len(findings) == cards.count()
        for card, finding in zip(cards.all(), findings, strict=True):
            expect(card.locator("h3")).to_contain_text(
                f"{finding['level']} {finding['rule']} patrol.xml, line {finding['line']}"
            )
            expect(card).to_contain_text(finding["message"].replace("`", ""))
            expect(card.locator(".code")).to_contain_text(f"<{finding['node']}")


def test_a_tree_file_has_a_page_of_its_own(reports):
    expect(reports.open("nav/patrol.xml").locator("h2")).to_have_text(["Lint", "Trees", "Files"])
    page = reports.open(reports.write("broken.xml", "<root><BehaviorTree"))
    expect(page.locator(".card.level-error h3")).to_contain_text("invalid")


def test_names_stay_text(reports):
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
    expect(page.locator("img:not(#trees img, .picture img)")).to_have_count(0)
    assert not scrolls_sideways(page)


def test_the_verdicts_read_without_scripts(reports):
    expect(reports.open(*HUMANOID, java_script_enabled=False).locator("pre")).to_contain_text("gets_home: proved")
