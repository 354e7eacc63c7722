from __future__ import annotations

from typing import TYPE_CHECKING

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.tag_options import tag_options

if TYPE_CHECKING:
    from bagwise.formats.options import ReadOptions
    from bagwise.project.project import Project


@click.command("open")
@project_of_folder
@tag_options
@click.option(
    "--port", type=click.IntRange(0, 65535), help="By default 8765, or a free one if that is taken."
)
@click.option(
    "--host",
    default="127.0.0.1",
    help="The address to listen on. Any but loopback needs the token in the printed link.",
)
@click.option("--by", metavar="NAME", help="Who answers, for the log. By default the login name.")
@click.option("--no-browser", is_flag=True, help="Only print the link.")
def command(
    project: Project, options: ReadOptions, port: int | None, host: str, by: str | None, no_browser: bool
) -> None:
    """Review findings, teach concepts and search, in the browser."""
    import threading
    import webbrowser

    from bagwise.web.server import Server

    project.workspace.answer_log.by = by or ""
    server = Server(project, options, host=host, port=port)
    click.echo(server.url)
    click.echo("Each answer is saved as you give it. Press Ctrl+C to stop.", err=True)
    if not no_browser:  # On a thread, because a text browser does not return until it is closed.
        threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
    server.run()
