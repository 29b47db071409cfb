"""Arguments, progress bars and exit codes. Commands import what they need when they run."""
