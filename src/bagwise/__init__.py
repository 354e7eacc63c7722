"""Find the wrong and missing words in a tagged image collection, and teach it new ones.

Start with `Project`. Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` for this would slow `bagwise --help`.
if TYPE_CHECKING:
    from bagwise.core.errors import BagwiseError as BagwiseError
    from bagwise.core.errors import InputError as InputError
    from bagwise.images.decode import read_image as read_image

_HOMES = {
    "BagwiseError": "core.errors",
    "InputError": "core.errors",
    "read_image": "images.decode",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'bagwise' has no attribute {name!r}")
    return getattr(import_module(f"bagwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
