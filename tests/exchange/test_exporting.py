import hashlib
import json

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO

from drusenstudio import DrusenStudioError, Study, read_photo
from drusenstudio.exchange.batch.scoring import export_findings
from drusenstudio.exchange.exporting.dataset import Dataset, Options
from drusenstudio.exchange.exporting.export import export, write_key
from drusenstudio.exchange.exporting.splitting import SETS, split_by_subject
from drusenstudio.exchange.importing.adding import add_photos
from tests.helpers import SAMPLES, spot, table


@pytest.fixture
def graded(study, clinic_file):
    """One approved photograph, with a hole, single pixels and a part that cannot be graded."""
    (photo,) = add_photos(study, [clinic_file.parent]).photos
    study.add_photo(SAMPLES["hard"])
    mask = spot(photo.shape, 440, 560, 30) & ~spot(photo.shape, 440, 560, 9)
    mask[[0, 500, 501, -1], [0, 600, 601, -1]] = True
    study.grading.import_mask(photo, mask, spot(photo.shape, 700, 500, 40))
    return photo


def test_dicom_brings_its_subject_eye_date_and_spacing(study, graded):
    (row,) = study.library.listing(graded)
    assert (row.subject, row.eye, row.date) == ("SECRET7", "left", "1999-08-17")
    assert (
        study.grading.geometry(graded).um_per_px,
        study.grading.geometry(graded).scale_method,
    ) == (
        12.5,
        "DICOM spacing",
    )


@pytest.mark.parametrize("form", ["masks", "coco", "dicom-seg", "csv"])
def test_no_identifier_leaves_by_default(study, graded, tmp_path, form):
    assert "1 left out as unapproved" in export(study, form, tmp_path / "out").summary
    for file in (tmp_path / "out").rglob("*.*"):
        content = str(file.relative_to(tmp_path)).encode() + file.read_bytes()
        assert not any(secret in content for secret in (b"SECRET", b"1999-08", b"19990817")), file
        if file.parent.name == "images":
            assert not read_photo(file)[:40, :150].any()
            assert np.array_equal(
                read_photo(file)[300:600, 300:800], study.library.pixels(graded)[300:600, 300:800]
            )
    write_key(study, tmp_path / "key.csv")
    (row,) = table(tmp_path / "out" / ("measurements.csv" if form == "csv" else "manifest.csv"))
    assert {one["subject_code"]: one["subject"] for one in table(tmp_path / "key.csv")}[
        row["subject"]
    ] == "SECRET7"


@pytest.mark.parametrize(("form", "masks"), [("masks", "masks"), ("coco", "annotations.json")])
def test_export_then_import_gives_identical_masks(study, graded, tmp_path, form, masks):
    out = tmp_path / "out"
    export(study, form, out)
    (row,) = table(out / "manifest.csv")
    assert row["photo_sha256"] == hashlib.sha256((out / row["photo"]).read_bytes()).hexdigest()
    with Study.create(tmp_path / "second") as second:
        (photo,) = add_photos(second, [out / "images"], out / masks).photos
        assert np.array_equal(second.approval(photo).marks(), study.approval(graded).marks())


def test_pycocotools_decodes_one_instance_a_druse(study, graded, tmp_path):
    export(study, "coco", tmp_path / "out")
    coco = COCO(tmp_path / "out/annotations.json")
    drusen = [coco.annToMask(one) for one in coco.loadAnns(coco.getAnnIds(catIds=1))]
    assert sorted(int(one.sum()) for one in drusen)[:-1] == [1, 1, 2]
    assert np.array_equal(sum(drusen), study.approval(graded).mask())


def test_tables_have_every_druse_and_every_column_explained(study, graded, tmp_path):
    study.describe(graded, subject="=1+1")
    export(study, "csv", tmp_path / "out", Options(identified=True))
    (row,), drusen, columns = (
        table(tmp_path / f"out/{name}.csv") for name in ("measurements", "drusen", "columns")
    )
    assert row["subject"] == "'=1+1"
    assert sum(int(one["area_px"]) for one in drusen) == study.approval(graded).mask().sum()
    for file in set((tmp_path / "out").iterdir()) - {tmp_path / "out/columns.csv"}:
        explained = [one["column"] for one in columns if one["table"] == file.name]
        assert file.read_text("utf-8").splitlines()[0].split(",") == explained


def test_a_flagged_photograph_never_leaves_as_background(study, graded, tmp_path):
    study.observe(graded, gradable=False)
    export(study, "masks", tmp_path / "out")
    assert np.asarray(Image.open(next(tmp_path.glob("out/masks/*")))).min() == 128


def test_a_split_keeps_subjects_whole_and_in_place_as_the_study_grows(study, tmp_path):
    for number, file in enumerate(list(SAMPLES.values())[:3]):
        study.grading.import_mask(photo := study.add_photo(file), np.zeros(photo.shape, bool))
        study.describe(photo, subject=("7", "007", "8")[number])
    said = export(study, "csv", tmp_path / "out", Options(split=(1, 1, 1)))
    pairs = {(row["subject"], row["split"]) for row in table(tmp_path / "out/measurements.csv")}
    assert (len(pairs), "Photographs in each set" in said.notes[0]) == (2, True)
    first = study.library.listing()[0]
    rows = [first._replace(photo=number, subject=f"S{number}") for number in range(2000)]
    whole = split_by_subject(study, rows, (70, 15, 15))
    for count in (1, 2, 5, 20, 300):
        assert split_by_subject(study, rows[:count], (70, 15, 15)).items() <= whole.items()
    shares = [list(whole.values()).count(name) / len(rows) for name in SETS]
    assert shares == pytest.approx([0.7, 0.15, 0.15], abs=0.06)
    assert "validation" not in split_by_subject(study, rows, (1, 0, 1)).values()


@pytest.mark.parametrize("form", ["masks", "coco", "dicom-seg", "csv"])
def test_a_missing_photograph_is_named_and_the_rest_go_out(study, graded, tmp_path, form):
    lost = study.photos[1]
    study.describe(lost, subject="SECRET7", date="1999-08-17")  # the other eye of the same visit
    study.library.original(lost).unlink()
    with Study.oversee(study.folder) as reader:
        said = export(reader, form, tmp_path / "out", Options(unapproved=True))
    assert "1 exported" in said.summary
    assert f"{lost.name} is missing or damaged" in said.failures[0]
    (row,) = table(tmp_path / "out" / ("measurements.csv" if form == "csv" else "manifest.csv"))
    assert row["status"] == "approved"


def test_an_export_with_every_photograph_missing_writes_nothing(study, graded, tmp_path):
    study.library.original(graded).unlink()
    with Study.oversee(study.folder) as reader, pytest.raises(DrusenStudioError, match="missing"):
        export(reader, "masks", tmp_path / "out")
    assert not list(tmp_path.glob("out*"))


def test_an_interrupted_export_leaves_nothing_and_a_full_folder_is_refused(study, graded, tmp_path):
    def interrupt(done, _):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        export(study, "masks", tmp_path / "out", Options(unapproved=True), interrupt)
    assert not list(tmp_path.glob("out*"))
    with pytest.raises(DrusenStudioError, match="not empty"):
        export(study, "masks", tmp_path / "in")


@pytest.mark.parametrize("width", [1152, 1000])
def test_labelme_shapes_come_in_unless_their_size_is_wrong(study, tmp_path, width):
    shapes = [
        {
            "label": "soft drusen",
            "shape_type": "polygon",
            "points": [[10, 20], [19, 20], [19, 24], [10, 24]],
        },
        {"label": "optic disc", "shape_type": "circle", "points": [[230, 400], [290, 400]]},
    ]
    (tmp_path / "masks").mkdir()
    content = {"shapes": shapes, "imageHeight": 896, "imageWidth": width}
    (tmp_path / f"masks/{SAMPLES['soft'].stem}.json").write_text(json.dumps(content))
    added = add_photos(study, [SAMPLES["soft"]], tmp_path / "masks")
    if width == 1152:
        mask = study.approval(added.photos[0]).mask()
        assert (mask.sum(), mask[20:25, 10:20].all()) == (50, True)
    else:
        assert (added.photos, "1000x896" in added.failures[0]) == ([], True)


def test_a_visits_score_joins_eyes_that_different_graders_approved(study, tmp_path):
    for grader, name, subject in (("A", "soft", "Müller"), ("B", "confluent", "MÜLLER")):
        study.grader, photo = grader, study.add_photo(SAMPLES[name])
        study.describe(photo, subject=subject)
        study.observe(photo, pigment=True, late_amd=False, drusen_size="large")
        study.approve(photo)
    export(study, "csv", tmp_path / "out")
    rows = table(tmp_path / "out/measurements.csv")
    assert [(row["areds_low"], row["areds_status"]) for row in rows] == [("4", "approved")] * 2


def test_a_blinded_grader_exports_only_their_own_approvals(study, graded, tmp_path):
    study.grader, study.blinded = "B", True
    for options in (Options(unapproved=True), Options(grader="Grader")):
        with pytest.raises(DrusenStudioError, match="blinded"):
            export(study, "masks", tmp_path / "out", options)


def test_exported_risks_name_no_file_by_default(study, graded, tmp_path):
    export_findings(study, tmp_path / "risks.csv")
    assert [row["photo"][:6] for row in table(tmp_path / "risks.csv")] == ["photo_"] * 2


def test_a_photograph_reopened_meanwhile_does_not_leave_as_a_prediction(study, graded):
    dataset = Dataset(study, Options())
    study.reopen(graded)
    with pytest.raises(DrusenStudioError, match="reopened meanwhile"):
        list(dataset.each(lambda item: item.name, None))


def test_no_drusen_prediction_leaves_with_an_approval_of_another_lesion(study, photo):
    study.add_lesion("haemorrhage")
    study.grading.import_mask(photo, spot(photo.shape, 440, 560), lesion="haemorrhage")
    dataset = Dataset(study, Options())
    ((item, (result, _)),) = dataset.each(dataset.measured, None)
    assert (list(item.answers), item.status) == (["haemorrhage"], "approved")
    assert (item.answer.mask.any(), result.grid) == (False, None)
    assert "drusen were not graded" in result.withheld
    ((item, _),) = Dataset(study, Options(unapproved=True)).each(id, None)
    assert {name: one.approved for name, one in item.answers.items()} == {
        "drusen": False,
        "haemorrhage": True,
    }
