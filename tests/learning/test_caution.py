"""Eyes without drusen give the eye judge a say over look-alikes that nobody has rejected."""

import cv2
import numpy as np
import pytest
from PIL import Image

from drusenstudio import read_photo
from drusenstudio.learning.caution import Caution
from drusenstudio.learning.eye_judge import TEXTURE_VALUES
from drusenstudio.learning.features import EYE_VERDICT, STARTER
from drusenstudio.learning.samples import SAMPLE, Kind
from tests.helpers import SAMPLES
from training.diseases import plant_fresh_burns


def eye(kind, verdict, texture=128, count=40):
    """One photograph's samples, from inside the starter model's outlines."""
    samples = np.ones(count, SAMPLE)
    samples["kind"], samples["kind"][0], samples["descriptors"] = kind, Kind.WHOLE_EYE, texture
    samples["planes"][:, [STARTER, EYE_VERDICT]] = 170, round(128 + 10 * verdict)
    return samples


def caution_of(*photographs):
    numbers = np.repeat(np.arange(len(photographs)), [len(one) for one in photographs])
    return Caution.of(np.concatenate(photographs), numbers)


def kept(caution, samples):
    return caution.spares(samples, samples["descriptors"][0, :TEXTURE_VALUES]).all()


def test_one_healthy_eye_earns_the_eye_judge_no_say():
    ill, healthy = eye(Kind.LESION, 3), eye(Kind.REJECTED, -2)
    lookalike = eye(Kind.REJECTED, -2, count=2000)
    assert not any(caution_of(*eyes).acts for eyes in ([healthy, ill, ill], [lookalike]))
    assert all(caution_of(*eyes).acts for eyes in ([healthy, healthy], [lookalike, ill]))


def test_a_few_rejections_in_eyes_with_drusen_earn_it_none():
    corrected = np.r_[eye(Kind.REJECTED, -2, count=10), eye(Kind.REHEARSED, 2)[1:]]
    assert not caution_of(corrected, corrected, eye(Kind.LESION, 2)).acts


def test_a_doubtful_eye_follows_the_labelled_eyes_that_it_resembles_and_a_clear_one_does_not():
    caution = caution_of(eye(Kind.LESION, 3, 100), *[eye(Kind.REJECTED, -2, 150)] * 2)
    outcomes = [[kept(caution, eye(0, x, like)) for like in (110, 140)] for x in (-2, 0, 2)]
    assert outcomes == [[False, False], [True, False], [True, True]]


@pytest.mark.parametrize("verdict", [-3, -1.4, -0.3])
def test_it_never_strikes_out_the_drusen_of_a_labelled_eye(verdict):
    doubted, empty = eye(Kind.LESION, verdict, 127), eye(Kind.REJECTED, -2)
    assert kept(caution_of(eye(Kind.LESION, 3, 100, 4000), doubted, empty, empty), doubted)


def test_a_caution_of_hundreds_of_eyes_is_stored_whole():
    caution = caution_of(*(eye((Kind.LESION, Kind.REJECTED)[n % 2], 1, n) for n in range(250)))
    assert caution.acts
    assert Caution.from_record(caution.to_record()) == caution


def test_healthy_eyes_teach_it_to_drop_simulated_laser_burns_and_keep_drusen(
    study, photo, tmp_path
):
    def add(name, picture):
        Image.fromarray(cv2.convertScaleAbs(picture)).save(tmp_path / name, quality=97)
        return study.add_photo(tmp_path / name)

    def area(one):
        return np.count_nonzero(study.predict(one) > 0.5)

    healthy = read_photo(SAMPLES["healthy"]).astype(np.float32)
    picture, centre = healthy.copy(), np.array(healthy.shape[:2]) / 2
    plant_fresh_burns(np.random.default_rng(1), picture, healthy[..., 0] > 30, 0.05, centre)
    lasered = add("lasered.jpg", picture)
    false, real = area(lasered), area(photo)
    for gain in (0.98, 1):
        empty = add(f"{gain}.jpg", healthy * gain)
        study.grading.import_mask(empty, np.zeros(empty.shape, bool))
    study.retrain()
    assert study.cluster_of(empty) == study.cluster_of(lasered) == study.cluster_of(photo)
    assert false > 3000
    assert area(lasered) < false / 2
    assert area(photo) > 0.9 * real
