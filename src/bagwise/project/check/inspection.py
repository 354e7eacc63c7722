"""Checking consignments as they arrive, against an archive that stays fitted."""

import io
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path, PureWindowsPath
from typing import BinaryIO, NamedTuple

from bagwise.core.errors import BagwiseError, InputError, bad_file
from bagwise.core.findings import Consignment, Finding
from bagwise.core.tags import Box
from bagwise.findings.cargo.consignments import check_budget
from bagwise.findings.rows import THRESHOLD
from bagwise.formats.atomic import draft_for, writing
from bagwise.formats.options import ReadOptions
from bagwise.formats.tables.delimited import write_rows
from bagwise.images.decode import read_image
from bagwise.images.find import is_image
from bagwise.project.check.cargo import ConsignmentList
from bagwise.project.check.findings import Findings
from bagwise.project.check.reference import Reference
from bagwise.project.check.run import Checker, CheckOptions
from bagwise.project.check.settings import CheckSettings
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)

MANIFEST = "manifest.csv"
MAX_NAME = 200
"""Bytes in a scan's name. File systems take 255."""
_PART = re.compile(r"consignment-\d+[/\\]")
"""The subfolder of a consignment's scans in a check, which its sender does not know of."""


class Item(NamedTuple):
    """One line of a manifest."""

    code: str
    description: str = ""
    quantity: float | None = None
    unit: str = ""


@dataclass(frozen=True, eq=False)
class Arrival:
    """A consignment to check."""

    name: str
    scans: Mapping[str, BinaryIO]
    """Its views, by file name."""
    items: Sequence[Item]

    def __post_init__(self) -> None:
        for name in self.scans:
            is_plain = name.isprintable() and PureWindowsPath(name).name == name == name.strip()
            if not (is_plain and is_image(name)) or name.startswith(".") or len(name.encode()) > MAX_NAME:
                fix = "Send it under a plain file name with its type's ending, such as side.jpg"
                raise bad_file(repr(name[:MAX_NAME]), cause="that is no name for a scan", fix=fix)


@dataclass(frozen=True, kw_only=True)
class Inspection:
    consignment: Consignment
    findings: list[Finding]
    """The most doubtful first."""
    places: dict[Finding, Box]
    """Where flagged goods are seen."""
    cut: str
    """How it is decided which consignments to open."""
    kept: Path | None = None


class _GivenSettings(CheckSettings):
    """A consignment's project lasts for one check, so it is told what another would remember."""

    def __init__(self, reference: Reference, watch_for: Sequence[str], false_alarms: float | None) -> None:
        self._given, self._watch_for, self._false_alarms = reference, list(watch_for), false_alarms
        self._ignore = CheckSettings(reference.workspace).ignore

    @property
    def ignore(self) -> list[str]:
        return self._ignore

    @property
    def watch_for(self) -> list[str]:
        return self._watch_for

    @property
    def false_alarms(self) -> float | None:
        return self._false_alarms

    def reference(self) -> Reference:
        return self._given


class Inspector:
    """Consignments become a folder with a manifest, and get the very check that such a folder would.

    Any number of threads may `inspect` while one calls `follow_archive`.
    """

    def __init__(
        self,
        archive: Workspace,
        *,
        threshold: float = THRESHOLD,
        false_alarms: float | None = None,
        watch_for: Sequence[str] = (),
        keep: Path | None = None,
    ) -> None:
        """With `keep`, each consignment gets a folder there."""
        if archive.vectors_file:
            cause = "it is indexed by your own vectors, with which new scans cannot be compared"
            raise bad_file(archive.folder, cause=cause, fix="Run `bagwise index --no-vectors`")
        if keep and keep.resolve().is_relative_to(archive.folder.resolve()):
            cause = "it lies in the archive, so unchecked scans would become trusted ones"
            raise bad_file(keep, cause=cause, fix="Keep them in a folder beside it")
        if keep:
            with writing(keep):
                keep.mkdir(parents=True, exist_ok=True)
        check_budget(false_alarms, has_reference=True)
        self._archive, self._options, self._keep = archive, CheckOptions(threshold=threshold), keep
        self._watch_for, self._false_alarms = watch_for or CheckSettings(archive).watch_for, false_alarms
        self.reference, self.fitted_at = self._fitted(), datetime.now(UTC)
        self.trouble = ""
        """Why the archive, as it now is, cannot be used."""

    def inspect(self, arrivals: Sequence[Arrival]) -> list[Inspection | BagwiseError]:
        """Each gets the result that it would get alone. Those that cannot sway each other share one check."""
        reference, done = self.reference, dict[Arrival, Inspection]()
        if len(plain := [own for own in arrivals if _is_plain(own, reference)]) > 1:
            with suppress(BagwiseError):  # Alone, each shows whether the fault is its own.
                done = self._check(plain, reference)

        def outcome(arrival: Arrival) -> Inspection | BagwiseError:
            try:
                inspection = done.get(arrival) or self._check([arrival], reference)[arrival]
                return replace(inspection, kept=_kept(arrival, self._keep)) if self._keep else inspection
            except BagwiseError as error:
                return error

        return list(map(outcome, arrivals))

    def follow_archive(self) -> None:
        """If it has changed, fit it again. Until that has ended well, the last fit goes on serving."""
        if not self.reference.has_changed():
            self.trouble = ""
            return
        try:
            self.reference, self.fitted_at, self.trouble = self._fitted(), datetime.now(UTC), ""
            log.info("The archive has changed, and is in use as it now is.")
        except BagwiseError as error:
            if str(error) != self.trouble:
                log.warning("The archive stays in use as it was. %s", error)
            self.trouble = str(error)

    def _fitted(self) -> Reference:
        archive = self._archive
        reference = Reference(
            archive.folder, archive.home, ReadOptions(), tuple(CheckSettings(archive).ignore)
        )
        reference.refresh()
        trusted, _ = reference.fitted()
        # One of its own scans loads the models, fits the rest and tries the options, before anyone waits.
        image = trusted.collection.names[trusted.claims.image[0]]
        items = [Item(word) for word in trusted.corrections.tag_sets[image]]
        self._check(
            [Arrival("trial", {"trial.jpg": io.BytesIO(trusted.collection.thumbnail(0))}, items)], reference
        )
        return reference

    def _check(self, arrivals: Sequence[Arrival], reference: Reference) -> dict[Arrival, Inspection]:
        """Empty if they turn out to bear on each other, as copies or as a pattern."""
        parts = {f"consignment-{number}": arrival for number, arrival in enumerate(arrivals)}
        with tempfile.TemporaryDirectory(prefix="bagwise-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "scans")
            _write_folder(folder, parts)
            try:
                checker = Checker(_indexed(Workspace(folder, Path(scratch, "project")), reference))
                checker.settings = _GivenSettings(reference, self._watch_for, self._false_alarms)
                findings = checker.run(self._options)
            except InputError as error:
                raise InputError(_PART.sub("", str(error).replace(f"{folder}{os.sep}", ""))) from error
            joint = (own.finding == "confusion" or _PART.match(own.suggestion) for own in findings)
            if len(arrivals) > 1 and any(joint):
                return {}
            return {
                parts[line.consignment]: _inspection(parts[line.consignment], line, findings)
                for line in findings.consignments
            }


def _is_plain(arrival: Arrival, reference: Reference) -> bool:
    """Whether it brings no word or meaning of its own, which a check would try on the others too."""
    claims = reference.fitted()[0].claims
    return all(
        item.code in claims.spellings and (not item.description or claims.vocabulary.meaning(item.code))
        for item in arrival.items
    )


def _inspection(arrival: Arrival, line: Consignment, findings: Findings) -> Inspection:
    assert isinstance(findings.consignments, ConsignmentList)
    rows = {
        own: own._replace(image=_PART.sub("", own.image), reason=_PART.sub("", own.reason))
        for own in findings.where(image=set(line.scans))
    }
    places = {rows[own]: findings.explain(own).place for own in rows if own.flagged == "yes"}
    return Inspection(
        consignment=line._replace(
            consignment=arrival.name, reason=_PART.sub("", line.reason), scans=tuple(arrival.scans)
        ),
        findings=list(rows.values()),
        places={own: place for own, place in places.items() if place},
        cut=findings.consignments.remark,
    )


def _write_folder(folder: Path, parts: Mapping[str, Arrival]) -> None:
    """Each part is a consignment with a subfolder of its name. The part "" has its own name, and none."""
    rows = [("container", "image", "hs_code", "description", "quantity", "unit")]
    with writing(folder):
        for part, arrival in parts.items():
            (folder / part).mkdir(parents=True)
            for name, scan in arrival.scans.items():
                scan.seek(0)
                with (folder / part / name).open("wb") as file:
                    shutil.copyfileobj(scan, file)
                for code, description, quantity, unit in arrival.items or [
                    Item("")
                ]:  # Nothing is a claim too.
                    number = "" if quantity is None else f"{quantity:.15g}"
                    rows.append(
                        (part or arrival.name, Path(part, name).as_posix(), code, description, number, unit)
                    )
        write_rows(folder / MANIFEST, rows)


def _indexed(workspace: Workspace, reference: Reference) -> Workspace:
    """A folder's unreadable images are skipped. Here that would clear a consignment on part of its views."""
    workspace.adopt(reference.workspace.recipe)
    names = workspace.names
    try:
        missed = set(names) - set(workspace.index().names)
    except InputError:
        missed = set(names)
    for name in sorted(missed):
        read_image(workspace.folder / name)  # It says why.
        raise bad_file(name, cause="it cannot be read", fix="Send it again")
    # The archive lends its vocabulary in the check, so that table need not be read for every consignment.
    workspace.read_tags(ReadOptions(tags=str(workspace.folder / MANIFEST)), remember=False)
    return workspace


def _kept(arrival: Arrival, keep: Path) -> Path:
    """A folder that `check` can read. It appears whole, under a name that sorts by time."""
    target = keep / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.urandom(4).hex()}"
    try:
        _write_folder(draft := draft_for(target), {"": arrival})
        draft.rename(target)
    except (InputError, OSError) as error:  # It is no fault of the request's.
        shutil.rmtree(draft, ignore_errors=True)
        raise BagwiseError(f"The consignment cannot be kept: {error}") from error
    return target
