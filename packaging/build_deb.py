"""Builds dist/edgesig_VERSION_ARCH.deb, one package for Debian 12 and 13: `make deb`."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from email.utils import formatdate
from pathlib import Path

import manual
from environment import MACHINES, PROJECT, SOURCE, build_environment, glibc_needed, host_arch, run, write

from edgesig.host.system_files import PACKAGE_HOME, PACKAGE_PYTHON, SYSTEM_FILES, UNITS, shipped

HERE = Path(__file__).resolve().parent
MAINTAINER = "edgesig maintainers <edgesig@maintainers.example>"


def build(arch: str) -> Path:
    deb = SOURCE / f"dist/edgesig_{PROJECT['version']}_{arch}.deb"
    deb.parent.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        build_environment(root / PACKAGE_HOME.relative_to("/") / "packaged", arch, Path(scratch))
        add_system_files(root)
        add_manuals(root / "usr/share")
        refuse_links_to_folders(root)
        add_control(root, arch)
        # gzip: a Pi unpacks xz several times as slowly.
        run("dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, deb)
    return deb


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


def refuse_links_to_folders(root: Path) -> None:
    """dpkg turns neither a folder into a link nor a link into a folder, so an upgrade would lose files."""
    for path in root.rglob("*"):
        if path.is_symlink() and path.is_dir():
            sys.exit(f"/{path.relative_to(root)}: the package may hold no link to a folder")


def add_control(root: Path, arch: str) -> None:
    files = sorted(
        path.relative_to(root) for path in root.rglob("*") if path.is_file() and not path.is_symlink()
    )
    fields = {
        "VERSION": PROJECT["version"],
        "ARCH": arch,
        "MAINTAINER": MAINTAINER,
        "SIZE": str(sum((root / path).stat().st_size for path in files) // 1024),
        "GLIBC": glibc_needed(root),
        "UNITS": " ".join(UNITS),
    }
    write(root / "DEBIAN/md5sums", subprocess.check_output(["md5sum", *files], cwd=root, text=True))
    write(root / "DEBIAN/control", template("control", **fields))
    for script in ("preinst", "postinst", "prerm", "postrm"):
        write(root / "DEBIAN" / script, template(script, **fields), 0o755)


def template(name: str, **fields: str) -> str:
    return re.sub("@([A-Z]+)@", lambda field: fields[field[1]], (HERE / "debian" / name).read_text())


if __name__ == "__main__":
    arch = sys.argv[1] if sys.argv[1:] else host_arch()
    if arch not in MACHINES:
        sys.exit(f"{arch}: the package is for {' and '.join(MACHINES)}")
    os.umask(0o022)
    build(arch)
