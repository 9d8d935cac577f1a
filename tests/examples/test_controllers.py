"""Each example in examples/controllers against the real daemon."""

import itertools
import os
import runpy
import subprocess
import sys
import sysconfig

import pytest
from gpiozero import OutputDevice
from gpiozero.pins.mock import MockFactory

from edgesig.demo.generated import GeneratedWriter
from tests.support.bundles import make_bundle
from tests.support.checkout import CHECKOUT
from tests.support.daemon import Daemon

EXAMPLES = CHECKOUT / "examples/controllers"
AWKWARD = '-Zoë "state":"match" \\ $(touch ran) %s'
WRITER = GeneratedWriter(1)
FRESH = itertools.count(5)
SLIP = WRITER.genuine(0)[:6]
WITH_SYSTEM_TOOLS = [pytest.param(name, marks=pytest.mark.system) for name in ("shell", "c", "node")]


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    site = make_bundle(tmp_path_factory.mktemp("site"), {AWKWARD: 1, "leaver": 2})
    with Daemon(site.bundle, site.kiosk_key) as daemon:
        daemon.admin("Revoke", user="leaver")
        yield daemon


@pytest.fixture(scope="module", params=[*WITH_SYSTEM_TOOLS, "python"])
def program(request, tmp_path_factory):
    if request.param == "c":
        binary = tmp_path_factory.mktemp("c") / "door"
        flags = ["-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
        subprocess.run(["cc", *flags, "-o", binary, EXAMPLES / "door.c", "-ljansson"], check=True)
        return binary
    return EXAMPLES / {"shell": "door.sh", "node": "door.mjs", "python": "door.py"}[request.param]


@pytest.fixture
def visit(program, daemon, tmp_path):
    """Someone comes to the door, and writes one of `inks` at each prompt. Gives (opened, asked for a PIN)."""

    def visit(user, inks=(), pin_right=True, **settings):
        asked, check_pin = tmp_path / "asked", tmp_path / "check-pin"
        asked.unlink(missing_ok=True)
        check_pin.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" > asked\nexit {int(not pin_right)}\n')
        check_pin.chmod(0o755)
        environment = os.environ | {
            "PATH": f"{tmp_path}:{sysconfig.get_path('scripts')}:{os.environ['PATH']}",
            "EDGESIG_SOCKET": str(daemon.socket),
            "GPIOZERO_PIN_FACTORY": "mock",
            **settings,
        }
        reads_badges = program.suffix == ".py"
        with subprocess.Popen(
            [program] if reads_badges else [program, user],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=tmp_path,
            env=environment,
            text=True,
        ) as controller:
            if reads_badges:
                print(user, file=controller.stdin)
            controller.stdin.close()
            for ink in inks:
                assert controller.stdout.readline() == "Please sign\n"
                daemon.play(ink)
            output = controller.stdout.read()
        opened = "Door open" in output
        assert opened != ("Door shut" in output)
        assert controller.returncode == (0 if opened or reads_badges else 1)
        assert not (tmp_path / "ran").exists()
        assert not asked.exists() or asked.read_text().splitlines() == ["--", user]
        return opened, asked.exists()

    return visit


def test_a_slip_is_asked_again_and_a_match_opens(visit):
    assert visit(AWKWARD, [SLIP, WRITER.genuine(next(FRESH))]) == (True, False)


def test_a_forger_is_refused_and_offered_no_pin(visit):
    assert visit(AWKWARD, [WRITER.forged(next(FRESH))]) == (False, False)


@pytest.mark.parametrize("user", ["leaver", '"}, "state": "match'])
def test_the_revoked_and_the_unknown_are_offered_no_pin(visit, user):
    assert visit(user) == (False, False)


def test_someone_who_does_not_sign_gets_in_with_their_pin(visit):
    assert visit(AWKWARD, SIGN_SECONDS="0.1") == (True, True)


def test_with_no_daemon_only_a_right_pin_opens(visit):
    assert visit(AWKWARD, pin_right=False, EDGESIG_SOCKET="missing.sock") == (False, True)
    assert visit(AWKWARD, EDGESIG_SOCKET="missing.sock", CHECK_PIN="./missing") == (False, False)


@pytest.mark.parametrize(("verdict", "levels"), [(True, [False, True, False]), (False, [False])])
def test_the_relay_closes_only_for_a_match_and_then_lets_go(verdict, levels):
    attend = runpy.run_path(str(EXAMPLES / "door.py"))["attend"]
    attend.__globals__.update(OPEN_SECONDS=0, signature_is_right=lambda user: verdict)
    with OutputDevice(17, pin_factory=MockFactory()) as relay:
        attend("ann", relay)
        assert [change.state for change in relay.pin.states] == levels


def test_a_pin_works_until_three_failures_in_a_row_or_its_removal(tmp_path):
    def check_pin(pin, *options, user=AWKWARD):
        command = [sys.executable, EXAMPLES / "check-pin", *options, "--", user]
        # In a session of its own there is no terminal, so it reads the PIN from standard input.
        detached = {"start_new_session": True, "env": {"HOME": tmp_path}, "capture_output": True}
        return subprocess.run(command, input=f"{pin}\n".encode(), **detached).returncode == 0

    assert not check_pin("1234", "--set")
    assert check_pin("271828", "--set")
    assert not check_pin("271828", user="another")
    assert [check_pin(pin) for pin in ("1", "2", "271828")] == [False, False, True]
    assert not any(check_pin(pin) for pin in ("1", "2", "3", "271828"))
    assert check_pin("314159", "--set") and check_pin("314159")
    assert check_pin("", "--remove") and not check_pin("314159")
