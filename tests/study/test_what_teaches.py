"""Only standing labels teach, and no small action takes away what a study had learnt."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.errors import StudyError
from tests.helpers import SAMPLES, ensemble_bytes, planted, spot
from tests.study.test_rules import teach, twin


@pytest.mark.parametrize("lesion", ["drusen", "exudate"])
def test_background_alone_does_not_end_a_clusters_borrowing(study, tmp_path, lesion):
    study.add_lesion("exudate")
    for brightness in (0.96, 0.98, 1):
        trainer = twin(study, "soft", tmp_path, brightness)
        study.grading.import_mask(trainer, planted(trainer), lesion=lesion)
    study.retrain()
    dabbed, beside = study.add_photo(SAMPLES["other"]), twin(study, "other", tmp_path, 0.99)
    before = study.predict(beside, lesion)
    study.paint(dabbed, spot(dabbed.shape, 300, 300, 4), "background", lesion=lesion)
    assert study.retrain() == [study.cluster_of(beside)] != [study.cluster_of(trainer)]
    assert (before > 0.5).any()
    assert np.array_equal(study.predict(beside, lesion), before)


@pytest.mark.parametrize(("brush", "here_only"), [("erase", False), ("background", True)])
def test_a_second_graders_stroke_that_is_no_label_leaves_the_firsts(study, photo, brush, here_only):
    teach(study, photo)
    before, study.grader = ensemble_bytes(study, photo), "Second"
    study.grading.paint(photo, spot(photo.shape, 300, 500, 2), brush, here_only=here_only)
    study.retrain()
    assert ensemble_bytes(study, photo) == before


def test_work_on_one_lesion_does_not_change_whose_marks_teach_another(study, photo):
    first = study.grader
    teach(study, photo)
    study.grader = "Second"
    study.paint(photo, spot(photo.shape, 400, 500, 20), "drusen")
    study.retrain()
    before, study.grader = ensemble_bytes(study, photo), first
    study.paint(photo, spot(photo.shape, 800, 800), study.add_lesion("haemorrhage"))
    study.approve(photo, lesions=["haemorrhage"])
    study.learning.teachers = [first, "Second"]  # which draws every sample again
    study.retrain()
    assert ensemble_bytes(study, photo) == before


def test_a_mask_kept_as_marks_still_keeps_some_to_its_own_photograph(study, photo):
    private = spot(photo.shape, 700, 500)
    study.grading.paint(photo, private, "drusen", here_only=True)
    study.approve(photo)
    approved = study.approval(photo).mask()
    study.reopen(photo, keep_mask=True)
    assert np.array_equal(study.grading.here_only(photo), private)
    assert np.array_equal(study.marks(photo) == 1, approved)


def test_an_undone_pack_does_not_come_back_with_the_clusters_that_it_taught(study, photo, tmp_path):
    with Study.create(tmp_path / "site") as site:
        teach(site, site.add_photo(SAMPLES["soft"]))
        site.packs.export(tmp_path / "pack.npz")
    study.packs.merge(tmp_path / "pack.npz")
    assert study.learning.model_of(photo).taught
    study.learning.learn_afresh()
    study.packs.undo()
    study.learning.undo_learn_afresh()
    study.retrain()
    assert str(study.learning.model_of(photo)) == "starter model"


def test_a_frozen_model_cannot_be_swapped_by_undoing_a_fresh_start(study, photo):
    teach(study, photo)
    study.learning.learn_afresh()
    study.learning.frozen = True
    with pytest.raises(StudyError, match="frozen"):
        study.learning.undo_learn_afresh()


@pytest.mark.afresh
def test_two_lesions_approved_at_once_both_stand(study, photo):
    lesions = {"drusen", study.add_lesion("haemorrhage")}
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda one: study.approve(photo, lesions=[one]), lesions))
    assert study.approval(photo).lesions.keys() == lesions
