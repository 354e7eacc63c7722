"""A word that is being taught."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

from PIL.Image import Image

from bagwise.core.answers import unpack_mask
from bagwise.core.arrays import Floats, highest
from bagwise.core.errors import InputError
from bagwise.core.questions import AnsweredQuestion, Kinds, Progress, Question
from bagwise.core.tags import Box, Prediction
from bagwise.core.words import word_key
from bagwise.formats.concept_file import SavedConcept, write_concept
from bagwise.formats.guard import refuse_overwrite
from bagwise.project.aliases import Preset
from bagwise.project.answer import Answering
from bagwise.project.teach.answers import PREDICTED, ConceptLog, as_marks
from bagwise.project.teach.cache import LearnerCache
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.imported import ImportedExamples, representation
from bagwise.project.teach.questions import ask, illustrated, progress_of
from bagwise.project.teach.uses import refuse_taken
from bagwise.project.workspace import Workspace
from bagwise.regions.masks import bounding_box


class Concept:
    """Ask, answer, predict. Any thread may use it, and it sees what other processes answer or undo."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        description: str | None = None,
        *,
        example: PathLike[str] | str | None = None,
        point: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
        from_tags: bool | None = None,
        preset: Preset | None = None,
        load: PathLike[str] | str | None = None,
    ) -> None:
        """Open or start the concept. The project remembers every option.

        Args:
            description: What it looks like, in English; by default its name.
            example: An image that shows it: the name of one in the folder, or any image file.
            point, box: Where the example shows it, as for `answer`.
            from_tags: Whether to learn from the word's tags and boxes, as evidence that may be wrong. On
                by default.
            preset: "default", or "paper" for the method of Liu et al. 2009.
            load: A file from `save`, whose teaching this concept takes over.
        """
        if preset not in (None, *get_args(Preset)):
            raise InputError(f'There is no preset {preset!r}. Use "default" or "paper".')
        if (marks := as_marks(point, box)) and example is None:
            raise InputError("A point or a box says where an example shows the thing. Give the example too.")
        self._workspace, self._options = workspace, ConceptLog(workspace.answer_log, name).options
        self._options["preset"] = self.preset = preset or self._options["preset"]
        if from_tags is not None:
            self._options["from_tags"] = bool(from_tags)
        self._open(_checked(name))

        description = (description or "").strip()
        if load is not None:
            self._need_default("Loading a concept")
            loaded = self._imported.load(Path(load))
            description = description or loaded
        if example is not None:
            self._add_example(example, marks)
        self._log.remember(self._options)
        if (text := description or self.description) != self._log.description:
            self._log.describe(text)

    @property
    def description(self) -> str:
        return self._log.description or self.name

    def ask(
        self,
        n: int = 5,
        among: Iterable[str] | None = None,
        kinds: Kinds = "mixed",
        *,
        without: Iterable[Question] = (),
    ) -> list[Question]:
        """The `n` questions that should teach it most; fewer only when no more remain.

        `among` names the images that may be asked about. With `kinds="regions"`, images only fill
        the places for which no positive one has a region left. `without` lists questions that are pending
        or were skipped, so that the next batch can be prepared before this one is answered.
        """
        if kinds not in get_args(Kinds):
            raise InputError(f'Questions are "mixed", "images" or "regions", not {kinds!r}.')
        if n < 0:
            raise InputError(f"Cannot ask {n} questions. Give a number from 0 up.")
        images = [among] if isinstance(among, str) else among
        return ask(self._cache.current(), n, images, kinds, list(without))

    def show(self, question: Question) -> Image:
        """The question as a picture, for a notebook: its image, dimmed outside its region."""
        self._content_hash(question.image)  # Refuses a name that is not in the folder.
        return illustrated(self._workspace.folder / question.image, question.mask)

    def answer(
        self,
        question: Question,
        yes: bool,
        *,
        point: Sequence[float] | None = None,
        box: Sequence[float] | None = None,
    ) -> int:
        """Store the answer, and return the number of that action. Learning waits until it is needed.

        With a yes, `point` (x, y) or `box` (left, top, right, bottom) may say where the thing is, in shares
        of the image's width and height.
        """
        if yes not in (True, False):
            raise InputError(f"An answer is True or False, not {yes!r}.")
        return self._log.add(question, bool(yes), self._content_hash(question.image), as_marks(point, box))

    def answers(self) -> list[AnsweredQuestion]:
        """The answers that count, oldest first. To change one, `answer` its question again."""
        now, answers = self._cache.collection().hash_by_name, self._log.answers()
        names = {content_hash: name for name, content_hash in now.items()}
        names |= {own.picture: own.image for own in answers if now.get(own.image) == own.picture}  # Of twins.
        marks = defaultdict(list)
        for own in answers:
            if own.pointed:
                marks[own.picture, ""].append(bounding_box(unpack_mask(own.mask)))
        return [
            AnsweredQuestion(
                Question(names[own.picture], own.mask, own.at_random, own.guess),
                own.yes,
                tuple(marks[own.picture, own.mask]),
                own.by,
                own.time,
            )
            for own in answers
            if own.picture in names and not own.pointed
        ]

    def retract(self, question: Question) -> None:
        """Take back the answer to a question. For a whole image, those on its regions go too."""
        self._log.retract(self._content_hash(question.image), question.region)

    def undo(self) -> int | None:
        """Take back this concept's last answer. Returns its action, or `None` if there was none."""
        return self._log.undo()

    def rename(self, name: str) -> None:
        """Give it another name. Its description and answers stay."""
        new = ConceptLog(self._workspace.answer_log, _checked(name))
        if word_key(name) == word_key(self.name):
            new.describe(self.description)
        else:  # The old one goes last, so that an interruption loses nothing.
            refuse_taken(self._workspace, name)
            self._imported.copy_to(ImportedExamples(self._workspace, name))
            self._log.copy_to(new)
            self.forget()
        self._open(new.name)

    def forget(self) -> None:
        """Remove the concept, with all its answers, from the project."""
        self._log.forget()
        self._imported.path.unlink(missing_ok=True)

    def predict(self) -> dict[str, float]:
        """The probability that each image shows the concept, by name. Doubtful ones are looked at closely."""
        learner = self._cache.current().learner
        return dict(zip(learner.collection.names, learner.predict(closely=True).tolist(), strict=True))

    def best(self, n: int = 20) -> list[Prediction]:
        """The likeliest images, with rough boxes. It is quick, since it goes by the stored regions alone."""
        learner = self._cache.current().learner
        positions = learner.likeliest(n := max(n, 0))
        found, names = learner.predict(positions), learner.collection.names
        best = highest(found, n)
        return [
            Prediction(names[at], self.name, likely, learner.rough_boxes(at) if likely > 0.5 else ())
            for at, likely in zip(positions[best].tolist(), found[best].tolist(), strict=True)
        ]

    def untagged_matches(self, above: float = 0.5) -> list[Prediction]:
        """The images above this probability that lack the word, but for excluded ones and refused tags."""
        if not 0 <= above <= 1:
            raise InputError(f"A probability is from 0 to 1. This is {above}.")
        corrections = self._workspace.corrections()
        canonical = corrections.tagging.vocabulary.canonical
        word = canonical(corrections.merged.get(canonical(self.name), self.name))
        return [
            Prediction(image, self.name, found)
            for image, found in self.predict().items()
            if found > above and image not in corrections.excluded
            if (image, word) not in corrections.verdicts
            and word not in map(canonical, corrections.tags(image))
        ]

    def tag_matches(self, above: float = 0.5) -> int:
        """Give the word to all `untagged_matches`, as one action. Its number is for `Project.undo`."""
        matches, answering = self.untagged_matches(above), Answering(self._workspace)
        tags = [tag for match in matches for tag in answering.tag(match.image, self.name, True)]
        return answering.store(tags, note=PREDICTED)

    def locate(self, image: str) -> Floats:
        """Where the image shows the concept: a 2-D map from 0 to 1, over the whole upright image."""
        learner = self._cache.current().learner
        return learner.heat(learner.collection.position(image))

    def boxes(self, image: str) -> tuple[Box, ...]:
        """Boxes around the concept, the likeliest first; none if the image probably does not show it."""
        learner = self._cache.current().learner
        return learner.boxes(learner.collection.position(image))

    def progress(self) -> Progress:
        """How good it is so far, and whether more answers would help."""
        return progress_of(self._cache.current())

    def save(self, path: PathLike[str] | str) -> None:
        """Write a file that `project.concept(name, load=path)` takes, in any folder."""
        self._need_default("Saving a concept")
        refuse_overwrite([path], self._workspace.tagging)
        learner = self._cache.current().learner
        assert isinstance(learner, DefaultLearner)
        saved = SavedConcept(
            description=self.description,
            representation=representation(self._workspace),
            examples=learner.examples,
            priors=learner.priors,
            token_model=learner.token_model,
            correction=learner.correction,
        )
        write_concept(Path(path), saved)

    def __repr__(self) -> str:
        return f"<Concept {self}>"

    def __str__(self) -> str:
        said = [own.yes for own in self._log.answers() if not own.pointed]
        parts = [f"{sum(said):,} yes", f"{len(said) - sum(said):,} no"]
        if self._imported.version():
            parts.append("with examples from elsewhere")
        described = f" ({self.description})" if self.description != self.name else ""
        return f"{self.name}{described}: {', '.join(parts)}"

    def _open(self, name: str) -> None:
        self.name, self._log = name, ConceptLog(self._workspace.answer_log, name)
        self._imported = ImportedExamples(self._workspace, name)
        self._cache = LearnerCache(self._workspace, name, self._options)

    def _content_hash(self, image: str) -> str:
        collection = self._cache.collection()
        return collection.hashes[collection.position(image)]

    def _add_example(self, example: PathLike[str] | str, marks: Sequence[Box]) -> None:
        if str(example) not in self._workspace.names:
            self._need_default("An example from outside the folder")
            self._imported.add(Path(example), marks)
            return
        content_hash = self._content_hash(str(example))
        if marks or not any(own.picture == content_hash and own.yes for own in self._log.answers()):
            self._log.add(Question(str(example)), True, content_hash, marks)

    def _need_default(self, what: str) -> None:
        if self.preset != "default":
            raise InputError(f'{what} needs preset="default". The answers so far count there too.')


def _checked(name: str) -> str:
    if not word_key(name):
        raise InputError("A concept needs a name. Give the word that you want to teach.")
    return name.strip()
