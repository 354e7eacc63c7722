"""Input past a limit is refused, in a process whose memory and processor time are capped."""

import io
import subprocess
import sys
import zipfile

import openpyxl
import pytest

from bagwise.formats import limits
from tests.formats.folders import make, voc, xmp

CAPPED = """
import resource, sys
from pathlib import Path
from bagwise.core.errors import InputError
from bagwise.formats.options import ReadOptions
from bagwise.formats.read import read_tags

resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
for folder in Path(sys.argv[1]).iterdir():
    vocabulary = next(map(str, folder.glob("vocabulary.csv")), None)
    try:
        print(folder.name, read_tags(folder, ["a.jpg"], ReadOptions(vocabulary=vocabulary)).summary)
    except InputError as error:
        print(folder.name, " ".join(str(error).split()))
"""
LAUGHS = (
    "<!DOCTYPE x [<!ENTITY a 'ha'>"
    + "".join(f"<!ENTITY {'a' * (n + 1)} '{f'&{chr(97) * n};' * 9}'>" for n in range(1, 12))
    + "]>"
)
ALIASES = "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(20))
LABEL = {"a.txt": "0 0.5 0.5 1 1"}
CASES = {
    "entities": ({"a.xml": LAUGHS + voc("&aaaaaaaaaaaa;")}, "declares XML entities"),
    "outside-entity": (
        {"a.xmp": "<!DOCTYPE x [<!ENTITY e SYSTEM 'a.jpg'>]>" + xmp("&e;")},
        "declares XML entities",
    ),
    "deep-xml": ({"a.xml": voc("cat", extra="<x>" * 5000 + "</x>" * 5000)}, "nested"),
    "deep-json": ({"x.json": '{"images": [], "annotations": [], "x": ' + "[" * 100_000}, "nested"),
    "deep-records": ({"tags.jsonl": '{"image": "a", "tags": ' + "[" * 100_000}, "nested"),
    "deep-yaml": (LABEL | {"data.yaml": "names: " + "[" * 2000}, "nested"),
    "deep-list": (
        {"tags.csv": "image,labels\na.jpg," + "[" * 50_000 + "]" * 50_000},
        "characters in one tag",
    ),
    "yaml-aliases": (LABEL | {"data.yaml": ALIASES + "names: [cat]"}, "1 tag of"),
    "yaml-code": (
        LABEL | {"data.yaml": "names: !!python/object/apply:builtins.sorted [[cat]]"},
        "a list or a map",
    ),
    "big-yaml": (LABEL | {"data.yaml": "names: [cat]\n#" + "x" * limits.MAX_YAML_BYTES}, "2,000,000 bytes"),
    "big-sidecar": ({"a.txt": "cat " * (limits.MAX_SIDECAR_BYTES // 4 + 1)}, "20,000,000 bytes"),
    "big-table": ({"tags.csv": "image,tags\n" + "a.jpg,cat\n" * 30_000}, "4,000,000,000 bytes"),
    "big-workbook": ({}, "bytes when unpacked"),
    "long-cell": ({"tags.csv": "image,tags\na.jpg,cat\na.jpg," + "x" * 200_000}, "row 3: a cell is longer"),
    "many-tags": (
        {"tags.csv": "image,tags\n" + "".join(f"a.jpg,{n}\n" for n in range(10_001))},
        "tags on one image",
    ),
    "many-columns": ({"tags.csv": "image" + ",x" * 100_000 + "\na.jpg" + ",1" * 100_000}, "50,000 columns"),
    "quotes": (
        {"tags.csv": "image,labels\n" + f"a.jpg,[{chr(39) + chr(92) + chr(39) * 1}{' a' * 4000}]\n" * 50},
        "1 tag of",
    ),
    "parent-loop": ({"vocabulary.csv": "code,description,parent\na,A,b\nb,B,a"}, "its own ancestor"),
    "outside-path": ({"tags.csv": "image,tags\n../entities/a.jpg,cat"}, "none of its names"),
}


def workbook_that_claims_to_be_huge():
    saved, packed = io.BytesIO(), io.BytesIO()
    openpyxl.Workbook().save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(packed, "w") as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name))
        archive.filelist[0].file_size = limits.MAX_WORKBOOK_BYTES + 1
    return packed.getvalue()


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    if sys.platform != "linux":
        pytest.skip("only Linux caps a process's memory")
    root = tmp_path_factory.mktemp("limits")
    for name, (files, _) in CASES.items():
        make(root / name, "a.jpg", files)
    (root / "big-workbook/tags.xlsx").write_bytes(workbook_that_claims_to_be_huge())
    with (root / "big-table/tags.csv").open("rb+") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)  # Sparse, so it takes no room.
    threads = {"OPENBLAS_NUM_THREADS": "1", "PYTHONUTF8": "1"}
    run = subprocess.run([sys.executable, "-c", CAPPED, root], capture_output=True, text=True, env=threads)
    (root / "big-table/tags.csv").unlink()
    assert run.returncode == 0, run.stderr[-2000:]
    return dict(line.split(" ", 1) for line in run.stdout.splitlines())


@pytest.mark.parametrize("name", CASES)
def test_hostile_input_gets_a_clear_answer(outcomes, name):
    assert CASES[name][1] in outcomes[name]
