import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from edgesig.demo.kiosk import VirtualKiosk
from edgesig.protocol.admin import Bundle
from edgesig.site import ssh as ssh_module
from edgesig.site.hosts import checked_host
from edgesig.site.ssh import RemoteAdmin, Unreachable
from edgesig.site.status import ONE_ROUND_MS, why_old
from tests.support.bundles import make_bundle
from tests.support.kiosks import run


def test_each_door_that_answers_is_served_and_each_other_is_named(ssh, workstation):
    site = make_bundle(workstation, {"ann": 1})
    with VirtualKiosk(key=site.kiosk_key) as front, VirtualKiosk(key=site.kiosk_key) as back:
        ssh.add("front", front)
        ssh.add("back", back)
        result = run(
            "install",
            "-",
            "--kiosk",
            "front,gone",
            "--kiosk",
            "back",
            input=site.bundle.read_bytes(),
            exit_code=3,
        )
        assert [line.split()[:2] for line in result.stdout.splitlines()] == [
            ["front:", "installed:"],
            ["back:", "installed:"],
        ]
        assert "gone: not reached: ssh: connect to host gone" in result.stderr

        run("install", make_bundle(workstation, {"bo": 2}).bundle, "--kiosk", "front")
        answers = json.loads(run("status", "--kiosk", "front,back,gone", "--json", exit_code=3).stdout)
        assert answers["failed"].keys() == {"gone"}
        assert answers["kiosks"]["front"]["old"] is None
        assert "front has one of" in answers["kiosks"]["back"]["old"]

        name = "-oProxyCommand=x; $(touch owned)"
        run("revoke", "--kiosk", "back", "--", name)
        assert back.admin("Status")["revoked"] == [name]
        assert "owned" not in " ".join(ssh.arguments)
        assert "front: ghost: not enrolled" in run("unlock", "ghost", "--kiosk", "front", exit_code=3).stderr


@pytest.mark.parametrize(
    "host",
    ["-oProxyCommand=x", "a@-b", "-l@b", "a b", "a;b", "$(x)", "`x`", "a\nb", "a%h", "a'b", "", "ssh://-x"],
)
def test_a_host_is_never_an_option_or_shell_code(ssh, host):
    assert "is not a host" in run("status", f"--kiosk={host}", exit_code=2).stderr
    Path("site.toml").write_text(f"[doors]\nfront = {json.dumps(host)}\n")
    assert "is not a host" in run("status", "--site", ".", exit_code=3).stderr
    assert ssh.arguments == []


@pytest.mark.parametrize("host", ["pi-2.local", "j.doe@10.0.0.7", "::1", "ssh://a@[::1]:2222"])
def test_ordinary_hosts(host):
    assert checked_host(host) == host


def test_a_socket_path_is_one_word_on_the_kiosk(ssh):
    ssh.add_script("front", 'echo "$# $2" >&2')
    told = run("status", "--kiosk", "front", "--socket", "a b;$(x)", exit_code=3).stderr
    assert "2 --socket=a b;$(x)" in told
    assert "BatchMode=yes" in ssh.arguments


def test_doors_are_asked_at_the_same_time(ssh):
    answer = r"""echo edgesig relay 1; call=$(head -c1); """
    answer += r"""printf '{}\0{"parameters":{"cleared":[]}}\0'; cat > /dev/null"""
    ssh.add_script("a", f"echo > meeting; {answer}")
    ssh.add_script("b", f"read line < meeting; {answer}")
    os.mkfifo(ssh.folder / "meeting")
    assert run("unlock", "--kiosk", "a,b").stdout.count("no failures") == 2


def test_a_kiosk_that_hangs_is_given_up(ssh, monkeypatch):
    ssh.add_script("deaf", "echo edgesig relay 1; exec sleep 600")
    for data in ("short", "more than a pipe holds" * 100_000):
        with RemoteAdmin("deaf", None, False, 0.1) as admin, pytest.raises(Unreachable, match="no answer"):
            admin.call("Upload", data=data)
    ssh.add_script("mute", "exec sleep 600")
    monkeypatch.setattr(ssh_module, "LOGIN_SECONDS", 0.1)
    assert "mute: not reached: no answer within 0.1 s" in run("status", "--kiosk", "mute", exit_code=3).stderr


@pytest.mark.parametrize(
    ("complaint", "told"),
    [
        ("sudo: a password is required", "setup --login"),
        ("bash: line 1: edgesig: command not found", "install edgesig"),
        ("\x1b[2Jwiped", r"\x1b[2Jwiped"),
    ],
)
def test_the_kiosks_complaint_is_passed_on(ssh, complaint, told):
    ssh.add_script("front", f"echo {shlex.quote(complaint)} >&2; exit 1")
    assert told in run("log", "--kiosk", "front", exit_code=3).stderr


def test_a_workstation_without_ssh(monkeypatch, workstation):
    monkeypatch.setenv("PATH", str(workstation))
    assert "install OpenSSH" in run("status", "--kiosk", "front", exit_code=3).stderr


def test_the_relay_asks_sudo_for_the_one_command_that_it_may_run(monkeypatch, tmp_path):
    (tmp_path / "absent.sock.admin").touch()
    asked = []
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    monkeypatch.setattr(os, "access", lambda *_: False)
    monkeypatch.setattr(os, "execvp", lambda _, command: asked.append(command))
    run("relay", exit_code=3)
    assert asked == [["sudo", "-n", "edgesig", "relay"]]


def test_the_relay_starts_without_the_heavy_libraries():
    command = [sys.executable, "-X", "importtime", "-m", "edgesig", "relay", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "site.ssh" in imported and not any(name in imported for name in ("numpy", "cryptography"))


def test_another_doors_bundle_from_the_same_round_is_not_newer():
    front = Bundle("", 1000, "front", "dtw", 1)
    assert why_old(front, {"lab": Bundle("", 9000, "lab", "dtw", 1)}) is None
    assert why_old(front, {"lab": Bundle("", 9000 + ONE_ROUND_MS, "lab", "dtw", 1)})
