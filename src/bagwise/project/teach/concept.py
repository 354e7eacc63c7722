"""A word that is being taught."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

from PIL.Image import Image

from bagwise.core.answers import Answer
from bagwise.core.arrays import Floats, highest
from bagwise.core.errors import InputError
from bagwise.core.questions import Kinds, Progress, Question
from bagwise.core.tags import Box, Prediction
from bagwise.core.words import word_key
from bagwise.formats.concept_file import SavedConcept, write_concept
from bagwise.formats.guard import refuse_overwrite
from bagwise.project.aliases import Preset
from bagwise.project.teach.answers import (
    POINTED,
    as_answers,
    as_box,
    description_of,
    is_about,
    options_of,
    remember_options,
)
from bagwise.project.teach.asking import ask, progress_of
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.fitting import Fitting
from bagwise.project.teach.illustration import illustrated
from bagwise.project.teach.imported import Imported, representation
from bagwise.project.workspace import Workspace


class Concept:
    """Ask, answer, predict. Any thread may use it, and it sees what other processes answer or undo."""

    def __init__(
        self,
        workspace: Workspace,
        name: str,
        description: str | None = None,
        *,
        example: PathLike[str] | str | None = None,
        from_tags: bool | None = None,
        preset: Preset | None = None,
        load: PathLike[str] | str | None = None,
    ) -> None:
        """Open or start the concept. The project remembers every option.

        Args:
            description: What it looks like, in English; by default its name.
            example: An image that shows it: the name of one in the folder, or any image file.
            from_tags: Whether to learn from the word's tags and boxes, as evidence that may be wrong. On
                by default.
            preset: "default", or "paper" for the method of Liu et al. 2009.
            load: A file from `save`, whose teaching this concept takes over.
        """
        if not word_key(name):
            raise InputError("A concept needs a name. Give the word that you want to teach.")
        if preset not in (None, *get_args(Preset)):
            raise InputError(f'There is no preset {preset!r}. Use "default" or "paper".')
        self.name, self._workspace, self._imported = name.strip(), workspace, Imported(workspace, name)
        records = workspace.records
        options = options_of(records, name)
        options["preset"] = self.preset = preset or options["preset"]
        options["from_tags"] = options["from_tags"] if from_tags is None else bool(from_tags)
        self._fitting = Fitting(workspace, self.name, options)

        description = (description or "").strip()
        if load is not None:
            self._need_default("Loading a concept")
            loaded = self._imported.load(Path(load))
            description = description or loaded
        if example is not None:
            self._add_example(example)
        remember_options(records, name, options)
        last = description_of(name, records.answers())
        if (text := description or last or self.name) != last:
            records.add([Answer(about="description", yes=True, word=self.name, text=text)])

    @property
    def description(self) -> str:
        return description_of(self.name, self._workspace.records.answers()) or self.name

    def ask(
        self,
        n: int = 5,
        among: Iterable[str] | None = None,
        kinds: Kinds = "mixed",
        *,
        without: Iterable[Question] = (),
    ) -> list[Question]:
        """The `n` questions that should teach it most; fewer only when no more remain.

        `among` names the images that may be asked about. With `kinds="regions"`, images are asked about
        only while there is no region of a positive one to ask. `without` lists questions that are pending
        or were skipped, so that the next batch can be prepared before this one is answered.
        """
        if kinds not in get_args(Kinds):
            raise InputError(f'Questions are "mixed", "images" or "regions", not {kinds!r}.')
        if n < 0:
            raise InputError(f"Cannot ask {n} questions. Give a number from 0 up.")
        images = [among] if isinstance(among, str) else among
        return ask(self._fitting.current(), n, images, kinds, list(without))

    def show(self, question: Question) -> Image:
        """The question as a picture, for a notebook: its image, dimmed outside its region."""
        self._picture(question.image)  # Refuses a name that is not in the folder.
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
        marks = [as_box(mark, size) for mark, size in ((point, 2), (box, 4)) if mark is not None]
        answers = as_answers(self.name, question, bool(yes), self._picture(question.image), marks)
        return self._workspace.records.add(answers)

    def undo(self) -> int | None:
        """Take back this concept's last answer. Returns its action, or `None` if there was none."""
        history = self._workspace.records.history()
        actions = [action for action, own in history if own.about == "concept" and is_about(self.name, own)]
        if not actions:
            return None
        self._workspace.records.undo(actions[-1])
        return actions[-1]

    def forget(self) -> None:
        """Remove the concept, with all its answers, from the project."""
        records = self._workspace.records
        for action in {action for action, answer in records.history() if is_about(self.name, answer)}:
            records.undo(action)
        remember_options(records, self.name, None)
        self._imported.path.unlink(missing_ok=True)

    def predict(self) -> dict[str, float]:
        """The probability that each image shows the concept, by name."""
        learner = self._fitting.current().learner
        return dict(zip(learner.collection.names, learner.predict().tolist(), strict=True))

    def best(self, n: int = 20) -> list[Prediction]:
        """The likeliest images. In a large collection, only a shortlist has its regions read for this."""
        learner, n = self._fitting.current().learner, max(n, 0)
        positions = learner.likeliest(n)
        found, names = learner.predict(positions), learner.collection.names
        return [Prediction(names[positions[at]], self.name, float(found[at])) for at in highest(found, n)]

    def locate(self, image: str) -> Floats:
        """Where the image shows the concept: a 2-D map from 0 to 1, over the whole upright image."""
        learner = self._fitting.current().learner
        return learner.heat(learner.collection.position(image))

    def boxes(self, image: str) -> tuple[Box, ...]:
        """Boxes around the concept, the likeliest first; none if the image probably does not show it."""
        learner = self._fitting.current().learner
        return learner.boxes(learner.collection.position(image))

    def progress(self) -> Progress:
        """How good it is so far, and whether more answers would help."""
        return progress_of(self._fitting.current())

    def save(self, path: PathLike[str] | str) -> None:
        """Write a file that `project.concept(name, load=path)` takes, in any folder."""
        self._need_default("Saving a concept")
        refuse_overwrite([path], self._workspace.tagging)
        learner = self._fitting.current().learner
        assert isinstance(learner, DefaultLearner)
        saved = SavedConcept(
            description=self.description,
            representation=representation(self._workspace),
            lessons=learner.lessons,
            priors=learner.priors,
        )
        write_concept(Path(path), saved)

    def __repr__(self) -> str:
        answers = self._workspace.records.answers("concept")
        said = [own.yes for own in answers if is_about(self.name, own) and own.text != POINTED]
        return f"<Concept {self.name!r}: {sum(said):,} yes, {len(said) - sum(said):,} no>"

    def _picture(self, image: str) -> str:
        collection = self._fitting.collection()
        return collection.pictures[collection.position(image)]

    def _add_example(self, example: PathLike[str] | str) -> None:
        if str(example) not in self._workspace.names:
            self._need_default("An example from outside the folder")
            self._imported.add_example(Path(example))
            return
        picture = self._picture(str(example))
        answers = (own for own in self._workspace.records.answers() if is_about(self.name, own))
        if not any(own.picture == picture and own.yes for own in answers):
            self.answer(Question(str(example)), True)

    def _need_default(self, what: str) -> None:
        if self.preset != "default":
            raise InputError(f'{what} needs preset="default". The answers so far count there too.')
