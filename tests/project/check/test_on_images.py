"""With the real models."""

import shutil
from dataclasses import replace

import pytest
from PIL import Image, ImageOps

from bagwise import InputError, Project
from bagwise.indexing.histograms import HistogramRecipe
from bagwise.project.check import mirrored
from bagwise.project.check.tagged import READABLE, TaggedCollection
from tests.synthetic import the
from tests.tiny import noise, read_tags, write_tags


def test_flips_and_crops_do_not_vouch_for_a_wrong_tag(scans):
    tags = read_tags(scans / "tags.csv")
    name = next(name for name, text in tags.items() if "bicycles" not in text and "motor" not in text)
    write_tags(scans, tags | {name: "bicycles"})
    project = Project.open(scans)
    alone = the(project.check(), "wrong", name)

    with Image.open(scans / name) as image:
        ImageOps.mirror(image).save(scans / "flipped.jpg")
        image.crop((30, 12, image.width - 25, image.height - 15)).save(scans / "cropped.jpg")
    write_tags(scans, tags | dict.fromkeys([name, "flipped.jpg", "cropped.jpg"], "bicycles"))
    findings = project.check()
    tripled = the(findings, "wrong", name)
    assert set(findings.explain(tripled).copies) == {"flipped.jpg", "cropped.jpg"}
    assert {row.image for row in findings.where(kind="wrong").worst(3)} == {
        name,
        "flipped.jpg",
        "cropped.jpg",
    }
    assert tripled.probability > 0.7 * alone.probability


def test_numbers_for_words_give_what_no_text_evidence_gives(scans, monkeypatch):
    tags, project = read_tags(scans / "tags.csv"), Project.open(scans)
    with_text, word_vectors = project.check(), TaggedCollection.words

    def silent(tagged, known=None):
        words = word_vectors(tagged)
        return replace(words, looks=0 * words.looks, meanings=0 * words.meanings)

    with monkeypatch.context() as patch:
        patch.setattr(TaggedCollection, "words", silent)
        without_text = project.check()
    numbers = {word: str(10 + at) for at, word in enumerate(with_text.result.checked.claims.words)}
    write_tags(scans, {name: ";".join(map(numbers.get, text.split(";"))) for name, text in tags.items()})

    def scores(findings):
        return {(row.finding, row.image, numbers.get(row.tag, row.tag)): row.probability for row in findings}

    assert scores(project.check()) == scores(without_text) != scores(with_text)


@pytest.mark.parametrize("word", ["1987", "n02084071", "自転車", "велосипед", "🚜", "7"])
def test_the_text_of_what_is_no_english_word_is_not_used(word):
    assert not READABLE.search(word)
    assert READABLE.search("ox") and READABLE.search(f"{word} bicycle")


def test_a_vocabulary_lends_its_text_to_foreign_words(scans, tmp_path):
    project = Project.open(scans)
    english = {row.image: row.probability for row in project.check().where(kind="wrong", word="bicycles")}
    tags = scans / "tags.csv"
    tags.write_text(tags.read_text().replace("bicycles", "bi自転車"), "utf-8")
    (tmp_path / "words.csv").write_text("code,description\nbi自転車,bicycles\n", "utf-8")
    foreign = project.check(vocabulary=tmp_path / "words.csv").where(kind="wrong", word="bi自転車")
    assert {row.image: row.probability for row in foreign} == pytest.approx(english)


def test_the_papers_preset_needs_no_image_model(scans, tmp_path, no_encoding):
    tags = read_tags(scans / "tags.csv")
    untagged, _ = tags.popitem()
    write_tags(scans, tags)
    words = sorted({word for text in tags.values() for word in text.split(";")})
    lines = (f"the {word} and the {other} of port {len(word)}" for word in words for other in words[:2])
    (tmp_path / "corpus.txt").write_text("\n".join(lines))
    project = Project.open(scans)
    plain, from_corpus = (
        project.check(preset="paper"),
        project.check(preset="paper", corpus=tmp_path / "corpus.txt"),
    )
    for findings in (plain, from_corpus):
        assert len(findings.where(kind="wrong")) == sum(text.count(";") + 1 for text in tags.values())
        assert len(findings.where(kind="missing", image=untagged)) == 3
        assert all(0 <= row.probability <= 1 for row in findings)
    assert list(plain) != list(from_corpus)
    plain.to_html(tmp_path / "report.html", top=2)


def test_like_histograms_do_not_make_copies(scans):
    for seed in range(2):
        noise(seed, (400, 300)).save(scans / f"lawn{seed}.png")
    shutil.copy(scans / "lawn0.png", scans / "same.png")
    copies = Project.open(scans).check(preset="paper").where(kind="duplicate")
    assert {(row.image, row.suggestion) for row in copies if "png" in row.image} == {
        ("same.png", "lawn0.png")
    }


def test_the_papers_preset_against_a_reference(scans, tmp_path):
    tags = read_tags(scans / "tags.csv")
    first, second = list(tags)[:2]
    (today := tmp_path / "today").mkdir()
    (scans / first).rename(today / first)
    (scans / second).rename(tmp_path / second)
    write_tags(today, {first: f"{tags[first]};pianos"})
    alone = Project.open(today).check(preset="paper", reference=scans)
    (tmp_path / second).rename(today / second)
    write_tags(today, {first: f"{tags[first]};pianos", second: "anchors"})
    together = Project.open(today).check(preset="paper").where(image=first)
    assert len(alone) > 4
    assert {row[:3]: row.probability for row in together} == pytest.approx(
        {row[:3]: row.probability for row in alone}, rel=1e-3
    )


def test_the_papers_preset_refuses_before_it_reads_an_image(scans, monkeypatch):
    monkeypatch.setattr(HistogramRecipe, "encode", lambda *_: pytest.fail("an image was encoded"))
    names, project = list(read_tags(scans / "tags.csv")), Project.open(scans)
    with pytest.raises(InputError, match="only `paper` reads a --corpus"):
        project.check(corpus=scans / "tags.csv")
    write_tags(scans, dict.fromkeys(names[:2], "cat"))
    with pytest.raises(InputError, match="three tagged images"):
        project.check(preset="paper")
    each = mirrored.MAX_WORDS // len(names) + 1
    write_tags(scans, {name: ";".join(f"{name}{at}" for at in range(each)) for name in names})
    with pytest.raises(InputError, match="takes up to 10,000"):
        project.check(preset="paper")
