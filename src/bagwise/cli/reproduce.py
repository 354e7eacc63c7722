"""`bagwise reproduce`."""

from pathlib import Path
from typing import Any

import click

from bagwise.cli import reproduce_active
from bagwise.cli.tag_options import read_options
from bagwise.cli.terminal import table
from bagwise.formats.options import ReadOptions

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.group("reproduce", commands=[reproduce_active.command], short_help="Run a paper's experiments.")
def command() -> None:
    """Run a paper's experiments, and write its tables as CSV and its figures as PNG."""


@command.command()
@click.argument("data", type=FOLDER)
@click.option("--out", required=True, type=NEW_FOLDER, help="The folder for the results.")
@click.option("--project", type=NEW_FOLDER, help="Where the index is kept.  [default: OUT/.bagwise]")
@click.option(
    "--corpus",
    type=click.Path(exists=True, path_type=Path),
    help="Plain text, or a folder of it, to train COALS on. Without it, the default word vectors are used.",
)
@click.option("--wordnet", type=FOLDER, help="WordNet's dict folder, if Debian's wordnet-base is missing.")
@click.option(
    "--trials", type=click.IntRange(100, 100_000), default=10_000, help="Trials behind each figure."
)
@click.option(
    "--default-method/--no-default-method",
    default=True,
    help="Add the default check to Figure 3. It needs the image models, and most of the time.",
)
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Draws the trials.")
@read_options
def mirroring(data: Path, out: Path, project: Path | None, options: ReadOptions, **settings: Any) -> None:
    """Pick each image's own tag set out of two (Boyd and Griffin).

    DATA is a folder with images/ and tags.csv, or any folder that `check` reads.
    """
    from bagwise.reproduce.mirroring.load import load_study
    from bagwise.reproduce.mirroring.run import headline, reproduce

    tables = reproduce(load_study(data, project or out / ".bagwise", options, **settings), out)
    click.echo(f"Right tag set chosen, in %, with k reference images\n{table(*headline(tables))}\n")
    click.echo(f"The tables and figures are in {out}.")
