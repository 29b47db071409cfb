"""The user's answers for a batch of pictures, and the notes that ask for those still needed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from drusenstudio.errors import NotRedFreeError
from drusenstudio.fundus.limits import MOST_STRETCH, stretch_in_words, times_stretched
from drusenstudio.grading.details import TAG, source
from drusenstudio.grading.geometry import Geometry
from drusenstudio.names import listed


@dataclass(frozen=True)
class Choices:
    """`red_free` says that the grey pictures are red-free photographs.

    `scale_from` and `side_from` are "tag" or "picture". They act only where the two disagree.
    """

    red_free: bool = False
    scale_from: str | None = None
    side_from: str | None = None

    def __post_init__(self) -> None:
        source(self.scale_from)
        source(self.side_from)

    def detail_changes(self, geometry: Geometry) -> dict[str, Any]:
        """The changes to a photograph's details that answer its open questions."""
        changes: dict[str, Any] = {}
        if self.scale_from and geometry.scale_question:
            changes["scale_from"] = source(self.scale_from)
        if self.side_from and geometry.rival_eyes and geometry.side_question:
            tagged, shown = geometry.rival_eyes
            changes["eye"] = tagged if source(self.side_from) == TAG else shown
        return changes


def questions(file: Path, geometry: Geometry) -> list[str]:
    """Notes that say why a photograph's numbers are withheld, and which option settles it."""
    asked = {"--scale-from": geometry.scale_question, "--side-from": geometry.side_question}
    if times_stretched(geometry.pixel_aspect) > MOST_STRETCH and not geometry.scale_question:
        return [f"{file}: its numbers are withheld: {stretch_in_words(geometry.pixel_aspect)}"]
    return [
        f"{file}: its numbers are withheld until you {question}. "
        f"Choose in the window, or give {option} tag or {option} picture."
        for option, question in asked.items()
        if question
    ]


def uncertain_scales(files: list[Path]) -> list[str]:
    """A note that names the photographs whose scale rests on a guessed disc, if there are any."""
    return listed("The scale is uncertain, as the disc's centre is at or past the edge, in", files)


def refusal(error: Exception) -> str:
    """An error's message, with the option that overrules it if there is one."""
    advice = ". If it is a red-free photograph, say so with --red-free."
    return f"{error}{advice if isinstance(error, NotRedFreeError) else ''}"
