"""Browse, Words and what all views share, in a real browser."""

import sys
import threading
from urllib.parse import parse_qs, urlencode, urlsplit

from playwright.sync_api import expect

from bagwise.demo.scans import draw_scans
from bagwise.indexing.default import DefaultRecipe
from tests.web.serving import serving, stored, write_tags

UNLABELLED = """() => [...document.querySelectorAll("button, a, input, select, img")]
    .filter((each) => !(each.textContent.trim() || each.ariaLabel || each.labels?.length))
    .filter((each) => !each.hasAttribute("alt"))
    .map((each) => each.outerHTML)"""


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
        items = [{"image": faulty.image, "tags": [{"word": f"#{number}"}]} for number in numbers]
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
    assert not served.state.workspace.records.answers()
    light = tab("body").evaluate("(body) => getComputedStyle(body).backgroundColor")
    tab.press("d")
    tab.page.reload()
    expect(tab("html")).to_have_attribute("data-theme", "dark")
    expect(tab("body")).not_to_have_css("background-color", light)


def test_the_page_opens_while_images_are_indexed(scans, open_tab, monkeypatch):
    go_on, encode = threading.Event(), DefaultRecipe.encode
    monkeypatch.setattr(DefaultRecipe, "encode", lambda *arguments: go_on.wait() and encode(*arguments))
    draw_scans(scans, 2, seed=7)
    with serving(scans, wait=False) as api:
        try:
            tab = open_tab(api, "#browse")
            expect(tab(".empty")).to_contain_text("0 of 2")
        finally:
            go_on.set()
        expect(tab(".tile")).to_have_count(22)
