"""Patterns, boxes, captions and manifests in a real browser. No ranking matters: the findings are given."""

import json

import pytest
from playwright.sync_api import expect

from bagwise.core.findings import Example, Explanation, Finding, Section
from bagwise.core.tags import Box
from bagwise.project.check import run
from bagwise.project.check.findings import Findings
from tests.web.serving import serving

BOX = Box(0.25, 0.25, 0.5, 0.75)


@pytest.fixture
def give(monkeypatch):
    """Makes the check report these explanations' findings, in place of those on boxes and captions."""

    def give(*explanations):
        by_finding = {explanation.finding: explanation for explanation in explanations}
        section = Section(findings=list(by_finding), explain=by_finding.get)
        monkeypatch.setattr("bagwise.project.check.boxes.check_boxes", lambda *_, **__: section)
        monkeypatch.setattr(run, "Findings", lambda result, _, **more: Findings(result, [section], **more))

    return give


def now(api):
    return api.state.workspace.corrections()


def test_a_pattern_comes_first_and_leads_to_a_grid_with_its_likely_images_selected(faulty, give, open_tab):
    carriers = [image for image, tags in faulty.tags.items() if faulty.word in tags][:3]
    flags = zip(carriers, ("yes", "no", "yes"), strict=True)
    members = tuple(Finding("wrong", image, faulty.word, 0.9, flag) for image, flag in flags)
    give(Explanation(finding=Finding("confusion", "", faulty.word, 0.8, "yes", "sheep"), members=members))
    with serving(faulty.folder) as api:
        tab = open_tab(api)
        expect(tab(".finding.confusion .example")).to_have_count(3)
        tab.press("y")
        expect(tab(".actions")).to_contain_text("2 selected")
        assert tab.selected() == {carriers[0], carriers[2]}
        tab.press("r")
        expect(tab(".tile")).to_have_count(1)
        assert [image for image in carriers if "sheep" in now(api).tags(image)] == [carriers[0], carriers[2]]
        assert faulty.word not in now(api).tags(carriers[0])
        assert api.get("findings")["counts"]["confusion"] == 0


def test_boxes_are_accepted_dragged_and_answered_in_bulk(scans, give, open_tab):
    (scans / "tags.csv").unlink()
    names = sorted(path.name for path in scans.glob("*.jpg"))
    images = [{"id": at, "file_name": name, "width": 640, "height": 320} for at, name in enumerate(names)]
    objects = [{"id": at, "image_id": at, "category_id": 1, "bbox": [160, 80, 160, 160]} for at in range(20)]
    coco = {"images": images, "annotations": objects, "categories": [{"id": 1, "name": "crate"}]}
    (scans / "coco.json").write_text(json.dumps(coco))
    proposed, crop = Box(0.6, 0.2, 0.8, 0.6), Example(names[9], ("crate",), box=BOX)
    give(
        Explanation(
            finding=Finding("missing box", names[0], "crate", 0.99, "yes", box=proposed), carriers=(crop,)
        ),
        Explanation(finding=Finding("loose box", names[1], "crate", 0.98, "yes", box=BOX)),
        *(
            Explanation(finding=Finding("wrong box", name, "crate", 0.1, "no", box=BOX))
            for name in names[2:6]
        ),
    )
    with serving(scans) as api:
        tab = open_tab(api, "#review?kind=missing box")
        expect(tab(".evidence .box")).to_be_visible()
        tab.press("y")
        assert [each.box for each in now(api).objects[names[0]]] == [BOX, proposed]

        tab.page.goto(api.url + "#review?kind=loose box")
        expect(tab(".loose-box .no")).to_be_disabled()
        expect(whole := tab(".figures .picture").first).to_be_visible()
        tab.drag(whole, (0.4, 0.5), (0.9, 0.9), before_release="Escape")
        expect(tab(".loose-box .no")).to_be_disabled()
        tab.drag(whole, (0.4, 0.5), (0.5, 0.5))
        tab.drag(whole, (0.6, 0.75), (0.7, 0.85))
        tab.press("n")
        assert now(api).objects[names[1]][0].box == pytest.approx((0.35, 0.25, 0.7, 0.85), abs=0.01)

        tab.page.goto(api.url + "#word?word=Crate")
        expect(tab(".tile .box")).to_have_count(4)
        tab.press("Space", "Shift+ArrowRight")
        chosen = tab.selected()
        tab.press("w")
        tab.type("drum")
        expect(tab(".tile")).to_have_count(2)
        assert {name for name in names if now(api).objects[name][0].word == "drum"} == chosen


def test_a_captions_phrase_is_underlined_and_edited_in_place(scans, give, open_tab):
    names, caption = sorted(path.name for path in scans.glob("*.jpg")), "A green crate stands in a container."
    (scans / "tags.csv").write_text("\n".join(["image,caption", *(f"{name},{caption}" for name in names)]))
    doubts = (
        Finding("wrong phrase", name, caption, 0.9, "yes", "grey", phrase="green") for name in names[:2]
    )
    give(*(Explanation(finding=doubt, span=(2, 7)) for doubt in doubts))
    with serving(scans) as api:
        tab = open_tab(api, "#review?kind=wrong phrase")
        expect(tab(".caption mark")).to_have_text("green")
        typed = tab.finding()[0]
        tab.press("n")
        tab.page.keyboard.type("very dark")
        tab.press("Enter")
        expect(tab(".finding .name")).not_to_have_text(typed)
        suggested = tab.finding()[0]
        tab.press("r")
        assert now(api).captions[typed] == (caption.replace("green", "very dark"),)
        assert now(api).captions[suggested] == (caption.replace("green", "grey"),)


def test_a_manifest_opens_on_its_consignments_and_takes_amounts_and_goods_as_typed(scans, open_tab):
    ids = sorted(path.stem for path in scans.glob("*.jpg"))
    goods = ("8712.00,bicycles", "0303.42,frozen tuna")
    rows = (f"{id},{goods[at % 2]},{at + 1}" for at, id in enumerate(ids))
    (scans / "tags.csv").write_text("\n".join(["container,hs_code,description,quantity", *rows]))
    with serving(scans) as api:
        tab, scan = open_tab(api), f"{ids[4]}.jpg"
        expect(tab(".consignments tbody tr")).to_have_count(20)
        tab("[type=search]").fill(ids[4].lower())
        expect(tab(".consignments tbody th")).to_have_text([ids[4]])
        tab("tbody a").click()
        expect(tab(".bar button")).to_contain_text(ids[4])

        tab.page.goto(f"{api.url}#review?consignment={ids[4]}&kind=amount&all=1")
        expect(tab(".amount .marked").first).to_contain_text("bicycles × 5")
        tab.press("t")
        tab.type("Bicycles")
        expect(tab("#trouble")).to_contain_text("8712.00 bicycles is declared already")
        tab.press("t")
        tab.type("tuna")
        tab.press("n")
        tab.type("12")
        assert now(api).tags(scan) == ("8712.00", "0303.42")
        assert now(api).amounts[scan, "8712.00"].quantity == 12
