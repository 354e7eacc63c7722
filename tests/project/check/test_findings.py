import csv
import json

import numpy as np
import pytest

from bagwise import Finding, InputError
from tests.synthetic import WORDS, World, flagged, indexed, the, write_rows
from tests.tiny import write_tags


def test_each_kind_of_fault_is_found_and_explained(world):
    spoiled, wrong, right = world.spoil(0)
    thinned, dropped = world.drop(1)
    swapped = world.names[2]
    world.tags[swapped] = [word for word in WORDS if word not in world.tags[swapped]][:3]
    findings = world.check()

    assert {pair for pair in flagged(findings, "wrong") if pair[0] != swapped} == {(spoiled, wrong)}
    finding = the(findings, "wrong", spoiled, wrong)
    assert finding.suggestion == right
    assert "of the 10 most similar images" in finding.reason and f"“{right}” fits better." in finding.reason
    assert (thinned, dropped) in flagged(findings, "missing")
    assert (swapped, "") in flagged(findings, "mismatch")

    explanation = findings.explain(finding)
    assert explanation.tags == tuple(world.tags[spoiled])
    assert len(explanation.carriers) == 4 and all(wrong in each.tags for each in explanation.carriers)
    assert spoiled not in {each.image for each in explanation.lookalikes + explanation.carriers}


def test_the_rows_are_those_that_the_manual_promises(world):
    world.spoil(0)
    untagged = world.names[5]
    shown = world.tags.pop(untagged)
    findings = world.check()

    tags = [(image, word) for image, words in world.tags.items() for word in words]
    assert sorted((row.image, row.tag) for row in findings.where(kind="wrong")) == sorted(tags)
    assert sorted(row.image for row in findings.where(kind="mismatch")) == sorted(world.tags)
    assert not {(row.image, row.tag) for row in findings.where(kind="missing")} & set(tags)
    assert len(findings.where(kind="missing")) == 3 * len(world.names)
    order = [(row.flagged != "yes", -row.probability) for row in findings]
    assert order == sorted(order)
    assert all(0 <= row.probability <= 1 and "." in row.reason for row in findings)

    suggested = findings.where(image=untagged, kind="missing", flagged="yes")
    assert {row.tag for row in suggested} == set(shown)
    assert all(row.reason.startswith("Suggested") for row in suggested)
    assert "suggested for 1 untagged image." in str(findings.summary)


def test_the_files_hold_the_records(world, tmp_path):
    findings = world.check()
    findings.to_csv(tmp_path / "f.csv")
    findings.to_csv(tmp_path / "f.jsonl")
    header, *rows = csv.reader((tmp_path / "f.csv").read_text("utf-8").splitlines())
    assert ",".join(header) == "finding,image,tag,probability,flagged,suggestion,reason"
    assert [Finding(*row)._replace(probability=float(row[3])) for row in rows] == list(findings)
    lines = (tmp_path / "f.jsonl").read_text("utf-8").splitlines()
    assert [Finding(**json.loads(line)) for line in lines] == list(findings)
    assert findings.worst(3, skip=2) == list(findings)[2:5]
    for write in (findings.to_csv, findings.to_html):
        with pytest.raises(InputError, match="never changes"):
            write(world.folder / "tags.csv")


def test_highlights_tell_a_fault_once(world):
    image = world.names[0]
    world.tags[image] = [world.absent_word(image)]
    findings = world.check()
    about = findings.where(image=image, flagged="yes")
    suggestion = the(findings, "wrong", image).suggestion
    repeated = {("missing", suggestion), ("mismatch", "")}
    told = {(row.finding, row.tag) for row in about.highlights(10)}
    assert {(row.finding, row.tag) for row in about} - told == repeated
    assert findings.highlights(0) == []


def test_spellings_are_one_word_and_are_kept(world):
    plain = world.check()
    name = world.names[0]
    word = world.tags[name][0]
    world.tags[name][0] = word.upper()
    expected = the(plain, "wrong", name, word)._replace(tag=word.upper())
    assert the(world.check(), "wrong", name, word) == expected


def test_the_same_table_saved_in_other_ways_gives_the_same_findings(world, tmp_path):
    world.spoil(0)
    expected = list(world.check())
    joined = [(name, ";".join(words)) for name, words in world.tags.items()]
    long = [(name, word) for name, words in world.tags.items() for word in words]
    one_hot = [(name, *(int(word in words) for word in WORDS)) for name, words in world.tags.items()]
    tables = [
        write_rows(
            tmp_path / "a.csv", [("Image", "TAGS"), *joined[::-1]], delimiter=";", encoding="utf-8-sig"
        ),
        write_rows(tmp_path / "b.txt", [("image", "tags"), *joined], delimiter="\t", encoding="utf-16"),
        write_rows(
            tmp_path / "c.csv", [("My photos",), (), ("image", "tags"), *joined], quoting=csv.QUOTE_ALL
        ),
        write_rows(tmp_path / "d.csv", [("file", "label"), *long[::-1]], encoding="cp1252"),
        write_rows(tmp_path / "e.csv", [("image", *WORDS), *one_hot]),
    ]
    for table in tables:
        assert list(world.project.check(table)) == expected, table.name


def test_on_noise_the_answer_is_unsure(tmp_path):
    findings = World(tmp_path, noise=1e6).check()
    assert {row.flagged for row in findings.where(kind=["wrong", "missing", "mismatch"])} == {"unsure"}
    assert len(findings.where(flagged="yes")) <= 2
    assert "tags can be judged" in str(findings.summary)
    assert not any(word.judged for word in findings.words)


def test_a_word_seen_once_with_no_text_to_go_by_is_unsure(world):
    world.tags[world.names[0]].append("1987")
    findings = world.check()
    assert the(findings, "wrong", world.names[0], "1987").flagged == "unsure"
    assert "1 word (1 more tag) cannot be judged" in str(findings.summary)


def test_a_frequent_word_that_cannot_be_seen_is_unsure(world):
    for name in world.names[:60]:
        world.tags[name].append("favourite")
    findings = world.check()
    assert {row.flagged for row in findings.where(word="favourite")} == {"unsure"}
    assert findings.summary.unjudged_words == 1


def test_ignored_words_are_left_out_until_the_patterns_are_forgotten(world):
    plain = list(world.check())
    for number, words in enumerate(world.tags.values()):
        words += [str(1950 + number % 7), "By Ann [draft]"]
    for findings in (world.check(ignore=["19??", "by ann [draft]"]), world.check()):
        assert [row[:6] for row in findings] == [row[:6] for row in plain]  # A mismatch's reason names them.
    assert len(world.check(ignore=[]).where(kind="wrong", word="1950")) == 29


def test_a_word_that_the_source_calls_absent_is_not_proposed(world, tmp_path):
    image, wrong, right = world.spoil(0)
    rows = [(name, "verification", word, 1) for name, words in world.tags.items() for word in words]
    header = ("ImageID", "Source", "LabelName", "Confidence")
    table = write_rows(tmp_path / "labels.csv", [header, *rows, (image, "verification", right, 0)])
    findings = world.project.check(table)
    assert not findings.where(image=image, word=right)
    assert the(findings, "wrong", image, wrong)[4:6] == ("yes", "")


def test_copies_across_splits_come_first_as_leaks(world, tmp_path):
    world.spoil(5)
    names = [*world.names, "0-copy.jpg", "1-copy.jpg"]
    project = indexed(tmp_path / "split", names, world.vectors[[*range(200), 150, 1]])
    tags = [*world.tags.values(), world.tags[names[150]], ["kite"]]
    splits = ["train"] * 100 + ["test"] * 100 + ["train"] * 2
    rows = zip(names, map(";".join, tags), splits, strict=True)
    findings = project.check(write_rows(tmp_path / "split.csv", [("image", "tags", "split"), *rows]))

    [leak] = findings.worst(1)
    assert (leak.finding, leak.image, leak.suggestion) == ("duplicate", names[150], "0-copy.jpg")
    assert leak.reason.startswith("A leak") and findings.highlights(1) == [leak]
    assert the(findings, "duplicate", "1-copy.jpg").reason == "A copy, but their tags differ."
    findings.to_csv(tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text("utf-8").splitlines()[1].endswith(",test")


def test_an_image_unlike_the_rest_is_unusual(world, tmp_path):
    stranger = np.random.default_rng(5).normal(size=(1, world.vectors.shape[1]))
    project = indexed(tmp_path / "odd", [*world.names, "odd.jpg"], np.vstack([world.vectors, stranger]))
    assert flagged(project.check(world.folder / "tags.csv"), "unusual") == {("odd.jpg", "")}


def test_among_images_that_are_all_the_same_none_is_unusual(tmp_path):
    names = [f"{number}.jpg" for number in range(12)]
    project = indexed(tmp_path, names, np.ones((12, 8)))
    write_tags(tmp_path, dict.fromkeys(names, "cat"))
    findings = project.check()
    assert not findings.where(kind="unusual") and not flagged(findings, "wrong")
    assert len(findings.where(kind="duplicate")) == 11


def test_a_thousand_tags_on_one_image(world):
    image, wrong, _ = world.spoil(0)
    world.tags[world.names[1]] += [f"word {number}" for number in range(1000)]
    findings = world.check()
    assert len(findings.where(kind="wrong", image=world.names[1])) > 1000
    assert (image, wrong) in flagged(findings, "wrong")


def test_too_many_tags_on_one_image_are_refused(world):
    world.tags[world.names[1]] = [f"word {number}" for number in range(2001)]
    with pytest.raises(InputError, match=f"{world.names[1]}: it has 2,001 tags"):
        world.check()


def test_a_notebook_shows_tags_as_text(world):
    world.tags[world.names[0]] = [f"<b>{number}" for number in range(3)]
    page = world.check().where(image=world.names[0])._repr_html_()
    assert "&lt;b&gt;" in page and "<b>" not in page
