"""A kiosk's plain installation, outside the checkout. It fetches the dependencies as a user's pip would."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.checkout import copy_checkout

pytestmark = [pytest.mark.system, pytest.mark.timeout(1200)]

INSTALLED_AS = {"edgesig": "edgesig", "firmware_io": "firmware_io", "models": "edgesig/models"}
INSTALLED_AS["systemd"] = "edgesig/systemd"


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def wheel(source):
    run(sys.executable, "-m", "build", cwd=source)  # by way of the sdist, so that both are tested
    (built,) = source.glob("dist/*.whl")
    return built


def git_url(source):
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "-m", "All", cwd=source)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_every_file_is_installed_and_the_demo_runs(tmp_path, package):
    source, venv = copy_checkout(tmp_path / "source"), tmp_path / "venv"
    expected = {
        Path(place, path.relative_to(source / folder))
        for folder, place in INSTALLED_AS.items()
        for path in (source / folder).rglob("*.*")
    }
    run(sys.executable, "-m", "venv", venv, cwd=tmp_path)
    run(venv / "bin/pip", "install", "--no-compile", package(source), cwd=tmp_path)

    (site,) = venv.glob("lib/*/site-packages")
    assert {path for path in expected if not (site / path).is_file()} == set()
    assert not (site / "systemd").exists(), "it would shadow python-systemd"
    show_unit = "from edgesig.host.system_files import shipped; print(shipped('edgesig.service'))"
    assert "Type=notify" in run(venv / "bin/python", "-c", show_unit, cwd=tmp_path)
    assert "enroll" in run(venv / "bin/edgesig", "--help", cwd=tmp_path)  # which imports every command

    shown = run(venv / "bin/edgesig", "demo", cwd=tmp_path)
    assert "method dtw" in shown and "the forgery was refused" in shown
