import numpy as np
import pytest
from scipy.ndimage import binary_dilation

from drusenstudio import Study
from drusenstudio.errors import InputError
from drusenstudio.learning import packs
from tests.helpers import SAMPLES, ensemble_bytes, planted, spot


@pytest.fixture
def pack(tmp_path):
    """From a site with both cameras, which outlines drusen widely."""
    with Study.create(tmp_path / "site", grader="SECRET") as site:
        for name in ("confluent", "other"):
            site.grading.import_mask(
                photo := site.add_photo(SAMPLES[name]),
                binary_dilation(planted(photo), iterations=4),
            )
        assert site.packs.export(tmp_path / "pack.npz") == 2
        assert site.packs.merge(tmp_path / "pack.npz") == []
    return tmp_path / "pack.npz"


def test_a_pack_merges_by_similarity_once_and_can_be_undone(study, photo, pack):
    study.grading.import_mask(photo, planted(photo))
    study.retrain()
    before, home = ensemble_bytes(study, photo), study.cluster_of(photo)
    assert len(study.packs.merge(pack)) == 2
    assert study.versions(home)[0].reason == "merge"
    other, merged = study.add_photo(SAMPLES["other_too"]), ensemble_bytes(study, photo)
    assert study.learning.prediction(other).mask().sum() > 1.3 * planted(other).sum()
    assert (study.packs.merge(pack), study.retrain(), ensemble_bytes(study, photo)) == (
        [],
        [],
        merged,
    )
    study.packs.undo()
    assert (study.retrain(), ensemble_bytes(study, photo)) == ([], before)
    assert study.learning.model_of(other).cluster is None


def test_a_merged_pack_outlasts_learning_afresh(study, photo, pack):
    study.packs.merge(pack)
    study.learning.learn_afresh()
    assert study.learning.prediction(photo).mask().sum() > 1.3 * planted(photo).sum()


def test_a_pack_names_nobody_and_a_bad_one_is_refused(study, pack, monkeypatch):
    with np.load(pack) as stored:
        content = (
            b"".join(one.tobytes() for one in stored.values()) + str(stored["header"]).encode()
        )
    assert b"SECRET" not in content
    assert b"simulated" not in content
    monkeypatch.delitem(packs._SOUNDNESS, packs.FEATURE_SET)
    with pytest.raises(InputError, match="incompatible"):
        study.packs.merge(pack)
    pack.write_bytes(pack.read_bytes()[:999] + b"?" + pack.read_bytes()[1000:])
    with pytest.raises(InputError, match="damaged"):
        study.packs.merge(pack)
    assert study.learning.clusters() == []


def test_undoing_a_pack_does_not_bring_back_a_removed_photographs_ensemble(study, photo, pack):
    study.grading.import_mask(photo, planted(photo))
    study.packs.merge(pack)
    study.remove_photo(photo)
    study.packs.undo()
    assert not study.learning.knowledge().models


def test_a_restored_cluster_can_still_be_packed(study, photo, tmp_path):
    study.paint(photo, planted(photo), "drusen")
    (cluster,) = study.retrain()
    study.paint(photo, spot(photo.shape, 700, 600), "background")
    study.retrain()
    study.restore(study.versions(cluster)[-1].id)
    assert study.packs.export(tmp_path / "pack.npz") == 1
