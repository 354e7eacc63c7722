"""The argument and the option that name a project."""

import functools
from collections.abc import Callable
from typing import Any

import click


def project_of_folder(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add FOLDER and --project to a command, which gets them opened, as `project: Project`."""

    @click.argument("folder", type=click.Path(file_okay=False))
    @click.option(
        "--project",
        type=click.Path(file_okay=False),
        metavar="DIR",
        help="Where answers and the index are kept.  [default: FOLDER/.bagwise]",
    )
    @functools.wraps(command)
    def with_project(folder: str, project: str | None, **arguments: Any) -> Any:
        from bagwise.project.project import Project

        with Project.open(folder, project) as opened:
            return command(project=opened, **arguments)

    return with_project
