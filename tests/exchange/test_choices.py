import cv2
import numpy as np
import pytest
from pydicom import uid

from drusenstudio import Study
from drusenstudio.errors import InputError
from drusenstudio.exchange.choices import Choices
from drusenstudio.exchange.exporting.measurements import photo_row
from drusenstudio.exchange.importing.adding import add_photos
from drusenstudio.render.wording import scale_in_words
from tests.fundus.pictures import UM_PER_PX, dark_disc, dicom, eye, saved
from tests.helpers import run, spot, table


@pytest.fixture
def clinic(tmp_path):
    """A left eye tagged as right at half its scale, a grey picture and a report."""
    (folder := tmp_path / "clinic").mkdir()
    dicom(folder / "wrong.dcm", ImageLaterality="R", PixelSpacing=[UM_PER_PX / 2000] * 2)
    dicom(folder / "report.dcm", SOPClassUID=uid.EncapsulatedPDFStorage)
    saved(folder / "grey.png", dark_disc())
    return folder


def test_segment_withholds_until_the_user_chooses(clinic, tmp_path, capsys):
    def segment(*options):
        code = run("segment", clinic, "--out", tmp_path / "out", *options)
        return code, table(tmp_path / "out/measurements.csv"), capsys.readouterr().err

    code, (row,), said = segment()
    assert (code, row["eye"], row["um_per_px"], row["grid_area_mm2"]) == (1, "", "", "")
    assert all(one in said for one in ("--red-free", "--scale-from", "--side-from", "a report"))
    code, (_, row), said = segment(
        "--red-free", "--scale-from", "picture", "--side-from", "picture"
    )
    assert (code, row["eye"], row["withheld"]) == (0, "left", "")
    assert float(row["um_per_px"]) == pytest.approx(UM_PER_PX, rel=0.15)


def test_adding_again_with_a_choice_measures_the_imported_mask(clinic, tmp_path):
    (masks := tmp_path / "masks").mkdir()
    saved(masks / "wrong.png", spot((448, 576), 230, 300, 10) * np.uint8(255))
    with Study.create(tmp_path / "study") as study:
        added = add_photos(study, [clinic], masks)
        assert (added.passed_over, list(added.grey)) == (1, [clinic / "grey.png"])
        (photo,) = added.photos
        assert study.measure(photo).grid is None
        assert not add_photos(study, [clinic], masks, choices=Choices(True, "tag", "tag")).failures
        result = study.measure(photo)
        assert (result.approved, result.geometry.eye, len(study.photos)) == (True, "right", 2)
        true_mm2 = np.pi * (10 * UM_PER_PX / 2000) ** 2
        assert result.grid.total.area_mm2 == pytest.approx(true_mm2, rel=0.05)


def test_a_report_that_is_asked_for_by_name_is_refused(study, clinic):
    (failure,) = add_photos(study, [clinic / "report.dcm"]).failures
    assert "a report" in failure


def test_a_grey_picture_is_examined_for_glaucoma_only_on_the_users_word(study, clinic, tmp_path):
    def withheld(*options):
        run("glaucoma", "score", clinic / "grey.png", "--out", tmp_path / "risks.csv", *options)
        return table(tmp_path / "risks.csv")[0]["withheld"]

    assert "autofluorescence" in withheld()
    assert "autofluorescence" not in withheld("--red-free")
    with pytest.raises(InputError, match="autofluorescence"):
        study.add_photo(clinic / "grey.png")
    assert study.add_photo(clinic / "grey.png", red_free=True).name == "grey.png"


def test_a_stretched_photograph_in_a_study_has_no_risk(study, tmp_path):
    photo = study.add_photo(saved(tmp_path / "narrow.png", cv2.resize(eye(), (384, 448))))
    finding = study.glaucoma.finding(photo)
    assert "not square" in finding.withheld
    assert (finding.risk, finding.vertical_cdr) == (None, None)


def test_a_doubtful_scale_is_named_in_tables_and_reports(study, tmp_path):
    photo = study.add_photo(saved(tmp_path / "eye.png", eye()))
    for col, doubtful in ((100, False), (-20, True)):
        study.describe(photo, disc=(224, col), fovea=(224, col + 190))
        result = study.measure(photo)
        assert bool(photo_row("eye", result)["scale_caveat"]) == doubtful
        assert ("uncertain" in scale_in_words(result.geometry)) == doubtful
