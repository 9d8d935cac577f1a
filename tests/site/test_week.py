"""A clinic's week, by the commands in docs/sites.md, against three daemons behind sshd."""

import itertools
import json
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from edgesig.demo.generated import GeneratedWriter, write_enrolment_folder
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.protocol.admin import Status
from edgesig.protocol.errors import VarlinkError
from tests.support.enrolling import attend, signatures
from tests.support.kiosks import LoopbackSsh, run, write_script

pytestmark = [pytest.mark.system, pytest.mark.timeout(900)]

MANUAL = (Path(__file__).parents[2] / "docs/sites.md").read_text()
DOORS = ("front", "lab", "pharmacy")
SEEDS = {"alice": 1, "robert": 2, "carol": 3, "dana": 4}
PEOPLE, ROSTER = Path("people"), Path("people/users.csv")
OUT = "NotEnrolled"


def manual(heading):
    """The section's commands, as arguments of edgesig."""
    section = MANUAL.partition(f"### {heading}\n")[2].partition("\n##")[0]
    lines = "".join(re.findall(r"```sh\n(.*?)```", section, re.DOTALL)).splitlines()
    assert 1 <= len(lines) <= 2
    # Three letters would turn up by chance in what is encrypted.
    return [shlex.split(line.partition("edgesig ")[2].replace("bob", "robert")) for line in lines]


class Clinic:
    def __init__(self, ssh, cleanup):
        self.ssh, self.cleanup, self.doors = ssh, cleanup, {}
        self.numbers = itertools.count(100)  # a signature used twice would be a replay

    def new_card(self, door):
        self.doors[door] = daemon = VirtualKiosk()
        self.ssh.add(f"{door}.example", self.cleanup.enter_context(daemon))

    def tries(self, user, claim=None):
        """What each door says to the user's own signature."""
        return [self.tries_at(door, user, claim) for door in DOORS]

    def tries_at(self, door, user, claim=None):
        try:
            return self.doors[door].sign(
                claim or user, GeneratedWriter(SEEDS[user]).genuine(next(self.numbers))
            )
        except VarlinkError as error:
            return error.name

    def files_naming(self, user):
        roots = [Path.cwd(), *(daemon.folder for daemon in self.doors.values())]
        paths = [path for root in roots for path in root.rglob("*")]
        return [p for p in paths if user in p.name or (p.is_file() and user.encode() in p.read_bytes())]


@pytest.fixture
def clinic(tmp_path, monkeypatch):
    with LoopbackSsh(tmp_path / "ssh", monkeypatch) as ssh, ExitStack() as cleanup:
        clinic = Clinic(ssh, cleanup)
        write_enrolment_folder(PEOPLE, {name: SEEDS[name] for name in ("alice", "robert", "carol")})
        ROSTER.write_text("user,badge,doors\nalice,00417,*\nrobert,0002,*\ncarol,0003,front; lab\n")
        doors = re.search(r"```toml\n(.*?)```", MANUAL, re.DOTALL)[1]
        (PEOPLE / "site.toml").write_text(f'method = "dtw"\nsecurity = "convenient"\n{doors}')
        for door in DOORS:
            clinic.new_card(door)
        told = run("publish", PEOPLE, exit_code=3).stderr
        for door in DOORS:
            assert f"edgesig adopt {door} " in told
        for door in DOORS:
            fingerprint = clinic.doors[door].ask(Status()).fingerprint
            adopt = "adopt", door, f"reception@{door}.example", PEOPLE, "--fingerprint", fingerprint
            run(*adopt, exit_code=0 if door == DOORS[-1] else 3)
        yield clinic


def acknowledge_at_each_door(alarm):
    assert run("status", "--site", PEOPLE, exit_code=3).stdout.count(alarm) == len(DOORS)
    run("acknowledge", "--site", PEOPLE)


def test_the_week(clinic):
    assert clinic.tries("robert") == ["match"] * 3
    assert clinic.tries("carol") == ["match", "match", OUT]

    enroll, publish = manual("A new hire")
    ROSTER.write_text(ROSTER.read_text() + "dana,0004,lab; pharmacy\n")
    status, output = attend(clinic.doors["front"].pad, signatures(SEEDS["dana"]), *enroll)
    assert status == 0, output
    run(*publish)
    assert clinic.tries("dana", "0004") == [OUT, "match", "match"]

    (lost,) = manual("A lost badge")
    run(*lost)
    assert clinic.tries("alice", "00417") == [OUT] * 3
    acknowledge_at_each_door("a lost or replaced badge of alice")
    ROSTER.write_text(ROSTER.read_text().replace("alice,,", "alice,0005,"))
    run(*publish)
    assert clinic.tries("alice", "0005") == ["match"] * 3

    (revoke,) = manual("A leaver")
    clinic.ssh.disconnect("lab.example")
    assert "edgesig: lab: not reached" in run(*revoke, exit_code=3).stderr
    assert clinic.tries("robert") == [OUT, "match", OUT]
    assert "not done at lab;" in run(*publish, exit_code=3).stderr
    clinic.ssh.connect("lab.example")
    status, summary = manual("A look at the doors")
    assert re.findall(r"^(\w+): +(OLD|BEHIND)", run(*status).stdout, re.MULTILINE) == [
        ("lab", "OLD"),
        ("lab", "BEHIND"),
    ]
    assert not re.search("OLD|BEHIND", run(*status).stdout)
    assert clinic.tries("robert") == clinic.tries("robert", "0002") == [OUT] * 3
    acknowledge_at_each_door("a badge of robert, who has left")
    assert re.search(r"^robert +4 +0 +0%$", run(*summary).stdout, re.MULTILINE)

    (forget,) = manual("An erasure")
    clinic.ssh.disconnect("pharmacy.example")
    assert "edgesig: pharmacy: not reached" in run(*forget, input="y\n", exit_code=3).stderr
    assert clinic.files_naming("robert")
    clinic.ssh.connect("pharmacy.example")
    run(*status)
    assert clinic.files_naming("robert") == []
    assert clinic.tries("robert") == [OUT] * 3


def test_names_reach_a_real_sshd_as_text(tmp_path, monkeypatch):
    name = f"-x $(touch {tmp_path.name}) `id`; 'ö\""
    with LoopbackSsh(tmp_path / "ssh", monkeypatch) as ssh, VirtualKiosk() as door:
        ssh.add("front.example", door)
        answer = json.loads(run("revoke", "--kiosk", "front.example", "--json", "--", name).stdout)
        assert answer["kiosks"]["front.example"]["user"] == name
        assert door.admin("Status")["revoked"] == [name]
        (ssh.folder / "known_hosts").write_text("")
        assert "log in once with ssh" in run("status", "--kiosk", "front.example", exit_code=3).stderr


def test_a_jump_host_cannot_ask_either(tmp_path, monkeypatch):
    """ssh passes BatchMode to no hop, and this one would ask whether to trust its host's key."""
    write_script(asker := tmp_path / "asker", f"touch {tmp_path / 'asked'}; echo no")
    monkeypatch.setenv("SSH_ASKPASS", str(asker))
    monkeypatch.setenv("SSH_ASKPASS_REQUIRE", "force")
    with LoopbackSsh(tmp_path / "ssh", monkeypatch) as ssh, VirtualKiosk() as door:
        for host in ("front.example", "hop.example"):
            ssh.add(host, door)
        config = ssh.folder / "config"
        config.write_text(f"Host front.example\nProxyJump hop.example\n{config.read_text()}")
        assert "no key yet" in run("status", "--kiosk", "front.example", exit_code=3).stdout
        (ssh.folder / "known_hosts").write_text("")
        subprocess.run(["ssh", "-o", "BatchMode=yes", "front.example", "true"], capture_output=True)
        (tmp_path / "asked").unlink()
        assert "log in once with ssh" in run("status", "--kiosk", "front.example", exit_code=3).stderr
    assert not (tmp_path / "asked").exists()
