"""The research data that tests read in place. It is not part of the project."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("EDGESIG_DATA", ROOT.parent / "shared"))


def shared(*parts):
    """A path in the research data. Without it the test is skipped, or in CI fails."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        if os.environ.get("CI"):
            pytest.fail(f"needs {path}; set EDGESIG_DATA", pytrace=False)
        pytest.skip(f"needs {path}; set EDGESIG_DATA", allow_module_level=True)
    return path
