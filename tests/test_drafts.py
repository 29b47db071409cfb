from drusenstudio.files import whole_folder
from tests.helpers import python

WRITER = """
import sys
from pathlib import Path
from drusenstudio.files import whole_folder

with whole_folder(Path(sys.argv[1])) as draft:
    (draft / "eye.png").write_bytes(b"pixels")
    print("writing")
    input()
"""


def test_a_killed_exports_pictures_go_at_the_next_and_a_running_ones_stay(tmp_path):
    (tmp_path / "users own.incomplete-1").mkdir()
    (tmp_path / "second.incomplete-1").mkdir()  # as the first release left them, with no lock
    with python(WRITER, tmp_path / "killed") as writer:
        writer.stdout.readline()
        with whole_folder(tmp_path / "first"):
            pass
        assert len(list(tmp_path.rglob("eye.png"))) == 1
        writer.kill()
    with whole_folder(tmp_path / "second"):
        pass
    left = sorted(one.name for one in tmp_path.rglob("*"))
    assert left == ["first", "second", "users own.incomplete-1"]
