"""Checking one consignment at a time against an archive that stays fitted."""

import io
import logging
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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
from bagwise.project.check.reference import Reference
from bagwise.project.check.run import Checker, CheckOptions
from bagwise.project.check.settings import CheckSettings
from bagwise.project.workspace import Workspace

log = logging.getLogger(__name__)

MANIFEST = "manifest.csv"
MAX_NAME = 200
"""Bytes in a scan's name. File systems take 255."""


class Item(NamedTuple):
    """One line of a manifest."""

    code: str
    description: str = ""
    quantity: float | None = None
    unit: str = ""


@dataclass(frozen=True, kw_only=True)
class Inspection:
    consignment: Consignment
    findings: list[Finding]
    """The most doubtful first."""
    places: dict[Finding, Box]
    """Where flagged goods are seen."""
    remarks: list[str]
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
    """Each consignment becomes a folder with a manifest, and gets the very check that such a folder would.

    Any number of threads may `inspect` while one calls `follow_archive`.
    """

    def __init__(
        self,
        archive: Workspace,
        source: ReadOptions,
        *,
        threshold: float = THRESHOLD,
        false_alarms: float | None = None,
        watch_for: Sequence[str] = (),
        keep: Path | None = None,
    ) -> None:
        """`source` says how to read the archive. With `keep`, each consignment's folder is moved there."""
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
        archive.read_tags(source)
        self._archive, self._options, self._keep = archive, CheckOptions(threshold=threshold), keep
        self._watch_for, self._false_alarms = watch_for or CheckSettings(archive).watch_for, false_alarms
        self.reference, self.fitted_at = self._fitted(), datetime.now(UTC)
        self.trouble = ""
        """Why the archive, as it now is, cannot be used."""

    def inspect(self, consignment: str, scans: Mapping[str, BinaryIO], items: Sequence[Item]) -> Inspection:
        """`scans` are the views of one consignment, by file name."""
        return self._inspect(self.reference, consignment, scans, items, keep=self._keep)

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
        self._inspect(reference, "trial", {"trial.jpg": io.BytesIO(trusted.collection.thumbnail(0))}, items)
        return reference

    def _inspect(
        self,
        reference: Reference,
        consignment: str,
        scans: Mapping[str, BinaryIO],
        items: Sequence[Item],
        *,
        keep: Path | None = None,
    ) -> Inspection:
        with tempfile.TemporaryDirectory(prefix="bagwise-", ignore_cleanup_errors=True) as scratch:
            folder = Path(scratch, "scans")
            with writing(scratch):
                _write_folder(folder, consignment, scans, items)
            try:
                workspace = _indexed(Workspace(folder, Path(scratch, "project")), reference)
                checker = Checker(workspace)
                checker.settings = _GivenSettings(reference, self._watch_for, self._false_alarms)
                findings = checker.run(self._options)
            except InputError as error:
                raise InputError(str(error).replace(f"{folder}{os.sep}", "")) from error
            [line], flagged = findings.consignments, findings.where(flagged="yes")
            return Inspection(
                consignment=line._replace(consignment=consignment),
                findings=list(findings),
                places={own: place for own in flagged if (place := findings.explain(own).place)},
                remarks=list(findings.remarks),
                kept=keep and _kept(folder, keep),
            )


def _write_folder(
    folder: Path, consignment: str, scans: Mapping[str, BinaryIO], items: Sequence[Item]
) -> None:
    folder.mkdir()
    for name, scan in scans.items():
        is_plain = name.isprintable() and PureWindowsPath(name).name == name == name.strip()
        if not (is_plain and is_image(name)) or name.startswith(".") or len(name.encode()) > MAX_NAME:
            fix = "Send it under a plain file name with its type's ending, such as side.jpg"
            raise bad_file(repr(name[:MAX_NAME]), cause="that is no name for a scan", fix=fix)
        with (folder / name).open("wb") as file:
            shutil.copyfileobj(scan, file)
    lines = [
        (item.code, item.description, "" if item.quantity is None else f"{item.quantity:.15g}", item.unit)
        for item in items or [Item("")]  # To declare nothing is a claim too.
    ]
    header = "container", "image", "hs_code", "description", "quantity", "unit"
    write_rows(folder / MANIFEST, [header, *((consignment, name, *line) for name in scans for line in lines)])


def _indexed(workspace: Workspace, reference: Reference) -> Workspace:
    """A folder's unreadable images are skipped. Here that would clear a consignment on part of its views."""
    workspace.adopt(reference.workspace.recipe)
    names = workspace.names
    try:
        missed = set(names) - set(workspace.index(workers=1).names)
    except InputError:
        missed = set(names)
    for name in sorted(missed):
        read_image(workspace.folder / name)  # It says why.
        raise bad_file(name, cause="it cannot be read", fix="Send it again")
    # The archive lends its vocabulary in the check, so that table need not be read for every consignment.
    workspace.read_tags(ReadOptions(tags=str(workspace.folder / MANIFEST)), remember=False)
    return workspace


def _kept(folder: Path, keep: Path) -> Path:
    """It appears whole, under a name that sorts by time."""
    target = keep / f"{datetime.now(UTC):%Y%m%dT%H%M%S}-{os.urandom(4).hex()}"
    try:
        Path(shutil.copytree(folder, draft_for(target))).rename(target)
    except OSError as error:
        raise BagwiseError(f"The consignment cannot be kept in {keep} ({error}). Free some space.") from error
    return target
