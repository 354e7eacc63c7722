"""New tables with one row for every image."""

from collections.abc import Iterator
from pathlib import Path

from bagwise.formats.atomic import write_atomically
from bagwise.formats.export import Export
from bagwise.formats.tables import delimited, records
from bagwise.formats.tables.cells import join_tags

PREDICTION_COLUMNS = ("predicted", "predicted_probabilities")


def write_csv(export: Export, out: Path) -> None:
    with write_atomically(out) as draft:
        delimited.write_rows(draft, _rows(export))


def write_xlsx(export: Export, out: Path) -> None:
    from bagwise.formats.tables import workbook

    with write_atomically(out) as draft:
        workbook.write_rows(draft, _rows(export))


def write_jsonl(export: Export, out: Path) -> None:
    with write_atomically(out) as draft:
        records.write_lines(draft, (_record(export, image) for image in export.images))


def prediction_cells(export: Export, *images: str) -> tuple[str, str]:
    predictions = [prediction for image in images for prediction in export.predicted(image)]
    return join_tags(own.word for own in predictions), ";".join(
        f"{own.probability:.3f}" for own in predictions
    )


def _rows(export: Export) -> Iterator[tuple[str, ...]]:
    predicted = export.predictions is not None
    yield ("image", "tags", *(PREDICTION_COLUMNS if predicted else ()))
    for image in export.images:
        yield (
            image,
            join_tags(sorted(export.words(image))),
            *(prediction_cells(export, image) if predicted else ()),
        )


def _record(export: Export, image: str) -> dict[str, object]:
    record: dict[str, object] = {"image": image, "tags": sorted(export.words(image))}
    if image in export.tagging.splits:
        record["split"] = export.tagging.splits[image]
    if export.predictions is not None:
        record["predicted"] = [
            {"word": own.word, "probability": round(own.probability, 4), "boxes": own.boxes}
            for own in export.predicted(image)
        ]
    return record
