"""The tables of the photographs and their details."""

TABLES = """
-- photos.py
CREATE TABLE photos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    file TEXT NOT NULL UNIQUE,
    pixels_sha256 TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL,
    source TEXT NOT NULL,
    rows INTEGER NOT NULL,
    cols INTEGER NOT NULL,
    -- These five repeat the details, for listing.
    subject TEXT NOT NULL DEFAULT '',
    subject_key TEXT NOT NULL DEFAULT '',
    eye TEXT NOT NULL DEFAULT '',
    date TEXT NOT NULL DEFAULT '',
    visit TEXT NOT NULL DEFAULT ''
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

-- alignments.py. A pair with no row has not been tried, and a row can always be worked out again.
CREATE TABLE alignments (
    first TEXT NOT NULL REFERENCES photos (file) ON DELETE CASCADE,
    second TEXT NOT NULL REFERENCES photos (file) ON DELETE CASCADE,
    move TEXT NOT NULL,                  -- a JSON matrix, or null if their vessels do not match
    PRIMARY KEY (first, second)
);
CREATE INDEX alignments_by_second ON alignments (second);

-- cameras.py
CREATE TABLE camera_scales (
    rows INTEGER NOT NULL,
    cols INTEGER NOT NULL,
    um_per_px REAL,                      -- NULL once it has been taken away
    time TEXT NOT NULL,
    PRIMARY KEY (rows, cols)
);
"""
