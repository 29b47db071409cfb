"""Reads the XML that CVAT exports as "CVAT for images"."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from drusenstudio.exchange.importing.masks import shapes
from drusenstudio.exchange.importing.masks.model import Mask, Patch, Shape
from drusenstudio.fundus.masks import check_mask_size


def read(file: Path, root: Element) -> list[Mask]:
    """One mask for each image that the file lists."""
    offered = [name.text or "" for name in root.iterfind("meta//labels/label/name")]
    return [
        Mask(
            file,
            [image.attrib["name"]],
            [one.attrib["label"] for one in _shapes_of(image)],
            partial(_patches, file, image),
            offered=offered,
            lists_images="CVAT",
        )
        for image in root.iterfind("image")
    ]


def _shapes_of(image: Element) -> list[Element]:
    """The shapes without the tags, which label a whole picture."""
    return [one for one in image if one.tag != "tag"]


def _patches(file: Path, image: Element, shape: Shape) -> Iterator[Patch]:
    check_mask_size(file, (int(image.attrib["height"]), int(image.attrib["width"])), shape)
    found = [(int(one.get("z_order", 0)), _patch(one, shape)) for one in _shapes_of(image)]
    for layer in sorted({layer for layer, _ in found}):
        yield from shapes.largest_first(patch for level, patch in found if level == layer)


def _patch(one: Element, shape: Shape) -> Patch:
    def numbers(*names: str) -> list[float]:
        return [float(one.attrib[name]) for name in names]

    label, degrees = one.attrib["label"], float(one.get("rotation", 0))
    if one.tag == "polygon":
        return shapes.polygon(label, shape, one.attrib["points"].replace(";", ",").split(","))
    if one.tag == "ellipse":
        x, y, across, down = numbers("cx", "cy", "rx", "ry")
        return shapes.polygon(label, shape, shapes.ellipse_points(x, y, across, down, degrees))
    if one.tag == "box":
        x0, y0, x1, y1 = numbers("xtl", "ytl", "xbr", "ybr")
        corners, centre = shapes.box_points(x0, y0, x1, y1), ((x0 + x1) / 2, (y0 + y1) / 2)
        return shapes.polygon(label, shape, shapes.turned(corners, centre, degrees))
    if one.tag == "mask":
        left, top, cols, rows = map(int, numbers("left", "top", "width", "height"))
        if cols > shape[1] + 1 or rows > shape[0] + 1:
            raise ValueError("a shape is larger than the picture")
        lines, skipped = shapes.run_lines(list(map(int, one.attrib["rle"].split(","))), rows, cols)
        return Patch(label, lines, top + skipped, left)
    return shapes.no_area(label, one.tag)
