"""The cached Debian roots that the kiosk and Arm checks run in, and the packages that they check."""

import os
import platform
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from filelock import FileLock

from tests.support.checkout import CHECKOUT

HERE = Path(__file__).parent
CACHE = Path.home() / ".cache/edgesig"
VERSION = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["version"]


def package(arch):
    """As `make deb` left it."""
    return CHECKOUT / f"dist/edgesig_{VERSION}_{arch}.deb"


def kiosk_root(arch="amd64"):
    if platform.machine() != "x86_64":
        pytest.skip("the kiosk's root is built for an x86-64 host")
    if os.geteuid() != 0:
        pytest.fail("building a disk needs root; run this with sudo", pytrace=False)
    name = {"amd64": "kiosk", "arm64": "arm"}[arch]
    return _built(name, f"build-{name}-root.sh")


def package_of_0_2_0():
    return _built("0.2.0", "build-0.2.0.sh") / "edgesig.deb"


def libraries_of(release):
    """The folder from which Python imports an earlier release, and all that it needs."""
    if release == "0.1.0":
        return kiosk_root() / "released/lib/python3.11/site-packages"
    return package_of_0_2_0().with_name("site-packages")


def _built(name, script):
    folder = CACHE / name
    with FileLock(CACHE / f"{name}.lock"):
        subprocess.run([HERE / script, folder, sys.executable], check=True)
    return folder
