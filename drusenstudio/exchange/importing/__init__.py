"""Brings photographs, masks and tables of details into a study."""
