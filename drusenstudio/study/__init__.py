"""The study folder, and `Study`: the one door to it. Other packages import from here only."""

from drusenstudio.study.arrivals import Arrival
from drusenstudio.study.events import Event
from drusenstudio.study.graders import Masking
from drusenstudio.study.grading.approvals import Approval, FrozenMask, Origin, Summary
from drusenstudio.study.grading.listing import Listing
from drusenstudio.study.grading.merging import Merged
from drusenstudio.study.grading.readings import Disagreement, PhotoReadings, State
from drusenstudio.study.grading.regions import Region
from drusenstudio.study.learning.clusters import Cluster
from drusenstudio.study.learning.learning_curve import Trial
from drusenstudio.study.learning.shifts import Shift
from drusenstudio.study.learning.teaching import Retraining
from drusenstudio.study.learning.versions import Reason, Version
from drusenstudio.study.photos import Photo
from drusenstudio.study.study import Study

__all__ = [
    "Approval",
    "Arrival",
    "Cluster",
    "Disagreement",
    "Event",
    "FrozenMask",
    "Listing",
    "Masking",
    "Merged",
    "Origin",
    "Photo",
    "PhotoReadings",
    "Reason",
    "Region",
    "Retraining",
    "Shift",
    "State",
    "Study",
    "Summary",
    "Trial",
    "Version",
]
