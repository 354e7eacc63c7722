"""What the page asks for every second or two."""

from dataclasses import asdict
from functools import cache

from fastapi import APIRouter

from bagwise.core.progress import running
from bagwise.findings.kinds import KINDS, TERMS, Domain
from bagwise.project.settings import remembered
from bagwise.web.routes.common import Json, State

router = APIRouter()


@router.get("/status")
def status(state: State, rerank: bool = False) -> Json:
    """Only a view that shows findings asks to `rerank`, so that checks do not slow down teaching."""
    if rerank:
        state.keep_up()
    check, indexed = state.last_check, state.is_indexed
    tagging = state.workspace.tagging if indexed else None
    return {
        "project": state.identity,
        "edition": state.edition,
        "title": state.workspace.folder.resolve().name,
        "activity": state.activity,
        "task": next((asdict(task) | {"timeLeft": task.time_left} for task in running[:1]), None),
        "error": state.error,
        "indexed": indexed,
        "checked": check is not None,
        "checks": state.checks,
        "behind": state.is_behind,
        "revision": state.workspace.answer_log.revision(),
        "images": len(state.collection) if indexed else 0,
        "unchecked": check.checked.collection.pending if check else 0,
        "unreadable": len(state.unreadable),
        "readsWords": indexed and state.collection.encoder.reads_text,
        "drawsHeat": check is not None and check.draws_heat,
        "warnings": tagging.warnings if tagging else (),
        "options": [(option.name, str(option)) for option in remembered(state.workspace)],
        "summary": str(check.summary) if check else "",
        "remarks": check.findings.remarks if check else (),
        "advice": state.project.checker.advice(check.findings) if check else "",
        "hasTags": bool(tagging and (tagging.tag_sets or tagging.captions or tagging.consignments)),
        "hasConsignments": bool(tagging and tagging.consignments),
        "hasBoxes": bool(tagging and tagging.objects),
        **_wording(state.domain if indexed else "photos"),
    }


@router.post("/rescan")
def rescan(state: State) -> Json:
    state.load()
    return {}


@cache
def _wording(domain: Domain) -> Json:
    kinds = {
        name: kind.wording(domain)._asdict()
        | {
            "target": kind.target,
            "ifRight": kind.if_right,
            "yesConfirms": kind.yes_confirms,
            "replaceable": kind.replaceable,
        }
        for name, kind in KINDS.items()
    }
    return {"kinds": kinds, "terms": TERMS[domain]._asdict()}
