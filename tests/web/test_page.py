"""Browse, Words and what all views share, in a real browser."""

import re
import sys
import threading
from urllib.parse import parse_qs, urlencode, urlsplit

import pytest
from playwright.sync_api import expect

from bagwise.demo.scans import draw_scans
from bagwise.indexing.default import DefaultRecipe
from tests.web.serving import serving, stored, write_tags

UNLABELLED = """() => [...document.querySelectorAll("button, a, input, select, img")]
    .filter((each) => !(each.textContent.trim() || each.ariaLabel || each.labels?.length))
    .filter((each) => !each.hasAttribute("alt") && !each.hidden)
    .map((each) => each.outerHTML)"""
CUT_OFF = """() => [...document.querySelectorAll("button:not(.plain, .chip) > span")]
    .filter((own) => {
        const lines = document.createRange();
        lines.selectNodeContents(own);
        const isBroken = lines.getClientRects().length > own.textContent.split(" ").length;
        const isOutside = own.getBoundingClientRect().right > innerWidth && !own.closest(".concept-bar");
        return own.scrollWidth > own.clientWidth || isBroken || isOutside;
    })
    .map((label) => label.textContent)"""
"""Labels that are shortened, broken within a word, or off the screen. A concept's bar scrolls sideways."""


def test_search_zoom_and_contrast(served, faulty, open_tab):
    tab = open_tab(served, "#browse")
    expect(tab(".tile")).to_have_count(len(faulty.tags))
    tab.press("/")
    tab.page.keyboard.type(faulty.word)
    tab.press("Enter")
    expect(tab(".found")).to_contain_text("nearest to")
    assert tab(".tile").first.get_attribute("title") == served.state.project.search(faulty.word)[0].image

    tab("select").select_option("tag")
    tab("[type=search]").press("Enter")
    expect(tab(".tile")).to_have_count(sum(faulty.word in tags for tags in faulty.tags.values()))
    image = tab(".tile").first.get_attribute("title")
    tab.press("Enter")
    expect(tab(".viewer .loaded")).to_be_visible()
    tab.press("0")
    expect(tab(".viewer output")).to_have_text("100%")
    tab.page.get_by_label("Contrast").fill("1")
    assert "contrast(2)" in tab(".viewer img").evaluate("(img) => img.style.filter")
    tab.press("x")
    assert [(own.about, own.image) for own in stored(faulty.folder)] == [("exclude", image)]
    tab.press("f")
    expect(tab(".found")).to_contain_text(f"most like {image}")


def test_a_grid_of_millions_draws_and_fetches_only_what_is_in_view(served, faulty, open_tab):
    total, asked = 3_000_000, []

    def endless(route):
        values = parse_qs(urlsplit(route.request.url).query)
        asked.append(skip := int(values["skip"][0]))
        numbers = range(skip, min(skip + int(values["count"][0]), total))
        items = [
            {"key": number, "image": faulty.image, "tags": [{"word": f"#{number}"}]} for number in numbers
        ]
        route.fulfill(json={"items": items, "total": total})

    tab = open_tab(served, "#words")
    tab.page.route("**/api/images?*", endless)
    expect(tab(".words table")).to_be_visible()
    tab.press("3")
    expect(tab(".found")).to_have_text("3,000,000 images")
    tab.press("End")
    expect(tab(".tile.cursor")).to_have_text(f"#{total - 1}")
    expect(tab(".tile.cursor")).to_be_in_viewport(ratio=0.9)
    assert tab(".tile").count() < 60 and len(asked) < 6

    total = 591
    tab.page.reload()
    tab(".tile").first.click()
    tab(".grid").evaluate("(grid) => grid.scrollTo(0, grid.scrollHeight)")
    tab("#tile-590").click(modifiers=["Shift"])
    expect(tab(".actions")).to_contain_text("591 images selected")


def test_words_are_merged_ignored_and_taught(served, faulty, open_tab):
    tab = open_tab(served, "#words?order=word")
    first, second, third = sorted({word for tags in faulty.tags.values() for word in tags})[:3]
    current = tab("tr[aria-current=true] th")
    expect(current).to_have_text(first)
    tab.press("m")
    tab.type(third)
    expect(current).to_have_text(second)
    tab.press("i")
    expect(current).to_have_text(third)
    corrections = served.state.workspace.corrections()
    assert (corrections.merged, corrections.ignored) == ({first: third}, {second})

    tab("text=Ignored and merged").click()
    expect(tab("tbody tr")).to_have_count(2)
    tab.press("x", "x")
    corrections = served.state.workspace.corrections()
    assert (corrections.merged, corrections.ignored) == ({}, set())
    served.settle()
    tab(".chip >> text=All").click()
    expect(current).to_have_text(first)
    tab.press("t")
    expect(tab(".question h2")).to_contain_text(first)


def test_in_words_an_action_hits_the_row_that_was_seen(served, faulty, open_tab):
    tab, current = open_tab(served, "#words?order=count"), "tr[aria-current=true] th"
    tab.double_click(tab("tr[aria-current=true] >> text=Ignore"))
    assert len(stored(faulty.folder)) == 1
    word = tab(current).inner_text()
    served.post("tag", images=list(faulty.tags), word="everywhere", applies=True)
    expect(tab("tbody th").first).to_have_text("everywhere")
    expect(tab(current)).to_have_text(word)


def test_back_closes_the_viewer_and_keeps_the_filter_and_the_place(served, faulty, open_tab):
    tab = open_tab(served, "#review?kind=wrong&all=1")
    tab.finding()
    tab.press("n", "j", "j")
    place, address = tab.finding(), tab.page.url
    tab.press("z")
    expect(tab(".viewer >> text=Undo")).to_be_disabled()  # The last answer was about another image.
    tab.page.go_back()
    expect(tab(".viewer")).to_have_count(0)
    tab.press("g")
    expect(tab(".tile").first).to_be_visible()
    tab.press("Enter", "h", "ArrowRight")
    expect(tab(".viewer .heat")).to_be_visible()
    tab.press("Escape")
    tab.page.wait_for_function("() => !history.state")
    tab.press("b")
    assert (tab.finding(), tab.page.url) == (place, address)


def test_messages_are_true_and_go_away(served, faulty, open_tab, monkeypatch):
    served.post("tag", images=list(faulty.tags), word="container", applies=True)
    tab = open_tab(served, "#review?word=car%20tyers")
    expect(tab(".empty")).to_contain_text("not in use. Did you mean “car tyres”")
    tab.page.goto(served.url + "#review?kind=mismatch&all=1")
    expect(tab(".verdict .no")).to_contain_text("remove all but the confirmed “container”")

    served.settle()
    go_on, run = threading.Event(), served.state.project.checker.run
    monkeypatch.setattr(served.state.project.checker, "run", lambda: go_on.wait() and run())
    try:
        served.post("rescan")
        tab("text=Rescan").click()
        expect(tab("#trouble")).to_contain_text("still at work")
    finally:
        go_on.set()
    expect(tab("#trouble")).to_be_empty()


@pytest.mark.parametrize("size", [(1280, 720), (375, 667)])
def test_no_control_is_cut_off_and_the_answers_are_in_view(served, faulty, open_tab, size):
    served.post("concept/start", name="parcel", example=faulty.image)
    tab = open_tab(served)
    tab.page.set_viewport_size(dict(zip(("width", "height"), size, strict=True)))
    for place, control in [
        ("#review?kind=wrong&all=1", ".verdict .no"),
        (f"#word?word={faulty.word}", ".actions .no"),
        ("#words", "tr[aria-current=true] >> text=Teach this word"),
        ("#browse", "text=Add a tag…"),
        ("#teach?concept=parcel", ".teach:has(.matches) .answers .no"),
    ]:
        tab.page.goto(served.url + place)
        expect(tab(control)).to_be_in_viewport(ratio=0.95)
        assert tab.page.evaluate(CUT_OFF) == []
    tab.press("a")
    expect(tab(".given li")).to_have_count(1)
    assert tab.page.evaluate(CUT_OFF) == []


def test_tags_and_names_stay_text_and_every_control_has_a_label(faulty, open_tab):
    word = '<img src=x onerror=alert(1)> & "it\'s" #?%20'
    name = "a&b=#%2F 'é'.jpg" if sys.platform == "win32" else '<b onclick="alert(1)">a&b=#%2F é?.jpg'
    (faulty.folder / faulty.image).rename(faulty.folder / name)
    del faulty.tags[faulty.image]
    write_tags(faulty.folder, faulty.tags | {name: [word]})
    with serving(faulty.folder) as api:
        api.post("concept/start", name=word)
        tab, requests = open_tab(api), []
        tab.page.on("request", lambda request: requests.append(request.url))
        for view, values, selector in [
            ("word", {"word": word}, ".tile .tags"),
            ("browse", {"by": "tag", "query": word}, ".tile .tags"),
            ("words", {"query": word}, "tbody th"),
            ("teach", {"concept": word}, ".question h2"),
            ("review", {"word": word, "kind": "wrong", "all": 1}, ".finding h2"),
        ]:
            tab.page.goto(f"{api.url}#{view}?{urlencode(values)}")
            expect(tab(selector)).to_contain_text(word)
            assert tab("[onerror], [onclick]").count() == 0
            assert tab.page.evaluate(UNLABELLED) == []
        expect(tab(".finding .name")).to_have_text(name)
        expect(tab(".figures img")).to_have_js_property("naturalWidth", 640)
        tab.press("n")
        expect(tab("#taken")).to_contain_text(f"“{word}” from {name}")
        assert all(url.startswith(api.url) for url in requests)


def test_help_lists_the_keys_and_the_theme_is_kept(served, open_tab):
    tab = open_tab(served, "#review?kind=wrong&all=1")
    tab.finding()
    tab.press("?")
    expect(tab(".help")).to_contain_text("No, remove it")
    tab.press("n", "Escape")
    assert not served.state.workspace.answer_log.answers()
    light = tab("body").evaluate("(body) => getComputedStyle(body).backgroundColor")
    tab.press("d")
    tab.page.reload()
    expect(tab("html")).to_have_attribute("data-theme", "dark")
    expect(tab("body")).not_to_have_css("background-color", light)


def test_the_page_works_on_what_is_indexed_so_far(scans, open_tab, monkeypatch):
    allowed, encode = threading.Semaphore(1), DefaultRecipe.encode
    monkeypatch.setattr(DefaultRecipe, "encode", lambda *arguments: allowed.acquire() and encode(*arguments))
    monkeypatch.setattr("bagwise.project.workspace.FIRST_ROUND", 1)
    draw_scans(scans, 2, seed=7)
    with serving(scans, wait=False) as api:
        try:
            tab = open_tab(api, "#browse")
            expect(tab("#activity")).to_contain_text("Indexing")
            expect(tab(".found")).to_have_text(re.compile("2[01] images"))
        finally:
            allowed.release(2)
        expect(tab(".tile")).to_have_count(22)
