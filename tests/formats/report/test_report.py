import io
from collections import Counter

import numpy as np
import pytest
from PIL import Image

from bagwise.core.findings import Consignment, Example, Explanation, Finding, WordSummary
from bagwise.core.tags import Box
from bagwise.formats.report import percent, write_report

RED, BLUE = (220, 30, 30), (30, 30, 220)
BROKEN_WORDS = r"""() => [...document.querySelectorAll("th, td")].flatMap((cell) => [...cell.childNodes])
    .flatMap((node) => [...(node.data ?? "").matchAll(/\w+/g)].filter(({ 0: word, index }) => {
        const range = new Range();
        range.setStart(node, index), range.setEnd(node, index + word.length);
        return range.getClientRects().length > 1;
    }).map(([word]) => word))"""


def thumbnail(example, is_large):
    jpeg = io.BytesIO()
    Image.new("RGB", (320, 160), BLUE if example.reference else RED).save(jpeg, "JPEG")
    return jpeg.getvalue()


def explained(
    kind="wrong", tag="cow", *, image="a.jpg", suggestion="", flagged="yes", reason="Why.", **evidence
):
    usual = {
        "tags": ("grass", "cow"),
        "lookalikes": (Example("b.jpg", ("horse", "grass")),),
        "carriers": (Example("c.jpg", ("Cow", "barn")),) if tag else (),
    }
    return Explanation(
        finding=Finding(kind, image, tag, 0.87, flagged, suggestion, reason), **usual | evidence
    )


def summarised(word, *, judged=True, expected_wrong=1.0, description=""):
    return WordSummary(
        word=word,
        description=description,
        count=20,
        separation=0.9 if judged else 0.52,
        judged=judged,
        flagged=1,
        expected_wrong=expected_wrong,
    )


def write(path, explanations, **options):
    usual = {"title": "Farm", "summary": "About 1 of 9 tags look wrong.", "words": [], "jpeg": thumbnail}
    write_report(path, explanations=explanations, **usual | options)


@pytest.fixture
def show(browser, tmp_path):
    """Open a report without scripts. It must ask for no other file, and break none of its own policy."""
    path, requests, complaints = tmp_path / "report.html", [], []
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))

        def show(*explanations, **options):
            write(path, explanations, **options)
            page.goto(path.as_uri())
            return page

        yield show
    assert requests == [path.as_uri()]
    assert not complaints


def colour(element):
    shot = Image.open(io.BytesIO(element.screenshot())).convert("RGB")
    return shot.getpixel((shot.width // 2, shot.height // 2))


def test_a_finding_shows_its_word_its_suggestion_and_its_evidence(show):
    page = show(explained(suggestion="horse", copies=("a copy.jpg",)), notes=["Two rows name no image."])
    assert page.locator(".verdict .tags li").all_inner_texts() == ["grass", "cow"]
    assert page.locator(".marked").all_inner_texts() == ["cow", "Cow"]
    assert page.locator(".suggestion").inner_text() == "horse"
    assert page.locator(".evidence section").first.locator("li").all_inner_texts() == ["horse", "grass"]
    for text in ("87% likely", "Why.", "a.jpg", "a copy.jpg", "Two rows name no image.", "About 1 of 9"):
        assert text in page.inner_text("body")


def test_an_image_and_its_namesake_in_the_reference_are_both_drawn(show):
    page = show(explained(lookalikes=(Example("a.jpg", (), reference=True),)))
    np.testing.assert_allclose(colour(page.locator(".subject > svg")), RED, atol=8)
    np.testing.assert_allclose(colour(page.locator(".evidence svg").first), BLUE, atol=8)


def test_the_place_is_outlined_where_it_lies_on_the_image(show):
    page = show(explained("missing", "dog", place=Box(0.25, 0.5, 0.75, 1)))
    image, place = page.locator(".subject use").bounding_box(), page.locator("rect.place").bounding_box()
    expected = [image["x"] + image["width"] / 4, image["y"] + image["height"] / 2, image["width"] / 2]
    np.testing.assert_allclose([place["x"], place["y"], place["width"]], expected, atol=5)


def test_twins_stand_side_by_side_with_their_tags(show):
    page = show(explained("duplicate", "", suggestion="b.jpg"))
    first, second = page.locator(".pair figure").all()
    assert first.bounding_box()["y"] == second.bounding_box()["y"]
    assert second.locator("figcaption").inner_text().split() == ["b.jpg", "horse", "grass"]
    assert "87% alike" in page.inner_text("article")


def test_each_filter_leaves_only_its_kind(show):
    kinds = ["wrong", "missing", "mismatch", "unusual", "duplicate"]
    page = show(*(explained(kind, suggestion="b.jpg") for kind in kinds))
    for kind in kinds:
        page.click(f"label.{kind}")
        assert page.locator("article:visible").get_attribute("class") == kind
    page.click("label:has-text('All')")
    assert page.locator("article:visible").count() == 5


def test_findings_that_are_not_flagged_say_so_and_are_counted_apart(show):
    page = show(explained(), explained(flagged="unsure"), explained(flagged="no"))
    assert page.locator("label").all_text_contents() == ["All 3", "Wrong tag 1", "Not flagged 2"]
    page.click("label.unflagged")
    assert page.locator("article:visible .chance i").all_inner_texts() == ["unsure", "not flagged"]
    assert page.locator("article:visible").count() == 2


def test_cargo_leads_with_its_consignments_and_shows_descriptions(show):
    meanings = {"9302.00": "pistols", "8712.00": "bicycles"}
    finding = explained("missing", "9302.00", tags=("8712.00",), carriers=(Example("c.jpg", ("930200",)),))
    page = show(
        finding,
        domain="cargo",
        consignments=[
            Consignment("MSCU1", 0.96, True, "Pistols are not declared.", ("a.jpg",)),
            *(Consignment(f"DEMU{number}", 0.1, False, "") for number in range(9)),
        ],
        describe=lambda code: meanings.get(code, ""),
        canonical=lambda code: code.replace(".", ""),
    )
    text = page.locator("body").text_content()
    for part in ("Undeclared goods", "9302.00 pistols", "8712.00 bicycles"):
        assert part in text
    assert page.locator(".marked").all_inner_texts() == ["930200"]
    assert page.locator("h2").first.inner_text() == "1 of 10 consignments to open"
    assert page.locator("tr.open").inner_text().split("\t") == [
        "MSCU1",
        "yes",
        "96%",
        "Pistols are not declared.",
    ]
    assert (
        page.locator(page.locator("tr.open a").get_attribute("href")).locator(".owner").inner_text()
        == "MSCU1"
    )


def test_a_box_is_shown_in_its_picture_and_enlarged_beside_crops_of_both_classes(show):
    box, asked = Box(0.4, 0.4, 0.6, 0.6), []
    finding = Finding("wrong box", "a.jpg", "cow", 0.9, "yes", "horse", "Why.", box)
    crops = {
        name: (Example("b.jpg", (word,), box=box),)
        for name, word in [("carriers", "cow"), ("suggested", "horse")]
    }
    page = show(
        Explanation(finding=finding, **crops), jpeg=lambda *given: asked.append(given[0]) or thumbnail(*given)
    )
    assert {(each.image, each.crop is None) for each in asked} == {
        ("a.jpg", True),
        ("a.jpg", False),
        ("b.jpg", False),
    }
    for figure, share in zip(page.locator(".pair figure").all(), (0.2, 1 / 1.7), strict=True):
        outline, image = (figure.locator(part).bounding_box() for part in ("rect.claimed", "use"))
        assert outline["width"] == pytest.approx(share * image["width"], abs=6)
    assert page.locator(".evidence .marked").all_inner_texts() == ["cow", "horse"]


def test_the_doubted_phrase_of_a_caption_is_underlined(show):
    finding = Finding("wrong phrase", "a.jpg", "A red dog by a red car", 0.9, "yes", "blue", phrase="red")
    page = show(Explanation(finding=finding, span=(15, 18)), domain="captions")
    assert page.inner_html(".caption") == "A red dog by a <mark>red</mark> car"
    assert "underline" in page.locator("mark").evaluate("(mark) => getComputedStyle(mark).textDecorationLine")


def test_a_pattern_shows_its_images_and_a_reason_all_that_it_counts(show):
    members = tuple(Finding("wrong", f"{number}.jpg", "cow", 0.9, "yes") for number in range(40))
    pattern = Explanation(finding=Finding("confusion", "", "cow", 0.9, "yes", "sheep"), members=members)
    page = show(pattern, explained(lookalikes=tuple(Example(f"{number}.jpg", ()) for number in range(10))))
    assert "its 40 images" in page.inner_text(".confusion h3")
    assert [each.locator("figure").count() for each in page.locator(".many").all()] == [10, 10]


def test_words_are_listed_worst_first_and_apart_if_they_cannot_be_judged(show):
    words = [summarised("cow"), summarised("2019", judged=False), summarised("sky", expected_wrong=5)]
    page = show(words=words)
    judged, unjudged = page.locator("tbody").all()
    assert judged.locator("tr").first.inner_text().split() == ["sky", "20", "90%", "1", "5.0", "25%"]
    assert unjudged.locator("th").all_inner_texts() == ["2019"]
    assert "no findings" in page.inner_text("main")


def test_the_users_text_stays_text(show):
    text = "</title></style><b id='markup'>\"&amp; {{ 7 }}"
    finding = explained(
        tag=text, image=text, suggestion=text, reason=text, tags=(text,), carriers=(Example(text, (text,)),)
    )
    words = [summarised(text, description=text)]
    page = show(finding, title=text, summary=text, notes=[text], words=words, describe=lambda word: text)
    assert page.locator("#markup").count() == 0
    assert page.inner_text("h1") == page.inner_text(".reason") == text


def test_long_names_and_many_tags_fit_a_phone(show):
    tags = (*(f"word{number}" for number in range(200)), "cow")
    finding = explained(image="x" * 300, tags=tags, carriers=(Example("c.jpg", ("y" * 300, *tags)),))
    page = show(finding, words=[summarised("z" * 300)])
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.locator(".marked").all_inner_texts() == ["cow", "cow"]
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_tables_break_no_word_on_a_phone(show):
    words = [summarised("8712.00", description="refrigerators and dishwashers")]
    consignments = [Consignment("MSCU1234567", 0.96, True, "Undeclared refrigerators.")]
    page = show(words=words, consignments=consignments, domain="cargo")
    page.set_viewport_size({"width": 320, "height": 700})
    assert page.evaluate(BROKEN_WORDS) == []
    assert page.evaluate("document.documentElement.scrollWidth") == 320


def test_a_dark_screen_gets_a_dark_page_and_paper_does_not(show):
    page = show(explained())
    page.emulate_media(color_scheme="dark")
    assert max(colour(page.locator("nav"))) < 60
    page.emulate_media(media="print")
    assert page.evaluate("getComputedStyle(document.body).color") == "rgb(29, 33, 39)"


def test_each_image_is_fetched_and_stored_once(tmp_path):
    calls = Counter()

    def counted(example, is_large):
        calls[example.image] += 1
        return thumbnail(example, is_large)

    write(tmp_path / "report.html", [explained(), explained(image="b.jpg")] * 10, jpeg=counted)
    assert calls == {"a.jpg": 1, "b.jpg": 1, "c.jpg": 1}
    assert (tmp_path / "report.html").read_text("utf-8").count("data:image/") == 3


def test_a_file_name_that_is_not_unicode_does_not_stop_the_report(tmp_path):
    write(tmp_path / "report.html", [explained(image="caf\udce9.jpg")])
    assert "caf?.jpg" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("share", "text"), [(0, "0%"), (0.004, "<1%"), (0.5, "50%"), (0.999, ">99%")])
def test_percentages_never_round_to_certainty(share, text):
    assert percent(share) == text
