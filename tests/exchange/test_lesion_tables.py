import numpy as np
import pytest

from drusenstudio.analysis.agreement import compare_graders
from drusenstudio.analysis.progression import Choice, progression_of
from drusenstudio.errors import StudyError
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from tests.helpers import SAMPLES, planted, run, spot, table

BLEED = "haemorrhage"


@pytest.fixture
def bleeding(study, photo):
    """`photo` is approved for drusen alone, and this one for a haemorrhage alone."""
    study.grading.import_mask(photo, planted(photo))
    study.add_lesion(BLEED)
    other = study.add_photo(SAMPLES["confluent"])
    fovea = study.grading.geometry(other).fovea
    study.grading.import_mask(other, spot(other.shape, *fovea, 30), lesion=BLEED)
    return other


def test_a_lesion_that_was_not_graded_has_no_numbers_in_any_table(study, bleeding, tmp_path):
    export(study, "csv", out := tmp_path / "out", Options(identified=True))
    rows = table(out / "lesions.csv")
    assert [(row["lesion"], row["status"], bool(row["grid_area_mm2"])) for row in rows] == [
        ("drusen", "approved", True),
        (BLEED, "not graded", False),
        ("drusen", "not graded", False),
        (BLEED, "approved", True),
    ]
    radius_mm = 30 * float(rows[3]["um_per_px"]) / 1000
    assert float(rows[3]["centre_area_mm2"]) == pytest.approx(np.pi * radius_mm**2, rel=0.02)
    graded, ungraded = table(out / "measurements.csv")
    assert graded["grid_area_mm2"] == rows[0]["grid_area_mm2"]
    assert (ungraded["withheld"], ungraded["grid_area_mm2"]) == ("drusen not graded", "")
    meant = [row["column"] for row in table(out / "columns.csv") if row["table"] == "lesions.csv"]
    assert meant == list(rows[0])

    study.add_lesion("scar")
    export(study, "csv", out := tmp_path / "all", Options(unapproved=True))
    scars = [row["status"] for row in table(out / "lesions.csv") if row["lesion"] == "scar"]
    assert scars == ["not graded"] * 2


def test_another_lesion_has_no_stage_and_no_sizes(study, bleeding):
    study.observe(bleeding, pigment=False, late_amd=False)
    result = study.measure(bleeding, lesion=BLEED)
    assert (result.stage, result.grid.total.large, result.grid.drusen) == (None, None, [])
    assert result.at_fovea


def test_visits_and_agreement_leave_out_what_was_not_graded(study, photo, bleeding, capsys):
    for one, date in ((photo, "2020-01-01"), (bleeding, "2021-01-01")):
        study.describe(one, subject="a", eye="right", date=date)
    before, after = progression_of(study, bleeding, Choice(BLEED)).comparison.visits
    assert (before.problem, before.area_mm2, after.new) == ("not graded", None, None)
    assert after.area_mm2 > 0

    mask = study.approval(bleeding).mask(BLEED)
    study.grader = "B"
    for one in (photo, bleeding):
        study.grading.import_mask(one, mask, lesion=BLEED)
    with pytest.raises(StudyError, match="for drusen"):
        compare_graders(study, ("Grader", "B"))
    assert run("agreement", study.folder, "Grader", "B", "--lesion", "Haemorrhage") == 0
    assert "Dice: 1.000 (n=1)" in capsys.readouterr().out
