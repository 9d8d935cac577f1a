"""Starting, stopping, and systemd's protocols."""

import signal
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import pytest

from edgesig.demo.kiosk import VirtualKiosk, wait_until
from tests.support.data import ROOT

ACTIVATE = """
import fcntl, os, sys
copies = [fcntl.fcntl(int(text), fcntl.F_DUPFD_CLOEXEC, 9) for text in sys.argv[1].split()]
for target, descriptor in enumerate(copies, 3):
    os.dup2(descriptor, target)
os.execve(sys.argv[2], sys.argv[2:], os.environ | {"LISTEN_PID": str(os.getpid())})
"""


def serve(door, *flags):
    command = [sys.executable, "-m", "edgesig", "serve", "--config", door.config, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(
    ("flag", "cause"),
    [("--bundle", "No such file"), ("--key", "No such file"), ("--pen", "expected auto")],
)
def test_a_bad_start_is_one_line(door, tmp_path, flag, cause):
    result = serve(door, "--state", tmp_path, flag, tmp_path / "mistyped")
    (line,) = result.stderr.splitlines()
    assert result.returncode == 3 and "mistyped" in line and cause in line


def test_a_second_daemon_takes_neither_state_nor_socket(door, tmp_path, signers):
    assert "another daemon uses this state" in serve(door).stderr
    result = serve(door, "--state", tmp_path, "--pen", f"isdv4:{tmp_path}/none")
    assert result.returncode == 3 and "another daemon listens" in result.stderr
    assert door.sign("bob", signers.genuine("bob")) == "match"


def test_it_replaces_an_abandoned_socket_and_removes_its_own(start_door):
    door = start_door()
    door.kill()
    assert door.socket.exists()
    door.start()
    with door.client() as client:
        next(client.stream("Verify", user="alice"))
        assert door.stop() == 0
    assert not door.socket.exists() and not door.admin_socket.exists()


def test_under_systemd_it_notifies_and_never_unlinks_an_inherited_socket(site, signers):
    door = VirtualKiosk(site.bundle, site.kiosk_key)
    with (
        socket.socket(socket.AF_UNIX) as admin,
        socket.socket(socket.AF_UNIX) as verifier,
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager,
    ):
        for listener, path in [(admin, door.admin_socket), (verifier, door.socket)]:
            listener.bind(str(path))
            listener.listen()
        manager.bind(f"\0{door.folder}")
        manager.settimeout(60)
        descriptors = [admin.fileno(), verifier.fileno()]
        env = {
            "LISTEN_FDS": "2",
            "LISTEN_FDNAMES": "admin:varlink",
            "NOTIFY_SOCKET": f"@{door.folder}",
            "WATCHDOG_USEC": "1000000",
        }

        def heard(word):
            return any(message.startswith(word) for message in iter(lambda: manager.recv(100), None))

        try:
            for _ in range(2):
                door.launch(
                    [sys.executable, "-c", ACTIVATE, " ".join(map(str, descriptors))],
                    env,
                    pass_fds=descriptors,
                )
                assert door.sign("alice", signers.genuine("alice")) == "match"
                assert door.admin("Status")["problems"] == []
                assert heard(b"READY=1") and heard(b"WATCHDOG=1")
                door.process.send_signal(signal.SIGHUP)
                assert heard(b"RELOADING=1\nMONOTONIC_USEC=") and heard(b"READY=1")
                assert door.stop() == 0 and heard(b"STOPPING=1")
        finally:
            door.close()


def test_it_loads_no_heavy_library_and_does_not_wake_when_idle(start_door, signers):
    door = start_door()
    assert door.sign("alice", signers.genuine("alice")) == "match"
    process = Path(f"/proc/{door.process.pid}")
    mapped = (process / "maps").read_text()
    assert [name for name in ("/scipy/", "/sklearn/", "/onnxruntime/", "/yaml/") if name in mapped] == []

    def sleeps_through_half_a_second():
        before = wakings()
        time.sleep(0.5)
        return wakings() == before

    def wakings():
        return [line for line in (process / "status").read_text().splitlines() if "ctxt_switches" in line]

    assert wakings()
    wait_until(sleeps_through_half_a_second)


def test_it_gives_the_packages_version(door):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert door.admin("Status")["version"] == project["version"]


def test_the_daemon_starts_without_the_command_line(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "edgesig", "serve", "--config", tmp_path / "missing"]
    result = subprocess.run(command, capture_output=True, text=True)
    before_the_fault, _, rest = result.stderr.partition("edgesig.daemon.service\n")
    assert result.returncode == 3 and f"edgesig: {tmp_path}/missing: " in rest
    assert "click" not in before_the_fault


def test_the_daemon_loads_no_second_openssl(door):
    """It would cost 3 MB, and comes with any import of hashlib before `serve` has ruled it out."""
    assert "/_hashlib" not in Path(f"/proc/{door.process.pid}/maps").read_text()
