"""Prepares the process for the daemon, before any library is loaded."""

import logging
import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# The standard library does without these, which would load a second OpenSSL and take some 5 MB.
DONE_WITHOUT = ("ssl", "_hashlib", "bz2", "lzma")


def launch(config: Path | None, flags: Mapping[str, Any] | None = None) -> None:
    """Returns when the daemon has been told to stop."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for module in DONE_WITHOUT:
        sys.modules.setdefault(module, None)  # type: ignore[arg-type]
    from edgesig.daemon.config import load_config
    from edgesig.daemon.service import serve

    logging.basicConfig(format="edgesig: %(message)s", level=logging.INFO)
    serve(lambda: load_config(config, flags))
