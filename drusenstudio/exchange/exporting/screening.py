"""Looks for burnt-in text in the pictures of a de-identified export, and takes the user's word."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from drusenstudio.errors import InputError
from drusenstudio.fundus.text import Box, Text, find_text, mask_of
from drusenstudio.names import folded
from drusenstudio.study import Photo, Study

_OUTLINE = 0, 255, 255


class HeldBackError(InputError):
    """A picture may show text, so it stays until someone has looked at it."""


class Screening:
    """What was found in each photograph, and what the user decided where that was doubtful.

    Text that is sure is always blanked. A decision holds for the exports that share this object.
    """

    def __init__(self, study: Study) -> None:
        self._study = study
        self._found: dict[Photo, Text] = {}
        self._is_text: dict[Photo, bool] = {}

    def _within_field(self, photo: Photo) -> np.ndarray:
        library = self._study.library
        return library.field(photo).blanked(library.pixels(photo))

    def _text(self, photo: Photo) -> Text:
        if photo not in self._found:
            self._found[photo] = find_text(self._within_field(photo))
        return self._found[photo]

    def decide(self, photo: Photo, is_text: bool) -> None:
        """Let a photograph go: with its doubtful parts blanked if they are text, or else intact."""
        self._is_text[photo] = is_text

    def decide_by_name(self, release: Iterable[str], blank: Iterable[str]) -> None:
        """Decide for photographs that are given by their codes, file names or paths."""
        for names, is_text in ((release, False), (blank, True)):
            for name in names:
                self.decide(self._named(name), is_text)

    def _named(self, name: str) -> Photo:
        study, path = self._study, Path(name)
        found = [
            photo
            for photo in study.photos
            if folded(name) == folded(photo.name)
            or path.stem == self.code(photo)
            or path.absolute() == Path(photo.source)
        ]
        if len(found) != 1:
            raise InputError(
                f"{name}: {len(found) or 'no'} photographs in the study have this name. "
                "Give the code under which it was held back."
            )
        return found[0]

    def code(self, photo: Photo) -> str:
        """The name that the photograph has in a de-identified export."""
        return self._study.codes.of("photo", photo.file)

    def holds_back(self, photo: Photo) -> bool:
        """Whether the photograph has a doubtful part that nobody has decided on."""
        return bool(self._text(photo).doubtful) and photo not in self._is_text

    def boxes(self, photo: Photo) -> tuple[Box, ...]:
        """The parts to blank. Raises HeldBackError if the user must look first."""
        if self.holds_back(photo):
            raise HeldBackError(
                f"{photo.name}: held back as {self.code(photo)}, since it may show text. "
                "The command's --review DIR shows it, and --release or --blank lets it go."
            )
        text = self._text(photo)
        return text.sure + (text.doubtful if self._is_text.get(photo) else ())

    def blanked(self, photo: Photo) -> np.ndarray:
        """The picture as it may leave: black outside the field, and wherever there is text."""
        return self._without(photo, self.boxes(photo))

    def _without(self, photo: Photo, boxes: tuple[Box, ...]) -> np.ndarray:
        pixels = self._within_field(photo)
        if boxes:
            pixels[mask_of(boxes, photo.shape)] = 0
        return pixels

    def preview(self, photo: Photo) -> np.ndarray:
        """The picture as it would leave if it were released, with its doubtful parts outlined."""
        text = self._text(photo)
        pixels, width = self._without(photo, text.sure), max(1, max(photo.shape) // 500)
        for rows, cols in text.doubtful:
            cv2.rectangle(pixels, (cols.start, rows.start), (cols.stop, rows.stop), _OUTLINE, width)
        return pixels

    def close_up(self, photo: Photo) -> Box:
        """The part of the preview that holds everything doubtful, with some room around it."""
        room = max(photo.shape) // 20
        rows, cols = (
            slice(
                max(0, min(one.start for one in sides) - room),
                max(one.stop for one in sides) + room,
            )
            for sides in zip(*self._text(photo).doubtful, strict=True)
        )
        return rows, cols
