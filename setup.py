"""What pyproject.toml cannot say: the compiled modules, and data folders that install inside the package."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# A top-level `systemd` would shadow python-systemd.
DATA = {f"edgesig.{folder}": folder for folder in ("models", "systemd")}
# No -march: one build serves every processor of its kind. No fused multiply-add: Arm rounds as x86 does.
FLAGS = [] if sys.platform == "win32" else ["-O3", "-ffp-contract=off", "-fno-math-errno", "-g0"]
COMPILED = [path for path in Path("edgesig").rglob("*.py") if path.read_bytes().startswith(b"# cython:")]

setup(
    packages=[*find_packages(include=["edgesig*", "firmware_io*"]), *DATA],
    package_dir={"edgesig": "edgesig", "firmware_io": "firmware_io", **DATA},
    ext_modules=cythonize(
        [
            Extension(".".join(path.with_suffix("").parts), [path.as_posix()], extra_compile_args=FLAGS)
            for path in sorted(COMPILED)
        ],
        build_dir="build/cython",
    ),
)
