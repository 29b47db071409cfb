"""The values in an array of marks."""

from enum import IntEnum


class Mark(IntEnum):
    UNPAINTED = 0
    DRUSEN = 1
    BACKGROUND = 2
    CANNOT_GRADE = 3


BRUSHES = {
    "drusen": Mark.DRUSEN,
    "background": Mark.BACKGROUND,
    "cannot grade": Mark.CANNOT_GRADE,
    "erase": Mark.UNPAINTED,
}
