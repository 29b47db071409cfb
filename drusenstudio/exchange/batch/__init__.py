"""Runs over many photographs that need not be in a study."""
