import shutil

import numpy as np
import pytest
from distributed import LocalCluster

from drusenstudio import DrusenStudioError
from drusenstudio.exchange.batch import segmenting
from drusenstudio.exchange.batch.scoring import export_findings
from drusenstudio.exchange.batch.segmenting import segment_photos
from drusenstudio.fundus.recognising import recognise
from drusenstudio.study import Masking
from tests.helpers import MASKS, SAMPLES, spot

FILES = list(SAMPLES.values())[:3]


def outputs(out):
    return {
        file.relative_to(out): file.read_bytes()
        for file in out.rglob("*.*")
        if file.suffix != ".jpg"
    }


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    segment_photos(FILES, out := tmp_path_factory.mktemp("plain"))
    return outputs(out)


def test_an_interrupted_run_resumes_where_it_stopped(tmp_path, expected):
    def interrupt(done, _):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        segment_photos(FILES, tmp_path, progress=interrupt)
    assert not (tmp_path / "measurements.csv").exists()
    written = {file: file.stat().st_mtime_ns for file in sorted(tmp_path.glob("masks/*"))[:2]}
    segment_photos(FILES, tmp_path)
    assert len(written) == 2
    assert written == {file: file.stat().st_mtime_ns for file in written}
    assert outputs(tmp_path) == expected


def test_a_dask_cluster_gives_the_same_results(tmp_path, expected):
    with LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        segment_photos(FILES, tmp_path, scheduler=cluster.scheduler_address)
    assert outputs(tmp_path) == expected


def test_a_users_own_masks_are_not_overwritten(tmp_path):
    for name in ("masks", "overlays"):
        shutil.copytree(MASKS, tmp_path / name)
    with pytest.raises(DrusenStudioError, match="did not write"):
        segment_photos(FILES, tmp_path)


def interrupted(files, out, after, study=None):
    def interrupt(done, _):
        if done == after:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        segment_photos(files, out, study, interrupt)


def test_a_run_resumed_after_another_models_has_its_own_masks(tmp_path, expected, study):
    photo = study.add_photo(FILES[0])
    study.grading.import_mask(photo, spot(photo.shape, 400, 500))
    study.retrain()
    interrupted(FILES[:2], out := tmp_path / "out", 1)
    interrupted(FILES[:2], out, 1, study)
    segment_photos(FILES, out)
    assert outputs(out) == expected


def test_a_mask_that_changed_during_an_interruption_is_made_again(tmp_path, expected):
    interrupted(FILES, tmp_path, 1)
    (tmp_path / f"masks/{FILES[0].stem}.png").write_bytes(b"cut short")
    segment_photos(FILES, tmp_path)
    assert outputs(tmp_path) == expected


@pytest.mark.parametrize("name", ["measurements.csv", f"overlays/{FILES[0].stem}.jpg"])
def test_a_users_own_table_or_picture_is_not_overwritten(tmp_path, name):
    (tmp_path / "overlays").mkdir()
    (tmp_path / name).write_text("photo,status,model,my notes,mask\n")
    with pytest.raises(DrusenStudioError, match="did not write"):
        segment_photos(FILES, tmp_path)


def test_a_very_long_name_and_a_lack_of_memory_do_not_end_the_run(tmp_path, monkeypatch):
    def read(file, red_free):
        return np.empty(2**60, np.uint8) if file == FILES[0] else recognise(file)

    monkeypatch.setattr(segmenting, "recognise", read)
    shutil.copy(FILES[1], long := tmp_path / f"{'x' * 245}.jpg")
    count, (failure,) = segment_photos([FILES[0], long], tmp_path / "out")
    assert (count, f"{FILES[0]}: there is not enough memory" in failure) == (1, True)
    assert (tmp_path / "out/masks" / f"{long.stem}.png").exists()


def test_a_grader_masked_to_identity_cannot_link_files_to_the_study(tmp_path, study):
    study.masking = Masking(graders=False, model=False, identity=True)
    with pytest.raises(DrusenStudioError, match="hidden"):
        segment_photos(FILES, tmp_path / "out", study)
    with pytest.raises(DrusenStudioError, match="hidden"):
        export_findings(study, tmp_path / "discs.csv", identified=True)
