import threading

from drusenstudio.gui.app import wait_for
from drusenstudio.gui.jobs import Lane


def test_the_newest_job_wins_but_a_stale_failure_is_still_told(window):
    lane, started, go, told = Lane(window), threading.Event(), threading.Event(), []
    lane.failed.connect(lambda error: told.append(type(error)))
    lane.submit(lambda: (started.set(), go.wait(), 1 / 0), told.append)
    started.wait()
    lane.submit(lambda: told.append("waiting"), told.append)
    lane.submit(lambda: "newest", told.append)
    go.set()
    while lane.busy:
        wait_for(window)
    lane.close()
    assert told == [ZeroDivisionError, "newest"]


def test_cancelling_a_task_leaves_those_that_wait(window):
    go, done = threading.Event(), []
    window.chores.start("First", lambda progress: (go.wait(), progress(0, 1)), done.append)
    window.chores.start("Second", lambda _: "second", done.append)
    window.chores.cancel()
    go.set()
    wait_for(window)
    assert done == ["second"]
