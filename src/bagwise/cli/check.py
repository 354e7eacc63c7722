from __future__ import annotations

from typing import TYPE_CHECKING

import click

from bagwise.cli.folder import project_of_folder
from bagwise.cli.tag_options import tag_options
from bagwise.cli.terminal import findings_text
from bagwise.core.errors import InputError, bad_file

if TYPE_CHECKING:
    from bagwise.formats.options import ReadOptions
    from bagwise.project.aliases import Preset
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
@click.option("--max-flagged", type=click.IntRange(min=0), help="Exit with 1 if more findings are flagged.")
@click.option(
    "--ignore",
    multiple=True,
    metavar="PATTERN",
    help="Leave out words that cannot be seen, such as '19??'. Repeatable. Remembered; '' forgets.",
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
    out: str | None,
    report: str | None,
    top: int,
    max_flagged: int | None,
    ignore: tuple[str, ...],
    reference: str | None,
    reference_tags: str | None,
    reference_project: str | None,
    no_reference: bool,
    preset: Preset,
    corpus: str | None,
) -> None:
    """Find the wrong and missing tags, and say why."""
    if no_reference and reference:
        raise click.UsageError("Give --reference or --no-reference, not both.")
    _refuse_wrong_names(out, report)
    project.workspace.read_tags(options)
    project.checker.choose(
        ignore=ignore or None,
        reference=False if no_reference else reference,
        reference_tags=reference_tags,
        reference_project=reference_project,
    )
    findings = project.checker.run(preset=preset, corpus=corpus, outputs=filter(None, (out, report)))
    if out:
        findings.to_csv(out)
    if report:
        findings.to_html(report)
    click.echo(findings_text(findings, top=top))
    if advice := project.checker.advice(findings):
        click.echo(advice)
    if max_flagged is not None:
        _gate(findings, max_flagged)


def _refuse_wrong_names(out: str | None, report: str | None) -> None:
    from bagwise.formats.findings import findings_suffix

    if out:
        findings_suffix(out)
    if report and not report.lower().endswith((".html", ".htm")):
        raise bad_file(report, cause="the report is a web page", fix="End the name in .html")


def _gate(findings: Findings, max_flagged: int) -> None:
    judged, tags = findings.summary.judged_tags, findings.summary.tags
    if judged <= LEAST_JUDGED * tags:
        raise InputError(
            f"Only {judged:,} of {tags:,} tags can be judged, so --max-flagged would pass anything. "
            "Give --tags or a --reference, or teach the words with `bagwise open`."
        )
    flagged = len(findings.where(flagged="yes"))
    if flagged > max_flagged:
        click.echo(f"Flagged findings: {flagged:,}, over --max-flagged {max_flagged:,}.", err=True)
        raise SystemExit(1)
