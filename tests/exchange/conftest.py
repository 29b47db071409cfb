import cv2
import pytest
from PIL import Image
from pydicom import Dataset
from pydicom.uid import OphthalmicPhotography8BitImageStorage

from drusenstudio import read_photo
from tests.helpers import SAMPLES


@pytest.fixture
def clinic_file(tmp_path):
    """A DICOM photograph with no suffix, and made-up identifiers in its path, tags and pixels."""
    pixels = read_photo(SAMPLES["soft"])
    cv2.putText(pixels, "SECRET", (4, 30), cv2.FONT_HERSHEY_SIMPLEX, 1, (255, 255, 255), 2)
    dicom = Dataset()
    dicom.SOPClassUID = OphthalmicPhotography8BitImageStorage
    dicom.set_pixel_data(pixels, "RGB", 8)
    dicom.PatientName, dicom.PatientID, dicom.InstitutionName = "SECRET^X", "SECRET7", "SECRET"
    dicom.StudyDate, dicom.ImageLaterality, dicom.PixelSpacing = "19990817", "L", [0.0125, 0.0125]
    (tmp_path / "in").mkdir()
    dicom.save_as(tmp_path / "in/SECRET_é", enforce_file_format=True)
    return tmp_path / "in/SECRET_é"


@pytest.fixture(scope="session")
def small():
    """A sample photograph at 576x448 px, which is quick to export. It is read-only."""
    pixels = cv2.resize(read_photo(SAMPLES["soft"]), (576, 448), interpolation=cv2.INTER_AREA)
    pixels.flags.writeable = False
    return pixels


@pytest.fixture
def add_pixels(study, tmp_path):
    """Saves a picture under a name, and adds it to the study."""

    def add(pixels, name="eye.png"):
        Image.fromarray(pixels).save(tmp_path / name)
        return study.add_photo(tmp_path / name)

    return add
