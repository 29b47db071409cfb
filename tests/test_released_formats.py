"""Files stored at format version 1 must open, whole, in every later release. Never remake them."""

import shutil

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.exchange.batch.scoring import examine_file
from drusenstudio.glaucoma.model import GlaucomaModel
from tests.helpers import FIXTURES, SAMPLES


def test_a_version_1_study_opens_whole(tmp_path):
    with Study.open(shutil.copytree(FIXTURES / "study", tmp_path / "study")) as study:
        painted, approved = study.photos
        assert study.graders == ["A", "B"]
        assert np.bincount(study.marks(painted).ravel())[1:].tolist() == [100, 400]
        assert study.can_redo(painted)
        assert (study.details(painted).subject, study.observations(painted).pigment) == (
            "simulated",
            True,
        )
        assert study.approval(approved).mask().sum() == 900
        assert study.measure(approved).grid.total.area_mm2 == pytest.approx(900 * 0.025**2)
        assert study.retrain() == []
        assert study.model_of(painted).version == 1
        assert (study.predict(painted) > 0.5).sum() > 1000


def test_a_version_1_model_scores():
    finding = GlaucomaModel.load(FIXTURES / "model.npz").assess(examine_file(FIXTURES / "disc.jpg"))
    assert finding.above_threshold


def test_a_version_1_pack_merges(study):
    (cluster,) = study.packs.merge(FIXTURES / "pack.npz")
    assert study.model_of(study.add_photo(SAMPLES["soft"])).cluster == cluster
