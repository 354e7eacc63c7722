"""Teaching concepts by answers about images and regions."""

from bagwise.project.teach.concept import Concept
from bagwise.project.teach.uses import concept_names, predictions, taught_probabilities, word_heat

__all__ = ["Concept", "concept_names", "predictions", "taught_probabilities", "word_heat"]
