import shutil

import pytest
from distributed import LocalCluster

from drusenstudio import DrusenStudioError
from drusenstudio.exchange.batch import batches
from drusenstudio.exchange.batch.segmenting import segment_photos
from tests.helpers import MASKS, SAMPLES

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


def test_worker_processes_give_the_same_results(tmp_path, expected, monkeypatch):
    monkeypatch.setattr(batches, "_WORTH_PROCESSES", 1)
    segment_photos(FILES, tmp_path)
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
