"""`bagwise reproduce active`."""

from pathlib import Path

import click

from bagwise.cli.tag_options import read_options
from bagwise.core.errors import bad_file
from bagwise.formats.options import ReadOptions

COUNT = click.IntRange(min=1)


@click.command("active", short_help="Compare asking about images, regions or both (Liu et al.).")
@click.argument("data", type=click.Path(exists=True, path_type=Path))
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="The folder for the results.",
)
@click.option(
    "--classes",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="A table of bag,instance_class with a row for each row of DATA.",
)
@click.option(
    "--concept", "concepts", multiple=True, metavar="WORD", help="Only this concept. May be repeated."
)
@click.option("--start", type=COUNT, default=20, help="Positive bags, and negative ones, to begin with.")
@click.option("--rounds", type=COUNT, default=18, help="Rounds of questions.")
@click.option("--batch-size", type=COUNT, default=10, help="Questions in a round.")
@click.option("--runs", type=COUNT, default=5, help="Starting sets for each concept.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="Draws the starting sets.")
@read_options
def command(
    data: Path,
    out: Path,
    classes: Path | None,
    concepts: tuple[str, ...],
    seed: int,
    options: ReadOptions,
    **protocol: int,
) -> None:
    """Compare asking about images, regions or both (Liu et al. 2009).

    DATA is a folder of images with masks/ and classes.txt, with boxes.csv, or with COCO, VOC or YOLO
    boxes. Or it is a CSV with a row for each region: bag, instance_label and the features.
    """
    from bagwise.reproduce.active.experiment import Protocol
    from bagwise.reproduce.active.run import load_regions, reproduce_active

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise bad_file(
            out, cause=f"it cannot be made ({error.strerror})", fix="Choose another --out"
        ) from None
    table = load_regions(data, out, options, classes=classes)
    overall = reproduce_active(table, out, Protocol(**protocol), concepts=concepts, seed=seed)
    for test_set, curves in overall.items():
        click.echo(f"Mean AUROC, {test_set} test set\n{curves}\n")
    click.echo(f"The tables and figures are in {out}.")
