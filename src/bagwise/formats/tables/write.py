"""New tables with one row for every image."""

from collections.abc import Callable, Iterator
from pathlib import Path

from bagwise.formats.atomic import write_atomically
from bagwise.formats.export import Export
from bagwise.formats.splits import split_of_image, usual_name
from bagwise.formats.tables import delimited, records
from bagwise.formats.tables.cells import join_tags
from bagwise.formats.values import pixels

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
    probabilities = ";".join(f"{own.probability:.3f}" for own in predictions)
    return join_tags(own.word for own in predictions), probabilities


def _claims(export: Export) -> dict[str, Callable[[str], list[str]]]:
    """What fills each column. Captions get one of their own only beside tags."""
    if export.tagging.captions and not any(export.tag_sets.values()):
        return {"tags": lambda image: sorted(export.captions(image))}
    captions = {"captions": export.captions} if export.tagging.captions else {}
    return {"tags": lambda image: sorted(export.words(image)), **captions}


def _rows(export: Export) -> Iterator[tuple[str, ...]]:
    """New columns come last, so that scripts find the others where they were."""
    claims = _claims(export)
    predicted = export.predictions is not None
    # A split that an image's folder names is in the first column already.
    split = len(set(export.tagging.splits.values())) > 1 and any(
        export.split(image) != usual_name(split_of_image(image)) for image in export.tagging.splits
    )
    yield ("image", "tags", *PREDICTION_COLUMNS * predicted, *list(claims)[1:], *["split"] * split)
    for image in export.images:
        tags, *captions = (join_tags(items(image)) for items in claims.values())
        predictions = prediction_cells(export, image) if predicted else ()
        yield (image, tags, *predictions, *captions, *[export.split(image)] * split)


def _record(export: Export, image: str) -> dict[str, object]:
    record: dict[str, object] = {"image": image}
    record |= {name: items(image) for name, items in _claims(export).items()}
    if export.split(image):
        record["split"] = export.tagging.splits[image]
    if export.tagging.objects:  # In Hugging Face's layout: left, top, width and height, in pixels.
        boxed = [(word, pixels(box, export.size(image))) for word, box in export.objects(image) if box]
        boxes = [[x, y, round(right - x, 2), round(bottom - y, 2)] for _, (x, y, right, bottom) in boxed]
        record["objects"] = {"category": [word for word, _ in boxed], "bbox": boxes}
    if export.predictions is not None:
        record["predicted"] = [
            {"word": own.word, "probability": round(own.probability, 4), "boxes": own.boxes}
            for own in export.predicted(image)
        ]
    return record
