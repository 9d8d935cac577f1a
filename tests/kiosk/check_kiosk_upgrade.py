"""Follows docs/kiosk.md: from a kiosk installed by the manual of 0.1.0, through upgrades, to a purge."""

import json
from contextlib import contextmanager

import pytest

from edgesig.demo.generated import write_enrolment_folder
from tests.kiosk.door import GUEST, MATCH, NO_MATCH, WRITERS
from tests.kiosk.roots import VERSION
from tests.kiosk.workstation import HOST, LOGIN

pytestmark = pytest.mark.timeout(0)  # the machine has its own patience

DROP_IN = "/run/systemd/system/edgesig.service.d/test.conf"
PACKAGED = "/usr/lib/edgesig/packaged/lib/python3/site-packages/edgesig"
POLICY_READER = f"{PACKAGED}/daemon/policy/installed.py"


@contextmanager
def service_with(door, line):
    door.run(
        f"mkdir -p $(dirname {DROP_IN}); cat > {DROP_IN}; systemctl daemon-reload", f"[Service]\n{line}\n"
    )
    yield
    door.run(f"rm {DROP_IN}; systemctl daemon-reload")


def remembered(door):
    """The version, and what it must not have lost."""
    status, log = door.status(), json.loads(door.run("edgesig log --json"))["entries"]
    kept = {
        "sequence": status["bundle"]["sequence"],
        "locked": [lock["user"] for lock in status["locks"]],
        "revoked": status["revoked"],
        "verdicts": [entry["outcome"] for entry in log if entry["action"] == "verify"],
        "socket since": door.service("ActiveEnterTimestampMonotonic", "edgesig.socket"),
    }
    return status["version"], kept


def test_a_kiosk_is_installed_by_the_old_manual(door, workstation):
    write_enrolment_folder(workstation.folder / "people", WRITERS)
    door.boot_new_card("0.1.0")
    workstation.release = "0.1.0"
    workstation.run(door, "export people -o front.bundle --key site.key --door front --method dtw")
    for name in ("front.bundle", "site.key.front.kiosk"):
        door.machine.put(workstation.folder / name)
    door.run(
        "/opt/edgesig/bin/edgesig setup --key site.key.front.kiosk --bundle front.bundle --controller pi"
    )
    door.run("printf 'lockout_failures = 1\\nlockout_seconds = 3600\\n' >> /etc/edgesig/edgesig.toml")
    door.run("echo 'pi ALL=(root) NOPASSWD: /usr/local/bin/edgesig relay' > /etc/sudoers.d/pi")
    door.run("systemctl reload edgesig; edgesig revoke carol")
    assert door.verify("bob", "forged") == NO_MATCH
    assert door.verify("alice", account="pi") == MATCH


def test_a_new_workstation_shows_that_it_is_behind(door, workstation):
    workstation.release = None
    (workstation.folder / "people/site.toml").write_text(f'[doors]\nfront = "{LOGIN}"\n')
    workstation.known_hosts.write_text(f"{HOST} {door.run('cat /etc/ssh/ssh_host_ed25519_key.pub')}\n")
    status, output = workstation.attempt(door, "status --site people --key site.key")
    assert status == 3 and "must be upgraded" in output, output
    before = door.status()["bundle"]
    status, output = workstation.attempt(door, "publish people --key site.key")
    assert status != 0 and "must be upgraded" in output, output
    assert door.status()["bundle"] == before


def test_a_takeover_that_fails_after_migrating_the_state_leaves_the_old_version_serving(door):
    before = remembered(door)
    with service_with(door, "ExecStartPost=test ! -e /usr/lib/edgesig/current"):
        status, output = door.machine.attempt("apt-get install -y ./edgesig.deb")
    assert status != 0 and "0.1.0 goes on" in output, output
    assert remembered(door) == before and before[1]["locked"] == ["bob"]
    assert door.verify("alice") == MATCH


def test_the_package_takes_over_and_a_call_made_meanwhile_waits(door):
    _, kept = remembered(door)
    door.run(f"mkfifo /run/away; python3 {GUEST}/call-now.py > /run/answer &")
    with service_with(door, "ExecStartPre=+sh -c 'echo > /run/away'"):
        door.run("dpkg --configure edgesig")
    assert json.loads(door.machine.wait_for("grep . /run/answer"))["parameters"]["version"] == VERSION
    door.run("rm -r /opt/edgesig")
    assert remembered(door) == (VERSION, kept)
    assert door.verify("alice", account="pi") == MATCH
    assert door.failing_subjects() == {}


def test_the_old_key_and_sudoers_rule_still_publish(door, workstation):
    workstation.run(door, "publish people --key site.key")
    assert door.status()["bundle"]["method"] != "dtw"
    assert door.verify("alice") == MATCH


def test_a_version_that_cannot_open_the_bundle_never_replaces_the_daemon(door):
    daemon = door.service("MainPID")
    door.run("dpkg --unpack edgesig.deb")
    # Makes it a faulty version, as the next one might be: in its code and in its unit.
    door.run(f"cp {POLICY_READER} /lib/systemd/system/edgesig.service .")
    fault = "def fail(*_): raise BundleError('cannot read this')\nInstalledPolicy.__init__ = fail\n"
    door.run(
        f"cat >> {POLICY_READER}; sed -i 's/ serve/ fail/' /lib/systemd/system/edgesig.service",
        fault,
    )
    status, output = door.machine.attempt("dpkg --configure edgesig")
    assert status != 0 and "cannot read this" in output and "goes on" in output, output
    assert door.service("MainPID") == daemon

    door.restart_after("systemctl reboot")
    assert door.verify("alice") == MATCH


def test_a_sound_version_then_takes_over_and_leaves_off_what_was_off(door):
    door.run(f"cp installed.py {POLICY_READER}; cp edgesig.service /lib/systemd/system/")
    door.run("systemctl disable edgesig-door")
    before, daemon = remembered(door), door.service("MainPID")
    door.run("dpkg --configure edgesig")
    assert remembered(door) == before and door.service("MainPID") != daemon
    assert door.service("UnitFileState", "edgesig-door") == "disabled"
    assert door.service("FragmentPath").startswith("/lib/")
    assert len(door.run("ls -d /usr/lib/edgesig/release-*").split()) == 1


def test_removing_keeps_the_data_and_purging_does_not(door):
    traces = "find /etc /usr /var/lib -name '*edgesig*' -prune -not -path '/var/lib/dpkg/*' | sort"
    door.run("apt-get remove -y edgesig; test ! -e /run/edgesig/verifier.sock")
    assert door.run(traces).split() == ["/etc/edgesig", "/var/lib/edgesig"]
    door.run("test -s /etc/edgesig/key.kiosk; cd /var/lib/edgesig; test -s policy.db -a -s state.db")
    door.run("mkdir -p /var/lib/edgesig-terminal; cd /var/lib/edgesig-terminal; touch shop.sealed other")
    assert "sealed site" in door.run("apt-get purge -y edgesig 2>&1")
    door.run("rm /var/lib/edgesig-terminal/shop.sealed; rmdir /var/lib/edgesig-terminal")
    assert door.run(traces) == ""
