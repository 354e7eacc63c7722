from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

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
    help="What to write. `table` is a copy of your own table with only the corrected cells changed.",
)
@click.option("--out", type=click.Path(), required=True, help="The file; for voc, yolo and xmp, the folder.")
@click.option("--predictions", is_flag=True, help="Add the taught concepts, marked as predictions.")
@tag_options
def command(project: Project, format: str, out: str, predictions: bool, options: ReadOptions) -> None:
    """Write the tags with your answers applied."""
    click.echo(project.export(out, format=format, predictions=predictions, **asdict(options)))
