"""Teaching in a real browser."""

import numpy as np
from playwright.sync_api import expect

from bagwise import Project
from bagwise.core.answers import unpack_mask
from tests.web.serving import stored, until


def lessons(folder):
    return [answer for answer in stored(folder) if answer.about == "concept"]


def asked(tab):
    return tab(".question .hint bdi").inner_text()


def test_teach_undo_reload_save_and_delete(served, faulty, open_tab, tmp_path):
    tab = open_tab(served, "#teach")
    tab("[name=name]").fill("parcel")
    tab("[name=description]").fill(faulty.word)
    tab.press("Enter")
    tab.page.locator(".question").wait_for()
    tab("select").select_option("images")
    expect(tab(".batch li")).to_have_count(5)
    batches, images = [], []
    tab.page.on("request", lambda request: request.url.endswith("/ask") and batches.append(request))
    for key in "ynsyn":
        if len(images) == 4:
            assert batches, "the next batch is asked for before this one ends"
        images.append(asked(tab))
        tab.press(key)
    expect(tab(".batch .open")).to_have_count(5)
    assert asked(tab) not in images
    del images[2]
    assert [(own.image, own.yes) for own in lessons(faulty.folder)] == list(
        zip(images, [1, 0, 1, 0], strict=True)
    )

    tab.page.reload()
    expect(tab(".figures-so-far dd").nth(1)).to_have_text("2")
    tab.press("u")
    assert asked(tab) == images[-1]
    expect(tab(".figures-so-far dd").nth(1)).to_have_text("1")

    with tab.page.expect_download() as download:
        tab("text=Save to a file").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    assert Project.open(faulty.folder).concept("again", load=file).description == faulty.word

    tab("text=Delete…").click()
    tab("dialog .primary").click()
    expect(tab(".welcome")).to_be_visible()
    assert not lessons(faulty.folder)


def test_a_dragged_box_says_where_and_a_region_is_outlined(served, faulty, open_tab):
    served.post("concept/start", name="parcel", from_tags=False)
    tab = open_tab(served, "#teach?concept=parcel&kinds=regions")
    frame, mouse = tab(".question .picture.loaded").bounding_box(), tab.page.mouse
    tab.page.wait_for_timeout(400)  # Sooner, it would count as the second click of two.
    mouse.move(frame["x"] + 0.75 * frame["width"], frame["y"] + 0.5 * frame["height"])
    mouse.down()
    mouse.move(frame["x"] + 0.25 * frame["width"], frame["y"] + 2 * frame["height"], steps=3)
    mouse.up()
    _, mark = until(lambda: lessons(faulty.folder))
    rows, columns = np.nonzero(mask := unpack_mask(mark.mask))
    box = np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]) / len(mask)
    np.testing.assert_allclose(box, [0.25, 0.5, 0.75, 1], atol=0.03)

    tab.page.reload()
    outline = tab(".question .region .edge")
    expect(outline).to_be_visible()
    drawn = outline.evaluate("(path) => { const { x, y } = path.getBBox(); return [y, x]; }")
    tab.press("n")
    region = lessons(faulty.folder)[-1]
    assert (region.image, region.yes) == (mark.image, False)
    assert np.argwhere(unpack_mask(region.mask)).min(axis=0).tolist() == drawn


def test_a_link_starts_no_concept(served, faulty, open_tab):
    expect(open_tab(served, "#teach?concept=parcel")(".welcome")).to_be_visible()
    assert not stored(faulty.folder)
