import shutil

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.errors import InputError, StudyError
from drusenstudio.fundus.disc import Ellipse, Outlines
from drusenstudio.learning import packs
from drusenstudio.study.graders import compare_graders, settle
from tests.helpers import SAMPLES, dice, ensemble_bytes, planted, spot


def test_a_blinded_grader_sees_and_freezes_only_their_own_marks(study, photo):
    study.approve(photo)
    study.grader, study.blinded = "B", True
    study.paint(photo, mark := spot(photo.shape, 440, 560), "drusen")
    assert study.approvals(photo) == []
    assert study.glaucoma.finding(photo).score is None
    assert np.array_equal(study.predict(photo), mark)
    study.approve(photo)
    with pytest.raises(StudyError, match="blinded"):
        compare_graders(study, ("Grader", "B"))
    assert {event.grader for event in study.history(photo)} == {"B"}
    study.blinded = False
    assert [(one.grader, one.assisted) for one in study.approvals(photo)] == [
        ("Grader", True),
        ("B", False),
    ]
    assert np.array_equal(study.approval(photo).mask(), mark)


def test_blinding_after_painting_still_counts_as_assisted(study, photo):
    study.paint(photo, spot(photo.shape, 440, 560), "drusen")
    study.blinded = True
    study.approve(photo)
    assert study.approval(photo).assisted


def test_agreement_is_measured_and_the_settled_mask_teaches(study, photo):
    true, extra = planted(photo), spot(photo.shape, 700, 500, 30)
    for grader, mask in (("A", true), ("B", true | extra)):
        study.grader = grader
        study.import_mask(photo, mask)
        study.observe(photo, late_amd=True, pigment=grader == "A")
    (pair,) = compare_graders(study, ("A", "B")).pairs
    assert pair.pixels.dice == dice(true, true | extra)
    assert (pair.drusen.both, pair.drusen.true) == (pair.drusen.found, pair.drusen.found + 1)
    assert study.deciding_grader(photo) == "B"
    with pytest.raises(StudyError, match="third name"):
        settle(study, photo, ("A", "B"), "both")
    with study.working_as("C"):
        settle(study, photo, ("A", "B"), "both")
        assert (study.observations(photo).late_amd, study.observations(photo).pigment) == (
            True,
            None,
        )
    study.import_mask(photo, np.zeros_like(true))
    study.retrain()
    assert study.deciding_grader(photo) == "C"
    assert dice(study.prediction(photo).mask(), true) > 0.8


def test_copies_merge_without_losing_a_stroke_and_only_once(study, photo, tmp_path):
    shared, here, there, others = (spot(photo.shape, 440, col) for col in (400, 500, 600, 700))
    study.paint(photo, shared, "drusen")
    study.describe(photo, subject="mistyped")
    study.observe(photo, late_amd=False)
    shutil.copytree(study.folder, tmp_path / "copy")
    study.paint(photo, here, "drusen")
    study.observe(photo, late_amd=True)
    outlines = Outlines(Ellipse(400, 230, 130, 120), Ellipse(400, 230, 60, 60))
    with Study.open(tmp_path / "copy") as copy:
        copy.undo(photo)
        copy.paint(photo, there, "drusen")
        copy.glaucoma.correct(photo, outlines)
        copy.grader = "B"
        copy.describe(photo, subject="7")
        copy.observe(photo, pigment=True)
        copy.import_mask(photo, others)
        copy.approve(copy.add_photo(SAMPLES["hard"]))
    assert vars(study.merge(tmp_path / "copy")) == {"photos": 2, "overlaps": [photo.name]}
    assert study.glaucoma.corrected(photo) == outlines
    assert study.observations(photo).late_amd
    assert np.array_equal(study.marks(photo), here | there)
    assert [one.name for one in study.photos] == [photo.name, SAMPLES["hard"].name]
    with study.working_as("B"):
        assert np.array_equal(study.approval(photo).mask(), others)
        assert (study.observations(photo).pigment, study.details(photo).subject) == (True, "7")
    assert study.retrain()
    assert (study.merge(tmp_path / "copy").photos, study.retrain()) == (0, [])


@pytest.fixture
def pack(tmp_path):
    """From a site with both cameras, where nothing counts as a druse."""
    with Study.create(tmp_path / "site", grader="SECRET") as site:
        for name in ("confluent", "other"):
            site.import_mask(photo := site.add_photo(SAMPLES[name]), np.zeros(photo.shape, bool))
        assert site.packs.export(tmp_path / "pack.npz") == 2
        assert site.packs.merge(tmp_path / "pack.npz") == []
    return tmp_path / "pack.npz"


def test_a_pack_merges_by_similarity_once_and_can_be_undone(study, photo, pack):
    study.import_mask(photo, planted(photo))
    study.retrain()
    before, home = ensemble_bytes(study, photo), study.cluster_of(photo)
    assert len(study.packs.merge(pack)) == 2
    assert study.versions(home)[0].reason == "merge"
    other, merged = study.add_photo(SAMPLES["other_too"]), ensemble_bytes(study, photo)
    assert study.prediction(other).mask().sum() < 0.1 * planted(other).sum()
    assert (study.packs.merge(pack), study.retrain(), ensemble_bytes(study, photo)) == (
        [],
        [],
        merged,
    )
    study.packs.undo()
    assert (study.retrain(), ensemble_bytes(study, photo)) == ([], before)
    assert study.model_of(other).borrowed


def test_a_merged_pack_outlasts_learning_afresh(study, photo, pack):
    study.packs.merge(pack)
    study.learn_afresh()
    assert study.prediction(photo).mask().sum() < 0.1 * planted(photo).sum()


def test_a_pack_names_nobody_and_a_bad_one_is_refused(study, pack, monkeypatch):
    with np.load(pack) as stored:
        content = (
            b"".join(one.tobytes() for one in stored.values()) + str(stored["header"]).encode()
        )
    assert b"SECRET" not in content
    assert b"simulated" not in content
    monkeypatch.setattr(packs, "vocabulary_id", lambda: "another")
    with pytest.raises(InputError, match="incompatible"):
        study.packs.merge(pack)
    pack.write_bytes(pack.read_bytes()[:999] + b"?" + pack.read_bytes()[1000:])
    with pytest.raises(InputError, match="damaged"):
        study.packs.merge(pack)
    assert study.clusters == []
