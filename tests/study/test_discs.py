import io
import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from drusenstudio import Study, read_photo
from drusenstudio.analysis.discs import disc_in_context
from drusenstudio.errors import ApprovedError, InputError, StudyError
from drusenstudio.exchange.batch.scoring import export_findings
from drusenstudio.fundus.outlines import Ellipse, Outlines
from drusenstudio.glaucoma import model as models
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.glaucoma.readings import Reading
from tests.glaucoma.cohorts import COHORT
from tests.helpers import FIXTURES, SAMPLES, SCORE_TOLERANCE, table


def with_ratio(ratio):
    """For the simulated cohort's crops."""
    return Outlines(Ellipse(96, 96, 100, 100), Ellipse(96, 96, 100 * ratio, 100 * ratio))


@pytest.fixture
def crop(study):
    return study.add_photo(FIXTURES / "disc.jpg")


def test_a_moved_landmark_is_where_the_disc_is_looked_for(study, tmp_path):
    pixels = read_photo(SAMPLES["healthy"]).copy()
    pixels[300:500, 700:900] = pixels[300:500, 130:330]
    Image.fromarray(pixels).save(tmp_path / "two.bmp")
    photo = study.add_photo(tmp_path / "two.bmp")
    for col in (230, 800):
        study.describe(photo, disc=(400, col))
        assert study.glaucoma.known_findings() == {}
        finding = study.glaucoma.finding(photo)
        assert finding.outlines.disc.col == pytest.approx(col, abs=25)
        assert study.glaucoma.known_findings() == {photo.id: finding}


def test_corrections_raise_the_risk_in_step_and_can_be_undone(study, crop):
    discs, risks = study.glaucoma, []
    for ratio in (0.1, 0.3, 0.5, 0.7, 0.9, 1):
        discs.correct(crop, with_ratio(ratio))
        risks.append(discs.finding(crop).risk)
    assert risks == sorted(set(risks))
    assert [discs.step(crop, redo=False) for _ in range(7)] == [True] * 6 + [False]
    assert discs.corrected(crop) is None
    assert discs.step(crop, redo=True)
    assert discs.finding(crop).risk == risks[0]
    discs.correct(crop, None)
    assert not discs.step(crop, redo=True)


def test_approval_freezes_a_graders_reading_and_outlines(study, crop):
    discs = study.glaucoma
    discs.correct(crop, with_ratio(0.7))
    with pytest.raises(StudyError, match="give a verdict"):
        discs.approve(crop)
    with pytest.raises(InputError, match="verdict cannot be 'bad'"):
        discs.read(crop, verdict="bad")
    discs.read(crop, verdict="suspect", notch=True)
    discs.approve(crop)
    for change in (lambda: discs.read(crop, notch=False), lambda: discs.correct(crop, None)):
        with pytest.raises(ApprovedError):
            change()
    with study.graders.working_as("Second"):
        assert discs.reading(crop) == Reading()
        discs.correct(crop, with_ratio(0.4))
    assert discs.finding(crop).vertical_cdr == pytest.approx(0.7)
    discs.reopen(crop)
    assert discs.reading(crop) == Reading("suspect", notch=True)
    assert discs.finding(crop).vertical_cdr == pytest.approx(0.4)
    discs.read(crop, verdict="ungradable")
    assert (discs.finding(crop).risk, discs.finding(crop).vertical_cdr) == (None, None)


def test_a_blinded_grader_reads_a_disc_unassisted(study, crop):
    study.blinded = True
    study.glaucoma.read(crop, verdict="normal")
    study.glaucoma.approve(crop)
    assert study.glaucoma.reading(crop) == Reading("normal", approved=True, assisted=False)


def test_one_eye_counts_once_in_a_calibration(study, crop):
    again = study.add_photo(COHORT / "simulated_02.jpg")
    for photo in (crop, again):
        study.describe(photo, subject="7", eye="left")
    with pytest.raises(InputError, match=r"give 1 \(29 more show an eye"):
        study.glaucoma.calibrate([crop, again] * 15)


def test_a_subjects_eyes_and_visits_are_compared_and_exported_under_codes(study, tmp_path):
    visits = (
        ("right", "2021-03-01", 0.75),
        ("right", "2020-03-01", 0.6),
        ("left", "2021-03-01", 0.5),
    )
    for number, (eye, date, ratio) in enumerate(visits, 1):
        photo = study.add_photo(COHORT / f"simulated_0{number}.jpg")
        study.describe(photo, subject="Private" if number > 1 else "private", eye=eye, date=date)
        study.glaucoma.correct(photo, with_ratio(ratio))
    study.glaucoma.read(study.photos[0], verdict="glaucoma", haemorrhage=True)
    context = disc_in_context(study, study.photos[0])
    assert context.asymmetry == pytest.approx(0.25)
    assert [one.finding.vertical_cdr for one in context.visits] == pytest.approx([0.6, 0.75])
    assert disc_in_context(study, study.photos[1]).fellow is None
    export_findings(study, out := tmp_path / "risks.csv")
    rows = sorted(table(out), key=lambda row: row["vertical_cdr"])
    assert [(row["eye"], row["visit"], row["day"], row["verdict"]) for row in rows] == [
        ("left", "2", "365", ""),
        ("right", "1", "0", ""),
        ("right", "2", "365", "glaucoma"),
    ]
    assert [bool(row["notch"]) for row in rows] == [False, False, True]
    assert len({row["subject"] for row in rows}) == 1
    assert not any(word in out.read_text() for word in ("rivate", "simulated", "-03-"))


def released_study(folder, model):
    """A study of format 1 that uses a model of format 1, or with None the shipped one."""
    shutil.copytree(FIXTURES / "study", folder)
    with closing(sqlite3.connect(folder / "study.sqlite")) as connection, connection:
        connection.execute("INSERT INTO glaucoma_models VALUES (1, ?)", [model])
    return Study.open(folder)


def test_a_users_released_model_keeps_its_features_in_a_study(tmp_path):
    with released_study(tmp_path / "old", (FIXTURES / "model.npz").read_bytes()) as study:
        discs, photo = study.glaucoma, study.add_photo(FIXTURES / "disc.jpg")
        assert not discs.moved_to_new_model
        old, released = discs.model, discs.finding(photo)
        assert released.score == pytest.approx(1.5200781, abs=SCORE_TOLERANCE)
        discs.use_model(None)
        assert discs.known_findings() == {}
        assert discs.finding(photo).score != released.score
        discs.use_model(old)
        assert discs.known_findings() == {photo.id: released}


@pytest.mark.parametrize("calibrated", [False, True])
def test_a_study_on_the_first_shipped_model_moves_to_the_new_one(tmp_path, monkeypatch, calibrated):
    monkeypatch.setattr(models, "_FIRST_SHIPPED", "73320c6351ac32ec")  # the fixture stands in
    with np.load(FIXTURES / "model.npz") as arrays:
        assert json.loads(str(arrays["header"]))["format"] == 1
        np.savez(stored := io.BytesIO(), **dict(arrays) | {"shifts": arrays["shifts"] + 0.3})
    with released_study(tmp_path / "old", stored.getvalue() if calibrated else None) as study:
        discs = study.glaucoma
        assert np.array_equal(discs.model.weights, GlaucomaModel.load().weights)
        assert ("that one's calibration" in str(discs.model)) == calibrated
        assert discs.moved_to_new_model
        discs.acknowledge_move()
        assert not discs.moved_to_new_model


def test_the_prevalence_is_kept_until_a_model_brings_its_own(study):
    discs = study.glaucoma
    assert not discs.moved_to_new_model
    with pytest.raises(InputError, match="between 0 and 1"):
        discs.set_prevalence(20)
    discs.set_prevalence(0.2)
    discs.use_model(None)
    assert discs.model.prevalence == 0.2
    discs.use_model(discs.model.at_prevalence(0.3))
    assert discs.model.prevalence == 0.3
