import time

import pytest

from drusenstudio.parallel import ahead


def test_results_come_in_order_however_long_each_takes():
    assert list(ahead(lambda n: time.sleep(n % 3 / 500) or n, range(20))) == list(range(20))


def test_little_more_is_started_once_the_caller_cancels():
    started = []

    def cancel(done, _):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(ahead(started.append, range(100), cancel))
    assert 2 <= len(started) <= 6


def test_the_threads_work_as_the_same_grader(study):
    with study.graders.working_as("B"):
        assert set(ahead(lambda _: study.grader, range(5))) == {"B"}
