"""Help and completion, which must be instant."""

import shutil
import subprocess
import sys
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

from tests.processes import python, run

SCRIPT = shutil.which("bagwise", path=Path(sys.executable).parent)


def test_help_loads_no_library_but_click():
    program = python("""
        import sys
        before = set(sys.modules)
        from bagwise.cli import main
        main(["--help"], standalone_mode=False)
        print(*{name.split(".")[0] for name in set(sys.modules) - before}, file=sys.stderr)
    """)
    out, loaded = run(program=program)
    assert "reproduce" in out
    assert set(loaded.split()) & set(packages_distributions()) <= {"bagwise", "click", "colorama"}


@pytest.mark.skipif(sys.platform != "linux", reason="it needs Bash 4.4")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("ch", "check"), ("check photos --max", "--max-flagged"), ("export photos --format y", "yolo")],
)
def test_bash_completes_a_command_an_option_and_a_choice(typed, offered):
    script = f"""
        eval "$(_BAGWISE_COMPLETE=bash_source "$0")"
        COMP_WORDS=(bagwise {typed}) COMP_CWORD={len(typed.split())}
        _bagwise_completion "$0" && echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script, SCRIPT], text=True).split() == [offered]


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_other_shells_get_their_script(shell):
    out, _ = run(program=[SCRIPT], env={"_BAGWISE_COMPLETE": f"{shell}_source"})
    assert f"_BAGWISE_COMPLETE={shell}_complete" in out
