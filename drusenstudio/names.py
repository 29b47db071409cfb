"""When two spellings are one name, and how to sort and list many names."""

import re
import unicodedata
from collections.abc import Iterable

_MOST_LISTED = 8


def folded(name: str) -> str:
    """Equal for names that differ only in case, spacing, or how their accents are encoded."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def subject_key(subject: str) -> str:
    """Equal for two ids of one subject, in a study, a cohort or a genotype file.

    Spreadsheets drop leading zeros and add ".0", so ids that are whole numbers match by value.
    """
    number = re.fullmatch(r"0*(\d+)(\.0)?", subject.strip())
    return number[1] if number else folded(subject)


def natural_key(name: str) -> tuple[str | int, ...]:
    """Sorts names as people do, with "visit 2" before "Visit 10"."""
    pieces = re.split(r"(\d{1,30})", name.casefold())  # text and digits take turns
    return tuple(int(piece) if place % 2 else piece for place, piece in enumerate(pieces))


def listed(what: str, names: Iterable[object]) -> list[str]:
    """One line that counts the names and gives the first few, or no line if there are none."""
    distinct = list(dict.fromkeys(map(str, names)))
    shown = distinct if len(distinct) <= _MOST_LISTED else [*distinct[:_MOST_LISTED], "…"]
    return [f"{what} ({len(distinct):,}): {', '.join(shown)}"] if distinct else []
