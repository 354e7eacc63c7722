"""Teaching in a real browser."""

import numpy as np
from playwright.sync_api import expect

from bagwise import Project
from bagwise.core.answers import unpack_mask
from bagwise.regions.masks import bounding_box
from tests.web.serving import stored, until


def given(folder):
    return [answer for answer in stored(folder) if answer.about == "concept"]


def asked(tab):
    return tab(".question .hint bdi").inner_text()


def test_teach_undo_change_and_tag(served, faulty, open_tab):
    served.post("concept/start", name="other")
    tab = open_tab(served, "#teach")
    tab("[name=name]").fill("parcel")
    tab("[name=description]").fill(faulty.word)
    tab.page.keyboard.press("Enter")
    tab(".question").wait_for()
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
    assert [(own.image, own.yes) for own in given(faulty.folder)] == list(
        zip(images, [1, 0, 1, 0], strict=True)
    )

    tab(".chip:has-text('other')").click()
    expect(tab(".question h2")).to_contain_text("other")
    expect(tab("#undo button")).to_be_disabled()
    tab.page.go_back()
    tab.page.reload()
    expect(tab(".figures-so-far dd").nth(1)).to_have_text("2")
    expect(tab(".progress-panel > p")).to_contain_text("Keep going")
    tab.press("u")
    assert asked(tab) == images[-1]
    expect(tab(".figures-so-far dd").nth(1)).to_have_text("1")

    tab.press("a")
    expect(tab(".given li")).to_have_count(3)
    tab(f".given [aria-label='{images[0]}'] .no").click()
    expect(tab(".given li").last.locator(".no")).to_have_attribute("aria-pressed", "true")
    tab(f".given [aria-label='{images[1]}'] >> text=Remove").click()
    expect(tab(".given li")).to_have_count(2)
    assert [(own.image, own.yes) for own in given(faulty.folder)] == [(images[2], True), (images[0], False)]

    tab.press("Escape", "t")
    count = int(tab(".cut-offs label").first.inner_text().split()[0])
    tab("dialog .primary").click()
    tags = until(lambda: [own.image for own in stored(faulty.folder) if own.about == "tag"])
    assert len(tags) == count and images[2] in tags and images[0] not in tags


def test_describe_save_rename_delete_and_load(served, faulty, open_tab, tmp_path):
    served.post("concept/start", name="a/b", description="wheels", example=faulty.image)
    tab = open_tab(served, "#teach")
    tab("[name=name]").fill("A/B")
    tab("[name=description]").fill("something else")
    tab.page.keyboard.press("Enter")
    expect(tab("dialog h2")).to_contain_text("already")
    tab("dialog .primary").click()
    tab(".figures-so-far").wait_for()
    tab("text=Describe…").click()
    expect(tab("dialog input")).to_have_value("wheels")
    with tab.page.expect_request("**/concept/ask"):
        tab.type(faulty.word)

    with tab.page.expect_download() as download:
        tab("text=Save to a file").click()
    download.value.save_as(file := tmp_path / download.value.suggested_filename)
    assert file.name == "a-b.concept"
    tab("text=Rename…").click()
    tab.type("parcel")
    expect(tab(".chips a")).to_have_text(["parcel"])
    tab("text=Delete…").click()
    tab("dialog .primary").click()
    expect(tab(".welcome")).to_be_visible()
    assert not given(faulty.folder)

    with tab.page.expect_file_chooser() as chooser:
        tab("text=Load from a file…").click()
    chooser.value.set_files(file)
    tab("dialog .primary").click()
    expect(tab(".chips a")).to_have_text(["a-b"])
    assert Project.open(faulty.folder).concept("a-b").description == faulty.word
    refused = served.http.post("concept/load", json={"name": "junk", "content": "anVuaw=="})
    assert refused.json()["detail"].startswith("This file: it is damaged")


def test_pointing_at_an_example_then_an_outlined_region_on_a_phone(served, faulty, open_tab):
    tab = open_tab(served, "#browse")
    tab(".tile").first.dblclick()
    tab("text=Teach from this example…").click()
    tab.drag(tab(".example-image .picture.loaded"), (0.75, 0.5), (0.25, 1.2))
    tab("[name=name]").fill("parcel")
    tab("dialog .primary").click()
    _, mark = until(lambda: given(faulty.folder))
    np.testing.assert_allclose(bounding_box(unpack_mask(mark.mask)), [0.25, 0.5, 0.75, 1], atol=0.03)
    tab(".matches .box").first.wait_for()

    tab.page.set_viewport_size({"width": 375, "height": 620})
    tab("select").select_option("regions")
    outline = tab(".question .outline .edge")
    drawn = outline.evaluate(
        "(path) => { const b = path.getBBox(); return [b.x, b.y, b.x + b.width, b.y + b.height]; }"
    )
    for control in (".answers .yes", ".answers .no", ".question .picture"):
        expect(tab(control)).to_be_in_viewport(ratio=0.99)
    tab.press("z")
    expect(tab(".viewer .outline .edge")).to_be_visible()
    tab.press("Escape")
    with tab.page.expect_response("**/concept/answer"):
        tab.page.keyboard.press("y")
    tab.page.keyboard.press("y")  # The second press of two is not about the next question.
    tab.rest()
    [_, _, region] = given(faulty.folder)
    assert (region.image, region.yes) == (mark.image, True)
    np.testing.assert_allclose(bounding_box(unpack_mask(region.mask)), drawn, atol=0.03)

    image = asked(tab)
    tab.drag(tab(".question .picture.loaded"), (0.2, 0.2), (0.6, 0.6), before_release="Escape")
    tab.drag(tab(".question .picture.loaded"), (0.5, 0.5), (0.5, 0.5))
    tab.rest()
    assert [(own.image, own.pointed) for own in given(faulty.folder)[3:]] == [(image, False), (image, True)]


def test_heat_maps_and_boxes_follow_the_matches_and_only_a_taught_concept_is_exported(
    served, faulty, open_tab
):
    served.post("concept/start", name="untaught")
    served.post("concept/start", name="parcel", example=faulty.image)
    tab = open_tab(served, "#browse?by=concept&query=parcel")
    expect(tab(".tile").first.locator(".box").first).to_be_visible()
    tab.press("Enter", "h")
    expect(tab(".viewer .box").first).to_be_visible()
    tab.press("ArrowRight")
    expect(tab(".viewer h2")).not_to_have_text(faulty.image)
    expect(tab(".viewer .heat")).to_be_visible()

    tab.press("Escape")
    tab.page.wait_for_function("() => !history.state")
    tab.press("e")
    expect(tab("dialog fieldset label")).to_have_text(["parcel"])
    tab("dialog fieldset input").check()
    with tab.page.expect_download() as download:
        tab("dialog .primary").click()
    assert "parcel" in download.value.path().read_text("utf-8")


def test_a_link_starts_no_concept(served, faulty, open_tab):
    expect(open_tab(served, "#teach?concept=parcel")(".welcome")).to_be_visible()
    assert not stored(faulty.folder)
