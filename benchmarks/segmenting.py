"""`segment` on whole photographs, beside ilastik's filter bank alone on the same ones."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.learners import ilastik_bank
from benchmarks.report import parser, print_table, seconds
from drusenstudio import read_photo
from drusenstudio.exchange.batch.segmenting import segment_photos

_SETS = {"drusen/macular": 12, "drusen/jsiec": 12}
_BANKED = 2


def main() -> None:
    data, rows = parser(__doc__).parse_args().data, []
    for folder, count in _SETS.items():
        first, *files = sorted((data / folder).iterdir())[: count + 1]
        with TemporaryDirectory() as scratch:
            segment_photos([first], Path(scratch, "warm"))
            ours = seconds(segment_photos, files, Path(scratch, "out")) / count
        bank = sum(seconds(ilastik_bank, read_photo(file)) for file in files[:_BANKED]) / _BANKED
        rows.append([read_photo(first).shape[1], ours, bank, bank / ours])
    print_table("Seconds a photograph", ["Width, px", "segment", "Filter bank", "Ratio"], rows)


if __name__ == "__main__":
    main()
