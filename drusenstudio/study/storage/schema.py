"""The study's tables.

Event ids are the study's clock. A stroke or an approval takes the id of its event, and every
`changed`, `settled`, `as_of`, `aside`, `reopened` and `retired` column holds one.
"""

APPLICATION_ID = 0x44525553  # "DRUS"
FORMAT_VERSION = 1

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL,                   -- the same in every copy of the study
    time TEXT NOT NULL,
    grader TEXT NOT NULL,
    action TEXT NOT NULL,
    photo INTEGER,
    detail TEXT NOT NULL
);

CREATE INDEX events_by_photo ON events (photo);

CREATE TABLE clusters (
    id INTEGER PRIMARY KEY,
    profile BLOB NOT NULL,
    version INTEGER,                     -- the one in use; NULL while untaught
    changed INTEGER NOT NULL DEFAULT 0,  -- when its labels last changed
    settled INTEGER NOT NULL DEFAULT 0,  -- it needs no retrain for changes up to here
    apart INTEGER NOT NULL DEFAULT 0,    -- neither lends nor borrows samples
    retired INTEGER
);

CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster INTEGER NOT NULL REFERENCES clusters,
    time TEXT NOT NULL,
    reason TEXT NOT NULL,
    as_of INTEGER NOT NULL,
    photos INTEGER NOT NULL,
    fingerprint TEXT NOT NULL,           -- of the labels that taught it
    set_aside TEXT NOT NULL,             -- the labels up to `as_of` that did not
    assessment TEXT NOT NULL,
    ensemble BLOB NOT NULL
);
CREATE INDEX versions_by_cluster ON versions (cluster);

CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster INTEGER NOT NULL REFERENCES clusters,
    changed INTEGER NOT NULL DEFAULT 0,  -- when its labels last changed
    file TEXT NOT NULL UNIQUE,
    pixels_sha256 TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    rows INTEGER NOT NULL,
    cols INTEGER NOT NULL,
    -- These four repeat the details, for listing.
    subject TEXT NOT NULL DEFAULT '',
    folded_subject TEXT NOT NULL DEFAULT '',
    eye TEXT NOT NULL DEFAULT '',
    date TEXT NOT NULL DEFAULT ''
);
CREATE INDEX photos_by_cluster ON photos (cluster);
CREATE INDEX photos_by_subject ON photos (folded_subject);

CREATE TABLE appearances (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    details TEXT NOT NULL,
    survey TEXT NOT NULL,
    signature BLOB NOT NULL,
    field BLOB NOT NULL,
    thumbnail BLOB NOT NULL
);

CREATE TABLE strokes (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,   -- 1 can be redone, and 2 no longer
    assisted INTEGER NOT NULL,
    aside INTEGER,
    mark INTEGER NOT NULL,
    region BLOB NOT NULL
);
CREATE INDEX strokes_by_photo ON strokes (photo, grader, undone);

CREATE TABLE approvals (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    time TEXT NOT NULL,
    reopened INTEGER,
    aside INTEGER,
    model TEXT NOT NULL,
    assisted INTEGER,
    geometry TEXT NOT NULL,
    drusen BLOB NOT NULL,
    ungradable BLOB NOT NULL
);
CREATE INDEX approvals_by_photo ON approvals (photo, grader, reopened);

CREATE TABLE observations (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    answers TEXT NOT NULL,
    UNIQUE (photo, grader)
);

CREATE TABLE disc_outlines (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    outlines TEXT NOT NULL               -- a grader's, or null for the automatic ones
);

-- Computed from the photograph and its outlines.
CREATE TABLE examinations (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    examination TEXT NOT NULL
);

-- The newest is in use. NULL stands for the shipped model.
CREATE TABLE glaucoma_models (id INTEGER PRIMARY KEY, model BLOB);

-- Another site's samples, one photograph's to a row, with the profile of their cluster there.
CREATE TABLE guests (
    id INTEGER PRIMARY KEY,
    cluster INTEGER NOT NULL REFERENCES clusters,
    merge INTEGER NOT NULL,
    aside INTEGER,
    digest BLOB NOT NULL,
    profile BLOB NOT NULL,
    samples BLOB NOT NULL
);

-- Drawn from the labels, and out of date when `as_of` is not the photograph's `changed`.
CREATE TABLE samples (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    as_of INTEGER NOT NULL,
    newest_label INTEGER NOT NULL,
    count INTEGER NOT NULL,
    samples BLOB NOT NULL
);
CREATE INDEX samples_in_brief ON samples (photo, as_of, newest_label, count);
"""
