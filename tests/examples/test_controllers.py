"""Each example in examples/controllers against the real daemon."""

import itertools
import os
import subprocess

import pytest

from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk
from edgesig.protocol.admin import Revoke
from tests.support.bundles import make_bundle
from tests.support.checkout import CHECKOUT

pytestmark = pytest.mark.system

EXAMPLES = CHECKOUT / "examples/controllers"
AWKWARD = '-Zoë "state":"match" \\ $(touch ran) %s'
WRITER = GeneratedWriter(1)
FRESH = itertools.count(5)
SLIP = WRITER.genuine(0)[:6]


@pytest.fixture(scope="module")
def kiosk(tmp_path_factory):
    site = make_bundle(tmp_path_factory.mktemp("site"), {AWKWARD: 1, "leaver": 2})
    with VirtualKiosk(site.bundle, site.kiosk_key) as kiosk:
        kiosk.ask(Revoke("leaver"))
        yield kiosk


@pytest.fixture(scope="module", params=["door.sh", "door.c", "door.mjs"])
def program(request, tmp_path_factory):
    if request.param != "door.c":
        return EXAMPLES / request.param
    binary = tmp_path_factory.mktemp("c") / "door"
    flags = ["-Wall", "-Wextra", "-Werror", "-fsanitize=address,undefined"]
    subprocess.run(["cc", *flags, "-o", binary, EXAMPLES / "door.c", "-ljansson"], check=True)
    return binary


@pytest.fixture
def opens(program, kiosk, tmp_path):
    """Someone comes to the door, and writes one of `inks` at each prompt."""

    def opens(user, inks=(), **settings):
        environment = os.environ | {"EDGESIG_SOCKET": str(kiosk.socket), **settings}
        with subprocess.Popen(
            [program, user], stdout=subprocess.PIPE, cwd=tmp_path, env=environment, text=True
        ) as controller:
            for ink in inks:
                assert controller.stdout.readline() == "Please sign\n"
                kiosk.play(ink)
            last_line = controller.stdout.read().splitlines()[-1]
        assert (last_line, controller.returncode) in [("Door open", 0), ("Door shut", 1)]
        assert not (tmp_path / "ran").exists()
        return last_line == "Door open"

    return opens


def test_a_slip_is_asked_again_and_a_match_opens(opens):
    assert opens(AWKWARD, [SLIP, WRITER.genuine(next(FRESH))])


def test_a_forger_is_refused(opens):
    assert not opens(AWKWARD, [WRITER.forged(next(FRESH))])


@pytest.mark.parametrize("user", ["leaver", '"}, "state": "match'])
def test_the_revoked_and_the_unknown_are_refused(opens, user):
    assert not opens(user)


@pytest.mark.parametrize("setting", [{"SIGN_SECONDS": "0.1"}, {"EDGESIG_SOCKET": "missing.sock"}])
def test_without_a_signature_or_a_daemon_the_door_stays_shut(opens, setting):
    assert not opens(AWKWARD, **setting)
