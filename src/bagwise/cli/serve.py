from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.tag_options import tag_options
from bagwise.core.words import counted

if TYPE_CHECKING:
    from bagwise.formats.options import ReadOptions
    from bagwise.project.project import Project

USUAL_PORT = 8766
"""Beside the page's, so that both can run."""


@click.command("serve")
@project_of_folder
@tag_options
@click.option(
    "--false-alarms",
    type=float,
    metavar="SHARE",
    help="The share of honest consignments that may be marked to open.",
)
@click.option("--watch-for", multiple=True, metavar="WORD", help="Always look for these goods. Repeatable.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.5,
    metavar="P",
    help="Flag findings above this probability.",
)
@click.option(
    "--keep",
    type=click.Path(file_okay=False),
    metavar="DIR",
    help="Store each consignment there. By default nothing is stored.",
)
@click.option(
    "--max-size", type=click.IntRange(min=1), default=64, metavar="MB", help="Refuse a larger request."
)
@click.option(
    "--queue", type=click.IntRange(min=1), default=32, help="Refuse a request while so many are under way."
)
@click.option("--port", type=click.IntRange(0, 65535), default=USUAL_PORT, help="With 0, any free one.")
@click.option(
    "--host",
    default="127.0.0.1",
    help="The address to listen on. Any but loopback needs the token in the printed link.",
)
def command(
    project: Project,
    options: ReadOptions,
    keep: str | None,
    max_size: int,
    queue: int,
    port: int,
    host: str,
    **checking: Any,
) -> None:
    """Judge consignments over HTTP, against the trusted archive FOLDER."""
    import logging
    from pathlib import Path

    from bagwise.project.check import inspection
    from bagwise.service.app import create_app
    from bagwise.web.server import Listener

    project.workspace.read_tags(options)
    inspection.log.info("Learning from the archive's %s.", counted(len(project.workspace.collection), "scan"))
    # A check's notes are for one run at a terminal. Only those on the archive go on.
    inspection.log.setLevel(inspection.log.getEffectiveLevel())
    logging.getLogger("bagwise").setLevel(logging.WARNING)
    inspector = inspection.Inspector(project.workspace, keep=Path(keep) if keep else None, **checking)
    listener = Listener(
        lambda token: create_app(inspector, token=token, max_bytes=max_size * 2**20, queue=queue),
        host=host,
        port=port,
        usual_port=USUAL_PORT,
    )
    click.echo(listener.url)
    if listener.token:
        click.echo("Send the link's token as `Authorization: Bearer TOKEN`. It is not encrypted.", err=True)
    click.echo("POST consignments to /v1/check. Press Ctrl+C to stop.", err=True)
    listener.run()
