"""The ways in which a grader stays in charge of the learner."""

import numpy as np
import pytest
from scipy import ndimage

from drusenstudio.errors import InputError, StudyError
from drusenstudio.learning.trimming import Trim
from tests.helpers import SAMPLES, ensemble_bytes, planted, spot


def found(study, photo):
    return study.predict(photo) > 0.5


def reject_most(study, photo, **how):
    """Paint all but the bottom of the prediction as background."""
    mask = found(study, photo)
    above = np.arange(len(mask))[:, None] < np.percentile(np.nonzero(mask)[0], 80)
    study.grading.paint(photo, mask & above, "background", **how)
    return mask & ~above


def test_a_trim_moves_outlines_for_one_photograph_or_all_and_stays_with_the_approval(study, photo):
    other, trims = study.add_photo(SAMPLES["confluent"]), study.learning.trims
    plain, others = found(study, photo), found(study, other)
    trims.set_for_study("drusen", Trim(width=1))
    trims.set_for_photo(photo, "drusen", Trim(width=-1))
    tight = found(study, photo)
    assert tight.sum() < 0.85 * plain.sum()
    assert not (tight & ~plain).any()
    assert found(study, other).sum() > 1.15 * others.sum()
    study.approve(photo)
    trims.set_for_photo(photo, "drusen", None)
    assert np.array_equal(found(study, photo), tight)
    assert study.approval(photo).lesions["drusen"].about["trim"]["width"] == -1
    with pytest.raises(InputError):
        Trim(width=float("nan"))


def test_the_smallest_size_drops_small_drusen_and_leaves_large_ones_whole(study, photo):
    before = found(study, photo)
    study.learning.trims.set_for_photo(photo, "drusen", Trim(smallest_um=125))
    after = found(study, photo)
    assert 0 < ndimage.label(after)[1] < ndimage.label(before)[1]
    labels, _ = ndimage.label(before, np.ones((3, 3)))
    assert after[np.isin(labels, labels[after])].mean() > 0.99


def test_approving_under_the_studys_trim_does_not_move_the_outlines_again(study, photo):
    study.learning.trims.set_for_study("drusen", Trim(width=1))
    other = study.add_photo(SAMPLES["confluent"])
    before = found(study, other).sum()
    study.approve(photo)
    study.retrain()
    assert found(study, other).sum() == pytest.approx(before, rel=0.1)


def test_a_lock_holds_its_region_and_teaches_nothing(study, photo):
    before, below = found(study, photo), np.zeros(photo.shape, bool)
    below[int(np.median(np.nonzero(before)[0])) :] = True
    study.grading.lock(photo, below)
    study.retrain()
    assert study.learning.model_of(photo).cluster is None
    study.paint(photo, before & ~below, "background")
    study.retrain()
    assert np.array_equal(found(study, photo)[below], before[below])
    assert np.array_equal(study.grading.locked(photo), below)
    study.paint(photo, below, "erase")
    assert not study.grading.locked(photo).any()
    assert found(study, photo)[below].sum() < 0.9 * before[below].sum()


@pytest.mark.parametrize("approve", [False, True])
def test_a_correction_for_this_photograph_only_teaches_no_other(study, photo, approve):
    other = study.add_photo(SAMPLES["confluent"])
    before = found(study, other).sum()
    study.grading.paint(
        photo, ndimage.binary_dilation(planted(photo), iterations=4), "drusen", here_only=True
    )
    if approve:
        study.approve(photo)
    study.retrain()
    assert found(study, other).sum() < 1.1 * before


def test_a_frozen_model_stays_as_it_is_and_catches_up_afterwards(study, photo):
    study.learning.frozen = True
    rest = reject_most(study, photo)
    assert (study.retrain(), study.retrains_due()) == ([], [])
    assert np.array_equal(found(study, photo), rest)
    with pytest.raises(StudyError, match="frozen"):
        study.learning.learn_afresh()
    study.learning.frozen = False
    assert study.retrain() == [study.cluster_of(photo)]
    assert found(study, photo).sum() < 0.7 * rest.sum()


def test_only_the_chosen_graders_teach(study, photo):
    study.grading.import_mask(photo, planted(photo))
    study.retrain()
    expert = ensemble_bytes(study, photo)
    with study.graders.working_as("Trainee"):
        study.grading.import_mask(photo, spot(photo.shape, 400, 500, 60))
    study.readings.primary = "Trainee"
    study.retrain()
    assert ensemble_bytes(study, photo) != expert
    study.learning.teachers = [study.grader]
    study.retrain()
    assert ensemble_bytes(study, photo) == expert
    with pytest.raises(InputError, match="no grader is named"):
        study.learning.teachers = ["Nobody"]


def test_each_first_prediction_is_scored_against_the_mask_later_approved(study, photo):
    untouched = study.add_photo(SAMPLES["confluent"])
    study.approve(untouched)
    first = found(study, photo)
    reject_most(study, photo)
    study.retrain()
    study.paint(photo, spot(photo.shape, 700, 600), "drusen")
    study.approve(photo)
    easy, hard = study.learning.trials()
    assert (easy.photo, easy.strokes, hard.photo, hard.strokes) == (untouched, 0, photo, 2)
    assert easy.overlap.dice == 1
    assert hard.overlap.dice < 0.5
    assert hard.overlap.found == pytest.approx(first.sum(), rel=0.03)


def test_a_retrain_that_moves_other_photographs_is_noticed_and_can_be_undone(study, photo):
    other, told = study.add_photo(SAMPLES["confluent"]), []
    before = found(study, other)
    study.paint(photo, spot(photo.shape, 700, 600), "background")
    study.retrain(told.append)
    assert study.learning.shift(told[0]) is None
    study.grading.import_mask(photo, ndimage.binary_dilation(planted(photo), iterations=5))
    study.retrain(told.append)
    shift = study.learning.shift(told[1])
    assert shift.ratio == pytest.approx(found(study, other).sum() / before.sum(), rel=0.2)
    assert "rose by about" in str(shift)
    study.learning.undo(told[0])
    assert study.retrain() == []
    assert np.array_equal(found(study, other), before)
