"""The package's Python environment, so that installing it needs no compiler and no package index.

One folder of libraries serves the Python of each Debian release, since compiled modules and bytecode have the
version in their names. Nobody can pick the wrong package, and a door outlasts an upgrade of its system.
"""

import filecmp
import gzip
import os
import re
import shutil
import subprocess
import sys
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from packaging.requirements import Requirement

SOURCE = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
SUITES = {"3.11": "bookworm", "3.13": "trixie"}  # by Python's version; debian/control lists them too
GLIBC_MINORS = range(17, 37)  # Debian 12 has 2.36
NO_WHEEL = {"evdev"}
UNUSED = [
    "bin",
    "numpy/**/tests",
    "numpy/_core/include",
    "numpy/**/*.a",
    "numpy/f2py",
    "numpy/linalg/lapack_lite.*",
    "onnxruntime/capi/libonnxruntime.so*",  # a second copy, for C programs
    *(f"onnxruntime/{folder}" for folder in ("datasets", "quantization", "tools", "transformers")),
    "**/*.pyi",
    "*.dist-info/direct_url.json",  # it names the folder of this build
]


def build_environment(folder: Path, arch: str, scratch: Path) -> None:
    site = folder / "lib/python3/site-packages"
    # By way of the sdist, so that nothing left in the checkout by another build gets in.
    run(sys.executable, "-m", "build", "-qq", "--no-isolation", "--sdist", "--outdir", scratch, SOURCE)
    (sdist,) = scratch.glob("*.tar.gz")
    for version in SUITES:
        debian_python(version, arch)  # one at a time, since fetching may install packages
    with ThreadPoolExecutor() as pool:
        for libraries in pool.map(lambda each: install_libraries(scratch / each, sdist, each, arch), SUITES):
            shutil.copytree(libraries, site, copy_function=copy_unless_there, dirs_exist_ok=True)
    for version in SUITES:
        compile_bytecode(site, folder, version)
        # Not a link: release 0.2.0 has a folder here, and dpkg never replaces a folder with a link.
        write(folder / f"lib/python{version}/site-packages/edgesig.pth", "../../python3/site-packages\n")
    write(folder / "pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n")
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to("/usr/bin/python3")


def install_libraries(scratch: Path, sdist: Path, version: str, arch: str) -> Path:
    machine, site, wheels = MACHINES[arch], scratch / "site-packages", scratch / "wheels"
    requirements = {
        each.name
        for each in map(Requirement, PROJECT["dependencies"])
        if not each.marker or each.marker.evaluate({"platform_machine": machine})
    }
    options = ["--no-deps", "--no-build-isolation", "--no-cache-dir", "--wheel-dir", wheels]
    compiler = compiler_settings(version, arch, scratch / "include")
    pip("wheel", *options, sdist, *(requirements & NO_WHEEL), env=os.environ | compiler)

    kinds = ["linux", "manylinux2014", *(f"manylinux_2_{minor}" for minor in GLIBC_MINORS)]
    options = [f"--platform={kind}_{machine}" for kind in kinds]
    options += ["--only-binary=:all:", "--no-compile", "--no-warn-conflicts", "--target", site]
    pip("install", *options, f"--python-version={version}", *sorted(requirements - NO_WHEEL))
    # Our own wheels are named after the Python that runs this, whichever they were compiled for.
    pip("install", *options, "--no-deps", "--upgrade", *wheels.glob("*.whl"))
    trim(site, arch)
    return site


def compiler_settings(version: str, arch: str, scratch: Path) -> dict[str, str]:
    triplet, headers = f"{MACHINES[arch]}-linux-gnu", debian_python(version, arch) / "usr/include"
    # evdev lists the codes in this machine's headers, which may be newer than the cross compiler's.
    for header in ("input.h", "input-event-codes.h", "uinput.h"):
        write(scratch / "linux" / header, Path("/usr/include/linux", header).read_text())
    # Debian's pyconfig.h includes this one, which must not be found among this machine's own headers.
    config = f"{triplet}/python{version}/pyconfig.h"
    write(scratch / config, (headers / config).read_text())
    return {
        "CC": f"{triplet}-gcc",
        "CFLAGS": f"-O2 -fwrapv -DNDEBUG -I{scratch} -I{headers}/python{version}",
        "LDSHARED": f"{triplet}-gcc -shared -Wl,-z,relro",
        "SETUPTOOLS_EXT_SUFFIX": f".cpython-{version.replace('.', '')}-{triplet}.so",
        "_PYTHON_HOST_PLATFORM": f"linux-{MACHINES[arch]}",
    }


def debian_python(version: str, arch: str) -> Path:
    """A folder in which Debian's Python and its headers are unpacked."""
    folder = Path.home() / f".cache/edgesig/python{version}-{arch}"
    compiler = [f"gcc-{MACHINES[arch].replace('_', '-')}-linux-gnu", f"libc6-dev-{arch}-cross"]
    tools = [] if arch == host_arch() else compiler
    run(SOURCE / "packaging/fetch-python.sh", folder, SUITES[version], arch, *tools)
    return folder


def trim(site: Path, arch: str) -> None:
    for unused in [path for pattern in UNUSED for path in sorted(site.glob(pattern))]:
        shutil.rmtree(unused) if unused.is_dir() else unused.unlink(missing_ok=True)
    for path in filter(Path.is_file, site.rglob("*")):
        path.chmod(0o644)
        if path.suffix == ".so" and path.parent.suffix != ".libs":
            run(f"{MACHINES[arch]}-linux-gnu-strip", "--strip-unneeded", path)


def copy_unless_there(source: str, target: str) -> None:
    if not Path(target).exists():
        shutil.copy(source, target)
    elif ".so" in Path(target).suffixes and not filecmp.cmp(source, target, shallow=False):
        sys.exit(f"{Path(target).name}: each Python needs its own, but they have one name")


def compile_bytecode(site: Path, folder: Path, version: str) -> None:
    """The services cannot write bytecode, and would compile every module at every start."""
    root, triplet = debian_python(version, host_arch()), f"{MACHINES[host_arch()]}-linux-gnu"
    libraries = [root / "usr/lib" / triplet, root / "lib" / triplet]
    loader = next(path for each in libraries for path in each.glob("ld-linux*.so.*"))
    python = [loader, "--library-path", ":".join(map(str, libraries)), root / f"usr/bin/python{version}"]
    options = ["-q", "--invalidation-mode=checked-hash", "-s", folder]
    run(*python, "-S", "-m", "compileall", *options, site, env={"PYTHONHOME": str(root / "usr")})


def glibc_needed(folder: Path) -> str:
    """The newest version that a compiled module asks for."""
    binaries = (path.read_bytes() for path in folder.rglob("*.so*") if path.is_file())
    return f"2.{max(int(minor) for data in binaries for minor in re.findall(rb'GLIBC_2[.]([0-9]+)', data))}"


def write(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode(), mtime=0) if path.suffix == ".gz" else text.encode())
    path.chmod(mode)


def pip(verb: str, *arguments: str | Path, env: dict[str, str] | None = None) -> None:
    run(sys.executable, "-m", "pip", verb, "-qq", "-c", SOURCE / "constraints.txt", *arguments, env=env)


def run(*command: str | Path, env: dict[str, str] | None = None) -> None:
    if subprocess.run(command, env=env).returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}")


def host_arch() -> str:
    return subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
