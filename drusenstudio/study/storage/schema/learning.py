"""The tables of clusters, their ensembles and the samples that teach them."""

TABLES = """
-- learning/trims.py, and grading/photo_merge.py when a copy is merged
CREATE TABLE trims (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    lesion TEXT NOT NULL,
    trim TEXT NOT NULL,
    PRIMARY KEY (photo, grader, lesion)
);

-- learning/learning_curve.py
-- The prediction that a grader saw before their first stroke, at the working scale.
CREATE TABLE first_shown (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    lesion TEXT NOT NULL,
    mask BLOB NOT NULL,
    PRIMARY KEY (photo, grader, lesion)
);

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
