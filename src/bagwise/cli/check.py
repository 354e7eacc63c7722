from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Literal

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.tag_options import tag_options
from bagwise.cli.terminal import findings_text
from bagwise.core.errors import InputError

if TYPE_CHECKING:
    from bagwise.formats.options import ReadOptions
    from bagwise.project.check.findings import Findings
    from bagwise.project.project import Project

LEAST_JUDGED = 0.2
"""A gate that can judge a smaller share of the tags would pass anything."""
FILE = click.Path(dir_okay=False)
FOLDER = click.Path(file_okay=False)
EXISTING = click.Path(exists=True)


@click.command("check")
@project_of_folder
@tag_options
@click.option("--out", type=FILE, help="Write every finding to this .csv or .jsonl file.")
@click.option("--report", type=FILE, help="Write the worst findings and their evidence to this .html file.")
@click.option("--top", type=click.IntRange(min=0), default=15, help="Findings to print.")
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1, max_open=True),
    default=0.5,
    metavar="P",
    help="Flag the findings above this probability.",
)
@click.option("--only", multiple=True, metavar="KIND", help="List and count only this kind. Repeatable.")
@click.option("--max-flagged", type=click.IntRange(min=0), help="Exit with 1 if more findings are flagged.")
@click.option(
    "--baseline",
    type=click.Path(exists=True, dir_okay=False),
    help="An earlier findings file. --max-flagged counts only what that did not flag.",
)
@click.option(
    "--ignore",
    multiple=True,
    metavar="PATTERN",
    help="Leave out words that cannot be seen, such as '19??'. Repeatable. Remembered; '' forgets.",
)
@click.option(
    "--probabilities",
    type=EXISTING,
    help="Your own model as evidence: a table of images by words, or a detector's results.",
)
@click.option("--consignments", type=FILE, help="Write each consignment's risk to this .csv file.")
@click.option(
    "--false-alarms",
    type=float,
    metavar="SHARE",
    help="The share of honest consignments that may be marked to open. It needs a reference. Remembered.",
)
@click.option(
    "--watch-for",
    multiple=True,
    metavar="WORD",
    help="Always look for these goods. Repeatable. Remembered; '' forgets.",
)
@click.option("--reference", type=FOLDER, help="Judge against this trusted folder. Remembered.")
@click.option("--reference-tags", type=EXISTING, help="The reference's tag file or folder.")
@click.option("--reference-project", type=FOLDER, help="Where the reference's index is kept.")
@click.option("--no-reference", is_flag=True, help="Forget the reference.")
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="`paper` is MIRRORING as written.",
)
@click.option("--corpus", type=EXISTING, help="Plain text from which `paper` learns word distances.")
def command(
    project: Project,
    options: ReadOptions,
    *,
    top: int,
    max_flagged: int | None,
    ignore: tuple[str, ...],
    watch_for: tuple[str, ...],
    reference: str | None,
    no_reference: bool,
    **choices: Any,
) -> None:
    """Find the wrong and missing tags, and say why."""
    if no_reference and reference:
        raise click.UsageError("Give --reference or --no-reference, not both.")
    trusted: Literal[False] | str | None = False if no_reference else reference
    findings = project.check(
        ignore=ignore or None, watch_for=watch_for or None, reference=trusted, **choices, **asdict(options)
    )
    click.echo(findings_text(findings, top=top))
    if advice := project.checker.advice(findings):
        click.echo(advice)
    if findings.shift:
        raise InputError(f"{project.workspace.tagging.source}: {findings.shift.reason}")
    if max_flagged is not None:
        _gate(findings, max_flagged)


def _gate(findings: Findings, max_flagged: int) -> None:
    from bagwise.findings.kinds import KINDS

    summary = findings.summary
    is_about_words = any(not KINDS[kind].minor and kind != "invalid box" for kind in summary.flagged)
    if is_about_words and summary.judged_tags <= LEAST_JUDGED * summary.tags:
        raise InputError(
            f"Only {summary.judged_tags:,} of {summary.tags:,} tags can be judged, so --max-flagged would "
            "pass anything. Give --tags or a --reference, or teach the words with `bagwise open`."
        )
    counted = findings.where(flagged="yes") if findings.new is None else findings.new
    if len(counted) > max_flagged:
        which = "Flagged findings" if findings.new is None else "Newly flagged findings"
        click.echo(f"{which}: {len(counted):,}, over --max-flagged {max_flagged:,}.", err=True)
        raise SystemExit(1)
