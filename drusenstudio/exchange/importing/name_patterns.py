"""Reads a photograph's subject, eye, visit and date from the names of its file and folders."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from drusenstudio.errors import InputError
from drusenstudio.exchange.importing.matching import all_named, without_suffix
from drusenstudio.grading.details import TEXTS, Details

EXAMPLE = "{subject}_{eye}_visit{visit}"
EYE = "od|os|right|left|re|le|r|l"
DATE = r"(?:19|20)\d\d[-_. ]?(?:0[1-9]|1[0-2])[-_. ]?[0-3]\d"
WILDCARD = "*"

_TEXT = r"[^/]*[^/\s][^/]*"
_SHAPES = {
    "{subject}": _TEXT,
    "{eye}": EYE,
    "{visit}": _TEXT,
    "{date}": DATE,
    "{day}": r"0?[1-9]|[12]\d|3[01]",
    "{month}": "0?[1-9]|1[0-2]",
    "{year}": r"(?:19|20)\d\d",
    WILDCARD: "[^/]*",
}
_DATE_PARTS = "{year}", "{month}", "{day}"
_MOST_READINGS = 200  # of one name, past which it is ambiguous whatever they say

_Reading = tuple[tuple[str, str], ...]
"""One way to match a name: each field of the pattern, with the text that it took."""


class NamePattern:
    """A pattern such as "{subject}/{eye}_{date}*", which must match the whole end of a path.

    Its fields are subject, eye, visit and date, or day, month and year in place of date. A star
    stands for any text within one name, and a slash parts folders. Case and the suffix are ignored.
    Raises InputError for a pattern that cannot be used.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        plain = unicodedata.normalize("NFC", text.strip().replace("\\", "/").strip("/"))
        pieces = re.split(r"(\{[^{}]*\}|\*)", without_suffix(plain).removesuffix(".*"))
        self._pieces = [piece.lower() for piece in pieces if piece]
        self._depth = plain.count("/") + 1
        self._check()
        self._shapes = [
            re.compile(_SHAPES.get(piece) or re.escape(piece), re.IGNORECASE)
            for piece in self._pieces
        ]

    def _check(self) -> None:
        fields = {piece for piece in self._pieces if "{" in piece or "}" in piece}
        known = ", ".join(name for name in _SHAPES if name != WILDCARD)
        if unknown := sorted(fields - _SHAPES.keys()):
            raise InputError(f"the pattern has {unknown[0]}, but its fields can only be {known}")
        if not fields:
            raise InputError(f"the pattern {self.text!r} has no field. An example is {EXAMPLE}")
        date_parts = fields.intersection(_DATE_PARTS)
        if date_parts and (len(date_parts) < len(_DATE_PARTS) or "{date}" in fields):
            raise InputError("the pattern needs either {date} or all of {day}, {month} and {year}")

    def shown(self, photo: Path) -> str:
        """The end of a path that the pattern is matched against, with its suffix."""
        parts = Path(os.path.abspath(photo)).parts[1:]
        return unicodedata.normalize("NFC", "/".join(parts[-self._depth :]))

    def read(self, photo: Path) -> dict[str, str] | None:
        """The details in a photograph's name, or None if it does not match.

        Raises InputError if it matches in ways that give different details.
        """
        found: list[dict[str, str]] = []
        readings = self._readings(without_suffix(self.shown(photo)))
        for details in filter(None, map(_details, readings)):
            if details not in found:
                found.append(details)
        if len(found) > 1:
            first, second = found[:2]
            name = next(name for name in first if first[name] != second[name])
            raise InputError(
                f"{photo}: the {name} could be {first[name]} or {second[name]}, since the name "
                "matches in more than one way. Spell out more of it in the pattern."
            )
        if len(readings) >= _MOST_READINGS:
            raise InputError(f"{photo}: its name matches in too many ways. Use fewer fields.")
        return found[0] if found else None

    def _readings(self, name: str) -> list[_Reading]:
        """Every way to match a name. A regular expression would give only the first."""

        @cache
        def from_here(index: int, start: int) -> list[_Reading]:
            if index == len(self._pieces):
                return [()] if start == len(name) else []
            piece, found = self._pieces[index], set[_Reading]()
            for end in self._ends(index, name, start):
                taken = ((piece, name[start:end]),) if piece.startswith("{") else ()
                found.update(taken + rest for rest in from_here(index + 1, end))
                if len(found) >= _MOST_READINGS:
                    break
            return sorted(found)[:_MOST_READINGS]

        return from_here(0, 0)

    def _ends(self, index: int, name: str, start: int) -> Iterator[int]:
        """The places at which a piece of the pattern could end, if it begins at `start`."""
        shape = self._shapes[index]
        if self._pieces[index] in _SHAPES:
            ends = range(start, len(name) + 1)
            yield from (end for end in ends if shape.fullmatch(name, start, end))
        elif literal := shape.match(name, start):
            yield literal.end()


def _details(reading: _Reading) -> dict[str, str] | None:
    """What a reading says. None if a repeated field differs, or if its date does not exist."""
    texts: dict[str, str] = {}
    for field, text in reading:
        if texts.setdefault(field, text).casefold() != text.casefold():
            return None
    if "{year}" in texts:
        texts["{date}"] = "".join(texts.pop(part).zfill(2) for part in _DATE_PARTS)
    values = {field.strip("{}"): text for field, text in texts.items()}
    if "date" in values:
        values["date"] = re.sub(r"\D", "", values["date"])
    try:
        checked = Details.checked(**values)
    except InputError:
        return None
    return {name: getattr(checked, name) for name in TEXTS if name in values}


class Names:
    """What a pattern reads from each of some photographs' names.

    Each photograph is in one of `found`, `unmatched` and `ambiguous`, which holds the reason.
    """

    def __init__(self, pattern: NamePattern, photos: Iterable[Path]) -> None:
        self.pattern = pattern
        self.found: dict[Path, dict[str, str]] = {}
        self.unmatched: list[Path] = []
        self.ambiguous: dict[Path, str] = {}
        for photo in photos:
            try:
                details = pattern.read(photo)
            except InputError as error:
                self.ambiguous[photo] = str(error)
                continue
            if details:
                self.found[photo] = details
            else:
                self.unmatched.append(photo)

    @property
    def notes(self) -> list[str]:
        """A line with every name that did not match, if any."""
        return all_named(f"Names that do not match {self.pattern.text}", self.unmatched)

    def require_some(self) -> None:
        """Raise InputError if no name could be read, since the pattern is then mistaken."""
        if self.ambiguous and not self.found:
            raise InputError(next(iter(self.ambiguous.values())))
        if self.unmatched and not self.found:
            raise InputError(
                f"no name matches the pattern {self.pattern.text}. "
                f"The first is {self.pattern.shown(self.unmatched[0])}."
            )

    def of(self, photo: Path) -> dict[str, str]:
        """The details in a photograph's name, if any. Raises InputError if they are ambiguous."""
        if photo in self.ambiguous:
            raise InputError(self.ambiguous[photo])
        return self.found.get(photo, {})
