import itertools

import pytest

from edgesig.bundle.pins import hash_pin
from edgesig.demo.generated import GeneratedWriter
from edgesig.demo.kiosk import VirtualKiosk, wait_until
from edgesig.protocol.admin import Log, Unlock
from tests.support.bundles import amend_bundle, make_bundle
from tests.support.virtual_door import VirtualDoor

SEEDS = {"alice": 1, "bob": 2}
ROSTER = "user,badge\nalice,0008106606\nalice,11\nbob,22\n"
PIN = "02718281"
FRESH = itertools.count(5)


class Kiosk(VirtualKiosk):
    earlier = 0  # entries that other tests left in the log

    def entries(self):
        return [entry for reply in self.follow(Log()) for entry in reply.entries]

    def issue_pin(self, user):
        """The same digits under a new id, since a revoked PIN stays revoked."""
        self.install(amend_bundle(self.site, {user: {"pin": hash_pin(PIN)}}))

    def write(self, user, forged=False):
        writer = GeneratedWriter(SEEDS[user])
        self.play((writer.forged if forged else writer.genuine)(next(FRESH)))

    def wait_for_log(self, *expected):
        """Until the log ends with these outcomes, each with its names."""

        def ending():
            last = self.entries()[self.earlier :][-len(expected) :]
            return tuple(" ".join(filter(None, [e.outcome, e.user, e.partner])) for e in last)

        wait_until(lambda: ending() == expected, f"the log to end with {expected}")


@pytest.fixture(scope="package")
def running_kiosk(tmp_path_factory):
    site = make_bundle(tmp_path_factory.mktemp("site"), SEEDS, roster=ROSTER)
    amend_bundle(site, {"bob": {"pin": hash_pin(PIN)}})
    with Kiosk(site.bundle, site.kiosk_key) as kiosk:
        kiosk.site = site
        yield kiosk


@pytest.fixture
def kiosk(running_kiosk):
    running_kiosk.ask(Unlock())
    running_kiosk.earlier = len(running_kiosk.entries())
    return running_kiosk


@pytest.fixture
def door():
    with VirtualDoor() as door:
        yield door
