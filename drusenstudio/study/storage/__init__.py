"""The SQLite file of a study: its connection, its tables and its upgrades."""
