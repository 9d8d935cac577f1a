"""Builds dist/edgesig_VERSION_ARCH.deb, for the Debian release whose Python runs this: `make deb`.

The package holds a whole Python environment, so that installing it needs no compiler and no package index.
"""

import compileall
import gzip
import os
import py_compile
import re
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from email.utils import formatdate
from pathlib import Path

import manual
from packaging.requirements import Requirement

from edgesig.host.system_files import PACKAGE_HOME, PACKAGE_PYTHON, SYSTEM_FILES, UNITS, shipped

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent
PROJECT = tomllib.loads((SOURCE / "pyproject.toml").read_text())["project"]
MAINTAINER = "edgesig maintainers <edgesig@maintainers.example>"
MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}
SUITES = {"python3.11": "bookworm", "python3.13": "trixie"}
PYTHON = f"python3.{sys.version_info.minor}"
GLIBC = os.confstr("CS_GNU_LIBC_VERSION").split()[1]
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


def build(arch: str) -> Path:
    deb = SOURCE / f"dist/edgesig_{PROJECT['version']}_{arch}.deb"
    deb.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        add_environment(root / PACKAGE_HOME.relative_to("/") / "packaged", arch, Path(scratch, "wheels"))
        add_system_files(root)
        add_manuals(root / "usr/share")
        add_control(root, arch)
        # gzip: a Pi unpacks xz several times as slowly.
        run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, deb)
    return deb


def add_environment(folder: Path, arch: str, wheels: Path) -> None:
    machine, site = MACHINES[arch], folder / f"lib/{PYTHON}/site-packages"
    requirements = [
        each.name
        for each in map(Requirement, PROJECT["dependencies"])
        if not each.marker or each.marker.evaluate({"platform_machine": machine})
    ]
    # By way of the sdist, so that nothing left in the checkout by another build gets in.
    run(sys.executable, "-m", "build", "-qq", "--no-isolation", "--sdist", "--outdir", wheels, SOURCE)
    to_compile = [*wheels.glob("*.tar.gz"), *NO_WHEEL.intersection(requirements)]
    options = ["--no-deps", "--no-build-isolation", "--no-cache-dir", "--wheel-dir", wheels]
    pip("wheel", *options, *to_compile, env=os.environ | compiler_settings(arch, wheels))

    glibcs = [f"_2_{minor}" for minor in range(17, int(GLIBC.split(".")[1]) + 1)]
    platforms = [
        f"--platform={kind}_{machine}" for kind in ["linux", *(f"manylinux{g}" for g in ["2014", *glibcs])]
    ]
    options = [
        *platforms,
        "--only-binary=:all:",
        "--find-links",
        wheels,
        "--no-compile",
        "--no-warn-conflicts",
        "--target",
        site,
    ]
    pip("install", *options, *requirements)
    pip("install", *options, "--no-deps", "--upgrade", *wheels.glob("edgesig-*.whl"))

    for unused in [path for pattern in UNUSED for path in sorted(site.glob(pattern))]:
        shutil.rmtree(unused) if unused.is_dir() else unused.unlink(missing_ok=True)
    for path in filter(Path.is_file, site.rglob("*")):
        path.chmod(0o644)
        if path.suffix == ".so" and path.parent.suffix != ".libs":
            run(f"{machine}-linux-gnu-strip", "--strip-unneeded", path)
    # The services cannot write bytecode, and would compile every module at every start.
    by_content = py_compile.PycInvalidationMode.CHECKED_HASH
    if not compileall.compile_dir(site, quiet=1, stripdir=str(folder), invalidation_mode=by_content):
        sys.exit("a module does not compile")
    write(folder / "pyvenv.cfg", "home = /usr/bin\ninclude-system-site-packages = false\n")
    (folder / "bin").mkdir()
    (folder / "bin/python").symlink_to(f"/usr/bin/{PYTHON}")


def compiler_settings(arch: str, scratch: Path) -> dict[str, str]:
    triplet, flags = f"{MACHINES[arch]}-linux-gnu", "-O2 -fwrapv -DNDEBUG"
    if arch != host_arch():
        headers = foreign_python(arch) / "usr/include"
        # evdev lists the codes in this machine's headers, which may be newer than the cross compiler's.
        for header in ("input.h", "input-event-codes.h", "uinput.h"):
            write(scratch / "linux" / header, Path("/usr/include/linux", header).read_text())
        flags += f" -I{scratch} -I{headers / PYTHON} -idirafter {headers}"
    return {
        "CC": f"{triplet}-gcc",
        "CFLAGS": flags,
        "LDSHARED": f"{triplet}-gcc -shared -Wl,-z,relro",
        "SETUPTOOLS_EXT_SUFFIX": f".{sys.implementation.cache_tag}-{triplet}.so",
        "_PYTHON_HOST_PLATFORM": f"linux-{MACHINES[arch]}",
    }


def foreign_python(arch: str) -> Path:
    folder = Path.home() / f".cache/edgesig/{PYTHON}-{arch}"
    compiler = f"gcc-{MACHINES[arch].replace('_', '-')}-linux-gnu"
    run(HERE / "fetch-python.sh", folder, SUITES[PYTHON], arch, compiler)
    return folder


def add_system_files(root: Path) -> None:
    for name, place in SYSTEM_FILES.items():
        vendor = "usr/lib" if place.startswith("sysusers") else "lib"
        write(root / vendor / place, shipped(name, PACKAGE_PYTHON))
    write(root / "usr/bin/edgesig", template("edgesig"), 0o755)


def add_manuals(share: Path) -> None:
    version, docs = PROJECT["version"], share / "doc/edgesig"
    for shell, place in manual.COMPLETIONS.items():
        write(share / place, manual.completion(shell))
    write(share / "man/man1/edgesig.1.gz", manual.manual_page(version, time.strftime("%Y-%m-%d")))
    write(share / "lintian/overrides/edgesig", template("lintian-overrides"))
    write(docs / "copyright", template("copyright"))
    entry = f"edgesig ({version}) unstable; urgency=medium\n\n  * See CHANGELOG.md.\n\n"
    write(docs / "changelog.gz", f"{entry} -- {MAINTAINER}  {formatdate(localtime=True)}\n")
    for name in ("README.md", "CHANGELOG.md"):
        shutil.copyfile(SOURCE / name, docs / name)
    shutil.copytree(SOURCE / "docs", docs / "docs", copy_function=shutil.copyfile)


def add_control(root: Path, arch: str) -> None:
    files = sorted(
        path.relative_to(root) for path in root.rglob("*") if path.is_file() and not path.is_symlink()
    )
    fields = {
        "VERSION": PROJECT["version"],
        "ARCH": arch,
        "MAINTAINER": MAINTAINER,
        "SIZE": str(sum((root / path).stat().st_size for path in files) // 1024),
        "PYTHON": PYTHON,
        "GLIBC": GLIBC,
        "UNITS": " ".join(UNITS),
    }
    write(root / "DEBIAN/md5sums", subprocess.check_output(["md5sum", *files], cwd=root, text=True))
    write(root / "DEBIAN/control", template("control", **fields))
    for script in ("preinst", "postinst", "prerm", "postrm"):
        write(root / "DEBIAN" / script, template(script, **fields), 0o755)


def template(name: str, **fields: str) -> str:
    return re.sub("@([A-Z]+)@", lambda field: fields[field[1]], (HERE / "debian" / name).read_text())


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


if __name__ == "__main__":
    arch = sys.argv[1] if sys.argv[1:] else host_arch()
    if arch not in MACHINES:
        sys.exit(f"{arch}: the package is for {' and '.join(MACHINES)}")
    if PYTHON not in SUITES:
        sys.exit(f"{PYTHON} is no Debian release's: remove .venv, and give make PYTHON={' or '.join(SUITES)}")
    os.umask(0o022)
    build(arch)
