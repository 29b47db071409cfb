from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.special import expit, logit

from drusenstudio import read_photo
from drusenstudio.errors import InputError
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.survey import take_survey
from drusenstudio.glaucoma.features import COMPACT, Anchors, Examination, examine
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.glaucoma.problem import CohortArrays
from drusenstudio.glaucoma.training import train_model
from tests.helpers import SAMPLES

HOME, AWAY = np.zeros(3), np.full(3, 3.0)


def eyes(count, shift, seed, camera=HOME):
    """Only the first feature tells: it is 0 for controls and 1.5 for cases, with unit spread."""
    features = np.zeros((count, len(COMPACT.weights)))
    features[:, 0] = np.random.default_rng(seed).normal(shift, 1, count)
    return [Examination(features=row, camera=camera) for row in features]


def sample(*groups):
    """The groups alternate between controls and cases."""
    features = np.array([one.features for group in groups for one in group])
    y = np.repeat([-1.0, 1.0] * (len(groups) // 2), list(map(len, groups)))
    privileged = np.random.default_rng(2).normal(size=(len(y), 3)) + y[:, None]
    return CohortArrays(features, y, np.arange(len(y)), privileged, COMPACT)


@pytest.fixture(scope="module")
def model():
    return train_model(sample(eyes(200, 0, 0), eyes(100, 1.5, 1)), "three columns", prevalence=0.1)


def specificity(model, healthy):
    return 1 - np.mean([model.assess(one).above_threshold for one in healthy])


def test_risk_and_threshold_match_the_known_truth(model):
    assert specificity(model, eyes(500, 0, 3)) == pytest.approx(0.85, abs=0.05)
    for one in eyes(20, 0.5, 4):
        if abs(x := one.features[0]) < 1.5:
            assert model.assess(one).risk == pytest.approx(
                expit(1.5 * (x - 0.75) + logit(0.1)), abs=0.08
            )


def test_the_interval_holds_the_true_risk_and_widens_when_sources_differ(model):
    eye = eyes(1, 0, 0)[0]
    eye.features[0] = 1
    found = model.assess(eye)
    assert found.risk_low < expit(1.5 * 0.25 + logit(0.1)) < found.risk_high
    two = sample(eyes(60, 0, 1), eyes(60, 1.5, 2), eyes(60, 1, 3), eyes(60, 2.5, 4))
    pooled, apart = (
        train_model(two, "", sources=one).assess(eye) for one in (None, np.arange(240) // 120)
    )
    assert apart.risk == pooled.risk
    assert apart.risk_high / apart.risk_low > 3 * pooled.risk_high / pooled.risk_low


def test_any_camera_gets_a_risk_and_calibration_refines_only_its_own(model):
    healthy = eyes(900, 0.8, 5, AWAY)
    finding = model.assess(healthy[0])
    assert (finding.withheld, finding.calibrated, finding.risk > 0) == ("", False, True)
    with pytest.raises(InputError, match=r"30 healthy eyes.*give 29, since 29 are copies"):
        model.calibrated(healthy[:29] * 2)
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
    field = find_field(pixels)
    survey = take_survey(field.to_working(pixels), field)
    return examine(pixels, field, Anchors(survey.disc, survey.fovea))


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


def test_a_blurred_grey_or_absent_disc_is_ungradable():
    photo = read_photo(SAMPLES["healthy"])
    for pixels in (cv2.GaussianBlur(photo, (0, 0), 12), photo[150:750, 420:1000], photo[:, 215:]):
        assert "disc" in examined(pixels).problem
    assert "not in colour" in examined(photo[290:510, 120:340, [1, 1, 1]]).problem


def test_a_disc_that_the_survey_missed_is_still_found():
    photo = read_photo(SAMPLES["healthy"])
    disc = examine(photo, find_field(photo), Anchors()).outlines.disc
    assert (disc.row, disc.col) == pytest.approx((400, 230), abs=25)


def test_a_model_with_unknown_features_asks_for_an_update(model):
    newer = replace(model, about=model.about | {"features": "disc-99"})
    with pytest.raises(ValueError, match=r"disc-99.*Update"):
        GlaucomaModel.from_bytes(newer.to_bytes())


@pytest.mark.parametrize("part", ["controls", "doubt", "evidence"])
def test_a_model_with_a_part_cut_short_or_undefined_is_refused(part):
    model = GlaucomaModel.load()
    for values in (getattr(model, part)[:-1], getattr(model, part) * np.nan):
        with pytest.raises(ValueError, match="damaged"):
            GlaucomaModel.from_bytes(replace(model, **{part: values}).to_bytes())
