"""Scripts that make the files in `resources/` and `sample_data/`."""
