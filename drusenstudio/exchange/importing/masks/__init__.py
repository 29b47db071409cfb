"""Reads the masks that other tools make, and works out what their values and labels mean."""
