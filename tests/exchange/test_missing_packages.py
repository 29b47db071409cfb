import sys

import pytest

from drusenstudio import DrusenStudioError
from drusenstudio.exchange.exporting.dataset import Options
from drusenstudio.exchange.exporting.export import export


def test_without_highdicom_the_dicom_export_says_how_to_add_it(
    study, small, add_pixels, tmp_path, monkeypatch
):
    add_pixels(small)
    monkeypatch.setitem(sys.modules, "highdicom", None)
    for name in [name for name in sys.modules if ".exporting.formats.dicom_" in name]:
        monkeypatch.delitem(sys.modules, name)
    with pytest.raises(DrusenStudioError, match="pip install --no-deps highdicom"):
        export(study, "dicom-seg", tmp_path / "dicom", Options(unapproved=True))
    assert not list(tmp_path.glob("dicom*"))
    export(study, "csv", tmp_path / "tables", Options(unapproved=True))
    assert (tmp_path / "tables/measurements.csv").exists()
