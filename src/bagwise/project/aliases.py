"""Names for the kinds of argument that several workflows take."""

from os import PathLike
from typing import Literal

AnyPath = PathLike[str] | str
Preset = Literal["default", "paper"]
