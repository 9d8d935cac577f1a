"""The cached Debian roots that the kiosk and Arm checks run in."""

import os
import platform
import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CACHE = Path.home() / ".cache/edgesig-tests"


def build_root(name):
    if platform.machine() != "x86_64":
        pytest.skip("the roots are built for an x86-64 host")
    if os.geteuid() != 0:
        pytest.fail("debootstrap and chroot need root; run this with sudo", pytrace=False)
    subprocess.run([HERE / f"build-{name}-root.sh", CACHE / name], check=True)
    return CACHE / name
