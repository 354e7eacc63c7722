"""What `import bagwise` offers."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import bagwise
from tests.processes import python, run


def test_every_public_name_is_listed_typed_and_documented():
    tree = ast.parse(Path(bagwise.__file__).read_text("utf-8"))
    typed = {
        alias.asname: node.module
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
        if alias.asname
    }
    assert typed == {name: getattr(bagwise, name).__module__ for name in dir(bagwise)}
    manual = (Path(__file__).parents[1] / "docs" / "python.md").read_text("utf-8")
    assert not [name for name in dir(bagwise) if f"`{name}`" not in manual]


def test_a_misspelt_name_is_refused():
    with pytest.raises(AttributeError, match="Projects"):
        _ = bagwise.Projects


def test_the_import_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import bagwise; print(*set(sys.modules) - before)"
    loaded, _ = run(program=python(code))
    assert {name for name in loaded.split() if name.startswith(("bagwise", "numpy"))} == {"bagwise"}


def test_no_class_name_is_defined_twice():
    trees = (ast.parse(path.read_text("utf-8")) for path in Path(bagwise.__file__).parent.rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1]
