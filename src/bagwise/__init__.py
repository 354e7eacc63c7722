"""Find the wrong and missing words in a tagged image collection, and teach it new ones.

Start with `Project`. Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` for this would slow `bagwise --help`.
if TYPE_CHECKING:
    from bagwise.core.errors import BagwiseError as BagwiseError
    from bagwise.core.errors import InputError as InputError
    from bagwise.images.decode import read_image as read_image
    from bagwise.project.project import Project as Project

_HOMES = {
    "BagwiseError": "core.errors",
    "InputError": "core.errors",
    "read_image": "images.decode",
    "Project": "project.project",
    "Finding": "core.findings",
    "Mirroring": "checking.paper.mirroring",
    "SetKernelSVC": "teaching.paper.svc",
    "MILogisticRegression": "teaching.paper.logistic",
    "set_kernel": "teaching.paper.kernel",
    "simulate": "evaluation.simulate",
    "Curves": "evaluation.curves",
    "Informativeness": "teaching.paper.strategies",
    "Random": "teaching.paper.strategies",
    "MIUncertainty": "teaching.paper.strategies",
    "ExpectedGradientLength": "teaching.paper.strategies",
}
__all__ = [*_HOMES]


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'bagwise' has no attribute {name!r}")
    return getattr(import_module(f"bagwise.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
