"""How accurate and how repeatable the cup-to-disc ratio is, with the first outliner beside it."""

from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from benchmarks.report import parser, print_table
from drusenstudio.fundus.disc import OUTLINER
from drusenstudio.fundus.field import find_field
from drusenstudio.fundus.outlines import Shape
from drusenstudio.fundus.reading import read_photo
from drusenstudio.fundus.survey import take_survey
from drusenstudio.glaucoma import format_1
from drusenstudio.glaucoma.features import Anchors, examine, find_outlines
from drusenstudio.glaucoma.model import Finding, GlaucomaModel
from drusenstudio.learning.scores import Overlap
from drusenstudio.tables import read_table

NETWORKS = {"First outliner": format_1.OUTLINER, "Shipped outliner": OUTLINER}
MODEL = GlaucomaModel.load()


def findings(photo: np.ndarray) -> list[Finding]:
    """The shipped model's finding within each network's outlines."""
    field = find_field(photo)
    survey = take_survey(field.to_working(photo), field)
    anchors = Anchors(survey.disc, survey.fovea)
    outlines = (find_outlines(photo, field, survey.disc, one) for one in NETWORKS.values())
    return [
        MODEL.assess(examine(photo, field, anchors, one)) if one else Finding("no disc")
        for one in outlines
    ]


def values(found: list[list[Finding]], name: str) -> np.ndarray:
    """(photographs, networks), and NaN where it was withheld."""
    return np.array([[getattr(one, name) for one in row] for row in found], float)


def dice(shape: Shape, true: np.ndarray) -> float:
    corners = np.rint(shape.outline()[:, ::-1]).astype(np.int32)
    return Overlap.of(cv2.fillPoly(np.zeros(true.shape, np.uint8), [corners], 1) > 0, true).dice


def accuracy(folder: Path) -> dict[str, np.ndarray]:
    records = [one for one in read_table(folder / "cohort.csv", "photo") if one["split"] == "test"]
    found, overlaps = [findings(read_photo(folder / one["photo"])) for one in records], []
    for record, row in zip(records, found, strict=True):
        mask = np.asarray(Image.open(folder / "masks" / f"{Path(record['photo']).stem}.png"))
        drawn = [one.outlines for one in row]
        overlaps.append([(dice(one.disc, mask > 0), dice(one.cup, mask == 2)) for one in drawn])
    errors = values(found, "vertical_cdr") - [[one.number("expert_cdr")] for one in records]
    disc, cup = np.mean(overlaps, axis=0).T
    return {
        f"Drishti's {len(records)} test photographs: mean error": np.nanmean(abs(errors), axis=0),
        "The disc's Dice": disc,
        "The cup's Dice": cup,
    }


def changes(
    what: str, before: list[list[Finding]], after: list[list[Finding]]
) -> dict[str, np.ndarray]:
    ratio, risk = (abs(values(after, x) - values(before, x)) for x in ("vertical_cdr", "risk"))
    return {
        f"{what}, {len(before)} pairs: mean change in the ratio": np.nanmean(ratio, axis=0),
        f"{what}: its 95th percentile": np.nanpercentile(ratio, 95, axis=0),
        f"{what}: 95th percentile of the change in risk": np.nanpercentile(risk, 95, axis=0),
        f"{what}: largest change in risk": np.nanmax(risk, axis=0),
    }


def second_visits(folder: Path) -> dict[str, np.ndarray]:
    eyes = defaultdict(list)
    for one in read_table(folder / "cohort.csv", "photo"):
        eyes[one["subject"], one["eye"]].append(folder / one["photo"])
    pairs = [files[:2] for files in eyes.values() if len(files) > 1]
    first, second = (
        [findings(read_photo(one)) for one in visit] for visit in zip(*pairs, strict=True)
    )
    return changes("GRAPE's second visits", first, second)


def compressed(folder: Path) -> dict[str, np.ndarray]:
    before, after = [], []
    for record in read_table(folder / "cohort.csv", "photo")[::3]:
        photo = read_photo(folder / record["photo"])
        stored = cv2.imencode(".jpg", photo[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 75])[1]
        before.append(findings(photo))
        after.append(findings(cv2.imdecode(stored, cv2.IMREAD_COLOR_RGB)))
    return changes("ODIR under JPEG 75", before, after)


def main() -> None:
    folder = parser(__doc__).parse_args().data / "glaucoma"
    rows = (
        accuracy(folder / "drishti") | second_visits(folder / "grape") | compressed(folder / "odir")
    )
    print_table("Outlines", ["", *NETWORKS], ([name, *row] for name, row in rows.items()))


if __name__ == "__main__":
    main()
