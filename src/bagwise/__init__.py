"""Find the wrong and missing words in a tagged image collection, and teach it new ones.

Start with `Project`. Names are imported on first use, so that the command line starts at once.
"""

from importlib import import_module

TYPE_CHECKING = False  # Importing `typing` for this would slow `bagwise --help`.
if TYPE_CHECKING:
    from bagwise.checking.checker import TagChecker as TagChecker
    from bagwise.checking.paper.mirroring import Mirroring as Mirroring
    from bagwise.core.answers import ConflictError as ConflictError
    from bagwise.core.errors import BagwiseError as BagwiseError
    from bagwise.core.errors import InputError as InputError
    from bagwise.core.findings import Finding as Finding
    from bagwise.core.questions import AnsweredQuestion as AnsweredQuestion
    from bagwise.core.questions import Progress as Progress
    from bagwise.core.questions import Question as Question
    from bagwise.core.tags import Box as Box
    from bagwise.core.tags import Prediction as Prediction
    from bagwise.evaluation.curves import Curves as Curves
    from bagwise.evaluation.simulate import simulate as simulate
    from bagwise.images.decode import read_image as read_image
    from bagwise.project.check.findings import Findings as Findings
    from bagwise.project.project import Project as Project
    from bagwise.project.teach.concept import Concept as Concept
    from bagwise.teaching.paper.kernel import set_kernel as set_kernel
    from bagwise.teaching.paper.logistic import MILogisticRegression as MILogisticRegression
    from bagwise.teaching.paper.strategies import ExpectedGradientLength as ExpectedGradientLength
    from bagwise.teaching.paper.strategies import Informativeness as Informativeness
    from bagwise.teaching.paper.strategies import MIUncertainty as MIUncertainty
    from bagwise.teaching.paper.strategies import Random as Random
    from bagwise.teaching.paper.svc import SetKernelSVC as SetKernelSVC
else:  # A type checker that saw `__getattr__` would accept any misspelt name.
    _HOMES = {
        "Project": "project.project",
        "Findings": "project.check.findings",
        "Finding": "core.findings",
        "Concept": "project.teach.concept",
        "Question": "core.questions",
        "AnsweredQuestion": "core.questions",
        "Progress": "core.questions",
        "Prediction": "core.tags",
        "Box": "core.tags",
        "read_image": "images.decode",
        "BagwiseError": "core.errors",
        "ConflictError": "core.answers",
        "InputError": "core.errors",
        "TagChecker": "checking.checker",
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

    def __getattr__(name):
        if name not in _HOMES:
            raise AttributeError(f"module 'bagwise' has no attribute {name!r}")
        return getattr(import_module(f"bagwise.{_HOMES[name]}"), name)

    def __dir__():
        return __all__
