"""Reads the masks that other tools make, and settles what their values and labels mean."""
