"""Reads QuPath's GeoJSON, which has one file for each photograph and counts in pixels."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from drusenstudio.exchange.importing.masks import shapes
from drusenstudio.exchange.importing.masks.model import Mask, Patch, Shape


def read(file: Path, features: list[dict[str, Any]]) -> list[Mask]:
    """The file's one mask, for the photograph that has the file's name."""
    found = [(_label(one.get("properties") or {}), one["geometry"]) for one in features]
    return [Mask(file, [file.stem], [label for label, _ in found], partial(_patches, found))]


def _label(properties: dict[str, Any]) -> str:
    given = properties.get("classification") or {}
    if isinstance(given, dict):
        given = given.get("name") or ": ".join(given.get("names", []))
    return str(given or properties.get("name") or "unclassified")


def _patches(found: list[tuple[str, Any]], shape: Shape) -> list[Patch]:
    return shapes.largest_first(
        patch for label, geometry in found for patch in _filled(label, geometry, shape)
    )


def _filled(label: str, geometry: dict[str, Any], shape: Shape) -> Iterator[Patch]:
    kind = geometry["type"]
    if kind == "GeometryCollection":
        for part in geometry["geometries"]:
            yield from _filled(label, part, shape)
    elif kind in ("Polygon", "MultiPolygon"):
        for rings in [geometry["coordinates"]] if kind == "Polygon" else geometry["coordinates"]:
            outline, *holes = ([point[:2] for point in ring] for ring in rings)
            shapes.require_in_picture(outline, shape)
            yield shapes.polygon(label, shape, outline, holes)
    else:
        yield shapes.no_area(label, kind)
