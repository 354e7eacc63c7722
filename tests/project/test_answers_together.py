"""Random work by two people, one in Python and one in the page, against a plain model of their answers."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from starlette.testclient import TestClient

from bagwise import Finding, Project
from bagwise.formats.options import ReadOptions
from bagwise.web.app import create_app
from bagwise.web.state import AppState
from tests.tiny import draw, read_tags, write_tags
from tests.web.serving import until

INTO = {"auto": "car", "motor": "car", "cows": "cow"}
WORDS = ["auto", "car", "cow", "cows", "motor"]
FIRST = [["auto", "car"], ["cows"], ["cow", "motor"]]

pictures, words = st.sampled_from(range(len(FIRST))), st.sampled_from(WORDS)
clients = st.sampled_from(["python", "page"])


class Model:
    """The source, and every fact that was not undone. It replays them all, whenever it is asked."""

    def __init__(self):
        self.source = dict(enumerate(map(set, FIRST)))
        self.actions = {}

    def facts(self, kind):
        return [fact[1:] for facts in self.actions.values() for fact in facts if fact[0] == kind]

    def shown(self, word):
        return INTO[word] if dict(self.facts("merge")).get(word) else word

    def excluded(self):
        return {picture for picture, yes in dict(self.facts("exclude")).items() if yes}

    def tag_fact(self, picture, word, yes):
        spellings = {other for other in WORDS if self.shown(other) == self.shown(word)}
        return "tag", picture, word, yes, spellings, bool(spellings & self.source.get(picture, set()))

    def tags(self, picture):
        source, said = self.source.get(picture, set()), {}
        for own, word, yes, spellings, was_claimed in self.facts("tag"):
            if own != picture:
                continue
            claimed = spellings & source
            if yes and was_claimed and not claimed:
                claimed = {other for other in source if self.shown(other) == self.shown(word)}
            if yes == was_claimed != bool(claimed):  # The source was edited against it, and the edit stands.
                said = {other: value for other, value in said.items() if other not in spellings}
            else:
                said |= dict.fromkeys((claimed or {word}) if yes else spellings, yes)
        verdicts = [
            yes for own, yes, given_on in self.facts("mismatch") if (own, given_on) == (picture, source)
        ]
        kept = set() if verdicts[-1:] == [True] else source
        return {self.shown(word) for word in WORDS if said.get(word, word in kept)}

    def view(self):
        return [self.tags(picture) for picture in range(len(FIRST))], self.excluded()


class TwoPeople(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.root, self.model, self.renames = Path(tempfile.mkdtemp()), Model(), 0
        self.folder = self.root / "images"
        self.names = draw(self.folder, len(FIRST))
        self.save_source()
        self.python = Project.open(self.folder)
        self.python.index(vectors=self.root / "own.npz")
        self.state = AppState(Project.open(self.folder), ReadOptions())
        self.page = TestClient(create_app(self.state), base_url="http://localhost/api/")
        self.read_afresh()

    def teardown(self):
        self.state.close()
        shutil.rmtree(self.root)

    def save_source(self):
        write_tags(
            self.folder, {self.names[at]: ";".join(sorted(own)) for at, own in self.model.source.items()}
        )
        np.savez(self.root / "own.npz", names=self.names, vectors=np.eye(len(self.names), 8))

    def read_afresh(self):
        self.python.workspace.refresh()
        self.state.load()
        until(lambda: not self.state.activity)

    def post(self, path, **body):
        reply = self.page.post(path, json=body)
        assert reply.status_code == 200, reply.text
        return reply.json().get("action")

    def did(self, action, *facts):
        """Where nothing was stored, the facts must have held already."""
        before = self.model.view()
        self.model.actions[action] = facts
        if not action:
            assert self.model.view() == before
            del self.model.actions[action]

    @rule(client=clients, picture=pictures, word=words, yes=st.booleans())
    def tag(self, client, picture, word, yes):
        word, image = self.model.shown(word), self.names[picture]
        fact = self.model.tag_fact(picture, word, yes)
        if client == "python":
            self.did(self.python.tag(image, word, yes), fact)
        else:
            self.did(self.post("tag", images=[image], word=word, applies=yes), fact)

    @rule(client=clients, word=st.sampled_from(sorted(INTO)), yes=st.booleans())
    def merge(self, client, word, yes):
        into = INTO[word] if yes else None
        action = (
            self.python.merge(word, into) if client == "python" else self.post("merge", word=word, into=into)
        )
        self.did(action, ("merge", word, yes))

    @rule(client=clients, picture=pictures, yes=st.booleans())
    def exclude(self, client, picture, yes):
        image = self.names[picture]
        if client == "python":
            self.did(self.python.exclude(image, yes), ("exclude", picture, yes))
        else:
            self.did(self.post("exclude", images=[image], excluded=yes), ("exclude", picture, yes))

    @rule(picture=pictures, yes=st.booleans())
    def judge_the_tag_set(self, picture, yes):
        action = self.python.answer(Finding("mismatch", self.names[picture], "", 1, "yes"), yes)
        self.did(action, ("mismatch", picture, yes, self.model.source.get(picture, set())))

    @precondition(lambda self: self.model.actions)
    @rule(client=clients, back=st.integers(0, 3))
    def undo(self, client, back):
        action = list(self.model.actions)[-1 - back % len(self.model.actions)]
        self.python.undo(action) if client == "python" else self.post("undo", action=action)
        del self.model.actions[action]

    @rule(rows=st.dictionaries(pictures, words, min_size=1))
    def take_verdicts_twice(self, rows):
        rows = {picture: self.model.shown(word) for picture, word in rows.items()}
        log = self.python.workspace.answer_log
        before = log.revision()
        lines = [f"missing,{self.names[picture]},{word},check {before},yes" for picture, word in rows.items()]
        (self.root / "verdicts.csv").write_text("\n".join(["finding,image,tag,reason,verdict", *lines]))
        facts = {
            self.names[picture]: self.model.tag_fact(picture, word, True) for picture, word in rows.items()
        }
        self.python.answer_from(self.root / "verdicts.csv")
        stored = [facts.pop(answer.image) for action, answer in log.history() if action > before]
        self.did(after if (after := log.revision()) > before else 0, *stored)
        self.did(0, *facts.values())
        self.python.answer_from(self.root / "verdicts.csv")
        assert log.revision() == after

    @rule()
    def share_the_answers(self):
        """They mean the same in a new project, and taking them back here changes nothing."""
        self.python.export(path := self.root / "answers.jsonl", format="answers")
        other = Project.open(self.folder, tempfile.mkdtemp(dir=self.root))
        other.answer_from(path)
        self.agrees(other.workspace.corrections())
        revision = self.python.workspace.answer_log.revision()
        self.python.answer_from(path)
        assert self.python.workspace.answer_log.revision() == revision

    @rule(picture=pictures)
    def rename(self, picture):
        if picture in self.model.source:
            self.renames += 1
            (self.folder / self.names[picture]).rename(self.folder / f"new-{self.renames}.png")
            self.names[picture] = f"new-{self.renames}.png"
            self.save_source()
            self.read_afresh()

    @rule(picture=pictures, tags=st.sets(words, max_size=3))
    def edit_the_source(self, picture, tags):
        self.model.source[picture] = tags
        self.save_source()
        self.read_afresh()

    @precondition(lambda self: not self.renames and len(self.model.source) == len(FIRST))
    @rule(picture=pictures)
    def delete_a_row(self, picture):
        del self.model.source[picture]
        self.save_source()
        self.read_afresh()

    def agrees(self, corrections):
        tags, excluded = self.model.view()
        assert [set(corrections.tags(name)) for name in self.names] == tags
        assert corrections.excluded == {self.names[picture] for picture in excluded}

    @invariant()
    def all_agree_with_the_model(self):
        tags, excluded = self.model.view()
        self.agrees(self.python.workspace.corrections())

        tiles = {tile["image"]: tile for tile in self.page.get("images").json()["items"]}
        assert [{tag["word"] for tag in tiles[name]["tags"]} for name in self.names] == tags
        assert {at for at, name in enumerate(self.names) if tiles[name]["excluded"]} == excluded

        self.python.export(self.root / "out.csv")
        written = {
            name: set(cell.split(";")) - {""} for name, cell in read_tags(self.root / "out.csv").items()
        }
        assert written == {name: tags[at] for at, name in enumerate(self.names) if at not in excluded}


TestTwoPeople = TwoPeople.TestCase
TestTwoPeople.settings = settings(
    max_examples=8, stateful_step_count=25, phases=[Phase.generate]
)  # Shrinking takes minutes.
