from __future__ import annotations

from typing import TYPE_CHECKING

import click

from bagwise.cli.folder import project_of_folder

if TYPE_CHECKING:
    from bagwise.encoders.models import Device
    from bagwise.project.project import Project


@click.command("index")
@project_of_folder
@click.option(
    "--detail/--no-detail",
    default=None,
    help="Look at each image in four tiles, for small objects. Four times slower. Remembered.",
)
@click.option(
    "--vectors",
    type=click.Path(exists=True, dir_okay=False),
    metavar="FILE.npz",
    help="Use your own names, vectors and optional regions. Remembered.",
)
@click.option("--no-vectors", is_flag=True, help="Go back from your own vectors to bagwise's.")
@click.option("--workers", type=click.IntRange(min=1), help="Images to encode at once.  [default: all cores]")
@click.option("--scheduler", metavar="ADDRESS", help="Encode on the workers of this Dask scheduler.")
@click.option("--device", type=click.Choice(["cpu", "cuda"]), default="cpu", help="Where the encoders run.")
def command(
    project: Project,
    detail: bool | None,
    vectors: str | None,
    no_vectors: bool,
    workers: int | None,
    scheduler: str | None,
    device: Device,
) -> None:
    """Encode the images that are new. Other commands do this by themselves."""
    count = project.index(
        detail=detail,
        vectors=False if no_vectors else vectors,
        workers=workers,
        scheduler=scheduler,
        device=device,
    )
    click.echo(f"Images indexed: {count:,}")
