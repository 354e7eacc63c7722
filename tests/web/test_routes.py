import io
import shutil
import signal
import sys
import zipfile

import pytest
from PIL import Image

from bagwise import Project
from bagwise.formats.options import EXPORT_FORMATS
from tests.processes import finish, start
from tests.web.serving import Api, read_tags, serving, stored, write_tags


def record(kind, image, tag=""):
    return kind, image, tag, 1.0, "yes"


def open_findings(api, **filters):
    items = api.get("findings", flagged=False, count=200, **filters)["items"]
    return {(item["kind"], item["image"], item["tag"] and item["tag"]["word"]) for item in items}


def test_only_the_projects_images_can_be_named(served, faulty):
    shutil.copy(faulty.folder / faulty.image, outside := faulty.folder.parent / "outside.jpg")
    for name in ("../outside.jpg", str(outside), "tags.csv", ".bagwise/project.sqlite"):
        replies = [
            served.http.get("picture", params={"image": name, "size": "full"}),
            served.http.get("images", params={"by": "similar", "query": name}),
            served.http.get("heat", params={"image": name, "word": faulty.word}),
            served.http.get("download", params={"file": name}),
            served.http.post("concept/start", json={"name": "thing", "example": name}),
        ]
        assert [reply.status_code for reply in replies] == [400] * 5
    assert served.http.get("images", params={"by": "phrase", "query": str(outside)}).status_code == 400
    assert not stored(faulty.folder)


def test_pictures_come_in_three_sizes_and_outlast_their_file(served, faulty):
    def width(size):
        reply = served.http.get("picture", params={"image": faulty.image, "size": size})
        return Image.open(io.BytesIO(reply.content)).width

    assert (small := width("small")) < width("large") == width("full") == 640
    (faulty.folder / faulty.image).unlink()
    assert width("full") == small


def test_bad_requests_get_a_message_and_store_nothing(served, faulty):
    replies = [
        served.http.get("images", params={"count": 10**6}),
        served.http.get("findings", params={"kind": "odd"}),
        served.http.get("concept/progress", params={"name": "never started"}),
        served.http.post("tag", json={"images": [faulty.image], "word": " ", "applies": True}),
        served.http.post("tag", json={"images": [faulty.image, "gone.jpg"], "word": "a", "applies": True}),
        served.http.post("verdict", json={"findings": [record("wrong", faulty.image, faulty.word)]}),
        served.http.get("picture", params={"image": faulty.image, "crop": "0.5,0,0.5,1"}),
        served.http.post("source", json={"source": "../other.csv (table)"}),
        served.http.post("export", json={"format": "../tags.csv"}),
        served.http.post("undo", json={"action": 10**30}),
        served.http.post("ignore", content=b"{", headers={"Content-Type": "application/json"}),
    ]
    assert {(reply.status_code, type(reply.json()["detail"])) for reply in replies} == {(400, str)}
    assert not stored(faulty.folder)


def test_what_is_hidden_at_once_is_what_the_next_check_drops(served, faulty):
    names, before = list(faulty.tags), open_findings(served)
    ignored = faulty.tags[names[9]][0]
    served.post("verdict", findings=[record("wrong", faulty.image, faulty.word)], right=True)
    served.post("verdict", findings=[record("mismatch", names[4])], right=True)
    served.post("tag", images=[faulty.original], word=faulty.tags["copy.jpg"][0], applies=True)
    served.post("exclude", images=[names[5]], excluded=True)
    served.post("ignore", word=ignored, ignored=True)
    at_once = open_findings(served)
    assert served.get("status")["checks"] == 1
    assert served.settle()["checks"] == 2
    assert not (before - at_once) & open_findings(served)
    assert {row for row in at_once if row[0] == "wrong"} == open_findings(served, kind="wrong")

    expected = Project.open(faulty.folder).workspace.corrections().tag_sets
    shown = {item["image"]: item for item in served.get("images")["items"]}
    assert shown.pop(names[5])["excluded"]
    assert {name: tuple(tag["word"] for tag in item["tags"]) for name, item in shown.items()} == expected


def test_both_copies_are_never_offered_for_exclusion(served):
    [finding] = served.get("findings", kind="duplicate")["items"]
    served.post("verdict", findings=[finding["record"]], exclude="twin")
    assert not served.get("findings", kind="duplicate")["items"]
    late = served.http.post(
        "verdict", json={"findings": [finding["record"]], "right": True, "exclude": "image"}
    )
    assert late.status_code == 409 and "only copy left" in late.json()["detail"]


def test_pages_join_up(served):
    whole = served.get("findings", flagged=False, count=40)["items"]
    parts = [served.get("findings", flagged=False, skip=skip, count=20)["items"] for skip in (0, 20)]
    assert len(whole) == 40 and parts[0] + parts[1] == whole


def test_every_format_is_exported_with_the_latest_edit_of_the_tag_file(served, faulty):
    write_tags(faulty.folder, faulty.tags | {"copy.jpg": ["edited"]})
    offered = served.get("export/formats")["formats"]
    assert {"table", "yolo"} <= set(offered) < set(EXPORT_FORMATS)
    for format in offered:
        reply = served.post("export", format=format)
        assert str(faulty.folder) in reply["message"] and reply["files"]
        assert all(served.http.get("download", params={"file": file}).content for file in reply["files"])
    assert read_tags(faulty.folder / ".bagwise/exports/tags.csv")["copy.jpg"] == ["edited"]
    assert "data.yaml" in zipfile.ZipFile(faulty.folder / ".bagwise/exports/yolo.zip").namelist()
    served.settle()
    assert served.get("words", query="edited")["total"] == 1


def test_a_rescan_finds_a_renamed_image_with_its_answer(served, faulty):
    served.post("tag", images=[faulty.image], word="mine", applies=True)
    (faulty.folder / faulty.image).rename(faulty.folder / "moved.jpg")
    served.post("rescan")
    served.settle()
    assert [tag["word"] for tag in served.get("image", image="moved.jpg")["tags"]] == ["mine"]


def test_searches_and_exports_go_by_the_present_state(served, faulty):
    def found(by, query):
        return [item["image"] for item in served.get("images", by=by, query=query)["items"]]

    served.post("tag", images=[faulty.image], word=f"house; {faulty.word.upper()}", applies=True)
    served.post("ignore", word="house", ignored=True)
    assert found("tag", "House") == [faulty.image]
    assert found("name", "COP") == ["copy.jpg"]
    (faulty.folder / faulty.image).rename(faulty.folder / "moved.jpg")
    served.post("export", format="csv")
    exported = read_tags(faulty.folder / ".bagwise/exports/tags.csv")
    assert faulty.image not in exported and set(exported["moved.jpg"]) == {"house", faulty.word}


def test_spellings_of_a_word_are_pointed_out(faulty):
    write_tags(
        faulty.folder, faulty.tags | {faulty.image: ["Ice-Creams", "ice cream"], "copy.jpg": ["ice cream"]}
    )
    with serving(faulty.folder) as api:
        found = api.get("words", only="spellings")["items"]
    assert [(item["word"], item["variant"]) for item in found] == [("Ice-Creams", "ice cream")]


@pytest.mark.skipif(sys.platform == "win32", reason="it sends signals")
@pytest.mark.parametrize(("stop", "status"), [("SIGINT", 0), ("SIGKILL", -9)])
def test_the_command_keeps_an_answer_however_it_ends(faulty, stop, status):
    process = start("open", faulty.folder, "--port", 0, "--no-browser", "--by", "Inspector 7")
    try:
        api = Api(process.stdout.readline().strip())
        api.settle()
        api.post("ignore", word=faulty.word, ignored=True)
    finally:
        process.send_signal(getattr(signal, stop))
    finish(process, status=status)
    assert [(own.word, own.by) for own in stored(faulty.folder)] == [(faulty.word, "Inspector 7")]
