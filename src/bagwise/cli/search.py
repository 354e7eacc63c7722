from __future__ import annotations

from typing import TYPE_CHECKING

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.terminal import printable

if TYPE_CHECKING:
    from bagwise.project.project import Project


@click.command("search")
@project_of_folder
@click.argument("query")
@click.option("--top", type=click.IntRange(min=1), default=20, help="Images to list.")
def command(project: Project, query: str, top: int) -> None:
    """List the images nearest to a phrase, or to an image file."""
    for match in project.search(query, top=top):
        click.echo(f"{match.similarity:.3f}  {printable(match.image)}")
