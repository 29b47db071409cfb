"""The study's tables, each with the one module that writes it.

Event ids are the study's clock. A stroke, an approval or a guest takes the id of its event, and
every `changed`, `learnt`, `as_of`, `reopened` and `retired` column holds one. A `features` column
names the feature set that a row was computed with.
"""

from drusenstudio.study.storage.schema import discs, graders, gradings, learning, photographs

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

{graders.TABLES}
{photographs.TABLES}
{gradings.TABLES}
{learning.TABLES}
{discs.TABLES}
"""
