"""What a picture's file says of itself."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Header:
    """What a file says of its picture, apart from the pixels.

    `details` are named as in `Details`, and `frames` counts the file's frames or pages.
    `other_kind` names what the file is, if it says that it is no ordinary fundus photograph.
    """

    details: dict[str, Any] = field(default_factory=dict)
    other_kind: str = ""
    red_free: bool = False
    frames: int = 1
    is_dicom: bool = False
