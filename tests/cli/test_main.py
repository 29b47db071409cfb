import os
import subprocess
import sys

from drusenstudio.bundled import SAMPLE_DATA


def test_a_reader_that_stops_early_causes_no_traceback(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [
        "glaucoma",
        "simulate",
        SAMPLE_DATA / "cohort/cohort.csv",
        "--out",
        tmp_path / "a.csv",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "drusenstudio", *command], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (done.returncode, done.stderr) == (1, b"")
    assert (tmp_path / "a.csv").exists()


def test_without_numba_the_command_names_the_remedy(tmp_path):
    program = (
        "import sys; sys.modules['numba'] = None; "
        "from drusenstudio.cli.main import main; sys.exit(main())"
    )
    command = ["segment", SAMPLE_DATA / "photos", "--out", tmp_path]
    done = subprocess.run([sys.executable, "-c", program, *command], capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("drusenstudio: this needs numba")
