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
    help="A findings file with a `verdict` column (yes, no or replace), or a file of `export --format answers`.",
)
def command(project: Project, source: str) -> None:
    """Take your verdicts on findings from a file."""
    click.echo(
        f"Took {counted(project.answer_from(source), 'answer')}. `bagwise export` writes the corrected tags."
    )
