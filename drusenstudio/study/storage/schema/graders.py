"""The tables of who works on a study, and what they may see."""

TABLES = """
-- graders.py
-- Each switch is 1 if that is hidden from the grader.
CREATE TABLE masking (
    grader TEXT PRIMARY KEY,
    graders INTEGER NOT NULL,
    model INTEGER NOT NULL,
    identity INTEGER NOT NULL
);

-- storage/upgrading.py, and a merge. The approvals that stood when a copy left format 1.
CREATE TABLE format_1_approvals (
    approval INTEGER PRIMARY KEY REFERENCES approvals ON DELETE CASCADE
);
"""
