"""The untaught starter model: its false large drusen, its burden in ODIR, and its steadiness."""

from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.forgetting import HEALTHY
from benchmarks.report import parser, print_table
from drusenstudio.errors import InputError
from drusenstudio.exchange.batch.segmenting import predicted_answer
from drusenstudio.fundus.field import find_field, read_fundus
from drusenstudio.grading.details import Details
from drusenstudio.grading.result import Result
from drusenstudio.learning.knowledge import Knowledge, Model, Prediction
from drusenstudio.learning.retina import Retina
from drusenstudio.parallel import ahead, or_refusal
from drusenstudio.tables import read_table

CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Mirrored": lambda pixels: np.ascontiguousarray(pixels[:, ::-1]),
    "Resized by 0.8": lambda pixels: cv2.resize(
        pixels, None, fx=0.8, fy=0.8, interpolation=cv2.INTER_AREA
    ),
    "Saved at JPEG 75": lambda pixels: cv2.imdecode(
        cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1],
        cv2.IMREAD_COLOR_RGB,
    ),
}


def burden(pixels: np.ndarray) -> float:
    """The share of the field that is outlined."""
    retina = Retina(pixels, find_field(pixels), None, None)
    return float(np.mean(Prediction.make(retina, Model()).working[retina.inside] > 0.5))


def has_large_druse(file: Path) -> bool | None:
    """None for a photograph that gets no grid."""
    grid = Result.of(predicted_answer(*read_fundus(file), Details(), Knowledge())).grid
    return bool(grid.total.large) if grid else None


def large_drusen(data: Path) -> None:
    groups = defaultdict(list, {"Macular drusen": sorted((data / "drusen/macular").iterdir())})
    for row, record in enumerate(read_table(data / "lookalikes/labels.csv", "photo", "finding")):
        kind = "Healthy" if record["finding"] in HEALTHY else "Other disease"
        groups[f"{kind}, {('tuning', 'held-out')[row % 2]} half"].append(
            data / "lookalikes" / record["photo"]
        )
    rows = []
    for name, files in sorted(groups.items()):
        found = [x for x in ahead(or_refusal(has_large_druse), files) if isinstance(x, bool)]
        rows.append([name, len(files), len(found), sum(found)])
    print_table(
        "Eyes given a large druse", ["Eyes", "All", "With a grid", "With a large druse"], rows
    )


def odir_burden(data: Path) -> None:
    records = read_table(data / "odir/labels.csv", "photo", "finding")
    measure = or_refusal(lambda record: burden(read_fundus(data / "odir" / record["photo"])[0]))
    halves = defaultdict(list)
    for record, found in zip(records, ahead(measure, records), strict=True):
        if not isinstance(found, InputError):
            half = ("Tuning", "Held out")[int(record["subject"]) // 2 % 2]
            halves[half].append((record["finding"] != "normal", found))
    print_table(
        "Burden in ODIR's drusen and dry AMD, against its normal eyes",
        ["Half", "Eyes", "AUC"],
        ([name, len(x), roc_auc_score(*zip(*x, strict=True))] for name, x in halves.items()),
    )


def steadiness(data: Path) -> None:
    def changes(file: Path) -> list[float]:
        pixels = read_fundus(file)[0]
        before = burden(pixels)
        return [abs(burden(change(pixels)) / before - 1) for change in CHANGES.values()]

    found = np.array(list(ahead(changes, sorted((data / "drusen/macular").iterdir())[1::2])))
    print_table(
        f"Change in area, on {len(found)} macular photographs",
        ["When", "Median", "Largest"],
        (
            [name, float(np.median(x)), float(x.max())]
            for name, x in zip(CHANGES, found.T, strict=True)
        ),
    )


def main() -> None:
    data = parser(__doc__).parse_args().data
    for measure in (large_drusen, odir_burden, steadiness):
        measure(data)


if __name__ == "__main__":
    main()
