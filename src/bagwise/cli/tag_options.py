"""The options that say where the tags are and how to read them."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from bagwise.formats.options import FORMATS, ReadOptions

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


def tag_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which gets them as one argument, `options: ReadOptions`."""

    @functools.wraps(command)
    def with_options(**arguments: Any) -> Any:
        options = ReadOptions(**{field.name: arguments.pop(field.name) for field in fields(ReadOptions)})
        return command(options=options, **arguments)

    for option in reversed(_OPTIONS):
        option(with_options)
    return with_options
