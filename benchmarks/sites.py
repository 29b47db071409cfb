"""Two sites, each taught on one camera's exudate masks, merge each other's knowledge pack."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import protocol
from benchmarks.caching import trial_study
from benchmarks.corrections import Run, examine
from benchmarks.learners import Ours
from benchmarks.report import parser, print_table

CAMERAS = ("heimed", "idrid")


def main() -> None:
    taught, tested = protocol.split(
        protocol.load_task(parser(__doc__).parse_args().data, "two cameras")
    )

    def dice(site: Ours, camera: str) -> float | None:
        return examine(Run(), site, [x for x in tested if x.name.startswith(camera)]).unseen.dice

    rows = []
    with TemporaryDirectory() as packs, trial_study() as first, trial_study() as second:
        sites = dict(zip(CAMERAS, map(Ours, (first, second)), strict=True))
        for camera, site in sites.items():
            for case in (one for one in taught if one.name.startswith(camera)):
                site.open(case)
                site.study.grading.import_mask(site.photo, case.truth, lesion=site.lesion)
            site.study.packs.export(Path(packs, camera))
        for camera, other in (CAMERAS, CAMERAS[::-1]):
            before = [dice(sites[camera], one) for one in (camera, other)]
            sites[camera].study.packs.merge(Path(packs, other))
            rows += [
                [camera, one, x, dice(sites[camera], one)]
                for one, x in zip((camera, other), before, strict=True)
            ]
    print_table(
        "Pooled Dice on the test photographs", ["Site knows", "Tested on", "Before", "After"], rows
    )


if __name__ == "__main__":
    main()
