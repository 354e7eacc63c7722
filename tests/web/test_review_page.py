"""Review in a real browser, with undo, reload, a second tab, failures and export."""

import re
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import expect

from bagwise.store.database import unwritable
from tests.web.serving import read_tags, serving, stored, write_tags

WRONG = "#review?kind=wrong&all=1"
PRESS_AGAIN_AT_THE_NEXT_CARD = """() => new MutationObserver((_, observer) => {
    observer.disconnect();
    const press = new KeyboardEvent("keydown", { key: "y", bubbles: true });
    setTimeout(() => document.body.dispatchEvent(press), 50);
}).observe(document.querySelector(".front"), { childList: true })"""


def word_in(question):
    return re.search("“(.*)”", question)[1]


def test_answers_by_key_reach_the_export(served, faulty, open_tab):
    tab = open_tab(served, WRONG + "&" + urlencode({"word": faulty.word}))
    seen = []
    for key in "nywx":
        seen.append(tab.finding()[0])
        tab.press(key)
        if key == "w":
            tab.type("barrels")
            expect(tab("#taken")).to_contain_text("Replaced")
            expect(tab(".finding .name")).not_to_have_text(seen[-1])
    tab.press("e")
    with tab.page.expect_download() as download:
        tab("dialog .primary").click()
    exported, (removed, kept, replaced, excluded) = read_tags(download.value.path()), seen
    assert faulty.word not in exported[removed] + exported[replaced]
    assert faulty.word in exported[kept] and "barrels" in exported[replaced]
    assert excluded not in exported
    expect(tab("dialog .result")).to_contain_text("1 image excluded")
    assert read_tags(faulty.folder / "tags.csv") == faulty.tags

    (faulty.folder / ".bagwise/exports/tags.csv").write_text("edited by hand")
    tab("dialog .primary").click()
    expect(tab("dialog .result")).to_contain_text("Not exported")
    tab("text=Replace it all the same").click()
    tab("dialog .primary").click()
    expect(tab("dialog .result")).to_contain_text("Wrote")


def test_an_answer_outlasts_a_reload_and_a_check_and_can_still_be_undone(served, faulty, open_tab):
    tab = open_tab(served, WRONG)
    image, question = first = tab.finding()
    tab.press("n")
    [answer] = stored(faulty.folder)
    assert (answer.image, answer.word, answer.yes) == (image, word_in(question), False)
    served.settle()
    tab.page.reload()
    assert tab.finding() != first
    tab.press("u")
    assert tab.finding() == first
    assert not stored(faulty.folder)
    expect(tab("#undo button")).to_be_disabled()


def test_a_finding_that_another_tab_has_answered_stays_in_front_and_says_so(served, faulty, open_tab):
    served.state.workspace.answer_log.by = "Inspector 7"
    one, two = open_tab(served, WRONG), open_tab(served, WRONG)
    first = one.finding()
    assert two.finding() == first
    one.press("y")
    expect(two(".settled-elsewhere")).to_contain_text("Inspector 7 has answered this")
    two.press("n", "u")
    assert two.finding() == first and [own.yes for own in stored(faulty.folder)] == [True]
    two.press("s")
    expect(two(".settled-elsewhere")).to_have_count(0)
    assert two.finding() != first


def test_an_answer_that_crosses_another_tabs_is_refused(served, faulty, open_tab):
    one, two = open_tab(served, WRONG), open_tab(served, WRONG)
    assert one.finding() == two.finding()
    status = served.get("status")
    two.page.route("**/api/status?*", lambda route: route.fulfill(json=status))  # It has not heard yet.
    one.press("y")
    two.press("n")
    expect(two("#trouble")).to_contain_text(re.compile("Not saved.*otherwise since you saw it"))
    assert [own.yes for own in stored(faulty.folder)] == [True]
    two.press("y")
    expect(two("#taken")).to_contain_text("Said already")
    expect(two("#undo button")).to_be_disabled()


def test_a_failed_save_says_so_and_keeps_the_finding(served, faulty, open_tab, monkeypatch):
    def full_disk(answers, **_):
        raise unwritable(faulty.folder, "database or disk is full")

    tab = open_tab(served, WRONG)
    first = tab.finding()
    with monkeypatch.context() as patch:
        patch.setattr(served.state.workspace.answer_log, "add", full_disk)
        tab.press("n")
    expect(tab("#trouble")).to_contain_text(re.compile("Not saved.*disk is full"))
    assert (tab.finding(), tab("#taken").inner_text()) == (first, "")
    tab.press("n")
    expect(tab("#trouble")).to_be_empty()
    assert len(stored(faulty.folder)) == 1


def test_the_page_says_when_the_server_is_gone_and_goes_on_when_it_is_back(faulty, open_tab):
    with serving(faulty.folder) as api:
        tab = open_tab(api, WRONG)
        tab.finding()
        tab.press("n")
    tab.press("n")
    expect(tab("#trouble")).to_contain_text("Not saved")
    expect(tab("#trouble")).to_contain_text("cannot be reached")
    with serving(faulty.folder, port=api.port):
        expect(tab("#trouble")).not_to_contain_text("cannot be reached")
        assert len(stored(faulty.folder)) == 1
        tab.press("u")
        assert not stored(faulty.folder)


def test_a_held_key_a_double_press_or_a_double_click_answers_once(served, faulty, open_tab):
    tab = open_tab(served, WRONG)
    tab.finding()
    for _ in range(3):
        tab.rest()
        tab.page.keyboard.down("y")
    tab.page.keyboard.up("y")
    tab.double_click(tab(".verdict .yes"))
    tab.page.evaluate(PRESS_AGAIN_AT_THE_NEXT_CARD)
    tab.press("y")
    assert len(stored(faulty.folder)) == 3


def test_one_answer_covers_near_copies(faulty, open_tab):
    Image.open(faulty.folder / faulty.image).save(faulty.folder / "resaved.jpg", quality=70)
    write_tags(faulty.folder, faulty.tags | {name: ["rare"] for name in (faulty.image, "resaved.jpg")})
    with serving(faulty.folder) as api:
        tab = open_tab(api, WRONG + "&word=rare")
        expect(tab(".copies")).to_contain_text("Answer for its near-copy too")
        tab.press("c", "n")
        expect(tab(".empty")).to_contain_text("No findings here")
        assert {answer.image for answer in stored(faulty.folder)} == {faulty.image, "resaved.jpg"}
        tab.press("u")
        assert not stored(faulty.folder)


def test_a_words_grid_decides_many_at_once(served, faulty, open_tab):
    tab = open_tab(served, "#word?" + urlencode({"word": faulty.word}))
    carriers = sum(faulty.word in tags for tags in faulty.tags.values())
    expect(tab(".tile")).to_have_count(carriers)
    tab.press("Space", "Shift+ArrowRight")
    chosen = tab.selected()
    tab.double_click(tab(".actions .no"))
    assert len(chosen) == 2
    assert {(own.image, own.yes) for own in stored(faulty.folder)} == {(image, False) for image in chosen}
    served.settle()  # This check has no rows for them.
    tab.press("u")
    expect(tab(".tile")).to_have_count(carriers)

    tab.press("a")
    chosen = tab.selected()
    served.post("tag", images=[faulty.image], word=faulty.word, applies=False)
    expect(tab(".actions")).to_contain_text(f"{carriers - 1} selected")
    assert tab.selected() == chosen - {faulty.image}


def test_a_fault_in_the_tag_file_is_shown_and_can_be_mended(faulty, open_tab):
    (faulty.folder / "tags.csv").write_text('image,tags\na.jpg,"never closed\nb.jpg,x\n')
    with serving(faulty.folder) as api:
        tab = open_tab(api, WRONG)
        expect(tab(".failed")).to_contain_text("tags.csv")
        write_tags(faulty.folder, faulty.tags)
        tab("text=Try again").click()
        assert tab.finding()
