import shutil

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.analysis.agreement import agreement_table, compare_graders
from drusenstudio.errors import DrusenStudioError, StudyError
from drusenstudio.grading.disagreement import Tolerance
from drusenstudio.render.agreement import agreement_report
from drusenstudio.study import Masking, State
from tests.helpers import FIXTURES, SAMPLES, run, spot


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    with Study.create(tmp_path_factory.mktemp("template") / "study") as made:
        for name in ("soft", "hard", "other"):
            made.add_photo(SAMPLES[name])
    return made.folder


@pytest.fixture
def study(template, tmp_path):
    with Study.open(shutil.copytree(template, tmp_path / "study")) as opened:
        yield opened


@pytest.fixture
def photo(study):
    return study.photos[0]


def read(study, photo, grader, radius, **answers):
    """Approve one round druse as a grader."""
    with study.graders.working_as(grader):
        study.reopen(photo, keep_mask=False)
        study.observe(photo, **answers)
        study.grading.import_mask(photo, spot(photo.shape, 440, 560, radius))


def settle(study, photo, keep="first", **answers):
    with study.graders.working_as("C"):
        study.settle(photo, ("A", "B"), keep, answers)


def copy_of(study, name):
    return Study.open(shutil.copytree(study.folder, study.folder.with_name(name)))


def taught_px(study, photo):
    return np.count_nonzero(study._parts.labelling.for_cluster(photo, "drusen").marks)


def test_the_first_reading_decides_and_teaches_until_a_primary_grader_is_named(study, photo):
    for grader, radius in (("B", 40), ("A", 10), ("B", 30), ("A", 20)):
        read(study, photo, grader, radius)
    assert study.readings.of(photo).deciding == study.grading.deciding_grader(photo) == "B"
    assert taught_px(study, photo) == spot(photo.shape, 440, 560, 30).sum()
    study.readings.primary = "a"
    assert study.readings.of(photo).deciding == "A"
    assert taught_px(study, photo) == spot(photo.shape, 440, 560, 20).sum()
    settle(study, photo)
    assert study.grading.deciding_grader(photo) == "C"


def deciders(study):
    return [one.deciding for one in study.readings.all()]


def test_the_first_to_approve_is_primary_in_every_copy_and_after_a_removal(study):
    first, second, _ = study.photos
    with copy_of(study, "copy") as copy:
        read(study, first, "A", 20)
        read(copy, second, "B", 60)
        read(study, second, "A", 20)
        copy.merge(study.folder)
        study.merge(copy.folder)
        assert deciders(study) == deciders(copy) == ["A", "A", None]
        assert taught_px(copy, second) == spot(second.shape, 440, 560, 20).sum()
    study.remove_photo(first)
    assert deciders(study) == ["A", None]
    assert study.readings.primary_in_words() == "A, who was the first to approve"


def test_the_first_reader_decides_though_the_second_was_quicker(study):
    study.worklists.set_up(["B"], ["A"], twice_percent=100)
    for photo in study.photos:
        read(study, photo, "A", 60)
    read(study, study.photos[0], "B", 20)
    study.worklists.set_up(["B"], ["A", "C"], twice_percent=100)
    read(study, study.photos[1], "B", 20)
    assert deciders(study) == ["B", "B", "A"]
    study.worklists.set_up(["A"])  # B leaves
    assert deciders(study) == ["B", "B", "A"]
    study.worklists.set_up(["A", "B"], twice_percent=100)
    assert deciders(study) == ["B", "B", "A"]
    study.worklists.clear()
    assert (deciders(study), study.worklists.of("A")) == (["B", "B", "A"], None)


def test_among_readers_in_both_groups_the_first_to_approve_decides(study):
    study.worklists.set_up(["A", "B"], twice_percent=100)
    for photo, graders in zip(study.photos, ("BA", "AB", "AB"), strict=True):
        for grader in graders:
            read(study, photo, grader, 20)
    assert deciders(study) == ["B", "B", "B"]


def test_equal_areas_in_different_places_are_a_disagreement(study, photo):
    read(study, photo, "A", 30)
    with study.graders.working_as("B"):
        study.grading.import_mask(photo, spot(photo.shape, 440, 490, 30))
    with Study.open(study.folder, read_only=True) as reader:
        for one in (reader, study, study):
            assert one.readings.of(photo).disagreement.about == ("Place of drusen",)
    study.readings.tolerance = Tolerance(dice=0)
    assert study.readings.of(photo).state == State.AGREED
    study.readings.tolerance = Tolerance()
    settle(study, photo, "either")
    assert study.readings.of(photo).state == State.SETTLED
    study.remove_photo(photo)
    assert study.readings.disagreements() == []


def test_an_upgraded_study_keeps_the_grading_that_decided(tmp_path):
    folder = tmp_path / "old"
    shutil.copytree(FIXTURES / "study/photos", folder / "photos")
    shutil.copy(FIXTURES / "copies/merged.sqlite", folder / "study.sqlite")
    with Study.open(folder, read_only=True) as study:
        assert list(study.readings.all()[1].approved) == ["B", "C"]  # though C was the first
    with Study.open(folder) as study:
        for grader in "CBD":
            read(study, study.photos[1], grader, 5)
            assert study.grading.deciding_grader(study.photos[1]) == "B"


def test_a_disagreement_comes_back_when_a_reading_changes_after_settling(study, photo):
    def state():
        return study.readings.of(photo).state

    assert state() == State.WAITING
    read(study, photo, "A", 40)
    assert state() == State.READ_ONCE
    read(study, photo, "B", 41)
    assert state() == State.AGREED
    read(study, photo, "B", 60)
    (waiting,) = study.readings.disagreements()
    assert waiting.disagreement == (("A", "B"), ("Area of drusen",))
    settle(study, photo)
    with study.graders.working_as("B"):
        study.observe(photo, comment="no change of finding")
    read(study, photo, "C", 35)  # the settler refines it
    assert state() == State.SETTLED
    read(study, photo, "A", 60)  # now the readers agree, but not with the settlement
    assert state() == State.DISAGREEMENT
    settle(study, photo)
    assert state() == State.SETTLED


def test_an_approval_after_an_undone_settlement_settles_nothing(study, photo):
    read(study, photo, "A", 20)
    read(study, photo, "B", 60)
    study.grader, edits = "C", study.grading.edits
    with edits.recording(photo):
        settle(study, photo)
    edits.undo(photo)
    edits.redo(photo)
    assert study.readings.of(photo).state == State.SETTLED
    with copy_of(study, "copy") as copy:
        edits.undo(photo)
        read(study, photo, "C", 5)
        copy.merge(study.folder)
        for one in (study, copy):
            assert one.readings.of(photo)[1:3] == (State.DISAGREEMENT, "A")
    settle(study, photo)
    assert study.readings.of(photo)[1:3] == (State.SETTLED, "C")


def test_settling_asks_for_clashing_answers_and_keeps_the_rest(study, photo):
    own = study.grading.form.add("Haze", "choice", ["clear", "hazy"]).name
    read(study, photo, "A", 30, pigment=True, reticular=False, **{own: "clear"})
    read(study, photo, "B", 30, pigment=False, late_amd=False, **{own: "hazy"})
    assert [one.question.name for one in study.clashes(photo, ("A", "B"))] == ["pigment", own]
    with pytest.raises(StudyError, match=r"differ on field_haze \(A: clear, B: hazy\)"):
        settle(study, photo, "both", pigment=True)
    assert study.approval(photo, "C") is None
    settle(study, photo, "both", pigment="questionable", Haze="hazy")
    observed = study.approval(photo, "C").observed
    assert [observed.get(name) for name in ("pigment", "reticular", "late_amd", own)] == [
        "questionable",
        False,
        False,
        "hazy",
    ]


def test_a_settlement_made_unaware_of_a_changed_reading_does_not_cover_it(study, photo):
    read(study, photo, "A", 20)
    read(study, photo, "B", 60)
    with copy_of(study, "copy") as copy:
        read(copy, photo, "B", 70)
        settle(study, photo)
        study.merge(copy.folder)
        copy.merge(study.folder)
        assert {one.readings.of(photo).state for one in (study, copy)} == {State.DISAGREEMENT}


def test_a_masked_grader_meets_no_identity_and_no_other_grader(study, photo):
    study.describe(photo, subject="SECRET", date="1999-08-17", visit="VISIT")
    read(study, photo, "A", 20)
    study.grader = "B"
    assert study.library.listing(photo)[0].others == ("A",)
    study.masking = Masking(graders=True, identity=True)
    assert study.predict(photo).any()
    read(study, photo, "B", 60)
    seen = [row[1:] for row in study.library.listing()]
    seen += [study.history(), study.library.details(photo), study.readings.of(photo)[1:]]
    study.library.original(other := study.photos[1]).unlink()
    for refused in (
        lambda: study.paint(photo, spot(photo.shape, 9, 9), "drusen"),
        lambda: study.describe(photo, subject="SECRET"),
        lambda: study.library.pixels(other),
        lambda: study.merge(study.folder),
    ):
        with pytest.raises(DrusenStudioError) as raised:
            refused()
        seen.append(raised.value)
    assert not [x for x in ("SECRET", "1999", "VISIT", "simulated", "'A'") if x in str(seen)]
    assert not any(row.matches("simulated") for row in study.library.listing())
    title = study.title(photo)
    with study.graders.unmasked():
        assert [row.subject for row in study.library.listing() if row.matches(title)] == ["SECRET"]


def test_each_switch_and_each_choice_merges_by_itself(study):
    with copy_of(study, "copy") as copy:
        study.mask("Bea", Masking(identity=True))
        study.readings.tolerance = Tolerance(10, 0.1)
        study.readings.primary = "Al"
        copy.mask("bea", Masking(model=True))
        copy.worklists.set_up(["Al", "bea"], twice_percent=34)
        copy.readings.primary = "bea"
        (conflict,) = study.merge(copy.folder).conflicts
        assert str(conflict) == "the primary grader"
        copy.merge(study.folder)
        assert study.worklists.of("Bea") == copy.worklists.of("Bea") != []
        for one in (study, copy):
            name = one.graders.named("BEA")
            assert one.graders.masking_of(name) == Masking(model=True, identity=True)
            assert (one.readings.primary, one.readings.tolerance) == (name, Tolerance(10, 0.1))
    assert ("set masking", "grader: Bea; identity: hidden") in [x[2::2] for x in study.history()]


def test_worklists_keep_their_order_as_photographs_come_and_go(study, photo):
    study.worklists.set_up(["A"], ["B"], twice_percent=34, seed=1)
    before = study.worklists.of("A")
    assert (len(before), len(study.worklists.of("B")), study.worklists.of()) == (3, 1, None)
    study.remove_photo(photo)
    added = study.add_photo(SAMPLES["healthy"])
    with Study.open(study.folder, "A", read_only=True) as reader:
        after = reader.worklists.of()
    after.remove(added)
    assert after == [one for one in before if one != photo]


def test_agreement_covers_each_observation_and_tells_assisted_readings_apart(study):
    study.grading.form.add("Count", "number")
    for number, photo in enumerate(study.photos):
        for grader in "AB":
            with study.graders.working_as(grader):
                study.blinded = number > 0
                study.observe(photo, pigment=number == 0 or (number, grader) == (1, "A"))
                study.observe(photo, Count=number)
                study.approve(photo)
    for grader in "AB":
        study.mask(grader, Masking())
    report = agreement_report(compare_graders(study, ("A", "B")))
    assert "Pigment change kappa: 0.400 (n=3), 67% the same" in report
    assert "Both graders saw the model on 1 of 3 photographs" in report
    assert "A \\ B  no  yes\nno     1   0\nyes    1   1" in report
    rows = {(x["readings"], x["measure"], x["statistic"]): x for x in agreement_table(study)}
    assert rows["all", "Count", "ICC(2,1)"]["value"] == pytest.approx(1)
    assert rows["unassisted", "Pigment change", "same answer"]["value"] == 0.5
    assert rows["assisted", "Outlines", "Dice"]["photographs"] == 1


def test_the_command_line_sets_up_lists_and_settles(study, photo, capsys):
    read(study, photo, "A", 20, pigment=True)
    read(study, photo, "B", 60, pigment=False)
    study.close()
    folder = study.folder
    assert run("mask", folder, "a", "--hide", "graders", "identity") == 0
    assert run("readers", folder, "--first", "A", "--second", "B", "--twice", 100) == 0
    assert run("worklist", folder, "A") == run("disagreements", folder) == 0
    said = " ".join(capsys.readouterr().out.split())
    assert "A 1 2 other graders, identity" in said
    assert f"{photo.name} A and B Area of drusen, Pigment change" in said
    settling = "settle", folder, photo.name, "A", "B", "--as", "C", "--keep", "both"
    assert run(*settling) == run(*settling, "--answer", "pigment=maybe") == 1
    assert run(*settling, "--answer", "pigment=yes") == run("disagreements", folder) == 0
    assert "Disagreements: 0" in capsys.readouterr().out
