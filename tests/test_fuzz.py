"""Each parser, on seeded corruptions of a good file: it reads it, or refuses it by name."""

import json
import shutil
from datetime import date
from functools import partial

import numpy as np
import pytest
from bed_reader import to_bed
from openpyxl import Workbook
from PIL import Image

from drusenstudio import read_photo
from drusenstudio.archives import read_archive
from drusenstudio.errors import InputError
from drusenstudio.exchange.cohorts.cohort import read_cohort
from drusenstudio.exchange.cohorts.genotypes import read_genotypes, read_snp_list
from drusenstudio.exchange.importing.details import DetailsTable
from drusenstudio.exchange.importing.masks.annotations import read_annotations
from drusenstudio.fundus.masks import read_mask_picture
from drusenstudio.fundus.reading import read_header
from drusenstudio.glaucoma.model import GlaucomaModel
from drusenstudio.learning.packs import pack_from_bytes
from tests.exchange.cohorts.test_cohorts import VCF
from tests.exchange.test_masks import TOOLS
from tests.helpers import FIXTURES, HARD_DAY

SHAPE = (8, 12)
COCO = {
    "images": [{"id": 1, "file_name": "a.jpg", "height": 8, "width": 12}],
    "categories": [{"id": 1, "name": "drusen"}],
    "annotations": [
        {"image_id": 1, "category_id": 1, "segmentation": [[1, 1, 5, 1, 5, 5]]},
        {"image_id": 1, "category_id": 1, "segmentation": {"size": [8, 12], "counts": [90, 6]}},
        {"image_id": 1, "category_id": 1, "segmentation": {"size": [8, 12], "counts": "j26"}},
    ],
}
LABELME = {
    "imageHeight": 8,
    "imageWidth": 12,
    "shapes": [{"label": "drusen", "shape_type": "circle", "points": [[3, 3], [4, 5]]}],
}


def masks(file, shape=SHAPE):
    return [one.patches(shape) for one in read_annotations(file) or []]


def picture(file):
    Image.fromarray(np.eye(*SHAPE, dtype=np.uint8)).save(file)


def dicom(file):
    from pydicom import Dataset

    made = Dataset()
    made.SOPClassUID, made.StudyDate, made.PixelSpacing = (
        "1.2.840.10008.5.1.4.1.1.7",
        "20240201",
        [0.01, 0.01],
    )
    made.set_pixel_data(
        np.eye(*SHAPE, dtype=np.uint8), "MONOCHROME2", 8, generate_instance_uid=False
    )
    made.SOPInstanceUID = "1.2.3"
    made.save_as(file, enforce_file_format=True)


def details(file):
    return DetailsTable(file, [file.with_name("a.jpg")])


def workbook(file):
    book = Workbook()
    for row in (("photo", "subject", "date"), ("a.jpg", 7, date(2024, 2, 1))):
        book.active.append(row)
    book.save(file)


def plink(file):
    to_bed(file.with_suffix(".bed"), np.eye(5, 3))


PARSERS = {
    "a.vcf": (VCF, read_genotypes),
    "a.raw": ("FID IID PAT MAT SEX PHENOTYPE rs1_A\n1 a 0 0 1 1 2\n", read_genotypes),
    "dosages.csv": ("subject,rs1,rs2\na,0,1\nb,2,NA\n", read_genotypes),
    "cohort.csv": (
        "photo,label,subject,iop\na.jpg,1,7,21\nb.jpg,0,8,12\n",
        lambda file: read_cohort(file, columns=["iop"]),
    ),
    "details.csv": (
        "photo,subject,eye,date,um_per_px\na.jpg,7,OD,2024-02-01,9\n",
        details,
    ),
    "coco.json": (json.dumps(COCO), masks),
    "labelme.json": (json.dumps(LABELME), masks),
    **{
        name: (text if isinstance(text, str) else json.dumps(text), partial(masks, shape=(60, 90)))
        for name, text in TOOLS.items()
        if name in ("polygons.json", "mask.xml", "box.xml", "eye.geojson")
    },
    "mask.png": (picture, read_mask_picture),
    "a.dcm": (dicom, lambda file: (read_photo(file), read_header(file))),
    "model.npz": (partial(shutil.copy, FIXTURES / "model.npz"), GlaucomaModel.load),
    "pack.npz": (
        partial(shutil.copy, FIXTURES / "pack.npz"),
        partial(read_archive, from_bytes=pack_from_bytes),
    ),
    "details.xlsx": (workbook, details),
    "a.bed": (plink, read_genotypes),
    "a.bim": (plink, lambda file: read_genotypes(file.with_suffix(".bed"))),
    "snps.txt": ("SNP\nrs1\n", read_snp_list),
}


def corrupted(content, rng):
    at, other = sorted(rng.integers(len(content), size=2))
    byte = rng.choice(list(b'019-.,;"\t\n []{}\0\xff'), 1).astype(np.uint8).tobytes()
    forms = (
        content[:at],
        content[:at] + content[other:],
        content[:other] + content[at:],
        content[:at] + byte + content[at + 1 :],
    )
    return forms[min(rng.integers(7), 3)]


@pytest.mark.parametrize("name", PARSERS)
def test_a_corrupt_file_is_read_or_refused_by_name(tmp_path, name):
    (source, parse), file, rng = PARSERS[name], tmp_path / name, np.random.default_rng(0)
    source(file) if callable(source) else file.write_text(source)
    parse(file)
    good, refusals = file.read_bytes(), []
    for _ in range(3000 if HARD_DAY else 200):
        file.write_bytes(corrupted(good, rng))
        try:
            parse(file)
        except InputError as error:
            refusals.append(str(error))
    assert refusals
    named = name.replace(".bim", ".bed")  # a PLINK set goes by the file that was asked for
    assert all(named in refusal for refusal in refusals)
