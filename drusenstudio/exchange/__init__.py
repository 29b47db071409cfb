"""Files in and out of a study, and batch runs."""
