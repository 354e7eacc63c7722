"""The findings, and the evidence for one."""

from fastapi import APIRouter

from bagwise.core.findings import Example, Finding, Kind
from bagwise.project.finding_heat import finding_heat
from bagwise.web.routes.common import MAX_TAGS_SHOWN, Json, Part, State, heat_map, tile
from bagwise.web.state import AppState

router = APIRouter()

EXAMPLES = 3
COPIES_SHOWN = 5


@router.get("/findings")
def findings(
    state: State, part: Part, kind: Kind | None = None, word: str | None = None, flagged: bool = True
) -> Json:
    """Those that are not answered, worst first."""
    standing = state.standing
    shown, counts = state.queue.page(standing.corrections, kind=kind, word=word, flagged=flagged, part=part)
    items = [
        tile(state, standing, finding.image)
        | {
            "kind": finding.finding,
            "tag": state.term(finding.tag) if finding.tag else None,
            "suggestion": state.term(finding.suggestion) if finding.tag and finding.suggestion else None,
            "twin": _twin(state, finding) if finding.finding == "duplicate" else None,
            "probability": finding.probability,
            "flagged": finding.flagged,
            "reason": finding.reason,
        }
        for finding in shown
    ]
    return {"items": items, "total": counts[kind] if kind else sum(counts.values()), "counts": counts}


@router.get("/evidence")
def evidence(state: State, kind: Kind, image: str, tag: str = "", twin: str = "") -> Json:
    queue, standing = state.queue, state.standing
    explanation = queue.findings.explain(Finding(kind, image, tag, 1.0, "yes", twin))
    column = queue.checked.claims.column

    def shown(example: Example) -> Json:
        tags = example.tags if example.reference else standing.tags(example.image)
        terms = [
            state.term(word) | {"marked": bool(tag) and column(word) == column(tag) >= 0}
            for word in tags[:MAX_TAGS_SHOWN]
        ]
        return {"image": example.image, "reference": example.reference, "tags": terms}

    lookalikes = explanation.lookalikes[:EXAMPLES]
    carriers = sorted(explanation.carriers, key=lookalikes.__contains__)[:EXAMPLES]
    is_placed = kind != "missing" or not queue.draws_heat  # A heat map places a missing word better.
    return {
        "lookalikes": [shown(example) for example in lookalikes],
        "carriers": [shown(example) for example in carriers],
        "copies": {"count": len(explanation.copies), "first": explanation.copies[:COPIES_SHOWN]},
        "place": explanation.place if is_placed else None,
    }


@router.get("/heat")
def heat(state: State, image: str, word: str) -> Json:
    """Where the image shows the word."""
    return heat_map(finding_heat(state.workspace, state.queue.findings, word, image))


def _twin(state: AppState, finding: Finding) -> Json:
    """A new image and one of the reference may have the same name."""
    findings, twin = state.queue.findings, finding.suggestion
    may_be_trusted = findings.result.has_reference and twin in findings.result.basis.collection
    return {"image": twin, "reference": may_be_trusted and findings.explain(finding).lookalikes[0].reference}
