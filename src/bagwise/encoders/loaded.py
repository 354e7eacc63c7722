"""The encoders of this process. Each is loaded on first use, once, and ONNX Runtime only with it."""

import threading
from collections.abc import Callable
from functools import cache, wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from bagwise.encoders.models import Device

if TYPE_CHECKING:
    from bagwise.encoders.text import MiniLM, SiglipText
    from bagwise.encoders.vision import Dino, Siglip

P = ParamSpec("P")
T = TypeVar("T")

_loading = threading.Lock()


def _once(load: Callable[P, T]) -> Callable[P, T]:
    """`functools.cache`, but threads that ask at the same moment do not each load a copy."""
    cached: Any = cache(load)

    @wraps(load)
    def locked(*args: P.args, **kwargs: P.kwargs) -> T:
        with _loading:
            return cached(*args, **kwargs)

    return locked


@_once
def dino(*, device: Device, grid: int = 16) -> "Dino":
    from bagwise.encoders.vision import Dino

    return Dino(grid=grid, device=device)


@_once
def siglip(*, device: Device) -> "Siglip":
    from bagwise.encoders.vision import Siglip

    return Siglip(device=device)


@_once
def siglip_text() -> "SiglipText":
    from bagwise.encoders.text import SiglipText

    return SiglipText()


@_once
def minilm() -> "MiniLM":
    from bagwise.encoders.text import MiniLM

    return MiniLM()
