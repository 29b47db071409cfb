from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.special import expit, logit

from drusenstudio import read_photo
from drusenstudio.errors import InputError
from drusenstudio.fundus.disc import Ellipse
from drusenstudio.fundus.field import find_field
from drusenstudio.glaucoma.features import WEIGHTS, Examination, examine
from drusenstudio.glaucoma.model import UNFAMILIAR, GlaucomaModel
from drusenstudio.glaucoma.problem import Sample
from drusenstudio.glaucoma.training import train_model
from tests.helpers import SAMPLES

HOME, AWAY = np.zeros(7), np.full(7, 3.0)


def eyes(count, shift, seed, camera=HOME):
    """Only the first feature tells: it is 0 for controls and 1.5 for cases, with unit spread."""
    features = np.zeros((count, len(WEIGHTS)))
    features[:, 0] = np.random.default_rng(seed).normal(shift, 1, count)
    return [Examination(features=row, camera=camera) for row in features]


@pytest.fixture(scope="module")
def model():
    features = np.array([one.features for one in eyes(200, 0, 0) + eyes(100, 1.5, 1)])
    y, rng = np.repeat([-1.0, 1.0], [200, 100]), np.random.default_rng(2)
    sample = Sample(features, y, np.arange(300), rng.normal(size=(300, 3)) + y[:, None], WEIGHTS)
    return train_model(sample, rng.normal(0, 0.2, (300, 7)), "three columns", prevalence=0.1)


def specificity(model, healthy):
    return 1 - np.mean([model.assess(one).above_threshold for one in healthy])


def test_risk_and_threshold_match_the_known_truth(model):
    assert specificity(model, eyes(500, 0, 3)) == pytest.approx(0.85, abs=0.05)
    for one in eyes(20, 0.5, 4):
        if abs(x := one.features[0]) < 1.5:
            assert model.assess(one).risk == pytest.approx(
                expit(1.5 * (x - 0.75) + logit(0.1)), abs=0.08
            )


def test_an_unfamiliar_camera_gets_no_risk_until_it_is_calibrated(model):
    healthy = eyes(900, 0.8, 5, AWAY)
    finding = model.assess(healthy[0])
    assert (finding.withheld, finding.risk, finding.above_threshold) == (UNFAMILIAR, None, None)
    assert finding.score is not None
    with pytest.raises(InputError, match="30 healthy eyes"):
        model.calibrated(healthy[:29])
    calibrated = GlaucomaModel.from_bytes(model.calibrated(healthy[:400]).to_bytes())
    assert specificity(calibrated, healthy[400:]) == pytest.approx(0.85, abs=0.05)
    (at_home,) = eyes(1, 0, 6)
    assert calibrated.assess(at_home) == model.assess(at_home)


def test_a_damaged_model_file_is_refused(model, tmp_path):
    for content in (
        model.to_bytes()[:-30],
        b"",
        replace(model, weights=model.weights[1:]).to_bytes(),
    ):
        (tmp_path / "model.npz").write_bytes(content)
        with pytest.raises(InputError, match=r"model\.npz.*damaged"):
            GlaucomaModel.load(tmp_path / "model.npz")


def examined(pixels):
    pixels = np.ascontiguousarray(pixels)
    return examine(pixels, find_field(pixels))


def test_one_disc_reads_alike_whole_cropped_mirrored_or_enlarged():
    photo = read_photo(SAMPLES["healthy"])
    whole = examined(photo)
    assert (whole.outlines.disc.row, whole.outlines.disc.col) == pytest.approx((400, 230), abs=25)
    for pixels in (
        photo[290:510, 120:340],
        photo[:, ::-1],
        cv2.resize(photo, None, fx=2.5, fy=2.5),
    ):
        other = examined(pixels)
        assert other.problem == ""
        assert other.outlines.vertical_cdr == pytest.approx(whole.outlines.vertical_cdr, abs=0.1)


def test_a_blurred_or_absent_disc_is_ungradable():
    photo = read_photo(SAMPLES["healthy"])
    for pixels in (cv2.GaussianBlur(photo, (0, 0), 12), photo[150:750, 420:1000], photo[:, 215:]):
        assert "disc" in examined(pixels).problem


def test_an_ellipse_is_recovered_from_its_pixels():
    mask = cv2.ellipse(np.zeros((300, 400), np.uint8), ((220, 140), (100, 160), 20), 1, -1)
    found = Ellipse.fit(mask > 0)
    assert list(vars(found).values()) == pytest.approx([140, 220, 160, 100, 20], abs=1.5)
    assert found.extent_px == pytest.approx(cv2.boundingRect(mask)[:1:-1], abs=2)


@pytest.mark.parametrize("part", ["controls", "shifts", "evidence"])
def test_a_model_with_a_part_cut_short_or_undefined_is_refused(part):
    model = GlaucomaModel.load()
    for values in (getattr(model, part)[:-1], getattr(model, part) * np.nan):
        with pytest.raises(ValueError, match="damaged"):
            GlaucomaModel.from_bytes(replace(model, **{part: values}).to_bytes())
