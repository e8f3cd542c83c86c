import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.markup import MARKUP
from tests.services import CUTOFF


@pytest.fixture(scope="module")
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def visit(browser, marked):
    """Open a page, and hold that it logs nothing and asks for nothing but itself."""

    def visit(name):
        page, messages, requests = browser.new_page(), [], []
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        address = (marked.store.reports / name).as_uri()
        page.goto(address)
        assert (messages, requests) == ([], [address])
        return page

    return visit


@pytest.fixture(scope="module")
def page(visit):
    return visit(f"{CUTOFF}/index.html")


def test_the_verdict_leads_and_every_section_follows(page):
    assert page.locator("#verdict").bounding_box()["y"] < 250
    sections = page.locator("section").evaluate_all("all => all.map(one => one.id)")
    assert {"quality", "losses", "slices", "health", "ranker", "samples", "cards"} <= set(sections)
    assert "It moves diversity" in page.inner_text("#health")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_bars_are_drawn_to_scale_and_labelled(page):
    chart = page.locator("#quality .chart")
    widths = chart.locator(".bar rect").evaluate_all(
        "all => all.map(bar => bar.getBoundingClientRect().width)"
    )
    values = [float(text) for text in chart.locator("text.value").all_text_contents()]
    assert max(widths) > 200
    assert [width / max(widths) for width in widths] == pytest.approx(
        [v / max(values) for v in values], abs=0.01
    )
    assert {"served", "ranker", "popularity", "cosine"} == set(
        chart.locator(".axis text").all_text_contents()
    )
    assert page.locator("#losses .chart .bar").count() == 6


def test_markup_shows_as_text(page):
    assert page.locator(".planted, script").count() == 0
    for part in ("h1", "#slices", ".person h3", ".person li", "#cards li"):
        assert MARKUP in page.locator(part).first.inner_text(), part


def test_japanese_is_drawn_with_a_font_that_has_it(page):
    session = page.context.new_cdp_session(page)
    session.send("DOM.enable")
    session.send("CSS.enable")
    root = session.send("DOM.getDocument")["root"]["nodeId"]
    title = session.send("DOM.querySelector", {"nodeId": root, "selector": ".person li span"})
    fonts = [font["familyName"] for font in session.send("CSS.getPlatformFontsForNode", title)["fonts"]]
    assert any(word in font for font in fonts for word in ("CJK", "Hiragino", "Gothic", "Meiryo")), fonts


def test_the_page_across_cutoffs_plots_and_links_to_each(visit):
    page = visit("index.html")
    assert page.locator(".chart .dot").first.is_visible()
    assert page.locator(".planted").count() == 0
    page.click(f"text={CUTOFF} >> nth=-1")
    assert page.locator("#verdict").is_visible()
