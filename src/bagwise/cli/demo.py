from pathlib import Path

import click

from bagwise.cli.terminal import findings_text, printable


@click.command("demo", short_help="Draw synthetic cargo scans with false manifests, and check them.")
@click.argument(
    "folder", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path), default="bagwise-demo"
)
@click.option(
    "--scans",
    type=click.IntRange(40, 4000),
    default=320,
    help="Scans to draw; a quarter of them are checked.",
)
def command(folder: Path, scans: int) -> None:
    """Draw synthetic cargo scans with some false manifests, and check them.

    DIR (default ./bagwise-demo) must be new, empty or an earlier demo.
    """
    from bagwise.demo.run import run_demo

    demo = run_demo(folder, scans=scans)
    click.echo(findings_text(demo.findings, top=10))
    click.echo(f"\n{demo.verdict()}\n")
    click.echo(f"See the evidence:     {demo.report.resolve().as_uri()}")
    click.echo(f'Review the findings:  bagwise open "{printable(str(demo.port.today))}"')
    click.echo("Check your own:       bagwise check FOLDER --tags tags.csv --report report.html")
