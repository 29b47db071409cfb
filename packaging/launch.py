"""The bundle's entry point."""

import multiprocessing
import os
import sys

from drusenstudio.bundled import USER_FOLDERS
from drusenstudio.cli.main import main

if __name__ == "__main__":
    multiprocessing.freeze_support()
    os.environ.setdefault("NUMBA_CACHE_DIR", USER_FOLDERS.user_cache_dir)
    sys.exit(main())
