import pytest

from drusenstudio import Study
from tests.helpers import SAMPLES, python

KILLED = """
import os, pathlib, sys
from drusenstudio import Study
from drusenstudio.study.photo_files import PhotoFiles
from drusenstudio.study.photos import Photos

study = Study.open(sys.argv[1])
owner, name = sys.argv[3].split(".")
owners = {"Photos": Photos, "PhotoFiles": PhotoFiles, "Path": pathlib.Path}
setattr(owners[owner], name, lambda *_: os._exit(9))
study.remove_photo(study.photos[0]) if sys.argv[2] == "remove" else study.add_photo(sys.argv[2])
"""


@pytest.mark.parametrize(
    ("action", "moment", "listed"),
    [
        (SAMPLES["hard"], "Path.replace", 1),
        (SAMPLES["hard"], "Photos.insert", 1),
        (SAMPLES["hard"], "PhotoFiles.delete_if_unlisted", 2),
        ("remove", "PhotoFiles.delete_if_unlisted", 0),
    ],
)
def test_the_next_writer_clears_what_a_kill_left(study, photo, action, moment, listed):
    study.close()
    with python(KILLED, study.folder, action, moment) as process:
        assert process.wait() == 9
    left = set((study.folder / "photos").iterdir())
    Study.open(study.folder, read_only=True).close()
    assert set((study.folder / "photos").iterdir()) == left
    with Study.open(study.folder) as again:
        kept = set(map(again.library.original, again.photos))
    assert set((study.folder / "photos").iterdir()) == kept < left
    assert len(kept) == listed


def test_going_back_to_an_older_database_deletes_no_photograph(study):
    database = study.folder / "study.sqlite"
    backup = database.read_bytes()
    copy = study.library.original(study.add_photo(SAMPLES["soft"]))
    study.close()
    database.write_bytes(backup)
    Study.open(study.folder).close()
    assert copy.exists()
