"""Seconds for each command, start-up included, on a study of 5 photographs and on one of 50."""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import parser, print_table, seconds
from drusenstudio import Study

SIZES = (5, 50)


def main() -> None:
    data = parser(__doc__).parse_args().data
    files = [
        file for name in ("jsiec", "macular") for file in sorted((data / "drusen" / name).iterdir())
    ]
    taken = defaultdict(list)

    def time_command(name: str, *arguments: object) -> None:
        command = [sys.executable, "-m", "drusenstudio", *name.split(), *map(str, arguments)]
        taken[name].append(seconds(subprocess.check_output, command))

    for size in SIZES:
        with TemporaryDirectory() as scratch:
            folder = Path(scratch, "study")
            time_command("add", folder, *files[: size // 2], *files[size // 2 - size :])
            with Study.open(folder) as study:
                for photo in study.photos:
                    study.approve(photo)
                    with study.working_as("Second"):
                        study.approve(photo)
            time_command("train", folder)
            for form in ("masks", "coco", "dicom-seg", "csv", "pdf"):
                time_command(f"export --format {form}", folder, "--out", Path(scratch, form))
            time_command("agreement", folder, "Grader", "Second")
            time_command("pack export", folder, "--out", Path(scratch, "pack.npz"))
    print_table("Seconds", ["Command", *SIZES], ([name, *times] for name, times in taken.items()))


if __name__ == "__main__":
    main()
