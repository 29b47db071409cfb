import numpy as np
import pytest
from pydicom import uid

from drusenstudio import Study
from drusenstudio.exchange.choices import Choices
from drusenstudio.exchange.importing.adding import add_photos
from tests.fundus.pictures import UM_PER_PX, dark_disc, dicom, saved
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
