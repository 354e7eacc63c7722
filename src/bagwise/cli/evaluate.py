from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.tag_options import tag_options
from bagwise.cli.terminal import table

if TYPE_CHECKING:
    from bagwise.evaluation.faults import Recovery
    from bagwise.formats.options import ReadOptions
    from bagwise.project.project import Project

HEADER = ("fault", "planted", "flagged", "flags that were planted", "average precision")
SHARE = click.FloatRange(0, 0.5, min_open=True)


@click.command("evaluate")
@project_of_folder
@tag_options
@click.option("--share", type=SHARE, default=0.1, help="The share of the images to spoil.")
@click.option("--seed", type=int, default=0, help="Chooses the faults.")
def command(project: Project, options: ReadOptions, share: float, seed: int) -> None:
    """Plant faults in a copy of the tags, and see how well check finds them."""
    results = project.evaluate(share=share, seed=seed, **asdict(options))
    click.echo(table(HEADER, [_cells(result) for result in results]))
    click.echo("\nFaults that your tags had already count as false alarms here. Your files were not changed.")


def _cells(result: Recovery) -> tuple[str, ...]:
    from bagwise.evaluation.faults import FAULTS

    return (
        FAULTS[result.fault],
        f"{result.planted:,}",
        f"{result.recall:.0%}",
        "-" if result.precision is None else f"{result.precision:.0%}",
        f"{result.average_precision:.2f}",
    )
