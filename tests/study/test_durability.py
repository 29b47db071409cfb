"""Crashes, full disks and rival writers, with real processes."""

import os
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from drusenstudio import Study
from drusenstudio.errors import StudyError, StudyNotWritableError
from tests.helpers import FIXTURES, HARD_DAY, python, spot
from tests.study.routine import STEPS_IN_A_ROUND, state, take_step

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX limits and permissions")

OPEN = """
import os, sys, numpy as np
from drusenstudio import Study, DrusenStudioError
"""
WORK_UNTIL_KILLED = """
import sys
sys.path.insert(0, sys.argv[1])
from tests.study.routine import work_until_killed
work_until_killed(sys.argv[2], int(sys.argv[3]))
"""


@pytest.fixture
def folder(study, photo):
    study.close()
    return study.folder


def contents(folder):
    return {file: file.read_bytes() for file in folder.glob("study.sqlite")}


def kill_a_writer(folder, first_step, writes):
    """Kill a process after it has begun this many writes. Gives the count of finished steps."""
    with python(WORK_UNTIL_KILLED, FIXTURES.parents[1], folder, first_step) as writer:
        lines = []
        while lines.count("w\n") < writes:
            lines.append(writer.stdout.readline())
            assert lines[-1], "the writer stopped by itself"
        writer.kill()
        lines += writer.stdout.readlines()
    return max((int(line) for line in lines if line != "w\n"), default=first_step)


def test_a_killed_writer_loses_no_finished_step_and_leaves_no_half_step_or_lock(tmp_path):
    """The study starts in format 1, and is held against a twin whose writer is never killed."""
    folder, spared = (shutil.copytree(FIXTURES / "study", tmp_path / name) for name in "ab")
    rng, kills, done = np.random.default_rng(0), 0, 0
    least_kills, most_writes = (200, 100) if HARD_DAY else (4, 200)
    with Study.open(spared) as twin:
        while kills < least_kills or done < STEPS_IN_A_ROUND:
            writes = rng.integers(1, most_writes) if kills else 2  # the first is in the upgrade
            finished, kills = kill_a_writer(folder, done, writes), kills + 1
            for number in range(done, finished):
                take_step(twin, number)
            done = finished
            with Study.open(folder, read_only=True) as reader:
                found = state(reader)
            if found != state(twin):  # a step may be stored an instant before it is reported
                take_step(twin, done)
                done += 1
                assert found == state(twin)
            print(f"Kill {kills} left {done} steps.")
    with Study.open(folder) as again:
        again.retrain()
        assert again.learning.model_of(again.photos[0]).version


def test_a_second_writer_is_refused_and_a_reader_let_in(folder, photo):
    with python(f"{OPEN}study = Study.open(sys.argv[1]); print(); input()", folder) as writer:
        writer.stdout.readline()
        with pytest.raises(StudyNotWritableError, match="already open for writing"):
            Study.open(folder)
        with Study.open(folder, read_only=True) as reader:
            assert reader.predict(photo).max() > 0.5
            with pytest.raises(StudyError, match="read-only"):
                reader.paint(photo, spot(photo.shape, 9, 9), "drusen")
        writer.communicate("\n")


@posix_only
def test_a_full_disk_is_reported_and_damages_nothing(folder, photo):
    code = f"""{OPEN}
import resource
study = Study.open(sys.argv[1])
(photo,) = study.photos
study.paint(photo, np.ones((2, 2), bool), "drusen", (0, 0))
room = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(study.folder / "study.sqlite"), room[1]))
try:
    study.paint(photo, np.random.default_rng(0).random(photo.shape) < 0.5, "background")
except DrusenStudioError as error:
    print(error)
resource.setrlimit(resource.RLIMIT_FSIZE, room)
study.paint(photo, np.ones((2, 2), bool), "drusen", (5, 5))
"""
    with python(code, folder) as writer:
        assert "Check that the disk has room" in writer.stdout.read()
    with Study.open(folder) as again:
        assert np.bincount(again.marks(photo).ravel())[1:].tolist() == [8]


@posix_only
def test_a_read_only_folder_refuses_writers_and_can_be_read(photo, study):
    study.close()
    code = f"""{OPEN}
import shutil, subprocess, tempfile
with tempfile.TemporaryDirectory() as scratch:
    os.chmod(scratch, 0o755)
    folder = shutil.copytree(sys.argv[1], scratch + "/study")
    subprocess.run(["chmod", "-R", "a=rX", folder], check=True)
    if not os.fork():
        if os.getuid() == 0:  # root ignores permissions
            os.setuid(65534)
        try:
            Study.open(folder)
        except DrusenStudioError as error:
            print(error)
        print(Study.open(folder, read_only=True).photos[0].name)
        os._exit(0)
    os.wait()
"""
    with python(code, study.folder) as process:
        refusal, name = process.stdout.read().splitlines()
    assert refusal.endswith("the study is read-only")
    assert name == photo.name


@pytest.mark.parametrize("damage", ["emptied", "cut short", "scribbled", "replaced", "newer"])
def test_a_damaged_or_newer_study_is_never_overwritten(folder, damage):
    file = folder / "study.sqlite"
    whole = file.read_bytes()
    if damage == "newer":
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA user_version = 999")
    else:
        scribbled = whole[:8192] + b"x" * 20_000 + whole[28_192:]
        forms = {"emptied": b"", "cut short": whole[:20_000], "scribbled": scribbled}
        file.write_bytes(forms.get(damage, b"not a database" * 99))
    before = contents(folder)
    for opener in (Study.open, Study.open_or_create):
        with pytest.raises(StudyError, match="newer" if damage == "newer" else "damaged"):
            opener(folder)
    with pytest.raises(StudyError, match="already a study"):
        Study.create(folder)
    assert contents(folder) == before
