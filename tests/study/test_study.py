import shutil

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

from drusenstudio import Study, read_photo
from drusenstudio.errors import InputError, StudyError
from drusenstudio.labels import BRUSHES, mark_of
from tests.helpers import SAMPLES, planted, spot

STROKES = st.tuples(st.sampled_from(["drusen", *BRUSHES]), st.integers(0, 40), st.integers(0, 60))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.lists(STROKES | st.sampled_from(["undo", "redo"]), max_size=12))
def test_marks_follow_any_run_of_strokes_undos_and_redos(study, photo, steps):
    study.paint(photo, np.ones(photo.shape, bool), "erase")
    history, at = [study.marks(photo)], 0
    for step in steps:
        if step == "undo":
            at -= at > 0 and study.undo(photo)
        elif step == "redo":
            assert study.redo(photo) == (at + 1 < len(history))
            at = min(at + 1, len(history) - 1)
        else:
            region = spot(photo.shape, *step[1:])
            study.paint(photo, region, step[0])
            history[at + 1 :] = [np.where(region, mark_of(step[0]), history[at])]
            at += 1
        assert np.array_equal(study.marks(photo), history[at])


def test_what_was_painted_is_obeyed_exactly(study, photo):
    drusen, background = spot(photo.shape, 3, 3), planted(photo)
    study.paint(photo, drusen, "drusen")
    study.paint(photo, background, "background")
    for _ in ("before retraining", "after"):
        answer = study.predict(photo)
        assert (answer.dtype, answer.shape) == (np.float32, read_photo(SAMPLES["soft"]).shape[:2])
        assert answer[drusen].min() == 1
        assert answer[background].max() == 0
        study.retrain()


def test_a_zipped_and_moved_study_is_whole(study, photo, tmp_path):
    study.paint(photo, planted(photo), "drusen")
    study.retrain()
    expected = study.predict(photo)
    archive = shutil.make_archive(tmp_path / "sent", "zip", study.folder)
    shutil.unpack_archive(archive, tmp_path / "élan #1?")
    with Study.open(tmp_path / "élan #1?") as moved:
        assert moved.photos == [photo]
        assert np.array_equal(moved.predict(photo), expected)
        assert moved.undo(photo)


def test_a_duplicate_returns_the_existing_photograph(study, photo, tmp_path):
    Image.fromarray(read_photo(SAMPLES["soft"])).save(tmp_path / "same pixels.png")
    assert (
        study.add_photo(SAMPLES["soft"]) == study.add_photo(tmp_path / "same pixels.png") == photo
    )
    assert len(list((study.folder / "photos").iterdir())) == 1


def test_a_damaged_copy_is_named_and_mended_by_adding_it_again(study, photo):
    (study.folder / "photos" / photo.file).write_bytes(SAMPLES["hard"].read_bytes())
    with pytest.raises(StudyError, match=f"{photo.name} is missing or damaged"):
        study.predict(photo)
    study.add_photo(SAMPLES["soft"])
    assert study.predict(photo).max() > 0.5


@pytest.mark.parametrize(
    ("region", "brush"),
    [(np.ones((5, 5), bool), "drusen"), (np.ones((896, 1152)), "drusen"), (None, "druse")],
)
def test_a_wrong_region_or_brush_is_refused(study, photo, region, brush):
    with pytest.raises(InputError):
        study.paint(photo, region, brush)
    assert not study.marks(photo).any()


def test_another_studys_photograph_is_refused(study, photo, tmp_path):
    with Study.create(tmp_path / "second") as second:
        second.add_photo(SAMPLES["hard"])
        with pytest.raises(StudyError, match="not in the study"):
            second.predict(photo)


def test_one_missing_copy_does_not_stop_the_others_being_learnt(study, photo):
    other = study.add_photo(SAMPLES["other"])
    for one in (photo, other):
        study.paint(one, planted(one), "drusen")
    (study.folder / "photos" / photo.file).unlink()
    with pytest.raises(StudyError, match="missing"):
        study.retrain()
    assert study.learning.model_of(other).cluster == study.cluster_of(other)


def test_a_visiting_grader_does_not_hide_the_usual_ones_work(study, photo):
    study.paint(photo, planted(photo), "drusen")
    study.close()
    with Study.open(study.folder, grader="Visitor") as visited:
        assert not visited.marks(photo).any()
    with Study.open(study.folder) as again:
        assert again.marks(photo).any()
