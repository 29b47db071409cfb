"""Reads a glaucoma cohort's table and genotypes, and measures its photographs."""
