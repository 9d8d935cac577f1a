"""A workstation's installation, outside the checkout. It fetches the dependencies as a user's would."""

import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.formats.signature_csv import write_csv
from tests.support.checkout import CHECKOUT, copy_checkout

INSTALLED_AS = {"edgesig": "edgesig", "firmware_io": "firmware_io", "models": "edgesig/models"}
INSTALLED_AS["systemd"] = "edgesig/systemd"


def run(*command, cwd, **environment):
    done = subprocess.run(command, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def assert_whole(site):
    """Every file of the source is there, and every module that asks for it is compiled."""
    source = copy_checkout(site.with_name("expected"))
    for folder, place in INSTALLED_AS.items():
        for path in (source / folder).rglob("*.*"):
            installed = site / place / path.relative_to(source / folder)
            assert installed.is_file()
            if path.read_bytes().startswith(b"# cython:"):
                assert list(installed.parent.glob(f"{path.stem}.*.so")), path
    assert not (site / "systemd").exists(), "it would shadow python-systemd"


@pytest.mark.system
@pytest.mark.timeout(1200)
def test_pipx_installs_a_wheel_made_from_the_sdist_with_no_compiler(tmp_path):
    source = copy_checkout(tmp_path / "source")
    run(sys.executable, "-m", "build", cwd=source)
    (wheel,) = source.glob("dist/*.whl")
    homes = {name: str(tmp_path / name) for name in ("PIPX_HOME", "PIPX_BIN_DIR", "PIPX_MAN_DIR")}
    run(
        sys.executable,
        "-m",
        "pipx",
        "install",
        "--pip-args=--only-binary=:all:",
        wheel,
        cwd=tmp_path,
        **homes,
    )

    (site,) = tmp_path.glob("PIPX_HOME/venvs/edgesig/lib/*/site-packages")
    assert_whole(site)
    edgesig = tmp_path / "PIPX_BIN_DIR/edgesig"
    assert "enroll" in run(edgesig, "--help", cwd=tmp_path)  # which imports every command
    shown = run(edgesig, "demo", cwd=tmp_path)
    assert "method fused" in shown and "the forgery was refused" in shown
    assert_the_readme_example_runs(tmp_path / "PIPX_HOME/venvs/edgesig/bin/python", tmp_path / "example")


def assert_the_readme_example_runs(python, folder):
    example = re.search(r"```python\n(.*?)```", (CHECKOUT / "README.md").read_text(), re.DOTALL)[1]
    write_enrolment_folder(folder, {"alice": 1}, 5, 0)
    for ink, state in ((GeneratedWriter(1).forged(0), "no_match"), (GeneratedWriter(1).genuine(6), "match")):
        write_csv(ink, folder / "new.csv")
        assert run(python, "-I", "-c", example, cwd=folder).split()[0] == state
    assert (folder / "alice.template").is_file()


def test_the_readme_example_runs_in_the_checkout(tmp_path):
    assert_the_readme_example_runs(sys.executable, tmp_path / "example")


@pytest.mark.system
@pytest.mark.timeout(1200)
def test_pip_installs_from_a_git_url(tmp_path):
    source, site = copy_checkout(tmp_path / "source"), tmp_path / "site"
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@invalid", "commit", "-m", "All", cwd=source)
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-compile", "--target", site]
    run(*pip, f"git+{source.as_uri()}", cwd=tmp_path)
    assert_whole(site)
    script = "from edgesig.matching import kernel; print(kernel.__file__)"
    assert Path(run(sys.executable, "-c", script, cwd=site).strip()).match("site/edgesig/matching/*.so")


@pytest.mark.parametrize(
    ("system", "machine", "hardware"),
    [
        ("win32", "AMD64", set()),
        ("darwin", "arm64", set()),
        ("linux", "armv7l", {"evdev"}),
        ("linux", "aarch64", {"evdev", "gpiod", "libosdp"}),
        ("linux", "x86_64", {"evdev-binary", "gpiod", "libosdp"}),
    ],
)
def test_each_platform_is_asked_only_for_hardware_libraries_that_it_can_have(system, machine, hardware):
    dependencies = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]["dependencies"]
    platform = {"sys_platform": system, "platform_machine": machine}
    asked = {r.name for r in map(Requirement, dependencies) if not r.marker or r.marker.evaluate(platform)}
    assert asked & {"evdev", "evdev-binary", "gpiod", "libosdp"} == hardware
