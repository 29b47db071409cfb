"""The tables of what graders have painted, answered and approved."""

TABLES = """
-- lesions.py
CREATE TABLE lesions (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE, shown INTEGER NOT NULL);
INSERT INTO lesions VALUES (1, 'drusen', 1);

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
    observations TEXT NOT NULL DEFAULT '{}',
    amends TEXT,                         -- the uid of an earlier approval whose masks it repeats
    from_format_1 INTEGER NOT NULL DEFAULT 0,  -- it took its observations at the upgrade
    -- The summary, which grading/summaries.py measures. `gradable` is NULL until it has.
    stage_low INTEGER,
    stage_high INTEGER,
    gradable INTEGER,
    query INTEGER,
    summary_eye TEXT,                    -- the photograph's eye when it was measured
    ungradable BLOB NOT NULL
);
CREATE INDEX approvals_by_photo ON approvals (photo, grader, reopened);

-- A lesion with no row here was not graded. That is not the same as an empty mask.
CREATE TABLE approved_masks (
    approval INTEGER NOT NULL REFERENCES approvals ON DELETE CASCADE,
    lesion TEXT NOT NULL,
    origin TEXT NOT NULL,
    model TEXT NOT NULL,                 -- what was on screen, in words
    about TEXT NOT NULL DEFAULT '{}',  -- its trim, and how much was corrected
    area_mm2 REAL,                       -- in the whole grid; part of the approval's summary
    field_fraction REAL,                 -- of the field that was seen; likewise
    mask BLOB NOT NULL,
    here_only BLOB,                      -- the part that teaches no other photograph
    PRIMARY KEY (approval, lesion)
);

-- grading/overlaps.py. It can be measured again from the masks, so a merge leaves it behind.
CREATE TABLE overlaps (
    lesion TEXT NOT NULL,
    first INTEGER NOT NULL REFERENCES approvals ON DELETE CASCADE,
    second INTEGER NOT NULL,
    dice REAL NOT NULL,
    PRIMARY KEY (first, second, lesion)
);

-- grading/subject_claims.py
CREATE TABLE subject_claims (
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    origin TEXT NOT NULL,
    claimed TEXT                         -- NULL once it has been replaced
);
CREATE INDEX subject_claims_by_photo ON subject_claims (photo);

-- grading/form.py. A built-in question has a row only once it has been made required.
CREATE TABLE questions (
    name TEXT PRIMARY KEY,
    changed INTEGER NOT NULL,            -- a stamp, as is `added`
    label TEXT NOT NULL,
    kind TEXT NOT NULL,
    answers TEXT NOT NULL,
    required INTEGER NOT NULL,
    retired INTEGER NOT NULL,
    added INTEGER NOT NULL
);

-- grading/records.py. A standing approval's own observations take the place of these.
CREATE TABLE observations (
    id INTEGER PRIMARY KEY,
    photo INTEGER NOT NULL REFERENCES photos ON DELETE CASCADE,
    grader TEXT NOT NULL,
    answers TEXT NOT NULL,
    UNIQUE (photo, grader)
);
"""
