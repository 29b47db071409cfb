import cv2
import numpy as np

from drusenstudio import read_photo
from drusenstudio.fundus.field import find_field
from drusenstudio.learning.features import NAMES, compute_planes
from drusenstudio.learning.knowledge import Model, Prediction
from drusenstudio.learning.retina import Retina
from tests.helpers import SAMPLES, dice, planted


def features_of(pixels):
    return Retina(pixels, find_field(pixels), (410, 230), (440, 600))


def test_one_eye_gives_one_answer_at_1400_and_4000_px():
    photo = read_photo(SAMPLES["soft"])
    masks = []
    for width in (1400, 4000):
        size = width, round(photo.shape[0] * width / photo.shape[1])
        pixels = cv2.resize(photo, size, interpolation=cv2.INTER_CUBIC)
        probability = Prediction.make(features_of(pixels), Model()).probability()
        masks.append(cv2.resize(probability, (1400, 1100), interpolation=cv2.INTER_AREA) > 0.5)
    assert dice(*masks) > 0.95


def test_every_plane_is_filled_afresh_and_varies():
    first, second = (compute_planes(features_of(read_photo(SAMPLES["soft"]))) for _ in range(2))
    assert np.array_equal(first, second)
    flat = [name for name, plane in zip(NAMES, first, strict=True) if np.ptp(plane) < 16]
    assert flat == []


def test_the_starter_model_finds_drusen_and_leaves_a_healthy_eye_alone(study, photo):
    assert dice(study.predict(photo) > 0.5, planted(photo)) > 0.7
    assert (study.predict(study.add_photo(SAMPLES["healthy"])) > 0.5).mean() < 3e-4
