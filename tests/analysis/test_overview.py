import numpy as np

from drusenstudio.analysis.overview import Filter, Overview, Status
from drusenstudio.grading.staging import Range
from drusenstudio.study import Masking
from tests.helpers import SAMPLES


def read(study, photo, grader, **observed):
    with study.graders.working_as(grader):
        study.observe(photo, **{"pigment": False, "late_amd": False} | observed)
        study.grading.import_mask(photo, np.zeros(photo.shape, bool))


def test_the_overview_counts_what_each_grader_may_see(study):
    study.grader = "Lead"
    split, blurred, queried = (study.add_photo(SAMPLES[x]) for x in ("soft", "hard", "healthy"))
    study.worklists.set_up(["Ann", "Bea"], twice_percent=100)
    read(study, split, "Ann", late_amd=True)
    read(study, split, "Bea")
    read(study, blurred, "Ann", gradable=False)
    with study.graders.working_as("Bea"):
        study.observe(queried, query=True, comment="A scar?")

    overview = Overview(study)
    assert [one.statuses for one in overview.entries] == [
        (Status.DISPUTED,),
        (Status.WAITING, Status.UNGRADABLE, Status.READ_ONCE),
        (Status.QUERIED, Status.WAITING),
    ]
    assert [one.awaited for one in overview.entries[:2]] == [(), ("Bea",)]
    assert overview.progress == {"Ann": (2, 3), "Bea": (1, 3), "Lead": (0, None)}
    late = Range(4, 4)
    assert {stage: n for stage, n in overview.stages().items() if n} == {late: 1}
    assert overview.stages("Bea")[late] == 0
    waiting = overview.matching(Filter(grader="Ann", status=Status.WAITING))
    assert [one.listed.photo for one in waiting] == [queried]

    study.grader = "Ann"
    study.masking = Masking(graders=True)
    masked = Overview(study)
    assert list(masked.progress) == ["Ann"]
    assert masked.statuses()[Status.DISPUTED] == masked.statuses()[Status.QUERIED] == 0
