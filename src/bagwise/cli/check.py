from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.tag_options import tag_options
from bagwise.cli.terminal import findings_text
from bagwise.core.errors import InputError

if TYPE_CHECKING:
    from bagwise.formats.options import ReadOptions
    from bagwise.project.check.summary import Summary
    from bagwise.project.project import Project

LEAST_JUDGED = 0.2
"""A gate that can judge a smaller share of the tags would pass anything."""
FILE = click.Path(dir_okay=False)


@click.command("check")
@project_of_folder
@tag_options
@click.option("--out", type=FILE, help="Write every finding to this .csv or .jsonl file.")
@click.option(
    "--report", type=FILE, help="Write the worst findings, with their evidence, to this .html file."
)
@click.option("--top", type=click.IntRange(min=0), default=15, help="Findings to print.")
@click.option("--max-flagged", type=click.IntRange(min=0), help="Exit with 1 if more findings are flagged.")
@click.option(
    "--ignore",
    multiple=True,
    metavar="PATTERN",
    help="Leave out words that cannot be seen, such as '19??'. Repeatable. Remembered; '' forgets.",
)
@click.option(
    "--reference", type=click.Path(file_okay=False), help="Judge against this trusted folder. Remembered."
)
@click.option("--reference-tags", type=click.Path(exists=True), help="The reference's tag file or folder.")
@click.option(
    "--reference-project", type=click.Path(file_okay=False), help="Where the reference's index is kept."
)
@click.option("--no-reference", is_flag=True, help="Forget the reference.")
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="`paper` is MIRRORING as written.",
)
@click.option(
    "--corpus", type=click.Path(exists=True), help="Plain text from which `paper` learns word distances."
)
def command(
    project: Project,
    options: ReadOptions,
    out: str | None,
    report: str | None,
    top: int,
    max_flagged: int | None,
    ignore: tuple[str, ...],
    reference: str | None,
    no_reference: bool,
    **method: Any,
) -> None:
    """Find the wrong and missing tags, and say why."""
    from bagwise.formats.findings import findings_suffix

    if out:
        findings_suffix(out)  # Refuse a wrong name before the work, not after it.
    findings = project.check(
        ignore=ignore or None, reference=False if no_reference else reference, **method, **asdict(options)
    )
    if out:
        findings.to_csv(out)
    if report:
        findings.to_html(report)
    click.echo(findings_text(findings, top=top))
    if advice := project.checker.advice(findings):
        click.echo(advice)
    if max_flagged is not None:
        _gate(findings.summary, max_flagged)


def _gate(summary: Summary, max_flagged: int) -> None:
    if summary.judged_tags <= LEAST_JUDGED * summary.tags:
        raise InputError(
            f"Only {summary.judged_tags:,} of {summary.tags:,} tags can be judged, so --max-flagged would pass "
            "anything. Give --tags or a --reference, or teach the words with `bagwise open`."
        )
    if (flagged := sum(summary.flagged.values())) > max_flagged:
        click.echo(f"Flagged findings: {flagged:,}, over --max-flagged {max_flagged:,}.", err=True)
        raise SystemExit(1)
