"""The one rule for which of a subject's photographs are the same visit, and for the visits' order."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from typing import NamedTuple, Protocol

from drusenstudio.errors import InputError
from drusenstudio.grading.details import iso_date
from drusenstudio.names import folded, natural_key

DAYS_IN_A_YEAR = 365.25
_LONGEST_VISIT_DAYS = 30  # one label on dates further apart, such as "review", is several visits
_LARGEST_SAFE_NUMBER = 99  # a larger number could be a date or a record number

_UNITS = {
    "day": ("d|days?", 1.0),
    "week": ("w|wks?|weeks?", 7.0),
    "month": ("m|mo|mos|mths?|months?", DAYS_IN_A_YEAR / 12),
    "year": ("y|yrs?|years?", DAYS_IN_A_YEAR),
}
_NUMBER = r"(\d{1,9}(?:\.\d{1,3})?)"


class _Kind(IntEnum):
    """The kinds of label, in the order in which they sort."""

    SCREENING = 0
    BASELINE = 1
    NUMBER = 2
    DURATION = 3
    OTHER = 4
    FINAL = 5


_WORDS = {
    "screening": (_Kind.SCREENING, "screening"),
    **dict.fromkeys(("baseline", "base line", "bl"), (_Kind.BASELINE, "baseline")),
    **{word: (_Kind.BASELINE, word) for word in ("pre", "before")},
    **{word: (_Kind.FINAL, word) for word in ("post", "after", "final", "exit")},
}


class _Label(NamedTuple):
    """A visit's label as it was understood. `amount` is its number, or its duration in days."""

    kind: _Kind
    amount: float
    spelling: str  # the same for "M06" and "6 months"


class Described(Protocol):
    """What is known of when a photograph was taken. Any of it may be empty."""

    @property
    def eye(self) -> str: ...
    @property
    def date(self) -> str: ...
    @property
    def visit(self) -> str: ...


@dataclass(frozen=True)
class When:
    """A photograph's place among its subject's visits.

    `order` counts the visits from 1. `day` counts from the first visit whose time is known, and
    `day_from` says whether "dates" or "labels" gave it. `order_known` is False where the dates and
    labels do not settle the order, which is then only a way to list the visits.
    """

    order: int
    day: int | None = None
    day_from: str = ""
    order_known: bool = True


class _Visit(NamedTuple):
    """`places` are its photographs' places in the list that was given."""

    places: list[int]
    label: _Label | None
    date: date | None


def _read_label(text: str) -> _Label | None:
    words = folded(text.replace("_", " "))
    if not words:
        return None
    if words in _WORDS:
        kind, spelling = _WORDS[words]
        return _Label(kind, 0, spelling)
    if found := re.fullmatch(f"(?:(?:v|visit)[ -]?|#)?{_NUMBER}", words):
        return _Label(_Kind.NUMBER, float(found[1]), f"{float(found[1]):.12g}")
    for unit, (spellings, days) in _UNITS.items():
        pattern = f"(?:{spellings})[ -]?{_NUMBER}|{_NUMBER}[ -]?(?:{spellings})"
        if found := re.fullmatch(pattern, words):
            number = float(found[1] or found[2])
            return _Label(_Kind.DURATION, number * days, f"{unit} {number:.12g}")
    return _Label(_Kind.OTHER, 0, words)


def safe_label(text: str) -> str:
    """A label such as "3" or "month 6" in a standard spelling, or "" if it could identify anyone."""
    label = _read_label(text)
    if label is None or label.kind == _Kind.OTHER:
        return ""
    number = re.search(_NUMBER, label.spelling)
    if number and not (float(number[1]).is_integer() and float(number[1]) <= _LARGEST_SAFE_NUMBER):
        return ""
    return label.spelling


def _date_of(photo: Described) -> date | None:
    """The photograph's date, or else its label if that is a date."""
    with suppress(InputError):
        if text := photo.date or iso_date(photo.visit):
            return date.fromisoformat(text)
    return None


def _labelled_visits(
    labels: list[_Label | None], dates: list[date | None], label: _Label
) -> list[_Visit]:
    """The photographs with one label: one visit, unless their dates lie far apart."""
    places = [place for place, one in enumerate(labels) if one == label]
    visits: list[_Visit] = []
    for day, place in sorted((day, place) for place in places if (day := dates[place])):
        began = visits[-1].date if visits else None
        if began is None or (day - began).days > _LONGEST_VISIT_DAYS:
            visits.append(_Visit([], label, day))
        visits[-1].places.append(place)
    undated = [place for place in places if dates[place] is None]
    if len(visits) == 1:
        visits[0].places.extend(undated)
    elif undated:
        visits.append(_Visit(undated, label, None))
    return visits


def _group(photos: Sequence[Described], dates: list[date | None]) -> list[_Visit]:
    labels = [_read_label(photo.visit) for photo in photos]
    visits = [
        visit
        for label in dict.fromkeys(filter(None, labels))
        for visit in _labelled_visits(labels, dates, label)
    ]
    unlabelled: defaultdict[date | None, list[int]] = defaultdict(list)
    for place, label in enumerate(labels):
        if label is None:
            unlabelled[dates[place]].append(place)
    unknown = unlabelled.pop(None, [])
    for day, places in unlabelled.items():
        that_day = [one for one in visits if any(dates[place] == day for place in one.places)]
        if len(that_day) == 1:
            that_day[0].places.extend(places)
        else:
            visits.append(_Visit(places, None, day))
    one_of_each_eye = max(Counter(photo.eye for photo in photos).values()) == 1
    if not visits and one_of_each_eye:  # nothing suggests that the subject came twice
        return [_Visit(unknown, None, None)]
    return visits + [_Visit([place], None, None) for place in unknown]


def _by_label(visit: _Visit) -> tuple[object, ...]:
    if visit.label is None:
        return (len(_Kind),)
    return visit.label.kind, visit.label.amount, natural_key(visit.label.spelling)


def _in_order(visits: list[_Visit]) -> list[_Visit]:
    """Dates decide. A visit with no date goes before the first whose label comes after its own."""
    by_label = sorted(visits, key=_by_label)
    ordered = sorted((one for one in by_label if one.date), key=lambda one: one.date or date.min)
    for visit in (one for one in by_label if not one.date):
        later = (
            place
            for place, other in enumerate(ordered)
            if other.label and _by_label(other) > _by_label(visit)
        )
        is_first = visit.label and visit.label.kind <= _Kind.BASELINE
        unlabelled = (place for place, other in enumerate(ordered) if is_first and not other.label)
        ordered.insert(min([*later, *unlabelled], default=len(ordered)), visit)
    return ordered


def _surely_follows(earlier: _Visit, later: _Visit) -> bool:
    if earlier.date and later.date:
        return True
    first, second = earlier.label, later.label
    if (first and first.kind <= _Kind.BASELINE) or (second and second.kind == _Kind.FINAL):
        return bool(earlier.date or first) and bool(later.date or second)
    if not (first and second and first.kind == second.kind and first != second):
        return False
    if first.kind == _Kind.OTHER:  # such as "round 1" and "round 2", but not "3 May" and "9 April"
        stems = [re.fullmatch(r"(\D+)\d{1,3}", one.spelling) for one in (first, second)]
        return bool(stems[0] and stems[1] and stems[0][1] == stems[1][1])
    return first.amount < second.amount


def _planned_day(visit: _Visit) -> float | None:
    """The day that a label such as "baseline" or "month 6" stands for."""
    label = visit.label
    if label and (label.kind == _Kind.DURATION or label.spelling == "baseline"):
        return label.amount
    return None


def place_in_time(photos: Sequence[Described]) -> list[When]:
    """When each of one subject's photographs was taken, in the order given.

    Photographs are one visit if they have the same label or, lacking a label, the same date. With
    neither, they are joined only if the subject has just one photograph of each eye.
    """
    if not photos:
        return []
    dates = [_date_of(photo) for photo in photos]
    visits = _in_order(_group(photos, dates))
    known = all(map(_surely_follows, visits, visits[1:]))
    planned = [day for visit in visits if (day := _planned_day(visit)) is not None]
    by_dates = sum(visit.date is not None for visit in visits) >= len(planned)
    first_date = min(filter(None, dates), default=date.min)
    found = {}
    for order, visit in enumerate(visits, 1):
        for place in visit.places:
            day, source = None, ""
            if by_dates and (taken := dates[place] or visit.date):
                day, source = (taken - first_date).days, "dates"
            elif not by_dates and (due := _planned_day(visit)) is not None:
                day, source = round(due - min(planned)), "labels"
            found[place] = When(order, day, source, known)
    return [found[place] for place in range(len(photos))]
