"""The tables of the glaucoma side."""

TABLES = """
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
"""
