"""Writes a study's gradings as datasets, tables and reports."""
