"""The study's tables, each with the one module that writes it.

Event ids are the study's clock. A stroke, an approval or a guest takes the id of its event, and
every `changed`, `learnt`, `as_of`, `reopened` and `retired` column holds one. A `features` column
names the feature set that a row was computed with.
"""

APPLICATION_ID = 0x44525553  # "DRUS"
FORMAT_VERSION = 2

SCHEMA = f"""
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};

-- storage/store.py
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);

-- events.py
CREATE TABLE events (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uid TEXT NOT NULL,                   -- the same in every copy of the study
    time TEXT NOT NULL,
    grader TEXT NOT NULL,
    action TEXT NOT NULL,
    photo INTEGER,
    detail TEXT NOT NULL,
    stamp INTEGER NOT NULL               -- orders a photograph's events alike in every copy
);
CREATE INDEX events_by_photo ON events (photo, stamp);

-- graders.py
CREATE TABLE blinding (grader TEXT PRIMARY KEY, blinded INTEGER NOT NULL);

-- lesions.py
CREATE TABLE lesions (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, shown INTEGER NOT NULL);
INSERT INTO lesions VALUES (1, 'drusen', 1);

-- photos.py
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file TEXT NOT NULL UNIQUE,
    pixels_sha256 TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    rows INTEGER NOT NULL,
    cols INTEGER NOT NULL,
    -- These four repeat the details, for listing.
    subject TEXT NOT NULL DEFAULT '',
    subject_key TEXT NOT NULL DEFAULT '',
    eye TEXT NOT NULL DEFAULT '',
    date TEXT NOT NULL DEFAULT ''
);
CREATE INDEX photos_by_subject ON photos (subject_key);

CREATE TABLE appearances (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    details TEXT NOT NULL,
    survey TEXT NOT NULL,
    signature BLOB NOT NULL,
    field BLOB NOT NULL,
    thumbnail BLOB NOT NULL
);

-- grading/strokes.py
CREATE TABLE strokes (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    lesion TEXT,                         -- NULL for cannot grade, which holds for every lesion
    undone INTEGER NOT NULL DEFAULT 0,   -- 1 can be redone, and 2 no longer
    steps INTEGER NOT NULL DEFAULT 0,    -- how many times it has been undone or redone
    assisted INTEGER NOT NULL,
    mark INTEGER NOT NULL,
    region BLOB NOT NULL,
    here_only INTEGER NOT NULL DEFAULT 0,  -- it teaches no other photograph
    locked BLOB                          -- for a lock: the lesion that was on screen in its region
);
CREATE INDEX strokes_by_photo ON strokes (photo, grader, undone);

-- grading/approvals.py
CREATE TABLE approvals (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    time TEXT NOT NULL,
    reopened INTEGER,
    assisted INTEGER,
    geometry TEXT NOT NULL,
    ungradable BLOB NOT NULL
);
CREATE INDEX approvals_by_photo ON approvals (photo, grader, reopened);

-- A lesion with no row here was not graded. That is not the same as an empty mask.
CREATE TABLE approved_masks (
    approval INTEGER NOT NULL REFERENCES approvals ON DELETE CASCADE,
    lesion TEXT NOT NULL,
    origin TEXT NOT NULL,
    model TEXT NOT NULL,                 -- what was on screen, in words
    about TEXT NOT NULL DEFAULT '{{}}',  -- its trim, and how much was corrected
    mask BLOB NOT NULL,
    here_only BLOB,                      -- the part that teaches no other photograph
    PRIMARY KEY (approval, lesion)
);

-- grading/subject_claims.py
CREATE TABLE subject_claims (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    origin TEXT NOT NULL,
    claimed TEXT                         -- NULL once it has been replaced
);
CREATE INDEX subject_claims_by_photo ON subject_claims (photo);

-- grading/records.py
CREATE TABLE observations (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    answers TEXT NOT NULL,
    UNIQUE (photo, grader)
);

-- learning/trims.py, and grading/photo_merge.py when a copy is merged
CREATE TABLE trims (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    lesion TEXT NOT NULL,
    trim TEXT NOT NULL,
    PRIMARY KEY (photo, grader, lesion)
);

-- learning/progress.py
-- The prediction that a grader saw before their first stroke, at the working scale.
CREATE TABLE first_shown (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    lesion TEXT NOT NULL,
    mask BLOB NOT NULL,
    PRIMARY KEY (photo, grader, lesion)
);

-- discs.py
CREATE TABLE disc_outlines (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    outlines TEXT NOT NULL               -- a grader's, or null for the automatic ones
);

-- Computed from the photograph, its landmarks and its outlines.
CREATE TABLE examinations (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    features TEXT NOT NULL,
    given TEXT NOT NULL DEFAULT '',      -- the landmarks and outlines that it was computed from
    examination TEXT NOT NULL,
    PRIMARY KEY (photo, features)
);

-- A clinician's verdict and findings on a disc. Each grader's newest row stands.
CREATE TABLE disc_readings (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    reading TEXT NOT NULL
);
CREATE INDEX disc_readings_by_photo ON disc_readings (photo, grader);

-- The newest is in use. NULL stands for the shipped model.
CREATE TABLE glaucoma_models (id INTEGER PRIMARY KEY, model BLOB);

-- changes.py, and sources.py when a copy is merged
-- A row outlasts its photograph, so that the next pack can withdraw what it once taught.
CREATE TABLE label_changes (
    source TEXT PRIMARY KEY,             -- a code that stands for these labels in a pack
    photo INTEGER,
    lesion TEXT NOT NULL,
    changed INTEGER NOT NULL,
    UNIQUE (photo, lesion)
);

CREATE TABLE cluster_changes (
    cluster INTEGER NOT NULL,
    lesion TEXT NOT NULL,
    changed INTEGER NOT NULL,
    learnt INTEGER NOT NULL DEFAULT 0,   -- it needs no retrain for changes up to here
    PRIMARY KEY (cluster, lesion)
);

-- learning/clusters.py
CREATE TABLE clusters (
    id INTEGER PRIMARY KEY,
    profile BLOB NOT NULL,
    apart INTEGER NOT NULL DEFAULT 0,    -- it takes no new photograph, and answers for no other
    retired INTEGER
);

CREATE TABLE members (
    photo INTEGER PRIMARY KEY REFERENCES photos ON DELETE CASCADE,
    cluster INTEGER NOT NULL REFERENCES clusters
);
CREATE INDEX members_by_cluster ON members (cluster);

-- learning/versions.py
CREATE TABLE versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster INTEGER NOT NULL REFERENCES clusters,
    lesion TEXT NOT NULL,
    in_use INTEGER NOT NULL DEFAULT 0,
    time TEXT NOT NULL,
    reason TEXT NOT NULL,
    as_of INTEGER NOT NULL,
    photos INTEGER NOT NULL,
    lends INTEGER NOT NULL,              -- whether it may answer for untaught clusters
    features TEXT NOT NULL,
    set_aside TEXT NOT NULL,             -- the labels up to `as_of` that did not teach it
    assessment TEXT NOT NULL,
    ensemble BLOB NOT NULL
);
CREATE INDEX versions_by_cluster ON versions (cluster, lesion, in_use);
CREATE INDEX versions_in_use ON versions (lesion, cluster) WHERE in_use;

-- The strokes, approvals and guests that teach nothing while an earlier version is restored.
CREATE TABLE set_aside (label INTEGER NOT NULL, lesion TEXT NOT NULL, PRIMARY KEY (lesion, label));

-- learning/guests.py
-- Another site's samples, one photograph's to a row, with the profile of their cluster there.
-- Only a source's highest revision counts. One that withdraws it has no cluster or samples.
CREATE TABLE guests (
    id INTEGER PRIMARY KEY,
    cluster INTEGER REFERENCES clusters,
    lesion TEXT NOT NULL,
    merge INTEGER NOT NULL,
    source TEXT NOT NULL,
    revision INTEGER NOT NULL,
    features TEXT NOT NULL,
    profile BLOB,
    ensemble BLOB,                       -- the one that came with samples of format 1
    samples BLOB NOT NULL
);
CREATE INDEX guests_by_source ON guests (source, revision, cluster, lesion, features);

-- learning/samples.py
-- Drawn from the labels, and out of date when `as_of` is not the labels' `changed`.
CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    lesion TEXT NOT NULL,
    as_of INTEGER NOT NULL,
    features TEXT NOT NULL,
    count INTEGER NOT NULL,
    samples BLOB NOT NULL,
    UNIQUE (photo, lesion)
);
CREATE INDEX samples_in_brief ON samples (photo, lesion, as_of, features, count);
"""
