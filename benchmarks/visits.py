"""How many real visits align, and how far one eye's scales lie apart before and after they are shared."""

import time
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.report import parser, print_table
from drusenstudio import Study
from drusenstudio.study import Photo


def spreads(study: Study, eyes: list[list[Photo]]) -> tuple[str, str, int]:
    """The median and greatest spread of µm/px within an eye, and how many photographs have none."""
    scales = [[study.grading.geometry(photo).um_per_px for photo in eye] for eye in eyes]
    known = [[scale for scale in eye if scale] for eye in scales]
    found = [max(eye) / min(eye) - 1 for eye in known if len(eye) > 1]
    return f"{np.median(found):.1%}", f"{max(found):.1%}", sum(eye.count(None) for eye in scales)


def main() -> None:
    data = parser(__doc__).parse_args().data
    with TemporaryDirectory() as folder, Study.create(Path(folder) / "study") as study:
        by_eye = defaultdict(list)
        for file in sorted((data / "drusen/macular").glob("*.jpg")):
            by_eye[file.stem.rpartition("_")[0]].append(study.add_photo(file))
        eyes = [photos for photos in by_eye.values() if len(photos) > 1]
        alone = spreads(study, eyes)
        for photo in study.photos:
            subject, eye, visit = Path(photo.name).stem.split("_")
            study.describe(photo, subject=subject, eye=eye, visit=visit)
        started = time.process_time()
        aligned = [len(study.library.placement(x).moves) == len(eye) for eye in eyes for x in eye]
        each = (time.process_time() - started) / len(aligned)
        print_table(
            f"Scales within {len(eyes)} eyes that have several visits",
            ["Scale", "Median spread", "Greatest spread", "Photographs with none"],
            [["Each photograph's own", *alone], ["Shared", *spreads(study, eyes)]],
        )
        print(f"\n{sum(aligned)} of {len(aligned)} visits align, in {each:.2f} s of CPU each.")


if __name__ == "__main__":
    main()
