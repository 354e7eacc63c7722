"""The concept on synthetic vectors, which need no model."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest
from sklearn.metrics import average_precision_score

import bagwise
from bagwise.core.questions import Question
from bagwise.project.collection import Collection
from bagwise.project.teach import concept_names, predictions, taught_probabilities


def precision(concept, data, asked=()):
    predicted, seen = concept.predict(), {question.image for question in asked}
    rest = [name for name in data.names if name not in seen]
    return average_precision_score([name in data.shown for name in rest], [predicted[name] for name in rest])


@pytest.mark.parametrize("regions", [True, False])
def test_it_learns_with_no_description_and_repeats_nothing(generated, teach, regions):
    data = generated(300, regions=regions)
    concept = data.project.concept("thing")
    asked = teach(concept, data.shown, 10)
    assert len({question.image for question in asked}) == 50
    assert all(question.mask is None for question in asked)
    assert precision(concept, data, asked) > (0.9 if regions else 0.75)


def test_positive_answers_alone_teach(generated):
    data = generated()
    concept = data.project.concept("thing", example=data.names[0])
    for name in data.names[5:25:5]:
        concept.answer(Question(name), True)
    assert precision(concept, data, map(Question, data.names[:25])) > 0.5


def test_it_asks_until_nothing_remains(generated, teach):
    data = generated(12)
    concept = data.project.concept("thing")
    assert len(teach(concept, data.shown, 4, among=data.names[:7])) == 7
    assert {question.image for question in concept.ask(99)} == set(data.names[7:])
    assert concept.ask(0) == concept.ask(among=[]) == []


def test_one_image_is_enough(generated):
    data = generated(1)
    concept = data.project.concept("thing")
    [question] = concept.ask()
    assert 0 < concept.predict()[question.image] < 1
    concept.answer(question, True)
    assert concept.best() == [(question.image, "thing", 1.0, ())]
    assert concept.progress().yes == 1


def test_the_next_batch_leaves_out_the_pending_one(generated):
    concept = generated().project.concept("thing")
    first = concept.ask(5)
    assert concept.ask(5) == first
    assert not set(concept.ask(5, without=first)) & set(first)


def test_excluded_images_are_not_asked_about(generated):
    data = generated(6)
    data.project.exclude(data.names[0])
    assert {question.image for question in data.project.concept("thing").ask(9)} == set(data.names[1:])


def test_it_follows_answers_and_undo_from_another_process(generated, teach):
    data = generated()
    concept, other = data.project.concept("thing"), bagwise.Project.open(data.folder).concept("Thing")
    teach(concept, data.shown, 2)
    before = concept.predict()
    action = other.answer(question := other.ask(1)[0], True)
    assert concept.predict()[question.image] == 1
    assert other.undo() == action
    assert concept.predict() == before


def test_undo_and_forget_leave_other_concepts_alone(generated):
    data = generated()
    one, two = data.project.concept("one", "the first"), data.project.concept("two")
    one.answer(Question(data.names[0]), True)
    assert two.undo() is None
    two.forget()
    assert concept_names(data.project.workspace) == ["one"]
    again = data.project.concept("one")
    assert (again.description, again.progress().answers) == ("the first", 1)


def test_undo_and_forget_take_only_their_own_from_an_imported_file(generated, tmp_path):
    data = generated(10)
    for name in ("one", "two"):
        data.project.concept(name).answer(Question(data.names[0]), True, point=(0.5, 0.5))
        data.project.concept(name).answer(Question(data.names[1]), True, point=(0.5, 0.5))
    data.project.exclude(data.names[2])
    data.project.export(file := tmp_path / "answers.jsonl", format="answers")
    other = bagwise.Project.open(data.folder, tmp_path / "other")
    other.index(vectors=data.folder / "vectors.npz")
    other.answer_from(file)
    other.concept("one").undo()
    assert [(each.question.image, len(each.marks)) for each in other.concept("one").answers()] == [
        (data.names[0], 1)
    ]
    assert len(other.workspace.answer_log.answers("concept")) == 6
    other.concept("one").forget()
    assert other.concepts() == ["two"] and len(other.concept("two").answers()) == 2
    assert other.workspace.corrections().excluded == {data.names[2]}


def test_any_answer_can_be_changed_or_taken_back(generated):
    data = generated(10)
    concept, first = data.project.concept("thing"), Question(data.names[0])
    concept.answer(first, True, box=(0, 0.25, 0.5, 1))
    concept.answer(Question(data.names[1]), False)
    assert concept.answers()[0][:3] == (first, True, ((0, 0.25, 0.5, 1),))
    concept.answer(concept.answers()[0].question, False)
    assert concept.answers()[-1][:3] == (first, False, ()) and concept.predict()[first.image] == 0
    concept.retract(first)
    assert [each.question.image for each in concept.answers()] == [data.names[1]]
    assert first.image in {question.image for question in concept.ask(99)}


@pytest.mark.parametrize("name", ["other", "Thing"])
def test_a_renamed_concept_keeps_all_that_it_knew(generated, teach, tmp_path, name):
    data = generated()
    teach(first := data.project.concept("first", "a small thing"), data.shown, 2)
    first.save(tmp_path / "file")
    teach(concept := data.project.concept("thing", load=tmp_path / "file", from_tags=False), data.shown, 1)
    before = concept.predict(), concept.answers(), concept.description
    with pytest.raises(bagwise.InputError, match="'first' already"):
        concept.rename("FIRST")
    concept.rename(name)
    again = bagwise.Project.open(data.folder).concept(name)
    assert (again.predict(), again.answers(), again.description) == before
    assert data.project.concepts() == ["first", name] and concept.predict() == before[0]


def test_matches_are_tagged_as_one_action_and_teach_nothing(generated, teach):
    data = generated(signal=12)
    teach(concept := data.project.concept("thing"), data.shown, 6)
    data.project.tag(data.names[0], "thing", False)
    data.project.exclude(data.names[5])
    before, expected = concept.predict(), data.shown - {data.names[0], data.names[5]}
    assert {match.image for match in concept.untagged_matches()} == expected
    action = concept.tag_matches()
    assert {name for name, tags in data.project.workspace.corrections().tag_sets.items() if tags} == expected
    assert concept.predict() == before and concept.tag_matches() == 0
    data.project.undo(action)
    assert len(concept.untagged_matches()) == len(expected)


def test_it_says_early_that_an_easy_concept_is_learnt(generated, teach):
    data = generated(200, signal=25)
    teach(concept := data.project.concept("thing", example=data.names[0]), data.shown, 4)
    assert concept.progress().summary.startswith("You can stop.")


def test_threads_may_share_it(generated):
    data = generated()
    concept = data.project.concept("thing")

    def work(name):
        concept.answer(Question(name), name in data.shown)
        return concept.predict()[name], len(concept.ask(3))

    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(work, data.names[:16]))
    assert results == [(name in data.shown, 3) for name in data.names[:16]]


def test_progress_rests_on_random_questions_only(generated, teach):
    data = generated(400, signal=12)
    concept = data.project.concept("thing")
    teach(concept, data.shown, 4)
    assert concept.progress().accuracy is None
    trials = [question for question in teach(concept, data.shown, 12) if question.at_random]
    progress = concept.progress()
    assert [question.guess for question in trials[-4:]] == [True, False] * 2
    assert progress.tested == 6
    assert progress.accuracy == np.mean([each.guess == (each.image in data.shown) for each in trials])
    assert progress.settled
    assert progress.matches == pytest.approx(80, abs=4)


def test_it_admits_to_what_it_cannot_learn(generated, teach):
    data = generated(400, signal=0)
    concept = data.project.concept("thing")
    asked = {question.image for question in teach(concept, data.shown, 20)}
    guesses = [probability for name, probability in concept.predict().items() if name not in asked]
    assert 0.02 < np.median(guesses) < 0.5
    assert "hardly tell" in concept.progress().summary


def test_a_large_collection_has_few_regions_read(generated, teach, monkeypatch):
    data = generated(6000)
    concept = data.project.concept("thing")
    teach(concept, data.shown, 8)
    read, bags = [], Collection.bags
    monkeypatch.setattr(Collection, "bags", lambda self, at: read.append(len(at)) or bags(self, at))
    teach(concept, data.shown, 1)
    assert {match.image for match in concept.best(30)} <= data.shown
    assert sum(read) < 1800
    assert concept.progress().matches == pytest.approx(1200, rel=0.25)


def test_tags_teach_although_some_are_wrong_but_never_vouch_for_themselves(generated):
    data = generated(200)
    tags = {
        name: "thing" if (name in data.shown) != (n % 11 == 0) else "other"
        for n, name in enumerate(data.names)
    }
    (data.folder / "tags.csv").write_text("image,tags\n" + "".join(f"{k},{v}\n" for k, v in tags.items()))
    project = bagwise.Project.open(data.folder)
    concept = project.concept("Thing")
    assert precision(concept, data) > 0.9
    assert taught_probabilities(project.workspace) == {}

    concept.answer(Question(data.names[0]), True)
    concept.answer(Question(data.names[1]), False)
    untagged = project.concept("thing", from_tags=False).predict()
    assert taught_probabilities(project.workspace)["Thing"] == pytest.approx(list(untagged.values()))
    assert project.concept("thing").predict() == untagged


def test_predictions_are_the_likely_images(generated, teach):
    data = generated()
    teach(concept := data.project.concept("thing"), data.shown, 6)
    likely = {name for name, probability in concept.predict().items() if probability > 0.5}
    assert {prediction.image for prediction in predictions(data.project.workspace)} == likely != set()


def test_only_chosen_concepts_with_answers_are_predicted(generated, teach):
    data = generated()
    for name in ("one", "two"):
        teach(data.project.concept(name, example=data.names[0]), data.shown, 1)
    data.project.concept("empty")
    workspace = data.project.workspace
    assert {each.word for each in predictions(workspace)} == {"one", "two"}
    assert {each.word for each in predictions(workspace, ["Two"])} == {"two"}
    for name, cause in (("empty", "no answers"), ("three", "The project has: empty, one, two")):
        with pytest.raises(bagwise.InputError, match=cause):
            list(predictions(workspace, [name]))


def test_a_question_survives_json():
    question = Question("a.jpg", at_random=True, guess=True)
    assert Question(**json.loads(json.dumps(asdict(question)))) == question


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda c, q: c.ask(kinds="bags"), "mixed"),
        (lambda c, q: c.ask(-1), "from 0 up"),
        (lambda c, q: c.ask(among=["nowhere.jpg"]), "no image"),
        (lambda c, q: c.locate("nowhere.jpg"), "no image"),
        (lambda c, q: c.answer(q, "no"), "True or False"),
        (lambda c, q: c.answer(q, False, point=(0.5, 0.5)), "yes only"),
        (lambda c, q: c.answer(q, True, point=(120, 80)), "from 0 to 1"),
        (lambda c, q: c.answer(q, True, box=(0, 0, 1)), "box 4"),
        (lambda c, q: Question(q.image, "4x4:?"), "region cannot be used"),
        (lambda c, q: Question(q.image, at_random="yes"), "true or false"),
    ],
)
def test_bad_input_is_named_and_stores_nothing(generated, call, cause):
    data = generated(5)
    concept = data.project.concept("thing")
    with pytest.raises(bagwise.InputError, match=cause):
        call(concept, Question(data.names[0]))
    assert concept.progress().answers == 0


@pytest.mark.parametrize(
    "options", [{"name": " "}, {"preset": "best"}, {"example": "x.jpg"}, {"load": "x"}, {"point": (0, 0)}]
)
def test_a_refused_concept_is_not_started(generated, options):
    project = generated(5).project
    with pytest.raises(bagwise.InputError):
        project.concept(**{"name": "thing"} | options)
    assert concept_names(project.workspace) == []
