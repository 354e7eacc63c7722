"""What the page asks for every second or two."""

from dataclasses import asdict

from fastapi import APIRouter

from bagwise.core.progress import running
from bagwise.formats.options import EXPORT_FORMATS
from bagwise.formats.report.wording import CARGO, PLAIN
from bagwise.web.routes.common import Json, TheDesk

router = APIRouter()


@router.get("/status")
def status(desk: TheDesk, rerank: bool = False) -> Json:
    """Only a view that shows findings asks to `rerank`, so that checks do not slow down teaching."""
    if rerank:
        desk.keep_up()
    check, indexed = desk.last_check, desk.is_indexed
    tagging = desk.workspace.tagging if indexed else None
    return {
        "project": desk.identity,
        "edition": desk.edition,
        "title": desk.workspace.folder.resolve().name,
        "activity": desk.activity,
        "task": next(map(asdict, running[:1]), None),
        "error": desk.error,
        "indexed": indexed,
        "checked": check is not None,
        "checks": desk.checks,
        "behind": desk.is_behind,
        "revision": desk.workspace.records.revision(),
        "images": len(desk.collection) if indexed else 0,
        "readsWords": indexed and bool(desk.collection.text_width),
        "drawsHeat": check is not None and check.draws_heat,
        "source": tagging.summary if tagging else "",
        "warnings": tagging.warnings if tagging else (),
        "summary": str(check.summary) if check else "",
        "advice": desk.project.checker.advice(check.findings) if check else "",
        "hasTags": bool(tagging and tagging.tag_sets),
        "wording": asdict(CARGO if tagging and tagging.consignments else PLAIN),
        "formats": EXPORT_FORMATS,
    }


@router.post("/rescan")
def rescan(desk: TheDesk) -> Json:
    desk.load()
    return {}
