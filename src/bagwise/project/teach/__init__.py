"""Teaching concepts by answers about images and regions."""

from bagwise.project.teach.concept import Concept
from bagwise.project.teach.uses import (
    concept_detector,
    concept_names,
    existing_concept,
    find_concept,
    is_taught,
    predictions,
    refuse_taken,
    taught_probabilities,
    word_heat,
)

__all__ = [
    "Concept",
    "concept_detector",
    "concept_names",
    "existing_concept",
    "find_concept",
    "is_taught",
    "predictions",
    "refuse_taken",
    "taught_probabilities",
    "word_heat",
]
