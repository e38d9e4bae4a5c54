"""Links, Back and reload keep the reader's place."""

import html

from pages import HUMANOID, STALE_MEMORY, at_share
from playwright.sync_api import expect


def place(page):
    texts = [page.locator(selector).inner_text() for selector in ["#story", "#clock", "#caption"]]
    return round(page.evaluate("scrollY")), page.locator("details[open]:not(#maps *)").count(), texts


def reload(page):
    page.reload()
    page.wait_for_selector("html.ready")


def test_an_address_opens_its_section(reports):
    page = reports.open(*HUMANOID, address="#lemmas")
    expect(page.locator("#lemmas h2")).to_be_in_viewport()
    expect(page.locator("h1")).not_to_be_in_viewport()
    page.evaluate("location.hash = '#trees'")
    expect(page.locator("#trees h2")).to_be_in_viewport()
    # As after the model has changed.
    page = reports.open(*HUMANOID, address="#maps/99/gone/9999/9999")
    expect(page.locator("#story")).to_be_in_viewport()


def test_reload_and_the_address_keep_the_run_and_its_tick(reports):
    page = reports.open(*HUMANOID)
    page.locator("#lemmas summary").first.click()
    page.select_option("#view", index=2)
    page.get_by_role("radio", name="Time").check()
    page.click("#map", position=at_share(page, 0.7, 0.95))
    page.click("#forward")
    page.evaluate("scrollBy(0, 37)")
    before = place(page)
    page.wait_for_url("**#maps/2/time/*/1")
    page.wait_for_function("scroll => Math.round(history.state.scroll) === scroll", arg=before[0])
    reload(page)
    assert place(page) == before
    assert place(reports.open(*HUMANOID, address="#" + page.url.split("#")[1]))[2] == before[2]


def test_back_returns_from_a_witness_and_from_a_section(reports):
    page = reports.open(*STALE_MEMORY, height=600)
    page.evaluate("scrollTo(0, 150)")
    places = []
    for name in ["Step through the witness", "Comparison", "fixed"]:
        link = page.get_by_role("link", name=name, exact=True)
        link.scroll_into_view_if_needed()
        places.append(place(page))
        link.dispatch_event("click")
    assert len({scroll for scroll, _, _ in places[:3]}) == 3
    reload(page)
    for earlier in reversed(places):
        page.go_back()
        assert place(page) == earlier, (place(page), earlier)
    page.go_forward()
    assert place(page) == places[1]


def test_links_work_in_a_notebooks_frame(reports):
    source = html.escape(reports.make(*STALE_MEMORY).read_text(encoding="utf-8"))
    notebook = reports.write(
        "notebook.html", f'<iframe sandbox="allow-scripts" width="1000" height="600" srcdoc="{source}"></iframe>'
    )
    page = reports.browser.new_page()
    page.on("pageerror", lambda error: reports.faults.append(str(error)))
    page.goto(notebook.as_uri())
    frame = page.frame_locator("iframe")
    frame.locator("html.ready").get_by_role("link", name="Comparison").click()
    expect(frame.locator("#comparison h2")).to_be_in_viewport()
