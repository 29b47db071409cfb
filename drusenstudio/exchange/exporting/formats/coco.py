"""COCO instances: one for each druse, as run lengths, which keep holes and single pixels."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco

from drusenstudio.exchange.exporting.dataset import Dataset, Item
from drusenstudio.exchange.exporting.manifest import Manifest
from drusenstudio.files import write_whole
from drusenstudio.labels import Mark
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import encode

_CATEGORIES = {Mark.LESION: (1, "drusen"), Mark.CANNOT_GRADE: (2, "cannot grade")}


def _instances(mask: np.ndarray) -> Iterator[dict[str, Any]]:
    rows, cols = mask.shape
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    for label, (left, top, width, height, area) in enumerate(stats[1:].tolist(), 1):
        # Runs go down the columns. Finding them within the box spares a whole frame a druse.
        x, y = np.nonzero(np.equal(labels[top : top + height, left : left + width].T, label))
        places = (x + left) * rows + y + top
        breaks = np.flatnonzero(np.diff(places) > 1)
        edges = np.c_[places[np.r_[0, breaks + 1]], places[np.r_[breaks, -1]] + 1].ravel()
        counts = np.trim_zeros(np.diff(np.r_[0, edges, rows * cols]), "b").tolist()
        runs = coco.frPyObjects({"size": [rows, cols], "counts": counts}, rows, cols)
        yield {
            "segmentation": {"size": [rows, cols], "counts": runs["counts"].decode()},
            "area": area,
            "bbox": [left, top, width, height],
        }


def _annotations(marks: np.ndarray) -> list[dict[str, Any]]:
    return [
        {"category_id": category, "iscrowd": int(mark == Mark.CANNOT_GRADE), **instance}
        for mark, (category, _) in _CATEGORIES.items()
        if (mask := marks == mark.value).any()
        for instance in _instances(mask)
    ]


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    def make(item: Item) -> tuple[bytes, list[dict[str, Any]]]:
        return encode(dataset.pixels(item), ".png"), _annotations(item.marks)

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
                }
            )
            for instance in found:
                annotations.append({"id": len(annotations) + 1, "image_id": number, **instance})
        content = {
            "info": {"description": "Drusen gradings from DrusenStudio"},
            "categories": [{"id": number, "name": name} for number, name in _CATEGORIES.values()],
            "images": images,
            "annotations": annotations,
        }
        write_whole(folder / "annotations.json", json.dumps(content).encode())
