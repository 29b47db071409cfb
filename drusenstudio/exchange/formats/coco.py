"""COCO instances: one for each druse, as run lengths, which keep holes and single pixels."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from pycocotools import mask as coco

from drusenstudio.exchange.dataset import Dataset
from drusenstudio.exchange.manifest import Manifest
from drusenstudio.files import write_whole
from drusenstudio.labels import Mark
from drusenstudio.parallel import Progress
from drusenstudio.render.overlay import encode

_CATEGORIES = {Mark.DRUSEN: (1, "drusen"), Mark.CANNOT_GRADE: (2, "cannot grade")}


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
        runs = coco.frPyObjects({"size": [rows, cols], "counts": counts}, rows, cols)[
            "counts"
        ].decode()
        yield {
            "segmentation": {"size": [rows, cols], "counts": runs},
            "area": area,
            "bbox": [left, top, width, height],
        }


def write(dataset: Dataset, folder: Path, progress: Progress | None) -> None:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    with Manifest(dataset, folder) as manifest:
        for number, item in enumerate(dataset.items(progress), 1):
            file, marks = f"images/{item.name}.png", item.marks
            manifest.add(item, photo=(file, encode(dataset.pixels(item), ".png")))
            size = {"height": marks.shape[0], "width": marks.shape[1]}
            images.append({"id": number, "file_name": file, **size, "status": item.status})
            for mark, (category, _) in _CATEGORIES.items():
                about = {
                    "image_id": number,
                    "category_id": category,
                    "iscrowd": int(mark == Mark.CANNOT_GRADE),
                }
                for instance in _instances(marks == mark.value):
                    annotations.append({"id": len(annotations) + 1, **about, **instance})
        content = {
            "info": {"description": "Drusen gradings from DrusenStudio"},
            "categories": [{"id": number, "name": name} for number, name in _CATEGORIES.values()],
            "images": images,
            "annotations": annotations,
        }
        write_whole(folder / "annotations.json", json.dumps(content).encode())
