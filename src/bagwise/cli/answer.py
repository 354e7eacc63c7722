from __future__ import annotations

from typing import TYPE_CHECKING

import click

from bagwise.cli.folder import project_of_folder
from bagwise.core.words import counted

if TYPE_CHECKING:
    from bagwise.project.project import Project


@click.command("answer")
@project_of_folder
@click.option(
    "--from",
    "source",
    type=click.Path(exists=True, dir_okay=False),
    required=True,
    help="Findings with a `verdict` column (yes, no or replace), or a file of `export --format answers`.",
)
@click.option(
    "--by", metavar="NAME", help="Who answers, where the file does not say.  [default: your login name]"
)
def command(project: Project, source: str, by: str | None) -> None:
    """Take your verdicts on findings from a file."""
    project.workspace.answer_log.by = by or ""
    count = project.answer_from(source)
    click.echo(f"Took {counted(count, 'answer')}. `bagwise export` writes the corrected tags.")
