"""A reading centre's work as numbered steps, each of which must be stored whole or not at all.

A and B read the first photograph of the format-1 fixture, and C settles. A is masked to the model,
so no stored reading depends on how far the learning has got.
"""

import os
import sqlite3
import threading
import time
from functools import partial

import numpy as np

from drusenstudio import Study
from drusenstudio.study import Masking

GRADERS = "A", "B", "C"
LESIONS = "drusen", "haemorrhage"
KEEPS = "first", "second", "both", "either"
WRITES = "INSERT", "REPLACE", "UPDATE", "DELETE", "COMMIT"


def _round(study, turn, learn):
    """The steps of one round, each with the grader who takes it."""
    photo, later = study.photos
    is_odd, dot = bool(turn % 2), np.ones((3, 3), bool)
    place = 150 + 4 * (turn // 40), 150 + 4 * (turn % 40)
    mask = np.zeros(photo.shape, bool)
    mask[200:230, 200 : 220 + turn % 50] = True
    field = f"Note {turn}"
    return [
        ("A", partial(study.mask, "A", Masking(is_odd, model=True, identity=not is_odd))),
        ("A", partial(study.add_lesion, "haemorrhage")),
        ("A", partial(study.paint, photo, dot, "drusen", place)),
        ("A", partial(study.paint, photo, dot, "haemorrhage", place[::-1])),
        ("A", partial(study.paint, photo, dot, "cannot grade", (100, 200))),
        ("A", partial(study.undo, photo)),
        ("C", partial(study.describe, later, subject="simulated", visit=str(turn + 2))),
        ("C", partial(study.grading.form.add, field, "number")),
        ("A", partial(study.observe, photo, pigment=is_odd, **{field: turn})),
        ("A", partial(study.approve, photo)),
        ("B", partial(study.grading.import_masks, photo, {"drusen": mask, "haemorrhage": ~mask})),
        ("B", partial(study.observe, photo, pigment=not is_odd)),  # an amendment
        ("C", partial(setattr, study.readings, "primary", GRADERS[is_odd])),
        ("C", partial(study.settle, photo, ("A", "B"), KEEPS[turn % 4], {"pigment": is_odd})),
        ("C", study.retrain if learn and turn % 4 == 0 else lambda: None),
        ("C", partial(study.reopen, photo)),  # which turns its masks into marks
        ("A", partial(study.reopen, photo)),
        ("C", partial(study.lesions.turn_off, "haemorrhage")),
    ]


STEPS_IN_A_ROUND = 18


def take_step(study, number, learn=False):
    turn, place = divmod(number, STEPS_IN_A_ROUND)
    grader, step = _round(study, turn, learn)[place]
    with study.graders.working_as(grader):
        step()


def _approval(approval):
    masks = {name: (one.origin, one.mask) for name, one in approval.lesions.items()}
    return approval.grader, approval.reopened, approval.observed, bool(approval.amends), masks


def state(study):
    """Everything that the steps change, in a form that can be compared."""
    photo, lesions = study.photos[0], study.lesions.ever_used()
    with study.graders.unmasked():
        found = {
            "lesions": list(study.lesions),
            "questions": study.grading.form.questions(),
            "primary": study.readings.primary,
            "details": [study.library.details(one) for one in study.photos],
            "approvals": [_approval(one) for one in study.grading.approvals(photo)],
            "history": [(one.grader, one.action) for one in study.history(photo)],
        }
    for grader in GRADERS:
        found[grader, "masking"] = study.graders.masking_of(grader)
        with study.graders.working_as(grader):
            found[grader, "answers"] = study.grading.observations(photo)
            for lesion in set(lesions) & set(study.lesions):
                found[grader, lesion] = hash(study.marks(photo, lesion).tobytes())
    return found


def work_until_killed(folder, first_step):
    """Take steps while another thread learns. Prints "w" at each write, and the count of steps."""
    connect = sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(lambda sql: sql.startswith(WRITES) and os.write(1, b"w\n"))
        return connection

    def learn():
        while True:
            study.retrain()
            time.sleep(0.01)

    def fail(error):
        threading.__excepthook__(error)
        os._exit(3)

    sqlite3.connect, threading.excepthook = traced, fail
    study = Study.open(folder)
    threading.Thread(target=learn, daemon=True).start()
    for number in range(first_step, 10**6):
        take_step(study, number, learn=True)
        os.write(1, b"%d\n" % (number + 1))
