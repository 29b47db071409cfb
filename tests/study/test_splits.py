import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from drusenstudio import Study
from drusenstudio.analysis.progression import progression_of
from drusenstudio.errors import ApprovedError
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.grading import necks
from drusenstudio.grading.splitting import Edit
from drusenstudio.grading.visits import count
from tests.helpers import SAMPLES, spot, table


@pytest.fixture
def pair(photo):
    return spot(photo.shape, 440, 560) | spot(photo.shape, 440, 581)


@pytest.fixture
def seam(photo):
    return spot(photo.shape, 440, 570, 4)


def counted(study, photo):
    return len(study.measure(photo).grid.drusen)


def test_cuts_and_joins_change_the_count_and_nothing_else(study, photo, pair, seam):
    study.blinded = True
    study.paint(photo, pair, "drusen")
    study.retrain()
    split = study.measure(photo).grid.total
    study.grading.edit_split(photo, seam, Edit.JOIN)
    joined = study.measure(photo).grid.total
    assert (split.large, joined.large, joined.area_mm2) == (2, 1, split.area_mm2)
    assert np.array_equal(study.marks(photo), pair)
    study.undo(photo)
    assert (counted(study, photo), study.retrains_due()) == (2, [])
    study.redo(photo)
    study.paint(photo, seam, "erase")
    study.paint(photo, seam, "drusen")
    assert counted(study, photo) == 2


def test_an_approval_keeps_its_split_whatever_the_rule_becomes(
    study, photo, pair, seam, monkeypatch
):
    study.grading.import_mask(photo, pair)
    monkeypatch.setattr(necks, "NECK", 0.1)
    assert counted(study, photo) == 2
    with pytest.raises(ApprovedError):
        study.grading.edit_split(photo, seam, Edit.JOIN)
    study.reopen(photo)
    assert counted(study, photo) == 2


def test_an_approval_from_before_splitting_keeps_its_count_until_reopened(study, photo, pair):
    study.grading.import_mask(photo, pair)
    study.close()
    with closing(sqlite3.connect(study.folder / "study.sqlite")) as database, database:
        database.execute("UPDATE approved_masks SET about = '{}'")
    with Study.open(study.folder) as again:
        again.approve(photo, lesions=[again.add_lesion("haemorrhage")])
        assert counted(again, photo) == 1
        again.reopen(photo)
        assert counted(again, photo) == 2


def test_settling_keeps_the_split_of_the_mask_that_it_keeps(study, photo, pair, seam):
    for study.grader in ("a", "b"):
        study.blinded = True
        study.paint(photo, pair, "drusen")
        if study.grader == "a":
            study.grading.edit_split(photo, seam, Edit.JOIN)
        study.approve(photo)
    study.grader, counts = "c", []
    for keep in ("second", "either", "first"):
        study.settle(photo, ("a", "b"), keep)
        counts.append(counted(study, photo))
    study.reopen(photo)
    assert [*counts, counted(study, photo)] == [2, 2, 1, 1]


def test_a_new_druse_is_seen_even_if_it_touches_an_old_one(study, photo, pair, tmp_path):
    with Image.open(SAMPLES["soft"]) as picture:
        picture.save(tmp_path / "later.jpg", quality=80)
    later = study.add_photo(tmp_path / "later.jpg")
    study.grading.import_mask(photo, spot(photo.shape, 440, 560))
    study.grading.import_mask(later, pair | np.roll(pair, 60, axis=0))
    for year, one in enumerate((photo, later)):
        study.describe(one, subject="a", date=f"202{year}-01-01")
    _, second = progression_of(study, later).comparison.visits
    assert (count(second.new), count(second.vanished)) == (3, 0)


def test_tables_and_coco_instances_follow_the_split(study, photo, pair, tmp_path):
    study.grading.import_mask(photo, pair)
    for form in ("csv", "coco"):
        export(study, form, tmp_path / form, Options(identified=True))
    areas = [int(row["area_px"]) for row in table(tmp_path / "csv/drusen.csv")]
    instances = json.loads((tmp_path / "coco/annotations.json").read_text())["annotations"]
    assert (len(areas), sum(areas)) == (2, pair.sum())
    assert [one["area"] for one in instances] == areas
