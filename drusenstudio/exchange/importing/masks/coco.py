"""Reads COCO instances, as CVAT, Label Studio, Roboflow and DrusenStudio write them."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from drusenstudio.exchange.importing.masks import shapes
from drusenstudio.exchange.importing.masks.model import Mask, Patch, Shape
from drusenstudio.exchange.importing.masks.naming import with_names_before_upload
from drusenstudio.fundus.masks import check_mask_size


def read(file: Path, content: dict[str, Any]) -> list[Mask]:
    """One mask for each image that the file lists."""
    labels = {one["id"]: str(one["name"]) for one in content["categories"]}
    found = defaultdict(list)
    for one in content["annotations"]:
        found[one["image_id"]].append((labels[one["category_id"]], one.get("segmentation")))
    images = content["images"]
    if len({image["id"] for image in images}) < len(images):
        raise ValueError("two images have one id, so their annotations cannot be told apart")
    paths = [image["file_name"].replace("\\", "/") for image in images]
    return [
        Mask(
            file,
            names,
            [label for label, _ in found[image["id"]]],
            partial(_patches, file, image, found[image["id"]]),
            offered=list(labels.values()),
            graded=list(map(str, image["graded"])) if "graded" in image else None,
            unapproved=_unapproved(image, list(labels.values())),
            picture=file.parent / names[0],
            lists_images="COCO",
        )
        for image, names in zip(images, with_names_before_upload(paths), strict=True)
    ]


def _unapproved(image: dict[str, Any], labels: list[str]) -> list[str]:
    """The labels that our own export marked as predictions.

    The first release gave only a status for the whole image.
    """
    whole = labels if image.get("status") == "unapproved" else []
    return list(map(str, image.get("unapproved", whole)))


def _patches(
    file: Path, image: dict[str, Any], found: list[tuple[str, Any]], shape: Shape
) -> list[Patch]:
    check_mask_size(file, (image["height"], image["width"]), shape)
    return shapes.largest_first(
        patch for label, outline in found for patch in _outlined(file, label, outline, shape)
    )


def _outlined(file: Path, label: str, segmentation: Any, shape: Shape) -> Iterator[Patch]:
    if isinstance(segmentation, dict):
        check_mask_size(file, tuple(segmentation["size"]), shape)
        runs = segmentation["counts"]
        runs = shapes.text_runs(runs) if isinstance(runs, str) else runs
        columns, left = shapes.run_lines(runs, shape[1], shape[0])
        yield shapes.cropped(label, columns.T, 0, left)
    elif segmentation:
        yield from (shapes.polygon(label, shape, outline) for outline in segmentation)
    else:
        yield shapes.no_area(label, "box with no outline")
