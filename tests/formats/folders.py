"""Small image folders with tag files, for the tests of readers and writers."""

import io
import json
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from PIL import Image

from bagwise.formats.export import Export
from bagwise.formats.names import ImageNames
from bagwise.formats.options import ReadOptions
from bagwise.formats.read import read_tags
from bagwise.formats.values import pixels
from bagwise.formats.write import write_tags
from bagwise.images.find import find_images

WIDTH, HEIGHT = 200, 100


@cache
def picture():
    buffer = io.BytesIO()
    Image.new("RGB", (WIDTH, HEIGHT)).save(buffer, "JPEG")
    return buffer.getvalue()


def make(folder, images="a.jpg b.jpg c.jpg", files=None):
    """Write the images and the files: text, bytes, or anything else as JSON."""
    names = images.split() if isinstance(images, str) else images
    for name, content in (dict.fromkeys(names, picture()) | (files or {})).items():
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return folder


def read(folder, **options):
    return read_tags(folder, find_images(folder), ReadOptions(**{k: str(v) for k, v in options.items()}))


def tags(folder, **options):
    return {image: set(words) for image, words in read(folder, **options).tag_sets.items()}


def export(folder, format, out, changes=None, *, options=None, **fields):
    """Export the folder's tags with some tag sets changed. Returns the tags that need a box."""
    return exported(folder, format, out, changes, options=options, **fields).to_annotate


def exported(folder, format, out, changes=None, *, options=None, **fields):
    """The same, but returns the `Export` with all that the writer had to say."""
    tagging = read(folder, **options or {})
    corrected = tagging.tag_sets | {image: tuple(words) for image, words in (changes or {}).items()}
    content = Export(
        names=ImageNames(folder, find_images(folder)),
        options=ReadOptions(**tagging.options),
        tagging=tagging,
        tag_sets={
            image: words for image, words in corrected.items() if image not in fields.get("excluded", ())
        },
        **fields,
    )
    write_tags(content, format, out)
    return content


def rounded(objects):
    """Each object as (word, left, top, right, bottom), in whole pixels."""
    return [(own.word, *map(round, pixels(own.box, (WIDTH, HEIGHT)))) for own in objects]


@contextmanager
def scratch():
    """A new folder for each example of a property test."""
    with tempfile.TemporaryDirectory() as name:
        yield Path(name)


def coco(objects, **extra):
    """A COCO document from {image: [(word, [x, y, width, height]), ...]}."""
    words = sorted({word for own in objects.values() for word, _ in own})
    rows = [(at, word, box) for at, own in enumerate(objects.values()) for word, box in own]
    return {
        "images": [
            {"id": at, "file_name": name, "width": WIDTH, "height": HEIGHT} for at, name in enumerate(objects)
        ],
        "annotations": [
            {"id": id, "image_id": at, "category_id": words.index(word) + 1, "bbox": box, **extra}
            for id, (at, word, box) in enumerate(rows, 1)
        ],
        "categories": [{"id": id, "name": word} for id, word in enumerate(words, 1)],
    }


def voc(*words, extra=""):
    box = "<bndbox><xmin>21</xmin><ymin>11</ymin><xmax>100</xmax><ymax>50.0</ymax></bndbox>"
    objects = "".join(f"<object><name>{word}</name>{box}{extra}</object>" for word in words)
    return f"<annotation><size><width>{WIDTH}</width><height>{HEIGHT}</height></size>{objects}</annotation>"


def xmp(*words, extra=""):
    return f"""<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmp:Rating="4"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
 xmlns:digiKam="http://www.digikam.org/ns/1.0/" xmlns:acdsee="http://ns.acdsee.com/iptc/1.0/">
{bag("dc:subject", *words)}{extra}
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def bag(field, *items):
    return f"<{field}><rdf:Bag>{''.join(f'<rdf:li>{item}</rdf:li>' for item in items)}</rdf:Bag></{field}>"


def task(image, *words, **extra):
    box = {"x": 10, "y": 10, "width": 40, "height": 40}
    control = {"type": "rectanglelabels", "from_name": "things", "to_name": "photo"}
    results = [{"id": word, "value": box | {"rectanglelabels": [word]}, **control} for word in words]
    return {"data": {"image": image}, "annotations": [{"result": results}], **extra}


def cvat(shapes, labels=()):
    """A CVAT export from {image: the XML of its shapes}."""
    meta = "".join(f"<label><name>{label}</name></label>" for label in labels)
    images = "".join(
        f'<image name="{name}" width="{WIDTH}" height="{HEIGHT}">{own}</image>\n'
        for name, own in shapes.items()
    )
    return f"<annotations>\n<meta><task><labels>{meta}</labels></task></meta>\n{images}</annotations>"


def labelme(*shapes, **extra):
    return {
        "flags": {},
        "shapes": list(shapes),
        "imageData": None,
        "imageWidth": WIDTH,
        "imageHeight": HEIGHT,
        **extra,
    }
