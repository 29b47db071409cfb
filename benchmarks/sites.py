"""Two sites, each taught on one camera's exudate masks, merge each other's knowledge pack."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import protocol
from benchmarks.learners import Ours
from benchmarks.report import parser, print_table
from drusenstudio.learning.scores import Overlap


def main() -> None:
    teach, test = protocol.split(protocol.load_cases(parser(__doc__).parse_args().data))
    cameras, rows = ("heimed", "idrid"), []
    with TemporaryDirectory() as scratch:
        sites = {}
        for camera in cameras:
            (folder := Path(scratch, camera)).mkdir()
            own = [case for case in teach if case.camera == camera]
            site = sites[camera] = Ours(folder, own + test)
            for case in own:
                site.study.grading.import_mask(site.photos[case], case.truth)
            site.study.packs.export(folder / "pack.npz")
        for camera, other in (cameras, cameras[::-1]):
            site, before = sites[camera], sites[camera].snapshot()
            site.study.packs.merge(Path(scratch, other, "pack.npz"))
            snapshots = [before, site.snapshot()]
            for tested in (camera, other):
                overlaps = [
                    [Overlap.of(mask, case.truth) for mask in site.answers(case, snapshots)]
                    for case in test
                    if case.camera == tested
                ]
                rows.append(
                    [
                        camera,
                        tested,
                        *(sum(one, Overlap()).dice for one in zip(*overlaps, strict=True)),
                    ]
                )
            site.study.close()
    print_table(
        "Pooled Dice on the test photographs", ["Site knows", "Tested on", "Before", "After"], rows
    )


if __name__ == "__main__":
    main()
