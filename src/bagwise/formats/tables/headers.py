"""What people and tools call their columns. Names are compared by `header_key`."""

import re

from bagwise.core.words import word_key


def header_key(name: str) -> str:
    """Letter case, spaces, punctuation and a remark do not count: "HS code (6 digits)" is `hs_code`."""
    return re.sub(r" \(.*\)$|[\W_]", "", word_key(name[:200]))


def _names(text: str, *endings: str) -> tuple[str, ...]:
    return tuple(name + ending for name in text.split() for ending in ("", *endings))


IMAGE = _names(
    "image img file photo picture sourcefile scan bild datei fichier", "name", "id", "path", "file", "url"
)
IMAGE += ("path", "imagefilename", "images", "scans")
SEVERAL_TAGS = _names("tags labels keywords classes categories genres words concepts objects subject")
ONE_TAG = _names("tag label keyword class category genre word concept", "name", "id")
NESTED_TAGS = tuple(
    f"{outer}{inner}" for outer in ("objects", "annotations") for inner in ONE_TAG + SEVERAL_TAGS
)
TAGS = (*SEVERAL_TAGS, *ONE_TAG, *NESTED_TAGS, "objectsname")
SURE_CAPTION = _names("caption captions text sentence sentences alt alttext")
"""Read beside a column of tags too. A description there is as often a note on the file."""
CAPTION = (*SURE_CAPTION, "description", "prompt")
SPLIT = _names("split subset set partition")
CONFIDENCE = ("confidence",)
PREDICTED = ("predicted", "predictedprobabilities")
SIZE = ("width", "height")
CORNERS = (("xmin", "ymin", "xmax", "ymax"), ("x0", "y0", "x1", "y1"), ("x1", "y1", "x2", "y2"))
NESTED_BOXES = ("objectsbbox", "annotationsbbox")
NEVER_TAGS = (
    *(*IMAGE, *SPLIT, *CONFIDENCE, *PREDICTED, *SIZE, *(name for corners in CORNERS for name in corners)),
    *_names(
        "id index unnamed0 source date time url needsabox size license licence fold md5 sha256 notes comment"
    ),
)

CONSIGNMENT = _names("consignment container shipment declaration cntr", "id", "no", "nr", "number", "ref")
CODE = _names(
    "hs hs6 hts htsus hsn cn cn8 taric tariff harmonisedsystem harmonizedsystem",
    "code",
    "codes",
    "no",
    "number",
)
CODE += ("commoditycode", "goodscode", "customscode", "zolltarifnummer", "warennummer")
GOODS = _names("goods cargo commodity item product declared declaredgoods", "description")
GOODS += ("description", "descriptionofgoods", "contents", "text")

QUANTITY = _names("quantity qty menge anzahl quantité quantite cantidad", "declared", "shipped", "pcs", "kg")
QUANTITY += _names("declaredquantity declaredqty totalquantity totalqty count stückzahl")
QUANTITY += tuple(
    start + things
    for things in _names("pieces pcs items cartons ctns boxes packages pkgs pallets")
    for start in ("", "noof", "numberof")
)
WEIGHT = _names("netweight netmass netwt weight mass grossweight grossmass grosswt gewicht", "kg", "kgs")
UNIT = _names("unit units uom uqc unitofmeasure unitofquantity quantityunit qtyunit einheit unité unidad")
WEIGHT_UNIT = ("weightunit", "massunit", *UNIT)
MONEY = re.compile("price|currency|value|cost|usd|eur|gbp")

PARENT = _names("parent", "code", "id")
WORD = (*CODE, *ONE_TAG, "code", "id", "mid")
MEANING = _names("description displayname meaning name translation")

FINDINGS = ("finding", "image", "tag")
"""The columns that mark a findings file."""

KNOWN = frozenset(
    (*IMAGE, *TAGS, *CAPTION, *CONSIGNMENT, *CODE, *GOODS, *WORD, *MEANING, *FINDINGS, "verdict")
)
