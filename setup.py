"""What pyproject.toml cannot say: the compiled modules, and data folders that install inside the package."""

import platform
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup

# Such a system runs a 64-bit kernel, so pip would take it for one that onnxruntime has a wheel for.
if platform.machine() == "aarch64" and sys.maxsize < 2**32:
    sys.exit("edgesig needs a 64-bit system, and this one is 32-bit; install Raspberry Pi OS (64-bit)")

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
    options={"build_ext": {"parallel": 2}},  # more compilers at once would not fit in a small Pi's memory
)
