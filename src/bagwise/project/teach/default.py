"""The default learner on a stored collection of any size."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from io import BytesIO
from typing import Self

import numpy as np
from PIL import Image

from bagwise.core.answers import pack_mask
from bagwise.core.arrays import Bools, Floats, Ints, Pixels, blocks, highest
from bagwise.core.parallel import map_on_threads
from bagwise.core.progress import progress
from bagwise.core.questions import Question
from bagwise.project.collection import Collection
from bagwise.project.teach.labels import Labels, labelled_bags, part_vectors
from bagwise.project.teach.learner import ConceptLearner, Positives
from bagwise.project.teach.sample import compressed, sample_of, token_space
from bagwise.project.teach.tokens import tokens_of
from bagwise.regions.masks import region_overlaps, regridded
from bagwise.regions.pieces import connected_pieces, outlined
from bagwise.teaching import selection, tokens
from bagwise.teaching.heat import TOKEN_SLOPE, HeatCorrection, heat_map, region_heat
from bagwise.teaching.linear import Linear, probability
from bagwise.teaching.model import ConceptModel, LabelledBag, Priors, calibrated_slope, fit_model
from bagwise.teaching.selection import QuestionPool
from bagwise.teaching.tokens import LabelledTokens

SHORTLIST = 600
"""The regions of only this many images are read for a batch of questions, however many there are."""
BLOCK = 32
"""Images whose regions fit in a core's cache."""
MOST_ASKED, ASKED_COST = 3, 0.15
"""A photo comes back at most this often, and each time less readily: people tire of it, and learn nothing."""
OUTLINE_SIDE = 160
"""Cells along a piece's longer side: five to a token, which is smooth when drawn and packs into 300 bytes."""
DOUBTFUL = 5.5
"""In log odds. An image that is surer than 99.6% either way hardly ever changes its rank on a closer look."""
MOST_LOOKED_AT = 1000
"""So that one prediction encodes for a few minutes at most, in a collection of any size."""
TOKEN_SHARE = 0.5
"""What the tokens count for in a doubtful image's score. They are sharper than regions, but know no words."""
MOST_TOKEN_EXAMPLES = 60
"""Of the yeses and of the noes: the latest, since each has to be encoded once."""


@dataclass(frozen=True, kw_only=True, eq=False)
class DefaultLearner(ConceptLearner):
    collection: Collection
    priors: Priors
    labels: Labels = field(default_factory=dict)
    imported: Sequence[LabelledBag] = ()
    """Examples that need not be in this collection."""
    imported_tokens: Linear | None = None
    imported_correction: HeatCorrection | None = None
    """What was learnt from their tokens, which are too large to travel."""

    def refitted(self, labels: Labels) -> Self:
        return replace(self, labels=labels)

    @cached_property
    def examples(self) -> list[LabelledBag]:
        """One for each picture. An answer here outranks an imported one, and that outranks a tag."""
        ranked = sorted([*self.imported, *self._own_examples.values()], key=lambda each: not each.from_tags)
        return list({example.content_hash: example for example in ranked}.values())

    @cached_property
    def model(self) -> ConceptModel:
        return fit_model(self.priors, self.examples)

    @cached_property
    def token_model(self) -> Linear | None:
        """`None` until tokens have been learnt from, which takes a yes and a no."""
        answers = self.answers() if self._has_pictures else {}
        sides = [[at for at, yes in answers.items() if yes == side] for side in (True, False)]
        if not (all(sides) or (answers and self.imported_tokens)):
            return self.imported_tokens
        start = self.imported_tokens or tokens.tempered(self._on_tokens(self.model.regions.__call__))
        latest = [at for side in sides for at in side[-MOST_TOKEN_EXAMPLES:]]
        examples = progress(
            map_on_threads(self._labelled_tokens, latest), "Looking closely", total=len(latest)
        )
        return token_space(self.collection).fit(start, examples)

    @cached_property
    def correction(self) -> HeatCorrection | None:
        """`None` until a part of an image has been answered."""
        found = [self.imported_correction] if self.imported_correction else []
        answered = [at for at, own in self.labels.items() if own.parts and not own.from_tags]
        for position in answered[-MOST_TOKEN_EXAMPLES:] if self._has_pictures else ():
            labels, own = self.labels[position], tokens_of(self.collection, position)
            heat = self._first_heat(position, own)
            for mask, yes in zip(labels.masks, labels.parts.values(), strict=True):
                found.append(HeatCorrection.of(own, heat, mask, yes=yes))
        return HeatCorrection.joined(found) if found else None

    @cached_property
    def slope(self) -> float:
        return calibrated_slope(self.priors, self.examples)

    def scores(self, positions: Ints) -> Floats:
        vectors, bags = self.collection.vectors, self.collection.bags
        parts = [positions[block] for block in blocks(len(positions), BLOCK)]
        scores = [self.model.scores(vectors[part], bags(part)) for part in progress(parts, "Predicting")]
        return np.concatenate([np.empty(0, np.float32), *scores])

    def closer_scores(self, positions: Ints) -> Floats:
        scores = self.scores(positions)
        doubtful = np.flatnonzero(self.slope * np.abs(scores) < DOUBTFUL)
        if len(doubtful) and (model := self.token_model):
            doubtful = doubtful[highest(-np.abs(scores[doubtful]), MOST_LOOKED_AT)]
            looks = map_on_threads(partial(tokens_of, self.collection), positions[doubtful].tolist())
            looks = progress(looks, "Looking closely", total=len(doubtful), unit="images")
            closer = np.array([tokens.image_score(model(each)) for each in looks])
            scores[doubtful] += TOKEN_SHARE * (closer - scores[doubtful])
        return scores

    def likeliest(self, count: int) -> Ints:
        if len(self.collection) <= SHORTLIST + count:
            return super().likeliest(count)
        return highest(self._skimmed, SHORTLIST + count)

    def coarse_heat(self, position: int) -> Floats:
        if (grid := self.collection.labels(position)) is None:
            return self.predict(np.array([position]))[None].astype(np.float32)
        return region_heat(self.model.regions(self.collection.bags(np.array([position])).vectors))[grid]

    def heat(self, position: int) -> Floats:
        if not self._has_pictures:
            return self.coarse_heat(position)
        own = tokens_of(self.collection, position)
        heat = self._first_heat(position, own)
        return self.correction.corrected(own, heat) if self.correction else heat

    def choose(
        self, count: int, images: Ints, positives: Positives, rng: np.random.Generator
    ) -> list[Question]:
        """Stored regions compete with the images. Only the winners are looked at, for a piece to show."""
        seeking = not any(example.yes for example in self.examples)
        images = self._shortlist(rng.permutation(images) if seeking else images, count, seeking=seeking)
        answered = [example for example in self.examples if not example.from_tags]
        wholes = QuestionPool(
            vectors=self.collection.vectors[images],
            scores=self.scores(images),
            answered=_rows([example.vector for example in answered], self.priors.images.centre),
            answers=np.array([bool(example.yes) for example in answered], bool),
            prior=self.priors.images,
        )
        bags = {
            at: self._open_regions(at, asked) for at, asked in positives.items() if len(asked) < MOST_ASKED
        }
        photos = np.array([at for at, bag in bags.items() for _ in bag], int)
        regions = self._region_pool(
            _rows(list(bags.values()), self.priors.regions.centre),
            costs=ASKED_COST * np.array([len(positives[at]) for at in photos]),
        )

        def question(picked: int) -> Question:
            if picked < len(images):
                return Question(self.collection.names[images[picked]])
            at = int(photos[picked - len(images)])
            piece = self._piece(at, regions.vectors[picked - len(images)], positives[at])
            return Question(self.collection.names[at], pack_mask(piece))

        picked = selection.choose(wholes, regions, photos, count, seeking=seeking)
        return list(map_on_threads(question, picked.tolist()))

    def _first_heat(self, position: int, own: Floats) -> Floats:
        """Before the correction. `own` are the image's tokens."""
        fine = self._carried_heat(own).clip(0, 1)
        if model := self.token_model:
            fine = (fine + probability(model(own), TOKEN_SLOPE).astype(np.float32)) / 2
        pixels = self._pixels(position, (2 * own.shape[1], 2 * own.shape[0]))
        shown = float(self.predict(np.array([position]), closely=True)[0])
        return heat_map(own, fine, self.coarse_heat(position), pixels, shown=shown)

    def _open_regions(self, position: int, asked: Sequence[Bools]) -> Floats:
        bag, grid = self._own_examples[position].bag, self.collection.labels(position)
        assert grid is not None
        return bag[region_overlaps(asked, grid).sum(axis=0) < 0.5] if len(bag) > 1 else bag[:0]

    def _region_pool(self, vectors: Floats, *, costs: Floats) -> QuestionPool:
        answered = [example for example in self.examples if not example.from_tags]
        return QuestionPool(
            vectors=vectors,
            scores=self.model.regions(vectors),
            answered=_rows([example.parts for example in answered], self.priors.regions.centre),
            answers=np.array([yes for example in answered for yes in example.parts_yes], bool),
            prior=self.priors.regions,
            costs=costs,
        )

    def _piece(self, position: int, region: Floats, asked: Sequence[Bools]) -> Bools:
        """The connected piece that best stands for a stored region."""
        own = tokens_of(self.collection, position)
        masks, clarity = connected_pieces(own)
        vectors = part_vectors(self.collection, position, list(masks))
        costs = selection.piece_costs(
            masks,
            clarity,
            heat=self._carried_heat(own),
            likeness=self.priors.regions.similarity(vectors, region[None])[:, 0],
            asked=[regridded(mask.astype(np.float32), own.shape) for mask in asked],
        )
        best = self._region_pool(vectors, costs=costs).worths().argmax()
        return outlined(masks[best], self._pixels(position))

    def _pixels(self, position: int, size: tuple[int, int] | None = None) -> Pixels:
        """The stored thumbnail at this (width, height); by default in its own shape, for an outline."""
        image = Image.open(BytesIO(self.collection.thumbnail(position))).convert("RGB")
        width, height = size or (max(round(OUTLINE_SIDE * side / max(image.size)), 32) for side in image.size)
        return np.asarray(image.resize((width, height), Image.Resampling.BOX))

    def _labelled_tokens(self, position: int) -> LabelledTokens:
        own, labels = tokens_of(self.collection, position), self.labels[position]
        covered = [regridded(mask.astype(np.float32), own.shape).ravel() for mask in labels.masks]
        parts = [
            (share >= share.max() / 2, yes) for share, yes in zip(covered, labels.parts.values(), strict=True)
        ]
        return LabelledTokens(own.reshape(-1, own.shape[2]), labels.yes, parts)

    def _shortlist(self, images: Ints, count: int, *, seeking: bool) -> Ints:
        """By the image model alone: the likeliest, and as many that lie nearest its boundary."""
        half = max(SHORTLIST // 2, count)
        if len(images) <= 2 * half:
            return images
        scores = self._skimmed[images]
        likeliest = highest(scores, 2 * half if seeking else half)
        return images[likeliest if seeking else np.union1d(likeliest, highest(-np.abs(scores), half))]

    def _on_tokens(self, value: Callable[[Floats], Floats]) -> Linear:
        """The examples' regions count too, since the collection's sample may hold nothing like them."""
        more = _rows([each.bag for each in self.examples], self.priors.regions.centre)
        return token_space(self.collection).regressed(value, more)

    @cached_property
    def _carried_heat(self) -> Linear:
        return self._on_tokens(lambda regions: region_heat(self.model.regions(regions)))

    @cached_property
    def _own_examples(self) -> dict[int, LabelledBag]:
        return labelled_bags(self.collection, self.labels)

    @cached_property
    def _has_pictures(self) -> bool:
        return self.collection.labels(0) is not None

    @cached_property
    def _skimmed(self) -> Floats:
        """Roughly the image model's score, for every image."""
        model, sample = self.model.images, sample_of(self.collection)
        return compressed(self.collection).scores(model.weights) + model(sample.vectors.mean(axis=0))


def _rows(vectors: Sequence[Floats], like: Floats) -> Floats:
    """Stack vectors, even none."""
    return np.vstack([like[None][:0], *vectors])
