"""A study, a pack and a glaucoma model of format 2 must open, whole, in every later release.

They were made from the simulated sample data. Never remake them, or the answers beside them.
"""

import json
import shutil

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.exchange.batch.scoring import examine_file
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.study import Masking, Origin
from tests.helpers import FIXTURES, is_released_answer

FORMAT_2 = FIXTURES / "format-2"
FIGURES = json.loads((FORMAT_2 / "answers/figures.json").read_text())
LESIONS = ["drusen", "haemorrhage"]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_2 / "study", tmp_path / "released")


def check_gradings(study):
    """A and B read the first visit, and C settled it. A has begun the second."""
    first, second, _ = study.photos
    assert (list(study.graders), list(study.lesions)) == (["A", "B", "C"], LESIONS)
    assert study.graders.masking_of("B") == Masking(graders=True, model=True, identity=True)
    visits = [(one.visit, one.date) for one in study.library.listing(subject="simulated")]
    assert visits == [("1", "2020-03-17"), ("2", "2021-03-17")]
    for grader, origin, answers in (
        ("A", Origin.IMPORTED, (False, "clear")),
        ("B", Origin.PAINTED, (True, "hazy")),
        ("C", Origin.SETTLED, (True, "clear")),
    ):
        approval = study.approval(first, grader)
        assert [approval.mask(one).sum() for one in LESIONS] == FIGURES["approved px"][grader]
        assert {one.origin for one in approval.lesions.values()} == {origin}
        assert (approval.observed.pigment, approval.observed.get("field_opacity")) == answers
    assert study.approval(first, "B").amends
    assert (study.grading.deciding_grader(first), study.readings.disagreements()) == ("C", [])
    assert study.grading.form.questions()[-1].answers == ("clear", "hazy")
    assert np.bincount(study.marks(second).ravel())[1:].tolist() == [0, 113, 197]
    assert study.grading.can_redo(second)


def check_answers(study):
    _, second, other = study.photos
    assert study.codes.subject("simulated") == FIGURES["subject code"]
    assert study.cluster_of(second) != study.cluster_of(other)
    assert is_released_answer(study.predict(other), "study-other", FORMAT_2)
    for lesion in LESIONS:
        assert is_released_answer(study.predict(second, lesion), f"study-{lesion}", FORMAT_2)
        area_mm2 = study.measure(second, lesion=lesion).grid.total.area_mm2
        assert area_mm2 == pytest.approx(FIGURES["mm2"][lesion], abs=2e-3)


def test_a_reader_gets_the_released_answers_and_changes_nothing(folder):
    with Study.open(folder, read_only=True) as study:
        check_gradings(study)
        check_answers(study)
        assert [event.action for event in study.history()] == FIGURES["actions"]
    assert (folder / "study.sqlite").read_bytes() == (FORMAT_2 / "study/study.sqlite").read_bytes()


def test_a_writer_has_nothing_to_relearn_and_can_go_on_teaching(folder):
    with Study.open(folder) as study:
        assert study.retrain() == []
        check_gradings(study)
        check_answers(study)
        second = study.photos[1]
        assert study.redo(second)
        assert study.retrain() == [study.cluster_of(second)]
        assert study.versions(study.cluster_of(second), "haemorrhage")[0].photos == 2


def test_a_released_copy_merges_whole_into_a_new_study(study, folder):
    study.grader = "A"
    assert study.merge(folder).photos == 3
    check_gradings(study)


def test_a_released_pack_answers_as_it_did(study, folder):
    with Study.open(folder, read_only=True) as released:
        photo = study.add_photo(released.library.original(released.photos[1]))
    study.add_lesion("haemorrhage")
    assert len(study.packs.merge(FORMAT_2 / "pack.npz")) == 2
    for lesion in LESIONS:
        assert is_released_answer(study.predict(photo, lesion), f"pack-{lesion}", FORMAT_2)


def test_a_released_model_gives_the_released_finding_even_after_it_is_saved_again():
    model = GlaucomaModel.load(FORMAT_2 / "model.npz")
    examination = examine_file(FIXTURES / "disc.jpg", model.feature_set)
    finding = model.assess(examination)
    found = {name: getattr(finding, name) for name in FIGURES["finding"]}
    assert found == pytest.approx(FIGURES["finding"], abs=0.02)  # as for the shipped model
    assert GlaucomaModel.from_bytes(model.to_bytes()).assess(examination) == finding
