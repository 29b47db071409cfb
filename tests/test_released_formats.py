"""Files of a released format must open, whole, in every later release. Never remake them.

`fixtures/answers` holds the masks that the first release gave for them.
"""

import hashlib
import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.bundled import RESOURCES
from drusenstudio.errors import StudyError
from drusenstudio.learning import features, format_1
from drusenstudio.study import Origin, Reason
from drusenstudio.study.storage.upgrading import BACKUP
from tests.helpers import FIXTURES, HARD_DAY, SAMPLES, is_released_answer, planted, python, spot


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES / "study", tmp_path / "old")


def format_of(file):
    with closing(sqlite3.connect(file)) as connection:
        return connection.execute("PRAGMA user_version").fetchone()[0]


def check_whole(study):
    painted, approved = study.photos
    assert list(study.graders) == ["A", "B"]
    assert np.bincount(study.marks(painted).ravel())[1:].tolist() == [100, 400]
    assert study.grading.can_redo(painted)
    assert study.library.details(painted).subject == "simulated"
    assert study.grading.observations(painted).pigment
    assert study.codes.subject("simulated") == "subject_03dc43d7f900"
    assert study.approval(approved).mask().sum() == 900
    assert study.measure(approved).grid.total.area_mm2 == pytest.approx(900 * 0.025**2)
    assert [event.action for event in study.history()][:3] == ["add", "add", "paint"]


def test_a_reader_gets_the_released_answers_and_changes_nothing(folder):
    with Study.open(folder, read_only=True) as study:
        check_whole(study)
        assert study.retrain() == []
        assert is_released_answer(study.predict(study.photos[0]), "study")
        assert study.measure(study.photos[0]).grid.total.area_mm2 == pytest.approx(1.3868, abs=2e-3)
    assert (folder / "study.sqlite").read_bytes() == (FIXTURES / "study/study.sqlite").read_bytes()
    assert not (folder / BACKUP).exists()


def test_a_reader_of_a_released_study_exports_its_labels_and_not_their_withdrawal(folder, study):
    with Study.open(folder, read_only=True) as released:
        assert released.packs.export(pack := folder.parent / "pack.npz") >= 1
    assert study.packs.merge(pack)


def test_a_writer_upgrades_relearns_and_can_restore_the_released_version(folder):
    with Study.open(folder) as study:
        check_whole(study)
        painted = study.photos[0]
        assert study.retrain() == [1]
        new, old = study.versions(1)
        assert (new.feature_set, new.in_use, new.photos) == (features.FEATURE_SET, True, 2)
        assert (old.feature_set, old.id) == ("planes-1", 1)
        assert not is_released_answer(study.predict(painted), "study")
        study.restore(old.id)
    with Study.open(folder) as study:
        assert study.retrain() == []
        assert is_released_answer(study.predict(painted), "study")
    assert (folder / BACKUP).read_bytes() == (FIXTURES / "study/study.sqlite").read_bytes()
    assert format_of(folder / "study.sqlite") == 2


def test_a_released_approval_did_not_grade_a_lesion_added_later(folder):
    with Study.open(folder) as study:
        photo = study.photos[1]
        drusen, bleed = study.approval(photo).mask(), spot(photo.shape, 300, 300)
        study.add_lesion("haemorrhage")
        with pytest.raises(StudyError, match="did not grade haemorrhage"):
            study.approval(photo).mask("haemorrhage")
        study.paint(photo, bleed, "haemorrhage")
        study.approve(photo)
        assert np.array_equal(study.approval(photo).mask(), drusen)
        assert study.approval(photo).mask("haemorrhage")[bleed].all()


def test_a_study_with_guests_a_restored_version_and_three_graders_opens_whole(tmp_path):
    folder = shutil.copytree(FIXTURES / "shared-study", tmp_path / "old")
    with Study.oversee(folder) as study:
        assert is_released_answer(study.answer(study.photos[1], grader="A").mask, "shared-study")
    with Study.open(folder) as study:
        settled, painted = study.photos
        assert study.grading.deciding_grader(settled) == "C"
        approval = study.approval(settled, "C")
        assert (approval.lesions["drusen"].origin, approval.mask().sum()) == (Origin.SETTLED, 72)
        assert np.bincount(study.marks(painted).ravel())[1:].tolist() == [144] * 3
        assert len(study.library.listing(subject="7")) == 2
        assert study.codes.subject("7") == "subject_9bdd412def69"
        with study.graders.working_as("B"):
            assert study.blinded
        assert study.learning.labels_aside(1) == 1
        assert study.retrain() == [1]
        assert (study.versions(1)[0].photos, study.versions(1)[1].reason) == (4, Reason.APPROVAL)
        study.packs.undo()
        assert (study.versions(1)[0].photos, study.packs.can_undo) == (2, False)


def test_a_released_copy_merges_into_a_new_study(study, folder):
    assert study.merge(folder).photos == 2
    assert study.approval(study.photos[1], "A").mask().sum() == 900
    assert format_of(folder / "study.sqlite") == 1


KILLED_AT_A_STEP = """
import os, sqlite3, sys
from drusenstudio import Study
connect, steps = sqlite3.connect, iter(range(int(sys.argv[2])))
def doomed(*arguments, **options):
    connection = connect(*arguments, **options)
    connection.set_trace_callback(lambda _: next(steps, None) is None and os._exit(9))
    return connection
sqlite3.connect = doomed
Study.open(sys.argv[1])
"""


@pytest.mark.parametrize("step", range(0, 110) if HARD_DAY else (20, 55, 80))
def test_an_upgrade_that_is_killed_leaves_a_whole_study(folder, step):
    with python(KILLED_AT_A_STEP, folder, step) as process:
        assert process.wait() == 9 or HARD_DAY
    with Study.open(folder) as study:
        check_whole(study)
        assert study.retrain() == [1]
    assert not list(folder.glob(".*.part"))


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits")
def test_an_upgrade_on_a_full_disk_says_so_and_leaves_the_study_as_it_was(folder):
    code = """
import resource, sys
from drusenstudio import Study, DrusenStudioError
resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))
try:
    Study.open(sys.argv[1])
except DrusenStudioError as error:
    print(error)
"""
    with python(code, folder) as process:
        assert "cannot be written" in process.stdout.read()
    assert (folder / "study.sqlite").read_bytes() == (FIXTURES / "study/study.sqlite").read_bytes()


def test_a_released_pack_answers_as_it_did_and_can_be_passed_on(study, photo, tmp_path):
    (cluster,) = study.packs.merge(FIXTURES / "pack.npz")
    assert study.learning.model_of(photo).cluster == cluster
    assert is_released_answer(study.predict(photo), "pack")
    study.packs.export(tmp_path / "onward.npz")
    with Study.create(tmp_path / "third") as third:
        third.packs.merge(tmp_path / "onward.npz")
        assert is_released_answer(third.predict(third.add_photo(SAMPLES["soft"])), "pack")


def test_a_released_pack_keeps_its_say_beside_the_studys_own_labels(study, photo):
    other = study.add_photo(SAMPLES["confluent"])
    study.grading.import_mask(other, planted(other))
    study.retrain()
    alone = study.predict(photo)
    study.packs.merge(FIXTURES / "pack.npz")
    assert "planes-1" in study.versions(study.cluster_of(photo))[0].feature_set
    assert np.abs(study.predict(photo) - alone).max() > 0.1
    study.packs.undo()
    assert np.array_equal(study.predict(photo), alone)


NETWORKS_OF = {
    "planes-1": {"starter-1": "2528aede8b234a37", "landmarks": "fdd5f7711427c304"},
    "planes-2": {
        "starter-1": "2528aede8b234a37",
        "patches-2": "4c7f9a95128e0103",
        "judge-2": "9e35f54254c30d55",
        "eye-judge-2": "a6fe330b709add5e",
        "descriptor-2": "15ec8d720db5b780",
    },
}


@pytest.mark.parametrize("feature_set", [format_1, features])
def test_a_network_cannot_be_swapped_without_a_new_name_for_its_feature_set(feature_set):
    found = {
        name: hashlib.sha256(next(RESOURCES.glob(f"{name}.*")).read_bytes()).hexdigest()[:16]
        for name in feature_set.NETWORKS
    }
    assert found == NETWORKS_OF[feature_set.FEATURE_SET]
