"""The concept on synthetic pictures, through the real encoders."""

import shutil

import numpy as np
import pytest
from scipy import ndimage

import bagwise
from bagwise.core.answers import pack_mask
from bagwise.core.arrays import unit
from bagwise.core.questions import Question
from bagwise.core.tags import Box
from bagwise.project.teach import concept_detector, tokens, word_heat
from bagwise.regions.masks import box_mask, regridded
from bagwise.teaching.heat import HeatCorrection


def answer_truly(concept, questions, boxes):
    for question in questions:
        box, mask = boxes.get(question.image), question.mask
        concept.answer(
            question, bool(box and (mask is None or box_mask(Box(*box), mask.shape)[mask].mean() > 0.5))
        )


def contrast(heat, box):
    inside = box_mask(Box(*box), heat.shape) > 0.5
    return heat[inside].mean() - heat[~inside].mean()


def test_a_description_alone_ranks_and_locates(balls):
    concept = balls.project.concept("x1", "red ball")
    assert {match.image for match in concept.best(7)} == set(balls.boxes)
    assert contrast(concept.locate("01.png"), balls.boxes["01.png"]) > 0.1


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_region_questions_follow_a_yes_and_find_the_place(balls, preset):
    concept, asked = balls.project.concept("red ball", preset=preset), []
    assert all(question.mask is None for question in concept.ask(3, kinds="regions"))
    answer_truly(concept, [Question(f"{n:02}.png") for n in range(8)], balls.boxes)
    assert all(question.mask is None for question in concept.ask(5, kinds="images"))
    for _ in range(2):
        batch = concept.ask(4, kinds="regions")
        assert not set(batch) & set(concept.ask(4, kinds="regions", without=batch))
        answer_truly(concept, batch, balls.boxes)
        asked += batch
    assert len(set(asked)) == 8
    assert all(question.image in balls.boxes and question.mask.any() for question in asked)
    if preset == "default":
        assert all(ndimage.label(question.mask)[1] == 1 for question in asked)
        assert len({question.image for question in batch}) == 4
    assert len(concept.ask(5)) == 5
    assert {match.image for match in concept.best(7)} == set(balls.boxes)
    assert contrast(concept.locate("01.png"), balls.boxes["01.png"]) > 0.25
    assert concept.boxes("01.png")[0] == pytest.approx(balls.boxes["01.png"], abs=0.1)
    assert concept.boxes("00.png") == ()
    assert (best := concept.best(1)[0]).boxes[0] == pytest.approx(balls.boxes[best.image], abs=0.15)


def test_a_notebook_shows_the_concept_and_its_questions(balls):
    concept, whole = balls.project.concept("red ball"), Question("01.png", at_random=True, guess=True)
    concept.answer(whole, True, point=(0.5, 0.5))
    assert repr(concept) == "<Concept red ball: 1 yes, 0 no>"
    left = Question("01.png", pack_mask(np.array([[True, False]])))
    assert repr([whole, left]) == "[<Question about 01.png>, <Question about a region (50%) of 01.png>]"
    plain, dimmed = (np.asarray(concept.show(question)) for question in (whole, left))
    assert (dimmed[:, 0] == plain[:, 0]).all() and dimmed[:, -1].sum() < plain[:, -1].sum() / 2
    with pytest.raises(bagwise.InputError):
        concept.show(Question("absent.png"))


def test_a_photo_is_asked_about_only_a_few_times(balls):
    concept, asked = balls.project.concept("red ball"), []
    while batch := concept.ask(8, among=["00.png", "01.png"]):
        answer_truly(concept, batch, balls.boxes)
        asked += batch
    assert len(asked) == len(set(asked)) == 2 + 3


@pytest.mark.parametrize("how", ["point", "box"])
def test_a_mark_shows_what_is_meant(balls, how):
    concept = balls.project.concept("x1")
    for image in ("01.png", "03.png", "05.png"):
        box = np.array(balls.boxes[image])
        concept.answer(Question(image), True, **{how: box if how == "box" else (box[:2] + box[2:]) / 2})
    assert contrast(concept.locate("07.png"), balls.boxes["07.png"]) > 0.25
    concept.undo()
    assert concept.progress().answers == 2


def test_a_later_no_on_the_image_outranks_a_yes_on_its_region(balls):
    concept = balls.project.concept("red ball", example="01.png")
    [region] = concept.ask(1, kinds="regions")
    concept.answer(region, True)
    concept.answer(Question("01.png"), False)
    assert concept.predict()["01.png"] == 0
    concept.answer(region, True)
    assert concept.predict()["01.png"] == 1


def test_an_example_from_outside_is_remembered(balls, tmp_path):
    balls.draw(example := tmp_path / "example.png", np.random.default_rng(5), ball=True)
    balls.project.concept("x1", example=example)
    example.unlink()
    concept = bagwise.Project.open(balls.folder).concept("x1")
    assert len({match.image for match in concept.best(7)} & set(balls.boxes)) >= 6


def test_answers_follow_a_renamed_image_and_apply_to_a_new_one(balls):
    concept = balls.project.concept("red ball")
    answer_truly(concept, [Question(f"{n:02}.png") for n in range(8)], balls.boxes)
    shutil.move(balls.folder / "01.png", balls.folder / "moved.png")
    balls.draw(balls.folder / "new.png", np.random.default_rng(9), ball=True)
    balls.project.index()
    predicted = concept.predict()
    assert predicted["moved.png"] == 1
    assert 0.5 < predicted["new.png"] < 1


def test_twins_share_an_answer_which_is_listed_under_the_one_that_was_asked(balls):
    (balls.folder / "twin.png").write_bytes((balls.folder / "01.png").read_bytes())
    concept = bagwise.Project.open(balls.folder).concept("red ball")
    concept.answer(Question("twin.png"), False)
    assert [each.question.image for each in concept.answers()] == ["twin.png"]
    assert concept.predict()["01.png"] == 0


def test_a_missing_file_is_located_by_its_stored_regions(balls):
    concept = balls.project.concept("red ball", example="03.png")
    tokens.in_memory.clear()
    (balls.folder / "01.png").unlink()
    assert contrast(concept.locate("01.png"), balls.boxes["01.png"]) > 0.1


def test_word_heat_does_not_hear_the_image_own_tags(balls):
    def heat(own_tag):
        tags = {f"{n:02}.png": "x1" if n % 2 else "x2" for n in range(14)} | {"01.png": own_tag}
        (balls.folder / "tags.csv").write_text(
            "image,tags\n" + "".join(f"{k},{v}\n" for k, v in tags.items())
        )
        return word_heat(bagwise.Project.open(balls.folder).workspace, "x1", "01.png")

    assert heat("x1") == pytest.approx(heat("x2"), abs=1e-3)
    assert contrast(heat("x1"), balls.boxes["01.png"]) > 0.1


def test_saving_never_replaces_an_image(balls):
    with pytest.raises(bagwise.InputError, match="never changes"):
        balls.project.concept("red ball").save(balls.folder / "01.png")


def test_a_part_is_learnt_from_exactly_and_a_stored_region_as_it_was_stored(balls):
    concept, collection = balls.project.concept("x1"), balls.project.workspace.collection
    region = collection.labels(1) == 0  # As the first version asked.
    ball = box_mask(Box(*balls.boxes["01.png"]), (160, 160)) > 0.5
    concept.answer(Question("01.png", pack_mask(region)), False)
    concept.answer(Question("01.png", pack_mask(ball)), True)
    [example] = concept._cache.current().learner.examples
    assert unit(example.parts[0]) @ unit(example.bag[0]) > 0.9 and example.refused[0]
    own = tokens.tokens_of(collection, 1)
    mean = np.tensordot(regridded(ball.astype("f4"), own.shape), own, 2)
    assert example.parts[1, :384] == pytest.approx(unit(mean), abs=1e-4)


@pytest.mark.parametrize("inside", [True, False])
def test_a_pointed_example_outweighs_a_name_that_means_something_else(balls, tmp_path, inside):
    example = "01.png" if inside else shutil.copy(balls.folder / "01.png", tmp_path)
    concept = balls.project.concept("blue square", example=example, box=balls.boxes["01.png"])
    assert len({match.image for match in concept.best(7)} & set(balls.boxes)) >= 6


def test_tokens_are_made_once_and_travel_as_a_model(balls, tmp_path, monkeypatch):
    concept = balls.project.concept("red ball")
    answer_truly(concept, [Question("00.png"), Question("01.png")], balls.boxes)
    tokens.in_memory.clear()
    heat, predicted = concept.locate("03.png"), concept.predict()
    concept.save(tmp_path / "ball.concept")
    tokens.in_memory.clear()
    monkeypatch.setattr(tokens, "fine_tokens", lambda *_: pytest.fail("an image was encoded again"))
    again = bagwise.Project.open(balls.folder).concept("again", load=tmp_path / "ball.concept")
    assert again.locate("03.png") == pytest.approx(heat, abs=0.01)
    assert again.predict()["03.png"] == pytest.approx(predicted["03.png"], abs=0.01)


def test_answers_about_parts_correct_the_heat_maps_and_travel_too(balls, tmp_path, monkeypatch):
    concept = balls.project.concept("red ball")
    answer_truly(concept, [Question(f"{n:02}.png") for n in range(6)], balls.boxes)
    for _ in range(3):
        answer_truly(concept, concept.ask(3, kinds="regions"), balls.boxes)
    heat, box = concept.locate("07.png"), balls.boxes["07.png"]
    concept.save(tmp_path / "ball.concept")
    again = balls.project.concept("again", load=tmp_path / "ball.concept")
    assert again.locate("07.png") == pytest.approx(heat, abs=0.02)
    monkeypatch.setattr(HeatCorrection, "corrected", lambda _, tokens, heat: heat)
    assert contrast(heat, box) > contrast(concept.locate("07.png"), box) + 0.03


def test_a_detector_scores_regions_once_there_is_a_yes_and_a_no(balls):
    concept, workspace = balls.project.concept("red ball", example="01.png"), balls.project.workspace
    assert concept_detector(workspace, "red ball") is concept_detector(workspace, "other") is None
    concept.answer(Question("00.png"), False)
    without, with_ball = concept_detector(workspace, "Red ball")(
        workspace.collection.bags(slice(2, 4))
    ).reshape(2, -1)
    assert with_ball.max() > 0 > without.max()


def test_an_excluded_image_is_not_asked_about_after_a_rename(balls):
    balls.project.exclude("00.png")
    shutil.move(balls.folder / "00.png", balls.folder / "moved.png")
    asked = bagwise.Project.open(balls.folder).concept("x1", from_tags=False).ask(99)
    assert len(asked) == 13 and Question("moved.png") not in asked
