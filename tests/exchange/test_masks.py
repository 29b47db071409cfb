"""Masks as other tools write them. No photograph is read, so these are quick."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from PIL import Image
from pycocotools import mask as coco

from drusenstudio.errors import InputError, UnclearMasksError
from drusenstudio.exchange.importing.masks import shapes
from drusenstudio.exchange.importing.masks.mask_set import MaskSet
from drusenstudio.exchange.importing.masks.meanings import Meanings, parse_mapping
from tests.helpers import dice, spot

SHAPE, EYE = (60, 90), Path("/clinic/eye.jpg")
SPECKS = sum(n * spot(SHAPE, 8 + 12 * (n % 2), 7 * n, 2 + n % 2) for n in range(1, 12))
TRUE, OTHER = SPECKS > 0, spot(SHAPE, 45, 40, 8)
BOX = np.zeros(SHAPE, bool)
BOX[6:30, 9:45] = True
CORNERS = [[9, 6], [45, 6], [45, 30], [9, 30]]


def picture(values, palette=None, dtype=np.uint8):
    image = Image.fromarray(np.asarray(values).astype(dtype))
    if palette:
        image.putpalette(palette)
    return image


def coloured(*inks):
    return picture(sum(np.multiply.outer(where, colour) for where, colour in inks))


def masks(folder, files, mapping="", photos=(EYE,), lesion=None):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Image.Image):
            content.save(folder / name)
        else:
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    found = MaskSet(folder, list(photos), Meanings(parse_mapping(filter(None, [mapping])), lesion))
    found.require_meanings()
    return found


def read(*arguments, **options):
    return masks(*arguments, **options).read(EYE, SHAPE)


def assert_only(graded, **lesions):
    assert graded.lesions.keys() == lesions.keys()
    for name, mask in lesions.items():
        assert np.array_equal(graded.lesions[name], mask), name


PLAIN = {
    "one bit": picture(TRUE, dtype=bool),
    "0 and 1": picture(TRUE),
    "16 bits": picture(TRUE * 65535, dtype=np.uint16),
    "floats": picture(TRUE, dtype=np.float32),
    "red": coloured((TRUE, (255, 0, 0))),
    "black on a clear layer": coloured((TRUE, (0, 0, 0, 200))),
    "black on white": picture(~TRUE * 255),
    "a number each": picture(SPECKS),
    "a high number each": picture(SPECKS * 23),
    "a 32-bit number each": picture(SPECKS * 100, dtype=np.int32),
    "a colour each": picture(np.dstack([SPECKS * 20, SPECKS * 7, TRUE * 90])),
    "a palette entry each": picture(SPECKS, [0, 0, 0, *range(33)]),
    "palette": picture(TRUE, [68, 1, 84, 253, 231, 37]),
    "palette with black last": picture(~TRUE, [255, 0, 0, 0, 0, 0]),
    "inverted look-up table": picture(TRUE * 255, np.repeat(range(255, -1, -1), 3).tolist()),
}


@pytest.mark.parametrize("kind", PLAIN)
def test_a_mask_with_one_reading_needs_no_mapping(tmp_path, kind):
    assert_only(read(tmp_path, {"eye.tif": PLAIN[kind]}), drusen=TRUE)


@pytest.mark.parametrize("ink", [(255, 255, 255), (250, 50, 83)])
def test_smoothed_edges_are_cut_at_a_half(tmp_path, ink):
    large = coloured((np.kron(OTHER, np.ones((3, 3))), ink)).rotate(1)
    graded = read(tmp_path, {"eye.png": large.resize(SHAPE[::-1], Image.Resampling.BILINEAR)})
    assert dice(graded.lesions["drusen"], OTHER) > 0.95


RAMP = np.linspace(0, 0.4, SHAPE[1]) + 0.55 * TRUE
UNCLEAR = {
    "ilastik": (picture(2 - TRUE), "1=drusen"),
    "ilastik, 16 bits": (picture(1 + TRUE, dtype=np.uint16), "2=drusen"),
    "two classes": (picture(TRUE + 2 * OTHER), "1=drusen,2=left out"),
    "void": (picture(TRUE + 255 * OTHER, [0, 0, 0, 128, 0, 0]), "1=drusen,*=background"),
    "colours": (coloured((TRUE, (255, 0, 0)), (OTHER, (0, 0, 255))), "#FF0000=drusen,*=left out"),
    "a grey alone": (picture(TRUE * 128), "128=drusen"),
    "on a coloured ground": (
        coloured((TRUE, (253, 231, 37)), (~TRUE, (68, 1, 84))),
        "#fde725=drusen",
    ),
    "probabilities": (picture(RAMP * 255), "120-255=drusen"),
    "16-bit probabilities": (picture(RAMP * 65535, dtype=np.uint16), "32768-65535=drusen"),
    "many low values": (picture(TRUE * (1 + np.arange(SHAPE[1]) % 30)), "1-255=drusen"),
    "fractions": (picture(RAMP, dtype=np.float32), "128-255=drusen"),
}


@pytest.mark.parametrize("kind", UNCLEAR)
def test_any_other_is_asked_about_and_one_option_settles_it(tmp_path, kind):
    files, mapping = {"eye.tif": UNCLEAR[kind][0]}, UNCLEAR[kind][1]
    with pytest.raises(UnclearMasksError, match=r"(?s)not known.*--map"):
        read(tmp_path, files)
    assert_only(read(tmp_path, files, mapping), drusen=TRUE)


def test_a_lone_value_is_judged_with_the_rest_of_its_folder(tmp_path):
    with pytest.raises(UnclearMasksError):
        read(tmp_path, {"eye.png": picture(2 * OTHER), "another.png": picture(TRUE + 2 * OTHER)})


def test_a_mapping_that_names_nothing_in_the_masks_is_refused(tmp_path):
    with pytest.raises(UnclearMasksError, match="--map names 1, which"):
        read(tmp_path, {"eye.png": picture(255 * TRUE)}, "1=haemorrhage")


def test_a_blank_mask_grades_only_the_lesion_that_was_named(tmp_path):
    files = {"eye.png": picture(0 * TRUE)}
    assert_only(read(tmp_path, files, "1=haemorrhage"), haemorrhage=0 * TRUE)
    assert_only(read(tmp_path, files, lesion="Hemorrhage"), haemorrhage=0 * TRUE)


@pytest.mark.parametrize("mode", ["L", "RGB", "RGBA", "P"])
def test_our_own_levels_survive_another_program(tmp_path, mode):
    saved = picture(255 * TRUE + 128 * OTHER).convert("RGB")
    graded = read(tmp_path, {"eye.png": saved.quantize() if mode == "P" else saved.convert(mode)})
    assert_only(graded, drusen=TRUE)
    assert np.array_equal(graded.ungradable, OTHER)


def test_an_overlay_and_a_flood_are_refused(tmp_path):
    noise = picture(np.random.default_rng(0).integers(256, size=(*SHAPE, 3)))
    for overlay in (noise, noise.quantize()):
        with pytest.raises(InputError, match="overlay"):
            read(tmp_path, {"eye.png": overlay})
    with pytest.raises(InputError, match="nearly all"):
        read(tmp_path, {"eye.png": picture(2 - TRUE)}, "2=drusen,1=background")


def test_each_cvat_task_is_read_by_its_own_label_map(tmp_path):
    both = coloured((TRUE, (250, 50, 83)), (OTHER, (1, 2, 3)))
    files = {
        "clinic/labelmap.txt": "background:0,0,0::\ndrusen:250,50,83::\nHemorrhage:1,2,3::",
        "clinic/SegmentationClass/eye.png": both,
        "clinic/SegmentationObject/eye.png": picture(SPECKS),
        "other/labelmap.txt": "background:0,0,0::\ndisc:250,50,83::\ndrusen:1,2,3::",
        "other/SegmentationClass/eye.png": both,
    }
    found = masks(tmp_path, files, photos=[EYE, other := Path("/other/eye.jpg")])
    assert_only(found.read(EYE, SHAPE), drusen=TRUE, haemorrhage=OTHER)
    assert_only(found.read(other, SHAPE), drusen=OTHER)


@pytest.mark.parametrize("form", ["{}/eye.bmp", "eye_{}.png", "eye/{}.png", "{}/eye_mask.png"])
def test_a_path_may_name_the_lesion(tmp_path, form):
    drawn = {"drusen": TRUE, "hemorrhage": OTHER}
    files = {form.format(name): picture(~mask * 255) for name, mask in drawn.items()}
    assert_only(read(tmp_path, files), drusen=TRUE, haemorrhage=OTHER)


def test_a_folder_that_may_be_a_diagnosis_is_asked_about_and_lends_no_mask(tmp_path):
    photos = [Path("/clinic/haemorrhage/eye.jpg"), Path("/clinic/normal/2.jpg")]
    files = {"haemorrhage/eye.png": picture(TRUE), "haemorrhage/2.png": picture(TRUE)}
    with pytest.raises(UnclearMasksError):
        masks(tmp_path, files, photos=photos)
    assert masks(tmp_path, files, "1=drusen", photos).read(photos[1], SHAPE) is None


@pytest.mark.parametrize(
    "name",
    [
        *("eye_mask.png", "Mask of eye.tif", "eye_Simple Segmentation.png", "eye-labels.png"),
        *("eye.jpg.png", f"train/eye_jpg.rf.{'0a' * 16}_mask.png"),
    ],
)
def test_what_tools_add_to_a_name_is_undone(tmp_path, name):
    assert_only(read(tmp_path, {name: picture(TRUE)}), drusen=TRUE)


def labelme(*labels, kind="polygon"):
    drawn = [
        {"label": labels[0], "shape_type": kind, "points": [[9, 6], [44, 6], [44, 29], [9, 29]]}
    ]
    drawn += [
        {"label": one, "shape_type": "circle", "points": [[60, 45], [65, 45]]} for one in labels[1:]
    ]
    return {"eye.json": {"shapes": drawn, "imageHeight": 60, "imageWidth": 90}}


@pytest.mark.parametrize(
    "labels", ["drusen,non-drusen", "drusen,soft", "optic_disc", "drusenoid PED", "no drusen"]
)
def test_a_doubtful_label_is_asked_about(tmp_path, labels):
    with pytest.raises(UnclearMasksError, match=labels.split(",")[-1]):
        read(tmp_path, labelme(*labels.split(",")))


def test_lookalike_labels_are_not_drusen(tmp_path):
    labels = "Soft_Drusen", "optic disc drusen", "subretinal drusenoid deposit"
    graded = read(tmp_path, labelme(*labels, kind="oriented_rectangle"))
    assert np.array_equal(graded.lesions.pop("drusen"), BOX)
    assert {name: mask[45, 60] for name, mask in graded.lesions.items()} == {
        "reticular pseudodrusen": True
    }


def coco_file(name, *outlines, other="blank.jpg"):
    return {
        "images": [
            {"id": n, "file_name": one, "height": 60, "width": 90}
            for n, one in enumerate([name, other])
        ],
        "categories": [
            {"id": n, "name": one} for n, one in enumerate(["project", "drusen", "background"])
        ],
        "annotations": [
            {"image_id": 0, "category_id": category, "segmentation": [np.ravel(points).tolist()]}
            for category, points in outlines
        ],
    }


def label_studio(kind, **value):
    result = {
        "original_width": 90,
        "original_height": 60,
        "type": kind,
        "value": {kind: ["drusen"], **value},
    }
    return [
        {
            "data": {"image": "/data/upload/3/3fa81c2e-eye.jpg"},
            "annotations": [{"result": [result]}],
        }
    ]


def brushed(mask):
    """Label Studio's stream of bits, with one block for each pixel."""
    bits = f"{4 * mask.size:032b}{7:05b}" + f"{2:04b}" * 4
    bits += "".join(f"100{3:03b}{255 * int(on):08b}" for on in mask.ravel())
    return [int(bits[at : at + 8].ljust(8, "0"), 2) for at in range(0, len(bits), 8)]


def cvat(shape):
    image = f'<image name="eye.jpg" width="90" height="60"><{shape} label="drusen"/></image>'
    return f"<annotations>{image}</annotations>"


def qupath(*rings):
    geometry = {"type": "MultiPolygon", "coordinates": [rings]}
    return [
        {
            "type": "Feature",
            "geometry": geometry,
            "properties": {"classification": {"name": "Drusen"}},
        }
    ]


TOOLS = {
    "annotations/instances.json": coco_file("eye.jpg", (1, CORNERS)),
    "result.json": coco_file("images/1/3fa81c2e-eye.jpg", (1, CORNERS), other="12345678-b.jpg"),
    "valid/_annotations.coco.json": coco_file(f"eye_jpg.rf.{'0a' * 16}.jpg", (1, CORNERS)),
    "polygons.json": label_studio(
        "polygonlabels", points=(np.array(CORNERS) / (0.9, 0.6)).tolist()
    ),
    "turned.json": label_studio(
        "rectanglelabels", x=50, y=10, width=24 / 0.9, height=60, rotation=90
    ),
    "brush.json": label_studio("brushlabels", rle=brushed(BOX)),
    "polygon.xml": cvat('polygon points="9,6;45,6;45,30;9,30"'),
    "box.xml": cvat('box xtl="15" ytl="0" xbr="39" ybr="36" rotation="90"'),
    "mask.xml": cvat('mask rle="36, 864" left="9" top="5" width="36" height="25"'),
    "eye.geojson": qupath(CORNERS),
}


@pytest.mark.parametrize("name", TOOLS)
def test_each_tools_export_gives_the_same_mask(tmp_path, name):
    assert_only(read(tmp_path, {name: TOOLS[name]}), drusen=BOX)


def test_a_patients_number_is_not_taken_for_an_uploads_prefix(tmp_path):
    content = coco_file("00001234-eye.jpg", (1, CORNERS), other="00001235-b.jpg")
    found = masks(tmp_path, {"all.json": content})
    assert found.read(EYE, SHAPE) is None
    assert "00001234-eye.jpg" in found.notes()[0]


HOLE, ALL = [[20, 10], [30, 10], [30, 20], [20, 20]], [[0, 0], [90, 0], [90, 60], [0, 60]]


@pytest.mark.parametrize(
    "files",
    [
        {"all.json": coco_file("eye.jpg", (2, HOLE), (1, CORNERS), (2, ALL))},
        {"eye.geojson": qupath(CORNERS, HOLE)},
    ],
)
def test_background_cuts_a_hole_in_any_order(tmp_path, files):
    expected = BOX.copy()
    expected[10:20, 20:30] = False
    assert_only(read(tmp_path, files), drusen=expected)


def test_the_mapping_and_the_empty_coco_images_are_told(tmp_path):
    files = {"all.json": coco_file("eye.jpg", (1, CORNERS))}
    assert masks(tmp_path, files, photos=[EYE, EYE.with_stem("blank")]).mapping_used() == [
        "Masks read as: drusen = drusen",
        "Lesions graded: drusen",
        "COCO images with no annotation: 1 of 2, taken as showing no lesion",
    ]


@given(arrays(bool, st.tuples(st.integers(1, 6), st.integers(1, 6))))
def test_run_lengths_decode_as_pycocotools_encodes_them(mask):
    runs = shapes.text_runs(coco.encode(np.asfortranarray(mask, np.uint8))["counts"].decode())
    columns, left = shapes.run_lines(runs, *mask.shape[::-1])
    shapes.cropped("", columns.T, 0, left).lay_on(found := np.zeros_like(mask), True)
    assert np.array_equal(found, mask)


def test_deeply_nested_json_is_named_and_the_rest_go_on(tmp_path):
    found = masks(tmp_path, {"deep.json": "[" * 200_000, "eye.png": picture(TRUE)})
    assert ["deep.json: it is nested too deeply" in one for one in found.failures] == [True]
    assert_only(found.read(EYE, SHAPE), drusen=TRUE)
