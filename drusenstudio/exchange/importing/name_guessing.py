"""Proposes a pattern for some photographs' names. It is only ever used once a person has seen it."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from drusenstudio.exchange.importing.matching import PHOTO_FOLDERS, without_suffix
from drusenstudio.exchange.importing.name_patterns import DATE, EYE, WILDCARD, NamePattern, Names

_MOST_LOOKED_AT, _MOST_TRIED, _MOST_FOLDERS = 100, 12, 3
_KNOWN_WORD = re.compile(
    rf"(?<![^\W_])(?:(?P<date>{DATE})|(?P<eye>{EYE})|(?P<prefix>visit[-_ ]?|v)\d+"
    r"|(?P<visit>baseline|screening|(?:month|week|year)[-_ ]?\d+))(?![^\W_])",
    re.IGNORECASE,
)
_SAYS_NOBODY = re.compile(r"(img|image|dsc|photo|fundus|cfp|colou?r|macula)[-_ \d]*", re.IGNORECASE)
_BETWEEN_WORDS = re.compile(r"([-_. ]*)(.*?)([-_. ]*)", re.DOTALL)

_Piece = tuple[str, str]
"""A part of a pattern, with the text that it stands for."""


def guess_pattern(photos: Sequence[Path]) -> str:
    """The likeliest pattern, or "" unless most names show an eye, a visit or a date."""
    sample = photos[:: len(photos) // _MOST_LOOKED_AT + 1]
    proposed = Counter(pattern for photo in sample for pattern in _patterns_for(photo))
    best, best_score = "", (0, 0)
    for pattern, _ in proposed.most_common(_MOST_TRIED):
        found = Names(NamePattern(pattern), sample).found
        # Of two patterns that read as many names, the better tells more photographs apart.
        score = len(found), len({tuple(details.values()) for details in found.values()})
        if 2 * len(found) >= len(sample) and score > best_score:
            best, best_score = pattern, score
    return best


def _patterns_for(photo: Path) -> Iterator[str]:
    """One pattern for each unexplained part of a path that might be the subject, nearest first."""
    *folders, file = Path(os.path.abspath(photo)).parts[1:]
    pieces: list[_Piece] = []
    for name in [without_suffix(file), *folders[::-1][:_MOST_FOLDERS]]:
        own = _pieces_of(name)
        pieces = [*own, ("/", "/"), *pieces] if pieces else own
        parts = [part for part, _ in pieces]
        if not any("{" in part for part in parts):
            continue
        subjects = [
            place
            for place, (part, text) in enumerate(own)
            if part == WILDCARD and not _SAYS_NOBODY.fullmatch(text) and text not in PHOTO_FOLDERS
        ]
        for place in subjects:
            yield "".join([*parts[:place], "{subject}", *parts[place + 1 :]])
        if subjects and len(pieces) > len(own):  # no folder further out is the subject's
            return


def _pieces_of(name: str) -> list[_Piece]:
    """Cut a name into its eye, visit and date, their separators, and wildcards for the rest."""
    pieces, start = [], 0
    for word in _KNOWN_WORD.finditer(name):
        field = f"{word['prefix']}{{visit}}" if word["prefix"] else f"{{{word.lastgroup}}}"
        pieces += [*_unexplained(name[start : word.start()]), (field, word[0])]
        start = word.end()
    return pieces + _unexplained(name[start:])


def _unexplained(text: str) -> list[_Piece]:
    match = _BETWEEN_WORDS.fullmatch(text)
    assert match  # it matches any text
    before, middle, after = match.groups()
    pieces = (before, before), (WILDCARD, middle), (after, after)
    return [piece for piece in pieces if piece[1]]
