"""Reads the JSON that Label Studio exports by default. Its points are percentages."""

import io
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from drusenstudio.exchange.importing.masks import shapes
from drusenstudio.exchange.importing.masks.model import Mask, Patch, Shape
from drusenstudio.exchange.importing.masks.naming import with_names_before_upload
from drusenstudio.fundus.masks import check_mask_size


def read(file: Path, tasks: list[dict[str, Any]]) -> list[Mask]:
    """One mask for each annotation that was not skipped. A task with two then has two masks."""
    pictures = [
        task["data"].get("image") or next(iter(task["data"].values()), "") for task in tasks
    ]
    paths = [unquote(picture).removeprefix("/data/local-files/?d=") for picture in pictures]
    masks = []
    for task, names in zip(tasks, with_names_before_upload(paths), strict=True):
        for annotation in task["annotations"]:
            if not annotation.get("was_cancelled"):
                found = _labelled(annotation["result"])
                labels = [label for label, _ in found]
                masks.append(Mask(file, names, labels, partial(_patches, file, found)))
    return masks


def _labelled(results: list[dict[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
    """Each region with each of its labels, which may come in a result of their own."""
    regions: dict[object, dict[str, Any]] = {}
    labels: dict[object, list[str]] = {}
    for place, one in enumerate(results):
        if "original_width" in one:
            key = one.get("id", place)
            regions.setdefault(key, one)
            labels.setdefault(key, []).extend(
                one["value"].get(one["type"], []) if one["type"].endswith("labels") else []
            )
    return [
        (str(label), one)
        for key, one in regions.items()
        for label in labels[key] or ["unclassified"]
    ]


def _patches(file: Path, found: list[tuple[str, dict[str, Any]]], shape: Shape) -> list[Patch]:
    for _, one in found:
        check_mask_size(file, (one["original_height"], one["original_width"]), shape)
    return shapes.largest_first(_patch(label, one["value"], shape) for label, one in found)


def _patch(label: str, value: dict[str, Any], shape: Shape) -> Patch:
    if "rle" in value:
        return shapes.cropped(label, _brushed(value["rle"], shape))
    scale, degrees = np.array(shape[::-1]) / 100, value.get("rotation", 0)
    if "points" in value:
        return shapes.polygon(label, shape, value["points"] * scale)
    x, y = scale * (value["x"], value["y"])
    if "radiusX" in value:
        across, down = scale * (value["radiusX"], value["radiusY"])
        return shapes.polygon(label, shape, shapes.ellipse_points(x, y, across, down, degrees))
    if "height" in value:
        corners = shapes.box_points(x, y, *((x, y) + scale * (value["width"], value["height"])))
        return shapes.polygon(label, shape, shapes.turned(corners, (x, y), degrees))
    return shapes.no_area(label, "point")


def _brushed(stored: list[int], shape: Shape) -> np.ndarray:
    """Decode a brush's RGBA picture, which is a stream of bits, and return where it is opaque.

    The stream gives the count of values, their width and four widths for lengths. Then each
    block has a flag, a length, and either one value to repeat or that many values.
    """
    bits = io.StringIO("".join(f"{byte:08b}" for byte in bytes(stored)))

    def take(width: int) -> int:
        return int(bits.read(width), 2)

    count, width = take(32), take(5) + 1
    length_widths = [take(4) + 1 for _ in range(4)]
    if count != 4 * shape[0] * shape[1]:
        raise ValueError("a brush stroke's runs do not fill the picture")
    values, done = np.zeros(count, np.uint8), 0
    while done < count:
        repeated, length = take(1), take(length_widths[take(2)]) + 1
        values[done : done + length] = (
            take(width) if repeated else [take(width) for _ in range(length)]
        )
        done += length
    alpha = values[3::4].reshape(shape)
    return np.asarray(alpha > alpha.max() // 2)
