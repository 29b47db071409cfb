"""Reads labelme's JSON, which has one file for each photograph."""

import base64
import io
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from drusenstudio.exchange.importing.masks import shapes
from drusenstudio.exchange.importing.masks.model import Mask, Patch, Shape
from drusenstudio.fundus.masks import check_mask_size


def read(file: Path, content: dict[str, Any]) -> list[Mask]:
    """The file's one mask, for the photograph that has the file's name."""
    labels = [str(one["label"]) for one in content["shapes"]]
    picture = file.parent / str(content.get("imagePath")).replace("\\", "/")
    return [Mask(file, [file.stem], labels, partial(_patches, file), picture=picture)]


def _patches(file: Path, shape: Shape) -> Iterator[Patch]:
    """Draw the shapes in order, so that later ones lie on top.

    The file is read again here, since each may embed a whole photograph and is too large to keep.
    """
    content = json.loads(file.read_bytes())
    check_mask_size(file, (content["imageHeight"], content["imageWidth"]), shape)
    for one in content["shapes"]:
        label, kind = str(one["label"]), one.get("shape_type") or "polygon"
        if kind in ("polygon", "oriented_rectangle", "rectangle", "circle"):
            yield shapes.drawn(label, shape, kind, one["points"])
        elif kind == "mask":
            left, top = map(int, one["points"][0])
            with Image.open(io.BytesIO(base64.b64decode(one["mask"])), formats=["PNG"]) as stencil:
                if stencil.width > shape[1] + 1 or stencil.height > shape[0] + 1:
                    raise ValueError("a shape is larger than the picture")
                yield Patch(label, np.asarray(stencil.convert("L")) > 0, top, left)
        else:
            yield shapes.no_area(label, kind)
