"""The page in the dark, on a phone and on paper."""

import base64

from pages import HUMANOID, STALE_MEMORY, at_share, scrolls_sideways, visit_every_layer
from playwright.sync_api import expect


def brightness(page, clip):
    """The darkest, the median and the lightest grey in a part of the screen."""
    return page.evaluate(
        """async (png) => {
            const image = Object.assign(new Image(), { src: `data:image/png;base64,${png}` });
            await image.decode();
            const pen = new OffscreenCanvas(image.width, image.height).getContext("2d");
            pen.drawImage(image, 0, 0);
            const greys = pen.getImageData(0, 0, image.width, image.height).data.filter((_, at) => at % 4 === 1).sort();
            return [greys[0], greys[greys.length >> 1], greys.at(-1)];
        }""",
        base64.b64encode(page.screenshot(clip=clip)).decode(),
    )


def test_the_axes_show_in_every_theme(reports):
    page = reports.open(*HUMANOID, address="#maps")
    box = page.locator("#map").bounding_box()
    labels = {**box, "y": box["y"] + box["height"] - 36, "height": 34}

    def ground():
        darkest, median, lightest = brightness(page, labels)
        assert lightest - darkest > 150, (darkest, lightest)
        return median

    assert ground() > 240
    page.emulate_media(color_scheme="dark")
    page.evaluate("new Promise(requestAnimationFrame)")
    assert ground() < 40 and brightness(page, page.locator("#story").bounding_box())[1] < 40
    page.emulate_media(color_scheme="light", forced_colors="active")
    ground()
    page.emulate_media(forced_colors="none")
    page.context.new_cdp_session(page).send("Emulation.setAutoDarkModeOverride", {"enabled": True})
    ground()
    # The light end of the scale is as light as on the map.
    bar = page.locator(".bar")
    bar.scroll_into_view_if_needed()
    end = bar.bounding_box()
    assert brightness(page, {**end, "x": end["x"] + end["width"] - 6, "width": 4})[1] > 200
    page.locator("#maps").evaluate("maps => maps.scrollIntoView()")
    # As an extension would do it.
    page.add_style_tag(content="html, body { background: black !important; color: white !important; }")
    ground()


def test_a_phone_shows_the_player_and_steps_by_buttons(reports):
    page = reports.open(*STALE_MEMORY, width=390, height=700, has_touch=True)
    page.get_by_role("link", name="Step through the witness").tap()
    for selector in ["#map", "#back", "#forward", "#clock", "#story"]:
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    assert min(page.locator("#back").bounding_box()[side] for side in ["width", "height"]) >= 44

    page = reports.open(*HUMANOID, width=390, height=700, has_touch=True, address="#maps")
    page.tap("#map", position=at_share(page, 0.6, 0.3))
    for selector in ["#forward", "#story"]:
        expect(page.locator(selector)).to_be_in_viewport(ratio=0.99)
    for button, tick in [("forward", 1), ("forward", 2), ("back", 1)]:
        page.tap(f"#{button}")
        expect(page.locator("#clock")).to_contain_text(f"tick {tick}")
    page.locator(".state").evaluate("rows => rows.scrollIntoView({ block: 'center' })")
    expect(page.locator("#forward")).to_be_in_viewport(ratio=0.99)


def test_a_narrow_window_does_not_scroll_sideways(reports):
    page = reports.open(*HUMANOID, width=340)
    visit_every_layer(page)
    assert not scrolls_sideways(page)
    assert page.locator("#map").bounding_box()["width"] > 280


def test_paper_has_every_column_and_every_folded_part(reports):
    # About the width of A4 within its margins.
    page = reports.open(*HUMANOID, width=680, color_scheme="dark")
    folded = page.locator("details:not([open])").count()
    assert folded > 3
    page.evaluate(
        "addEventListener('beforeprint', () => (window.left = document.querySelectorAll('details:not([open])').length))"
    )
    page.pdf()
    assert page.evaluate("left") == 0
    expect(page.locator("details:not([open])")).to_have_count(folded)

    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    for title in ["Gained", "Lost", "Measured τ"]:
        expect(page.get_by_role("columnheader", name=title)).to_be_visible()
    cut = """(all) => all.filter((each) => {
        const hidden = each.scrollHeight - each.clientHeight + each.scrollWidth - each.clientWidth;
        const clips = getComputedStyle(each).overflow !== "visible";
        return each.getBoundingClientRect().right > innerWidth + 1 || (clips && hidden > 2);
    }).map((each) => each.outerHTML.slice(0, 80))"""
    assert page.locator("main *:not(svg *)").evaluate_all(cut) == []
    page.locator("#map").scroll_into_view_if_needed()
    box = page.locator("#map").bounding_box()
    assert brightness(page, {**box, "width": 30})[1] > 240
