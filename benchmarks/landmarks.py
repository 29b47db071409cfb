"""Landmarks on the IDRiD photographs left out of training, and on the macular drusen set."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import cv2
import numpy as np

from benchmarks.report import parser, print_table
from drusenstudio.fundus.disc import crop
from drusenstudio.fundus.field import find_field, read_fundus
from drusenstudio.fundus.landmarks import DISC_RADIUS
from drusenstudio.fundus.registration import RegistrationError, register
from drusenstudio.fundus.survey import take_survey
from drusenstudio.tables import read_table


def discless_views(
    pixels: np.ndarray, disc: tuple[float, float], fovea: tuple[float, float]
) -> Iterator[np.ndarray]:
    """A round view of the macula that leaves the disc out, as it is and with a reflection in it."""
    distance = math.dist(disc, fovea)
    centre = np.add(fovea, 0.1 * np.subtract(fovea, disc))
    view = crop(pixels, *centre, 0.75 * distance, 700)
    view *= cv2.circle(np.zeros_like(view), (350, 350), 345, (1, 1, 1), -1)
    yield view
    side = 350 + 250 * int(np.sign(disc[1] - fovea[1]))
    glare = cv2.GaussianBlur(cv2.circle(np.zeros((700, 700)), (side, 330), 55, 0.75, -1), (0, 0), 9)
    yield (view + glare[..., None] * ((255, 245, 215) - view)).astype(np.uint8)


def main() -> None:
    data = parser(__doc__).parse_args().data
    hits = defaultdict(list)
    for record in read_table(data / "landmarks/labels.csv", "photo")[::4]:
        pixels, field = read_fundus(data / "landmarks" / record["photo"])
        survey = take_survey(field.to_working(pixels), field)
        true = {
            name: (record.number(f"{name}_row"), record.number(f"{name}_col"))
            for name in ("disc", "fovea")
        }
        for name, view in zip(
            ("plain", "glaring"), discless_views(pixels, *true.values()), strict=True
        ):
            cropped = find_field(view)
            invented = take_survey(cropped.to_working(view), cropped).disc
            hits[f"IDRiD: no disc in a {name} crop that has none"].append(invented is None)
        for name, point in true.items():
            found = getattr(survey, name)
            hits[f"IDRiD: {name} within half a disc diameter"].append(
                bool(found) and math.dist(found, point) < DISC_RADIUS * math.dist(*true.values())
            )
    eyes, ratios = defaultdict(list), []
    for file in sorted((data / "drusen/macular").iterdir()):
        pixels, field = read_fundus(file)
        survey = take_survey(picture := field.to_working(pixels), field)
        hits["Macular: both landmarks found"].append(bool(survey.fovea and survey.disc))
        if survey.fovea and survey.disc:
            hits["Macular: the eye is the one in the file's name"].append(
                (survey.disc[1] > survey.fovea[1]) == ("_OD_" in file.name)
            )
            points = np.array(
                [field.point_in_working(one)[::-1] for one in (survey.fovea, survey.disc)]
            )
            eyes[file.name[:6]].append((picture, field.working_mask(), points))
    # This set has no experts' landmarks, but one eye's must coincide once its visits are aligned.
    for visits in eyes.values():
        for (*fixed, wanted), (*moving, points) in combinations(visits, 2):
            try:
                moved = cv2.transform(points[None], register(*moving, *fixed))[0]
            except RegistrationError:
                hits["Macular: pairs of visits registered"].append(False)
                continue
            hits["Macular: pairs of visits registered"].append(True)
            ratios.append(abs(math.dist(*moved) / math.dist(*wanted) - 1))
            for name, gap in zip(
                ("foveae", "discs"), np.linalg.norm(moved - wanted, axis=1), strict=True
            ):
                hits[f"Macular: two visits' {name} within half a disc diameter"].append(
                    gap < DISC_RADIUS * math.dist(*wanted)
                )
    print_table(
        "Landmarks",
        ["Check", "Passed"],
        ([name, f"{sum(x)} of {len(x)}"] for name, x in hits.items()),
    )
    print(
        f"\nTwo visits' scales differ by a median {np.median(ratios):.1%}, at most {max(ratios):.1%}."
    )


if __name__ == "__main__":
    main()
