"""COCO instances: one for each druse as it is counted, and for each patch of another lesion.

They are run lengths, which keep holes and single pixels.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools import mask as coco

from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.manifest import Manifest
from drusenstudio.files import write_whole
from drusenstudio.grading.splitting import WHOLE, Pieces, split_mask
from drusenstudio.labels import DRUSEN
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import encode

_CANNOT_GRADE = "cannot grade"


def _instances(pieces: Pieces, shape: tuple[int, int]) -> Iterator[dict[str, Any]]:
    rows, cols = shape
    for pixels, (top, left) in pieces.drusen:
        # Runs go down the columns. Finding them within the box spares a whole frame a patch.
        x, y = np.nonzero(pixels.T)
        places = (x + left) * rows + y + top
        breaks = np.flatnonzero(np.diff(places) > 1)
        edges = np.c_[places[np.r_[0, breaks + 1]], places[np.r_[breaks, -1]] + 1].ravel()
        counts = np.trim_zeros(np.diff(np.r_[0, edges, rows * cols]), "b").tolist()
        runs = coco.frPyObjects({"size": [rows, cols], "counts": counts}, rows, cols)
        yield {
            "segmentation": {"size": [rows, cols], "counts": runs["counts"].decode()},
            "area": len(places),
            "bbox": [left, top, *pixels.shape[::-1]],
        }


def _annotations(item: Item, categories: dict[str, int]) -> list[dict[str, Any]]:
    found = {lesion: item.answers[lesion].pieces for lesion in item.outlined}
    found[_CANNOT_GRADE] = split_mask(item.cannot_grade, WHOLE)
    return [
        {"category_id": categories[name], "iscrowd": int(name == _CANNOT_GRADE), **instance}
        for name, pieces in found.items()
        for instance in _instances(pieces, item.listed.photo.shape)
    ]


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    # A lesion keeps its number from one export of a study to the next.
    names = dict.fromkeys([DRUSEN, _CANNOT_GRADE, *dataset.study.lesions.ever_used()])
    categories = {name: number for number, name in enumerate(names, 1)}

    def make(item: Item) -> tuple[bytes, list[dict[str, Any]]]:
        return encode(dataset.pixels(item), ".png"), _annotations(item, categories)

    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    with Manifest(dataset, folder) as manifest:
        for number, (item, (picture, found)) in enumerate(dataset.each(make, progress), 1):
            file, (rows, cols) = f"images/{item.name}.png", item.listed.photo.shape
            manifest.add(item, {"photo": (file, picture)})
            images.append(
                {
                    "id": number,
                    "file_name": file,
                    "height": rows,
                    "width": cols,
                    "status": item.status,
                    "graded": item.outlined,
                    "unapproved": [name for name in item.outlined if name in item.unapproved],
                }
            )
            for instance in found:
                annotations.append({"id": len(annotations) + 1, "image_id": number, **instance})
        used = {DRUSEN, _CANNOT_GRADE}.union(*(image["graded"] for image in images))
        content = {
            "info": {"description": "Gradings from DrusenStudio"},
            "categories": [
                {"id": categories[name], "name": name} for name in names if name in used
            ],
            "images": images,
            "annotations": annotations,
        }
        write_whole(folder / "annotations.json", json.dumps(content).encode())
