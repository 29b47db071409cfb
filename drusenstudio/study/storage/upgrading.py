"""Brings a study of format 1 to the present format.

The old file is only read. Its rows are copied into a new database, which takes its place in one
rename, so a kill or a full disk at any moment leaves one whole study or the other.
"""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from drusenstudio.files import whole_file
from drusenstudio.names import subject_key
from drusenstudio.study.storage.freezing import freeze_observations
from drusenstudio.study.storage.ordering import count_steps, stamp_events
from drusenstudio.study.storage.schema import SCHEMA

BACKUP = "study.format-1.sqlite"

# Samples and examinations are not copied, since they are recomputed when they are next needed.
_FROM_FORMAT_1 = """
INSERT INTO settings SELECT * FROM old.settings WHERE name NOT LIKE 'blinded %';
INSERT INTO settings VALUES ('feature set', '"planes-1"');
INSERT INTO settings VALUES ('had first glaucoma model', 'true');
INSERT INTO settings
    SELECT 'first approval', json_array(time, grader) FROM old.approvals ORDER BY time, grader LIMIT 1;
INSERT INTO masking
    SELECT substr(name, 9), value = 'true', value = 'true', 0
    FROM old.settings WHERE name LIKE 'blinded %';
INSERT INTO events SELECT *, 0 FROM old.events;
INSERT INTO photos (id, file, pixels_sha256, name, source, rows, cols, subject, subject_key, eye, date)
    SELECT id, file, pixels_sha256, name, source, rows, cols, subject, subject_key(subject), eye, date
    FROM old.photos;
INSERT INTO appearances (photo, details, survey, signature, field, thumbnail)
    SELECT * FROM old.appearances;
INSERT INTO strokes (id, photo, grader, lesion, undone, assisted, mark, region)
    SELECT id, photo, grader, iif(mark = 3, NULL, 'drusen'), undone, assisted, mark, region
    FROM old.strokes;
INSERT INTO approvals (id, photo, grader, time, reopened, assisted, geometry, ungradable)
    SELECT id, photo, grader, time, reopened, assisted, geometry, ungradable FROM old.approvals;
INSERT INTO approved_masks (approval, lesion, origin, model, mask)
    SELECT id, 'drusen', iif(model IN ('imported', 'settled'), model, 'painted'), model, drusen
    FROM old.approvals;
INSERT INTO format_1_approvals SELECT id FROM old.approvals WHERE reopened IS NULL;
INSERT INTO observations (id, photo, grader, answers) SELECT * FROM old.observations;
INSERT INTO disc_outlines (photo, outlines) SELECT * FROM old.disc_outlines;
INSERT INTO glaucoma_models (id, model) SELECT * FROM old.glaucoma_models;

INSERT INTO label_changes
    SELECT lower(hex(sha256(pixels_sha256 || (SELECT value FROM old.settings WHERE name = 'key')))),
        id, 'drusen', changed
    FROM old.photos WHERE changed;
-- A pack of format 1 knew a photograph by the digest of its samples. The next pack withdraws those.
INSERT OR IGNORE INTO label_changes
    SELECT lower(hex(sha256(samples))), NULL, 'drusen', as_of FROM old.samples WHERE count;
INSERT INTO cluster_changes SELECT id, 'drusen', changed, settled FROM old.clusters WHERE changed;
INSERT INTO clusters SELECT id, profile, apart, retired FROM old.clusters;
INSERT INTO members SELECT id, cluster FROM old.photos;
INSERT INTO versions
    SELECT id, cluster, 'drusen', id IN (SELECT version FROM old.clusters WHERE version), time, reason,
        as_of, photos, 1, 'planes-1', set_aside, assessment, ensemble
    FROM old.versions;
INSERT INTO set_aside
    SELECT id, 'drusen' FROM old.strokes WHERE aside AND mark IN (1, 2)  -- only these teach
    UNION SELECT id, 'drusen' FROM old.approvals WHERE aside
    UNION SELECT id, 'drusen' FROM old.guests WHERE aside;
-- Where guests alone taught a cluster, its ensemble goes on answering as it did.
INSERT INTO guests
    SELECT id, cluster, 'drusen', merge, lower(hex(digest)), 0, 'planes-1', profile,
        (SELECT ensemble FROM old.versions JOIN old.clusters ON versions.id = version
         WHERE clusters.id = guests.cluster AND changed <= settled AND NOT EXISTS
            (SELECT 1 FROM old.photos WHERE cluster = guests.cluster AND photos.changed)),
        samples
    FROM old.guests;

-- The ids of removed photographs and versions must never be given out again.
DELETE FROM main.sqlite_sequence;
INSERT INTO main.sqlite_sequence SELECT * FROM old.sqlite_sequence;
"""


def copy_upgraded(file: Path, new: sqlite3.Connection) -> None:
    """Fill the empty database `new` with the study in `file`, in the present format."""
    new.create_function("subject_key", 1, subject_key)
    new.create_function("sha256", 1, _sha256)
    new.execute("PRAGMA trusted_schema = OFF")
    new.execute("ATTACH DATABASE ? AS old", [str(file)])
    new.executescript(f"PRAGMA main.journal_mode = OFF; BEGIN; {SCHEMA} {_FROM_FORMAT_1}")
    stamp_events(new)
    count_steps(new)
    freeze_observations(new)
    new.commit()
    new.execute("DETACH DATABASE old")


def _sha256(value: str | bytes) -> bytes:
    return hashlib.sha256(value.encode() if isinstance(value, str) else value).digest()


def upgrade(file: Path) -> None:
    """Keep a backup of the database beside it, then replace it with one in the present format."""
    for abandoned in file.parent.glob(".study.*.part"):
        abandoned.unlink()
    with whole_file(file.with_name(BACKUP)) as backup:
        shutil.copy(file, backup)
    with whole_file(file) as draft, closing(sqlite3.connect(draft)) as new:
        shutil.copymode(file, draft)
        copy_upgraded(file, new)
