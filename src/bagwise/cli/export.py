from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.tag_options import tag_options
from bagwise.formats.options import EXPORT_FORMATS, ReadOptions

if TYPE_CHECKING:
    from bagwise.project.project import Project


@click.command("export")
@project_of_folder
@click.option(
    "--format",
    type=click.Choice(EXPORT_FORMATS),
    default="csv",
    help="What to write. `table` is a copy of your own table with only the corrected cells changed. "
    "`log` lists every answer ever given.",
)
@click.option(
    "--out", type=click.Path(), required=True, help="The file; for a format of many files, the folder."
)
@click.option("--predictions", is_flag=True, help="Add the taught concepts, marked as predictions.")
@click.option(
    "--concept", "concepts", multiple=True, metavar="NAME", help="Add only this one. May be repeated."
)
@click.option(
    "--accept-above",
    type=click.FloatRange(0, 1),
    metavar="P",
    help="Add the suggestions above this probability, marked as predictions.",
)
@click.option(
    "--overwrite",
    is_flag=True,
    help="Replace a file that bagwise did not write, or that has changed since. Never the source.",
)
@tag_options
def command(project: Project, out: str, options: ReadOptions, **choices: Any) -> None:
    """Write the tags with your answers applied."""
    click.echo(project.export(out, **choices, **asdict(options)))
