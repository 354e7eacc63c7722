"""A word that is being taught."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import get_args

import numpy as np

from bagwise.core.answers import Answer
from bagwise.core.arrays import Floats, highest
from bagwise.core.errors import InputError, bad_file
from bagwise.core.questions import Kinds, Progress, Question
from bagwise.core.tags import Box, Prediction
from bagwise.core.words import word_key
from bagwise.formats.concept_file import SavedConcept, write_concept
from bagwise.images.find import is_image
from bagwise.project.teach.asking import ask, progress_of
from bagwise.project.teach.default import DefaultLearner
from bagwise.project.teach.evidence import packed_box
from bagwise.project.teach.fitting import Fitting, Preset, answers_on, description_of, is_about
from bagwise.project.teach.imported import Imported, representation
from bagwise.project.workspace import Workspace
from bagwise.regions.boxes import heat_boxes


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
        options = workspace.records.setting(self._setting) or {"preset": "default", "from_tags": True}
        given = {"preset": preset, "from_tags": from_tags}
        options |= {option: value for option, value in given.items() if value is not None}
        self.preset: Preset = options["preset"]
        self._fitting = Fitting(workspace, self.name, preset=self.preset, with_tags=options["from_tags"])

        description = (description or "").strip()
        if load is not None:
            self._need_default("Loading a concept")
            loaded = self._imported.load(Path(load))
            description = description or loaded
        if example is not None:
            self._add_example(example)
        workspace.records.remember(self._setting, options)
        described = [own.text for own in self._answers() if own.about == "description"]
        if not described or description not in ("", described[-1]):
            workspace.records.add(
                [Answer(about="description", yes=True, word=self.name, text=description or self.name)]
            )

    @property
    def description(self) -> str:
        return description_of(self.name, self._answers())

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
            raise InputError(
                f'There are no questions of the kind {kinds!r}. Use "mixed", "images" or "regions".'
            )
        if n < 0:
            raise InputError(f"Cannot ask {n} questions. Give a number from 0 up.")
        return ask(
            self._fitting.current(), n, [among] if isinstance(among, str) else among, kinds, list(without)
        )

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
        marks = [
            packed_box(_checked(mark, size)) for mark, size in ((point, 2), (box, 4)) if mark is not None
        ]
        if marks and not yes:
            raise InputError("A point or a box shows where the thing is, so it goes with a yes only.")
        image, picture = question.image, self._picture(question.image)
        said = Answer(
            about="concept",
            yes=bool(yes),
            image=image,
            picture=picture,
            word=self.name,
            mask=question.region,
            at_random=question.at_random,
            text=("yes" if question.guess else "no") if question.at_random else "",
        )
        pointed = [
            Answer(
                about="concept",
                yes=True,
                image=image,
                picture=picture,
                word=self.name,
                mask=mask,
                text="mark",
            )
            for mask in marks
        ]
        return self._workspace.records.add([said, *pointed])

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
        records.remember(self._setting, None)
        self._imported.path.unlink(missing_ok=True)

    def predict(self) -> dict[str, float]:
        """The probability that each image shows the concept, by name."""
        learner = self._fitting.current().learner
        names = learner.collection.names
        return dict(zip(names, learner.predict(np.arange(len(names))).tolist(), strict=True))

    def best(self, n: int = 20) -> list[Prediction]:
        """The likeliest images. In a large collection, only a shortlist has its regions read for this."""
        learner = self._fitting.current().learner
        positions = learner.likeliest(n)
        found, names = learner.predict(positions), learner.collection.names
        return [Prediction(names[positions[at]], self.name, float(found[at])) for at in highest(found, n)]

    def locate(self, image: str) -> Floats:
        """Where the image shows the concept: a 2-D map from 0 to 1, over the whole upright image."""
        learner = self._fitting.current().learner
        return learner.heat(learner.collection.position(image)).astype(np.float32)

    def boxes(self, image: str) -> tuple[Box, ...]:
        """Boxes around the concept, the likeliest first; none if the image probably does not show it."""
        learner = self._fitting.current().learner
        position = learner.collection.position(image)
        return heat_boxes(learner.heat(position)) if learner.predict(np.array([position]))[0] >= 0.5 else ()

    def progress(self) -> Progress:
        """How good it is so far, and whether more answers would help."""
        return progress_of(self._fitting.current())

    def save(self, path: PathLike[str] | str) -> None:
        """Write a file that `project.concept(name, load=path)` takes, in any folder."""
        self._need_default("Saving a concept")
        target = Path(path)
        if is_image(target.name) or target.resolve() in {
            file.resolve() for file in self._workspace.tagging.files
        }:
            raise bad_file(target, cause="that is the name of an image or a tag file", fix="Choose another")
        learner = self._fitting.current().learner
        assert isinstance(learner, DefaultLearner)
        vectors = representation(self._workspace)
        write_concept(
            target,
            SavedConcept(
                description=self.description,
                representation=vectors,
                lessons=learner.lessons,
                priors=learner.priors,
            ),
        )

    @property
    def _setting(self) -> str:
        return f"concept {word_key(self.name)}"

    def _answers(self) -> list[Answer]:
        return answers_on(self.name, self._workspace.records.answers())

    def _picture(self, image: str) -> str:
        collection = self._workspace.collection
        return collection.pictures[collection.position(image)]

    def _add_example(self, example: PathLike[str] | str) -> None:
        if str(example) not in self._workspace.names:
            self._need_default("An example from outside the folder")
            self._imported.add_example(Path(example))
            return
        picture = self._picture(str(example))
        if not any(own.picture == picture and own.yes and not own.mask for own in self._answers()):
            self.answer(Question(str(example)), True)

    def _need_default(self, what: str) -> None:
        if self.preset != "default":
            raise InputError(f'{what} needs preset="default". The answers so far count there too.')


def _checked(numbers: Sequence[float], count: int) -> Box:
    if len(numbers) != count or not all(0 <= number <= 1 for number in numbers):
        raise InputError(f"A point takes 2 numbers and a box 4, each from 0 to 1. This is {tuple(numbers)}.")
    xs, ys = numbers[::2], numbers[1::2]
    return Box(min(xs), min(ys), max(xs), max(ys))
