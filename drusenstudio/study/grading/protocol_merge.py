"""Merges two copies' masking, primary grader, tolerance and worklists. The later choice stands."""

import json
from collections.abc import Callable
from functools import partial

from drusenstudio.names import folded
from drusenstudio.study.events import CHOOSE, MASK
from drusenstudio.study.graders import Masking
from drusenstudio.study.grading.histories import Histories, Row, Side, did
from drusenstudio.study.grading.photo_merge import Conflict
from drusenstudio.study.parts import Parts
from drusenstudio.study.protocol import FIRST_APPROVAL, PRIMARY, SHARED

# Format 1 had one switch, for other graders and the model together.
_BLINDING = {"blind": True, "unblind": False}


def merge_protocol(ours: Parts, theirs: Parts, spelling: Callable[[str], str]) -> list[Conflict]:
    """Take the copy's later choices. Returns those that each copy made unaware of the other."""
    history = Histories(Side(ours, None), Side(theirs, None), (MASK, CHOOSE, *_BLINDING), spelling)
    for (grader,) in theirs.store.rows("SELECT grader FROM masking"):
        ours.graders.enrol(spelling(grader))
    _take_first_approval(ours, theirs)
    return _take_masking(ours, history) + _take_settings(ours, theirs, history, spelling)


def _take_first_approval(ours: Parts, theirs: Parts) -> None:
    """Keep the earlier of the copies' first approvals, which names the primary grader by default."""
    here, there = (one.protocol.chosen(FIRST_APPROVAL) for one in (ours, theirs))
    if there and (not here or there < here):
        ours.protocol.keep(FIRST_APPROVAL, there, ours.events.record("merge choices"))


def _take_masking(ours: Parts, history: Histories) -> list[Conflict]:
    """Set each switch of each grader as it was last set, in either copy."""
    conflicts = []
    for (grader,) in ours.store.rows("SELECT grader FROM masking ORDER BY grader"):
        switches, clashed = {}, False
        for switch in vars(Masking()):
            sets_it = partial(_sets_switch, grader, switch)
            lasts = (history.last(sets_it, seen) for seen in (history.here, history.there))
            choice = history.later(sets_it, *(bool(x and _switches(x)[switch]) for x in lasts))
            switches[switch], clashed = choice.value, clashed or choice.conflict
        ours.graders.keep_masking(grader, Masking(**switches))
        if clashed:
            conflicts.append(Conflict(None, grader, "masking"))
    return conflicts


def _switches(event: Row) -> dict[str, bool]:
    """The switches that an event set, and to what."""
    if event["action"] in _BLINDING:
        return dict.fromkeys(("graders", "model"), _BLINDING[event["action"]])
    detail = json.loads(event["detail"]) if event["action"] == MASK else {}
    return {switch: value == "hidden" for switch, value in detail.items() if switch != "grader"}


def _sets_switch(grader: str, switch: str, event: Row) -> bool:
    whose = json.loads(event["detail"]).get("grader", event["grader"])
    return folded(whose) == folded(grader) and switch in _switches(event)


def _take_settings(
    ours: Parts, theirs: Parts, history: Histories, spelling: Callable[[str], str]
) -> list[Conflict]:
    conflicts = []
    for name in SHARED:
        here, there = ours.protocol.chosen(name), theirs.protocol.chosen(name)
        if name == PRIMARY and there:
            there = spelling(there)
        choice = history.later(partial(_chooses, name), here, there)
        if choice.value != here:
            ours.protocol.keep(name, choice.value, ours.events.record("merge choices"))
        if choice.conflict:
            conflicts.append(Conflict(None, None, name))
    return conflicts


def _chooses(name: str, event: Row) -> bool:
    return did(CHOOSE)(event) and name in json.loads(event["detail"])
