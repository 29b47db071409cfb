"""The bundle's entry point."""

import multiprocessing
import os
import sys

from platformdirs import user_cache_dir

from drusenstudio.cli.main import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    os.environ.setdefault("NUMBA_CACHE_DIR", user_cache_dir("DrusenStudio", appauthor=False))
    sys.exit(main())
