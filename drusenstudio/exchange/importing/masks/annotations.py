"""Reads annotation files: COCO, labelme, GeoJSON, Label Studio, CVAT, ImageJ's ROIs and DICOM SEG."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.masks import coco, cvat, geojson, label_studio, labelme
from drusenstudio.exchange.importing.masks.model import Mask, Patch, Shape

SUFFIXES = (".json", ".geojson", ".xml", ".dcm", ".roi", ".zip")
LARGEST_MB = 256
_SIGNS_OF_DAMAGE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    OSError,
    SyntaxError,  # which includes XML's ParseError
    TypeError,
    ValueError,
)


@contextmanager
def _explained(file: Path) -> Iterator[None]:
    """Turn whatever a malformed file raises into an InputError that names it."""
    try:
        yield
    except InputError:
        raise
    except RecursionError:
        raise InputError(f"{file}: it is nested too deeply to hold annotations") from None
    except MemoryError:
        raise InputError(f"{file}: there is not enough memory to read it") from None
    except _SIGNS_OF_DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{file}: its annotations cannot be read: {cause}") from error


def read_annotations(file: Path) -> list[Mask] | None:
    """A file's masks, with names that are relative to its folder. None if it is of another kind."""
    with _explained(file):
        if file.stat().st_size > LARGEST_MB * 10**6:
            raise InputError(f"{file}: past the limit of {LARGEST_MB} MB for an annotation file")
        masks = _masks_in(file)
    for mask in masks or []:
        mask.patches = partial(_patches, file, mask.patches)
    return masks


def _patches(file: Path, read: Callable[[Shape], Iterable[Patch]], shape: Shape) -> list[Patch]:
    with _explained(file):
        return list(read(shape))


def _masks_in(file: Path) -> list[Mask] | None:
    """Hand a file to the reader of its format, which its suffix and its first entry tell."""
    if file.suffix.lower() == ".dcm":
        from drusenstudio.exchange.importing.masks import dicom_seg

        return dicom_seg.read(file)
    if file.suffix.lower() in (".roi", ".zip"):
        from drusenstudio.exchange.importing.masks import imagej

        return imagej.read(file, LARGEST_MB * 10**6)
    if file.suffix.lower() == ".xml":
        root = ElementTree.parse(file).getroot()
        return cvat.read(file, root) if root.tag == "annotations" else None
    content = json.loads(file.read_bytes())
    entries = content if isinstance(content, list) else [content]
    first = entries[0] if entries and isinstance(entries[0], dict) else {}
    if "shapes" in first:
        return labelme.read(file, content)
    if first.get("type") in ("Feature", "FeatureCollection") or file.suffix.lower() == ".geojson":
        return geojson.read(file, first.get("features", entries))
    if "annotations" in first:
        return label_studio.read(file, entries) if "data" in first else coco.read(file, content)
    return None
