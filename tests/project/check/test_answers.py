"""What a person has answered or taught changes the next check."""

from bagwise import Question
from tests.synthetic import flagged, the


def test_a_finding_that_is_right_changes_the_tags(world):
    image, wrong, right = world.spoil(0)
    finding = the(world.check(), "wrong", image, wrong)
    world.project.answer(finding, True, replacement=finding.suggestion)
    findings = world.check()
    assert not findings.where(image=image, word=wrong)
    assert the(findings, "wrong", image, right).reason == "You have answered this."
    assert not findings.where(image=image, flagged="yes")


def test_findings_that_are_refused_are_not_flagged_again(world):
    world.spoil(0)
    world.drop(1)
    world.tags[world.names[2]] = [world.absent_word(world.names[2])]
    doubted = world.check().where(flagged="yes")
    assert {row.finding for row in doubted} == {"wrong", "missing", "mismatch"}
    for finding in doubted:
        world.project.answer(finding, False)
    assert not world.check().where(flagged="yes")


def test_a_word_that_was_denied_is_not_suggested(world):
    image, wrong, right = world.spoil(0)
    world.save()
    world.project.tag(image, right, False)
    assert the(world.check(), "wrong", image, wrong).suggestion == ""


def test_an_edit_against_an_answer_is_flagged_until_it_is_answered_again(world):
    first, second = world.names[:2]
    added = world.absent_word(second)
    world.project.tag(first, world.tags[first][-1], True)
    world.project.tag(second, added, False)
    _, removed = world.drop(0)
    world.tags[second].append(added)

    findings = world.check()
    conflicts = [the(findings, "missing", first, removed), the(findings, "wrong", second, added)]
    assert all(row.flagged == "yes" and row.reason.startswith("Conflict") for row in conflicts)
    assert "conflict with 2 answers" in str(findings.summary)
    for finding in conflicts:
        world.project.answer(finding, False)
    assert world.check().summary.conflicts == 0


def test_an_excluded_image_is_in_no_finding(world):
    world.project.exclude(world.names[0])
    assert {row.image for row in world.check()} == set(world.names[1:])


def test_a_taught_concept_judges_a_word_that_the_tags_cannot_teach(world):
    cats = [name for name in world.names if "cat" in world.tags[name]]
    others = [name for name in world.names if name not in cats]
    world.tags[others[30]].append("pet")
    assert {row.flagged for row in world.check().where(word="pet")} == {"unsure"}

    pet = world.project.concept("pet")
    for name in cats[:10] + others[:10]:
        pet.answer(Question(name), name in cats)
    world.project.exclude(others[20])  # Positions then differ between the concept and the check.
    findings = world.check().where(word="pet")

    assert flagged(findings, "wrong") == {(others[30], "pet")}
    proposed = {image for image, _ in flagged(findings, "missing")}
    assert len(proposed & set(cats)) > 0.8 * len(proposed | set(cats))
    for row in findings:
        is_seen = (row.finding == "missing") == (row.flagged == "yes")
        assert ("taught sees" if is_seen else "taught does not see") in row.reason


def test_an_answer_to_a_concept_outweighs_the_check(world):
    cats = [name for name in world.names if "cat" in world.tags[name]]
    other = next(name for name in world.names if name not in cats)
    concept = world.project.concept("cat")
    for name, yes in [(cats[0], False), (cats[1], True), (cats[2], True), (other, False)]:
        concept.answer(Question(name), yes)
    assert flagged(world.check(), "wrong") == {(cats[0], "cat")}
