from bagwise.project.check.settings import CheckSettings as Choices

__all__ = ["Choices"]
