"""Looks into the packages without installing them. `make test-deb` builds both, and runs this."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from edgesig.cli.main import cli
from tests.kiosk.roots import package
from tests.support.checkout import CHECKOUT


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    subprocess.run(["dpkg-deb", "-x", package("amd64"), folder], check=True)
    return folder


@pytest.mark.parametrize("arch", ["amd64", "arm64"])
def test_lintian_finds_no_error(arch):
    subprocess.run(["lintian", "--allow-root", "--fail-on", "error", package(arch)], check=True)


def test_it_holds_the_pinned_versions(unpacked):
    def canonical(text):
        return text.lower().replace("_", "-")

    pinned = {
        canonical(line).replace("==", "-") for line in (CHECKOUT / "constraints.txt").read_text().split()
    }
    held = {canonical(path.stem) for path in unpacked.rglob("*.dist-info")}
    assert [name.partition("-")[0] for name in held - pinned] == ["edgesig"]


def test_nothing_in_it_names_where_it_was_built(unpacked):
    places = [word for place in (CHECKOUT, Path(sys.prefix)) for word in ("-e", f"{place}/")]
    assert subprocess.run(["grep", "-rlF", *places, unpacked], capture_output=True).stdout == b""


def test_the_manual_page_has_every_command(unpacked):
    command = ["man", "--warnings", "--local-file", unpacked / "usr/share/man/man1/edgesig.1.gz"]
    shown = subprocess.run(command, env=os.environ | {"MANWIDTH": "200"}, capture_output=True, text=True)
    assert shown.stderr == ""
    assert [name for name in cli.list_commands(None) if f"edgesig {name} " not in shown.stdout] == []


def test_bash_completes_a_command(unpacked):
    script = f"""
        source {unpacked}/usr/share/bash-completion/completions/edgesig
        COMP_WORDS=(edgesig publi) COMP_CWORD=1
        _edgesig_completion {unpacked}/usr/bin/edgesig
        echo "${{COMPREPLY[@]}}"
    """
    assert subprocess.check_output(["bash", "-c", script], text=True).split() == ["publish"]
