"""Runs the arm64 package's own files under qemu-user. `make test-arm` builds the package, and runs this."""

import json
import subprocess
import sys

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.formats.signature_csv import write_csv
from tests.kiosk.roots import CACHE, package
from tests.support.bundles import make_bundle
from tests.support.checkout import CHECKOUT

pytestmark = pytest.mark.timeout(1800)

PYTHONS = ["python3.11", "python3.13"]  # of Debian 12 and 13
METHODS = sorted(path.stem for path in CHECKOUT.glob("models/*.json"))
CORTEX_A53 = """\
processor : 0
Features : fp asimd evtstrm crc32 cpuid
CPU implementer : 0x41
CPU architecture : 8
CPU variant : 0x0
CPU part : 0xd03
CPU revision : 4
"""


@pytest.fixture(scope="module")
def arm_python(request, tmp_path_factory):
    name = request.param
    root = tmp_path_factory.mktemp("arm") / "root"
    subprocess.run(["cp", "-a", CACHE / f"{name}-arm64", root], check=True)
    subprocess.run(["dpkg-deb", "-x", package("arm64"), root / "package"], check=True)
    if not (root / "lib").exists():  # in Debian 13 it is a link, from a package that is not unpacked
        (root / "lib").symlink_to("usr/lib")
    # onnxruntime crashes on the host's description of an x86 processor. qemu looks in the root first.
    processors = {f"sys/devices/system/cpu/{each}": "0\n" for each in ("possible", "present")}
    for place, text in {"proc/cpuinfo": CORTEX_A53, **processors}.items():
        (root / place).parent.mkdir(parents=True, exist_ok=True)
        (root / place).write_text(text)
    environment = {
        "PYTHONHOME": root / "usr",
        "PYTHONPATH": root / "package/usr/lib/edgesig/packaged/lib/python3/site-packages",
        "ORT_DISABLE_TELEMETRY": "1",
    }
    python = [
        "/usr/bin/qemu-aarch64-static",
        "-cpu",
        "cortex-a53",
        "-L",
        root,
        root / "usr/bin" / name,
        "-S",
    ]
    return lambda *arguments: subprocess.check_output([*python, *arguments], cwd=root, env=environment)


@pytest.mark.parametrize("arm_python", PYTHONS, indirect=True)
def test_every_compiled_library_loads_and_the_kernel_is_compiled(arm_python):
    libraries = "evdev._input, gpiod, osdp, onnxruntime, tomlkit, tzdata, yaml"
    libraries += ", edgesig.daemon.service, edgesig.door.service"
    script = f"import platform, {libraries}; from edgesig.matching import kernel; print(kernel.__file__)"
    assert arm_python("-c", script).strip().endswith(b"-aarch64-linux-gnu.so")


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("arm_python", PYTHONS[-1:], indirect=True)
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
