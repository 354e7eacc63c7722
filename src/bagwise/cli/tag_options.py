"""The options that say where the tags are and how to read them."""

from __future__ import annotations

import functools
import logging
from collections.abc import Callable
from dataclasses import asdict, fields
from typing import TYPE_CHECKING, Any

import click

from bagwise.formats.options import FORMATS, ReadOptions

if TYPE_CHECKING:
    from bagwise.project.project import Project

log = logging.getLogger(__name__)

_OPTIONS = (
    click.option(
        "--tags",
        type=click.Path(exists=True),
        help="The tag file or folder. By default the one last given, or the one inside FOLDER.",
    ),
    click.option(
        "--vocabulary",
        type=click.Path(exists=True, dir_okay=False),
        help="A table of code,description (and optionally parent) that says what codes mean.",
    ),
    click.option("--tags-format", type=click.Choice(FORMATS), help="Which kind of tag source to read."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet of tags."),
    click.option("--image-column", metavar="NAME", help="The table's column of image names."),
    click.option("--tag-column", metavar="NAME", help="The table's column of tags."),
    click.option("--separator", metavar="TEXT", help="What stands between tags: a character, space or none."),
    click.option("--encoding", metavar="NAME", help="For text that is not UTF-8, UTF-16 or Windows-1252."),
)
_FORGET = click.option(
    "--forget",
    multiple=True,
    metavar="NAME",
    help="Stop remembering an option, such as vocabulary or ignore; or all. May be repeated.",
)


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets them as one argument, `options: ReadOptions`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> Any:
        options = ReadOptions(**{field.name: arguments.pop(field.name) for field in fields(ReadOptions)})
        return command(options=options, **arguments)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options


def tag_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The same for a command on a project. Each run names the options that it was not given but remembers."""

    @read_options
    @_FORGET
    @functools.wraps(command)
    def with_memory(
        *, project: Project, options: ReadOptions, forget: tuple[str, ...], **arguments: Any
    ) -> Any:
        from bagwise.project import settings

        if forget:
            settings.forget(project.workspace, *forget)
        if earlier := settings.still_in_force(project.workspace, asdict(options) | arguments):
            log.info("Remembered: %s. --forget NAME drops one.", " ".join(map(str, earlier)))
        return command(project=project, options=options, **arguments)

    return with_memory
