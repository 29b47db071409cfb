"""A model of a released format must score in every later release. Never remake the fixture."""

import hashlib

import pytest

from drusenstudio.bundled import RESOURCES
from drusenstudio.exchange.batch.scoring import examine_file
from drusenstudio.fundus.disc import OUTLINER
from drusenstudio.glaucoma import format_1
from drusenstudio.glaucoma.features import FEATURE_SET, FORMAT_1_FEATURES
from drusenstudio.glaucoma.model import GlaucomaModel
from tests.helpers import FIXTURES, SCORE_TOLERANCE, python

# Never change a line here. A new network needs a new feature set, and so a new line.
NETWORKS = {
    "disc-1": ["fdd5f7711427", "d4464d9c9a2e", "84b43e5a34a9", "180057d38f59", "9132c723e81b"],
    "disc-2": ["fdd5f7711427", "635c1da84fba"],
}
SCORES = {"disc-2": 0.4514}


def test_a_version_1_model_gives_the_released_finding_even_after_it_is_saved_again():
    model = GlaucomaModel.load(FIXTURES / "model.npz")
    examination = examine_file(FIXTURES / "disc.jpg", model.feature_set)
    finding = model.assess(examination)
    assert (finding.score, finding.risk) == pytest.approx(
        (1.5200781, 0.2381450), abs=SCORE_TOLERANCE
    )
    assert (finding.above_threshold, finding.risk_low) == (True, None)
    assert GlaucomaModel.from_bytes(model.to_bytes()).assess(examination) == finding


@pytest.mark.parametrize(
    ("features", "networks"),
    [(FORMAT_1_FEATURES, [format_1.OUTLINER, *format_1.CUPPING]), (FEATURE_SET, [OUTLINER])],
)
def test_no_network_is_swapped_without_a_new_name_for_its_features(features, networks):
    files = (RESOURCES / f"{name}.onnx" for name in ["landmarks", *networks])
    assert [hashlib.sha256(one.read_bytes()).hexdigest()[:12] for one in files] == NETWORKS[
        features
    ]


def test_the_shipped_model_gives_its_known_score_without_loading_the_old_features():
    code = """
import sys, pathlib
from drusenstudio.exchange.batch.scoring import GlaucomaModel, examine_file
model = GlaucomaModel.load()
print(model.feature_set, model.assess(examine_file(pathlib.Path(sys.argv[1]))).score)
print("drusenstudio.glaucoma.format_1" in sys.modules)
"""
    features, score, loaded = python(code, FIXTURES / "disc.jpg").communicate()[0].split()
    assert (features, loaded) == (FEATURE_SET, "False")
    assert float(score) == pytest.approx(SCORES[features], abs=0.02)
