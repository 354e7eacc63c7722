from click.testing import CliRunner

import bagwise
from bagwise.cli import main


def concept(verb, folder, *arguments, status=0):
    result = CliRunner().invoke(main, ["concept", verb, str(folder), *map(str, arguments)])
    assert result.exit_code == status, result.output
    return result.output


def test_a_concept_is_saved_loaded_renamed_listed_and_deleted(generated, tmp_path):
    one, other, file = generated(10), generated(10, seed=1), tmp_path / "cow.concept"
    one.project.concept("Cow", "a brown cow", example=one.names[0])
    assert concept("list", one.folder) == "Cow (a brown cow): 1 yes, 0 no\n"
    assert "The project has: Cow" in concept("save", one.folder, "sheep", file, status=2)
    concept("save", one.folder, "cow", file)
    assert "--overwrite" in concept("save", one.folder, "cow", file, status=2)
    concept("save", one.folder, "cow", file, "--overwrite")

    assert "no concepts" in concept("list", other.folder)
    concept("load", other.folder, file)
    assert "already" in concept("load", other.folder, file, status=2)
    concept("rename", other.folder, "cow", "cattle")
    assert (
        concept("list", other.folder) == "cattle (a brown cow): 0 yes, 0 no, with examples from elsewhere\n"
    )
    concept("delete", other.folder, "cattle")
    assert bagwise.Project.open(other.folder).concepts() == []
    assert not list(other.folder.glob(".bagwise/concepts/*"))
