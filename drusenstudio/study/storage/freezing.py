"""Gives each approval of format 1 its own observations, which that format kept apart."""

import json
import sqlite3


def freeze_observations(study: sqlite3.Connection) -> None:
    """A standing approval takes its grader's present answers, since those were what it reported.

    One that was reopened takes the answers that the history shows at the moment of reopening.
    """
    study.execute("UPDATE main.approvals SET from_format_1 = 1")
    study.execute(
        "UPDATE main.approvals AS own SET observations = coalesce((SELECT answers "
        "FROM main.observations WHERE photo = own.photo AND grader = own.grader), '{}') "
        "WHERE reopened IS NULL"
    )
    reopened = "SELECT id, photo, grader, reopened FROM main.approvals WHERE reopened IS NOT NULL"
    for approval, *until in study.execute(reopened).fetchall():
        answers: dict[str, object] = {}
        for (detail,) in study.execute(
            "SELECT detail FROM main.events "
            "WHERE action = 'observe' AND photo = ? AND grader = ? AND id < ? ORDER BY stamp, uid",
            until,
        ):
            answers |= json.loads(detail)
        study.execute(
            "UPDATE main.approvals SET observations = ? WHERE id = ?",
            (json.dumps(answers), approval),
        )
