"""Photographs a second through the command line, start-up included, on JSIEC's 2,048 px pictures."""

import shutil
import subprocess
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.report import parser, print_table, seconds


def main() -> None:
    files, rows = sorted((parser(__doc__).parse_args().data / "drusen/jsiec").iterdir()), []
    for count in (25, 250):
        with TemporaryDirectory() as scratch:
            (photos := Path(scratch, "photos")).mkdir()
            for number, file in enumerate(islice(cycle(files), count)):
                shutil.copy(file, photos / f"{number}.jpg")
            commands = (
                [
                    sys.executable,
                    "-m",
                    "drusenstudio",
                    *words,
                    photos,
                    "--out",
                    Path(scratch, words[0]),
                ]
                for words in (["segment"], ["glaucoma", "score"])
            )
            rows.append(
                [
                    count,
                    *(count / seconds(subprocess.check_output, command) for command in commands),
                ]
            )
    print_table("Photographs a second", ["Photographs", "segment", "glaucoma score"], rows)


if __name__ == "__main__":
    main()
