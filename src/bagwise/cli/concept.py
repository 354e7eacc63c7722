from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.terminal import printable
from bagwise.core.errors import bad_file

if TYPE_CHECKING:
    from bagwise.project.project import Project
    from bagwise.project.teach import Concept


@click.group("concept")
def command() -> None:
    """List, save, load, rename or delete taught concepts."""


@command.command("list")
@project_of_folder
def list_(project: Project) -> None:
    """List the concepts, with their answers and descriptions."""
    for name in (names := project.concepts()):
        click.echo(printable(str(project.concept(name))))
    if not names:
        click.echo("There are no concepts. Teach one with `bagwise open`, or load one.", err=True)


@command.command()
@project_of_folder
@click.argument("name")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--overwrite", is_flag=True, help="Replace FILE if it exists.")
def save(project: Project, name: str, file: Path, overwrite: bool) -> None:
    """Write the concept NAME to FILE, for use in another folder."""
    concept = _existing(project, name)
    if file.exists() and not overwrite:
        raise bad_file(file, cause="it exists", fix="Write to another place, or replace it with --overwrite")
    concept.save(file)
    click.echo(printable(f"Saved {concept.name!r} to {file}."))


@command.command()
@project_of_folder
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("name", required=False)
def load(project: Project, file: Path, name: str | None) -> None:
    """Start a concept from a saved FILE. Its NAME is by default the file's."""
    from bagwise.project.teach import refuse_taken

    refuse_taken(project.workspace, name := name or file.stem)
    click.echo(printable(f"Loaded {project.concept(name, load=file)}"))


@command.command()
@project_of_folder
@click.argument("name")
@click.argument("new_name")
def rename(project: Project, name: str, new_name: str) -> None:
    """Give the concept NAME another name. Its description and answers stay."""
    (concept := _existing(project, name)).rename(new_name)
    click.echo(printable(f"Renamed {name!r} to {concept.name!r}."))


@command.command()
@project_of_folder
@click.argument("name")
def delete(project: Project, name: str) -> None:
    """Remove the concept NAME with its answers. Tags stay as they are."""
    (concept := _existing(project, name)).forget()
    click.echo(printable(f"Deleted {concept.name!r}."))


def _existing(project: Project, name: str) -> Concept:
    from bagwise.project.teach import existing_concept

    return project.concept(existing_concept(project.workspace, name))
