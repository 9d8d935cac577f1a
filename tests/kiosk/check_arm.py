"""Installs the kiosk for aarch64 under qemu-user, and scores there. `make test-arm` runs it, as root."""

import json
import os
import subprocess
import sys

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.signature_csv import write_csv
from edgesig.matching.recipe import METHODS
from tests.kiosk.roots import build_root
from tests.support.bundles import make_bundle
from tests.support.checkout import CHECKOUT, copy_checkout

pytestmark = pytest.mark.timeout(3600)


@pytest.fixture(scope="module")
def arm_python(tmp_path_factory):
    python, folder = build_root("arm") / "python", tmp_path_factory.mktemp("arm")
    source = copy_checkout(folder / "source")
    # Without pip's cache, evdev has to compile.
    install = [python, "-m", "pip", "install", "--no-cache-dir", "--no-compile", "--target", folder / "site"]
    subprocess.run([*install, source], check=True)
    environment = os.environ | {"PYTHONPATH": str(folder / "site"), "ORT_DISABLE_TELEMETRY": "1"}
    return lambda *arguments: subprocess.check_output([python, *arguments], cwd=folder, env=environment)


def test_the_daemon_and_its_compiled_libraries_load(arm_python):
    imports = "import platform, evdev._input, onnxruntime, serial, edgesig.daemon.service"
    assert arm_python("-c", f"{imports}; print(platform.machine())").strip() == b"aarch64"


@pytest.mark.parametrize(
    "method", sorted(path.stem for path in CHECKOUT.glob("models/*.json") if path.stem in METHODS)
)
def test_a_bundle_exported_here_gives_the_same_verdicts_there(arm_python, tmp_path, method):
    site = make_bundle(tmp_path, {"alice": 1}, method)
    alice = GeneratedWriter(1)
    inks = [*map(alice.genuine, range(5, 9)), *map(alice.forged, range(3)), GeneratedWriter(2).genuine(0)]
    files = [tmp_path / f"{n}.csv" for n in range(len(inks))]
    for ink, path in zip(inks, files, strict=True):
        write_csv(ink, path)

    score = ["-m", "edgesig", "score", site.bundle, "alice", *files, "--key", site.kiosk_key, "--json"]
    here = [json.loads(line) for line in subprocess.check_output([sys.executable, *score]).splitlines()]
    there = [json.loads(line) for line in arm_python(*score).splitlines()]
    assert len(here) == len(inks) and all(line["score"] is not None for line in here)
    assert [line["state"] for line in there] == [line["state"] for line in here]
    assert [line["score"] for line in there] == pytest.approx([line["score"] for line in here], abs=0.01)
