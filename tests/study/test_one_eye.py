"""One eye at three visits, made by moving one simulated photograph. The last shows no disc."""

import shutil
import subprocess
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PIL import Image

from drusenstudio import Study, read_photo
from drusenstudio.analysis.progression import eye_notes, progression_for_viewing
from drusenstudio.analysis.starting_points import carry_forward
from drusenstudio.errors import InputError, StudyError
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export
from drusenstudio.exchange.exporting.formats import pdf
from drusenstudio.exchange.importing.describing import add_same_details
from drusenstudio.render.growth import growth_notes
from drusenstudio.study import Masking
from tests.helpers import SAMPLES, dice, spot, table

SHAPE = 448, 576
MOVES = (
    np.eye(2, 3),
    cv2.getRotationMatrix2D((288, 224), 5, 1.1) + [[0, 0, 14], [0, 0, -6]],
    np.array([[1.0, 0, -170], [0, 1, -50]]),
)
SIZES = SHAPE[::-1], SHAPE[::-1], (330, 350)
DATES = "2020-03-17", "2021-03-17", "2022-03-17"
OLD, NEW = spot(SHAPE, 220, 290, 12), spot(SHAPE, 160, 300, 10)


def at_visit(picture, place):
    if picture.dtype == bool:
        return at_visit(picture * np.uint8(255), place) > 127
    return cv2.warpAffine(picture, MOVES[place], SIZES[place])


def small(name):
    return cv2.resize(read_photo(SAMPLES[name]), SHAPE[::-1], interpolation=cv2.INTER_AREA)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """They are added and described from last to first. A stranger has no subject yet."""
    folder = tmp_path_factory.mktemp("eye")
    pictures = [*(at_visit(small("soft"), place) for place in range(3)), small("confluent")]
    with Study.create(folder / "study", "Ann") as study:
        for place in reversed(range(4)):
            Image.fromarray(pictures[place]).save(folder / f"SECRET{place}.png")
            photo = study.add_photo(folder / f"SECRET{place}.png")
            if place == 2:
                assert study.grading.geometry(photo).um_per_px is None
            if place < 3:
                study.describe(photo, subject="SECRET", date=DATES[place])
        study.grading.geometry(photo)
    return folder / "study"


@pytest.fixture
def study(made, tmp_path):
    with Study.open(shutil.copytree(made, tmp_path / "study")) as opened:
        yield opened


@pytest.fixture
def visits(study):
    return study.photos[:0:-1]


def scales(study, photos):
    return [study.grading.geometry(photo).um_per_px for photo in photos]


def grade(study, visits):
    for place, photo in enumerate(visits):
        study.grading.import_mask(photo, at_visit(OLD | NEW if place else OLD, place))


def test_visits_take_the_grid_and_scale_of_the_first_even_with_no_disc_in_view(study, visits):
    first, *later = (study.grading.geometry(photo) for photo in visits)
    for geometry, move, zoom in zip(later, MOVES[1:], (1.1, 1), strict=True):
        assert geometry.um_per_px == pytest.approx(first.um_per_px / zoom, rel=0.01)
        assert geometry.fovea[::-1] == pytest.approx(move @ (*first.fovea[::-1], 1), abs=1.5)
    assert [row.eye for row in study.library.listing(subject="SECRET")] == ["left"] * 3


def test_a_reader_gets_the_same_geometry_from_a_study_that_was_never_aligned(study, visits):
    expected = [study.grading.geometry(photo) for photo in visits]
    study._parts.store.change("DELETE FROM alignments")
    with Study.open(study.folder, read_only=True) as reader:
        with reader.library.without_waiting():
            assert scales(reader, visits)[2] is None
        assert [reader.grading.geometry(photo) for photo in visits] == expected


def test_a_landmark_placed_on_one_visit_moves_the_others_and_makes_their_samples_due(study, visits):
    study.paint(visits[0], OLD, "drusen")
    parts = study._parts
    parts.changes.mark_learnt(*parts.changes.due(), study.revision)
    study.describe(visits[2], visit="last")
    assert not study.retrains_due()
    study.describe(visits[2], fovea=(150, 140))
    assert study.grading.geometry(visits[0]).fovea == pytest.approx((200, 310), abs=1.5)
    assert study.retrains_due()


def test_removing_the_visits_with_a_disc_takes_their_scale_away(study, visits):
    for photo in visits[:2]:
        study.remove_photo(photo)
    assert scales(study, visits[2:]) == [None]


def test_a_photograph_that_does_not_align_shares_nothing_and_says_so(study, visits, tmp_path):
    stranger = study.photos[0]
    own = study.grading.geometry(stranger)
    study.describe(stranger, subject="SECRET", eye="left", date="2023-01-01")
    assert study.grading.geometry(stranger) == replace(own, eye="left")
    assert "does not align with 3 other" in eye_notes(study, stranger, own, False)[0]
    study.grading.import_mask(stranger, OLD)
    (note,) = export(study, "csv", tmp_path / "out").notes
    assert note.startswith("Left out of progression.csv")
    assert note.endswith(stranger.name)
    assert table(tmp_path / "out/subjects.csv")[0]["unaligned"] == "yes"
    assert "does not align" in table(tmp_path / "out/measurements.csv")[0]["eye_caveat"]
    assert not table(tmp_path / "out/progression.csv")


def test_an_approved_scale_stays_and_the_tables_say_that_it_is_not_the_eyes(
    study, visits, tmp_path
):
    grade(study, visits[:1])
    (approved,) = scales(study, visits[:1])
    (told,) = add_same_details(study, visits[2:], {"um_per_px": 1.2 * approved}).notes
    assert scales(study, visits)[:2] == pytest.approx([approved, 1.2 * approved / 1.1], rel=0.01)
    for note in (told, export(study, "csv", tmp_path / "out").notes[0]):
        assert note.startswith("Approved with another scale")
        assert note.endswith(visits[0].name)
    (row,) = table(tmp_path / "out/measurements.csv")
    assert (row["scale_disagrees"], row["eye_caveat"][:18]) == ("yes", "the approved scale")


def test_a_cameras_scale_holds_for_its_photographs_and_survives_a_merge(study, visits, tmp_path):
    shutil.copytree(study.folder, tmp_path / "copy")
    with pytest.raises(InputError, match="plausible"):
        study.library.set_camera_scale(visits[0], 0.5)
    study.library.set_camera_scale(visits[0], 25)
    assert scales(study, study.photos) == pytest.approx([25] * 4, rel=0.01)
    with Study.open(tmp_path / "copy") as copy:
        copy.merge(study.folder)
        assert scales(copy, visits[:1]) == [25]
        copy.library.set_camera_scale(visits[0], None)
        copy.merge(study.folder)
    study.merge(tmp_path / "copy")
    assert study.library.camera_scale(visits[0]) is None


def test_the_previous_mask_is_a_starting_point_that_one_undo_takes_back(study, visits):
    with pytest.raises(StudyError, match="No earlier visit"):
        carry_forward(study, visits[1])
    grade(study, visits[:1])
    carried = carry_forward(study, visits[1])
    study.grading.start_from(visits[1], carried.mask, carried.saw)
    assert dice(study.marks(visits[1]) == 1, at_visit(OLD, 1)) > 0.93
    study.undo(visits[1])
    assert not study.marks(visits[1]).any()


@pytest.mark.parametrize("masking", [Masking(graders=True), Masking(identity=True)])
def test_a_masked_grader_is_not_offered_anothers_mask(study, visits, masking):
    grade(study, visits[:1])
    study.grader, study.masking = "Bea", masking
    with pytest.raises(StudyError):
        carry_forward(study, visits[1])


def test_growth_is_the_same_in_every_table_and_on_screen_and_nothing_identifies(
    study, visits, tmp_path
):
    grade(study, visits)
    field = study.grading.form.add("Seen by", "text")
    study.describe(visits[1], visit="SECRET clinic")
    study.observe(visits[0], comment="SECRET", drusen_type="hard", **{field.name: "SECRET"})
    with study.graders.working_as("Bea"):
        study.grading.import_mask(visits[1], spot(SHAPE, 220, 290, 40))
    export(study, "csv", out := tmp_path / "out")
    for file in out.iterdir():
        assert not any(word in file.read_text("utf-8") for word in ("SECRET", "-03-17")), file
    measured, followed = table(out / "measurements.csv"), table(out / "progression.csv")
    for rows in (measured, followed, table(out / "subjects.csv")):
        assert [(x["visit"], x["day"]) for x in rows] == [("1", "0"), ("2", "365"), ("3", "730")]
        assert [x["unsettled"] for x in rows] == ["no", "yes", "no"]
    areas = [float(row["grid_area_mm2"]) for row in followed]
    assert [float(row["grid_area_mm2"]) for row in measured] == pytest.approx(areas, rel=0.01)
    on_screen = progression_for_viewing(study, visits[1]).comparison.visits
    assert [visit.area_mm2 for visit in on_screen] == pytest.approx(areas, rel=1e-5)
    assert [row["new_drusen"] for row in followed] == ["", "1", "0"]
    grown = NEW.sum() * (scales(study, visits)[0] / 1000) ** 2
    assert float(followed[1]["grid_growth_mm2_per_year"]) == pytest.approx(grown, rel=0.05)
    assert measured[0]["drusen_type"] == "hard"
    by_grader = [(x["visit"], x["grader"], x["decides"]) for x in table(out / "gradings.csv")]
    assert by_grader[1:3] == [("2", "Ann", "yes"), ("2", "Bea", "no")]
    assert table(out / "agreement.csv")


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler")
def test_the_report_has_growth_and_a_line_to_sign_and_no_free_text(study, visits, tmp_path):
    from drusenstudio.gui.qt_setup import application

    application()
    grade(study, visits[:2])
    study.observe(visits[1], comment="SECRET", pigment=True)
    export(study, "pdf", tmp_path / "out", Options())
    for file in (tmp_path / "out").iterdir():
        text = " ".join(subprocess.check_output(["pdftotext", file, "-"], text=True).split())
        assert all(x in text for x in ("Ann", "UTC", "Signature", "Growth by", "day 365"))
        assert not any(word in text for word in ("SECRET", "-03-17", "True"))


def test_the_report_on_an_eye_takes_the_gradings_that_decide(study, visits, tmp_path, monkeypatch):
    def report():
        pdf.write_report(study, visits[1], tmp_path / "eye.pdf")
        made = reports.pop()
        return made.heading["Grader"], bool(made.approved_at), len(made.growth)

    reports = []
    monkeypatch.setattr(pdf, "report_pdf", lambda made: reports.append(made) or b"")
    for place in (0, 1):
        study.grading.import_mask(visits[place], at_visit(OLD, place))
    study.grader = "Lee"
    assert report() == ("Ann", True, 1)
    study.grading.import_mask(visits[1], at_visit(NEW, 1))
    assert report() == ("Lee", True, 0)
    study.readings.primary = "Lee"
    assert report() == ("Lee", True, 1)


def test_growth_and_the_export_warn_of_a_visit_that_is_in_dispute(study, visits, tmp_path):
    grade(study, visits[:2])
    with study.graders.working_as("Bo"):
        study.grading.import_mask(visits[0], OLD | NEW)
    notes = growth_notes(progression_for_viewing(study, visits[1]))
    assert f"At visit {DATES[0]}, the graders disagree, and it is not yet settled." in notes
    (note,) = export(study, "csv", tmp_path / "out").notes
    assert note == f"Graders disagree, and nobody has settled (1): {visits[0].name}"
