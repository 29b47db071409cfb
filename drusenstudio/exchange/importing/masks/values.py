"""Works out what the values in a set of mask pictures mean, where only one reading is possible.

The whole set is judged together, since a file that holds only the value 2 says little by itself.
"""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from drusenstudio.exchange.importing.masks.model import BACKGROUND, CANNOT_GRADE
from drusenstudio.fundus.masks import BLANK, Coding, MaskPicture, colour_name
from drusenstudio.tables import read_text

_WHITES = {"255", "65535"}


class Look(NamedTuple):
    """What is kept of a mask picture between looking at the set and importing it."""

    shares: dict[str, float]
    corner: str | None
    coding: Coding
    lesion: str | None

    @classmethod
    def at(cls, picture: MaskPicture) -> "Look":
        """Summarise a picture, without keeping its pixels."""
        return cls(picture.shares(), picture.corner(), picture.coding, picture.lesion)

    @property
    def filling(self) -> str | None:
        """The class that covers more of the picture than any lesion could, if one does."""
        inks = (name for name, share in self.shares.items() if share > 0.4 and name != BLANK)
        return next(inks, None)


def spellings(value: str) -> list[str]:
    """A class's name, and then a palette entry's number and its colour by themselves."""
    entry = re.fullmatch(r"(\d+) \((.+)\)", value)
    return [value, *entry.groups()] if entry else [value]


def in_order(value: str) -> tuple[int, str]:
    """A sorting key for classes' names, which puts numbers by size and before colours."""
    number = re.match(r"\d+", value)
    return (int(number[0]) if number else 2**16, value)


def exported_levels(lesion: str | None) -> dict[str, str | None]:
    """The meanings in a mask that DrusenStudio wrote."""
    return {BLANK: BACKGROUND, "128": CANNOT_GRADE, "255": lesion}


def evident(looks: Sequence[Look], lesion: str | None) -> dict[str, str | None]:
    """The meanings that the pictures leave no doubt about, if they show one `lesion`."""
    values = {name for look in looks for name in look.shares}
    inks = values - {BLANK}
    filling = {look.filling for look in looks if look.filling}
    on_white = all(look.filling and look.filling == look.corner for look in looks)
    if BLANK in values and inks <= _WHITES and on_white:
        return {name: lesion if name == BLANK else BACKGROUND for name in values}
    if inks == {"128", "255"} and "255" not in filling:
        return exported_levels(lesion)
    found: dict[str, str | None] = {BLANK: BACKGROUND}
    ranges = sorted(name for name in inks if "-" in name)
    lower = [name for name in ranges if name.startswith("0-")]
    if lower == ranges:  # nothing reaches the upper range, so these are more likely classes
        lower = []
    for low in lower:
        # A healthy eye's probability map may hold only a few faint levels.
        faint = (one for one in inks if one.isdecimal() and int(one) <= int(low[2:]))
        found |= dict.fromkeys([low, *faint], BACKGROUND)
    codings = {look.coding for look in looks if look.shares.keys() - {BLANK}}
    if filling or Coding.PROBABILITY in codings:
        return found
    numbered = Coding.NUMBERED in codings and Coding.CLASSES not in codings
    # Programs differ on whether "on" is 1 or white, but no file then holds both.
    on_or_off = {spellings(name)[0] for name in inks} <= {"1", *_WHITES} and all(
        len(look.shares.keys() - {BLANK}) < 2 for look in looks
    )
    if numbered or on_or_off or (len(inks) == 1 and inks != {"128"}):
        return found | dict.fromkeys(inks, lesion)
    return found


def filling_all(looks: Sequence[Look]) -> set[str]:
    """The classes that fill every picture, and so are background once a lesion has been named."""
    fillings = {look.filling for look in looks}
    return {name for name in fillings if name} if len(fillings) == 1 else set()


LEGENDS = ("labelmap.txt", "label_colors.txt", "class_names.txt", "_classes.csv")


def read_legend(file: Path) -> dict[str, str]:
    """The label of each value or colour, from the list that CVAT, labelme or Roboflow writes."""
    legend: dict[str, str] = {}
    lines = [line.strip() for line in read_text(file).splitlines()]
    for number, line in enumerate(one for one in lines if one and not one.startswith("#")):
        colour = re.fullmatch(
            r"(?P<label>.+?):(?P<rgb>\d{1,3},\d{1,3},\d{1,3}):.*", line
        ) or re.fullmatch(r"(?P<rgb>\d{1,3} \d{1,3} \d{1,3}) (?P<label>.+)", line)
        if colour:
            value = colour_name(*map(int, re.split("[ ,]", colour["rgb"])))
            label = colour["label"]
        elif file.name == "class_names.txt":
            value, label = str(number), line
        elif numbered := re.fullmatch(r"(\d+), *(.+)", line):
            value, label = numbered.groups()
        else:
            continue
        # Two labels in one colour become one that nothing recognises, so the user is asked.
        legend[value] = f"{legend[value]} or {label}" if value in legend else label
    return legend
