"""Builds the parts of one open study, each from those before it."""

from drusenstudio.study.changes import Changes
from drusenstudio.study.codes import Codes
from drusenstudio.study.discs import Discs
from drusenstudio.study.events import Events
from drusenstudio.study.graders import Graders
from drusenstudio.study.grading.approvals import Approvals
from drusenstudio.study.grading.grading import Grading
from drusenstudio.study.grading.readings import Readings
from drusenstudio.study.grading.records import Records
from drusenstudio.study.grading.settling import Settling
from drusenstudio.study.grading.strokes import Strokes
from drusenstudio.study.grading.worklists import Worklists
from drusenstudio.study.learning.clusters import Clusters
from drusenstudio.study.learning.guests import Guests
from drusenstudio.study.learning.labels import Labelling
from drusenstudio.study.learning.learning import Learning
from drusenstudio.study.learning.packs import Packs
from drusenstudio.study.learning.samples import Samples
from drusenstudio.study.learning.teaching import Trainer
from drusenstudio.study.learning.trims import Trims
from drusenstudio.study.learning.versions import Versions
from drusenstudio.study.lesions import Lesions
from drusenstudio.study.library import Library
from drusenstudio.study.photos import Photos
from drusenstudio.study.protocol import Protocol
from drusenstudio.study.storage.store import Store


class Parts:
    """Everything that makes up one open study. Only `Study` and a merge hold one."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.codes = codes = Codes(store)
        self.graders = graders = Graders(store, codes)
        self.events = events = Events(store, graders)
        self.changes = changes = Changes(store)
        self.protocol = protocol = Protocol(store, graders, events, changes)
        self.lesions = lesions = Lesions(store, events)
        self.photos = photos = Photos(store, events, changes, codes, graders)
        self.strokes = strokes = Strokes(store, graders, events, changes)
        self.approvals = approvals = Approvals(store, graders, events, changes)
        self.records = records = Records(store, graders, events, changes, photos, approvals)

        self.labelling = labelling = Labelling(store, photos, strokes, approvals, records)
        samples, trims = (
            Samples(store, photos, labelling),
            Trims(store, graders, events, lesions, photos),
        )
        guests = Guests(store, events, changes)
        clusters = Clusters(store, events, changes, guests)
        versions = Versions(store, events, changes)
        self.trainer = trainer = Trainer(
            store, events, changes, samples, guests, clusters, versions
        )
        self.learning = Learning(
            store, graders, lesions, photos, clusters, versions, trainer, labelling, trims
        )
        self.packs = Packs(store, events, lesions, samples, guests, clusters, versions, trainer)

        self.library = Library(store, graders, photos, clusters)
        self.grading = Grading(
            store, graders, lesions, photos, strokes, approvals, records, self.learning
        )
        self.worklists = worklists = Worklists(store, graders, photos, protocol)
        self.readings = Readings(store, graders, photos, records, protocol, worklists)
        self.settling = Settling(store, graders, photos, records, self.grading)
        self.discs = Discs(store, graders, events, photos)
