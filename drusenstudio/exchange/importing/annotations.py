"""Reads masks from COCO and labelme JSON."""

import base64
import io
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from drusenstudio.errors import InputError
from drusenstudio.fundus.masks import check_mask_size
from drusenstudio.labels import Mark

Shape = tuple[int, int]


class Annotation(NamedTuple):
    """The photograph that a mask is for, and how to get its uint8 marks at a given shape."""

    photo: Path
    marks: Callable[[Shape], np.ndarray]


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (
        OSError,
        ValueError,
        KeyError,
        TypeError,
        IndexError,
        AttributeError,
        OverflowError,
    ) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{file}: unreadable as COCO or labelme JSON: {cause}") from error


def read_annotations(file: Path, place: Path, labels: set[str]) -> list[Annotation]:
    """`place` is the file's path within its folder of masks. Other JSON gives nothing.

    `labels` gathers those of all the folder's labelme files, since one file may show only a disc.
    """
    with _explained(file):
        content = json.loads(file.read_bytes())
        if "shapes" in content:
            labels.update(str(one["label"]) for one in content["shapes"])
            return [Annotation(place, partial(_labelme, file, labels))]
        if "annotations" not in content:
            return []
        meanings = _meanings({one["id"]: one["name"] for one in content["categories"]})
        # COCO keeps its files in "annotations", beside the pictures' folder.
        folder = Path(*(name for name in place.parent.parts if name != "annotations"))
        parts = defaultdict(list)
        for one in content["annotations"]:
            if mark := meanings[one["category_id"]]:
                parts[one["image_id"]].append((mark, one["segmentation"]))
        return [
            Annotation(
                folder / image["file_name"].replace("\\", "/"),
                partial(_coco, file, image, parts[image["id"]]),
            )
            for image in content["images"]
        ]


def _meanings(names: dict[Any, str]) -> dict[Any, Mark]:
    """Labels with "drus" in them are drusen, and so is a lone label of any other name."""
    plain = {key: name.casefold().replace("_", " ").strip() for key, name in names.items()}
    fixed = {
        "cannot grade": Mark.CANNOT_GRADE,
        "ignore": Mark.CANNOT_GRADE,
        "background": Mark.UNPAINTED,
    }
    others = set(plain.values()) - fixed.keys()
    drusen = {name for name in others if "drus" in name and "pseudo" not in name} or others
    if any("pseudo" in name or (len(drusen) > 1 and "drus" not in name) for name in drusen):
        raise ValueError(f"none of its labels ({', '.join(sorted(others))}) names drusen")
    return {key: fixed.get(name, Mark(name in drusen)) for key, name in plain.items()}


def _layered(parts: Iterable[tuple[Mark, np.ndarray]], shape: Shape) -> np.ndarray:
    marks = np.zeros(shape, np.uint8)
    for mark, region in parts:
        marks[region] = np.maximum(marks[region], np.uint8(mark))
    return marks


def _expand_runs(text: str) -> list[int]:
    """COCO's string form: signed groups of five bits, most as the change from two runs before."""
    runs: list[int] = []
    value = shift = 0
    for code in (ord(letter) - 48 for letter in text):
        value, shift = value | (code & 31) << shift, shift + 5
        if not code & 32:
            runs.append(value - (bool(code & 16) << shift) + (runs[-2] if len(runs) > 2 else 0))
            value = shift = 0
    return runs


def _coco(
    file: Path, image: dict[str, Any], parts: list[tuple[Mark, Any]], shape: Shape
) -> np.ndarray:
    from pycocotools import mask as coco

    def encoded(segmentation: Any) -> list[Any]:
        if isinstance(segmentation, dict):
            check_mask_size(file, tuple(segmentation["size"]), shape)
            runs = segmentation["counts"]
            runs = _expand_runs(runs) if isinstance(runs, str) else runs
            if (
                sum(runs) != math.prod(shape) or min(runs) < 0
            ):  # pycocotools would overrun its memory
                raise ValueError("an annotation's runs do not fill the picture")
            return [coco.frPyObjects({"size": shape, "counts": runs}, *shape)]
        if not segmentation:
            raise ValueError("an annotation has a box, but no outline")
        if any(len(one) < 6 or not np.abs(one).max() < 4 * max(shape) for one in segmentation):
            raise ValueError("a polygon has under three points, or lies far outside the picture")
        return list(coco.frPyObjects(segmentation, *shape))

    with _explained(file):
        check_mask_size(file, (image["height"], image["width"]), shape)
        regions: defaultdict[Mark, list[Any]] = defaultdict(list)
        for mark, segmentation in parts:
            regions[mark] += encoded(segmentation)
        return _layered(
            ((mark, coco.decode(coco.merge(rles)) > 0) for mark, rles in regions.items()), shape
        )


def _labelme(file: Path, labels: set[str], shape: Shape) -> np.ndarray:
    with _explained(file):
        content = json.loads(file.read_bytes())
        check_mask_size(file, (content["imageHeight"], content["imageWidth"]), shape)
        meanings = _meanings({label: label for label in labels})
        canvas = Image.new("L", shape[::-1])
        for one in content["shapes"]:  # later shapes cover earlier ones, as in labelme
            if (mark := meanings[one["label"]]) or "background" in one["label"].casefold():
                _draw_shape(canvas, one, int(mark))
        return np.array(canvas)


def _draw_shape(canvas: Image.Image, shape: dict[str, Any], ink: int) -> None:
    draw, kind = ImageDraw.Draw(canvas), shape.get("shape_type") or "polygon"
    points = [(float(x), float(y)) for x, y in shape["points"]]
    if not np.abs(points).max() < 4 * max(canvas.size):
        raise ValueError("a shape lies far outside the picture")
    if kind == "polygon":
        draw.polygon(points, ink, ink)
    elif kind == "rectangle":
        draw.rectangle([*np.min(points, axis=0), *np.max(points, axis=0)], ink, ink)
    elif kind == "circle":
        draw.circle(points[0], math.dist(*points), ink, ink)
    elif kind == "mask":
        with Image.open(io.BytesIO(base64.b64decode(shape["mask"])), formats=["PNG"]) as stencil:
            canvas.paste(
                ink,
                (int(points[0][0]), int(points[0][1])),
                stencil.convert("L").point(lambda x: 255 * (x > 0)),
            )
    else:
        raise ValueError(f"a {kind} has no area")
