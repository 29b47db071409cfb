"""A model of a released format must score in every later release. Never remake the fixture."""

from drusenstudio.exchange.batch.scoring import examine_file
from drusenstudio.glaucoma.model import GlaucomaModel
from tests.helpers import FIXTURES


def test_a_version_1_model_scores():
    finding = GlaucomaModel.load(FIXTURES / "model.npz").assess(examine_file(FIXTURES / "disc.jpg"))
    assert finding.above_threshold
