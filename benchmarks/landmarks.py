"""Landmarks on the IDRiD photographs left out of training, and on the macular drusen set."""

import math
from collections import defaultdict
from itertools import combinations

import cv2
import numpy as np

from benchmarks.report import parser, print_table
from drusenstudio.fundus.field import read_fundus
from drusenstudio.fundus.landmarks import DISC_RADIUS
from drusenstudio.fundus.registration import RegistrationError, register
from drusenstudio.fundus.survey import take_survey
from drusenstudio.tables import read_table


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
