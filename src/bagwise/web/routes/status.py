"""What the page asks for every second or two."""

from dataclasses import asdict

from fastapi import APIRouter

from bagwise.core.progress import running
from bagwise.findings.kinds import KINDS, TERMS, Domain
from bagwise.formats.options import EXPORT_FORMATS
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
        "task": next(map(asdict, running[:1]), None),
        "error": state.error,
        "indexed": indexed,
        "checked": check is not None,
        "checks": state.checks,
        "behind": state.is_behind,
        "revision": state.workspace.records.revision(),
        "images": len(state.collection) if indexed else 0,
        "readsWords": indexed and state.collection.encoder.reads_text,
        "drawsHeat": check is not None and check.draws_heat,
        "source": tagging.summary if tagging else "",
        "warnings": tagging.warnings if tagging else (),
        "summary": str(check.summary) if check else "",
        "advice": state.project.checker.advice(check.findings) if check else "",
        "hasTags": bool(tagging and tagging.tag_sets),
        "wording": _wording("cargo" if tagging and tagging.consignments else "photos"),
        "formats": EXPORT_FORMATS,
    }


@router.post("/rescan")
def rescan(state: State) -> Json:
    state.load()
    return {}


def _wording(domain: Domain) -> Json:
    terms, titles = TERMS[domain], {name: kind.wording(domain).title for name, kind in KINDS.items()}
    return {
        "kinds": titles,
        "word": terms.word,
        "images": f"{terms.image}s",
        "tagged": f"{terms.tag}s",
        "untagged": f"no {terms.tag}s",
    }
